package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// exec runs one of the statements that every request needs, without gorm. On PostgreSQL it only queues
// the statement, so its error may come from a later statement or from Write.
func (tx *Tx) exec(statement string, args ...any) error {
	return tx.session.run(statement, args, nil)
}

// flush sends the queued statements. gorm's statements do that by themselves; call it before any other use of the connection.
func (tx *Tx) flush() error { return tx.session.flush() }

// outcome receives what a statement did, at the latest when it has been flushed.
type outcome struct {
	// seq gets that column of the row that it inserted.
	seq *int64
	// rows gets the number of rows that it changed.
	rows *int64
}

// maxBatchBytes keeps a batch within a socket's buffer. A server's idle timeout does not run in the middle
// of a batch, so a gateway that paused after sending half of one would keep its locks.
const maxBatchBytes = 16 << 10

// batches reports whether the writer sends many statements in one round trip.
func (d *dialect) batches() bool { return d.goose == goose.DialectPostgres }

func (s *session) run(statement string, args []any, into *outcome) error {
	if s.failed != nil {
		return s.failed
	}
	if s.dialect.batches() {
		s.failed = s.queue(statement, args, into)
	} else {
		s.failed = s.runNow(statement, args, into)
	}
	return s.failed
}

func (s *session) runNow(statement string, args []any, into *outcome) error {
	result, err := s.db.ConnPool.ExecContext(context.Background(), statement, args...)
	switch {
	case err != nil || into == nil:
	case into.seq != nil:
		*into.seq, err = result.LastInsertId()
	default:
		*into.rows, err = result.RowsAffected()
	}
	return err
}

func (s *session) queue(statement string, args []any, into *outcome) error {
	const bytesPerArgument = 16
	values := make([]any, len(args))
	for i, arg := range args { // The values are taken now, since the caller may change them.
		value, err := driver.DefaultParameterConverter.ConvertValue(arg)
		if err != nil {
			return err
		}
		switch value := value.(type) {
		case []byte:
			s.batchBytes += len(value)
		case string:
			s.batchBytes += len(value)
		}
		values[i], s.batchBytes = value, s.batchBytes+bytesPerArgument
	}
	switch statement = numbered(statement); {
	case into == nil:
		s.batch.Queue(statement, values...)
	case into.seq != nil:
		s.batch.Queue(statement+" RETURNING seq", values...).QueryRow(func(row pgx.Row) error { return row.Scan(into.seq) })
	default:
		s.batch.Queue(statement, values...).Query(func(rows pgx.Rows) error {
			rows.Close()
			*into.rows = rows.CommandTag().RowsAffected()
			return rows.Err()
		})
	}
	if s.batchBytes > maxBatchBytes {
		return s.flush()
	}
	return nil
}

func (s *session) flush() error {
	batch := s.batch
	if s.batch, s.batchBytes = (pgx.Batch{}), 0; s.failed == nil && batch.Len() > 0 {
		s.failed = withPgx(s.conn, func(conn *pgx.Conn) error { return conn.SendBatch(context.Background(), &batch).Close() })
	}
	return s.failed
}

func withPgx(conn *sql.Conn, use func(*pgx.Conn) error) error {
	return conn.Raw(func(raw any) error {
		c, ok := raw.(*stdlib.Conn)
		if !ok {
			return fmt.Errorf("the connection is a %T, not pgx's", raw)
		}
		return use(c.Conn())
	})
}

// numbered gives a statement PostgreSQL's placeholders.
func numbered(statement string) string {
	out := make([]byte, 0, 2*len(statement))
	for n := int64(1); ; n++ {
		before, after, found := strings.Cut(statement, "?")
		if out = append(out, before...); !found {
			return string(out)
		}
		out, statement = strconv.AppendInt(append(out, '$'), n, 10), after
	}
}

// upsert is an INSERT that changes the row with its key, if there is one.
type upsert struct{ standard, mysql string }

// upsertOf takes the values of the columns added, replaced and key, in that order.
func upsertOf(table string, added, replaced, key []string) upsert {
	var all, standard, mysql []string
	for _, column := range added {
		standard = append(standard, fmt.Sprintf("%[1]s = %[2]s.%[1]s + excluded.%[1]s", column, table))
		mysql = append(mysql, fmt.Sprintf("%[1]s = %[1]s + VALUES(%[1]s)", column))
	}
	for _, column := range replaced {
		standard = append(standard, fmt.Sprintf("%[1]s = excluded.%[1]s", column))
		mysql = append(mysql, fmt.Sprintf("%[1]s = VALUES(%[1]s)", column))
	}
	all = append(append(append(all, added...), replaced...), key...)
	insert := fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s) ", table, strings.Join(all, ", "), strings.Repeat(", ?", len(all)-1))
	return upsert{
		standard: insert + "ON CONFLICT (" + strings.Join(key, ", ") + ") DO UPDATE SET " + strings.Join(standard, ", "),
		mysql:    insert + "ON DUPLICATE KEY UPDATE " + strings.Join(mysql, ", "),
	}
}

func (tx *Tx) upsert(u upsert, args ...any) error {
	if tx.session.dialect.goose == goose.DialectMySQL {
		return tx.exec(u.mysql, args...)
	}
	return tx.exec(u.standard, args...)
}
