package record

import (
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/guard"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

func (p *renderer) refusal(r event.Refused) Message {
	call := code(r.Tool)
	if r.To != "" && r.Rule != guard.UnknownAgent {
		call += " to " + code(r.To)
	}
	p.heading("%s may not call %s", code(r.From), call)
	p.paragraph("Rule %s: %s.", code(r.Rule), wording.Refusal(r.Rule))
	p.quote("", r.Reason, shortQuote)
	p.evidence(evidenceModel)
	return p.verdict(envelope.StatusRejected)
}

func (p *renderer) cancellation(c event.MailCancelled) Message {
	m, verdict := p.s.MailByID(c.Mail), p.verdict(envelope.StatusRejected)
	p.heading("%s cancels its delegation to %s (%s)", code(m.From), code(m.To), m.ID)
	if p.dropsQuestion(c) {
		p.paragraph("The open question is withdrawn with it.")
		verdict.State = inProgress
	}
	p.evidence(evidenceModel)
	return verdict
}

// dropsQuestion reports whether the cancellation withdrew the open question. It reads up to the mail's end.
func (p *renderer) dropsQuestion(c event.MailCancelled) bool {
	for _, r := range p.following() {
		switch e := r.Event.(type) {
		case event.QuestionDropped:
			if e.ID == p.asking {
				return true
			}
		case event.MailFinished:
			if e.Mail == c.Mail {
				return false
			}
		}
	}
	return false
}

func (p *renderer) failure(t event.TurnEnded) Message {
	m, agent := p.s.MailByID(t.Mail), code(t.Agent)
	sent := "the text of " + m.ID.String()
	if m == p.s.Root() {
		sent = "the request"
	}
	p.heading("%s fails (%s)", agent, m.ID)
	p.quote("", t.Error, shortQuote)
	p.paragraph("**To repeat it:** in the venue %s, send %s %s.", code(p.s.Venue), agent, sent)
	p.evidence(evidenceModel)
	return Message{Role: Decision, Kind: envelope.KindFinding, Status: envelope.StatusOpen, Footer: nextStep(stepFailure)}
}
