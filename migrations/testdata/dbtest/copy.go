package dbtest

import (
	"database/sql"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/pressly/goose/v3"

	"github.com/greenroom/greenroom/migrations"
)

// Copy gives an empty database on a server the schema version and the rows of an SQLite one.
// Every kind stores the same values, so that is what the same release would have stored there.
func Copy(t testing.TB, from, to string) {
	t.Helper()
	kind, source, target := parse(t, to).Scheme, Connect(t, from), Connect(t, to)
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	files, err := fs.Sub(migrations.FS, kind)
	check(err)
	provider, err := goose.NewProvider(goose.Dialect(kind), target, files, goose.WithDisableGlobalRegistry(true))
	check(err)
	_, err = provider.UpTo(t.Context(), Rows(t, source, "SELECT MAX(version_id) FROM goose_db_version")[0][0].(int64))
	check(err)

	for _, table := range Rows(t, source, "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT IN ('goose_db_version', 'sqlite_sequence')") {
		columns := Rows(t, source, fmt.Sprintf("SELECT name, type FROM pragma_table_info('%s')", table[0]))
		var names, marks []string
		for i, column := range columns {
			names, marks = append(names, fmt.Sprint(column[0])), append(marks, "?")
			if kind == "postgres" {
				marks[i] = fmt.Sprint("$", i+1)
			}
		}
		insert := fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", table[0], strings.Join(names, ", "), strings.Join(marks, ", "))
		if kind == "postgres" {
			insert = strings.Replace(insert, "VALUES", "OVERRIDING SYSTEM VALUE VALUES", 1)
		}
		for _, row := range Rows(t, source, fmt.Sprintf("SELECT * FROM %s", table[0])) {
			for i, column := range columns {
				if column[1] == "BOOLEAN" {
					row[i] = row[i] != int64(0)
				} else if data, isBlob := row[i].([]byte); isBlob || row[i] == nil && column[1] == "BLOB" {
					row[i] = append([]byte{}, data...) // The driver reads an empty one as nil.
				}
			}
			_, err := target.Exec(insert, row...)
			check(err)
		}
	}
	if kind == "postgres" { // MySQL's counters follow the rows.
		for _, c := range Rows(t, target, "SELECT table_name::text, column_name::text FROM information_schema.columns WHERE is_identity = 'YES'") {
			_, err := target.Exec(fmt.Sprintf("SELECT setval(pg_get_serial_sequence('%[1]s', '%[2]s'), MAX(%[2]s)) FROM %[1]s", c[0], c[1]))
			check(err)
		}
	}
}

// Rows returns all that a query selects.
func Rows(t testing.TB, db *sql.DB, query string) (all [][]any) {
	t.Helper()
	rows, err := db.Query(query)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	defer rows.Close()
	columns, _ := rows.Columns() // It fails only once the rows are closed.
	row, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range row {
		targets[i] = &row[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			t.Fatal(err)
		}
		all = append(all, slices.Clone(row))
	}
	if err := rows.Err(); err != nil {
		t.Fatal(err)
	}
	return all
}
