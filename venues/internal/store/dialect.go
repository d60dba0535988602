package store

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/pressly/goose/v3"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

// dialect is one database, with everything that differs between SQLite, PostgreSQL and MySQL.
type dialect struct {
	// name says which database it is, and holds no secret.
	name string
	// file is set for SQLite.
	file string
	// folder holds its migrations.
	folder string
	goose  goose.Dialect

	open func(purpose) (*sql.DB, error)
	gorm func(gorm.ConnPool) gorm.Dialector
	// driverPrepares is set if the driver itself keeps prepared statements.
	driverPrepares bool
	// begin starts a write. now is an expression for a server's clock, in Unix milliseconds.
	begin, now string

	// isDataError reports whether a statement failed for its data, as with a key that is taken.
	isDataError func(error) bool
	// isMissing reports whether a statement failed because its table or database does not exist.
	isMissing func(error) bool
}

// purpose is what a pool of connections is for.
type purpose int

const (
	reading purpose = iota
	writing
	leasing
	migrating
)

const (
	connectTimeout = 5 * time.Second
	// migrationTimeout allows for building an index on a large table.
	migrationTimeout = time.Hour
)

// ioTimeoutFor limits each read from or write to a server.
func (s settings) ioTimeoutFor(p purpose) time.Duration {
	if p == migrating {
		return migrationTimeout
	}
	return s.ioTimeout
}

// idleTimeout is how long a server lets a transaction sit idle before ending it. It is shorter than
// the lease, so that a paused gateway's locks are released before its lease expires.
func (s settings) idleTimeout() time.Duration { return s.leaseTerm * 7 / 10 }

func dialectOf(location string, set settings) (*dialect, error) {
	if path, isFile := strings.CutPrefix(location, "sqlite:"); isFile || filepath.IsAbs(path) {
		return sqliteAt(path), nil
	}
	// The parser's error would quote the password. An @ past the host means that part of the
	// password has been parsed as the host or the path.
	u, err := url.Parse(location)
	if err != nil || u.Opaque != "" || strings.Contains(u.EscapedPath()+u.RawQuery+u.EscapedFragment(), "@") {
		return nil, errors.New("the database's URL is malformed: it takes the form scheme://user:password@host/name, with any of @ / ? # % in a value percent-encoded")
	}
	switch u.Scheme {
	case "postgres", "postgresql":
		return postgresAt(u, set)
	case "mysql":
		return mysqlAt(u, set)
	default:
		return nil, errors.New("the database's URL must start with sqlite:, postgres://, postgresql:// or mysql://")
	}
}

func nameOf(u *url.URL) string { return u.Scheme + "://" + u.Host + u.Path }

// connect opens a pool.
func (d *dialect) connect(ctx context.Context, p purpose, opened *closers) (*sql.DB, *gorm.DB, error) {
	pool, err := d.open(p)
	if err != nil {
		return nil, nil, err
	}
	opened.add(func() error {
		if err := pool.Close(); d.file != "" { // A failure to close a connection to a server loses no data.
			return err
		}
		return nil
	})
	var conn gorm.ConnPool = pool
	if p == reading {
		const readers = 8
		pool.SetMaxOpenConns(readers)
		pool.SetMaxIdleConns(readers)
		conn = d.cacheStatements(pool)
	}
	if err := pool.PingContext(ctx); err != nil {
		return nil, nil, err
	}
	db, err := d.openGorm(conn)
	return pool, db, err
}

// openGorm turns gorm's log off, because statements hold people's messages.
func (d *dialect) openGorm(conn gorm.ConnPool) (*gorm.DB, error) {
	return gorm.Open(d.gorm(conn), &gorm.Config{Logger: logger.Discard, SkipDefaultTransaction: true, DisableAutomaticPing: true})
}

// isDataErrorState reports whether an SQLSTATE is of the classes for bad data, a broken constraint
// and a value past a limit.
func isDataErrorState(state string) bool {
	return strings.HasPrefix(state, "22") || strings.HasPrefix(state, "23") || strings.HasPrefix(state, "54")
}
