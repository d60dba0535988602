package discord_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakediscord"
	"github.com/greenroom/greenroom/adapters/discord"
)

// testTimeout ends a test that hangs. No passing test waits for it.
const testTimeout = time.Minute

func TestMain(m *testing.M) {
	var standardLog lockedBuffer
	log.SetOutput(&standardLog)
	code := m.Run()
	leak := goleak.Find()
	if leak != nil || standardLog.String() != "" {
		fmt.Fprintf(os.Stderr, "leaked: %v\nwritten to the standard logger: %q\n", leak, standardLog.String())
		code = 1
	}
	os.Exit(code)
}

func TestConformance(t *testing.T) {
	t.Parallel()
	chattest.Run(t,
		func(t *testing.T) chattest.Platform { return fakediscord.New(t) },
		func(t *testing.T, p chattest.Platform, bot chattest.Bot) adapters.Chat { return newChat(t, p, bot) })
}

// newChat fails the test if the adapter ever logs a token.
func newChat(t testing.TB, p chattest.Platform, bot chattest.Bot) chattest.FullChat {
	t.Helper()
	var logged lockedBuffer
	logger := slog.New(slog.NewTextHandler(&logged, &slog.HandlerOptions{Level: slog.LevelDebug}))
	chat, err := discord.New(discord.Options{Token: bot.Token, APIURL: p.APIURL(), Logger: logger})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { wantNoToken(t, bot, logged.String()) })
	return chat.(chattest.FullChat)
}

func wantNoToken(t testing.TB, bot chattest.Bot, text string) {
	t.Helper()
	if strings.Contains(text, bot.Token) || strings.Contains(text, fakediscord.WebhookTokenPrefix) {
		t.Errorf("a token shows in %q", text)
	}
}

type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *lockedBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *lockedBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// fixture is a server with a bot, a person and a channel.
type fixture struct {
	*testing.T
	*fakediscord.Server
	ctx   context.Context
	bot   chattest.Bot
	chat  chattest.FullChat
	alice adapters.Person
	room  adapters.Location
	keys  int
}

var persona = adapters.Persona{Name: "Reviewer", AvatarURL: "https://example.com/r.png"}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
	t.Cleanup(cancel)
	s := fakediscord.New(t)
	r := &fixture{T: t, Server: s, ctx: ctx, bot: s.AddBot("planner"), alice: s.AddPerson("Alice")}
	r.room, r.chat = adapters.Location{Scene: s.AddChannel("general")}, newChat(t, s, r.bot)
	return r
}

func (r *fixture) message(text string) chattest.Input {
	return chattest.Input{From: r.alice.ID, Location: r.room, Text: text}
}

func (r *fixture) say(text string) adapters.MessageID { return r.Say(r.message(text)) }

func (r *fixture) listen() *chattest.Recorder { return chattest.Listen(r.T, r.chat, nil) }

func (r *fixture) part(text string, as adapters.Persona, uploads ...adapters.Upload) adapters.Part {
	r.keys++
	return adapters.Part{Key: fmt.Sprint("key-", r.keys), Location: r.room, Persona: as, Text: text, Uploads: uploads}
}

// newThreadPart is a part for a thread that is yet to be started.
func (r *fixture) newThreadPart(text string, as adapters.Persona) adapters.Part {
	part := r.part(text, as)
	part.Location.Thread, part.ThreadTitle = adapters.ThreadID(r.say("a request")), "a request"
	return part
}

func (r *fixture) try(part adapters.Part) error {
	_, err := r.chat.Send(r.ctx, part)
	return err
}

// post sends a part, and returns the one post that it became. A new adapter must be able to find it.
func (r *fixture) post(part adapters.Part) chattest.Post {
	r.Helper()
	before, at := len(r.Posts()), time.Now()
	receipt, err := r.chat.Send(r.ctx, part)
	r.must(err)
	posts := r.Posts()[before:]
	if len(posts) != 1 {
		r.Fatalf("one part became %d posts", len(posts))
	}
	equal(r, "receipt", receipt, adapters.Receipt{ID: posts[0].ID, Location: posts[0].Location})
	equal(r, "what Find gives", r.find(part, at), receipt)
	return posts[0]
}

// find asks a new adapter, as after a crash. It returns the zero Receipt if the part is not found.
func (r *fixture) find(part adapters.Part, at time.Time) adapters.Receipt {
	r.Helper()
	receipt, found, err := newChat(r.T, r.Server, r.bot).Find(r.ctx, part, adapters.Attempt{At: at})
	r.must(err)
	equal(r, "found", found, receipt.ID != "")
	return receipt
}

func (r *fixture) missed(in adapters.Location, after adapters.MessageID) []adapters.Message {
	r.Helper()
	backlog, err := r.chat.Missed(r.ctx, adapters.Gap{Location: in, After: after, Limit: 200})
	r.must(err)
	return backlog.Messages
}

func (r *fixture) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// wantTransient wants an error after which the gateway tries again.
func (r *fixture) wantTransient(err error, mentions string) {
	r.Helper()
	_, permanent := errors.AsType[*adapters.PermanentError](err)
	_, limited := errors.AsType[*adapters.RateLimitError](err)
	if err == nil || permanent || limited || !strings.Contains(err.Error(), mentions) {
		r.Fatalf("got %v, want a transient error that mentions %q", err, mentions)
	}
	wantNoToken(r.T, r.bot, fmt.Sprintf("%+v", err))
}

func (r *fixture) wantPermanent(err error, fix string) {
	r.Helper()
	if e, ok := errors.AsType[*adapters.PermanentError](err); !ok || !strings.Contains(e.Fix, fix) {
		r.Fatalf("got %v, want a permanent error whose fix mentions %q", err, fix)
	}
	wantNoToken(r.T, r.bot, fmt.Sprintf("%+v", err))
}

func (r *fixture) wantLimited(err error) time.Duration {
	r.Helper()
	e, ok := errors.AsType[*adapters.RateLimitError](err)
	if !ok {
		r.Fatalf("got %v, want a rate limit", err)
	}
	return e.RetryAfter
}

// equal compares values as they print, so that a nil slice is an empty one.
func equal[T any](r *fixture, what string, got, want T) {
	r.Helper()
	if g, w := fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want); g != w {
		r.Errorf("%s:\n got %s\nwant %s", what, g, w)
	}
}

func ids(messages []adapters.Message) (ids []adapters.MessageID) {
	for _, m := range messages {
		ids = append(ids, m.ID)
	}
	return ids
}
