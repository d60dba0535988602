package discord

import (
	"context"
	"sync"
	"time"
)

const (
	cacheSize = 1024
	cacheLife = 5 * time.Minute
)

// cache keeps a bounded number of answers for a while. Callers that want the same key share one
// load; other keys do not wait for it. The zero cache is empty.
type cache[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]*entry[V]
}

type entry[V any] struct {
	expires time.Time
	// loaded is closed once value and ok are set.
	loaded chan struct{}
	value  V
	ok     bool
}

func (c *cache[K, V]) get(ctx context.Context, key K, load func() (V, error)) (value V, err error) {
	for {
		e, isNew := c.claim(key)
		if isNew {
			value, err = load()
			if e.value, e.ok = value, err == nil; !e.ok {
				c.forget(key)
			}
			close(e.loaded)
			return value, err
		}
		select {
		case <-e.loaded:
			if e.ok {
				return e.value, nil
			}
		case <-ctx.Done():
			return value, ctx.Err()
		}
	}
}

func (c *cache[K, V]) claim(key K) (e *entry[V], isNew bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.entries[key]; e != nil && time.Now().Before(e.expires) {
		return e, false
	}
	if c.entries == nil || len(c.entries) >= cacheSize {
		c.entries = map[K]*entry[V]{}
	}
	e = &entry[V]{expires: time.Now().Add(cacheLife), loaded: make(chan struct{})}
	c.entries[key] = e
	return e, true
}

// peek returns the key's value if it is loaded, however old, or else the zero value.
func (c *cache[K, V]) peek(key K) (value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.entries[key]; e != nil {
		select {
		case <-e.loaded:
			return e.value
		default:
		}
	}
	return value
}

// put replaces the key's value.
func (c *cache[K, V]) put(key K, value V) {
	c.forget(key)
	if e, isNew := c.claim(key); isNew {
		e.value, e.ok = value, true
		close(e.loaded)
	}
}

func (c *cache[K, V]) forget(key K) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.entries, key)
}

// forgetIf forgets the key if its value is loaded and stale. Of several callers who find the same
// value stale, only the first causes a new load.
func (c *cache[K, V]) forgetIf(key K, stale func(V) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	if e == nil {
		return
	}
	select {
	case <-e.loaded:
		if stale(e.value) {
			delete(c.entries, key)
		}
	default:
	}
}
