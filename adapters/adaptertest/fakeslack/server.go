// Package fakeslack is a strict Slack on loopback, for tests: the Web API and Socket Mode of one
// workspace with any number of apps.
package fakeslack

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/await"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

const teamID = "T0000000001"

// Server is a workspace. A method that is given an id which the Server never issued panics.
type Server struct {
	await.Changes

	host string
	// ctx ends when the test does.
	ctx      context.Context
	handlers sync.WaitGroup

	mu       sync.Mutex
	serial   int
	clock    int64 // The newest timestamp, in microseconds.
	users    map[adapters.UserID]*user
	apps     []*app
	channels map[adapters.SceneID]*channel
	files    map[string]*file
	tickets  map[string]*app
	posts    []*message
	worked   map[adapters.Location]bool

	interactions map[string]*interaction
	editsRefused int

	onPost       func(chattest.Post) chattest.Failure
	onCall       func(Call) Failure
	mentionFirst bool
	limitPosts   bool
	holdShares   bool
	heldShares   []*message
}

var _ chattest.Platform = (*Server)(nil)

// New starts a Server that stops with the test.
func New(tb testing.TB) *Server {
	tb.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	return Serve(tb, l)
}

// Serve is New on a given listener, such as one in memory under testing/synctest.
func Serve(tb testing.TB, l net.Listener) *Server {
	ctx, stop := context.WithCancel(context.Background())
	s := &Server{
		host:         l.Addr().String(),
		ctx:          ctx,
		users:        map[adapters.UserID]*user{Slackbot: {name: "Slackbot"}, System: {name: "Slack"}},
		channels:     map[adapters.SceneID]*channel{},
		files:        map[string]*file{},
		interactions: map[string]*interaction{},
		tickets:      map[string]*app{},
		worked:       map[adapters.Location]bool{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serveAPI)
	mux.HandleFunc("POST /respond/{id}", s.serveResponse)
	mux.HandleFunc("GET /link", s.serveSocket)
	mux.HandleFunc("POST /upload/{file}", s.serveUpload)
	mux.HandleFunc("GET /files-pri/{file}", s.serveDownload)
	mux.HandleFunc("GET /{$}", serveSignIn)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.admit() {
			defer s.handlers.Done()
			mux.ServeHTTP(w, r)
		}
	})}
	s.handlers.Go(func() { _ = server.Serve(l) })
	tb.Cleanup(func() {
		s.mu.Lock()
		stop()
		s.mu.Unlock()
		server.Close()
		s.handlers.Wait()
	})
	return s
}

// admit counts a handler in, unless the Server is stopping.
func (s *Server) admit() bool {
	defer s.read()()
	if s.ctx.Err() != nil {
		return false
	}
	s.handlers.Add(1)
	return true
}

// APIURL implements chattest.Platform.
func (s *Server) APIURL() string { return "http://" + s.host + "/api/" }

// read locks the Server.
func (s *Server) read() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

// write locks the Server, and wakes Await on unlocking.
func (s *Server) write() (unlock func()) {
	s.mu.Lock()
	return func() {
		s.Announce()
		s.mu.Unlock()
	}
}

func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%010d", prefix, s.serial)
}
