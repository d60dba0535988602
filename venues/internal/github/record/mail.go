package record

import (
	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

func (p *renderer) mail(m event.MailSent) Message {
	switch {
	case p.number == 0 && p.s.Assignment != nil:
		return p.continuation(m)
	case p.number == 0:
		return p.overview(nil)
	case m.Kind == event.Human:
		return p.furtherMail(m)
	default:
		return p.agentMail(m)
	}
}

func (p *renderer) furtherMail(m event.MailSent) Message {
	p.heading("%s writes to %s again (%s)", p.person(p.s.Principal), code(m.To), m.ID)
	return p.addition(m.Text, m.Attachments)
}

func (p *renderer) correction(c event.Corrected) Message {
	if c.Edited {
		p.heading("%s edits a message, for %s", p.person(c.By), code(c.To))
	} else {
		p.heading("%s adds to the request, for %s", p.person(c.By), code(c.To))
	}
	return p.addition(c.Text, c.Attachments)
}

func (p *renderer) addition(text string, files []event.Attachment) Message {
	p.quote("", text, longQuote)
	p.files(event.Files{Attached: files})
	p.evidence(evidencePerson)
	verdict := p.verdict(envelope.StatusAccepted)
	if p.asking == "" {
		verdict.State = inProgress
	}
	return verdict
}

func (p *renderer) agentMail(m event.MailSent) Message {
	from, to, status := code(m.From), code(m.To), envelope.StatusAccepted
	lines := handoff{done: "Asked.", notDone: "The answer.", stopped: from + " needs it.", next: stepWait}
	switch m.Kind {
	case event.Delegate:
		lines.done, lines.notDone, lines.stopped = "Delegated.", "The result.", to+" takes this part."
	case event.Tell:
		status, lines.done, lines.notDone, lines.stopped = envelope.StatusDone, "Sent.", "Nothing.", "No answer is expected."
	default:
	}
	if m.Kind == event.FollowUp {
		p.heading("%s %s %s (%s, after %s)", from, wording.Sends(m), to, m.ID, m.Follows)
	} else {
		p.heading("%s %s %s (%s)", from, wording.Sends(m), to, m.ID)
	}
	p.quote("", m.Text, longQuote)
	p.quote("The deliverable", m.Deliverable, shortQuote)
	p.evidence(evidenceModel)
	return Message{Role: Decision, Kind: envelope.KindHandoff, Status: status, Footer: lines.String()}
}

func (p *renderer) result(r event.MailFinished) Message {
	m := p.s.MailByID(r.Mail)
	if r.Status == event.LimitReached {
		p.heading("%s %s, and hands %s what it has (%s)", code(m.To), wording.Finishes(m), code(m.From), m.ID)
	} else {
		p.heading("%s answers %s (%s)", code(m.To), code(m.From), m.ID)
	}
	p.quote("", r.Text, longQuote)
	p.files(r.Files)
	p.evidence(evidenceModel, r.Checks...)
	return p.verdict(envelope.StatusAnswered)
}

var inProgress = adapters.IssueState{Label: envelope.LabelInProgress}

func (p *renderer) verdict(status envelope.Status) Message {
	return Message{Role: Decision, Kind: envelope.KindVerdict, Status: status, Footer: nextStep(stepWait)}
}
