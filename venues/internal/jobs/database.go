package jobs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/watch"
)

const (
	// channel is the one for NOTIFY. A payload is the key of what has changed.
	channel = "greenroom_jobs"
	// pollInterval is how often a row that is waited for is read, since a notification can be lost.
	pollInterval   = time.Second
	maxConnections = 8
)

// database is the connections of a gateway or a worker.
type database struct {
	pool *pgxpool.Pool
	log  *slog.Logger
	// notified passes the notifications on.
	notified watch.Hub[string]

	stopListening context.CancelFunc
	listening     sync.WaitGroup
}

// connect opens no connection yet. The server ends a transaction that is idle for longer than maxIdle, which frees its locks.
func connect(url string, maxIdle time.Duration, log *slog.Logger) (*database, error) {
	config, err := store.PostgresPool(url)
	if err != nil {
		return nil, err
	}
	config.MaxConns = maxConnections
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, fmt.Sprint("SET idle_in_transaction_session_timeout = ", maxIdle.Milliseconds(),
			"; SET default_transaction_isolation = 'read committed'"))
		return err
	}
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	return &database{pool: pool, log: log, stopListening: func() {}}, err
}

func (d *database) close() {
	d.stopListening()
	d.listening.Wait()
	go d.pool.Close() // It waits for statements that a server which is away never answers.
}

// listen passes notifications on until close.
func (d *database) listen() {
	var ctx context.Context
	ctx, d.stopListening = context.WithCancel(context.Background())
	d.listening.Go(func() {
		for ctx.Err() == nil {
			d.log.Debug("not listening for jobs' notifications", "error", d.listenOnce(ctx))
			sleep(ctx, nil)
		}
	})
}

func (d *database) listenOnce(ctx context.Context) error {
	const pingInterval = 5 * time.Second
	conn, err := pgx.ConnectConfig(ctx, d.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for _, err = conn.Exec(ctx, "LISTEN "+channel); err == nil; {
		waiting, cancel := context.WithTimeout(ctx, pingInterval)
		var n *pgconn.Notification
		if n, err = conn.WaitForNotification(waiting); err == nil {
			d.notified.Notify(n.Payload)
		} else if waiting.Err() != nil {
			err = conn.Ping(ctx)
		}
		cancel()
	}
	return err
}

// poll calls done, and again after each notification of a key, until it returns true or an error.
func (d *database) poll(ctx context.Context, key string, done func() (bool, error)) error {
	defer d.notified.Notify(key) // The hub then forgets the key.
	for {
		notified := d.notified.Changed(key)
		if finished, err := done(); finished || err != nil {
			return err
		}
		if !sleep(ctx, notified) {
			return ctx.Err()
		}
	}
}

// sleep waits for a signal, or for the poll interval. It reports whether ctx goes on.
func sleep(ctx context.Context, signal <-chan struct{}) bool {
	select {
	case <-signal:
	case <-time.After(pollInterval):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// ErrFenced means that a job or a workspace is no longer this worker's.
var ErrFenced = errors.New("it has been taken from this worker")

// ErrStale means that the gateway has changed a workspace since the worker read it.
var ErrStale = errors.New("the workspace has changed")

// retry repeats do while the database is away, until ctx ends. So do must be safe to repeat.
func retry(ctx context.Context, do func() error) error {
	waits := &backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, Multiplier: 2, MaxInterval: time.Second}
	_, err := backoff.Retry(ctx, func() (none struct{}, err error) {
		if err = do(); err != nil && !isOutage(err) {
			err = backoff.Permanent(err)
		}
		return none, err
	}, backoff.WithBackOff(waits), backoff.WithMaxElapsedTime(0))
	return err
}

// ownError is one that no repeat would mend.
type ownError struct{ error }

func (e ownError) Unwrap() error { return e.error }

func isOutage(err error) bool {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		// A connection's failure, an idle transaction, a deadlock, a lack of resources, or a shutdown.
		return len(e.Code) > 2 && slices.Contains([]string{"08", "25", "40", "53", "57"}, e.Code[:2])
	}
	_, isOwn := errors.AsType[ownError](err)
	return !isOwn && !errors.Is(err, pgx.ErrNoRows) && !errors.Is(err, ErrFenced) && !errors.Is(err, ErrStale)
}

// exec returns how many rows a statement changed.
func (d *database) exec(ctx context.Context, statement string, args ...any) (rows int64, err error) {
	err = retry(ctx, func() error {
		tag, err := d.pool.Exec(ctx, statement, args...)
		rows = tag.RowsAffected()
		return err
	})
	return rows, err
}

func (d *database) scan(ctx context.Context, query string, args []any, into ...any) error {
	return retry(ctx, func() error { return d.pool.QueryRow(ctx, query, args...).Scan(into...) })
}

func (d *database) transact(ctx context.Context, do func(pgx.Tx) error) error {
	return retry(ctx, func() error { return pgx.BeginFunc(ctx, d.pool, do) })
}

// querier is a pool, a connection or a transaction.
type querier interface {
	Query(ctx context.Context, query string, args ...any) (pgx.Rows, error)
}

func collect[T any](ctx context.Context, q querier, row pgx.RowToFunc[T], query string, args ...any) ([]T, error) {
	rows, _ := q.Query(ctx, query, args...) // CollectRows returns the error.
	return pgx.CollectRows(rows, row)
}

// openTx is a connection on which the store has begun a transaction, as River takes one. The store ends it.
type openTx struct {
	pgx.Tx // River calls no other method to insert or cancel a job.
	conn   *pgx.Conn
}

func (t openTx) Conn() *pgx.Conn { return t.conn }

func (t openTx) Exec(ctx context.Context, statement string, args ...any) (pgconn.CommandTag, error) {
	return t.conn.Exec(ctx, statement, args...)
}

func (t openTx) Query(ctx context.Context, query string, args ...any) (pgx.Rows, error) {
	return t.conn.Query(ctx, query, args...)
}

func (t openTx) QueryRow(ctx context.Context, query string, args ...any) pgx.Row {
	return t.conn.QueryRow(ctx, query, args...)
}

// riverLog passes on only River's errors, as warnings: it retries them itself.
type riverLog struct{ slog.Handler }

func (l riverLog) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelError && l.Handler.Enabled(ctx, slog.LevelWarn)
}

func (l riverLog) Handle(ctx context.Context, r slog.Record) error {
	r.Level = slog.LevelWarn
	return l.Handler.Handle(ctx, r)
}
