package connection

import (
	"context"
	"slices"

	"github.com/greenroom/greenroom/adapters"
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

// Deliver queues a message that would delay others: one with files to download, or one that must
// follow such a message. It handles any other at once.
func (l *listener) Deliver(ctx context.Context, m adapters.Message, ack func()) error {
	at := m.Location.On(string(l.platform))
	l.mu.Lock()
	// A message follows those of its thread, and the one that its thread starts from.
	var earlier *queued
	for _, q := range l.queue {
		if q.location == at || earlier == nil && q.location == at.TopLevel() && q.id == adapters.MessageID(at.Thread) {
			earlier = q
		}
	}
	l.mu.Unlock()
	if earlier == nil && len(m.Files) == 0 {
		err := l.handle(ctx, m)
		if err == nil {
			ack()
		}
		return err
	}

	l.slots <- struct{}{}
	q := &queued{at, m.ID, make(chan struct{})}
	l.mu.Lock()
	l.queue = append(l.queue, q)
	l.mu.Unlock()
	l.background.Go(func() {
		if earlier != nil {
			<-earlier.finished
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
func (l *listener) handleQueued(m adapters.Message) (stored bool) {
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
