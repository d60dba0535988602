package chattest

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/await"
)

// Recorder is a Listener on one running call of Listen. It fails the test if it is called twice at
// once, or is given a message before Connected.
type Recorder struct {
	tb      testing.TB
	ctx     context.Context
	store   func(adapters.Message) error
	stop    context.CancelFunc
	inCall  atomic.Bool
	changes await.Changes

	mu           sync.Mutex
	connections  int
	received     []adapters.Message
	updates      []Update
	interactions []adapters.Interaction
	ended        bool
	err          error
}

// Listen starts listening, and returns once the adapter has connected or given up. If store is
// not nil, it decides what Deliver returns. Listening stops with the test.
func Listen(tb testing.TB, chat adapters.Chat, store func(adapters.Message) error) *Recorder {
	tb.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), testTimeout)
	listening, stop := context.WithCancel(ctx)
	e := &Recorder{tb: tb, ctx: ctx, store: store, stop: stop}
	tb.Cleanup(func() {
		defer cancel()
		_ = e.Stop()
	})
	go func() {
		err := chat.Listen(listening, e)
		e.update(func() { e.ended, e.err = true, err })
	}()
	e.await("a connection", func() bool { return e.connections > 0 || e.ended })
	return e
}

// Connected implements adapters.Listener.
func (e *Recorder) Connected() {
	defer e.enter()()
	e.update(func() { e.connections++ })
}

// Deliver implements adapters.Listener.
func (e *Recorder) Deliver(_ context.Context, m adapters.Message, ack func()) error {
	defer e.enter()()
	if e.Connections() == 0 {
		e.tb.Errorf("message %s was delivered before Connected", m.ID)
	}
	if e.store != nil {
		if err := e.store(m); err != nil {
			return err
		}
	}
	e.update(func() { e.received = append(e.received, m) })
	ack()
	return nil
}

// Update is one call of a Listener's Update.
type Update struct {
	Kind adapters.UpdateKind
	adapters.Message
}

// Update implements adapters.Listener.
func (e *Recorder) Update(_ context.Context, kind adapters.UpdateKind, m adapters.Message, ack func()) error {
	defer e.enter()()
	e.update(func() { e.updates = append(e.updates, Update{kind, m}) })
	ack()
	return nil
}

// Updates returns those so far.
func (e *Recorder) Updates() []Update {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.updates)
}

// Interact implements adapters.InteractionListener. It replies "got" and the button or command.
func (e *Recorder) Interact(_ context.Context, i adapters.Interaction) string {
	e.update(func() { e.interactions = append(e.interactions, i) })
	return "got " + i.Button + i.Command
}

// Interactions returns those so far.
func (e *Recorder) Interactions() []adapters.Interaction {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.interactions)
}

// Connections counts the calls of Connected.
func (e *Recorder) Connections() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.connections
}

// Until waits for a message, and returns all that was stored up to its first copy, inclusive.
func (e *Recorder) Until(id adapters.MessageID) (received []adapters.Message) {
	e.tb.Helper()
	e.await("message "+string(id), func() bool {
		i := slices.IndexFunc(e.received, func(m adapters.Message) bool { return m.ID == id })
		received = slices.Clone(e.received[:i+1])
		return i >= 0
	})
	return received
}

// Hear waits for a message, and returns it.
func (e *Recorder) Hear(id adapters.MessageID) adapters.Message {
	e.tb.Helper()
	received := e.Until(id)
	return received[len(received)-1]
}

// Wait returns what Listen returned.
func (e *Recorder) Wait() error {
	e.tb.Helper()
	e.await("Listen to return", func() bool { return e.ended })
	return e.err
}

// Stop ends Listen's context, and returns what Listen returned.
func (e *Recorder) Stop() error {
	e.tb.Helper()
	e.stop()
	return e.Wait()
}

func (e *Recorder) enter() (leave func()) {
	if e.inCall.Swap(true) {
		e.tb.Error("the Listener was called twice at once")
	}
	return func() { e.inCall.Store(false) }
}

func (e *Recorder) update(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
	e.changes.Announce()
}

func (e *Recorder) await(what string, done func() bool) {
	e.tb.Helper()
	ok := false
	err := e.changes.Await(e.ctx, func() bool {
		e.mu.Lock()
		defer e.mu.Unlock()
		ok = done()
		return ok || e.ended
	})
	if err != nil {
		e.tb.Fatalf("waiting for %s: %v", what, err)
	} else if !ok {
		e.tb.Fatalf("waiting for %s: Listen returned %v", what, e.err)
	}
}
