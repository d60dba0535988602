package router

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// submit runs a command, however long the database takes to come back: a finished call has been paid for.
func (r *Router) submit(l *live, c engagement.Command) {
	at := time.Now()
	r.insistOrPark(l, func() error { return r.try(&step{live: l}, at, c) })
}

// startHeld starts queued work, now that it has its place.
func (r *Router) startHeld(l *live, t ticket) {
	held := &t
	r.insistOrPark(l, func() error {
		st := &step{live: l, held: held}
		held = nil // A step that fails gives the place back.
		return r.try(st, time.Now(), nil)
	})
}

func (r *Router) insistOrPark(l *live, write func() error) {
	if err := r.insist(l.id, write); err != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		r.park(l, err)
	}
}

// insist repeats a write for as long as the database is unavailable and the gateway runs.
// It returns an error that trying again cannot mend.
func (r *Router) insist(id event.EngagementID, write func() error) error {
	for wait := 100 * time.Millisecond; ; wait = min(2*wait, 2*time.Second) {
		switch err := write(); {
		case errors.Is(err, store.ErrClosed), errors.Is(err, store.ErrLost), r.ctx.Err() != nil:
			return nil // The next gateway carries on from the journal.
		case errors.Is(err, store.ErrUnavailable):
			r.Logger.Warn("a step could not be stored, and will be tried again", "engagement", id, "error", err)
		default:
			return err
		}
		select {
		case <-time.After(wait):
		case <-r.ctx.Done():
		}
	}
}

// try makes one attempt at a step. With no command, it only starts work. An error is the database's.
func (r *Router) try(st *step, at time.Time, c engagement.Command) error {
	l := st.live
	l.mu.Lock()
	defer l.mu.Unlock()
	if st.held != nil {
		delete(l.queued, st.held.work)
	}
	if l.gone {
		st.abandon()
		return nil
	}
	if err := r.plan(st, at, c); err != nil {
		r.park(l, err)
		return nil
	}
	if len(st.events()) == 0 {
		r.publish(st)
		return nil
	}
	return r.commit(context.Background(), []*step{st}, st.store)
}

// stepsAtOnce lets many engagements' steps share a commit.
const stepsAtOnce = 64

// tryAll gives each engagement a command, in a step of its own.
func (r *Router) tryAll(open []*live, command func(*live) engagement.Command) error {
	var all errgroup.Group
	all.SetLimit(stepsAtOnce)
	for _, l := range open {
		all.Go(func() error { return r.try(&step{live: l}, time.Now(), command(l)) })
	}
	return all.Wait()
}
