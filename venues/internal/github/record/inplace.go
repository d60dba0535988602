package record

import (
	"fmt"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// The reasons for which work on an issue is withdrawn.
const (
	IssueClosed  = "its issue was closed"
	IssueDeleted = "its issue was deleted"
)

const maxDecisionsListed = 40

// inPlace words a decision for an issue that someone else opened. Other agents act on what they read
// there, so all but a question and the ending are Silent.
func (p *page) inPlace() Message {
	if p.number == 0 { // The claim has said all there is to say of the request.
		return Message{Role: Silent}
	}
	switch e := p.Event.(type) {
	case event.QuestionPut:
		return p.question(p.s.Asked(e.ID))
	case event.Closed:
		if e.Cause != event.CauseWithdrawn || e.Reason != IssueDeleted {
			return p.final(e)
		}
		return Message{Role: Silent}
	default:
		state := p.tell().State
		p.title, p.parts = "", nil
		return Message{Role: Silent, State: state}
	}
}

func (p *page) final(end event.Closed) Message {
	var verdict event.Resolved
	if p.s.Resolution != nil {
		verdict = *p.s.Resolution
	}
	m, fate := p.ending(end), event.IssueNeedsHuman
	switch {
	case end.Cause == event.CauseWithdrawn:
		m.Kind, m.Status, fate = envelope.KindVerdict, envelope.StatusRejected, event.IssueDone
		m.Footer = nextStep("Nothing is owed. To have the work taken up again, reopen this issue and " + offerAgain(*p.s.Assignment))
		p.say("The issue stays closed.")
	case !LeavesOpen(end.Outcome):
		m.Status, fate = envelope.Status(verdict.Status), verdict.Issue
		m.Footer = nextStep(stepAfterVerdict(*p.s.Assignment, fate))
		p.say("The verdict is **%s**, and the issue is %s.", m.Status, explain(fates, fate))
	default:
		if end.Cause == event.CauseStopped { // Nobody in the chat closes another's issue.
			m.Kind, m.Status, m.Footer = envelope.KindBlocked, envelope.StatusBlocked, nextStep(remedy(end.Cause))
		}
		p.say("The issue is %s.", explain(fates, fate))
	}
	p.say("This was Greenroom engagement `%s`.", p.s.ID.Short())
	p.decisions()
	p.quote("What the lead says to do next", verdict.NextStep, shortQuote)

	m.Key, m.State = Final{p.s.ID, fate}.key(), adapters.IssueState{Label: LabelOf(fate)}
	if end.Cause != event.CauseWithdrawn {
		m.Column = adapters.ColumnInReview
		if fate == event.IssueDone && !p.s.Assignment.PullRequest {
			m.State = completed
			if m.Status == envelope.StatusRejected {
				m.State = abandoned
			}
		}
	}
	return m
}

var fates = map[event.IssueResult]string{
	event.IssueDone:       "done",
	event.IssueReady:      "ready for someone else to take",
	event.IssueNeedsHuman: "left for a person to decide",
}

// LabelOf returns the label that a fate leaves on an issue.
func LabelOf(fate event.IssueResult) string {
	switch fate {
	case event.IssueDone:
		return envelope.LabelDone
	case event.IssueReady:
		return envelope.LabelReady
	default:
		return envelope.LabelBlocked
	}
}

// decisions lists what a record would have had a comment for, without anyone's words.
func (p *page) decisions() {
	var lines []string
	for d := range decisionsOf(p.s) {
		if earlier := (&page{decision: d}); d.number > 0 && d.Seq < p.Seq {
			earlier.tell()
			lines = append(lines, fmt.Sprintf("%d. %s.", d.number, earlier.gist))
		}
	}
	if extra := len(lines) - maxDecisionsListed; extra > 0 {
		lines = append(lines[:maxDecisionsListed], fmt.Sprintf("\nAnd %d more.", extra))
	}
	if len(lines) > 0 {
		p.say("How it went:\n%s", strings.Join(lines, "\n"))
	}
}

// continuation takes the place of the request, on the record of the engagement that it continues.
func (p *page) continuation(m event.MailSent) Message {
	p.say("### Engagement `%s` continues `%s`", p.s.ID.Short(), p.s.Assignment.Continues.Short())
	p.say("%s commented above, so %s takes the work up again in the venue %s (%s). The numbering starts anew.",
		p.person(p.s.Principal), code(m.To), code(p.s.Venue), m.ID)
	p.grant()
	p.evidence(humansDecision)
	verdict := p.verdict(envelope.StatusAccepted)
	verdict.Role, verdict.State = Continuation, inProgress
	return verdict
}
