package store

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"time"
)

// transact makes one attempt to store a group.
func (w *writer) transact(group []write) error {
	if w.lease != nil && isClosed(w.lease.lost) {
		return ErrLost
	}
	s := w.session
	if err := s.begin(); err != nil {
		return unavailable(err)
	}
	if err := w.apply(group); err != nil {
		_ = s.exec("ROLLBACK") // If it fails, the disconnect rolls back.
		if s.failed != nil && !s.dialect.isRefusal(s.failed) {
			return unavailable(s.failed)
		}
		return err
	}
	switch err := s.exec("COMMIT"); {
	case err == nil:
		return nil
	case w.lease == nil: // SQLite's answer cannot go missing.
		return unavailable(err)
	default:
		return w.resolve(err)
	}
}

func (w *writer) apply(group []write) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			w.log.Error("a write panicked", "panic", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("a write panicked: %v", cause)
		}
	}()
	tx := &Tx{w.session.db}
	for _, each := range group {
		err := each.change(tx)
		if err = cmp.Or(err, w.session.failed); err != nil {
			return err
		}
	}
	if w.lease == nil {
		return nil
	}
	// The fence comes last, so that a long write does not keep the lease from being renewed.
	w.commits++
	return w.lease.fence(tx.db, w.commits)
}

// resolve finds out what became of a COMMIT that ended in an error, and returns nil if it landed.
// For as long as the server cannot be asked, other writes are refused.
func (w *writer) resolve(cause error) error {
	for {
		switch landed, err := w.lease.landed(w.running, w.commits); {
		case landed:
			return nil
		case err == nil:
			return unavailable(cause)
		case errors.Is(err, ErrLost):
			return fmt.Errorf("%w: %w", ErrInDoubt, ErrLost)
		case w.running.Err() != nil:
			return fmt.Errorf("%w: %w", ErrInDoubt, ErrClosed)
		default:
			w.refuse(unavailable(err), w.term/50)
		}
	}
}

// refuse answers every write with err, for a while.
func (w *writer) refuse(err error, while time.Duration) {
	for over := time.After(while); ; {
		select {
		case each := <-w.queue:
			w.answer(each, err)
		case <-over:
			return
		}
	}
}
