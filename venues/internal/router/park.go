package router

import (
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// park sets aside an engagement that hit a fault of ours, so that it harms no other.
// The next start tries it again. The caller holds its lock.
func (r *Router) park(l *live, fault error) {
	if l.gone {
		return
	}
	r.retire(l)
	r.logParked(l.id, fault)
	r.chores.start(func() {
		if err := r.insist(l.id, func() error { return r.setAside(l.id, l.state.Load(), fault) }); err != nil {
			r.Logger.Error("a parked engagement could not be marked", "engagement", l.id, "error", err)
		}
	})
}

func (r *Router) logParked(id event.EngagementID, fault error) {
	var stack []byte
	if p, panicked := errors.AsType[*panicError](fault); panicked {
		stack = p.stack
	}
	r.Logger.Error("an engagement is parked", "engagement", id, "error", fault, "stack", string(stack))
}

// setAside marks an engagement as parked and, if enough of it is known in s, tells its room.
func (r *Router) setAside(id event.EngagementID, s *engagement.State, fault error) error {
	var notice delivery.Batch
	if s != nil {
		text := fmt.Sprintf("I had to set this request aside after a fault in the gateway. "+
			"It is tried again when I next start; whoever runs me can see more with `greenroom trace %s`.", id.Short())
		now := time.Now()
		var err error
		notice, err = r.Outbox.Pack(now, delivery.Post{
			Cause: fmt.Sprint(id, "/parked/", now.UnixNano()), Route: routeOf(s),
			Content: store.Content{Text: text, Agent: s.Entry, Endpoint: s.Endpoints[s.Entry], Engagement: id, OutsideHistory: true},
		})
		if err != nil {
			return err
		}
		defer r.announce(s.Venue)
	}
	defer r.Outbox.Dispatch(notice)
	return r.Store.Write(r.ctx, func(tx *store.Tx) error {
		return errors.Join(tx.SetParked(id, r.roster.Load().runner.Redact.Replace(fault.Error())), notice.Store(tx))
	})
}

type panicError struct {
	value any
	stack []byte
}

func (e *panicError) Error() string { return fmt.Sprint("panic: ", e.value) }

// unlessPanic runs f, and turns its panic into an error.
func unlessPanic(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = &panicError{p, debug.Stack()}
		}
	}()
	return f()
}
