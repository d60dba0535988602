// Package dendrite is a chattest.Platform on a real Matrix homeserver. Bots reach it through a proxy
// that notes their posts and injects failures. People are played by a Matrix client of their own.
//
// GREENROOM_TEST_DENDRITE names the program. Encrypted rooms need the build tag goolm.
package dendrite

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters/adaptertest/await"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

// ServerName ends every id and alias.
const ServerName = "greenroom.test"

// Server is one test's accounts and rooms on a homeserver.
type Server struct {
	tb      testing.TB
	ctx     context.Context
	home    *homeserver
	own     bool
	proxy   *httptest.Server
	changes await.Changes
	// operator makes the channels, and so is in them.
	operator *account
	// setup is held while an account or a room is added.
	setup sync.Mutex

	mu           sync.Mutex
	accounts     map[id.UserID]*account
	rooms        map[id.RoomID]*room
	timeline     timeline
	said         map[id.EventID]*event.MessageEventContent
	reactions    map[reaction]id.EventID
	onPost       func(chattest.Post) chattest.Failure
	limited      bool
	editsRefused int
}

var _ chattest.Platform = (*Server)(nil)

// New returns a platform on the homeserver that a package's tests share. See StopShared.
func New(tb testing.TB) *Server {
	tb.Helper()
	home, err := sharedHomeserver(Program(tb))
	if err != nil {
		tb.Fatal(err)
	}
	return newServer(tb, home, false)
}

// NewOwn returns a platform on a homeserver of its own, which it may Restart.
func NewOwn(tb testing.TB) *Server {
	tb.Helper()
	home, err := newHomeserver(Program(tb), true)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(home.close)
	return newServer(tb, home, true)
}

func newServer(tb testing.TB, home *homeserver, own bool) *Server {
	ctx, cancel := context.WithCancel(context.Background())
	s := &Server{
		tb: tb, ctx: ctx, home: home, own: own, timeline: newTimeline(),
		accounts: map[id.UserID]*account{}, rooms: map[id.RoomID]*room{}, said: map[id.EventID]*event.MessageEventContent{}, reactions: map[reaction]id.EventID{},
	}
	s.proxy = httptest.NewServer(http.HandlerFunc(s.serve))
	tb.Cleanup(func() {
		cancel()
		s.proxy.CloseClientConnections()
		s.proxy.Close()
		if crash := home.crash.Load(); crash != nil {
			tb.Error(*crash)
		}
	})
	s.operator = s.register("Operator", false)
	return s
}

// APIURL is the proxy's address, which a restart does not change.
func (s *Server) APIURL() string { return s.proxy.URL }

// Await implements chattest.Platform.
func (s *Server) Await(ctx context.Context, done func() bool) error {
	return s.changes.Await(ctx, done)
}

// Restart stops the homeserver, calls meanwhile unless it is nil, and starts it again. It has then forgotten
// its transaction ids. Meanwhile bots lose their connections, and what people do waits.
func (s *Server) Restart(meanwhile func()) {
	s.tb.Helper()
	if !s.own {
		s.tb.Fatal("dendrite: only a server from NewOwn can restart")
	}
	s.home.up.Lock()
	defer s.home.up.Unlock()
	s.home.stop()
	if meanwhile != nil {
		meanwhile()
	}
	s.ok(s.home.start())
}

// lock returns the unlock, which announces a change.
func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return func() {
		s.mu.Unlock()
		s.changes.Announce()
	}
}

func read[T any](s *Server, get func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return get()
}

// ok fails the test at an error, unless the test is over. Any goroutine may call it.
func (s *Server) ok(err error) bool {
	s.tb.Helper()
	if err != nil && s.ctx.Err() == nil {
		s.tb.Errorf("dendrite: %v", err)
	}
	return err == nil
}

// must is ok for a step that nothing can go on without.
func (s *Server) must(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatalf("dendrite: %v", err)
	}
}
