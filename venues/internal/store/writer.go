package store

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"gorm.io/gorm"
)

var (
	// ErrClosed is returned by a Write after Close.
	ErrClosed = errors.New("the database is closed")
	// ErrUnavailable marks a Write that failed for a reason of the database's, such as an outage or
	// a full disk. The same write may succeed later.
	ErrUnavailable = errors.New("the database is unavailable")
	// ErrInDoubt marks a Write that may have been stored after all. It comes only once the store is
	// closed or lost, so the next gateway finds out by reading.
	ErrInDoubt = errors.New("the write's outcome is unknown")
)

func unavailable(cause error) error { return fmt.Errorf("%w: %w", ErrUnavailable, cause) }

// maxGroup bounds how many writes share a transaction.
const maxGroup = 256

// Tx is a write in progress.
type Tx struct {
	db *gorm.DB
}

// Write runs change in a transaction, and returns once that is on disk. After an error other than
// ErrInDoubt, nothing of it is stored. If a server goes away during the commit, Write waits for it
// to come back and tell. ctx can end only the wait for a turn.
//
// Writes happen one at a time, and those that queue up share one commit. So change must be quick,
// must not wait on anything else, and may be run more than once, though never after it is stored.
// It fails if it panics, or if any statement in it fails.
func (s *Store) Write(ctx context.Context, change func(*Tx) error) error {
	w := write{change: change, done: make(chan error, 1)}
	select {
	case s.writer.queue <- w:
		return <-w.done
	case <-s.writer.running.Done():
		return ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

type write struct {
	change func(*Tx) error
	done   chan error
}

type writer struct {
	settings
	session *session
	lease   *lease
	queue   chan write
	// running ends at Close.
	running context.Context
	// failing is set from a write that was ErrUnavailable until one is stored.
	failing atomic.Bool
	// commits numbers the attempts to commit.
	commits int64
}

func startWriter(ctx context.Context, d *dialect, l *lease, set settings, opened *closers) (*writer, error) {
	session, err := openSession(ctx, d, opened)
	if err != nil {
		return nil, err
	}
	running, stop := context.WithCancel(context.Background())
	w := &writer{settings: set, session: session, lease: l, queue: make(chan write), running: running}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		defer session.disconnect()
		w.run()
	}()
	opened.add(func() error {
		stop()
		<-stopped
		return nil
	})
	return w, nil
}

func (w *writer) run() {
	var keepAlive <-chan time.Time
	if w.lease != nil {
		keepAlive = time.Tick(w.silence() / 3)
	}
	for w.running.Err() == nil {
		select {
		case first := <-w.queue:
			w.commit(w.gather(first))
		case <-keepAlive:
			w.session.ping(w.running)
		case <-w.running.Done():
		}
	}
}

func (w *writer) gather(first write) []write {
	group := []write{first}
	for len(group) < maxGroup {
		select {
		case next := <-w.queue:
			group = append(group, next)
		default:
			return group
		}
	}
	return group
}

// commit stores a group together. If that fails, each is tried alone: so one cannot fail the
// others, and a connection that has died is replaced unnoticed.
func (w *writer) commit(group []write) {
	began := time.Now()
	err := w.transact(group)
	settled := err == nil || errors.Is(err, ErrInDoubt) || errors.Is(err, ErrLost) ||
		len(group) == 1 && !errors.Is(err, ErrUnavailable)
	for _, each := range group {
		// A server that does not answer is not waited for once for each write.
		hopeless := errors.Is(err, ErrUnavailable) && (time.Since(began) > w.patience || w.running.Err() != nil)
		if !settled && !hopeless {
			err = w.transact([]write{each})
		}
		w.answer(each, err)
	}
}

func (w *writer) answer(to write, err error) {
	switch {
	case err == nil && w.failing.Swap(false):
		w.log.Info("the database takes writes again")
	case errors.Is(err, ErrUnavailable) && !w.failing.Swap(true):
		w.log.Error("the database takes no writes", "error", err)
	}
	to.done <- err
}
