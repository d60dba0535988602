package delivery_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/greenroom/greenroom/adapters"
	_ "github.com/greenroom/greenroom/adapters/slack"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/bots"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/watch"
)

var (
	errUnavailable = errors.New("503 Service Unavailable")
	// errLostAnswer is the one failure after which the part is posted.
	errLostAnswer = errors.New("connection reset")
	errForbidden  = &adapters.PermanentError{Cause: "no right to post", Fix: "grant it"}
)

// world is an outbox with a real store, and a platform on which time can be skipped.
type world struct {
	*testing.T
	path   string
	store  *store.Store
	outbox *delivery.Outbox
	causes int
	// basic bots cannot find or edit.
	basic bool

	mu sync.Mutex
	// failure gives the result of each call, whose method is "Send", "Find" or "Edit".
	failure func(method, bot string, part adapters.Part) error
	posts   []sent
	lastID  int
}

type sent struct {
	adapters.Part
	bot string
	id  adapters.MessageID
}

func inWorld(t *testing.T, test func(*world)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "test.db")
		db, err := store.Open(t.Context(), "sqlite:"+path)
		w := &world{T: t, path: path, store: db}
		w.must(err)
		w.fail(nil)
		w.start()
		defer func() {
			w.kill()
			w.must(db.Close())
		}()
		test(w)
	})
}

func (w *world) start() {
	chats := map[config.EndpointName]adapters.Chat{}
	for _, bot := range []config.EndpointName{"planner", "builder"} {
		if chats[bot] = (chat{world: w, bot: string(bot)}); w.basic {
			chats[bot] = struct{ adapters.Chat }{chats[bot]}
		}
	}
	w.outbox = delivery.New(delivery.Options{
		Store: w.store, Logger: slog.New(slog.DiscardHandler),
		Bots:   bots.New([]config.Endpoint{{Name: "planner", Platform: config.Slack}, {Name: "builder", Platform: config.Slack}}, chats),
		Posted: new(watch.Hub[string]),
	})
	w.must(w.outbox.Resume(w.Context()))
}

func (w *world) kill() {
	ctx, cancel := context.WithCancel(w.Context())
	cancel()
	w.outbox.Drain(ctx)
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) fail(failure func(method, bot string, part adapters.Part) error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failure = failure; failure == nil {
		w.failure = func(string, string, adapters.Part) error { return nil }
	}
}

// failSends gives the next sends these results, in turn.
func (w *world) failSends(results ...error) {
	w.fail(func(method, _ string, _ adapters.Part) (err error) {
		if method == "Send" && len(results) > 0 {
			err, results = results[0], results[1:]
		}
		return err
	})
}

// say posts one part for each word of text.
func (w *world) say(agent agents.Name, thread adapters.ThreadID, text string) {
	w.sayBy(delivery.Route{Location: adapters.Location{Thread: thread}}, agent, text)
}

func (w *world) sayBy(route delivery.Route, agent agents.Name, text string) {
	w.causes++
	w.post(delivery.Post{Cause: fmt.Sprint(w.causes), Route: route, Content: store.Content{Text: text, Agent: agent}})
}

// post is by default the planner's, on Slack.
func (w *world) post(p delivery.Post) {
	p.Venue, p.Platform, p.Scene, p.Entry, p.EntryEndpoint = "room", cmp.Or(p.Platform, "slack"), "C1", "planner", "planner"
	p.Agent = cmp.Or(p.Agent, "planner")
	p.Endpoint = string(p.Agent)
	batch, err := w.outbox.Pack(time.Now(), p)
	w.must(err)
	w.must(w.store.Write(w.Context(), batch.Store))
	w.outbox.Dispatch(batch)
	synctest.Wait()
}

func (w *world) retry() {
	w.must(w.store.Write(w.Context(), func(tx *store.Tx) error {
		_, err := tx.RetryItems()
		return err
	}))
	w.must(w.outbox.Resume(w.Context()))
}

// after lets time pass, and checks all that has been posted by then, as "bot/label:text".
func (w *world) after(d time.Duration, want ...string) {
	w.Helper()
	time.Sleep(d)
	synctest.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	var got []string
	for _, p := range w.posts {
		got = append(got, strings.TrimSuffix(p.bot+"/"+p.Label, "/")+":"+p.Text)
	}
	if !slices.Equal(got, want) {
		w.Fatalf("the posts are %q, want %q", got, want)
	}
}

func (w *world) wantItems(want ...store.OutboxState) {
	w.Helper()
	items, err := w.store.OutboxItems(w.Context())
	w.must(err)
	if !slices.EqualFunc(items, want, func(p store.OutboxItem, state store.OutboxState) bool { return p.State == state }) {
		w.Fatalf("the outbox holds %+v, want %q", items, want)
	}
}

// chat is one bot's connection to the world.
type chat struct {
	adapters.Chat
	world *world
	bot   string
}

func (chat) Render(markdown string) []string {
	if strings.Contains(markdown, "cannot post here") {
		return []string{"notice"}
	}
	return strings.Fields(strings.Replace(markdown, "That is too long to post, so the whole text is in reply.md.", "file", 1))
}

func (c chat) Send(_ context.Context, part adapters.Part) (adapters.Receipt, error) {
	w := c.world
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lastID++
	id, err := adapters.MessageID(fmt.Sprintf("%04d", w.lastID)), w.failure("Send", c.bot, part)
	if err == nil || errors.Is(err, errLostAnswer) {
		w.posts = append(w.posts, sent{part, c.bot, id})
	}
	return adapters.Receipt{ID: id, Location: part.Location}, err
}

func (c chat) Edit(_ context.Context, posted adapters.Receipt, part adapters.Part) error {
	return c.change(posted, part, func(i int) { c.world.posts[i].Text, c.world.posts[i].Label = part.Text, part.Label })
}

func (c chat) Delete(_ context.Context, posted adapters.Receipt, part adapters.Part) error {
	return c.change(posted, part, func(i int) { c.world.posts = slices.Delete(c.world.posts, i, i+1) })
}

func (c chat) change(posted adapters.Receipt, part adapters.Part, apply func(i int)) error {
	w := c.world
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.failure("Edit", c.bot, part)
	i := slices.IndexFunc(w.posts, func(p sent) bool { return p.id == posted.ID })
	if i >= 0 && w.posts[i].bot != c.bot {
		return errForbidden
	}
	if i >= 0 && (err == nil || errors.Is(err, errLostAnswer)) {
		apply(i)
	}
	return err
}

// Find goes by text, as on Discord.
func (c chat) Find(_ context.Context, part adapters.Part, since adapters.Attempt) (adapters.Receipt, bool, error) {
	w := c.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.failure("Find", c.bot, part); err != nil {
		return adapters.Receipt{}, false, err
	}
	for _, p := range w.posts {
		if p.id > since.After && p.bot == c.bot && p.Location == part.Location && p.Text == part.Text {
			return adapters.Receipt{ID: p.id, Location: p.Location}, true, nil
		}
	}
	return adapters.Receipt{}, false, nil
}
