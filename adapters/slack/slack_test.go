package slack

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakeslack"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestConformance(t *testing.T) {
	chattest.Run(t,
		func(t *testing.T) chattest.Platform { return fakeslack.New(t) },
		func(t *testing.T, p chattest.Platform, bot chattest.Bot) adapters.Chat {
			chat, err := New(Options{Token: bot.Token, AppToken: bot.AppToken, APIURL: p.APIURL()})
			must(t, err)
			return chat.(chattest.FullChat)
		})
}

func TestNewNamesTheWrongSetting(t *testing.T) {
	for _, tc := range []struct {
		Options
		want string
	}{
		{Options{AppToken: "xapp-secret"}, "token must"},
		{Options{Token: "xoxb-secret"}, "appToken must"},
		{Options{Token: "xapp-secret", AppToken: "xoxb-secret"}, "token must"},
		{Options{Token: "xoxb-secret", AppToken: "xoxb-secret"}, "appToken must"},
		{Options{Token: "xoxb-secret", AppToken: "xapp-secret", APIURL: "localhost/api"}, "apiUrl must"},
	} {
		if _, err := New(tc.Options); err == nil || !strings.HasPrefix(err.Error(), tc.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("New(%+v) = %v, want %q", tc.Options, err, tc.want)
		}
	}
}

func TestSettingsAsTyped(t *testing.T) {
	s := fakeslack.New(t)
	bot := s.AddBot("planner")
	chat, err := New(Options{Token: bot.Token + "\r\n", AppToken: " " + bot.AppToken, APIURL: strings.TrimSuffix(s.APIURL(), "/")})
	must(t, err)
	equal(t, chattest.Listen(t, chat, nil).Connections(), 1)
}

// fixture is an in-memory workspace on a fake clock, so that the adapter's real timeouts run at once.
type fixture struct {
	*fakeslack.Server
	t     *testing.T
	pipes pipes
	log   lockedBuffer

	bot   chattest.Bot
	chat  *chat
	alice adapters.Person
	room  adapters.Location
}

func withFixture(t *testing.T, test func(t *testing.T, w *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		w := &fixture{t: t, pipes: pipes{make(chan net.Conn), make(chan struct{})}}
		w.Server = fakeslack.Serve(t, w.pipes)
		w.alice, w.room = w.AddPerson("Alice"), adapters.Location{Scene: w.AddChannel("general")}
		w.restartAs(w.AddBot("planner"))
		test(t, w)
	})
}

// restartAs starts a new adapter, as a restart would. Its log must end free of tokens.
func (w *fixture) restartAs(bot chattest.Bot) {
	logger := slog.New(slog.NewTextHandler(&w.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	c, err := New(Options{Token: bot.Token, AppToken: bot.AppToken, APIURL: w.APIURL(), Logger: logger})
	must(w.t, err)
	w.bot, w.chat = bot, c.(*chat)
	w.chat.transport.DialContext = w.pipes.dial
	w.t.Cleanup(func() { noTokens(w.t, bot, w.log.String()) })
}

func (w *fixture) listen() *chattest.Recorder { return chattest.Listen(w.t, w.chat, nil) }

func (w *fixture) say(text string) adapters.MessageID {
	return w.Say(chattest.Input{From: w.alice.ID, Location: w.room, Text: text})
}

// delivered returns all that was delivered so far.
func (w *fixture) delivered(listener *chattest.Recorder) []adapters.Message {
	all := listener.Until(w.say("the end"))
	synctest.Wait() // Unless that is acknowledged, the next listener gets it again.
	return all[:len(all)-1]
}

// fail makes every call of a method fail with a failure.
func (w *fixture) fail(method string, failure fakeslack.Failure) {
	w.OnCall(func(c fakeslack.Call) fakeslack.Failure {
		if c.Method == method {
			return failure
		}
		return fakeslack.Failure{}
	})
}

func (w *fixture) part(text string, uploads ...adapters.Upload) adapters.Part {
	return adapters.Part{Key: fmt.Sprint("key-", len(w.Posts())), Location: w.room, Text: text, Uploads: uploads}
}

func (w *fixture) send(part adapters.Part) adapters.Receipt {
	w.t.Helper()
	r, err := w.chat.Send(w.t.Context(), part)
	must(w.t, err)
	return r
}

// shown lists the bots' posts: texts, and files by name.
func (w *fixture) shown() (shown []string) {
	for _, p := range w.Posts() {
		if p.Text != "" {
			shown = append(shown, p.Text)
		}
		for _, f := range p.Files {
			shown = append(shown, "["+f.Name+"]")
		}
	}
	return shown
}

type pipes struct {
	conns  chan net.Conn
	closed chan struct{}
}

func (p pipes) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 1} }
func (p pipes) Close() error   { close(p.closed); return nil }

func (p pipes) Accept() (net.Conn, error) {
	select {
	case c := <-p.conns:
		return c, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p pipes) dial(_ context.Context, _, address string) (net.Conn, error) {
	if address != p.Addr().String() {
		return nil, errors.New("dialled " + address)
	}
	client, server := net.Pipe()
	select {
	case p.conns <- server:
		return client, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

type lockedBuffer struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.String()
}

var (
	notes = adapters.Upload{Name: "notes.txt", MediaType: "text/plain", Data: []byte("first line\n")}
	chart = adapters.Upload{Name: "chart.png", MediaType: "image/png", Data: []byte("\x89PNG")}

	lostResponse = fakeslack.Failure{Failure: chattest.Failure{LoseAnswer: true}}
	outage       = fakeslack.Failure{Failure: chattest.Failure{Unavailable: true}}
	hang         = fakeslack.Failure{Failure: chattest.Failure{Delay: time.Hour}}
	rateLimited  = fakeslack.Failure{Failure: chattest.Failure{RetryAfter: 3 * time.Second}}
)

// errorKind classifies an error as the gateway does.
func errorKind(err error) string {
	if limit, ok := errors.AsType[*adapters.RateLimitError](err); ok {
		return "wait " + limit.RetryAfter.String()
	}
	if _, ok := errors.AsType[*adapters.PermanentError](err); ok {
		return "permanent"
	}
	if err != nil {
		return "transient"
	}
	return "done"
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if g, w := fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want); g != w {
		t.Errorf("\n got %s\nwant %s", g, w)
	}
}

func contains(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("%q lacks %q", got, want)
	}
}

func noTokens(t *testing.T, bot chattest.Bot, text string) {
	t.Helper()
	if strings.Contains(text, bot.Token) || strings.Contains(text, bot.AppToken) {
		t.Errorf("a token shows in %q", text)
	}
}
