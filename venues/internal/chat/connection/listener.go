package connection

import (
	"context"
	"sync"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/router"
)

// listener hears one connection.
type listener struct {
	*bot
	ctx     context.Context
	running sync.WaitGroup

	mu sync.Mutex
	// current is nil while there is no live traffic. stop ends it.
	current *catchUp
	stop    context.CancelFunc
}

func (l *listener) Connected() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.startCatchUp()
}

func (l *listener) refresh() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.current != nil {
		l.startCatchUp()
	}
}

// startCatchUp replaces the one that is going on. The caller holds the lock.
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

// Deliver reads a thread's backlog before its first live message. If that cannot be done now, the
// message is admitted all the same, but leaves the cursor where the backlog begins.
func (l *listener) Deliver(ctx context.Context, m adapters.Message) error {
	return l.admit(ctx, m, l.caughtUp(ctx, m.Location.On(string(l.platform))))
}

// caughtUp reads the scene first, since only that shows whether a thread that is new to us is behind.
func (l *listener) caughtUp(ctx context.Context, p adapters.Location) bool {
	l.mu.Lock()
	c := l.current
	l.mu.Unlock()
	if c == nil {
		return false
	}
	if p.Thread != "" {
		if err := c.ensure(ctx, adapters.Location{Platform: p.Platform, Scene: p.Scene}); err != nil && !isPermanent(err) {
			return false
		}
	}
	return c.ensure(ctx, p) == nil
}

func (b *bot) admit(ctx context.Context, m adapters.Message, movesCursor bool) error {
	_, err := b.Router.Admit(ctx, router.Incoming{Message: m, Platform: b.platform, Bot: b.name, MovesCursor: movesCursor})
	return err
}
