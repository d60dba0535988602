package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"gorm.io/gorm"

	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

var (
	// ErrClosed is returned by a Write after Close.
	ErrClosed = errors.New("the database is closed")
	// ErrUnavailable marks a Write that failed because of the database, as in an outage or on
	// a full disk. The same write may succeed later.
	ErrUnavailable = errors.New("the database is unavailable")
	// ErrInDoubt marks a Write that may have been stored after all. It is returned only after Close or
	// ErrLost, so the next gateway finds out by reading.
	ErrInDoubt = errors.New("the write's outcome is unknown")
)

func unavailable(cause error) error { return fmt.Errorf("%w: %w", ErrUnavailable, cause) }

// maxGroup bounds how many writes share a transaction.
const maxGroup = 256

// Tx is a write in progress.
type Tx struct {
	db      *gorm.DB
	session *session
	caches  *caches
	// changed holds the Seqs of the messages that it has updated or removed.
	changed []int64
	// added holds the new ones.
	added     []*addedMessage
	forgotten []Forgotten
	committed []func()
}

// onCommit runs f once the write is stored, before Write returns.
func (tx *Tx) onCommit(f func()) { tx.committed = append(tx.committed, f) }

// caches hold what every request reads. They stay true because only the writer changes the database.
type caches struct {
	messages *messageCache
	// participants holds the data of each row.
	participants rowCache[participantKey, []byte]
	mayHaveBoard rowCache[event.EngagementID, bool]
	mayHaveNotes rowCache[notesKey, bool]
}

// Write runs change in a transaction, and returns once that is on disk. After an error other than
// ErrInDoubt, nothing of it is stored. If a server goes away during the commit, Write waits for it
// to come back and checks the outcome. ctx cancels only the wait in the queue.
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
	*caches
	// added counts the messages since indexWork last got a value.
	added     int
	indexWork chan struct{}
	// forgotten holds the time of each Forgotten, under its account.
	forgotten   sync.Map
	forgetWork  chan struct{}
	compactions chan chan error
	// running ends at Close.
	running context.Context
	// failing is set from a write that was ErrUnavailable until one is stored.
	failing atomic.Bool
	// commits numbers the attempts to commit.
	commits int64
}

func startWriter(ctx context.Context, d *dialect, l *lease, set settings, opened *closers) (*writer, error) {
	session, err := openSession(ctx, d, set, opened)
	if err != nil {
		return nil, err
	}
	running, stop := context.WithCancel(context.Background())
	w := &writer{
		settings: set, session: session, lease: l, queue: make(chan write), caches: &caches{messages: newMessageCache()}, indexWork: make(chan struct{}, 1), running: running,
		forgetWork: make(chan struct{}, 1), compactions: make(chan chan error),
	}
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
		keepAlive = time.Tick(w.idleTimeout() / 3)
	}
	for w.running.Err() == nil {
		select {
		case first := <-w.queue:
			w.commit(w.collectGroup(first))
		case result := <-w.compactions:
			result <- w.session.compact(w.running)
		case <-keepAlive:
			w.session.ping(w.running)
		case <-w.running.Done():
		}
	}
}

func (w *writer) collectGroup(first write) []write {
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
// others, and a dead connection is replaced without an error for the caller.
func (w *writer) commit(group []write) {
	began := time.Now()
	err := w.transact(group)
	final := err == nil || errors.Is(err, ErrInDoubt) || errors.Is(err, ErrLost) ||
		len(group) == 1 && !errors.Is(err, ErrUnavailable)
	for _, each := range group {
		// Without this, a server that does not answer would cost one timeout for each write.
		giveUp := errors.Is(err, ErrUnavailable) && (time.Since(began) > w.ioTimeout || w.running.Err() != nil)
		if !final && !giveUp {
			err = w.transact([]write{each})
		}
		w.finish(each, err)
	}
}

func (w *writer) finish(to write, err error) {
	switch {
	case err == nil && w.failing.Swap(false):
		w.log.Info("the database takes writes again")
	case errors.Is(err, ErrUnavailable) && !w.failing.Swap(true):
		w.log.Error("the database takes no writes", "error", err)
	}
	to.done <- err
}

// transact makes one attempt to store a group.
func (w *writer) transact(group []write) (err error) {
	if w.lease != nil && isClosed(w.lease.lost) {
		return ErrLost
	}
	s := w.session
	if err := s.begin(); err != nil {
		return unavailable(err)
	}
	tx := &Tx{db: s.db, session: s, caches: w.caches}
	defer func() {
		if err == nil {
			w.messages.add(tx.added)
			w.noteForgotten(tx.forgotten)
			for _, f := range tx.committed {
				f()
			}
		}
		w.messages.evict(tx.changed)
		w.wakeIndex(tx)
	}()
	if err := w.apply(tx, group); err != nil {
		_ = s.exec("ROLLBACK") // If it fails, the disconnect rolls back.
		if s.failed != nil && !s.dialect.isDataError(s.failed) {
			return unavailable(s.failed)
		}
		return err
	}
	switch err := s.exec("COMMIT"); {
	case err == nil:
		return nil
	case w.lease == nil: // On SQLite, a COMMIT that returns an error has not committed.
		return unavailable(err)
	default:
		return w.resolveCommit(err)
	}
}

func (w *writer) apply(tx *Tx, group []write) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			w.log.Error("a write panicked", "panic", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("a write panicked: %v", cause)
		}
	}()
	for _, each := range group {
		err := each.change(tx)
		if err = cmp.Or(err, w.session.failed); err != nil {
			return err
		}
	}
	if err := tx.noteChanges(); err != nil || w.lease == nil {
		return err
	}
	// The fence comes last, so that a long write does not keep the lease from being renewed.
	w.commits++
	return w.lease.fence(tx.session, w.commits)
}

// resolveCommit checks a COMMIT that returned an error, and returns nil if it was stored after all.
// While the server is unreachable, other writes fail at once.
func (w *writer) resolveCommit(cause error) error {
	for {
		switch stored, err := w.lease.wasCommitted(w.running, w.commits); {
		case stored:
			return nil
		case err == nil:
			return unavailable(cause)
		case errors.Is(err, ErrLost):
			return fmt.Errorf("%w: %w", ErrInDoubt, ErrLost)
		case w.running.Err() != nil:
			return fmt.Errorf("%w: %w", ErrInDoubt, ErrClosed)
		default:
			w.rejectWrites(unavailable(err), w.leaseTerm/50)
		}
	}
}

// rejectWrites fails every write with err until the duration is over.
func (w *writer) rejectWrites(err error, duration time.Duration) {
	for over := time.After(duration); ; {
		select {
		case each := <-w.queue:
			w.finish(each, err)
		case <-over:
			return
		}
	}
}
