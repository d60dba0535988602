package rig

import (
	"cmp"
	"database/sql"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/migrations/testdata/dbtest"
)

var databaseKey = regexp.MustCompile(`(?im)^database:`)

func chosenDatabase(tb testing.TB) string {
	tb.Helper()
	switch kind := os.Getenv("GREENROOM_TEST_DATABASE"); kind {
	case "", "sqlite":
	case "postgres", "mysql":
		return dbtest.New(tb, kind)
	default:
		tb.Fatalf("GREENROOM_TEST_DATABASE must be sqlite, postgres or mysql, not %q", kind)
	}
	return ""
}

// Database is the URL of the site's database.
func (s *Site) Database() string {
	return cmp.Or(s.database, "sqlite:"+filepath.Join(s.Dir, "greenroom.db"))
}

// Exec runs a statement on the site's database, and returns how many rows it changed.
func (s *Site) Exec(statement string) int64 {
	s.tb.Helper()
	result, err := s.exec(statement)
	if err != nil {
		s.tb.Fatalf("%s: %v", statement, err)
	}
	changed, _ := result.RowsAffected() // All three drivers know it.
	return changed
}

func (s *Site) exec(statement string) (sql.Result, error) {
	db := dbtest.Connect(s.tb, s.Database())
	defer db.Close()
	return db.Exec(statement)
}

// expireLease lets the lease on a database server run out at once, if all the site's gateways are
// gone. A standby that was started beside its holder waits for the real thing.
func (s *Site) expireLease() {
	if s.database != "" && len(s.gateways) > 0 && !slices.ContainsFunc(s.gateways, func(g *Gateway) bool { return !g.HasExited() }) {
		_, _ = s.exec("UPDATE lease SET expires_at = 0") // There is none if every gateway died too early.
	}
}

// Stored returns what the database holds, for searching: SQLite's files whole or, on a server,
// every column that takes free text.
func (s *Site) Stored() string {
	s.tb.Helper()
	var all strings.Builder
	if s.database == "" {
		files, _ := filepath.Glob(filepath.Join(s.Dir, "greenroom.db*")) // The pattern is well formed.
		for _, file := range files {
			all.WriteString(s.Read(filepath.Base(file)))
		}
		return all.String()
	}
	db := dbtest.Connect(s.tb, s.database)
	defer db.Close()
	rows, err := db.Query(`SELECT data FROM engagement_events UNION ALL SELECT data FROM engagements UNION ALL SELECT parked FROM engagements
		UNION ALL SELECT data FROM messages UNION ALL SELECT data FROM outbox UNION ALL SELECT fault FROM outbox UNION ALL SELECT data FROM blobs
		UNION ALL SELECT data FROM boards UNION ALL SELECT data FROM notes UNION ALL SELECT data FROM schedules`)
	if err != nil {
		s.tb.Fatal(err)
	}
	defer rows.Close()
	for rows.Next() {
		var data []byte
		if err := rows.Scan(&data); err != nil {
			s.tb.Fatal(err)
		}
		all.Write(data)
	}
	if err := rows.Err(); err != nil {
		s.tb.Fatal(err)
	}
	return all.String()
}
