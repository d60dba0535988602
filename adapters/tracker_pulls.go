package adapters

import (
	"context"
	"time"
)

// PullRequestTracker is a ReadableTracker that also has pull requests. It cannot merge one.
type PullRequestTracker interface {
	ReadableTracker

	// Token returns the credential for git over HTTPS, valid for some minutes at least.
	Token(ctx context.Context) (string, error)
	// SavePullRequest sets the title and body of the branch's open pull request, or else opens one. Repeating it is harmless.
	SavePullRequest(ctx context.Context, repo Repo, draft PullRequestDraft) (Issue, error)
	// PullRequest and FailedChecks are meant for polling: while nothing changes, their requests are conditional.
	PullRequest(ctx context.Context, pull Issue) (PullRequestState, error)
	// FailedChecks names the CI checks that have failed on a commit. With an error, it names those that it could read.
	FailedChecks(ctx context.Context, repo Repo, commit string) ([]string, error)
	// Feedback returns the comments, the submitted reviews that are not approvals, and the comments on lines.
	Feedback(ctx context.Context, pull Issue) ([]Feedback, error)
}

// PullRequestDraft asks for Branch, of the same repository, to be merged into Base.
type PullRequestDraft struct {
	Branch, Base, Title, Body string
}

// PullRequestState is a pull request as it was when it was read.
type PullRequestState struct {
	Closed, Merged bool
	// Head is the branch's last commit.
	Head      string
	UpdatedAt time.Time
	// Comments counts those on lines too.
	Comments int
}

// Feedback is a comment or a review on a pull request.
type Feedback struct {
	// Key is unique in the pull request, and never changes.
	Key    string
	Author Author
	Body   string
	// Line is set on a comment on the diff, as in "mean.py:3".
	Line            string
	RequestsChanges bool
}
