package record

import (
	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

var blocked = adapters.IssueState{Label: envelope.LabelBlocked}

func (p *renderer) question(q event.QuestionOpened) Message {
	agent, step := code(q.Agent), "Answer in a comment here, within 24 hours."+whichCommentsCount
	switch {
	case q.Kind == event.Approval:
		step = "Wait. It is decided in the chat, within 24 hours."
		p.heading("%s needs approval to run %s", agent, code(q.Tool))
	case q.ForAdmins:
		step = "Wait. Only an admin in the chat can answer, within 24 hours."
		p.heading("%s needs an admin's answer", agent)
	case q.Rule != "":
		step = "Say how to go on in a comment here, within 24 hours." + whichCommentsCount
		p.heading("%s is paused, as the agents may be in a loop", agent)
	default:
		p.heading("%s needs a person's answer", agent)
	}
	if q.Kind != event.Approval && !takesComments(p.s) {
		step = stepInDirectChat
	}
	if q.Rule == "" && q.Text != "{}" { // A loop rule's text is in the refusal above.
		p.quote("", q.Text, longQuote)
	}
	p.evidence(evidenceModel)
	return Message{
		Role: Question, Kind: envelope.KindBlocked, Status: envelope.StatusBlocked, State: blocked,
		Footer: nextStep(step),
	}
}

func (p *renderer) answer(a event.QuestionAnswered) Message {
	q, who, verdict := p.s.Asked(a.ID), p.person(a.By), p.verdict(envelope.StatusAccepted)
	switch {
	case q.Kind != event.Approval:
		p.heading("%s answers %s", who, code(q.Agent))
		p.quote("", a.Text, longQuote)
	case a.Approved:
		p.heading("%s lets %s run %s", who, code(q.Agent), code(q.Tool))
	default:
		p.heading("%s does not let %s run %s", who, code(q.Agent), code(q.Tool))
		verdict.Status = envelope.StatusRejected
	}
	p.evidence(evidencePerson)
	verdict.State = inProgress
	return verdict
}
