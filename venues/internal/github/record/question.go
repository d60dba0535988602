package record

import (
	"fmt"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

var blocked = adapters.IssueState{Label: envelope.LabelBlocked}

func (p *renderer) question(q event.QuestionOpened) Message {
	agent, step := code(q.Agent), "Answer in a comment here."+whichCommentsCount
	switch {
	case q.Kind == event.Approval:
		step = fmt.Sprintf("Wait for the decision, which will be posted below. Only a person in the chat of the venue %s can make it: a comment here decides nothing.", code(p.s.Venue))
		p.heading("%s needs approval to run %s (question %s)", agent, code(q.Tool), code(q.ID))
		p.quote("The arguments", q.Text, longQuote)
	case q.ForAdmins:
		step = fmt.Sprintf("Wait for the answer, which will be posted below. Only an admin in the chat of the venue %s can give it: a comment here answers nothing.", code(p.s.Venue))
		p.heading("%s needs an admin's answer (question %s)", agent, code(q.ID))
		p.quote("The question", q.Text, longQuote)
	case q.Rule != "":
		step = "Say how to go on in a comment here." + whichCommentsCount
		p.heading("The agents may be in a loop (question %s)", code(q.ID))
		p.paragraph("The rule %s stopped %s: %s.", code(q.Rule), agent, explain(guardRules, q.Rule))
		p.quote("The reason given", q.Text, shortQuote)
	default:
		p.heading("%s needs a person's answer (question %s)", agent, code(q.ID))
		p.quote("The question", q.Text, longQuote)
	}
	if q.Kind != event.Approval && !takesComments(p.s) {
		step = stepInDirectChat
	}
	p.paragraph("The work is frozen until a person decides. With no answer in 24 hours, it ends.")
	p.evidence(evidenceModelCall)
	return Message{
		Role: Question, Kind: envelope.KindBlocked, Status: envelope.StatusBlocked, State: blocked,
		Footer: nextStep(step),
	}
}

func (p *renderer) answer(a event.QuestionAnswered) Message {
	q, who, verdict := p.s.Asked(a.ID), p.person(a.By), p.verdict(envelope.StatusAccepted)
	switch {
	case q.Kind != event.Approval:
		p.heading("%s answers %s (question %s)", who, code(q.Agent), code(q.ID))
		p.quote("The answer", a.Text, longQuote)
		p.grant()
	case a.Approved:
		p.heading("%s lets %s run %s (question %s)", who, code(q.Agent), code(q.Tool), code(q.ID))
		p.paragraph("The approval holds for that one call.")
	default:
		p.heading("%s does not let %s run %s (question %s)", who, code(q.Agent), code(q.Tool), code(q.ID))
		p.paragraph("The call did not run, and the work goes on without it.")
		verdict.Status = envelope.StatusRejected
	}
	p.evidence(evidencePerson)
	verdict.State = inProgress
	return verdict
}
