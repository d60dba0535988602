package venues

import (
	"context"
	"errors"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/github/recorder"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/usage"
)

// sweep deletes what is past its retention: at the start, and then every hour or, for a short
// retention, more often.
func (r *running) sweep(ctx context.Context) {
	for ctx.Err() == nil {
		now, retention := time.Now(), r.engine.Settings().Retention
		removed, err := 0, usage.CountOlderJournals(ctx, r.store) // First, since their totals must outlast them.
		if err == nil {
			removed, err = r.store.Sweep(ctx, now.Add(-retention), func(e store.Engagement) ([]store.OutboxItem, error) {
				return recorder.RetentionNotice(e, now)
			})
		}
		if removed > 0 {
			r.Logger.Info("retention removed closed engagements", "count", removed)
			r.wakeRecorder()
		}
		if err = errors.Join(err, r.sweepCopies(ctx, now.Add(-retention))); r.workers != nil {
			err = errors.Join(err, r.workers.Sweep(ctx, now.Add(-retention)))
		}
		if err != nil && ctx.Err() == nil {
			r.Logger.Warn("retention is delayed", "error", err)
		}
		select {
		case <-time.After(min(max(retention/4, time.Second), time.Hour)):
		case <-ctx.Done():
		}
	}
}

// sweepCopies keeps the working copies of open engagements, and of open pull requests.
func (r *running) sweepCopies(ctx context.Context, before time.Time) error {
	copies := r.engine.Copies()
	if copies == nil {
		return nil
	}
	watches, err := r.store.Watches(ctx)
	if err != nil {
		return err
	}
	inUse := map[agents.EngagementID]bool{}
	for _, w := range watches {
		if w.Pull != nil {
			inUse[w.Pull.Chain] = true
		}
	}
	for venue := range r.engine.Roster().ByID {
		for _, s := range r.engine.OpenIn(venue) {
			inUse[s.FirstID()] = true
		}
	}
	removed, err := copies.Sweep(ctx, before, func(chain agents.EngagementID) bool { return inUse[chain] })
	if removed > 0 {
		r.Logger.Info("retention removed working copies", "count", removed)
	}
	return err
}
