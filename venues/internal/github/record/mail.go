package record

import (
	"fmt"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/intake/address"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

func (p *renderer) mail(m event.MailSent) Message {
	switch {
	case p.number == 0 && p.s.Assignment != nil:
		return p.continuation(m)
	case p.number == 0:
		return p.request(m)
	case m.Kind == event.Human:
		return p.furtherMail(m)
	default:
		return p.agentMail(m)
	}
}

func (p *renderer) request(m event.MailSent) Message {
	s, lead := p.s, code(m.To)
	p.title = envelope.QuoteTitle(fmt.Sprintf("Engagement %s: a request for %s in %s", s.ID.Short(), m.To, s.Venue))
	if text := strings.TrimSpace(m.Text); p.full && text != "" {
		firstLine, _, _ := strings.Cut(text, "\n")
		p.title = envelope.QuoteTitle(firstLine)
	}
	p.paragraph("This is the record of Greenroom engagement `%s`: one request in a chat, and what a team of AI agents made of it. "+
		"Each decision follows as a numbered comment.", s.ID.Short())
	p.paragraph("%s wrote in the venue %s on %s. The request (%s) went to %s, because %s (rule %s).",
		p.person(s.Principal), code(s.Venue), p.At.UTC().Format("2 January 2006 at 15:04 UTC"),
		m.ID, lead, address.Rule(s.Rule).Explain(), code(s.Rule))
	if f := s.Follows; f != nil && f.IssueURL != "" {
		p.paragraph("It continues the work of %s.", f.IssueURL)
	} else if f != nil {
		p.paragraph("It continues engagement `%s`.", f.Previous.Short())
	}
	p.quote("The request", m.Text, longQuote)
	if !p.full {
		p.paragraph("This record holds decisions only: what people, models and tools wrote is left out.")
	}
	p.files(event.Files{Attached: m.Attachments})
	p.grant()
	p.evidence(evidencePerson)
	return Message{Role: Request, Kind: envelope.KindHandoff, Status: envelope.StatusOpen, Footer: handoff{
		done:    "The request was routed.",
		notDone: "The work itself. The last comment will name its outcome.",
		stopped: fmt.Sprintf("It is now with %s.", lead),
		next:    stepWait,
	}.String()}
}

// grant writes how much budget the person's message added. That is always the next event.
func (p *renderer) grant() {
	if next := p.following(); len(next) > 0 {
		if granted, ok := next[0].Event.(event.Granted); ok {
			p.paragraph("It granted %s.", wording.Cost(granted.Amount))
		}
	}
}

func (p *renderer) furtherMail(m event.MailSent) Message {
	p.heading("%s writes to %s again (%s)", p.person(p.s.Principal), code(m.To), m.ID)
	return p.addition(m.Text, m.Attachments)
}

func (p *renderer) correction(c event.Corrected) Message {
	p.heading("%s adds to the request, for %s", p.person(c.By), code(c.To))
	return p.addition(c.Text, c.Attachments)
}

func (p *renderer) addition(text string, files []event.Attachment) Message {
	p.quote("The message", text, longQuote)
	p.files(event.Files{Attached: files})
	p.grant()
	p.evidence(evidencePerson)
	verdict := p.verdict(envelope.StatusAccepted)
	if p.asking == "" {
		verdict.State = inProgress
	}
	return verdict
}

func (p *renderer) agentMail(m event.MailSent) Message {
	from, to := code(m.From), code(m.To)
	caption, status := "The question", envelope.StatusAccepted
	lines := handoff{
		done:    "The guard admitted the mail.",
		notDone: fmt.Sprintf("%s has yet to answer.", to),
		stopped: fmt.Sprintf("%s waits for the answer.", from),
		next:    stepWait,
	}
	switch m.Kind {
	case event.FollowUp:
		caption = fmt.Sprintf("The question, further to %s", m.Follows)
	case event.Delegate:
		caption = "The brief"
		lines.stopped = fmt.Sprintf("This part is now with %s. Its result will wake %s.", to, from)
	case event.Tell:
		caption, status = "The message", envelope.StatusDone
		lines.notDone, lines.stopped = fmt.Sprintf("Whatever %s makes of it.", to), "No answer is expected."
	default:
	}
	p.heading("%s %s %s (%s)", from, wording.Sends(m), to, m.ID)
	p.paragraph("It is part of the work on %s, and comes with a grant of %s.", m.CausedBy, wording.Cost(m.Grant))
	p.quote(caption, m.Text, longQuote)
	p.quote("The deliverable", m.Deliverable, shortQuote)
	p.evidence(evidenceModelText)
	return Message{Role: Decision, Kind: envelope.KindHandoff, Status: status, Footer: lines.String()}
}

func (p *renderer) result(r event.MailFinished) Message {
	m := p.s.MailByID(r.Mail)
	if r.Status == event.LimitReached {
		p.heading("%s %s, and hands %s what it has (%s)", code(m.To), wording.Finishes(m), code(m.From), m.ID)
	} else {
		p.heading("%s answers %s (%s)", code(m.To), code(m.From), m.ID)
	}
	// The cost of its own mails is left out, as a tell among them may still be spending.
	own := m.Account.Spent
	for child := range p.s.Children(m.ID) {
		if child.Settled {
			own = own.Minus(child.Account.Spent)
		}
	}
	p.paragraph("Its own work on this cost %s.", wording.Cost(own))
	p.quote("The result", r.Text, longQuote)
	p.files(r.Files)
	p.evidence(evidenceModelText, r.Checks...)
	return p.verdict(envelope.StatusAnswered)
}

var inProgress = adapters.IssueState{Label: envelope.LabelInProgress}

func (p *renderer) verdict(status envelope.Status) Message {
	return Message{Role: Decision, Kind: envelope.KindVerdict, Status: status, Footer: nextStep(stepWait)}
}
