package store

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/greenroom/greenroom/migrations/testdata/dbtest"
)

var (
	slowStep = regexp.MustCompile(`^SCAN \w+$|TEMP B-TREE`)
	// fullScansAllowed are the statements whose answer takes every row that they read or sort.
	fullScansAllowed = regexp.MustCompile("goose_db_version|GROUP BY line|ORDER BY last_at DESC|" +
		"`outbox` ORDER BY seq$|`engagements` ORDER BY seq DESC$|UPDATE outbox SET state = \\? WHERE (state|send_key)|id >= \\? AND id < ")
)

// checkPlans fails if a statement that the store has run on SQLite scans or sorts a table.
func (r testStore) checkPlans() {
	r.t.Helper()
	check(r.t, r.Close())
	db := dbtest.Connect(r.t, r.url)
	ran := r.db.ConnPool.(*statementCache).prepared.Keys()
	if writes := r.writer.session.db; writes != nil {
		ran = append(ran, writes.ConnPool.(*statementCache).prepared.Keys()...)
	}
	for _, statement := range ran {
		rows := must(db.Query("EXPLAIN QUERY PLAN "+statement, slices.Repeat([]any{"x"}, strings.Count(statement, "?"))...))
		for rows.Next() {
			var step string
			check(r.t, rows.Scan(new(int), new(int), new(int), &step))
			if slowStep.MatchString(step) && !fullScansAllowed.MatchString(statement) {
				r.t.Errorf("%s: %s", step, statement)
			}
		}
		check(r.t, rows.Err())
	}
}

func TestPostgresFindsAMessageByItsIDInANewScene(t *testing.T) {
	t.Parallel()
	s := open(t, dbtest.New(t, "postgres"))
	query := s.db.ToSQL(func(db *gorm.DB) *gorm.DB { return withMessageID(db, room, "1").Take(&messageRow{}) })
	if plan := s.column("EXPLAIN " + query); !strings.Contains(plan, "messages_platform_scene_id_key") {
		t.Error(plan)
	}
}
