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

var resolveIssueSpec = agents.ToolSpec{
	Name:        ToolResolveIssue,
	Description: "Give your verdict on the issue, then reply: your reply is posted there. Without this, it stays open for a human.",
	Parameters: []byte(`{"type":"object","properties":{` +
		`"status":{"type":"string","enum":["answered","accepted","rejected","done"]},` +
		`"issue":{"type":"string","enum":["done","ready","human"],` +
		`"description":"done closes it; ready leaves it for another agent to do; human leaves it for a person to decide."},` +
		`"nextStep":{"type":"string","description":"What the next reader should run or do. They have only GitHub, not this chat or your tools."}},"required":["status","issue"]}`),
}

// OwesVerdict reports whether the engagement works on an issue that someone else opened.
func (s *State) OwesVerdict() bool { return s.Assignment != nil && s.Assignment.Continues == "" }

func (s *State) mayResolve(agent agents.Name) bool { return s.OwesVerdict() && agent == s.Lead }

func (d *decision) resolveIssue(c toolCall, r event.Resolved) error {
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
	d.emit(r)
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
	d.cutShort(event.Closed{Outcome: event.Blocked, Cause: event.CauseWithdrawn, Reason: c.Reason})
}
