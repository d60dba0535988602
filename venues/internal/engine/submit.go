package engine

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/errgroup"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// stepsAtOnce is how many engagements are loaded or stepped in parallel, so that they share commits.
const stepsAtOnce = 64

// Send gives a command to each engagement that is open, in a change of its own. An error is the database's.
func (e *Engine) Send(command engagement.Command, ids ...event.EngagementID) error {
	var all errgroup.Group
	all.SetLimit(stepsAtOnce)
	for _, id := range ids {
		if in := e.open.find(id); in != nil {
			all.Go(func() error { return e.runStep(in, time.Now(), command, nil) })
		}
	}
	return all.Wait()
}

// submit runs a command, however long the database is down: a finished call has been paid for.
func (e *Engine) submit(in *instance, command engagement.Command) {
	at := time.Now()
	e.retryOrPark(in, func() error { return e.runStep(in, at, command, nil) })
}

// runStep makes one attempt at a change to one engagement. An error is the database's.
func (e *Engine) runStep(in *instance, at time.Time, command engagement.Command, slot *job) error {
	c := e.Begin(at)
	defer c.Release()
	st := c.lock(in)
	if st == nil {
		if slot != nil {
			slot.queue.Leave()
		}
		return nil
	}
	if st.slot = slot; slot != nil {
		delete(in.queued, slot.work)
	}
	if err := c.plan(st, command); err != nil {
		e.park(in, err)
		return nil
	}
	return c.Commit(context.Background(), nil)
}

func (e *Engine) retryOrPark(in *instance, write func() error) {
	if err := e.retry(in.id, write); err != nil {
		e.lockAndPark(in, err)
	}
}

// retry repeats a write while the database is unavailable and the gateway runs. It returns only a permanent error.
func (e *Engine) retry(id event.EngagementID, write func() error) error {
	waits := backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, Multiplier: 2, MaxInterval: 2 * time.Second}
	for {
		switch err := write(); {
		case errors.Is(err, store.ErrClosed), errors.Is(err, store.ErrLost), e.ctx.Err() != nil:
			return nil // The next gateway continues from the journal.
		case errors.Is(err, store.ErrUnavailable):
			e.Logger.Warn("a step could not be stored; retrying", "engagement", id, "error", err)
		default:
			return err
		}
		select {
		case <-time.After(waits.NextBackOff()):
		case <-e.ctx.Done():
		}
	}
}
