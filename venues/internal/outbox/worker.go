// Package outbox sends the items of the store's outbox: in order within each queue, until each is
// delivered or refused. The caller supplies what is particular to a destination, as Options.Send.
//
// An item is marked Sending before the call that delivers it and removed after, so wherever the
// process dies, the next one knows what to look for before it sends again.
package outbox

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// reportAfter failures in a row, which take about a minute, are logged as an error.
const reportAfter = 8

// Options configure a worker.
type Options struct {
	Store       *store.Store
	Destination store.Destination
	// Name is the destination's name in the log.
	Name string
	// Send makes one attempt at the first item of a queue. Its error chooses the next step: a
	// RateLimitError waits and costs no attempt, a PermanentError gives the item up, and any other
	// is retried after Backoff. With nil, the queue's first item is read again.
	Send    func(context.Context, *Attempt) error
	Backoff backoff.ExponentialBackOff
	// StrictOrder gives up the items behind a given-up one. Without it, they overtake that one.
	StrictOrder bool
	Logger      *slog.Logger
}

// worker makes attempts. Parallel and Paced decide when.
type worker struct {
	Options
	pace Pace // Nil in Parallel.
}

// retryState is what the first item of a queue has been through. A restart forgets it.
type retryState struct {
	due      time.Time
	failures int
	backoff  backoff.ExponentialBackOff
	// postponed is set by PostponeOnce.
	postponed bool
}

// attempt tries the first item of a queue, and reports whether there was one. It fails only once ctx has ended.
func (w *worker) attempt(ctx context.Context, queue string, state *retryState, backlog time.Duration) (bool, error) {
	read := w.Store.NextItems
	if w.StrictOrder {
		read = w.Store.WholeQueue
	}
	var items []store.OutboxItem
	if err := w.retry(ctx, func() (err error) {
		items, err = read(ctx, w.Destination, queue, 1)
		return err
	}); err != nil || len(items) == 0 {
		return false, err
	}
	a := &Attempt{Item: items[0], Backlog: backlog, worker: w, state: state}
	if a.Item.State == store.GivenUp {
		return true, a.commit(ctx, func(tx *store.Tx) error { return tx.DelayQueue(w.Destination, queue) })
	}
	err := w.Send(ctx, a)
	if err != nil && ctx.Err() == nil {
		err = w.recordFailure(ctx, a, err)
	}
	return true, err
}

// recordFailure schedules what follows an error, and stores it where `outbox list` shows it.
func (w *worker) recordFailure(ctx context.Context, a *Attempt, cause error) error {
	item, state := &a.Item, a.state
	log := w.Logger.With("engagement", item.Engagement.Short(), "queue", item.Queue, "item", item.Key)
	item.LastError = cause.Error()
	if limit, ok := errors.AsType[*adapters.RateLimitError](cause); ok {
		if w.pace == nil {
			state.due = time.Now().Add(limit.RetryAfter)
		} else {
			log.WarnContext(ctx, "a rate limit postpones all writes to "+w.Name, "retry_in", w.pace.Pause(limit.RetryAfter))
		}
	} else if refusal, ok := errors.AsType[*adapters.PermanentError](cause); ok {
		item.State, item.Attempts, *state = store.GivenUp, item.Attempts+1, retryState{}
		log.ErrorContext(ctx, "gave up writing to "+w.Name+" until `greenroom outbox retry`", "cause", refusal.Cause, "fix", refusal.Fix)
	} else {
		if state.failures == 0 {
			state.backoff = w.Backoff
		}
		wait := state.backoff.NextBackOff()
		item.Attempts++
		state.due, state.failures, state.postponed = time.Now().Add(wait), state.failures+1, false
		log.WarnContext(ctx, "could not write to "+w.Name, "error", cause, "retry_in", wait)
		if state.failures == reportAfter {
			log.ErrorContext(ctx, "writing to "+w.Name+" keeps failing; `greenroom outbox list` shows what waits", "error", cause)
		}
	}
	return a.Save(ctx, func(tx *store.Tx) (err error) {
		if item.State == store.GivenUp && a.OnGiveUp != nil {
			err = a.OnGiveUp(tx, cause)
		}
		if err == nil && w.StrictOrder {
			err = tx.DelayQueue(w.Destination, item.Queue)
		}
		return err
	})
}

// retry calls fn, which uses the store, until it succeeds. It fails only once ctx has ended.
func (w *worker) retry(ctx context.Context, fn func() error) error {
	waits := backoff.ExponentialBackOff{InitialInterval: 500 * time.Millisecond, Multiplier: 2, MaxInterval: 5 * time.Second}
	for {
		err := fn()
		if err == nil || ctx.Err() != nil {
			return err
		}
		wait := waits.NextBackOff()
		w.Logger.WarnContext(ctx, "the outbox cannot use the database", "destination", w.Destination, "error", err, "retry_in", wait)
		if !sleep(ctx, wait) {
			return ctx.Err()
		}
	}
}

// sleep reports whether ctx is still alive after the wait.
func sleep(ctx context.Context, wait time.Duration) bool {
	if wait > 0 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
