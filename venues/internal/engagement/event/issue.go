package event

import "github.com/greenroom/greenroom/adapters"

// Assignment is the issue that an engagement was taken from. Its answer is posted there.
type Assignment struct {
	Repo   adapters.Repo `json:"repo"`
	Number int           `json:"number"`
	// Project is the project board that tracks the issue instead of labels, if any.
	Project     int  `json:"project,omitzero"`
	PullRequest bool `json:"pullRequest,omitzero"`
	// Continues is set if the issue is that engagement's record, so there is nothing to resolve.
	Continues EngagementID `json:"continues,omitempty"`
}

// Resolved is the lead's verdict on its Assignment. A later one replaces it.
type Resolved struct {
	// Status is the envelope's: answered, accepted, rejected or done.
	Status string      `json:"status"`
	Issue  IssueResult `json:"issue"`
	// NextStep is what the next agent or person should run or do.
	NextStep string `json:"nextStep,omitempty"`
}

// IssueResult is what becomes of an issue.
type IssueResult string

// The results.
const (
	IssueDone IssueResult = "done"
	// IssueReady is triaged, and left for someone else.
	IssueReady      IssueResult = "ready"
	IssueNeedsHuman IssueResult = "human"
)

// PullRequest is one that an engagement has pushed to.
type PullRequest struct {
	Repo   adapters.Repo `json:"repo"`
	Number int           `json:"number"`
	URL    string        `json:"url"`
}
