// Package fakemodel is a strict loopback server that speaks OpenAI's Responses, chat completions and
// image generation, Anthropic's Messages and Ollama's chat. It streams when it is asked to.
// A malformed request is rejected, and fails the test. A retired model gets the providers' 404.
package fakemodel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

// Key is the API key that a Server wants.
const Key = "sk-fake-4f9d2c71e8b6a035"

// retired are some models that their providers have shut down.
var retired = []string{"gpt-5", "gpt-5-mini", "gpt-5-nano", "claude-sonnet-4-5"}

// Server is a running fake.
type Server struct {
	// URL is the baseUrl for any API but Ollama's, which is at Root.
	URL, Root string

	tb         testing.TB
	handle     func(Call) Reply
	keyless    bool
	lenient    bool
	unrecorded bool
	models     []string

	count, connections, ids atomic.Int64

	mu    sync.Mutex
	calls []Call
}

// Option changes a Server.
type Option func(*Server)

// Keyless makes a local server, which must be sent no key.
func Keyless(s *Server) { s.keyless = true }

// Unrecorded keeps Calls empty, so that a benchmark's memory does not grow.
func Unrecorded(s *Server) { s.unrecorded = true }

// Serving makes a server that lists these models, and knows no others.
func Serving(models ...string) Option { return func(s *Server) { s.models = models } }

// dialect is one API's wire format.
type dialect struct {
	api    API
	parse  func(*Call) error
	render func(Call, Reply) object
	// stream cuts a rendered answer into events, and streamError is an error among them.
	stream      func(whole object) []object
	streamError func(Reply) object
}

var dialects = map[string]dialect{
	"/v1/chat/completions":   {OpenAI, parseChat, renderChat, streamChat, chatStreamError},
	"/v1/responses":          {Responses, parseResponses, renderResponse, streamResponse, responsesStreamError},
	"/api/chat":              {Ollama, parseOllama, renderOllama, streamOllama, ollamaError},
	"/v1/images/generations": {Images, parseImage, renderImage, nil, nil},
	"/v1/messages":           {Anthropic, parseMessages, renderMessage, streamMessage, errorBody},
}

// New starts a server that lasts as long as the test. Calls reach handle concurrently.
// It may block, until Call.Context ends at the latest.
func New(tb testing.TB, handle func(Call) Reply, options ...Option) *Server {
	s := &Server{tb: tb, handle: handle}
	for _, option := range options {
		option(s)
	}
	web := httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	web.Config.BaseContext = func(net.Listener) context.Context { return tb.Context() }
	web.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	web.Start()
	tb.Cleanup(web.Close)
	s.URL, s.Root = web.URL+"/v1", web.URL
	return s
}

// Calls returns the calls accepted so far, answered or not, in order of arrival.
func (s *Server) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// Count returns the number of calls accepted so far.
func (s *Server) Count() int { return int(s.count.Load()) }

// Connections returns the number of connections opened so far.
func (s *Server) Connections() int { return int(s.connections.Load()) }

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // The client was stopped while it wrote.
	}
	if r.Method == http.MethodGet && (r.URL.Path == "/v1/models" || r.URL.Path == "/api/tags") {
		s.listModels(w)
		return
	}
	d := dialects[r.URL.Path]
	call := Call{Context: r.Context(), API: d.api, Header: r.Header, Body: body}
	var reply Reply
	if status, err := s.admit(r, d, &call); err != nil {
		s.tb.Errorf("fakemodel: %s %s: %v\n%.2000s", r.Method, r.URL.Path, err, body)
		reply = Reply{Status: status, Text: err.Error()}
	} else if reply = s.refusal(call); reply.Status == 0 {
		s.record(call)
		reply = s.handle(call)
	}
	if reply.Drop {
		panic(http.ErrAbortHandler)
	}

	answer := []byte(reply.Body)
	switch {
	case reply.Body != "":
	case reply.Status != 0 && d.api == Ollama:
		answer = encode(ollamaError(reply))
	case reply.Status != 0:
		answer = encode(errorBody(reply))
	default:
		reply.ToolCalls = s.withIDs(reply.ToolCalls)
		whole := d.render(call, reply)
		if call.Stream && !reply.Plain {
			d.writeStream(w, call, reply, whole)
			return
		}
		answer = encode(whole)
	}
	w.Header().Set("Content-Type", cmp.Or(reply.ContentType, "application/json"))
	if reply.RetryAfter != "" {
		w.Header().Set("Retry-After", reply.RetryAfter)
	}
	w.WriteHeader(cmp.Or(reply.Status, http.StatusOK))
	_, _ = w.Write(answer) // The client may have given up.
}

// refusal answers a well-formed call that the service cannot serve. Its Status is zero for any other.
func (s *Server) refusal(call Call) Reply {
	switch {
	case slices.Contains(retired, call.Model), s.models != nil && !slices.Contains(s.models, call.Model):
		return Reply{Status: http.StatusNotFound, Text: fmt.Sprintf("The model '%s' does not exist", call.Model)}
	case call.API == Ollama && call.promptTokens() > call.ContextTokens:
		return Reply{Status: http.StatusBadRequest, Text: "the prompt is longer than the context length currently available to the model"}
	}
	return Reply{}
}

func (s *Server) listModels(w http.ResponseWriter) {
	models := []object{}
	for _, name := range s.models {
		models = append(models, object{"id": name, "name": name + ":latest"})
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(encode(object{"data": models, "models": models})) // The client may have given up.
}

// admit fills in call, or gives the status and the reason with which it is rejected.
func (s *Server) admit(r *http.Request, d dialect, call *Call) (int, error) {
	sent, want := r.Header.Get("Authorization"), "Bearer "+Key
	if key := r.Header.Get("X-Api-Key"); key != "" && d.api == Anthropic {
		sent, want = key, Key
	}
	if s.keyless {
		want = ""
	}
	switch {
	case d.parse == nil || r.Method != http.MethodPost:
		return http.StatusNotFound, errors.New("no such endpoint")
	case sent != want:
		return http.StatusUnauthorized, errors.New("wrong API key")
	case r.Header.Get("Content-Type") != "application/json":
		return http.StatusUnsupportedMediaType, errors.New("the body must be application/json")
	}
	if s.lenient {
		return http.StatusBadRequest, parseLeniently(call)
	}
	if err := d.parse(call); err != nil {
		return http.StatusBadRequest, err
	}
	return http.StatusBadRequest, check(*call)
}

func (s *Server) record(call Call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count.Add(1)
	if !s.unrecorded {
		s.calls = append(s.calls, call)
	}
}

func (s *Server) withIDs(calls []ToolCall) []ToolCall {
	calls = slices.Clone(calls)
	for i := range calls {
		calls[i].ID = cmp.Or(calls[i].ID, fmt.Sprint("call_", s.ids.Add(1)))
	}
	return calls
}

func errorBody(r Reply) object {
	return object{"type": "error", "error": object{"type": errorType(r.Status), "message": r.Text}}
}

func errorType(status int) string {
	switch {
	case status == http.StatusUnauthorized:
		return "authentication_error"
	case status == http.StatusTooManyRequests:
		return "rate_limit_error"
	case status == 529:
		return "overloaded_error"
	case status >= 500:
		return "api_error"
	}
	return "invalid_request_error"
}
