package schedule

import (
	"context"
	"errors"
	"time"

	"github.com/greenroom/greenroom/config/cron"
	"github.com/greenroom/greenroom/venues/internal/roster"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// storeFileSchedules makes the stored schedules of the venues file match it. One that has changed is
// no longer paused. It keeps its next time, and so a missed run, unless its times have changed.
func (s *Scheduler) storeFileSchedules(ctx context.Context, r *roster.Roster) error {
	all, err := s.Engine.Store.FileSchedules(ctx)
	if err != nil {
		return err
	}
	stored := map[[2]string]store.Schedule{}
	for _, one := range all {
		stored[[2]string{one.Venue, one.ID}] = one
	}
	var writes []func(*store.Tx) error
	for _, v := range r.AI.Venues {
		for _, entry := range v.Schedules {
			times, err := cron.Parse(entry.Cron, v.TimeZone)
			if err != nil {
				return err
			}
			key := [2]string{string(v.ID), entry.ID}
			old, known := stored[key]
			delete(stored, key)
			one := old
			one.Venue, one.ID, one.Agent, one.Prompt, one.Cron, one.TimeZone = string(v.ID), entry.ID, entry.Agent, r.Mask.Text(entry.Prompt), entry.Cron, v.TimeZone
			if one == old {
				continue
			}
			if one.Cron != old.Cron || one.TimeZone != old.TimeZone || old.Paused {
				one.Next = times.Next(time.Now())
			}
			if one.Paused, one.Failures = false, 0; known {
				writes = append(writes, func(tx *store.Tx) error { return tx.UpdateSchedule(one) })
			} else {
				writes = append(writes, func(tx *store.Tx) error { return tx.AddSchedule(one) })
			}
		}
	}
	for _, gone := range stored {
		writes = append(writes, func(tx *store.Tx) error { return tx.RemoveSchedule(gone) })
	}
	for _, write := range writes {
		err = errors.Join(err, s.Engine.Store.Write(ctx, write))
	}
	return err
}
