package recorder

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

// privacyTTL is short, because a repository can be made public at any time.
const privacyTTL = 2 * time.Minute

// privacyCache knows which repositories may be sent what people, models and tools wrote.
type privacyCache struct {
	tracker     adapters.Tracker
	allowPublic bool
	log         *slog.Logger
	known       map[adapters.Repo]privacy
}

type privacy struct {
	private bool
	until   time.Time
}

// mayReadAll fails if GitHub may yet answer. If it refuses to, the repository is not known to be private.
func (a *privacyCache) mayReadAll(ctx context.Context, repo adapters.Repo) (bool, error) {
	last, asked := a.known[repo]
	if a.allowPublic || time.Now().Before(last.until) {
		return a.allowPublic || last.private, nil
	}
	private, err := a.tracker.IsPrivate(ctx, repo)
	if _, refused := errors.AsType[*adapters.PermanentError](err); refused {
		// It is not remembered: once the token is fixed, the very next write should be whole.
		a.log.WarnContext(ctx, "cannot tell whether the repository is private, so it gets only decisions", "repo", repo, "error", err)
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if !private && (last.private || !asked) {
		a.log.WarnContext(ctx, "the repository is public, so it gets only decisions", "repo", repo, "fix", "use a private one, or set github.allowPublic")
	}
	a.known[repo] = privacy{private, time.Now().Add(privacyTTL)}
	return private, nil
}
