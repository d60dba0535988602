package engine

import (
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// park stops running an engagement that hit a bug, so that it harms no other.
// The next start tries it again. The caller holds its lock.
func (e *Engine) park(in *instance, cause error) {
	if in.removed {
		return
	}
	e.remove(in)
	e.logParked(in.id, cause)
	e.background.start(func() {
		if err := e.retry(in.id, func() error { return e.markParked(in.id, in.state.Load(), cause) }); err != nil {
			e.Logger.Error("a parked engagement could not be marked", "engagement", in.id, "error", err)
		}
	})
}

func (e *Engine) lockAndPark(in *instance, cause error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	e.park(in, cause)
}

func (e *Engine) logParked(id event.EngagementID, cause error) {
	var stack []byte
	if p, panicked := errors.AsType[*PanicError](cause); panicked {
		stack = p.stack
	}
	e.Logger.Error("an engagement is parked", "engagement", id, "error", cause, "stack", string(stack))
}

// markParked stores that an engagement is parked and, unless s is nil, tells its room.
func (e *Engine) markParked(id event.EngagementID, s *engagement.State, cause error) error {
	now := time.Now()
	var notices []delivery.Post
	if s != nil {
		const text = "I paused this request because of an internal error, and will retry it when I restart. If it cannot wait, ask again."
		notices = append(parkedEdits(s), NoticeIn(s, fmt.Sprint(id, "/parked/", now.UnixNano()), text))
		defer e.notify(s.Venue)
		defer e.TellAdmins(s.Venue, "parked", fmt.Sprintf("A request is parked after an internal error, until the next start. %s", howToTrace(id)))
	}
	reason := e.settings.Load().runner.Mask.Text(cause.Error())
	return e.Begin(now).Commit(e.ctx, func(tx *store.Tx) error { return tx.SetParked(id, reason) }, notices...)
}

// PanicError is a recovered panic.
type PanicError struct {
	value any
	stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprint("panic: ", e.value) }

// CatchPanic runs f, and returns its panic as a *PanicError.
func CatchPanic(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = &PanicError{p, debug.Stack()}
		}
	}()
	return f()
}
