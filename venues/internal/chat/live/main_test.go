package live_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	_ "github.com/greenroom/greenroom/adapters/discord"
	_ "github.com/greenroom/greenroom/adapters/slack"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/enginetest"
)

// room is a gateway with one bot, on a platform where time can be skipped.
type room struct {
	*enginetest.Gateway
	adapters.Chat
	platform string

	mu       sync.Mutex
	messages []*shown
	// versions holds each text that was ever shown.
	versions          []string
	requests, refused int
	// limit, if set, returns how long a request is too early.
	limit func(kind adapters.RequestKind, in adapters.Location) time.Duration
}

type shown struct {
	adapters.Part
	id adapters.MessageID
	at time.Time
}

type setup struct {
	platform, settings, model string
	answer                    func(req agents.Request, w writer) agents.Response
}

// writer streams a reply.
type writer struct {
	ctx     context.Context
	onDelta func(agents.Delta)
}

// say writes a word every half second.
func (w writer) say(text string) agents.Response {
	for word := range strings.SplitAfterSeq(text, " ") {
		w.pause(500 * time.Millisecond)
		w.onDelta(agents.Delta{Text: word})
	}
	return agents.Response{Text: text}
}

func (w writer) pause(d time.Duration) {
	select {
	case <-time.After(d):
	case <-w.ctx.Done():
	}
}

func inRoom(t *testing.T, s setup, test func(*room)) {
	t.Helper()
	r, tokens := &room{platform: "discord"}, "token: abc"
	if s.platform == "slack" {
		r.platform, tokens = s.platform, "token: xoxb-1, appToken: xapp-1"
	}
	yaml := fmt.Sprintf(`
endpoints:
  - {name: bot, platform: %s, %s}
  - {name: builder, via: bot}
ai:
  models:
    default: {baseUrl: "http://127.0.0.1:1", model: "x-%s", concurrency: 64}
  venues:
    - id: room
      conversation: {platform: %[1]s, sceneId: "1"}
      members: [{agent: planner, botEndpoint: bot}, {agent: builder, botEndpoint: builder}]
      %[4]s
`, r.platform, tokens, s.model, s.settings)
	enginetest.Run(t, enginetest.Options{
		YAML: yaml, Chats: map[config.EndpointName]adapters.Chat{"bot": r},
		Stream: func(ctx context.Context, req agents.Request, onDelta func(agents.Delta)) (agents.Response, error) {
			return s.answer(req, writer{ctx, onDelta}), ctx.Err()
		},
	}, func(g *enginetest.Gateway) {
		r.Gateway = g
		test(r)
	})
}

func (r *room) write(user string, thread adapters.ThreadID, text string) event.EngagementID {
	m := r.Message(user, "@planner "+text)
	m.Bot, m.Location = "bot", adapters.Location{Platform: r.platform, Scene: "1", Thread: thread}
	return r.Receive(m)
}

// after lets time pass, and returns the status messages and the other messages, each with its buttons.
func (r *room) after(d time.Duration) (statuses, others []string) {
	time.Sleep(d)
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range r.messages {
		parts := []string{m.Text}
		for _, b := range m.Buttons {
			parts = append(parts, "["+b.Label+"]")
		}
		text := strings.Join(parts, " ")
		if strings.Contains(text, " · ") || slices.Contains([]string{"Working…", "Done."}, m.Text) {
			statuses = append(statuses, text)
		} else {
			others = append(others, text)
		}
	}
	return statuses, others
}

// want checks that each text begins and ends as its pattern does, around a "*…*".
func (r *room) want(got []string, want ...string) {
	r.Helper()
	if !slices.EqualFunc(got, want, func(got, want string) bool {
		start, end, cut := strings.Cut(want, "*…*")
		return got == want || cut && strings.HasPrefix(got, start) && strings.HasSuffix(got, end)
	}) {
		r.Fatalf("the room shows %q, want %q", got, want)
	}
}

func (r *room) wantNeverShown(text string) {
	r.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.versions, func(v string) bool { return strings.Contains(v, text) }); i >= 0 {
		r.Errorf("the room was shown %q", r.versions[i])
	}
}

// Render starts another message at each "|".
func (*room) Render(markdown string) []string {
	return strings.FieldsFunc(strings.TrimSpace(markdown), func(c rune) bool { return c == '|' })
}

// request takes a tenth of a second, and has its effect at the end.
func (r *room) request(kind adapters.RequestKind, part adapters.Part, effect func()) error {
	time.Sleep(100 * time.Millisecond)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.requests++; r.limit != nil {
		if wait := r.limit(kind, part.Location); wait > 0 {
			r.refused++
			return &adapters.RateLimitError{RetryAfter: wait}
		}
	}
	effect()
	r.versions = append(r.versions, part.Text)
	return nil
}

func (r *room) Send(_ context.Context, part adapters.Part) (receipt adapters.Receipt, err error) {
	err = r.request(adapters.Posts, part, func() {
		receipt = adapters.Receipt{ID: adapters.MessageID(fmt.Sprint("p", r.requests)), Location: part.Location}
		r.messages = append(r.messages, &shown{part, receipt.ID, time.Now()})
	})
	return receipt, err
}

func (r *room) Edit(_ context.Context, posted adapters.Receipt, part adapters.Part) error {
	return r.request(adapters.Edits, part, func() {
		for _, m := range r.messages {
			if m.id == posted.ID {
				m.Part, m.at = part, time.Now()
			}
		}
	})
}

func (r *room) Delete(_ context.Context, posted adapters.Receipt, part adapters.Part) error {
	return r.request(adapters.Edits, part, func() {
		r.messages = slices.DeleteFunc(r.messages, func(m *shown) bool { return m.id == posted.ID })
	})
}

// enforceEditLimits holds the bot to its platform's limits on edits and, on Discord, on posts.
func (r *room) enforceEditLimits() {
	var all chattest.Window
	inThread := map[string]*chattest.Window{}
	r.limit = func(kind adapters.RequestKind, in adapters.Location) time.Duration {
		if r.platform == "slack" && kind == adapters.Posts {
			return 0
		} else if r.platform == "slack" {
			return all.Take(50, time.Minute)
		}
		key := fmt.Sprint(kind, in)
		if inThread[key] == nil {
			inThread[key] = new(chattest.Window)
		}
		return max(all.Take(50, time.Second), inThread[key].Take(5, 5*time.Second))
	}
}
