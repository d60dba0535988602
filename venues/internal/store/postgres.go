package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
)

// The SQLSTATEs that are handled specially.
const (
	postgresInvalidText = "22021"
	postgresNoDatabase  = "3D000"
	postgresNoTable     = "42P01"
	postgresNoPrivilege = "42501"
)

func postgresAt(u *url.URL, set settings) (*dialect, error) {
	config, err := pgx.ParseConfig(u.String())
	if err != nil {
		return nil, badPostgresURL(u, err)
	}
	idleSetting := fmt.Sprint("idle_in_transaction_session_timeout = ", set.idleTimeout().Milliseconds())

	return &dialect{
		name: nameOf(u), folder: "postgres", goose: goose.DialectPostgres, driverPrepares: true,
		begin: "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL " + idleSetting,
		now:   "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)",
		open: func(p purpose) (*sql.DB, error) {
			own := config.Copy()
			set.limitWaits(own, p)
			if p == migrating { // goose begins its own transactions.
				own.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
					return conn.Exec(ctx, "SET "+idleSetting).Close()
				}
			}
			return stdlib.OpenDB(*own), nil
		},
		gorm:        func(conn gorm.ConnPool) gorm.Dialector { return postgres.New(postgres.Config{Conn: conn}) },
		isDataError: func(err error) bool { return isDataErrorState(postgresState(err)) },
		isMissing: func(err error) bool {
			return postgresState(err) == postgresNoDatabase || postgresState(err) == postgresNoTable
		},
	}, nil
}

func badPostgresURL(u *url.URL, err error) error {
	_, cause, _ := strings.Cut(err.Error(), "`: ") // What comes before is the URL.
	return fmt.Errorf("the URL of %s: %s", nameOf(u), cause)
}

// limitWaits bounds connecting, and each read and write.
func (s settings) limitWaits(config *pgx.ConnConfig, p purpose) {
	dial := config.DialFunc
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, min(connectTimeout, s.ioTimeout))
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return timeoutConn{conn, s.ioTimeoutFor(p)}, nil
	}
}

// PostgresPool returns the settings of a pool for the workers' jobs, with the store's limits on waiting.
func PostgresPool(location string) (*pgxpool.Config, error) {
	u, err := url.Parse(location)
	if err != nil {
		return nil, errors.New("the database's URL is malformed")
	}
	config, err := pgxpool.ParseConfig(location)
	if err != nil {
		return nil, badPostgresURL(u, err)
	}
	settingsOf().limitWaits(config.ConnConfig, reading)
	return config, nil
}

// Postgres calls do with the write's own connection, inside its transaction. An error fails the write.
func (tx *Tx) Postgres(do func(context.Context, *pgx.Conn) error) error {
	s := tx.session
	if tx.flush() == nil { // BEGIN may be among the queued statements.
		s.failed = withPgx(s.conn, func(conn *pgx.Conn) error { return do(context.Background(), conn) })
	}
	return s.failed
}

func postgresState(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}

// isInvalidText reports whether PostgreSQL refused a key that has a NUL or is not UTF-8. No row has such a key.
func isInvalidText(err error) bool { return postgresState(err) == postgresInvalidText }

// timeoutConn closes itself when a read or write takes too long. It sets no deadlines, because pgx
// uses those to cancel queries.
type timeoutConn struct {
	net.Conn
	timeout time.Duration
}

func (c timeoutConn) Read(p []byte) (int, error) { return c.timed(c.Conn.Read, p) }

func (c timeoutConn) Write(p []byte) (int, error) { return c.timed(c.Conn.Write, p) }

func (c timeoutConn) timed(transfer func([]byte) (int, error), p []byte) (int, error) {
	timer := time.AfterFunc(c.timeout, func() { c.Close() })
	n, err := transfer(p)
	if !timer.Stop() && err != nil {
		err = fmt.Errorf("no answer within %v", c.timeout)
	}
	return n, err
}
