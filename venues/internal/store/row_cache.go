package store

import (
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const cachedRows = 2048

// rowCache holds small rows that every request reads. A write that changes one sets it or clears the
// cache, with Tx.onCommit.
type rowCache[K comparable, V any] struct {
	mu    sync.Mutex
	byKey *simplelru.LRU[K, V]
	// version counts the writes.
	version int
}

// get returns the cached value, or else what read returns. It keeps that, unless a write may have changed it meanwhile.
func (c *rowCache[K, V]) get(key K, read func() (V, error)) (V, error) {
	c.mu.Lock()
	value, found := c.rows().Get(key)
	version := c.version
	c.mu.Unlock()
	if found {
		return value, nil
	}
	value, err := read()
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil && c.version == version {
		c.rows().Add(key, value)
	}
	return value, err
}

func (c *rowCache[K, V]) set(key K, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.version++
	c.rows().Add(key, value)
}

func (c *rowCache[K, V]) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.version++
	c.byKey = nil
}

func (c *rowCache[K, V]) rows() *simplelru.LRU[K, V] {
	if c.byKey == nil {
		c.byKey, _ = simplelru.NewLRU[K, V](cachedRows, nil) // Only a size below one fails.
	}
	return c.byKey
}
