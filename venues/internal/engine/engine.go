// Package engine runs the open engagements: their commands, calls, timers and recovery.
//
// Every change takes one path: lock the engagement, decide, commit the events with the outbox
// items that they cause, and only then publish the state and start the calls.
package engine

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/bots"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/chat/history"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/jobs"
	"github.com/greenroom/greenroom/venues/internal/metrics"
	"github.com/greenroom/greenroom/venues/internal/roster"
	"github.com/greenroom/greenroom/venues/internal/spend"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/turn"
	"github.com/greenroom/greenroom/venues/internal/watch"
)

// Options are an Engine's dependencies.
type Options struct {
	Store  *store.Store
	Outbox *delivery.Outbox
	Bots   *bots.Set
	// Workers is nil unless they run the working copies.
	Workers *jobs.Queue
	// WakeRecorder is called after a commit that has something for GitHub.
	WakeRecorder func()
	// Observe gets each published state, in order; open is false once the engagement has closed or
	// been parked. It is called under the engagement's lock, so it must not block.
	Observe func(s *engagement.State, open bool)
	// OnDelta, which may be nil, becomes each runner's.
	OnDelta func(event.EngagementID, event.AttemptID, agents.Delta)
	Metrics *metrics.Metrics
	Logger  *slog.Logger
}

// Engine holds the open engagements. It is safe for concurrent use.
type Engine struct {
	Options
	// Stepped is notified with the id of a venue whose engagements have changed, and with "" for any venue.
	Stepped watch.Hub[string]
	// Scheduled is notified when a schedule may have work: one has changed, or its run is no longer open.
	Scheduled watch.Hub[struct{}]
	// History reads the chat for intake and for prompts.
	History *history.History

	settings atomic.Pointer[settings]
	open     index
	meter    spend.Meter
	// reported holds, for each venue and topic, when its admins were last told.
	reported sync.Map

	// ctx ends when calls in flight are to be cancelled, and starting when no more may start.
	ctx, starting       context.Context
	abort, stopStarting context.CancelFunc
	// calls are the goroutines of model calls and tool runs; background are all others.
	calls, background group
}

// settings are what a reload replaces.
type settings struct {
	*roster.Roster
	runner                      *turn.Runner
	promptTokens, contextTokens map[agents.Name]int64
	modelRates                  map[agents.Name]engagement.Rate
	toolRates                   map[string]engagement.Rate
	coding                      map[agents.Name]engagement.CodingTerms
}

// New returns an engine with no open engagements. Call Recover before Begin.
func New(cfg *config.Config, runner *turn.Runner, o Options) *Engine {
	e := &Engine{Options: o, open: index{byID: map[event.EngagementID]*instance{}, byKey: map[indexKey]map[*instance]int{}, inVenue: map[string]int{}}}
	e.ctx, e.abort = context.WithCancel(context.Background())
	e.starting, e.stopStarting = context.WithCancel(e.ctx)
	e.History = history.New(history.Options{Store: o.Store, Bots: o.Bots, Roster: e.Roster, Logger: o.Logger})
	e.Reload(cfg, runner)
	return e
}

// Reload applies another configuration. Engagements whose venue is gone end.
func (e *Engine) Reload(cfg *config.Config, runner *turn.Runner) {
	runner.Chat, runner.Recall, runner.OnDelta = e.History, e.History, e.OnDelta
	s := &settings{
		Roster: roster.New(cfg, runner.Remotes), runner: runner, promptTokens: map[agents.Name]int64{}, contextTokens: map[agents.Name]int64{},
		modelRates: map[agents.Name]engagement.Rate{}, toolRates: runner.ToolRates(cfg), coding: map[agents.Name]engagement.CodingTerms{},
	}
	for name, agent := range cfg.Agents {
		if m := cfg.AI.Models[agent.Model]; m.API == config.ACP {
			s.coding[name] = engagement.CodingTerms{Metered: m.Metered, Confined: !m.Network && len(m.Write) == 0}
			s.promptTokens[name], s.modelRates[name] = engagement.CodingPromptTokens, runner.Rate(m.Via)
		} else if !agent.Remote {
			s.promptTokens[name], s.contextTokens[name] = turn.PromptTokens(agent, cfg.Agents), runner.ContextTokens(agent.Model)
			s.modelRates[name] = runner.Rate(agent.Model)
		}
	}
	e.settings.Store(s)
	e.Scheduled.Notify(struct{}{})
	for _, in := range e.open.all() {
		if e.orphaned(in) {
			e.submit(in, engagement.Abandon{})
		}
	}
}

// orphaned reports whether an engagement's venue is gone, or has moved to another conversation.
func (e *Engine) orphaned(in *instance) bool {
	s := in.state.Load()
	v := e.Roster().ByID[s.Venue]
	if v == nil || s.External {
		return v == nil
	}
	return v.Location.Platform != s.Origin.Platform || v.Location.Scene != s.Origin.Scene && v.Location.Scene != config.AnyScene
}

// Drain starts no more calls, and lets those in flight finish and be stored until ctx ends.
// Those that it then cancels are recovered at the next start, as after a crash.
func (e *Engine) Drain(ctx context.Context) {
	e.stopStarting()
	stop := context.AfterFunc(ctx, e.abort)
	e.calls.closeAndWait()
	stop()
	e.abort()
	e.background.closeAndWait()
}

// Draining reports whether Drain has been called.
func (e *Engine) Draining() bool { return e.starting.Err() != nil }

// Roster returns the current venues.
func (e *Engine) Roster() *roster.Roster { return e.settings.Load().Roster }

// Workspaces returns the current configuration with its workspaces, which may be nil.
func (e *Engine) Workspaces() (*config.Config, agents.Files) {
	s := e.settings.Load()
	return s.Config, s.runner.Files
}

// Settings returns the current configuration.
func (e *Engine) Settings() *config.Config { return e.Roster().Config }

// Copies returns the current working copies, or nil if no workspace is a repository.
func (e *Engine) Copies() agents.Copies { return e.settings.Load().runner.Copies }
