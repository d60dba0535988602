// Package faketelegram is a strict Telegram Bot API on loopback. A request that has an unknown method or
// parameter, or malformed HTML, fails the test. Bots see each other, as they do in bot-to-bot mode.
package faketelegram

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/await"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

// Server is a chattest.Platform.
type Server struct {
	await.Changes
	tb   testing.TB
	http *httptest.Server

	mu           sync.Mutex
	lastID       int64
	connections  int
	users        map[int64]gotgbot.User
	bots         map[int64]*bot
	chats        map[adapters.SceneID]*chat
	files        map[string]adapters.Upload
	posts        []*message
	responses    map[string]*response
	typing       map[adapters.Location]bool
	exchanges    []Exchange
	onPost       func(chattest.Post) chattest.Failure
	editsRefused int
}

var _ chattest.Platform = (*Server)(nil)

// Exchange is a request that succeeded, with its result.
type Exchange struct {
	Method string
	Params map[string]string
	Result json.RawMessage
}

// call is a request. Its handler runs under the server's lock.
type call struct {
	ctx    context.Context
	bot    *bot
	params map[string]string
	file   adapters.Upload
}

func (c call) number(name string) int64 { return number(c.params[name]) }

func number[T ~string](text T) int64 {
	n, _ := strconv.ParseInt(string(text), 10, 64)
	return n
}

// refusal is the Bot API's error. With no code, the connection is dropped.
type refusal struct {
	OK          bool                        `json:"ok"`
	Code        int                         `json:"error_code"`
	Description string                      `json:"description"`
	Parameters  *gotgbot.ResponseParameters `json:"parameters,omitempty"`
}

func refuse(code int, why string) *refusal {
	return &refusal{Code: code, Description: strings.TrimSuffix(http.StatusText(code)+": "+why, ": ")}
}

// reject refuses what no correct client sends.
func (s *Server) reject(format string, args ...any) *refusal {
	s.tb.Errorf("faketelegram: "+format, args...)
	return refuse(http.StatusBadRequest, fmt.Sprintf(format, args...))
}

// New starts a server that lasts as long as the test.
func New(tb testing.TB) *Server {
	s := &Server{
		tb: tb, lastID: 1000, users: map[int64]gotgbot.User{}, bots: map[int64]*bot{}, chats: map[adapters.SceneID]*chat{},
		files: map[string]adapters.Upload{}, responses: map[string]*response{}, typing: map[adapters.Location]bool{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /{token}/{method}", s.serveMethod)
	mux.HandleFunc("GET /file/{token}/documents/{id}", s.serveFile)
	s.http = httptest.NewUnstartedServer(mux)
	s.http.Config.ConnState = s.countConnection
	s.http.Start()
	tb.Cleanup(func() {
		s.http.CloseClientConnections()
		s.http.Close()
	})
	return s
}

// lock returns what unlocks, and announces a change.
func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return func() {
		s.mu.Unlock()
		s.Announce()
	}
}

func read[T any](s *Server, get func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return get()
}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

func (s *Server) botOf(r *http.Request) *bot {
	for _, b := range s.bots {
		if "bot"+b.token == r.PathValue("token") {
			return b
		}
	}
	return nil
}

func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	defer s.lock()()
	if f, ok := s.files[r.PathValue("id")]; ok && s.botOf(r) != nil {
		_, _ = w.Write(f.Data)
	} else {
		http.NotFound(w, r)
	}
}

func (s *Server) serveMethod(w http.ResponseWriter, r *http.Request) {
	c := call{ctx: r.Context(), params: map[string]string{}}
	if r.ParseMultipartForm(64<<20) != nil {
		panic(http.ErrAbortHandler) // The client has given up.
	}
	_, _ = io.Copy(io.Discard, r.Body) // Only then is a closed connection noticed.
	for name, values := range r.MultipartForm.Value {
		c.params[name] = values[0]
	}
	delete(c.params, "_empty") // The library sends this in place of an empty form.
	if f, header, err := r.FormFile("document"); err == nil {
		c.file.Name = header.Filename
		c.file.Data, _ = io.ReadAll(f)
	}
	defer s.lock()()
	c.bot = s.botOf(r)
	result, refused := s.run(r.PathValue("method"), c)
	w.Header().Set("Content-Type", "application/json")
	switch {
	case refused == nil:
		body, _ := json.Marshal(result)
		s.exchanges = append(s.exchanges, Exchange{r.PathValue("method"), c.params, body})
		fmt.Fprintf(w, `{"ok":true,"result":%s}`, body)
	case refused.Code == 0:
		panic(http.ErrAbortHandler)
	default:
		w.WriteHeader(refused.Code)
		_ = json.NewEncoder(w).Encode(refused)
	}
}

func (s *Server) run(name string, c call) (any, *refusal) {
	m, known := methods[name]
	if c.bot == nil {
		return nil, refuse(http.StatusUnauthorized, "")
	} else if !known {
		return nil, s.reject("unknown method %s", name)
	}
	for param := range strings.FieldsSeq(m.required) {
		if c.params[param] == "" {
			return nil, s.reject("%s lacks %s", name, param)
		}
	}
	for param := range c.params {
		if !slices.Contains(strings.Fields(m.required+" "+m.optional), param) {
			return nil, s.reject("%s takes no %s", name, param)
		}
	}
	return m.run(s, c)
}

func (s *Server) countConnection(_ net.Conn, state http.ConnState) {
	defer s.lock()()
	switch state {
	case http.StateNew:
		s.connections++
	case http.StateClosed:
		s.connections--
	default:
	}
}

// Connections returns how many are open. A dead client's count until all that it sent has been served.
func (s *Server) Connections() int { return read(s, func() int { return s.connections }) }

// AcceptWaiting returns once the connections made so far are counted. They are accepted in order, so it makes one more.
func (s *Server) AcceptWaiting() {
	request, _ := http.NewRequestWithContext(s.tb.Context(), http.MethodGet, s.http.URL, nil)
	request.Close = true
	if response, err := s.http.Client().Do(request); err == nil {
		_ = response.Body.Close()
	}
}

// Exchanges returns those so far.
func (s *Server) Exchanges() []Exchange {
	return read(s, func() []Exchange { return slices.Clone(s.exchanges) })
}

// APIURL implements chattest.Platform.
func (s *Server) APIURL() string { return s.http.URL }
