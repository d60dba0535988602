// Package keyed locks one thing among many, and keeps nothing for those that are not locked.
package keyed

import "sync"

// Mutex is a lock for each key. Its zero value is ready.
type Mutex[K comparable] struct {
	mu    sync.Mutex
	locks map[K]*lock
}

type lock struct {
	// held is a channel, since a fake clock stands still while a goroutine waits for a sync.Mutex.
	held  chan struct{}
	users int
}

// Lock waits for the key's lock, and returns the function that releases it.
func (m *Mutex[K]) Lock(key K) (unlock func()) {
	m.mu.Lock()
	if m.locks == nil {
		m.locks = map[K]*lock{}
	}
	l := m.locks[key]
	if l == nil {
		l = &lock{held: make(chan struct{}, 1)}
		m.locks[key] = l
	}
	l.users++
	m.mu.Unlock()

	l.held <- struct{}{}
	return func() {
		<-l.held
		m.mu.Lock()
		defer m.mu.Unlock()
		if l.users--; l.users == 0 {
			delete(m.locks, key)
		}
	}
}
