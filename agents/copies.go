package agents

import (
	"context"
	"time"
)

// Copies keeps a working copy and a branch for each request to a venue whose workspace is a repository.
// Files.Folder gives the copy's folder. It is safe for concurrent use, and no error holds a credential.
type Copies interface {
	// Content returns a hash of all that a commit of the owner's copy would hold.
	Content(ctx context.Context, owner Owner) (string, error)
	// Instructions returns the repository's AGENTS.md as it is on the owner's base, or "". It makes no copy.
	Instructions(ctx context.Context, owner Owner) (string, error)
	// Change takes in what others have pushed to the branch, and returns what Push would publish.
	// It refuses a change that adds a secret, or lies outside call.Files.
	Change(ctx context.Context, call Invocation) (Change, error)
	// Push commits the copy, unless its content is another by now, and pushes the branch. Repeating it
	// is harmless. If only the push failed, the whole change comes with the error, as a patch.
	Push(ctx context.Context, call Invocation, content, message string) (patch []byte, err error)
	// End says that a branch's pull request is over. The chain's next engagement gets a new copy.
	End(ctx context.Context, chain EngagementID, branch string) error
	// Sweep removes the copies that were last used before a time, unless keep is true of their chain.
	Sweep(ctx context.Context, before time.Time, keep func(chain EngagementID) bool) (removed int, err error)
}

// Change is what a working copy would publish.
type Change struct {
	// Branch is the copy's own, and Base is the one that it began from.
	Branch, Base string
	// Since is the engagement that the copy was made for.
	Since   EngagementID
	Content string
	// Update is set if Files and Diff are against the branch as it was pushed before, and not against the base.
	Update bool
	// Files has a line for each, such as "mean.py +1 -1".
	Files []string
	Diff  string
}
