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

// renderAssigned renders a decision for an issue that someone else opened. Other agents act on what they read
// there, so all but a question and the ending are Silent.
func (p *renderer) renderAssigned() Message {
	if p.number == 0 { // The claim comment already covers the request.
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
		state := p.render().State
		p.title, p.parts = "", nil
		return Message{Role: Silent, State: state}
	}
}

func (p *renderer) final(end event.Closed) Message {
	var verdict event.Resolved
	if p.s.Resolution != nil {
		verdict = *p.s.Resolution
	}
	m, result := p.ending(end), event.IssueNeedsHuman
	switch {
	case end.Cause == event.CauseWithdrawn:
		m.Kind, m.Status, result = envelope.KindVerdict, envelope.StatusRejected, event.IssueDone
		m.Footer = nextStep("Nothing is owed. To have the work taken up again, reopen this issue and " + howToRequeue(*p.s.Assignment))
		p.paragraph("The issue stays closed.")
	case end.Cause == event.CauseReview && p.s.Assignment.PullRequest && p.s.Resolution != nil:
		m.Footer = nextStep(stepReviewPullRequest)
		p.paragraph("The verdict is **%s**. Only a person merges or closes a pull request.", verdict.Status)
	case !LeavesOpen(end.Outcome):
		m.Status, result = envelope.Status(verdict.Status), verdict.Issue
		m.Footer = nextStep(stepAfterVerdict(*p.s.Assignment, result))
		p.paragraph("The verdict is **%s**, and the issue is %s.", m.Status, explain(issueResults, result))
	default:
		if end.Cause == event.CauseStopped { // A stop in the chat must not close someone else's issue.
			m.Kind, m.Status, m.Footer = envelope.KindBlocked, envelope.StatusBlocked, nextStep(stepAfterEnding(end.Cause))
		}
		p.paragraph("The issue is %s.", explain(issueResults, result))
	}
	p.paragraph("This was Greenroom engagement `%s`.", p.s.ID.Short())
	p.decisions()
	p.quote("What the lead says to do next", verdict.NextStep, shortQuote)

	m.Key, m.State = Final{p.s.ID, result}.key(), adapters.IssueState{Label: LabelOf(result)}
	if end.Cause != event.CauseWithdrawn {
		m.Column = adapters.ColumnInReview
		if result == event.IssueDone {
			m.State = completed
			if m.Status == envelope.StatusRejected {
				m.State = abandoned
			}
		}
	}
	return m
}

var issueResults = map[event.IssueResult]string{
	event.IssueDone:       "done",
	event.IssueReady:      "ready for someone else to take",
	event.IssueNeedsHuman: "left for a person to decide",
}

// LabelOf returns the label that an issue gets for a result.
func LabelOf(result event.IssueResult) string {
	switch result {
	case event.IssueDone:
		return envelope.LabelDone
	case event.IssueReady:
		return envelope.LabelReady
	default:
		return envelope.LabelBlocked
	}
}

// decisions lists the heading of each earlier decision, with no quoted text.
func (p *renderer) decisions() {
	var lines []string
	for d := range decisionsOf(p.s) {
		if earlier := (&renderer{decision: d}); d.number > 0 && d.Seq < p.Seq {
			earlier.render()
			lines = append(lines, fmt.Sprintf("%d. %s.", d.number, earlier.summary))
		}
	}
	if extra := len(lines) - maxDecisionsListed; extra > 0 {
		lines = append(lines[:maxDecisionsListed], fmt.Sprintf("\nAnd %d more.", extra))
	}
	if len(lines) > 0 {
		p.paragraph("How it went:\n%s", strings.Join(lines, "\n"))
	}
}

// continuation renders the request of an engagement that continues on an earlier engagement's issue.
func (p *renderer) continuation(m event.MailSent) Message {
	p.paragraph("### Engagement `%s` continues `%s`", p.s.ID.Short(), p.s.Assignment.Continues.Short())
	p.paragraph("%s commented above, so %s takes the work up again in the venue %s (%s). The numbering starts anew.",
		p.person(p.s.Principal), code(m.To), code(p.s.Venue), m.ID)
	p.evidence(evidencePerson)
	verdict := p.verdict(envelope.StatusAccepted)
	verdict.Role, verdict.State = Continuation, inProgress
	return verdict
}
