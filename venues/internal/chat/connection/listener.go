package connection

import (
	"context"
	"slices"
	"sync"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/intake"
)

// listener receives one connection's messages.
type listener struct {
	*bot
	ctx     context.Context
	running sync.WaitGroup
	// slots and downloads are semaphores.
	slots, downloads chan struct{}

	mu sync.Mutex
	// current is nil while there is no live traffic. stop ends it.
	current *catchUp
	stop    context.CancelFunc
	// queue is in order of arrival.
	queue []*queued
	// outdated is closed and replaced by each reload.
	outdated chan struct{}
}

func (l *listener) Connected() {
	l.Intake.Connected(l.name)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.startCatchUp()
}

func (l *listener) refresh() {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.outdated)
	l.outdated = make(chan struct{})
	if l.current != nil {
		l.startCatchUp()
	}
}

// startCatchUp replaces the current catch-up. The caller holds the lock.
func (l *listener) startCatchUp() {
	if l.current != nil {
		l.stop()
	}
	ctx, stop := context.WithCancel(l.ctx)
	c := &catchUp{bot: l.bot}
	l.current, l.stop = c, stop
	l.running.Go(func() { c.run(ctx) })
}

func (l *listener) endCatchUp() {
	l.mu.Lock()
	if l.current != nil {
		l.stop()
		l.current = nil
	}
	l.mu.Unlock()
	l.running.Wait()
}

// handle reads a thread's backlog before its first live message. If that cannot be done now, the
// message is stored anyway, but leaves the cursor where the backlog begins.
func (l *listener) handle(ctx context.Context, m input) error {
	at := m.Location.On(string(l.platform))
	l.mu.Lock()
	c := l.current
	// After a crash, a new thread is found only if its scene's cursor has not passed its message.
	threadsWait := at.Thread == "" && slices.ContainsFunc(l.queue, func(q *queued) bool { return q.location.Scene == at.Scene && q.location != at })
	l.mu.Unlock()
	return l.receive(ctx, m, c != nil && c.caughtUp(ctx, at) && !threadsWait)
}

// caughtUp reads the scene first, since only that shows whether a thread that is new to us is behind.
func (c *catchUp) caughtUp(ctx context.Context, p adapters.Location) bool {
	if p.Thread != "" {
		if err := c.ensure(ctx, p.TopLevel()); err != nil && !adapters.IsPermanent(err) {
			return false
		}
	}
	return c.ensure(ctx, p) == nil
}

// mustRead reports whether caughtUp would ask the platform.
func (c *catchUp) mustRead(ctx context.Context, p adapters.Location) bool {
	if c.list(ctx) != nil {
		return false
	}
	scene, _ := c.isDue(p.TopLevel())
	thread, _ := c.isDue(p)
	return scene || thread
}

func (b *bot) receive(ctx context.Context, m input, movesCursor bool) error {
	m.Location.Platform = string(b.platform)
	received := intake.Message{Message: m.Message, Bot: b.name, MovesCursor: movesCursor, Hurried: m.hurried}
	if m.kind != "" {
		return b.Intake.Update(ctx, m.kind, received)
	}
	_, err := b.Intake.Receive(ctx, received)
	return err
}
