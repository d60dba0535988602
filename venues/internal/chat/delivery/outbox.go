// Package delivery delivers posts to chat platforms: each once, and in order within its thread.
//
// A post is stored as Markdown. The first attempt renders it into parts, one for each platform message,
// and stores those with the Sending mark, so that every later attempt sends and looks for the same text.
package delivery

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/chat/bots"
	"github.com/greenroom/greenroom/venues/internal/chat/pacing"
	"github.com/greenroom/greenroom/venues/internal/keyed"
	"github.com/greenroom/greenroom/venues/internal/outbox"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/watch"
)

// Options configure an Outbox.
type Options struct {
	Store *store.Store
	Bots  *bots.Set
	// Posted is notified with the id of a sandbox venue that has a new or edited post.
	Posted *watch.Hub[string]
	// TellAdmins, if set, gets the details of a problem that a room is told of. It must not block.
	TellAdmins func(venue, topic, text string)
	Logger     *slog.Logger
}

// Outbox delivers posts. Each thread is a queue, so a stuck thread delays no other.
type Outbox struct {
	Options
	worker *outbox.Parallel

	mu sync.Mutex
	// slots holds the last slot given out to each endpoint that is over a rate limit in a scene.
	slots map[sceneEndpoint]time.Time
	// explained holds each sceneEndpoint whose scene has been told that the endpoint cannot post.
	explained sync.Map

	pacer pacing.Pacer
	// editing is locked by a post's key, so that an edit which is not stored cannot overtake one that is.
	editing keyed.Mutex[string]
	// shown holds what the messages of live posts read now, to save edits that would change nothing.
	shown *lru.Cache[shownKey, part]
}

type sceneEndpoint struct {
	scene    adapters.Location
	endpoint string
}

// New returns an outbox that sends what it is given from now on.
func New(opts Options) *Outbox {
	o := &Outbox{Options: opts, slots: map[sceneEndpoint]time.Time{}}
	o.shown, _ = lru.New[shownKey, part](1024) // Only a size below one fails.
	o.worker = outbox.NewParallel(outbox.Options{
		Store: o.Store, Destination: store.Chat, Name: "the chat", Send: o.send, Logger: o.Logger,
		Backoff: backoff.ExponentialBackOff{InitialInterval: findDelay, Multiplier: 1.5, MaxInterval: 10 * time.Second},
	})
	return o
}

// Dispatch starts the delivery of a batch that has been committed.
func (o *Outbox) Dispatch(b Batch) {
	for _, p := range b.sandbox {
		o.Posted.Notify(p.Venue)
	}
	for _, item := range b.items {
		o.worker.Wake(item.Queue)
	}
}

// Resume starts the delivery of what was stored earlier, or has been retried.
func (o *Outbox) Resume(ctx context.Context) error { return o.worker.Resume(ctx) }

// Drain delivers until nothing is left or ctx ends. What is left stays stored.
func (o *Outbox) Drain(ctx context.Context) { o.worker.Drain(ctx) }

// nextSlot returns how long a post that met a rate limit waits. If the limit is for a whole channel,
// its threads get slots: otherwise all would retry together, and all but one fail again.
func (o *Outbox) nextSlot(key sceneEndpoint, retryAfter time.Duration) time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	now, wait := time.Now(), retryAfter
	maps.DeleteFunc(o.slots, func(_ sceneEndpoint, slot time.Time) bool { return slot.Before(now) })
	if last, taken := o.slots[key]; taken && adapters.PlatformNamed(key.scene.Platform).SceneRateLimit {
		wait = max(wait, last.Sub(now)+min(retryAfter, time.Second))
	}
	o.slots[key] = now.Add(wait)
	return wait
}

// endpoint returns the first endpoint of a platform that has the name or, if that is empty, any name.
func (o *Outbox) endpoint(platform, name string) (bots.Endpoint, bool) {
	all := o.Bots.All()
	i := slices.IndexFunc(all, func(e bots.Endpoint) bool {
		return string(e.Platform) == platform && (name == "" || string(e.Name) == name)
	})
	if i < 0 {
		return bots.Endpoint{}, false
	}
	return all[i], true
}
