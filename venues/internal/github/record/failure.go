package record

import (
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/guard"
)

// guardRules describes each rule without its Reason, which may quote a model.
var guardRules = map[guard.Rule]string{
	guard.UnknownAgent:      "there is no such agent",
	guard.ContactNotAllowed: "the receiver is not among the sender's contacts",
	guard.NotAccepted:       "the receiver takes no mail from the sender",
	guard.NotOwner:          "an agent can follow up or cancel only its own mail",
	guard.Authority:         "the tool or file is outside what this request may use",
	guard.WaitCycle:         "the receiver is waiting for the sender, so it could never answer",
	guard.Budget:            "too little budget is left to pay for it",
	guard.Depth:             "the work has been handed on too many times in a row",
	guard.Fanout:            "the agents have sent each other too many messages",
	guard.PairRoundTrips:    "two agents have had too many exchanges",
	guard.Duplicate:         "the same message keeps being sent",
}

func (p *renderer) refusal(r event.Refused) Message {
	call := code(r.Tool)
	if r.To != "" && r.Rule != guard.UnknownAgent {
		call += " to " + code(r.To)
	}
	p.heading("The guard refuses %s", code(r.From))
	p.paragraph("While working on %s it called %s. The rule %s refused: %s.", r.Mail, call, code(r.Rule), explain(guardRules, r.Rule))
	p.quote("The reason given", r.Reason, shortQuote)
	p.evidence(evidenceModelCall)
	return p.verdict(envelope.StatusRejected)
}

func (p *renderer) cancellation(c event.MailCancelled) Message {
	m, verdict := p.s.MailByID(c.Mail), p.verdict(envelope.StatusRejected)
	p.heading("%s cancels its delegation to %s (%s)", code(m.From), code(m.To), m.ID)
	p.paragraph("All the work below it ends, and no result will follow.")
	if p.dropsQuestion(c) {
		p.paragraph("Question %s is withdrawn with it, and needs no answer.", code(p.asking))
		verdict.State = inProgress
	}
	p.evidence(evidenceModelCall)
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
	sender := "the person"
	if m.Kind != event.Human {
		sender = code(m.From)
	}
	p.heading("A turn of %s fails (%s)", agent, m.ID)
	p.paragraph("It was working on mail from %s, and ended without a reply.", sender)
	p.quote("The error", t.Error, shortQuote)
	p.quote("The mail", m.Text, shortQuote)
	p.paragraph("**To repeat it:** someone in the venue %s can send %s the text of %s.", code(p.s.Venue), agent, m.ID)
	p.evidence(evidenceModelCall)
	return Message{Role: Decision, Kind: envelope.KindFinding, Status: envelope.StatusOpen, Footer: nextStep(stepFailure)}
}
