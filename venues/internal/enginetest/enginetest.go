// Package enginetest runs an intake and an engine in process, on a real store, in a synctest bubble.
// Every venue is in the sandbox, and has the example team to choose from.
package enginetest

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/bots"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/chat/live"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engine"
	"github.com/greenroom/greenroom/venues/internal/forget"
	"github.com/greenroom/greenroom/venues/internal/intake"
	"github.com/greenroom/greenroom/venues/internal/metrics"
	"github.com/greenroom/greenroom/venues/internal/schedule"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/turn"
	"github.com/greenroom/greenroom/venues/internal/watch"
)

// Model is an agents.Model made from a function.
type Model func(context.Context, agents.Request) (agents.Response, error)

// Complete calls m.
func (m Model) Complete(ctx context.Context, req agents.Request) (agents.Response, error) {
	return m(ctx, req)
}

// Stream is an agents.StreamingModel made from a function.
type Stream func(context.Context, agents.Request, func(agents.Delta)) (agents.Response, error)

// Stream calls s.
func (s Stream) Stream(ctx context.Context, req agents.Request, onDelta func(agents.Delta)) (agents.Response, error) {
	return s(ctx, req, onDelta)
}

// Complete calls s.
func (s Stream) Complete(ctx context.Context, req agents.Request) (agents.Response, error) {
	return s(ctx, req, func(agents.Delta) {})
}

// Call is a response that calls one tool.
func Call(tool, arguments string) agents.Response {
	return agents.Response{ToolCalls: []agents.ToolCall{{Name: tool, Arguments: arguments}}}
}

// Options say what to run.
type Options struct {
	// YAML is the venues file.
	YAML string
	// Model answers for every entry of ai.models.
	Model Model
	// Stream, if set, answers in place of Model. Venues are then live, and post to Chats.
	Stream Stream
	Tools  agents.Tools
	// Agents replaces the agent.json of some of the team.
	Agents map[string]string
	// Chats stand for the platform when something is fetched.
	Chats map[config.EndpointName]adapters.Chat
	// Schedules runs the scheduler, and offers its tool.
	Schedules bool
}

// Gateway is the running parts. Each of its methods returns once all goroutines are idle.
type Gateway struct {
	*testing.T
	Store  *store.Store
	Engine *engine.Engine
	Intake *intake.Intake
	Live   *live.Posts

	options  Options
	config   *config.Config
	messages int
	// stopServices returns once it has stopped.
	stopServices func()
}

// Run starts a gateway for a test.
func Run(t *testing.T, o Options, test func(*Gateway)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		g, dir := &Gateway{T: t, options: o}, t.TempDir()
		path := filepath.Join(dir, "venues.yaml")
		g.Must(os.CopyFS(filepath.Join(dir, "agents"), agents.StarterTeam()))
		for name, manifest := range o.Agents {
			g.Must(os.WriteFile(filepath.Join(dir, "agents", name, "agent.json"), []byte(manifest), 0o600))
		}
		g.load(path)
		var err error
		g.Store, err = store.Open(t.Context(), g.config.Database)
		g.Must(err)
		defer g.Store.Close()
		g.start()
		defer g.kill()
		test(g)
	})
}

func (g *Gateway) load(path string) {
	g.Must(os.WriteFile(path, []byte(g.options.YAML), 0o600))
	var loading config.Options
	for _, tool := range g.options.Tools {
		loading.Tools = append(loading.Tools, tool.Spec())
	}
	var err error
	g.config, err = config.Load(path, loading)
	g.Must(err)
}

func (g *Gateway) start() {
	log, posted := slog.New(slog.DiscardHandler), new(watch.Hub[string])
	models := map[string]agents.Model{}
	for name := range g.config.AI.Models {
		if models[name] = g.options.Model; g.options.Stream != nil {
			models[name] = g.options.Stream
		}
	}
	runner := &turn.Runner{Toolboxes: []agents.Toolbox{g.options.Tools}, Blobs: g.Store, Logger: log}
	scheduler := new(schedule.Scheduler)
	if g.options.Schedules {
		runner.Toolboxes = append(runner.Toolboxes, scheduler.Tools(g.config))
	}
	runner.Configure(g.config, models, nil)
	g.Live = live.New(log)
	sending, observe := delivery.Options{Store: g.Store, Posted: posted, Logger: log}, func(*engagement.State, bool) {}
	if g.options.Stream != nil {
		sending.Bots, observe = bots.New(g.config.Endpoints, g.options.Chats), g.Live.Observe
	}
	g.Engine = engine.New(g.config, runner, engine.Options{
		Store: g.Store, Bots: bots.New(g.config.Endpoints, g.options.Chats), Outbox: delivery.New(sending),
		WakeRecorder: func() {}, Observe: observe, OnDelta: g.Live.OnDelta, Metrics: metrics.New(), Logger: log,
	})
	g.Intake = intake.New(g.Engine, posted)
	scheduler.Engine, scheduler.Intake = g.Engine, g.Intake
	g.Live.Engine = g.Engine
	if g.options.Stream != nil {
		g.Must(g.Engine.Outbox.Resume(g.Context()))
	}
	g.Must(g.Engine.Recover(g.Context()))
	var running sync.WaitGroup
	ctx, cancel := context.WithCancel(g.Context())
	g.stopServices = func() { cancel(); running.Wait() }
	forgetter := &forget.Forgetter{Store: g.Store, Index: g.Engine.History.Index, Engine: g.Engine, Settings: g.Engine.Workspaces}
	running.Go(func() { forgetter.Run(ctx, log) })
	if g.options.Schedules {
		running.Go(func() { scheduler.Run(ctx) })
	}
	synctest.Wait()
}

func (g *Gateway) kill() {
	ctx, cancel := context.WithCancel(g.Context())
	cancel()
	g.stopServices()
	g.Live.Close()
	g.Engine.Drain(ctx)
	g.Engine.Outbox.Drain(ctx)
}

// Crash cancels the calls in flight, stores nothing of them, and starts again.
func (g *Gateway) Crash() { g.WhileDown(func() {}) }

// WhileDown is Crash, with something done before the start.
func (g *Gateway) WhileDown(do func()) {
	g.kill()
	do()
	g.start()
}

// Restart crashes, stays down for a time, and starts with the venues file that edit makes of the last.
func (g *Gateway) Restart(down time.Duration, edit *strings.Replacer) {
	g.kill()
	time.Sleep(down)
	if edit != nil {
		g.options.YAML = edit.Replace(g.options.YAML)
		g.load(g.config.Path)
	}
	g.start()
}

// Must ends the test on an error.
func (g *Gateway) Must(err error) {
	g.Helper()
	if err != nil {
		g.Fatal(err)
	}
}

// Location is the top level of a sandbox scene.
func Location(scene adapters.SceneID) adapters.Location {
	return adapters.Location{Platform: string(config.Sandbox), Scene: scene}
}

// Message returns a new message in the scene "room". Its id is its number.
func (g *Gateway) Message(user, text string) intake.Message {
	g.messages++
	time.Sleep(time.Millisecond)
	return intake.Message{Message: adapters.Message{
		ID: adapters.MessageID(strconv.Itoa(g.messages)), Location: Location("room"), At: time.Now(),
		Author: adapters.Person{ID: adapters.UserID(user), Name: user}, Text: text,
	}}
}

// Receive returns the first engagement that got a message, if any.
func (g *Gateway) Receive(m intake.Message) event.EngagementID {
	g.Helper()
	ids, err := g.Intake.Receive(g.Context(), m)
	g.Must(err)
	synctest.Wait()
	return cmp.Or(ids...)
}

// Say sends a new message to the scene "room".
func (g *Gateway) Say(user, text string) event.EngagementID {
	g.Helper()
	return g.Receive(g.Message(user, text))
}

// Click presses the button with a label below a post, and returns what only that person is told.
func (g *Gateway) Click(user string, post store.Message, label string) string {
	g.Helper()
	i := slices.IndexFunc(post.Buttons, func(b adapters.Button) bool { return b.Label == label })
	if i < 0 {
		g.Fatalf("there is no button %q below %+v", label, post)
	}
	m := g.Message(user, "")
	reply, err := g.Intake.Interact(g.Context(), "", adapters.Interaction{ID: m.ID, Location: post.Location, Author: m.Author, Button: post.Buttons[i].Value})
	g.Must(err)
	synctest.Wait()
	return reply
}

// State replays an engagement from the store.
func (g *Gateway) State(id event.EngagementID) *engagement.State {
	g.Helper()
	synctest.Wait()
	journal, err := g.Store.Journal(g.Context(), id)
	g.Must(err)
	s, err := engagement.Replay(id, journal)
	g.Must(err)
	return s
}

// Posts returns what the gateway has posted in a venue.
func (g *Gateway) Posts(venue string) []store.Message {
	g.Helper()
	synctest.Wait()
	all, err := g.Store.Transcript(g.Context(), venue, 0, 10_000)
	g.Must(err)
	return slices.DeleteFunc(all, func(m store.Message) bool { return m.Agent == "" })
}

// WantLastPost checks that the newest post in the venue "room" holds some text.
func (g *Gateway) WantLastPost(text string) {
	g.Helper()
	posts := g.Posts("room")
	if len(posts) == 0 {
		g.Fatalf("there is no post, want one with %q", text)
	}
	if last := posts[len(posts)-1].Text; !strings.Contains(last, text) {
		g.Fatalf("the last post is %q, want one with %q", last, text)
	}
}
