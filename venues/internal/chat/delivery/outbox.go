// Package delivery delivers posts to chat platforms: each once, and in order within its thread.
package delivery

import (
	"context"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/watch"
)

// Options are what an Outbox works with.
type Options struct {
	Store     *store.Store
	Endpoints []config.Endpoint
	// Chats holds a connection for each endpoint that has a token.
	Chats map[config.EndpointName]adapters.Chat
	// Posted hears the id of a sandbox venue that has a new post.
	Posted *watch.Hub[string]
	Logger *slog.Logger
}

// Outbox runs one courier for each thread that has something to send, so a stuck thread holds up no other.
type Outbox struct {
	Options

	ctx      context.Context
	abort    context.CancelFunc
	couriers sync.WaitGroup

	mu sync.Mutex
	// lines has the lines with a courier; true means that more has come since it last looked.
	lines  map[string]bool
	closed bool
	// turns holds, for each endpoint that is over a rate limit in a scene, the last turn given out.
	turns map[voice]time.Time

	// explained holds each trouble that its room has been told of.
	explained sync.Map
}

// New returns an outbox that sends what it is given from now on. Resume takes up what was stored earlier.
func New(o Options) *Outbox {
	ctx, abort := context.WithCancel(context.Background())
	return &Outbox{Options: o, ctx: ctx, abort: abort, lines: map[string]bool{}, turns: map[voice]time.Time{}}
}

// Resume takes up every line that has something to send.
func (o *Outbox) Resume(ctx context.Context) error {
	lines, err := o.Store.Queues(ctx, store.Chat)
	for _, line := range lines {
		o.wake(line.Name)
	}
	return err
}

// Drain lets the couriers finish until ctx ends, then stops them. What is left stays stored.
func (o *Outbox) Drain(ctx context.Context) {
	o.mu.Lock()
	o.closed = true
	o.mu.Unlock()
	defer o.abort()
	defer context.AfterFunc(ctx, o.abort)()
	o.couriers.Wait()
}

func (o *Outbox) wake(line string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if _, running := o.lines[line]; running {
		o.lines[line] = true
	} else if !o.closed {
		o.lines[line] = false
		o.couriers.Go(func() { o.carry(line) })
	}
}

// carry delivers a line's parcels until it has none.
func (o *Outbox) carry(line string) {
	retry := &backoff.ExponentialBackOff{InitialInterval: settleTime, Multiplier: 1.5, MaxInterval: 10 * time.Second}
	for o.ctx.Err() == nil {
		next, err := o.Store.NextItems(o.ctx, store.Chat, line, 1)
		if err == nil && len(next) == 0 {
			if o.retire(line) {
				return
			}
			continue
		}
		if err == nil {
			err = o.deliver(next[0], retry)
		}
		if err != nil && o.ctx.Err() == nil {
			o.Logger.Warn("the outbox cannot use the database", "line", line, "error", err)
			o.sleep(time.Second)
		}
	}
}

// retire ends a line's courier, unless more has come since it last looked.
func (o *Outbox) retire(line string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.lines[line] {
		o.lines[line] = false
		return false
	}
	delete(o.lines, line)
	return true
}

type voice struct {
	endpoint string
	scene    adapters.SceneID
}

// nextTurn returns how long a post that met a rate limit waits. Slack's limit is for a whole channel,
// so its threads are given turns, where otherwise all would wake together and all but one fail again.
func (o *Outbox) nextTurn(route Route, endpoint string, retryAfter time.Duration) time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	now, key := time.Now(), voice{endpoint, route.Scene}
	maps.DeleteFunc(o.turns, func(_ voice, turn time.Time) bool { return turn.Before(now) })
	wait := retryAfter
	if last, taken := o.turns[key]; taken && route.Platform == string(config.Slack) {
		wait = max(wait, last.Sub(now)+min(retryAfter, time.Second))
	}
	o.turns[key] = now.Add(wait)
	return wait
}

func (o *Outbox) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-o.ctx.Done():
	}
}

func (o *Outbox) endpoint(name string) (config.Endpoint, bool) {
	for _, e := range o.Endpoints {
		if string(e.Name) == name {
			return e, true
		}
	}
	return config.Endpoint{}, false
}

func (o *Outbox) anyChat(platform string) adapters.Chat {
	for _, e := range o.Endpoints {
		if string(e.Platform) == platform {
			return o.Chats[e.Bot()]
		}
	}
	return nil
}
