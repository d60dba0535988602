package store

import (
	"cmp"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	gormsqlite "github.com/libtnb/sqlite"
	"github.com/pressly/goose/v3"
	"gorm.io/gorm"
	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// ErrInUse means that another gateway serves the database.
var ErrInUse = errors.New("another gateway is using the database")

func sqliteAt(path string) *dialect {
	path = filepath.Clean(path)
	return &dialect{
		name: path, file: path, folder: "sqlite", goose: goose.DialectSQLite3, begin: "BEGIN IMMEDIATE",
		open: func(p purpose) (*sql.DB, error) { return openSQLite(path, p) },
		gorm: func(conn gorm.ConnPool) gorm.Dialector { return gormsqlite.New(gormsqlite.Config{Conn: conn}) },
		isDataError: func(err error) bool {
			e, ok := errors.AsType[*sqlite.Error](err)
			return ok && e.Code()&0xff == codes.SQLITE_CONSTRAINT
		},
		isMissing: func(err error) bool {
			return errors.Is(err, fs.ErrNotExist) || strings.Contains(err.Error(), "no such table") // It has no code of its own.
		},
	}
}

func openSQLite(path string, p purpose) (*sql.DB, error) {
	query := url.Values{"mode": {"rwc"}, "_pragma": {
		"busy_timeout(5000)", "journal_mode(WAL)", "synchronous(FULL)", "cache_size(-16384)",
		// A checkpoint stalls the writer, and mostly copies the same few pages, so it runs only every 24 MB.
		"wal_autocheckpoint(6000)", "journal_size_limit(33554432)",
	}}
	if p == reading {
		if _, err := os.Stat(path); err != nil {
			return nil, err
		}
		query = url.Values{"mode": {"rw"}, "_pragma": {"busy_timeout(5000)", "query_only(1)"}}
	}
	file := url.URL{Path: filepath.ToSlash(path)}
	return sql.Open(gormsqlite.DriverName, "file:"+file.EscapedPath()+"?"+query.Encode())
}

// lockFile locks other gateways out of a database, until it is closed or the process ends.
// It makes the file if there is none.
func lockFile(path string, opened *closers) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	lock := flock.New(path + ".lock")
	opened.add(lock.Close)
	held, err := lock.TryLock()
	if err != nil || !held {
		return cmp.Or(err, ErrInUse)
	}
	// The file holds direct chats, and SQLite's default mode is world-readable. Its other files copy this mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}
