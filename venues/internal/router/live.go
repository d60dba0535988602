package router

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// live is an open engagement, and the work that is going on for it.
type live struct {
	id    event.EngagementID
	place adapters.Location
	// state has been committed. It is read without the lock.
	state atomic.Pointer[engagement.State]

	// mu is held from deciding a command until its result is published.
	mu sync.Mutex
	// gone is set once it has closed or been parked.
	gone     bool
	inFlight map[event.AttemptID]context.CancelFunc
	queued   map[engagement.Work]context.CancelFunc
	expiry   *time.Timer
	hideSign context.CancelFunc
}

func newLive(s *engagement.State, place adapters.Location) *live {
	l := &live{id: s.ID, place: place, inFlight: map[event.AttemptID]context.CancelFunc{}, queued: map[engagement.Work]context.CancelFunc{}}
	l.state.Store(s)
	return l
}

func placeOf(o event.Origin) adapters.Location {
	return adapters.Location{Platform: o.Platform, Scene: o.Scene, Thread: o.Thread}
}

// publish makes a committed step the engagement's state, and sets its work going.
func (r *Router) publish(st *step) {
	l, s := st.live, st.after
	l.state.Store(s)
	switch isNew := len(st.before.Journal) == 0; {
	case s.Ending != nil:
		r.retire(l)
	case isNew:
		r.open.add(l)
	}
	r.Outbox.Dispatch(st.posts)
	r.logStep(st)
	r.cancelRemoteTasks(st)
	if len(st.records) > 0 {
		r.WakeRecorder()
	}
	r.Metrics.Step(s, len(st.before.Journal))
	r.announce(s.Venue)
	if l.gone {
		st.abandon()
		return
	}

	for attempt, cancel := range l.inFlight {
		if !s.InFlight(attempt) {
			cancel()
			delete(l.inFlight, attempt)
		}
	}
	for _, c := range st.calls {
		r.launch(st, c)
	}
	for _, t := range st.waiting {
		r.enqueue(l, t)
	}
	r.watchQuestion(l, s)
	r.showWork(l, s)
}

// logStep logs what an operator would want to know without opening the trace.
func (r *Router) logStep(st *step) {
	for _, record := range st.events() {
		switch e := record.Event.(type) {
		case event.ModelFailed:
			if e.Error != "" {
				r.Logger.Warn("a model call failed", "engagement", st.live.id, "agent", e.Agent, "error", e.Error)
			}
		case event.Refused:
			r.Logger.Info("the guard refused", "engagement", st.live.id, "agent", e.From, "rule", e.Rule, "tool", e.Tool)
		case event.QuestionPut:
			r.Logger.Info("engagement frozen", "engagement", st.live.id, "question", e.ID)
		case event.Closed:
			r.Logger.Info("engagement closed", "engagement", st.live.id, "venue", st.after.Venue, "outcome", e.Outcome,
				"modelCalls", st.after.Spent.ModelCalls, "tokens", st.after.Spent.Tokens)
		}
	}
}

// retire ends all that goes on for an engagement. The caller holds its lock.
func (r *Router) retire(l *live) {
	l.gone = true
	r.open.remove(l)
	for _, cancel := range l.inFlight {
		cancel()
	}
	for _, cancel := range l.queued {
		cancel()
	}
	if l.expiry != nil {
		l.expiry.Stop()
	}
	if l.hideSign != nil {
		l.hideSign()
	}
}

// catchUpGrace lets an answer that was written in time, while the gateway was down, arrive first.
const catchUpGrace = 5 * time.Minute

// watchQuestion closes the engagement if the question that is put goes unanswered.
func (r *Router) watchQuestion(l *live, s *engagement.State) {
	if l.expiry != nil {
		l.expiry.Stop()
		l.expiry = nil
	}
	if q := s.Asking(); q != nil {
		wait := time.Until(q.ExpiresAt())
		if s.Origin.Platform != string(config.Sandbox) {
			wait = max(wait, catchUpGrace)
		}
		l.expiry = time.AfterFunc(wait, func() {
			r.chores.start(func() { r.submit(l, engagement.Expire{}) })
		})
	}
}
