// Package await lets a test wait for a state of a fake, without polling or sleeping.
package await

import (
	"context"
	"sync"
)

// Changes wakes its waiters each time its owner announces a change. Its zero value is ready.
type Changes struct {
	mu sync.Mutex
	// next is closed at the next change. It is nil while nobody waits.
	next chan struct{}
}

// Announce makes every Await check its condition again.
func (c *Changes) Announce() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.next != nil {
		close(c.next)
		c.next = nil
	}
}

// Await returns once done is true, which it checks now and after each change, or with ctx's error.
// It holds no lock while it calls done.
func (c *Changes) Await(ctx context.Context, done func() bool) error {
	for {
		changed := c.nextChange()
		if done() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *Changes) nextChange() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.next == nil {
		c.next = make(chan struct{})
	}
	return c.next
}
