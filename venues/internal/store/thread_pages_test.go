package store_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/migrations/testdata/dbtest"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// seededStore opens a database, and makes one write.
func seededStore(t *testing.T, url string, seed func(*store.Tx) error) *store.Store {
	t.Helper()
	db, err := store.Open(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	if err := db.Write(t.Context(), seed); err != nil {
		t.Fatal(err)
	}
	return db
}

func TestScrollback(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		in := func(thread adapters.ThreadID) adapters.Location {
			return adapters.Location{Platform: "sandbox", Scene: "room", Thread: thread}
		}
		db := seededStore(t, url, func(tx *store.Tx) (err error) {
			for _, m := range []store.Message{
				{ID: "a", Location: in("")},
				{ID: "b", Location: in("b")},
				{ID: "b1", Location: in("b")},
				{ID: "a1", Location: in("a")},
				{ID: "a2", Location: in("a")},
				{ID: "c", Location: in("")},
				{ID: "a3", Location: adapters.Location{Platform: "sandbox", Scene: "other", Thread: "a"}},
			} {
				m.Venue, m.Text = "room", string(m.ID)
				err = errors.Join(err, tx.AddMessage(m))
			}
			return err
		})

		for scroll, want := range map[store.Scroll][]string{
			{Location: in(""), Before: 99, Limit: 9}:                  {"c:0", "a:2"},
			{Location: in(""), Before: 99, Limit: 9, RootsOf: "room"}: {"c:0", "b:1", "a:2"},
			{Location: in(""), Before: 6, Limit: 1, RootsOf: "room"}:  {"b:1"},
			{Location: in("a"), Before: 99, Limit: 9}:                 {"a2:0", "a1:0"},
		} {
			page, err := db.Scrollback(t.Context(), scroll)
			var got []string
			for _, m := range page {
				got = append(got, fmt.Sprint(m.Text, ":", m.Replies))
			}
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("%+v gave %q, %v; want %q", scroll, got, err, want)
			}
		}
		if root, err := db.Root(t.Context(), in("a")); err != nil || root.Location != in("") || root.Replies != 2 {
			t.Errorf("the root is %+v, %v", root, err)
		}
		if _, err := db.Root(t.Context(), in("none")); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("a thread with no root gave %v", err)
		}
		if threads, err := db.LivelyThreads(t.Context(), "room", in(""), 9); err != nil || !slices.Equal(threads, []adapters.ThreadID{"a", "b"}) {
			t.Errorf("the threads are %q, %v", threads, err)
		}
	})
}

func TestOverview(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		now := time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC)
		db := seededStore(t, url, func(tx *store.Tx) (err error) {
			for i, state := range []string{"running", "frozen", "frozen", "closed", "running"} {
				err = errors.Join(err, tx.AddEngagement(store.Engagement{ID: event.EngagementID(fmt.Sprint("e", i)), State: state}, nil))
			}
			data := []byte("{}")
			return errors.Join(err, tx.SetParked("e4", "broken"),
				tx.AddUsage(usage(now, "a", "ann", 5)), tx.AddUsage(usage(now, "b", "bob", 7)), tx.AddUsage(usage(now.AddDate(0, 0, -1), "a", "ann", 100)),
				tx.Enqueue(store.OutboxItem{CreatedAt: now, Data: data}, store.OutboxItem{CreatedAt: now.Add(time.Hour), Data: data}),
				tx.UpdateItem(store.OutboxItem{Seq: 2, State: store.GivenUp, Attempts: 3, LastError: "gone", Data: data}))
		})
		want := store.Overview{Running: 1, Frozen: 2, Parked: 1, Tokens: 12, Waiting: 1, GivenUp: 1, Oldest: now}
		if failed, err := db.FailedItems(t.Context(), ""); err != nil || len(failed) != 1 || failed[0].LastError != "gone" {
			t.Errorf("the failed items are %+v, %v", failed, err)
		}
		for parked, want := range map[bool]int64{true: 1, false: 4} {
			if got, err := db.CountEngagements(t.Context(), store.Filter{Parked: &parked}); err != nil || got != want {
				t.Errorf("%d engagements have parked %v, want %d: %v", got, parked, want, err)
			}
		}
		if got, err := db.Overview(t.Context(), now); err != nil || got != want {
			t.Errorf("the overview is %+v, %v; want %+v", got, err, want)
		}
	})
}

func usage(at time.Time, venue string, user adapters.UserID, tokens int64) store.Usage {
	return store.Usage{Day: at.UTC().Format(time.DateOnly), Venue: venue, UserID: user, Charge: event.Charge{Tokens: tokens}}
}
