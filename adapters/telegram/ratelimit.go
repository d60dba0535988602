package telegram

import (
	"slices"
	"sync"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

const (
	perMinuteInGroup = 20
	// limitPeriod has a second to spare, since Telegram counts a request later than we do.
	limitPeriod = time.Minute + time.Second
)

// groupLimit counts a bot's posts and edits in each group, and holds posts back. The gateway paces the edits.
type groupLimit struct {
	mu       sync.Mutex
	requests map[adapters.SceneID][]time.Time
}

// take counts a post, or returns a *RateLimitError.
func (g *groupLimit) take(scene adapters.SceneID) error { return g.add(scene, true) }

// count counts an edit.
func (g *groupLimit) count(scene adapters.SceneID) { _ = g.add(scene, false) }

func (g *groupLimit) add(scene adapters.SceneID, mayRefuse bool) error {
	if chatIn(scene) > 0 {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.requests == nil {
		g.requests = map[adapters.SceneID][]time.Time{}
	}
	recent := slices.DeleteFunc(g.requests[scene], func(at time.Time) bool { return time.Since(at) >= limitPeriod })
	if g.requests[scene] = recent; mayRefuse && len(recent) >= perMinuteInGroup {
		return &adapters.RateLimitError{RetryAfter: limitPeriod - time.Since(recent[len(recent)-perMinuteInGroup])}
	}
	g.requests[scene] = append(recent, time.Now())
	return nil
}
