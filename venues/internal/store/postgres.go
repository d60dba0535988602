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
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
)

// The SQLSTATEs that we tell apart.
const (
	postgresNoText     = "22021"
	postgresNoDatabase = "3D000"
	postgresNoTable    = "42P01"
)

func postgresAt(u *url.URL, set settings) (*dialect, error) {
	config, err := pgx.ParseConfig(u.String())
	if err != nil {
		_, cause, _ := strings.Cut(err.Error(), "`: ") // What comes before is the URL.
		return nil, fmt.Errorf("the URL of %s: %s", nameOf(u), cause)
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, min(connectTimeout, set.patience))
	limitSilence := fmt.Sprint("idle_in_transaction_session_timeout = ", set.silence().Milliseconds())

	return &dialect{
		name: nameOf(u), folder: "postgres", goose: goose.DialectPostgres, driverPrepares: true,
		begin: "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL " + limitSilence,
		now:   "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)",
		open: func(p purpose) (*sql.DB, error) {
			own := config.Copy()
			own.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
				conn, err := config.DialFunc(ctx, network, address)
				if err != nil {
					return nil, err
				}
				return impatientConn{conn, set.patienceFor(p)}, nil
			}
			if p == migrating { // goose begins its own transactions.
				own.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
					return conn.Exec(ctx, "SET "+limitSilence).Close()
				}
			}
			return stdlib.OpenDB(*own), nil
		},
		gorm:      func(conn gorm.ConnPool) gorm.Dialector { return postgres.New(postgres.Config{Conn: conn}) },
		isRefusal: func(err error) bool { return isRefusalState(postgresState(err)) },
		isAbsent: func(err error) bool {
			return postgresState(err) == postgresNoDatabase || postgresState(err) == postgresNoTable
		},
	}, nil
}

func postgresState(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}

// isNoText reports whether PostgreSQL refused a key that has a NUL or is not UTF-8. No row has such a key.
func isNoText(err error) bool { return postgresState(err) == postgresNoText }

// impatientConn hangs up on a server that keeps it waiting. It leaves the deadlines to pgx, which
// cancels with them.
type impatientConn struct {
	net.Conn
	patience time.Duration
}

func (c impatientConn) Read(p []byte) (int, error) { return c.timed(c.Conn.Read, p) }

func (c impatientConn) Write(p []byte) (int, error) { return c.timed(c.Conn.Write, p) }

func (c impatientConn) timed(transfer func([]byte) (int, error), p []byte) (int, error) {
	hangUp := time.AfterFunc(c.patience, func() { c.Close() })
	n, err := transfer(p)
	if !hangUp.Stop() && err != nil {
		err = fmt.Errorf("no answer within %v", c.patience)
	}
	return n, err
}
