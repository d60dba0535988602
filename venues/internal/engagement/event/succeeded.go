package event

// Succeeded reports whether the agents did all that was theirs to do. Merging a pull request is not.
func (c Closed) Succeeded() bool {
	return c.Outcome == Success || c.Outcome == NoOp || c.Cause == CauseOpenPullRequest
}
