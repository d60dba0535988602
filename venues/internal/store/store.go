// Package store keeps all that must survive a restart. Only it and jobs speak SQL.
package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"gorm.io/gorm"
)

// ErrNotFound means that there is no such row.
var ErrNotFound = errors.New("not found")

// Reader reads a database, beside a running gateway or without one. It is safe for concurrent use.
type Reader struct {
	db     *gorm.DB
	opened *closers
	// outdated is set if the database has yet to be migrated.
	outdated error
}

// Store reads and writes a database, which only one gateway may do at a time. It is safe for concurrent use.
type Store struct {
	Reader
	writer *writer
	// lease is nil on SQLite, where a file lock does its job.
	lease *lease
}

// Option changes how Open opens a database.
type Option func(*settings)

type settings struct {
	log *slog.Logger
	// noStandby makes Open fail instead of waiting for the lease.
	noStandby bool
	// leaseTerm is how long a lease lasts without renewal.
	leaseTerm time.Duration
	// ioTimeout limits each read from or write to a server.
	ioTimeout time.Duration
}

func settingsOf(options ...Option) settings {
	s := settings{log: slog.New(slog.DiscardHandler), leaseTerm: 10 * time.Second, ioTimeout: 15 * time.Second}
	for _, option := range options {
		option(&s)
	}
	return s
}

// WithLogger logs standby, takeover and database outages. By default nothing is logged.
func WithLogger(log *slog.Logger) Option {
	return func(s *settings) { s.log = log }
}

// WithoutStandby makes Open fail with ErrInUse on a server too.
func WithoutStandby() Option {
	return func(s *settings) { s.noStandby = true }
}

// Open opens and locks the database at url, creating and migrating its tables as needed.
//
// If another gateway serves it, Open fails with ErrInUse on SQLite. On a server it waits as a
// standby, until that gateway is gone or ctx ends.
func Open(ctx context.Context, url string, options ...Option) (*Store, error) {
	set := settingsOf(options...)
	d, err := dialectOf(url, set)
	if err != nil {
		return nil, err
	}
	s := &Store{Reader: Reader{opened: &closers{}}}
	if err := s.open(ctx, d, set); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", d.name, err), s.Close())
	}
	return s, nil
}

func (s *Store) open(ctx context.Context, d *dialect, set settings) (err error) {
	if d.file != "" {
		err = lockFile(d.file, s.opened)
	} else {
		s.lease, err = takeLease(ctx, d, set, s.opened)
	}
	if err != nil {
		return err
	}
	if err := migrate(ctx, d, s.Held); err != nil {
		return err
	}
	if err := s.connect(ctx, d); err != nil {
		return err
	}
	if s.writer, err = startWriter(ctx, d, s.lease, set, s.opened); err != nil {
		return err
	}
	forgotten, err := s.Forgotten(ctx)
	s.writer.noteForgotten(forgotten)
	return err
}

// OpenReader opens a database that a gateway has set up. It changes nothing.
// The error wraps ErrNotFound if there is no such database yet.
func OpenReader(ctx context.Context, url string) (*Reader, error) {
	d, err := dialectOf(url, settingsOf())
	if err != nil {
		return nil, err
	}
	r := &Reader{opened: &closers{}}
	if err := r.connect(ctx, d); err != nil {
		if d.isMissing(err) {
			err = ErrNotFound
		}
		return nil, errors.Join(fmt.Errorf("open %s: %w", d.name, err), r.Close())
	}
	return r, nil
}

func (r *Reader) connect(ctx context.Context, d *dialect) (err error) {
	if _, r.db, err = d.connect(ctx, reading, r.opened); err != nil {
		return err
	}
	err = checkSchema(ctx, d, r.db)
	if older, ok := errors.AsType[*olderSchemaError](err); ok && older.version >= oldestReadableSchema {
		r.outdated = older
		return nil
	}
	return err
}

// Close waits for the writes that have begun, and releases the lock or lease.
func (s *Store) Close() error { return s.Reader.Close() }

// Close closes the reader's connections.
func (r *Reader) Close() error { return r.opened.close() }

// Ping reports whether the database answers.
func (r *Reader) Ping(ctx context.Context) error {
	return r.db.WithContext(ctx).Exec("SELECT 1").Error
}

// Healthy returns nil if the database answers and takes writes. After a write that failed with
// ErrUnavailable, it tries one itself, so it sees a recovery without any traffic.
func (s *Store) Healthy(ctx context.Context) error {
	if s.lease != nil {
		if err := s.lease.status(); err != nil {
			return err
		}
	}
	if err := s.Ping(ctx); err != nil {
		return unavailable(err)
	}
	if !s.writer.failing.Load() {
		return nil
	}
	// The probe is large, since a full disk may still take a small write.
	probe := blobRow{ID: "probe", Data: make([]byte, partBytes)}
	if err := s.Write(ctx, func(tx *Tx) error { return tx.putPart(probe) }); err != nil {
		return err
	}
	return s.Write(ctx, func(tx *Tx) error { return tx.removePart(probe) })
}

// closers runs cleanup functions once, in reverse order.
type closers struct {
	steps []func() error
	once  sync.Once
	err   error
}

func (c *closers) add(step func() error) { c.steps = append(c.steps, step) }

func (c *closers) close() error {
	c.once.Do(func() {
		for _, step := range slices.Backward(c.steps) {
			c.err = errors.Join(c.err, step())
		}
	})
	return c.err
}
