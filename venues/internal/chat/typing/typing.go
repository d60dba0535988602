// Package typing shows a typing indicator in the chat while an engagement is being worked on.
package typing

import (
	"cmp"
	"context"
	"sync"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/bots"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/intake/address"
)

// Working reports whether people should see that an engagement is being worked on.
// For a message that named nobody, that is only once its lead has chosen to act.
func Working(s *engagement.State) bool {
	return s.Phase() == engagement.Running && (s.Acted || address.Rule(s.Rule).Explicit())
}

// Indicators shows one indicator for each engagement. It is safe for concurrent use.
type Indicators struct {
	bots    *bots.Set
	running sync.WaitGroup

	mu sync.Mutex
	// shown is nil after Close.
	shown map[event.EngagementID]context.CancelFunc
}

// New returns indicators for the endpoints whose chats are adapters.Typers.
func New(all *bots.Set) *Indicators {
	return &Indicators{bots: all, shown: map[event.EngagementID]context.CancelFunc{}}
}

// Observe shows or hides an engagement's indicator. It does not block.
func (x *Indicators) Observe(s *engagement.State, open bool) {
	typer, _ := x.bots.Chat(config.EndpointName(cmp.Or(s.Origin.Bot, s.Endpoints[s.Lead]))).(adapters.Typer)
	if s.External || s.Schedule != nil || s.Origin.Platform == string(config.Sandbox) {
		return
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	switch hide, working := x.shown[s.ID], typer != nil && open && Working(s); {
	case hide != nil && !working:
		hide()
		delete(x.shown, s.ID)
	case hide == nil && working && x.shown != nil:
		at := s.Origin.Location
		if s.Origin.NewThread {
			at = at.TopLevel() // The thread exists only after the first post.
		}
		var ctx context.Context
		ctx, x.shown[s.ID] = context.WithCancel(context.Background())
		x.running.Go(func() { typer.ShowTyping(ctx, at, s.Origin.Request) })
	}
}

// Close hides every indicator, and waits until they are gone.
func (x *Indicators) Close() {
	x.mu.Lock()
	for _, hide := range x.shown {
		hide()
	}
	x.shown = nil
	x.mu.Unlock()
	x.running.Wait()
}
