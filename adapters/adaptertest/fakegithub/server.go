// Package fakegithub is a strict GitHub server on loopback, for tests.
//
// It checks tokens, permissions and lengths as GitHub does, pages its lists, and fails on demand.
// Every method is safe for concurrent use, also from a failure hook or a condition of Await.
package fakegithub

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/await"
)

// Server is one GitHub. It starts with no users and no repositories.
type Server struct {
	// Each request is a change too.
	await.Changes

	// URL is the REST root, without a trailing slash.
	URL string

	mux     *http.ServeMux
	closing chan struct{}

	mu       sync.Mutex
	lastID   int64
	offset   time.Duration
	users    []*account
	apps     []App
	charged  int
	repos    map[string]*repository // by each lower-case name, past or present
	requests []Request
	hook     func(Request) Failure
	limits   []contentLimit
}

// Request is a request that the server got.
type Request struct {
	Method string
	Path   string
	Query  url.Values
	Header http.Header
	Body   string
	At     time.Time
}

// IsWrite reports whether the request asks for a change.
func (r Request) IsWrite() bool {
	return r.Method != http.MethodGet && !strings.HasPrefix(r.Body, `{"query":"query `)
}

// New starts a server that stops with the test.
func New(tb testing.TB) *Server {
	s := &Server{
		mux:     http.NewServeMux(),
		closing: make(chan struct{}),
		repos:   map[string]*repository{},
	}
	s.addRoutes()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if name, rest, isGit := strings.Cut(r.URL.Path[1:], ".git/"); isGit && strings.Count(name, "/") == 1 {
			s.serveGit(w, r, name, rest)
		} else {
			s.mux.ServeHTTP(w, r)
		}
	}))
	s.URL = "http://" + server.Listener.Addr().String()
	server.Start()
	tb.Cleanup(func() {
		close(s.closing)
		server.Close()
	})
	return s
}

// Requests returns every request so far, in order of arrival, including those that failed.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Charged counts the requests that were answered with anything but 304, and so cost some of the rate limit.
func (s *Server) Charged() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.charged
}

// SetClockOffset puts the server's clock ahead of the machine's, or behind it.
func (s *Server) SetClockOffset(offset time.Duration) {
	s.change(func() { s.offset = offset })
}

// change runs f under the lock, and wakes Await.
func (s *Server) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
	s.Announce()
}

// now has GitHub's resolution of one second.
func (s *Server) now() time.Time {
	return time.Now().Add(s.offset).UTC().Truncate(time.Second)
}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

// call is a request on its way through a handler. The handler runs under the lock.
type call struct {
	*http.Request
	body    []byte
	failure Failure
	user    *account
	repo    *repository
	issue   *issue
}

type handler func(*call) reply

type reply struct {
	status int
	header http.Header
	body   any
}

func (s *Server) handle(pattern string, h handler) { s.serve(pattern, s.authenticated(h)) }

func (s *Server) serve(pattern string, h handler) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		c := &call{Request: r, body: body}
		c.failure = s.receive(c)
		select {
		case <-time.After(c.failure.Delay):
		case <-s.closing:
			panic(http.ErrAbortHandler)
		}
		var (
			answer reply
			data   []byte
		)
		s.change(func() {
			w.Header().Set("Date", s.now().Format(http.TimeFormat))
			answer = s.withFailure(c, h)
			data, _ = json.Marshal(answer.body) // Every body is plain data.
			if r.Method == http.MethodGet && answer.status == http.StatusOK {
				etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(data))
				if w.Header().Set("ETag", etag); r.Header.Get("If-None-Match") == etag {
					answer.status = http.StatusNotModified
					return
				}
			}
			s.charged++
		})
		if answer.status == 0 {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		maps.Copy(w.Header(), answer.header)
		w.WriteHeader(answer.status)
		_, _ = w.Write(data) // The client may have gone.
	})
}

// receive notes the request and chooses its failure.
func (s *Server) receive(c *call) Failure {
	request := Request{
		Method: c.Method, Path: c.URL.Path, Query: c.URL.Query(), Header: c.Header.Clone(),
		Body: string(c.body), At: time.Now(),
	}
	var hook func(Request) Failure
	s.change(func() {
		s.requests = append(s.requests, request)
		hook = s.hook
	})
	if hook == nil {
		return Failure{}
	}
	return hook(request)
}
