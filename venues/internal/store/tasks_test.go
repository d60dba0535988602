package store

import (
	"testing"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

func TestTheIndexOfEndedTasks(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		ctx := t.Context()
		entries := []TaskEntry{
			{TaskKey{noon, "a"}, "shop", "one", agents.TaskAnswered},
			{TaskKey{noon, "b"}, "shop", "two", agents.TaskFailed},
			{TaskKey{noon, "c"}, "other", "one", agents.TaskAnswered},
			{TaskKey{noon, "d"}, "shop", "one", agents.TaskExhausted},
			{TaskKey{daysAgo(9), "e"}, "shop", "one", agents.TaskAnswered},
		}
		for _, e := range entries {
			s.write(func(tx *Tx) error {
				return tx.AddEngagement(Engagement{ID: e.ID, Venue: "v", State: "closed", OpenedAt: e.At, ClosedAt: e.At}, nil)
			})
		}
		first := must(s.UnindexedTasks(ctx, "v", 0, 2))
		equal(t, []int{len(first), len(must(s.UnindexedTasks(ctx, "v", first[1].Seq, 9)))}, []int{2, 3})
		index := func() {
			for _, e := range entries {
				s.write(func(tx *Tx) error { return tx.AddEndedTask(e) })
			}
		}
		index()
		equal(t, len(must(s.UnindexedTasks(ctx, "v", 0, 9))), 0)

		lists := func(f TaskFilter, after TaskKey, total int64, want ...event.EngagementID) {
			t.Helper()
			f.Scene = "shop"
			page, counted, err := s.EndedTasks(ctx, f, after, 2)
			check(t, err)
			equal(t, mapped(page, func(k TaskKey) event.EngagementID { return k.ID }), want)
			equal(t, counted, total)
		}
		lists(TaskFilter{}, TaskKey{}, 4, "d", "b")
		lists(TaskFilter{}, entries[1].TaskKey, 4, "a", "e")
		lists(TaskFilter{Thread: "two"}, TaskKey{}, 1, "b")
		lists(TaskFilter{States: []agents.TaskState{agents.TaskAnswered, agents.TaskExhausted}}, TaskKey{}, 3, "d", "a")
		lists(TaskFilter{Since: noon}, entries[1].TaskKey, 3, "a")

		equal(t, must(s.sweepAt(ctx, noon, noon.Add(-time.Hour), nil)), 1)
		index() // This neither restores a swept task nor duplicates another.
		lists(TaskFilter{}, entries[1].TaskKey, 3, "a")
	})
}

func TestADatabaseFromBeforeTheTaskIndexIsReadAndMigrated(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		s.write(addToken)
		check(t, s.Close())
		s.sql("DROP TABLE ended_tasks")
		s.sql("DROP TABLE post_messages")
		s.sql("DROP TABLE revoked_sign_ins")
		s.sql("DROP TABLE schedules")
		for _, table := range []string{"search_index", "search_changes", "notes", "forgotten"} {
			s.sql("DROP TABLE " + table)
		}
		for _, table := range []string{"usage_totals", "uncounted_journals", "engagement_prompts", "feedback"} {
			s.sql("DROP TABLE " + table)
		}
		s.sql("ALTER TABLE daily_usage DROP COLUMN micro_usd")
		s.sql("DELETE FROM goose_db_version WHERE version_id > 2")

		r := must(OpenReader(t.Context(), s.url))
		equal(t, tokensUsed(t.Context(), r.MonthUsage, noon, "venue", "ann").Person, 1)
		check(t, r.Close())
		check(t, errorOf(open(t, s.url).UnindexedTasks(t.Context(), "v", 0, 1)))
	})
}
