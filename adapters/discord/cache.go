package discord

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"
)

const (
	cacheSize = 1024
	cacheTTL  = 5 * time.Minute
)

func newLRU[K comparable, V any]() *lru.Cache[K, V] {
	c, _ := lru.New[K, V](cacheSize) // It fails only if the size is not positive.
	return c
}

// cache loads values on demand and keeps them for cacheTTL. It checks expiry itself, because
// lru's expirable cache starts a goroutine that cannot be stopped.
type cache[K comparable, V any] struct{ *lru.Cache[K, *cacheEntry[V]] }

type cacheEntry[V any] struct {
	lock    *semaphore.Weighted
	value   V
	expires time.Time
}

func newCache[K comparable, V any]() cache[K, V] { return cache[K, V]{newLRU[K, *cacheEntry[V]]()} }

// get returns the key's value, and loads it if it is missing, expired or stale; isStale may be nil.
// Callers with the same key share one successful load. Other keys do not wait for it.
func (c cache[K, V]) get(ctx context.Context, key K, isStale func(V) bool, load func() (V, error)) (value V, err error) {
	e, ok := c.Get(key)
	if !ok {
		e = &cacheEntry[V]{lock: semaphore.NewWeighted(1)}
		if other, ok, _ := c.PeekOrAdd(key, e); ok {
			e = other
		}
	}
	if err := e.lock.Acquire(ctx, 1); err != nil {
		return value, err
	}
	defer e.lock.Release(1)
	if time.Now().Before(e.expires) && (isStale == nil || !isStale(e.value)) {
		return e.value, nil
	}
	e.expires = time.Time{}
	if e.value, err = load(); err == nil {
		e.expires = time.Now().Add(cacheTTL)
	}
	return e.value, err
}
