package connection

import (
	"context"
	"errors"
	"slices"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/intake"
)

const (
	// maxQueued messages of one connection may wait. With more, the connection itself waits.
	maxQueued = 1000
	// maxDownloads bounds the memory that one connection's files take.
	maxDownloads = 8
)

// queued is a message that is handled in the background.
type queued struct {
	location adapters.Location
	id       adapters.MessageID
	finished chan struct{}
}

// input is a person's message or, with a kind, an update.
type input struct {
	adapters.Message
	kind adapters.UpdateKind
	// hurried is set on the connection's own goroutine.
	hurried bool
}

func (l *listener) Deliver(ctx context.Context, m adapters.Message, ack func()) error {
	return l.take(ctx, input{Message: m}, ack)
}

func (l *listener) Update(ctx context.Context, kind adapters.UpdateKind, m adapters.Message, ack func()) error {
	return l.take(ctx, input{Message: m, kind: kind}, ack)
}

// take queues an input that would delay others: one that needs its files, its context or its thread's
// backlog from the platform, or one that must follow such an input. It handles any other at once.
func (l *listener) take(ctx context.Context, m input, ack func()) error {
	at := m.Location.On(string(l.platform))
	l.mu.Lock()
	// An input follows those of its thread, the message that its thread starts from, and the one that it changes.
	var earlier []*queued
	for _, q := range l.queue {
		if q.location == at || q.location.Scene == at.Scene && (q.id == m.ID || q.id == adapters.MessageID(at.Thread)) {
			earlier = append(earlier, q)
		}
	}
	c := l.current
	l.mu.Unlock()
	if m.hurried = len(earlier) == 0 && len(m.Files) == 0 && (c == nil || !c.mustRead(ctx, at)); m.hurried {
		err := l.handle(ctx, m)
		if err == nil {
			ack()
		}
		if m.hurried = false; !errors.Is(err, intake.ErrMustFetch) {
			return err
		}
	}

	l.slots <- struct{}{}
	q := &queued{at, m.ID, make(chan struct{})}
	l.mu.Lock()
	l.queue = append(l.queue, q)
	l.mu.Unlock()
	l.background.Go(func() {
		for _, other := range earlier {
			<-other.finished
		}
		if l.handleQueued(m) {
			ack()
		}
		l.mu.Lock()
		l.queue = slices.DeleteFunc(l.queue, func(other *queued) bool { return other == q })
		l.mu.Unlock()
		close(q.finished)
		<-l.slots
	})
	return nil
}

// handleQueued retries until the message is stored, since Listen can no longer report an error.
// It returns false if the gateway stops first. Catching up then finds the message.
func (l *listener) handleQueued(m input) (stored bool) {
	if len(m.Files) > 0 {
		l.downloads <- struct{}{}
		defer func() { <-l.downloads }()
	}
	for retry := newBackOff(); l.ctx.Err() == nil; sleep(l.ctx, retry.NextBackOff()) {
		err := l.handle(l.ctx, m)
		if err == nil {
			return true
		}
		if l.ctx.Err() == nil {
			l.log.Warn("a message could not be stored; retrying", "message", m.ID, "error", err)
		}
	}
	return false
}
