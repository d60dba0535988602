package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// Recover replays every open engagement, and starts its pending work. It is the same after a clean
// stop and after a crash.
func (e *Engine) Recover(ctx context.Context) error {
	if err := e.loadUsage(ctx); err != nil {
		return err
	}
	var rows []store.Engagement
	for _, phase := range []engagement.Phase{engagement.Running, engagement.Frozen} {
		some, err := e.Store.Engagements(ctx, store.Filter{State: string(phase)})
		if err != nil {
			return err
		}
		rows = append(rows, some...)
	}
	slices.SortFunc(rows, func(a, b store.Engagement) int { return cmp.Compare(a.Seq, b.Seq) })

	loaded := make([]*instance, len(rows))
	loading, ctx := errgroup.WithContext(ctx)
	loading.SetLimit(stepsAtOnce)
	for i, row := range rows {
		loading.Go(func() (err error) {
			loaded[i], err = e.load(ctx, row)
			return err
		})
	}
	if err := loading.Wait(); err != nil {
		return err
	}

	var orphans, others []event.EngagementID
	for _, in := range slices.DeleteFunc(loaded, func(in *instance) bool { return in == nil }) {
		s := in.state.Load()
		e.addCharges(payerOf(s.Opened), reservations(s))
		if e.open.add(in); e.orphaned(in) {
			orphans = append(orphans, in.id)
		} else {
			others = append(others, in.id)
		}
	}
	return errors.Join(e.Send(engagement.Abandon{}, orphans...), e.recover(others))
}

// load replays one engagement. If that fails, it parks the engagement and returns nil.
func (e *Engine) load(ctx context.Context, row store.Engagement) (*instance, error) {
	journal, err := e.Store.Journal(ctx, row.ID)
	if _, unreadable := errors.AsType[*store.UnreadableError](err); err != nil && !unreadable && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	s, replayErr := engagement.Replay(row.ID, journal)
	switch cause := errors.Join(err, replayErr); {
	case cause != nil && row.Parked != "":
		e.Logger.Warn("an engagement stays parked", "engagement", row.ID, "error", cause)
		return nil, nil
	case cause != nil:
		e.logParked(row.ID, cause)
		return nil, e.markParked(row.ID, s, cause)
	case row.Parked != "":
		err = e.Store.Write(ctx, func(tx *store.Tx) error { return tx.SetParked(row.ID, "") })
	}
	return newInstance(s), err
}
