package matrix

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/await"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/dendrite"
)

// world is a bot and a person on a homeserver, with what a gateway keeps for the bot.
type world struct {
	*testing.T
	*dendrite.Server
	ctx   context.Context
	bot   chattest.Bot
	alice adapters.Person

	changes await.Changes
	mu      sync.Mutex
	served  adapters.Served
	reload  chan struct{}
	// saves holds each position that was stored.
	saves []string
	// heard holds a line for each call of the Listener, and messages what it was given.
	heard    []string
	messages map[adapters.MessageID]adapters.Message
	// neverStored is the text of a message that is not acknowledged.
	neverStored string
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	w := &world{T: t, Server: dendrite.New(t), ctx: ctx, reload: make(chan struct{}), messages: map[adapters.MessageID]adapters.Message{}}
	w.bot, w.alice = w.AddBot("planner"), w.AddPerson("Alice")
	w.serve()
	return w
}

// serve reloads the configuration. Only Alice has a use for a direct chat.
func (w *world) serve(scenes ...adapters.SceneID) {
	w.update(func() {
		close(w.reload)
		w.reload = make(chan struct{})
		w.served = adapters.Served{
			Bots: map[adapters.SceneID]int{}, Outdated: w.reload, TakesDirectChat: func(user adapters.UserID) bool { return user == w.alice.ID },
		}
		for _, scene := range scenes {
			w.served.Bots[scene] = 1
		}
	})
}

// adapter returns a new one for the bot, as after a restart.
func (w *world) adapter() *chat { return connect(w.T, w.Server, w.bot).(*chat) }

// listen returns once c is connected.
func (w *world) listen(c *chat) (stop func()) {
	w.Helper()
	w.update(func() { w.heard = nil })
	ctx, cancel := context.WithCancel(w.ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if err := c.Listen(ctx, listener{w}); ctx.Err() == nil {
			w.Errorf("Listen returned %v", err)
		}
	}()
	stop = func() {
		cancel()
		<-ended
	}
	w.Cleanup(stop)
	w.hear("connected")
	return stop
}

func (w *world) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
	w.changes.Announce()
}

func (w *world) await(what string, done func() bool) {
	w.Helper()
	if err := w.changes.Await(w.ctx, func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		return done()
	}); err != nil {
		w.Fatalf("waiting for %s: %v", what, err)
	}
}

// hear waits for a line, and returns all so far but those of Connected.
func (w *world) hear(line string) (lines []string) {
	w.Helper()
	w.await(line, func() bool {
		lines = slices.DeleteFunc(slices.Clone(w.heard), func(line string) bool { return line == "connected" })
		return slices.Contains(w.heard, line)
	})
	return lines
}

// message waits for one.
func (w *world) message(id adapters.MessageID) (m adapters.Message) {
	w.Helper()
	w.await(string(id), func() (ok bool) {
		m, ok = w.messages[id]
		return ok
	})
	return m
}

func (w *world) say(scene adapters.SceneID, text string) adapters.MessageID {
	return w.Say(chattest.Input{From: w.alice.ID, Location: adapters.Location{Scene: scene}, Text: text})
}

func (w *world) send(c *chat, scene adapters.SceneID, part adapters.Part) adapters.Receipt {
	w.Helper()
	part.Key, part.Location.Scene = fmt.Sprint(time.Now().UnixNano()), scene
	receipt, err := c.Send(w.ctx, part)
	must(w.T, err)
	return receipt
}

// through returns an adapter whose requests go to intercept first, which reports whether it has answered.
func (w *world) through(bot chattest.Bot, intercept func(http.ResponseWriter, *http.Request) bool) *chat {
	target, err := url.Parse(w.APIURL())
	must(w.T, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(rw http.ResponseWriter, _ *http.Request, _ error) { rw.WriteHeader(http.StatusBadGateway) }
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if !intercept(rw, r) {
			proxy.ServeHTTP(rw, r)
		}
	}))
	w.Cleanup(server.Close)
	c, err := New(adapters.ChatOptions{Token: bot.Token, APIURL: server.URL, StateDir: w.TempDir()})
	must(w.T, err)
	return c.(*chat)
}

// diagnose returns doctor's findings, one to a line.
func (w *world) diagnose(c *chat, scenes ...adapters.SceneID) string {
	var required adapters.Requirements
	for _, scene := range scenes {
		required.Scenes = append(required.Scenes, adapters.SceneRequirement{Location: adapters.Location{Scene: scene}})
	}
	var lines []string
	for _, f := range c.Diagnose(w.ctx, required) {
		if f.Err != nil {
			f.Detail = "WRONG: " + f.Err.Error()
		}
		lines = append(lines, f.Subject+": "+f.Detail)
	}
	return strings.Join(lines, "\n")
}

type listener struct{ w *world }

func (l listener) note(line string) { l.w.update(func() { l.w.heard = append(l.w.heard, line) }) }

func (l listener) Connected() { l.note("connected") }

func (l listener) Deliver(ctx context.Context, m adapters.Message, ack func()) error {
	return l.Update(ctx, "", m, ack)
}

func (l listener) Update(_ context.Context, kind adapters.UpdateKind, m adapters.Message, ack func()) error {
	l.w.update(func() {
		l.w.messages[m.ID], l.w.heard = m, append(l.w.heard, strings.TrimSpace(string(kind)+" "+m.Text))
		if l.w.neverStored == "" || m.Text != l.w.neverStored {
			ack()
		}
	})
	return nil
}

func (l listener) Interact(_ context.Context, i adapters.Interaction) string {
	l.note("click " + i.Button)
	return ""
}

func (l listener) Served() (served adapters.Served) {
	l.w.update(func() { served = l.w.served })
	return served
}

func (l listener) Position(context.Context, string) (position string, _ error) {
	l.w.update(func() {
		if n := len(l.w.saves); n > 0 {
			position = l.w.saves[n-1]
		}
	})
	return position, nil
}

func (l listener) SavePosition(_ context.Context, _, position string) error {
	l.w.update(func() { l.w.saves = append(l.w.saves, position) })
	return nil
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if g, w := fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want); g != w {
		t.Errorf("\n got %s\nwant %s", g, w)
	}
}

func contains(t *testing.T, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("%q is missing from:\n%v", want, got)
		}
	}
}
