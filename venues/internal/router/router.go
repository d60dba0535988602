// Package router admits people's messages, and runs each open engagement's commands in order.
//
// Every change takes one path: decide, commit the events with all that they oblige us to send,
// and only then publish the state and start the slow work.
package router

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/keyed"
	"github.com/greenroom/greenroom/venues/internal/metrics"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/turn"
	"github.com/greenroom/greenroom/venues/internal/watch"
)

// Options are what a Router works with.
type Options struct {
	Store  *store.Store
	Outbox *delivery.Outbox
	// Chats holds a connection for each endpoint that has a token.
	Chats map[config.EndpointName]adapters.Chat
	// WakeRecorder is called after a commit that has something for GitHub.
	WakeRecorder func()
	// Posted hears the id of a venue that has a new message, and Stepped that of one whose
	// engagements have moved on. Stepped also hears "" for every venue.
	Posted, Stepped *watch.Hub[string]
	Metrics         *metrics.Metrics
	Logger          *slog.Logger
}

// Router holds the open engagements. It is safe for concurrent use.
type Router struct {
	Options
	roster atomic.Pointer[roster]

	// ctx ends when calls in flight are to be cut off, and starting when no more may start.
	ctx, starting       context.Context
	abort, stopStarting context.CancelFunc
	// calls are the goroutines that do slow work; chores are all others.
	calls, chores crew

	threads keyed.Mutex[adapters.Location]
	pace    pace

	open index
	// accounts holds each bot's adapters.UserID, under its config.EndpointName.
	accounts sync.Map
}

// New returns a router with no open engagements. Call Recover before Admit.
func New(cfg *config.Config, runner *turn.Runner, o Options) *Router {
	r := &Router{Options: o}
	r.ctx, r.abort = context.WithCancel(context.Background())
	r.starting, r.stopStarting = context.WithCancel(r.ctx)
	r.roster.Store(newRoster(cfg, runner))
	return r
}

// Reload puts another configuration in force. Engagements whose venue is gone end.
func (r *Router) Reload(cfg *config.Config, runner *turn.Runner) {
	r.roster.Store(newRoster(cfg, runner))
	for _, l := range r.open.all() {
		if r.orphaned(l) {
			r.submit(l, engagement.Abandon{})
		}
	}
}

// Drain starts no more calls, and lets those in flight finish and be stored until ctx ends.
// Those that it then cuts off are recovered at the next start, as after a crash.
func (r *Router) Drain(ctx context.Context) {
	r.stopStarting()
	stop := context.AfterFunc(ctx, r.abort)
	r.calls.finish()
	stop()
	r.abort()
	r.chores.finish()
}

// Settings returns the configuration that is in force.
func (r *Router) Settings() *config.Config { return r.roster.Load().Config }

// SetAccount notes a bot's account, so that mentions of it address its member.
func (r *Router) SetAccount(bot config.EndpointName, account adapters.UserID) {
	r.accounts.Store(bot, account)
}

func (r *Router) accountOf(bot config.EndpointName) adapters.UserID {
	stored, _ := r.accounts.Load(bot)
	account, _ := stored.(adapters.UserID)
	return account
}

// State returns an open engagement as it was last committed, or nil.
func (r *Router) State(id event.EngagementID) *engagement.State {
	if l := r.open.find(id); l != nil {
		return l.state.Load()
	}
	return nil
}

// OpenIn returns a venue's open engagements as they were last committed, in no order.
func (r *Router) OpenIn(venue string) []*engagement.State {
	var states []*engagement.State
	for _, l := range r.open.all() {
		if s := l.state.Load(); s.Venue == venue {
			states = append(states, s)
		}
	}
	return states
}

// orphaned reports whether an engagement's venue is gone, or has moved to another conversation.
func (r *Router) orphaned(l *live) bool {
	s := l.state.Load()
	v := r.roster.Load().byID[s.Venue]
	if v == nil || s.External {
		return v == nil
	}
	return v.place.Platform != l.place.Platform || v.place.Scene != l.place.Scene && v.place.Scene != config.AnyScene
}

func (r *Router) announce(venue string) {
	r.Stepped.Notify(venue)
	r.Stepped.Notify("")
}

// OpenCount is the number of open engagements.
func (r *Router) OpenCount() int { return r.open.count() }
