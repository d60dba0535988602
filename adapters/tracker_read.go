package adapters

import (
	"context"
	"errors"
	"time"
)

// ErrIssueGone means that an issue has been deleted.
var ErrIssueGone = errors.New("the issue has been deleted")

// ReadableTracker is a Tracker that can also read issues and comments. In its SetState, an empty
// Label removes every agent:* label.
//
// Labelled, Updated, Details and ReadyCards are meant for polling: while nothing changes, each costs
// one conditional request. Their results are cached, and must not be modified.
type ReadableTracker interface {
	Tracker

	// Labelled returns the open issues that have a label. It may include some that no longer do.
	Labelled(ctx context.Context, repo Repo, label string) ([]IssueDetails, error)
	// Open returns up to 100 open issues and pull requests, the most recently changed first.
	Open(ctx context.Context, repo Repo) ([]IssueDetails, error)
	// Updated returns at least the issues, open or closed, that changed at or after since, by the tracker's clock.
	Updated(ctx context.Context, repo Repo, since time.Time) ([]IssueDetails, error)
	// Details reads an issue as it is now, or fails with ErrIssueGone.
	Details(ctx context.Context, issue Issue) (IssueDetails, error)
	// Comments returns an issue's comments, oldest first.
	Comments(ctx context.Context, issue Issue) ([]Comment, error)
	// MayWrite reports whether an account has write access to the repository.
	MayWrite(ctx context.Context, repo Repo, login string) (bool, error)

	// Labels returns the names of a repository's labels.
	Labels(ctx context.Context, repo Repo) ([]string, error)
	// CreateLabel does nothing if the repository has a label of that name.
	CreateLabel(ctx context.Context, repo Repo, label Label) error
	// AddLabel keeps the issue's other labels.
	AddLabel(ctx context.Context, issue Issue, name string) error

	// ReadyCards returns the repository's open issues in a project board's Ready column, in build order.
	// project is the number of a project board that belongs to the repository's owner.
	ReadyCards(ctx context.Context, repo Repo, project int) ([]Card, error)
	// Column returns an issue's column on a project board, or "" if it is not one of the Column constants.
	Column(ctx context.Context, issue Issue, project int) (Column, error)
	// Move puts an issue in a column. It does nothing if the issue is not on the project board.
	Move(ctx context.Context, issue Issue, project int, to Column) error
}

// IssueDetails is an issue or a pull request, as it was when it was read.
type IssueDetails struct {
	Issue
	Author      Author
	Title, Body string
	// Labels are in lower case.
	Labels              []string
	Closed, PullRequest bool
	Comments            int
	UpdatedAt           time.Time
}

// Comment is a comment on an issue. A later one has a higher ID.
type Comment struct {
	ID     int64
	Author Author
	Body   string
}

// Author is an account on a tracker.
type Author struct {
	Login string
	Bot   bool
}

// Label is a label to create. Its Color is six hexadecimal digits.
type Label struct {
	Name, Color, Description string
}

// Card is an issue on a project board.
type Card struct {
	Issue
	// UpdatedAt is when the card or its issue last changed.
	UpdatedAt time.Time
}

// Column is a value of a project board's Status field.
type Column string

// The columns that work passes through.
const (
	ColumnReady      Column = "Ready"
	ColumnInProgress Column = "In Progress"
	ColumnInReview   Column = "In Review"
)
