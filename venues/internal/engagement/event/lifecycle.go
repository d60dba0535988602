package event

import (
	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

// Opened is the first event of every journal. It fixes where the engagement is seen, and how.
type Opened struct {
	Venue     string      `json:"venue"`
	Principal Person      `json:"principal"`
	Lead      agents.Name `json:"lead"`
	// Rule is the addressing rule that chose the lead.
	Rule   string `json:"rule"`
	Origin Origin `json:"origin"`

	// Channel is the scene's name on its platform, if that is known.
	Channel string `json:"channel,omitempty"`
	// VenueLabel and TimeZone are the venue's settings. An empty zone is UTC.
	VenueLabel string `json:"venueLabel,omitempty"`
	TimeZone   string `json:"timeZone,omitempty"`

	Visibility Visibility  `json:"visibility"`
	Entry      agents.Name `json:"entry"`
	// Endpoints holds the endpoint of each member. Other agents never post.
	Endpoints map[agents.Name]string `json:"endpoints"`
	Recording Recording              `json:"recording,omitzero"`

	// Private is set in a direct chat, or a venue whose scene is private.
	Private bool `json:"private,omitzero"`
	// External is set if the request came from outside the chat, so the venue's allow list does not apply.
	External   bool        `json:"errand,omitzero"`
	Bounds     Bounds      `json:"bounds,omitzero"`
	Assignment *Assignment `json:"assignment,omitempty"`
	Follows    *Follows    `json:"follows,omitempty"`
	Schedule   *Scheduled  `json:"schedule,omitempty"`

	// History is the thread's recent messages, oldest first, for the lead.
	History History `json:"history,omitempty"`
	// HistoryAfter is the Seq of the principal's last !new. Agents read no message from before it.
	HistoryAfter int64 `json:"historyAfter,omitzero"`
	// InitialBoard is what the principal's last engagement in the thread left.
	InitialBoard []BoardEntry `json:"board,omitempty"`
}

// IsDirect reports whether it is in a direct chat. A journal of format v1 has no Private.
func (o Opened) IsDirect() bool { return o.Private || o.Origin.Bot != "" }

// Origin is the thread that an engagement's posts go to.
type Origin struct {
	adapters.Location
	// Request is the message that opened the engagement. A scheduled run has none.
	Request adapters.MessageID `json:"request"`
	// NewThread is set if the gateway starts the thread, under a top-level request.
	NewThread bool `json:"newThread,omitzero"`
	// Bot is set in a direct chat: it is the one endpoint whose token can post there.
	Bot string `json:"bot,omitempty"`
}

// Visibility says how much of a collaboration the room sees.
type Visibility string

// The visibilities.
const (
	Visible   Visibility = "visible"
	Summary   Visibility = "summary"
	Backstage Visibility = "backstage"
)

// Recording says what goes to GitHub.
type Recording struct {
	// Repo is empty if nothing is sent.
	Repo adapters.Repo `json:"repo,omitempty"`
	// Always records an engagement even if it has no agent mail, refusal or freeze.
	Always bool `json:"always,omitzero"`
	// DecisionsOnly keeps out all that a person, a model or a tool wrote.
	DecisionsOnly bool `json:"decisionsOnly,omitzero"`
}

// Granted adds to the root grant, because a person spoke.
type Granted struct {
	Amount ledger.Amount `json:"amount"`
	Wall   Millis        `json:"wallMs"`
}

// Recovered marks a restart that cut calls off. The time since the previous event costs nothing.
type Recovered struct{}

// ShownLive says that the room is shown something that a later commit must finish or remove: the preview
// of a model call or, with no Attempt, the status message.
type ShownLive struct {
	Attempt AttemptID `json:"attempt,omitzero"`
}

// Closed is the last event of a journal.
type Closed struct {
	Outcome Outcome `json:"outcome"`
	Cause   Cause   `json:"cause"`
	// Reason is a clause for people; empty for Success and No-op.
	// It may hold a person's name or a provider's error.
	Reason string `json:"reason,omitempty"`
	// Agent is the one whose work or question caused the outcome, if any.
	Agent agents.Name `json:"agent,omitempty"`
	// Checks holds the last run of each command.
	Checks []Check `json:"checks,omitempty"`
	// Unchanged is set if a check fails, and the work had no other side effect than its checks.
	Unchanged bool `json:"unchanged,omitzero"`
}

// Outcome is how an engagement ended, in the protocol's words.
type Outcome string

// The outcomes.
const (
	Success          Outcome = "Success"
	NoOp             Outcome = "No-op"
	Exhausted        Outcome = "Exhausted"
	Blocked          Outcome = "Blocked"
	Stalled          Outcome = "Stalled"
	ApprovalRequired Outcome = "Approval-required"
)

// Cause says what led to an outcome.
type Cause string

// The causes.
const (
	CauseAnswered     Cause = "answered"
	CauseSilence      Cause = "silence"
	CauseBudget       Cause = "budget"
	CauseError        Cause = "error"
	CauseFailingCheck Cause = "failing_check"
	CauseUnanswered   Cause = "unanswered"
	CauseStopped      Cause = "stopped"
	CauseVenueRemoved Cause = "venue_removed"
	// CauseDeleted means that the request was deleted in the chat.
	CauseDeleted Cause = "deleted"
	// CauseLimit means that the venue reached a limit for the day or the month.
	CauseLimit Cause = "limit"
	// CauseNotDone means that a side effect was denied, refused, cut off or failed.
	CauseNotDone Cause = "not_done"
	// CauseReview means that work on an issue was left for a person.
	CauseReview Cause = "review"
	// CauseOpenPullRequest means that the work is in a pull request, which a person has yet to merge or close.
	CauseOpenPullRequest Cause = "open_pull_request"
	// CauseWithdrawn means that the issue was closed or deleted meanwhile.
	CauseWithdrawn Cause = "withdrawn"
)

// Evidence is how much a claim can be trusted. Only the gateway sets it.
type Evidence string

// The levels that no command declares. Commands have L1, L2 or L3.
const (
	ModelsWords    Evidence = "L4"
	HumansDecision Evidence = "L5"
)

// Check is one run of a command.
type Check struct {
	Tool     string   `json:"tool"`
	Evidence Evidence `json:"evidence"`
	ExitCode int      `json:"exitCode"`
	// NotStarted is set, with an ExitCode of -1, if the command could not start.
	NotStarted bool `json:"notStarted,omitzero"`
	// Content is the hash of the working copy that it ran on, if it ran in one.
	Content string `json:"content,omitempty"`
	// Stale is set where a check is reported, if the copy has changed since it ran.
	Stale bool `json:"stale,omitzero"`
}

// Note is what follows a check's result wherever that is shown.
func (c Check) Note() string {
	if c.NotStarted {
		return ", because it could not start"
	}
	if c.Stale {
		return ", but has not run since the last change"
	}
	return ""
}
