package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/greenroom/greenroom/venues/internal/event"
)

const (
	// redelivery is how long a message may come again, by catch-up or a retry: a day, and an hour
	// for a platform's clock.
	redelivery = 25 * time.Hour
	// blobGrace is how long a blob that has been put may wait for the write that refers to it.
	blobGrace = time.Hour
)

// Sweep deletes what is older than before, in small writes, and returns how many engagements that was.
//
// An engagement goes once it has closed and has no parcel waiting or being sent. farewell, which
// may be nil and may read the store, gives the parcels to enqueue in the same commit. If it fails,
// that engagement stays, and Sweep does the rest before it returns the error.
//
// Whatever before is, today's usage stays, as do the last 25 hours' messages, participants and
// cursors. An engagement that stays keeps those of its thread, from 25 hours before it opened.
func (s *Store) Sweep(ctx context.Context, before time.Time, farewell func(Engagement) ([]Parcel, error)) (removed int, err error) {
	return s.sweepAt(ctx, time.Now(), before, farewell)
}

func (s *Store) sweepAt(ctx context.Context, now, before time.Time, farewell func(Engagement) ([]Parcel, error)) (int, error) {
	// cutoff is before, unless that is less than age ago.
	cutoff := func(age time.Duration) millis { return min(millisOf(before), millisOf(now.Add(-age))) }

	removed, err := s.sweepEngagements(ctx, millisOf(before), farewell)
	return removed, errors.Join(
		err,
		s.sweepStrayParcels(ctx, millisOf(before)),
		s.sweepThreads(ctx, millisOf(before), cutoff(redelivery)),
		s.sweepUsage(ctx, dayOf(cutoff(0).time())),
		s.sweepBlobs(ctx, cutoff(blobGrace)),
	)
}

func (s *Store) sweepEngagements(ctx context.Context, before millis, farewell func(Engagement) ([]Parcel, error)) (int, error) {
	const allSent = "NOT EXISTS (SELECT 1 FROM outbox WHERE outbox.engagement_id = engagements.id AND outbox.state <> ?)"
	var refusal error
	parting := map[event.EngagementID][]Parcel{}
	removed, err := sweeper[engagementRow, millis]{
		rows:   s.db.Where("closed_at > 0 AND "+allSent, GivenUp),
		column: "closed_at", key: "seq", age: func(row engagementRow) millis { return row.ClosedAt },
		perWrite: 8,
		spare: func(row engagementRow) bool {
			if farewell == nil {
				return false
			}
			parcels, err := farewell(row.engagement())
			if err != nil {
				refusal = cmp.Or(refusal, fmt.Errorf("engagement %s: %w", row.ID, err))
			} else if len(parcels) > 0 {
				parting[row.ID] = parcels
			}
			return err != nil
		},
		remove: func(tx *Tx, row engagementRow) (bool, error) {
			if gone, err := tx.remove("DELETE FROM engagements WHERE seq = ? AND "+allSent, row.Seq, GivenUp); !gone {
				return false, err
			}
			for _, table := range []string{"engagement_events", "boards", "outbox", "ended_tasks"} {
				if _, err := tx.remove("DELETE FROM "+table+" WHERE engagement_id = ?", row.ID); err != nil {
					return false, err
				}
			}
			return true, cmp.Or(tx.disownBlobs(engagementOwner(row.ID)), tx.Enqueue(parting[row.ID]...))
		},
	}.run(ctx, s, before)
	return removed, errors.Join(refusal, err)
}

// sweepStrayParcels deletes the given-up parcels that no engagement takes with it: notices and farewells.
func (s *Store) sweepStrayParcels(ctx context.Context, before millis) error {
	_, err := sweeper[parcelRow, int64]{
		rows: s.db.Select("seq").Where("state = ? AND created_at < ?", GivenUp, before).
			Where("NOT EXISTS (SELECT 1 FROM engagements WHERE engagements.id = outbox.engagement_id)"),
		column: "seq", key: "seq", age: func(row parcelRow) int64 { return row.Seq },
		perWrite: rowsPerSweep,
		remove: func(tx *Tx, row parcelRow) (bool, error) {
			return tx.remove("DELETE FROM outbox WHERE seq = ? AND state = ?", row.Seq, GivenUp)
		},
	}.run(ctx, s, math.MaxInt64)
	return err
}

func (s *Store) sweepUsage(ctx context.Context, day string) error {
	_, err := sweeper[usageRow, string]{
		rows:   s.db,
		column: "day", key: "venue, user_id", age: func(row usageRow) string { return row.Day },
		perWrite: rowsPerSweep,
		remove: func(tx *Tx, row usageRow) (bool, error) {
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
