package outbox

import (
	"context"
	"errors"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// Attempt is one try at an item. Its methods wait out a failing store, until ctx ends.
type Attempt struct {
	// Item may be changed by Send. It is stored by Call and Save, and after an error.
	Item store.OutboxItem
	// Backlog is how far behind a Paced worker is.
	Backlog time.Duration
	// OnGiveUp, if Send sets it, runs in the commit that gives the item up.
	OnGiveUp func(tx *store.Tx, cause error) error

	worker *worker
	state  *retryState
}

// Call marks the item as Sending, checks that this gateway still holds the database, and calls deliver.
// A rate limit undoes the mark if deliver is atomic, that is, if it cannot have done half of its work.
func (a *Attempt) Call(ctx context.Context, atomic bool, deliver func() error) error {
	w, before := a.worker, a.Item
	a.Item.State, a.state.postponed = store.Sending, false
	if before.AttemptedAt.IsZero() {
		a.Item.AttemptedAt = time.Now()
	}
	if err := a.Save(ctx, nil); err != nil {
		return err
	}
	if err := w.retry(ctx, func() error { return w.Store.Held(ctx) }); err != nil {
		return err
	}
	err := deliver()
	if w.pace != nil {
		w.pace.Wrote(time.Now())
	}
	if _, limited := errors.AsType[*adapters.RateLimitError](err); limited && atomic {
		a.Item = before
	}
	return err
}

// Save stores the item, in one commit with also, which may be nil.
func (a *Attempt) Save(ctx context.Context, also func(*store.Tx) error) error {
	return a.commit(ctx, func(tx *store.Tx) error {
		if err := tx.UpdateItem(a.Item); err != nil || also == nil {
			return err
		}
		return also(tx)
	})
}

// Advance is Save for an item of several steps, one of which has succeeded. The next starts afresh.
func (a *Attempt) Advance(ctx context.Context, also func(*store.Tx) error) error {
	a.Item.State, a.Item.Attempts, a.Item.AttemptedAt, a.Item.LastError = store.Waiting, 0, time.Time{}, ""
	*a.state = retryState{}
	return a.Save(ctx, also)
}

// Done removes the item, in one commit with what follows from its delivery.
func (a *Attempt) Done(ctx context.Context, also func(*store.Tx) error) error {
	*a.state = retryState{}
	return a.commit(ctx, func(tx *store.Tx) error {
		if err := tx.RemoveItem(a.Item.Seq); err != nil || also == nil {
			return err
		}
		return also(tx)
	})
}

// Failures counts the item's failures in a row since this process began.
func (a *Attempt) Failures() int { return a.state.failures }

// PostponeOnce delays the next attempt and returns true, unless it has done so since the last Call or failure.
// It gives the destination time to show what an earlier attempt may have delivered.
func (a *Attempt) PostponeOnce(wait time.Duration) bool {
	if a.state.postponed {
		return false
	}
	a.state.postponed, a.state.due = true, time.Now().Add(wait)
	return true
}

// commit tries once even if ctx has ended: storing an outcome saves a search after the restart.
func (a *Attempt) commit(ctx context.Context, change func(*store.Tx) error) error {
	return a.worker.retry(ctx, func() error { return a.worker.Store.Write(context.WithoutCancel(ctx), change) })
}
