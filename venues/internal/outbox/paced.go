package outbox

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// Pace is a destination's limit on writes, which all its queues share.
type Pace interface {
	// Next returns the earliest time for another write.
	Next(now time.Time) time.Time
	// Wrote counts a write, whatever its result.
	Wrote(now time.Time)
	// Pause stops all writes after a rate limit, and returns for how long.
	Pause(retryAfter time.Duration) time.Duration
	// TimeFor estimates how long so many writes take.
	TimeFor(writes int, now time.Time) time.Duration
}

// Paced makes one call at a time, for all queues together, as fast as its Pace allows.
type Paced struct {
	worker
	goesFirst func(queue string) bool
	wake      chan struct{}
	direct    chan func()
	retries   map[string]retryState // Only Run uses it.

	mu sync.Mutex
	// idle is closed, and replaced, whenever Run finds nothing to send.
	idle chan struct{}
}

// NewPaced returns a worker that sends nothing until Run. It serves the queues that goesFirst names,
// then those with an urgent item, then the oldest.
func NewPaced(o Options, pace Pace, goesFirst func(queue string) bool) *Paced {
	return &Paced{
		worker: worker{o, pace}, goesFirst: goesFirst, retries: map[string]retryState{},
		wake: make(chan struct{}, 1), direct: make(chan func()), idle: make(chan struct{}),
	}
}

// Run sends items until ctx ends.
func (p *Paced) Run(ctx context.Context) {
	for ctx.Err() == nil {
		var queues []store.Queue
		if p.retry(ctx, func() (err error) {
			queues, err = p.Store.Queues(ctx, p.Destination)
			return err
		}) != nil {
			return
		}
		now := time.Now()
		if len(queues) == 0 {
			p.mu.Lock()
			close(p.idle)
			p.idle = make(chan struct{})
			p.mu.Unlock()
			p.wait(ctx, nil)
		} else if next := p.pace.Next(now); next.After(now) {
			sleep(ctx, next.Sub(now)) // Nothing new could go sooner, and each Wake would read the whole backlog.
		} else if q := p.choose(queues, now); p.retries[q.Name].due.After(now) {
			p.wait(ctx, time.After(p.retries[q.Name].due.Sub(now)))
		} else {
			p.serve(ctx, q.Name, max(now.Sub(q.Since), p.pace.TimeFor(p.countReady(queues, now), now)))
		}
	}
}

// serve makes one attempt, and then one direct write if any is waiting.
func (p *Paced) serve(ctx context.Context, queue string, backlog time.Duration) {
	state := p.retries[queue]
	if _, err := p.attempt(ctx, queue, &state, backlog); err != nil {
		return
	}
	if p.retries[queue] = state; state.due.IsZero() {
		delete(p.retries, queue)
	}
	select {
	case write := <-p.direct:
		write()
	default:
	}
}

func (p *Paced) wait(ctx context.Context, timer <-chan time.Time) {
	select {
	case write := <-p.direct:
		write()
	case <-timer:
	case <-p.wake:
	case <-ctx.Done():
	}
}

// choose returns the queue to serve next. One that has failed has no priority, and counts as queued
// when its backoff ends: however many are stuck, they cannot use up the writes of the others.
func (p *Paced) choose(queues []store.Queue, now time.Time) store.Queue {
	dueFrom := func(q store.Queue, t time.Time) time.Time {
		if due := p.retries[q.Name].due; due.After(t) {
			return due
		}
		return t
	}
	rank := func(q store.Queue) int {
		switch healthy := p.retries[q.Name].failures == 0; {
		case healthy && p.goesFirst(q.Name):
			return 0
		case healthy && q.Urgent:
			return 1
		default:
			return 2
		}
	}
	return slices.MinFunc(queues, func(a, b store.Queue) int {
		return cmp.Or(dueFrom(a, now).Compare(dueFrom(b, now)), cmp.Compare(rank(a), rank(b)), dueFrom(a, a.Since).Compare(dueFrom(b, b.Since)))
	})
}

// countReady counts the items that wait for nothing but the pace.
func (p *Paced) countReady(queues []store.Queue, now time.Time) (items int) {
	for _, q := range queues {
		if !p.retries[q.Name].due.After(now) {
			items += q.Items
		}
	}
	return items
}

// Write makes one direct write, which cannot wait in the outbox because it depends on what was just
// read. It keeps the pace of all other writes, and alternates with them.
func (p *Paced) Write(ctx context.Context, write func() error) error {
	done := make(chan error, 1)
	select {
	case p.direct <- func() { done <- p.writeNow(ctx, write) }:
		return <-done
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *Paced) writeNow(ctx context.Context, write func() error) error {
	sleep(ctx, time.Until(p.pace.Next(time.Now())))
	if err := cmp.Or(ctx.Err(), p.Store.Held(ctx)); err != nil {
		return err
	}
	err := write()
	p.pace.Wrote(time.Now())
	if limit, ok := errors.AsType[*adapters.RateLimitError](err); ok {
		p.pace.Pause(limit.RetryAfter)
	}
	return err
}

// Wake tells the worker of a commit that enqueued or retried items. It never blocks.
func (p *Paced) Wake() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// Flush waits until Run has delivered or given up every item, or returns ctx's error.
func (p *Paced) Flush(ctx context.Context) error {
	for {
		p.mu.Lock()
		idle := p.idle
		p.mu.Unlock()
		if queues, err := p.Store.Queues(ctx, p.Destination); err == nil && len(queues) == 0 {
			return nil
		}
		p.Wake()
		select {
		case <-idle:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
