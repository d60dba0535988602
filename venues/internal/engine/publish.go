package engine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// instance is an open engagement, with its calls and its timer.
type instance struct {
	id event.EngagementID
	// state has been committed. It is read without the lock.
	state atomic.Pointer[engagement.State]

	// mu is held from deciding a command until its result is published.
	mu sync.Mutex
	// removed is set once it has closed or been parked.
	removed  bool
	inFlight map[event.AttemptID]context.CancelFunc
	queued   map[engagement.Work]context.CancelFunc
	expiry   *time.Timer
}

func newInstance(s *engagement.State) *instance {
	in := &instance{id: s.ID, inFlight: map[event.AttemptID]context.CancelFunc{}, queued: map[engagement.Work]context.CancelFunc{}}
	in.state.Store(s)
	return in
}

// publish makes a committed step the engagement's state, and starts its work.
func (c *Change) publish(st *step) {
	e, in, s := c.engine, st.instance, st.after
	in.state.Store(s)
	st.published = true
	if slices.ContainsFunc(st.events(), endsCall) {
		e.meter.Settled.Notify(s.Venue)
	}
	if s.Ending != nil {
		e.remove(in)
	} else if len(st.before.Journal) == 0 {
		e.open.add(in)
	}
	e.Outbox.Dispatch(st.posts)
	e.logStep(st)
	e.reportEnding(s)
	e.cancelRemoteTasks(st, c.settings.runner)
	if len(st.records) > 0 {
		e.WakeRecorder()
	}
	e.Metrics.Step(s, len(st.before.Journal))
	e.notify(s.Venue)
	if in.removed {
		return
	}

	for attempt, cancel := range in.inFlight {
		if !s.InFlight(attempt) {
			cancel()
			delete(in.inFlight, attempt)
		}
	}
	e.Observe(s, true) // Before the calls, so that their first words find the state that they belong to.
	for _, call := range st.calls {
		e.launch(st, c.settings.runner, call)
	}
	st.calls = nil
	for _, j := range st.waiting {
		e.enqueue(in, j)
	}
	e.resetExpiry(in, s)
}

func endsCall(r event.Record) bool {
	switch r.Event.(type) {
	case event.ModelAnswered, event.ModelFailed, event.OutsideEnded, event.ToolAnswered, event.ToolCleared:
		return true
	default:
		return false
	}
}

func (e *Engine) notify(venue string) {
	e.Stepped.Notify(venue)
	e.Stepped.Notify("")
}

// logStep logs what an operator would want to know without opening the trace.
func (e *Engine) logStep(st *step) {
	s := st.after
	for _, limit := range st.nearlyReached {
		e.Logger.Warn("a venue has nearly reached a limit", "venue", s.Venue, "limit", limit.Name)
	}
	for _, record := range st.events() {
		switch ev := record.Event.(type) {
		case event.ModelFailed:
			if ev.Error != "" {
				e.Logger.Warn("a model call failed", "engagement", s.ID, "agent", ev.Agent, "error", ev.Error)
			}
		case event.OutsideEnded:
			if ev.Error != "" {
				e.Logger.Warn("outside work failed", "engagement", s.ID, "agent", ev.Agent, "error", ev.Error)
			}
		case event.ModelRetried:
			e.Logger.Warn("a model call is repeated, and its failed attempt is charged", "engagement", s.ID, "agent", ev.Agent, "error", ev.Error,
				"tokens", ev.Charged.Tokens, "usd", float64(ev.Charged.MicroUSD)/1e6)
		case event.TurnEnded:
			if ev.Status == event.LimitReached {
				e.Logger.Info("a turn reached a limit", "engagement", s.ID, "agent", ev.Agent, "limit", ev.Limit)
			}
		case event.Refused:
			e.Logger.Info("the guard refused", "engagement", s.ID, "agent", ev.From, "rule", ev.Rule, "tool", ev.Tool)
		case event.QuestionPut:
			e.Logger.Info("engagement frozen", "engagement", s.ID, "question", ev.ID)
		case event.Closed:
			e.Logger.Info("engagement closed", "engagement", s.ID, "venue", s.Venue, "outcome", ev.Outcome, "cause", ev.Cause,
				"modelCalls", s.Spent.ModelCalls, "tokens", s.Spent.Tokens)
		}
	}
}

// remove cancels an engagement's work, and takes it out of the index. The caller holds its lock.
func (e *Engine) remove(in *instance) {
	in.removed = true
	e.open.remove(in)
	s := in.state.Load()
	e.addCharges(payerOf(s.Opened), negated(reservations(s))) // Those of a parked engagement stay charged.
	for _, cancel := range in.inFlight {
		cancel()
	}
	for _, cancel := range in.queued {
		cancel()
	}
	if in.expiry != nil {
		in.expiry.Stop()
	}
	if s.Schedule != nil {
		e.Scheduled.Notify(struct{}{})
	}
	e.Observe(s, false)
}

// catchUpGrace lets an answer that was written in time, while the gateway was down, arrive first.
const catchUpGrace = 5 * time.Minute

// resetExpiry sets the timer that closes the engagement if its open question goes unanswered.
func (e *Engine) resetExpiry(in *instance, s *engagement.State) {
	if in.expiry != nil {
		in.expiry.Stop()
		in.expiry = nil
	}
	if q := s.Asking(); q != nil {
		wait := time.Until(q.ExpiresAt())
		if s.Origin.Platform != string(config.Sandbox) {
			wait = max(wait, catchUpGrace)
		}
		in.expiry = time.AfterFunc(wait, func() {
			e.background.start(func() { e.submit(in, engagement.Expire{}) })
		})
	}
}
