package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

const (
	// redeliveryWindow is how long a message may be delivered again, by catch-up or a retry: a day, and an hour
	// for clock skew.
	redeliveryWindow = 25 * time.Hour
	// blobGrace is how long a blob that has been put may wait for the write that refers to it.
	blobGrace = time.Hour
)

// Sweep deletes what is older than before, in small writes, and returns how many engagements that was.
//
// An engagement is deleted once it has closed and has no outbox item waiting or being sent. onDelete,
// which may be nil and may read the store, returns items to enqueue in the same commit. If it fails,
// that engagement stays, and Sweep does the rest before it returns the error.
//
// Whatever before is, today's usage stays, as do the last 25 hours' messages, participants and
// cursors. An engagement that stays keeps those of its thread, from 25 hours before it opened.
func (s *Store) Sweep(ctx context.Context, before time.Time, onDelete func(Engagement) ([]OutboxItem, error)) (removed int, err error) {
	return s.sweepAt(ctx, time.Now(), before, onDelete)
}

func (s *Store) sweepAt(ctx context.Context, now, before time.Time, onDelete func(Engagement) ([]OutboxItem, error)) (int, error) {
	// cutoff is before, unless that is less than age ago.
	cutoff := func(age time.Duration) millis { return min(millisOf(before), millisOf(now.Add(-age))) }

	removed, err := s.sweepEngagements(ctx, millisOf(before), onDelete)
	return removed, errors.Join(
		err,
		s.sweepOrphanedItems(ctx, millisOf(before)),
		s.sweepThreads(ctx, millisOf(before), cutoff(redeliveryWindow)),
		s.sweepUsage(ctx, min(dayOf(cutoff(0).time()), firstOfMonth(now))), // usdPerMonth needs the whole month.
		s.sweepBlobs(ctx, cutoff(blobGrace)),
	)
}

func (s *Store) sweepEngagements(ctx context.Context, before millis, onDelete func(Engagement) ([]OutboxItem, error)) (int, error) {
	const allSent = "NOT EXISTS (SELECT 1 FROM outbox WHERE outbox.engagement_id = engagements.id AND outbox.state <> ?)"
	var callbackErr error
	finalItems := map[event.EngagementID][]OutboxItem{}
	removed, err := sweeper[engagementRow, millis]{
		rows:   s.db.Where("closed_at > 0 AND "+allSent, GivenUp),
		column: "closed_at", key: "seq", age: func(row engagementRow) millis { return row.ClosedAt },
		perWrite: 8,
		keep: func(row engagementRow) bool {
			if onDelete == nil {
				return false
			}
			items, err := onDelete(row.engagement())
			if err != nil {
				callbackErr = cmp.Or(callbackErr, fmt.Errorf("engagement %s: %w", row.ID, err))
			} else if len(items) > 0 {
				finalItems[row.ID] = items
			}
			return err != nil
		},
		remove: func(tx *Tx, row engagementRow) (bool, error) {
			if gone, err := tx.remove("DELETE FROM engagements WHERE seq = ? AND "+allSent, row.Seq, GivenUp); !gone {
				return false, err
			}
			return true, cmp.Or(tx.removeEngagementRows(row.ID), tx.Enqueue(finalItems[row.ID]...))
		},
	}.run(ctx, s, before)
	return removed, errors.Join(callbackErr, err)
}

// removeEngagementRows deletes all of an engagement but its row in the index.
func (tx *Tx) removeEngagementRows(id event.EngagementID) (err error) {
	for _, table := range []string{"engagement_events", "boards", "outbox", "ended_tasks", "feedback", "engagement_prompts"} {
		err = cmp.Or(err, tx.db.Exec("DELETE FROM "+table+" WHERE engagement_id = ?", id).Error)
	}
	return cmp.Or(err, tx.releaseBlobs(engagementOwner(id)))
}

// sweepOrphanedItems deletes given-up outbox items that have no engagement: notices, and those from onDelete.
func (s *Store) sweepOrphanedItems(ctx context.Context, before millis) error {
	_, err := sweeper[outboxRow, int64]{
		rows: s.db.Select("seq").Where("state = ? AND created_at < ?", GivenUp, before).
			Where("NOT EXISTS (SELECT 1 FROM engagements WHERE engagements.id = outbox.engagement_id)"),
		column: "seq", key: "seq", age: func(row outboxRow) int64 { return row.Seq },
		perWrite: rowsPerSweep,
		remove: func(tx *Tx, row outboxRow) (bool, error) {
			return tx.remove("DELETE FROM outbox WHERE seq = ? AND state = ?", row.Seq, GivenUp)
		},
	}.run(ctx, s, math.MaxInt64)
	return err
}

func (s *Store) sweepUsage(ctx context.Context, day string) error {
	_, err := sweeper[Usage, string]{
		rows:   s.db,
		column: "day", key: "venue, user_id", age: func(row Usage) string { return row.Day },
		perWrite: rowsPerSweep,
		remove: func(tx *Tx, row Usage) (bool, error) {
			return tx.remove("DELETE FROM daily_usage WHERE day = ? AND venue = ? AND user_id = ?", row.Day, row.Venue, row.UserID)
		},
	}.run(ctx, s, day)
	return err
}

func (s *Store) sweepBlobs(ctx context.Context, cutoff millis) error {
	const unowned = "NOT EXISTS (SELECT 1 FROM blob_owners WHERE blob_id = blobs.id)"
	_, err := sweeper[blobRow, millis]{
		rows:   s.db.Omit("data").Where(unowned),
		column: "used_at", key: "id, part", age: func(row blobRow) millis { return row.UsedAt },
		perWrite: 8,
		remove: func(tx *Tx, row blobRow) (bool, error) {
			return tx.remove("DELETE FROM blobs WHERE id = ? AND part = ? AND used_at < ? AND "+unowned, row.ID, row.Part, cutoff)
		},
	}.run(ctx, s, cutoff)
	return err
}

// sweepThreads deletes messages, participants and cursors.
func (s *Store) sweepThreads(ctx context.Context, before, cutoff millis) error {
	kept, err := s.threadsToKeep(ctx, before, cutoff)
	if err != nil {
		return err
	}
	const inThread = "platform = ? AND scene = ? AND thread = ?"
	_, messagesErr := sweeper[messageRow, millis]{
		rows:   s.db.Omit("data"),
		column: "at", key: "seq", age: func(row messageRow) millis { return row.At },
		perWrite: rowsPerSweep,
		keep:     func(row messageRow) bool { return kept.include(row.Location, row.At) },
		remove: func(tx *Tx, row messageRow) (bool, error) {
			return true, tx.RemoveMessage(row.Seq)
		},
	}.run(ctx, s, cutoff)
	_, participantsErr := sweeper[participantRow, millis]{
		rows:   s.db.Omit("data"),
		column: "at", key: "platform, scene, thread, user_id", age: func(row participantRow) millis { return row.At },
		perWrite: rowsPerSweep,
		keep:     func(row participantRow) bool { return kept.include(row.Location, row.At) },
		remove: func(tx *Tx, row participantRow) (bool, error) {
			tx.onCommit(tx.caches.participants.clear)
			return tx.remove("DELETE FROM participants WHERE "+inThread+" AND user_id = ? AND at < ?", row.Platform, row.Scene, row.Thread, row.UserID, cutoff)
		},
	}.run(ctx, s, cutoff)
	_, cursorsErr := sweeper[threadRow, millis]{
		rows:   s.db.Where("thread <> ''"),
		column: "last_at", key: "platform, scene, thread", age: func(row threadRow) millis { return row.LastAt },
		perWrite: rowsPerSweep,
		keep:     func(row threadRow) bool { return kept.include(row.Location, row.LastAt) },
		remove: func(tx *Tx, row threadRow) (bool, error) {
			return tx.remove("DELETE FROM threads WHERE "+inThread+" AND last_at < ?", row.Platform, row.Scene, row.Thread, cutoff)
		},
	}.run(ctx, s, cutoff)
	return errors.Join(messagesErr, participantsErr, cursorsErr)
}

// keepSince holds, for each thread, the time from which its rows are kept for an engagement that is not deleted.
type keepSince map[adapters.Location]millis

func (n keepSince) include(p adapters.Location, at millis) bool {
	since, needed := n[p]
	return needed && at >= since
}

// threadsToKeep reads the origins of the old engagements that are not deleted. Only those that
// opened early enough can need something from before the cutoff.
func (s *Store) threadsToKeep(ctx context.Context, before, cutoff millis) (keepSince, error) {
	window := millis(redeliveryWindow.Milliseconds()) // Catch-up may have delivered its request that late.
	var rows []engagementRow
	err := s.db.WithContext(ctx).Select("id", "opened_at").Where("closed_at < ? AND opened_at < ?", before, cutoff+window).Find(&rows).Error
	if err != nil {
		return nil, err
	}
	n := keepSince{}
	for _, row := range rows {
		opened, err := s.Opened(ctx, row.ID)
		if _, unreadable := errors.AsType[*UnreadableError](err); unreadable || errors.Is(err, ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		threads := []adapters.ThreadID{opened.Origin.Thread}
		if opened.Origin.NewThread { // The top level, where the request was made, remembers the principal too.
			threads = append(threads, "")
		}
		for _, thread := range threads {
			if p, since := (adapters.Location{Platform: opened.Origin.Platform, Scene: opened.Origin.Scene, Thread: thread}), row.OpenedAt-window; !n.include(p, since) {
				n[p] = since
			}
		}
	}
	return n, nil
}
