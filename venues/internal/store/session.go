package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"gorm.io/gorm"
)

// session is the writer's connection. It sends BEGIN and COMMIT as plain SQL, because a sql.Tx
// closes its prepared statements when it ends.
type session struct {
	dialect *dialect
	pool    *sql.DB
	// conn is nil from a disconnect until the next begin. db sends its statements to conn.
	conn *sql.Conn
	db   *gorm.DB
	// failed is the first error of a statement in the current transaction.
	failed error
	// idleTimeout is that of the settings.
	idleTimeout time.Duration
	// batch holds the statements that have yet to be sent, of about batchBytes.
	batch      pgx.Batch
	batchBytes int
}

func openSession(ctx context.Context, d *dialect, set settings, opened *closers) (*session, error) {
	pool, _, err := d.connect(ctx, writing, opened)
	if err != nil {
		return nil, err
	}
	pool.SetMaxIdleConns(0) // A connection that was closed after an error must not be reused.
	return &session{dialect: d, pool: pool, idleTimeout: set.idleTimeout()}, nil
}

func (s *session) connect() error {
	conn, err := s.pool.Conn(context.Background())
	if err != nil {
		return err
	}
	db, err := s.dialect.openGorm(s.dialect.cacheStatements(conn))
	if err != nil {
		return errors.Join(err, conn.Close())
	}
	s.conn, s.db = conn, db
	c := db.Callback()
	for _, kind := range listOf(c.Create(), c.Query(), c.Update(), c.Delete(), c.Row(), c.Raw()) {
		err = errors.Join(err, kind.Before("*").Register("store:skip_after_failure", s.skipAfterFailure),
			kind.After("*").Register("store:record_failure", s.recordFailure))
	}
	if err == nil && s.dialect.batches() {
		// The server's idle timeout does not run in the middle of a batch. So it must notice a lost network as soon, or our locks would stay.
		_, err = conn.ExecContext(context.Background(),
			fmt.Sprintf("SET tcp_keepalives_idle = %.0f; SET tcp_keepalives_interval = 1; SET tcp_keepalives_count = %.0[1]f", max(s.idleTimeout.Seconds()/2, 1)))
	}
	if err != nil {
		s.disconnect()
	}
	return err
}

// listOf makes a slice of a type that its package does not export.
func listOf[T any](values ...T) []T { return values }

// recordFailure makes a failed statement fail its write, even if the caller ignores the error.
func (s *session) recordFailure(db *gorm.DB) {
	if s.failed == nil && !errors.Is(db.Error, gorm.ErrRecordNotFound) {
		s.failed = db.Error
	}
}

// skipAfterFailure sends the queued statements, and fails this one unsent if an earlier one failed. Some failures end the
// transaction, and each later statement would then be committed by itself.
func (s *session) skipAfterFailure(db *gorm.DB) { _ = db.AddError(s.flush()) }

func (s *session) begin() error {
	s.failed, s.batch, s.batchBytes = nil, pgx.Batch{}, 0
	if s.conn == nil {
		if err := s.connect(); err != nil {
			return err
		}
	}
	if !s.dialect.batches() {
		return s.exec(s.dialect.begin)
	}
	for statement := range strings.SplitSeq(s.dialect.begin, "; ") {
		s.batch.Queue(statement)
	}
	return nil
}

// exec sends BEGIN, COMMIT or ROLLBACK. It disconnects after an error, since the connection's state is then unknown.
func (s *session) exec(statement string) error {
	var conn gorm.ConnPool = s.conn
	if s.dialect.file != "" {
		conn = s.db.ConnPool // Only SQLite gains by preparing them.
	}
	_, err := conn.ExecContext(context.Background(), statement)
	if err != nil {
		s.disconnect()
	}
	return err
}

// ping keeps the server's idle timeout from closing the connection.
func (s *session) ping(ctx context.Context) {
	if s.conn != nil && s.conn.PingContext(ctx) != nil {
		s.disconnect()
	}
}

func (s *session) disconnect() {
	if s.conn == nil {
		return
	}
	if cache, ok := s.db.ConnPool.(*statementCache); ok {
		for _, stmt := range cache.prepared.Values() { // A sql.Conn does not close its statements, as a pool does.
			stmt.Close()
		}
	}
	s.conn.Close()
	s.conn = nil
}
