package store

import (
	"database/sql"
	"fmt"
	"testing"

	"github.com/greenroom/greenroom/migrations/testdata/dbtest"
)

func TestAReadSurvivesTheEvictionOfItsStatement(t *testing.T) {
	s, ctx := open(t, dbtest.New(t, "sqlite")), t.Context()
	cache, runs := s.db.ConnPool.(*statementCache), 0
	got, err := withStatement(ctx, cache, "SELECT 'mine'", func(stmt *sql.Stmt) (value string, err error) {
		if runs++; runs == 1 {
			for i := range maxStatements { // Other readers fill the cache before this one runs its statement.
				check(t, s.db.Exec(fmt.Sprint("SELECT ", i)).Error)
			}
		}
		err = stmt.QueryRowContext(ctx).Scan(&value)
		return value, err
	})
	check(t, err)
	equal(t, got, "mine")
	equal(t, runs, 2)
	equal(t, cache.prepared.Len(), maxStatements)
}

func TestAWriteWithMoreStatementsThanTheCacheHolds(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		s := open(t, url)
		s.write(addToken)
		for range 2 {
			s.write(func(tx *Tx) error {
				for i := range maxStatements + 1 {
					tx.db.Exec(fmt.Sprintf("UPDATE daily_usage SET tokens = tokens + ? WHERE tokens > -%d", i), 1)
				}
				return nil
			})
		}
		equal(t, s.tokens(), 1+2*(maxStatements+1))
	})
}
