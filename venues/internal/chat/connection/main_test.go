package connection_test

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/bots"
	"github.com/greenroom/greenroom/venues/internal/chat/connection"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engine"
	"github.com/greenroom/greenroom/venues/internal/intake"
	"github.com/greenroom/greenroom/venues/internal/metrics"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/turn"
	"github.com/greenroom/greenroom/venues/internal/watch"
)

// world is one bot's supervisor, with a real intake and store, on a platform where time can be
// skipped. Its one venue stores messages and answers none.
type world struct {
	adapters.Chat
	t          *testing.T
	store      *store.Store
	options    connection.Options
	supervisor *connection.Supervisor
	stop       func()

	// events are for the connection that is open. An error ends it.
	events chan func(adapters.Listener) error

	mu      sync.Mutex
	history []adapters.Message
	// refusal ends each attempt to connect, and unreadable each attempt to read that thread.
	refusal    error
	unreadable map[adapters.ThreadID]error
	attempts   int
	reads      []adapters.ThreadID
}

func inWorld(t *testing.T, test func(*testing.T, *world)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		db, err := store.Open(t.Context(), "sqlite:"+filepath.Join(t.TempDir(), "test.db"))
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		w := &world{t: t, store: db, events: make(chan func(adapters.Listener) error), unreadable: map[adapters.ThreadID]error{}}
		cfg := &config.Config{
			Endpoints: []config.Endpoint{{Name: "bot", Platform: config.Slack}},
			Agents:    map[agents.Name]*agents.Agent{"planner": {}},
			AI: config.AI{Venues: []config.Venue{{
				ID: "room", Conversation: config.Conversation{Platform: config.Slack, SceneID: "C1"},
				Entry: "planner", Members: []config.Member{{Agent: "planner", BotEndpoint: "bot"}}, Unaddressed: config.ToNobody, HistoryTokens: 100,
			}}},
		}
		chats, log := map[config.EndpointName]adapters.Chat{"bot": w}, slog.New(slog.DiscardHandler)
		e := engine.New(cfg, &turn.Runner{}, engine.Options{Store: db, Bots: bots.New(cfg.Endpoints, chats), WakeRecorder: func() {}, Outbox: delivery.New(delivery.Options{Store: db, Logger: log}), Metrics: metrics.New(), Observe: func(*engagement.State, bool) {}, Logger: log})
		defer e.Drain(t.Context())
		w.options = connection.Options{Bots: e.Bots, Engine: e, Intake: intake.New(e, new(watch.Hub[string])), Store: db, Logger: log}
		w.start()
		defer func() { w.stop() }()
		test(t, w)
	})
}

func (w *world) start() {
	ctx, cancel := context.WithCancel(w.t.Context())
	var running sync.WaitGroup
	w.supervisor = connection.New(w.options)
	running.Go(func() { w.supervisor.Run(ctx) })
	w.stop = func() {
		cancel()
		running.Wait()
	}
	synctest.Wait()
}

// FetchMessage is slow, and finds nothing.
func (*world) FetchMessage(context.Context, adapters.Location, adapters.MessageID) (adapters.Message, bool, error) {
	time.Sleep(10 * time.Second)
	return adapters.Message{}, false, nil
}

func (*world) FetchBefore(context.Context, adapters.Location, adapters.MessageID, int) ([]adapters.Message, bool, error) {
	return nil, false, nil
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) change(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

// write adds a message to the history, and tells nobody.
func (w *world) write(thread adapters.ThreadID, text string) (m adapters.Message) {
	pass(time.Millisecond)
	w.change(func() {
		m = adapters.Message{
			ID: adapters.MessageID(fmt.Sprintf("%04d", len(w.history)+1)), Location: adapters.Location{Scene: "C1", Thread: thread},
			At: time.Now(), Author: adapters.Person{ID: "U1"}, Text: text,
		}
		w.history = append(w.history, m)
	})
	return m
}

func (w *world) say(thread adapters.ThreadID, text string) {
	m := w.write(thread, text)
	w.events <- func(to adapters.Listener) error { return to.Deliver(w.t.Context(), m, func() {}) }
	synctest.Wait()
}

func (w *world) cut(err error) {
	w.events <- func(adapters.Listener) error { return err }
	synctest.Wait()
}

func (w *world) wantAdmitted(want ...string) {
	w.t.Helper()
	messages, err := w.store.Transcript(w.t.Context(), "room", 0, 1000)
	var got []string
	for _, m := range messages {
		if m.From != nil {
			got = append(got, m.Text)
		}
	}
	if err != nil || !slices.Equal(got, want) {
		w.t.Fatalf("admitted %q (%v), want %q", got, err, want)
	}
}

func (w *world) wantStatus(want connection.Status) {
	w.t.Helper()
	want.Endpoint, want.Platform = "bot", config.Slack
	if got := w.supervisor.Statuses()[0]; got != want {
		w.t.Fatalf("the status is %+v, want %+v", got, want)
	}
}

func (*world) Identify(context.Context) (adapters.Person, error) {
	return adapters.Person{ID: "B1"}, nil
}

func (w *world) Listen(ctx context.Context, to adapters.Listener) (err error) {
	w.change(func() { w.attempts, err = w.attempts+1, w.refusal })
	if err == nil {
		to.Connected()
	}
	for err == nil {
		select {
		case event := <-w.events:
			err = event(to)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

func (w *world) Missed(_ context.Context, gap adapters.Gap) (adapters.Backlog, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.reads = append(w.reads, gap.Location.Thread)
	b := adapters.Backlog{Latest: max(gap.After, "0000")}
	for _, m := range w.history {
		switch {
		case gap.After == "":
			b.Latest = m.ID
		case m.ID <= gap.After:
		case m.Location.Thread == gap.Location.Thread:
			b.Messages, b.Latest = append(b.Messages, m), m.ID
		case gap.Location.Thread == "" && !slices.Contains(b.Threads, m.Location.Thread):
			b.Threads = append(b.Threads, m.Location.Thread)
		}
	}
	return b, w.unreadable[gap.Location.Thread]
}
