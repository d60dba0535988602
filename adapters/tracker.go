package adapters

import (
	"context"
	"time"
)

// Tracker writes issues and comments. It is safe for concurrent use, and no error contains a credential.
//
// A call neither retries nor waits out a rate limit. After any error but a *RateLimitError or a
// *PermanentError, a write may have been made.
type Tracker interface {
	// IsPrivate reports whether the repository is private.
	IsPrivate(ctx context.Context, repo Repo) (bool, error)

	OpenIssue(ctx context.Context, repo Repo, draft Draft) (Issue, error)
	// FindIssue looks for an issue, opened by this account since a time, whose last line is marker.
	FindIssue(ctx context.Context, repo Repo, marker string, since time.Time) (issue Issue, found bool, err error)

	Comment(ctx context.Context, issue Issue, body string) error
	// FindComment looks for a comment, written by this account since a time, whose last line is marker.
	FindComment(ctx context.Context, issue Issue, marker string, since time.Time) (found bool, err error)

	// SetState gives the issue one agent:* label, keeps its other labels, and closes it if asked.
	// A platform request that becomes agent:done or agent:ready also loses needs-triage.
	// Repeating it is harmless.
	SetState(ctx context.Context, issue Issue, state IssueState) error
}

// IssueEditor is a Tracker that can change an issue that it opened.
type IssueEditor interface {
	// EditIssue replaces the body, and the title unless the draft has none.
	// Repeating it is harmless, and a deleted issue is no error.
	EditIssue(ctx context.Context, issue Issue, draft Draft) error
}

// CommentDeleter is a Tracker that can delete its own comments.
type CommentDeleter interface {
	// DeleteComment deletes the first comment by this account whose body matches, and reports whether there was one.
	// A deleted issue is no error.
	DeleteComment(ctx context.Context, issue Issue, matches func(body string) bool) (deleted bool, err error)
}

// Repo is "owner/name".
type Repo string

// Issue is an issue that exists.
type Issue struct {
	Repo   Repo
	Number int
	// URL is the issue's web page.
	URL string
}

// Draft is an issue to open.
type Draft struct {
	Title  string
	Body   string
	Labels []string
}

// IssueState is an issue's state label, and whether to close it.
type IssueState struct {
	// Label is one of the protocol's agent:* labels.
	Label string
	// Close is empty to leave the issue open.
	Close CloseReason
}

// CloseReason says why an issue is closed.
type CloseReason string

// The reasons to close an issue.
const (
	Completed  CloseReason = "completed"
	NotPlanned CloseReason = "not_planned"
)
