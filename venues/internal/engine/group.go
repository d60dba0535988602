package engine

import "sync"

// group is a sync.WaitGroup that can be closed to new goroutines.
type group struct {
	mu      sync.Mutex
	closed  bool
	running sync.WaitGroup
}

// add counts one goroutine until done is called. It returns false if the group is closed.
func (g *group) add() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.closed {
		g.running.Add(1)
	}
	return !g.closed
}

func (g *group) done() { g.running.Done() }

// start runs work in a goroutine, unless the group is closed.
func (g *group) start(work func()) {
	if g.add() {
		go func() {
			defer g.done()
			work()
		}()
	}
}

func (g *group) closeAndWait() {
	g.mu.Lock()
	g.closed = true
	g.mu.Unlock()
	g.running.Wait()
}
