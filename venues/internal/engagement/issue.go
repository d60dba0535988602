package engagement

import (
	"errors"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

const (
	// ToolResolveIssue is offered to the lead of work that was taken from an issue.
	ToolResolveIssue = "resolve_issue"
	// ToolGitHubMessage is the declared tool that writes to other repositories.
	ToolGitHubMessage = "github_message"
)

var resolveIssueTool = builtin(ToolResolveIssue, (*decision).resolveIssue,
	"Give your verdict on the issue, then reply: your reply is posted there. Without this, it stays open for a human.")

type resolveArguments struct {
	Status   string            `json:"status" enum:"answered,accepted,rejected,done"`
	Issue    event.IssueResult `json:"issue" enum:"done,ready,human" jsonschema:"done closes it; ready leaves it for another agent to do; human leaves it for a person to decide."`
	NextStep string            `json:"nextStep,omitempty" jsonschema:"What the next reader should run or do. They have only GitHub, not this chat or your tools."`
}

// OwesVerdict reports whether the engagement works on an issue that someone else opened.
func (s *State) OwesVerdict() bool { return s.Assignment != nil && s.Assignment.Continues == "" }

func (s *State) mayResolve(agent agents.Name) bool { return s.OwesVerdict() && agent == s.Lead }

func (d *decision) resolveIssue(c toolCall, r resolveArguments) error {
	r.Status, r.Issue = strings.ToLower(r.Status), event.IssueResult(strings.ToLower(string(r.Issue)))
	switch {
	case !d.mayResolve(c.by):
		return errors.New("only the lead of work that came from an issue can resolve it; reply in text")
	case !slices.Contains([]string{"answered", "accepted", "rejected", "done"}, r.Status):
		return errors.New(`the argument "status" must be answered, accepted, rejected or done`)
	case !slices.Contains([]event.IssueResult{event.IssueDone, event.IssueReady, event.IssueNeedsHuman}, r.Issue):
		return errors.New(`the argument "issue" must be done, ready or human`)
	case len(r.NextStep) > maxTextBytes:
		return errors.New(`the argument "nextStep" is over the limit of 64 KiB; call again with less`)
	}
	d.emit(event.Resolved(r))
	d.answer(c.by, c.ID, "Noted. Now reply with what the issue's readers need to know.")
	return nil
}

// awaitsReview reports whether work on an issue was left for a person.
func (s *State) awaitsReview() bool {
	return s.OwesVerdict() && (s.Resolution == nil || s.Resolution.Issue == event.IssueNeedsHuman)
}

// Withdraw ends an engagement whose issue has been closed or deleted.
type Withdraw struct {
	// Reason is a clause for people.
	Reason string
}

func (c Withdraw) decide(d *decision) {
	d.closeEarly(event.Closed{Outcome: event.Blocked, Cause: event.CauseWithdrawn, Reason: c.Reason})
}
