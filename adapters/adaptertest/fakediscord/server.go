// Package fakediscord is a strict Discord on loopback, with one server (guild) in it: REST, the
// gateway, and a second host for attachments. A client may vanish at any instant; a request that
// arrived whole still takes effect.
package fakediscord

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/await"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

const apiRoot = "/api/v9"

// Server is the platform. It is safe for concurrent use. Its methods panic on an id that it
// never gave out, since that is a mistake in the test.
type Server struct {
	await.Changes

	tb       testing.TB
	api, cdn *httptest.Server
	// ctx ends when the test does.
	ctx     context.Context
	sockets sync.WaitGroup

	mu       sync.Mutex
	lastID   id
	serial   id
	guild    id
	accounts map[id]*account
	tokens   map[string]*account
	roles    []*role
	channels map[id]*channel
	webhooks map[id]*webhook
	files    map[id]*file
	posts    []chattest.Post
	nonces   map[nonceKey]*message
	// linkEpoch signs attachment links; those of an earlier one have expired.
	linkEpoch int

	skew             time.Duration
	heartbeat        time.Duration
	ignoreHeartbeats bool
	greeting         []string
	uploadLimit      int
	throttle         throttle
	decide           func(chattest.Post) chattest.Failure
	intercept        func(http.ResponseWriter, *http.Request) bool
	observe          func(Exchange)

	// interactions are listed under their tokens.
	interactions map[string]*interaction
	edits        map[[2]id]*chattest.Window
	editsRefused int

	threadWait        time.Duration
	separateThreadIDs bool
}

var _ chattest.Platform = (*Server)(nil)

// New starts a server that stops with the test.
func New(tb testing.TB) *Server {
	ctx, stop := context.WithCancel(context.Background())
	s := &Server{
		tb:           tb,
		ctx:          ctx,
		accounts:     map[id]*account{},
		tokens:       map[string]*account{},
		channels:     map[id]*channel{},
		webhooks:     map[id]*webhook{},
		files:        map[id]*file{},
		nonces:       map[nonceKey]*message{},
		interactions: map[string]*interaction{},
		edits:        map[[2]id]*chattest.Window{},
		heartbeat:    41250 * time.Millisecond,
		uploadLimit:  10 << 20,
	}
	s.guild = s.newID()
	s.roles = []*role{{id: s.guild, name: "@everyone"}}
	s.api = httptest.NewUnstartedServer(s.routes())
	s.cdn = httptest.NewServer(http.HandlerFunc(s.serveFile))
	s.api.Start()
	tb.Cleanup(func() {
		stop()
		for _, host := range []*httptest.Server{s.api, s.cdn} {
			host.CloseClientConnections()
			host.Close()
		}
		s.sockets.Wait()
	})
	return s
}

// APIURL implements chattest.Platform.
func (s *Server) APIURL() string { return s.api.URL + apiRoot + "/" }

// change takes the lock; the function that it returns wakes Await and unlocks.
func (s *Server) change() (done func()) {
	s.mu.Lock()
	return func() {
		s.Announce()
		s.mu.Unlock()
	}
}

// look takes the lock without waking Await, so that its condition may call the method.
func (s *Server) look() (done func()) {
	s.mu.Lock()
	return s.mu.Unlock
}
