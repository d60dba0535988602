package outbox

import (
	"context"
	"sync"
	"time"
)

// Parallel runs a goroutine for each queue that has items, so a stuck queue delays no other.
type Parallel struct {
	worker
	ctx     context.Context
	abort   context.CancelFunc
	running sync.WaitGroup

	mu sync.Mutex
	// active has the queues with a goroutine; true means that more has come since it last looked.
	active map[string]bool
	closed bool
}

// NewParallel returns a worker that sends the queues that Wake or Resume give it.
func NewParallel(o Options) *Parallel {
	ctx, abort := context.WithCancel(context.Background())
	return &Parallel{worker: worker{Options: o}, ctx: ctx, abort: abort, active: map[string]bool{}}
}

// Resume wakes every queue that has items to send.
func (p *Parallel) Resume(ctx context.Context) error {
	queues, err := p.Store.Queues(ctx, p.Destination)
	for _, q := range queues {
		p.Wake(q.Name)
	}
	return err
}

// Wake tells the worker of a commit that added to a queue. It never blocks.
func (p *Parallel) Wake(queue string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, running := p.active[queue]; running {
		p.active[queue] = true
	} else if !p.closed {
		p.active[queue] = false
		p.running.Go(func() { p.run(queue) })
	}
}

// Busy reports whether a queue has items that are being sent, or that wait for another attempt.
func (p *Parallel) Busy(queue string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, running := p.active[queue]
	return running
}

// Drain lets the queues empty until ctx ends, then stops. What is left stays stored.
func (p *Parallel) Drain(ctx context.Context) {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	defer p.abort()
	defer context.AfterFunc(ctx, p.abort)()
	p.running.Wait()
}

func (p *Parallel) run(queue string) {
	var state retryState
	for sleep(p.ctx, time.Until(state.due)) {
		if found, err := p.attempt(p.ctx, queue, &state, 0); err != nil || !found && p.deactivate(queue) {
			return
		}
	}
}

// deactivate forgets an empty queue, unless more has come since its goroutine last looked.
func (p *Parallel) deactivate(queue string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.active[queue] {
		p.active[queue] = false
		return false
	}
	delete(p.active, queue)
	return true
}
