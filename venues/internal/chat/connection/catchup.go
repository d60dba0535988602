package connection

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// eagerThreads is how many of the most recently used threads are read at once on connecting.
// Any other is read when someone next writes there.
const eagerThreads = 200

// refusalTTL is how long a refusal to show a thread is remembered. A bot is often let into its
// channel only after the gateway has started.
const refusalTTL = time.Minute

// refusal is a platform's permanent error for reading a thread. The zero value is none.
type refusal struct {
	err error
	at  time.Time
}

// catchUp is what one bot has to read after it connects.
type catchUp struct {
	*bot

	mu sync.Mutex
	// behind holds the threads that are still to be read, with the platform's refusal if it gave one.
	// It is nil until they are listed.
	behind map[adapters.Location]refusal
	// conversations are the venues' own; threads are the others, the most recently used first.
	conversations, threads []adapters.Location
	// active are the threads that the platform says have new messages.
	active []adapters.Location
}

// run reads all that is behind, and retries after transient errors.
func (c *catchUp) run(ctx context.Context) {
	retry := newBackOff()
	for up := false; ctx.Err() == nil; {
		err := c.list(ctx)
		if err == nil {
			err = c.ensureAll(ctx, slices.Values(c.conversations))
			if !up && ctx.Err() == nil {
				up = true
				c.report(Status{Up: true})
				c.log.Info("the endpoint is connected")
			}
			err = errors.Join(err, c.ensureAll(ctx, c.eager))
		}
		if err == nil || ctx.Err() != nil {
			return
		}
		c.log.Warn("catching up is delayed", "error", err)
		sleep(ctx, waitAfter(err, retry))
	}
}

// eager yields the threads that are read on connecting. Those with new messages go first, whenever they
// are found: reading a direct chat may show more.
func (c *catchUp) eager(yield func(adapters.Location) bool) {
	recent := c.threads[:min(len(c.threads), eagerThreads)]
	for taken := 0; ; {
		c.mu.Lock()
		next := c.active[taken:]
		c.mu.Unlock()
		switch {
		case len(next) > 0:
			taken++
		case len(recent) > 0:
			next, recent = recent, recent[1:]
		default:
			return
		}
		if !yield(next[0]) {
			return
		}
	}
}

// ensureAll returns the first transient error. A thread that fails holds up no other, but a rate
// limit stops them all.
func (c *catchUp) ensureAll(ctx context.Context, locations iter.Seq[adapters.Location]) (failure error) {
	for p := range locations {
		err := c.ensure(ctx, p)
		if _, limited := errors.AsType[*adapters.RateLimitError](err); limited || ctx.Err() != nil {
			return err
		}
		if failure == nil && !adapters.IsPermanent(err) {
			failure = err
		}
	}
	return failure
}

func (c *catchUp) list(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.behind != nil {
		return nil
	}
	cursors, err := c.Store.Cursors(ctx, string(c.platform), time.Time{})
	if err != nil {
		return err
	}
	for _, v := range c.Engine.Roster().ByID {
		if v.Location.Scene != config.AnyScene && slices.Contains(v.Bots, c.name) {
			c.conversations = append(c.conversations, v.Location)
		}
	}
	c.behind = map[adapters.Location]refusal{}
	for _, cursor := range cursors {
		if c.serves(cursor) && !slices.Contains(c.conversations, cursor.Location) {
			c.threads = append(c.threads, cursor.Location)
		}
	}
	for _, p := range slices.Concat(c.conversations, c.threads) {
		c.behind[p] = refusal{}
	}
	return nil
}

// serves reports whether a thread belongs to a venue that the bot receives for.
func (c *catchUp) serves(cursor store.Cursor) bool {
	return (cursor.Bot == "" || cursor.Bot == string(c.name)) && c.Engine.Roster().VenueAt(cursor.Location, c.name, cursor.Bot != "") != nil
}

// ensure returns nil once the thread has no backlog left.
func (c *catchUp) ensure(ctx context.Context, p adapters.Location) error {
	if err := c.list(ctx); err != nil {
		return err
	}
	if due, err := c.isDue(p); !due {
		return err
	}
	defer c.reading.Lock(p)()
	if due, err := c.isDue(p); !due {
		return err
	}
	err := c.read(ctx, p)

	c.mu.Lock()
	defer c.mu.Unlock()
	if adapters.IsPermanent(err) {
		c.log.Warn("a channel or thread cannot be read, so what is written there during downtime is missed", "thread", p, "error", err)
		c.behind[p] = refusal{err, time.Now()}
	} else if err == nil {
		delete(c.behind, p)
		c.unread.Delete(p)
	}
	return err
}

// isDue reports whether a thread is to be read now. If it is still behind, the error says why.
func (c *catchUp) isDue(p adapters.Location) (bool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	last, behind := c.behind[p]
	_, unread := c.unread.Load(p)
	return (behind || unread) && time.Since(last.at) >= refusalTTL, last.err
}
