package record

import (
	"fmt"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

var (
	completed = adapters.IssueState{Label: envelope.LabelDone, Close: adapters.Completed}
	abandoned = adapters.IssueState{Label: envelope.LabelDone, Close: adapters.NotPlanned}
)

// causes describes each cause without its Reason, which may hold a name or a provider's error.
var causes = map[event.Cause]string{
	event.CauseAnswered:        "The work is finished.",
	event.CauseSilence:         "The lead chose to say nothing, and nothing was done.",
	event.CauseBudget:          "A budget cut the work short.",
	event.CauseLimit:           "The venue reached its limit on spending for the day or the month.",
	event.CauseNotDone:         "An action was denied, refused, cut off or failed, and was not done later.",
	event.CauseError:           "An agent failed, and no later work made up for it.",
	event.CauseFailingCheck:    "The last run of a command failed.",
	event.CauseUnanswered:      "A question to a person had no answer for 24 hours.",
	event.CauseDeleted:         "The request was deleted.",
	event.CauseStopped:         "A person stopped the work.",
	event.CauseVenueRemoved:    "The venue was taken out of the configuration.",
	event.CauseReview:          "The work awaits a person's review.",
	event.CauseOpenPullRequest: "The work is in a pull request, which awaits a person's review.",
	event.CauseWithdrawn:       "The issue was closed before the work was over.",
}

func (p *renderer) ending(end event.Closed) Message {
	s, cause := p.s, explain(causes, end.Cause)
	p.heading("Outcome: %s", end.Outcome)
	p.paragraph("%s Cost: %s.", cause, wording.Spent(s))
	p.quote("", end.Reason, shortQuote)
	if s.PullRequest != nil {
		p.paragraph("The pull request is %s", s.PullRequest.URL)
	}
	p.leadsResults()
	if note := wording.Scripted(s); note != "" {
		p.paragraph("%s", note)
	}
	if end.Cause == event.CauseStopped || end.Cause == event.CauseDeleted {
		p.evidence(evidencePerson, end.Checks...)
	} else {
		p.evidence(evidenceModel, end.Checks...)
	}

	m := Message{Role: Ending, Kind: envelope.KindVerdict, Footer: nextStep(stepFinished)}
	next := stepAfterEnding(end.Cause)
	if !takesComments(p.s) {
		next = stepInDirectChat
	}
	switch {
	case !LeavesOpen(end.Outcome):
		m.Status, m.State = envelope.StatusDone, completed
	case end.Cause == event.CauseStopped, end.Cause == event.CauseDeleted:
		m.Status, m.State, m.Footer = envelope.StatusRejected, abandoned, nextStep(stepStopped)
	case end.Outcome == event.Exhausted || end.Outcome == event.Stalled:
		m.Kind, m.Status, m.State = envelope.KindHandoff, envelope.StatusBlocked, blocked
		m.Footer = handoff{done: "What is recorded above.", notDone: "The rest of the request.", stopped: cause, next: next}.String()
	default:
		m.Kind, m.Status, m.State, m.Footer = envelope.KindBlocked, envelope.StatusBlocked, blocked, nextStep(next)
	}
	return m
}

// leadsResults quotes what the lead last told the person. The results share one length limit.
func (p *renderer) leadsResults() {
	var (
		results []*event.MailFinished
		files   event.Files
	)
	for _, m := range p.s.Mail {
		if m.Kind != event.Human || m.Result == nil {
			continue
		}
		files = files.With(m.Result.Files)
		if m.Result.Text != "" {
			results = append(results, m.Result)
		}
	}
	if extra := len(results) - maxListed; extra > 0 && p.full {
		p.paragraph("Left out here: %s.", count(extra, "earlier answer"))
		results = results[extra:]
	}
	for _, r := range results {
		p.quote(code(p.s.Lead)+" answers", r.Text, longQuote/len(results))
	}
	p.files(files)
}

// LeavesOpen reports whether an outcome leaves its issue open for a person, unless a person stopped the work.
func LeavesOpen(outcome event.Outcome) bool { return outcome != event.Success && outcome != event.NoOp }

// RetentionNotice closes a record that was left open, when its engagement is about to be deleted.
// It has the key of any other comment that closes the record, so a search finds either.
func RetentionNotice(id event.EngagementID, outcome event.Outcome) Message {
	return Message{
		Key: closingKey(id), Role: Ending, Kind: envelope.KindVerdict, Status: envelope.StatusRejected, State: abandoned,
		Bare: Wording{Account: paragraphs(
			fmt.Sprintf("### Closed with the outcome %s", outcome),
			fmt.Sprintf("Greenroom's retention period for engagement `%s` has ended, so it has deleted its own copy. "+
				"This issue is now the only record, and Greenroom will do no more for it.", id.Short()),
			"**Evidence:** nothing new; each comment above gives its own.",
		)},
		Footer: nextStep("If the work is still wanted, open a new issue that links to this one."),
	}
}

func closingKey(id event.EngagementID) string { return string(id) + "-closed" }
