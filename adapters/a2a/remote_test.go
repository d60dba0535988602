package a2a_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/a2a"
	"github.com/greenroom/greenroom/agents"
)

const (
	token     = "a-secret-token"
	greenroom = `{"extensions": [{"uri": "https://github.com/greenroom/greenroom/a2a/v1"}]}`
	streaming = `{"streaming": true}`
)

// agent is a server that gives each of its answers in turn, and then repeats the last.
type agent struct {
	// at is its path, and offered is the address on its card.
	at, offered, capabilities string
	answers                   []http.HandlerFunc

	mu sync.Mutex
	// heard has the path and method of each call.
	heard []string
}

func (a *agent) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var call struct{ Method string }
	switch {
	case r.Header.Get("Authorization") != "Bearer "+token || r.Header.Get("A2A-Version") != "1.0":
		w.WriteHeader(http.StatusUnauthorized)
	case r.URL.Path == a.at+"/.well-known/agent-card.json":
		fmt.Fprintf(w, `{"name": "Two\nlines", "description": %q, "skills": [{"tags": ["a", "b"]}, {"tags": ["b", " "]}], "securitySchemes": 7,
			"capabilities": %s, "supportedInterfaces": [null, {"url": "grpc:1", "protocolBinding": "GRPC", "protocolVersion": "1.0"},
			{"url": %q, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}]}`,
			strings.Repeat("é", 2000), cmp.Or(a.capabilities, "{}"), strings.ReplaceAll(a.offered, "HOST", r.Host))
	case json.NewDecoder(r.Body).Decode(&call) != nil:
		w.WriteHeader(http.StatusNotFound)
	default:
		a.mu.Lock()
		answer := a.answers[min(len(a.heard), len(a.answers)-1)]
		a.heard = append(a.heard, r.URL.Path+" "+call.Method)
		a.mu.Unlock()
		answer(w, r)
	}
}

func (a *agent) wantHeard(t *testing.T, want ...string) {
	t.Helper()
	a.mu.Lock()
	defer a.mu.Unlock()
	equal(t, a.heard, want)
}

func reach(t *testing.T, server http.Handler, path string) agents.Remote {
	t.Helper()
	s := httptest.NewServer(server)
	t.Cleanup(s.Close)
	remote, err := a2a.New(a2a.Options{URL: s.URL + path, Token: token})
	if err != nil {
		t.Fatal(err)
	}
	return remote
}

func equal[V any](t *testing.T, got, want V) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func fails(t *testing.T, err error, says string) {
	t.Helper()
	if text := fmt.Sprint(err); !strings.Contains(text, says) || strings.Contains(text, token) || strings.Contains(text, "127.0.0.1") || len(text) > 300 {
		t.Errorf("the error is %.400q, want a short one with %q, and no token or address", text, says)
	}
}

func body(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) }
}

func result(value string) http.HandlerFunc {
	return body(`{"jsonrpc": "2.0", "id": "1", "result": ` + value + `}`)
}

func refusal(code int, message string) http.HandlerFunc {
	return body(fmt.Sprintf(`{"error": {"code": %d, "message": %q}}`, code, message))
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func hangUp(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprint(w, `{"result": `)
	w.(http.Flusher).Flush()
	panic(http.ErrAbortHandler)
}

func task(state, words string) string {
	return fmt.Sprintf(`{"id": "t", "contextId": "c", "status": {"state": "TASK_STATE_%s", "message": {"messageId": %q, "parts": [{"text": %[2]q}]}}}`, state, words)
}

func taken(state, words string) http.HandlerFunc {
	return result(`{"task": ` + task(state, words) + `}`)
}

var hello = agents.RemoteMessage{ID: "1", Text: "Hello."}

func TestEveryShapeOfAnswerIsRead(t *testing.T) {
	t.Parallel()
	const done = `"id": "t", "contextId": "c", "status": {"state": "TASK_STATE_COMPLETED"}`
	for name, c := range map[string]struct {
		answer http.HandlerFunc
		want   agents.Task
	}{
		"a message": {
			result(`{"message": {"contextId": "c", "parts": [{"text": "One."}, null, {"text": "Two."}, {"data": [1]}, {"url": "https://example.com/a"}]}}`),
			agents.Task{State: agents.TaskAnswered, Text: "One.\nTwo.\n\n[1]", Attachments: []agents.Attachment{{URL: "https://example.com/a"}}},
		},
		"artifacts": {
			result(`{"task": {` + done + `, "metadata": {"greenroom": "?"},
				"artifacts": [null, {"parts": [{"text": "Hel"}, {"text": "lo"}]}, {"parts": [{"raw": "aGk=", "filename": "a"}, {"text": "More."}]}]}}`),
			agents.Task{ID: "t", State: agents.TaskAnswered, Text: "Hello\n\nMore.", Attachments: []agents.Attachment{{Name: "a", Data: []byte("hi")}}},
		},
		"only history": {
			result(`{"task": {` + done + `, "history": [{"role": "ROLE_AGENT", "parts": [{"text": "Said."}]}]}}`),
			agents.Task{ID: "t", State: agents.TaskAnswered, Text: "Said."},
		},
		"only our own words": {
			result(`{"task": {` + done + `, "history": [{"role": "ROLE_USER", "parts": [{"text": "Hello."}]}]}}`),
			agents.Task{ID: "t", State: agents.TaskAnswered},
		},
		"a report": {
			result(`{"task": {` + done + `, "metadata": {"greenroom": {"exhausted": true, "spent": {"tokens": 1000000000000}}}}}`),
			agents.Task{ID: "t", State: agents.TaskExhausted, Spent: &agents.Budget{Tokens: 1e12}},
		},
		"a rejection": {taken("REJECTED", "Not mine."), agents.Task{ID: "t", State: agents.TaskFailed, Text: "Not mine."}},
		"a sign-in":   {taken("AUTH_REQUIRED", "Click."), agents.Task{ID: "t", State: agents.TaskFailed, Text: "it wants further credentials, which an agent cannot give"}},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := reach(t, &agent{answers: []http.HandlerFunc{c.answer}}, "").Send(t.Context(), hello)
			c.want.Context = "c"
			equal(t, err, nil)
			equal(t, got, c.want)
		})
	}
}

func TestAFailureIsNamedAndTheGitHubMessageIsNotSentAgain(t *testing.T) {
	t.Parallel()
	endless := func(w http.ResponseWriter, _ *http.Request) {
		text := []byte(`"` + strings.Repeat("x", 1<<20))
		for _, err := w.Write(text); err == nil; _, err = w.Write(text[1:]) {
			continue
		}
	}
	for _, c := range []struct {
		answer http.HandlerFunc
		says   string
	}{
		{body(token), "not valid A2A"},
		{result(`null`), "not valid A2A"},
		{result(`{"` + token + `": 1}`), "not valid A2A"},
		{result(`{"task": {"status": {"state": "TASK_STATE_WORKING"}}}`), "not valid A2A"},
		{taken("DANCING", ""), "not valid A2A"},
		{endless, "over the limit"},
		{result(`{"message": {"parts": [{"data": [` + strings.Repeat("{},", 2<<20) + `{}]}]}}`), "over the limit"},
		{hangUp, "connection to it broke"},
		{status(http.StatusForbidden), "not accept our token"},
		{status(http.StatusInternalServerError), "500"},
		{refusal(-32603, "bad\n"+token+strings.Repeat("!", 999)), "it refused: bad ***"},
	} {
		a := &agent{offered: "/rpc", answers: []http.HandlerFunc{c.answer}}
		_, err := reach(t, a, "").Send(t.Context(), hello)
		fails(t, err, c.says)
		a.wantHeard(t, "/rpc SendMessage")
	}
}

func TestAGitHubMessageIsSentAgainWhereThatIsSafe(t *testing.T) {
	t.Parallel()
	for _, a := range []*agent{
		{answers: []http.HandlerFunc{status(http.StatusTooManyRequests), taken("WORKING", "")}},
		{capabilities: greenroom, answers: []http.HandlerFunc{hangUp, status(http.StatusBadGateway), taken("WORKING", "")}},
	} {
		got, err := reach(t, a, "").Send(t.Context(), hello)
		equal(t, []any{got.ID, err}, []any{"t", nil})
	}
}

func TestAnAgentThatIsDownFailsTheGitHubMessageUnaided(t *testing.T) {
	t.Parallel()
	// Our own end of a connection holds a port on which nothing listens, and that nobody else can take.
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	remote, _ := a2a.New(a2a.Options{URL: "http://" + conn.LocalAddr().String()})
	_, err = remote.Send(t.Context(), hello)
	fails(t, err, "cannot be reached")
}

func TestAwaitOutlastsWhatPasses(t *testing.T) {
	t.Parallel()
	done := result(task("COMPLETED", "Done."))
	stream := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: {\"result\": {\"task\": %s}}\n\n", task("WORKING", ""))
		fmt.Fprint(w, `data: {"result": {"statusUpdate": {"status": {"state": "TASK_STATE_COMPLETED"}}}}`+"\n\n")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
	polled := &agent{answers: []http.HandlerFunc{result(task("WORKING", "")), hangUp, status(http.StatusServiceUnavailable), refusal(-32603, ""), done}}
	streamed := &agent{capabilities: streaming, answers: []http.HandlerFunc{hangUp, result(task("WORKING", "")), stream, done}}
	for _, a := range []*agent{polled, streamed} {
		got, err := reach(t, a, "").Await(t.Context(), "t")
		equal(t, []any{got.Text, err}, []any{"Done.", nil})
	}
	streamed.wantHeard(t, "/ SubscribeToTask", "/ GetTask", "/ SubscribeToTask", "/ GetTask")
}

func TestAwaitEnds(t *testing.T) {
	t.Parallel()
	_, err := reach(t, &agent{answers: []http.HandlerFunc{refusal(-32001, "")}}, "").Await(t.Context(), "t")
	fails(t, err, "no longer has the task")

	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err = reach(t, &agent{answers: []http.HandlerFunc{hangUp}}, "").Await(ctx, "t")
	equal(t, errors.Is(err, context.DeadlineExceeded), true)
}

func TestAQuestionIsAnsweredOnceAndNotPutTwice(t *testing.T) {
	t.Parallel()
	answer, asking := agents.RemoteMessage{ID: "2", Task: "t", Text: "Blue."}, result(task("INPUT_REQUIRED", "Colour?"))
	slow := &agent{answers: []http.HandlerFunc{asking, taken("INPUT_REQUIRED", "Colour?"), asking, result(task("INPUT_REQUIRED", "Size?"))}}
	got, err := reach(t, slow, "").Send(t.Context(), answer)
	equal(t, []any{got.Text, err}, []any{"Size?", nil})

	answered := &agent{answers: []http.HandlerFunc{result(task("WORKING", ""))}}
	got, err = reach(t, answered, "").Send(t.Context(), answer)
	equal(t, []any{got.State, err}, []any{agents.TaskWorking, nil})
	answered.wantHeard(t, "/ GetTask")
}

func TestAnAnswerOutlastsWhatPasses(t *testing.T) {
	t.Parallel()
	asking, done, busy := result(task("INPUT_REQUIRED", "Colour?")), result(task("COMPLETED", "Blue it is.")), status(http.StatusTooManyRequests)
	unread := taken("INPUT_REQUIRED", "Colour?")
	const get, send = "/ GetTask", "/ SendMessage"
	for name, c := range map[string]struct {
		agent *agent
		heard []string
	}{
		"a failure before it":   {&agent{answers: []http.HandlerFunc{hangUp, asking, unread, done}}, []string{get, get, send, get}},
		"a failure after it":    {&agent{answers: []http.HandlerFunc{asking, unread, hangUp, done}}, []string{get, send, get, get}},
		"a busy spell after it": {&agent{answers: []http.HandlerFunc{asking, unread, busy, asking, done}}, []string{get, send, get, get, get}},
		"longer than a new task waits": {
			&agent{capabilities: greenroom, answers: append(slices.Repeat([]http.HandlerFunc{busy}, 13), taken("COMPLETED", "Blue it is."))},
			slices.Repeat([]string{send}, 14),
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, err := reach(t, c.agent, "").Send(t.Context(), agents.RemoteMessage{ID: "2", Task: "t", Text: "Blue."})
			equal(t, []any{got.Text, err}, []any{"Blue it is.", nil})
			c.agent.wantHeard(t, c.heard...)
		})
	}
}

func TestNoRequestLeavesTheConfiguredOrigin(t *testing.T) {
	t.Parallel()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another origin got %s", r.URL) }))
	defer elsewhere.Close()
	for _, c := range []struct{ at, typed, offered, want string }{
		{"", "/", elsewhere.URL + "/rpc", "/rpc"},
		{"/team/a2a/x", "/team/a2a/x/", "http://HOST/a2a/x", "/team/a2a/x"},
		{"/x", "/x/.well-known/agent-card.json", elsewhere.URL + "/", "/x/"},
		{"/x", "/x", "http://HOST/", "/"},
	} {
		a := &agent{at: c.at, offered: c.offered, answers: []http.HandlerFunc{http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP}}
		_, err := reach(t, a, c.typed).Send(t.Context(), hello)
		fails(t, err, "another origin")
		a.wantHeard(t, c.want+" SendMessage")
	}
}

func TestABadCardIsNamed(t *testing.T) {
	t.Parallel()
	for says, card := range map[string]http.HandlerFunc{
		"does not offer A2A 1.0": body(`{"url": "/", "protocolVersion": "0.3.0", "preferredTransport": "JSONRPC"}`),
		"limit of 1 MiB":         body(strings.Repeat(" ", 1<<20+1)),
		"not valid A2A":          body("<html>"),
		"404":                    http.NotFound,
	} {
		_, err := reach(t, card, "").Send(t.Context(), hello)
		fails(t, err, says)
	}
}

func TestTheCardOfAnAgentThatStartsLateIsReadUnasked(t *testing.T) {
	t.Parallel()
	var starting sync.Once
	asked := make(chan struct{}, 2)
	remote := reach(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		serve := new(agent).ServeHTTP
		starting.Do(func() { serve = status(http.StatusServiceUnavailable) })
		serve(w, r)
		asked <- struct{}{}
	}), "")
	equal(t, remote.Card(), agents.Card{})
	<-asked
	<-asked
	for tick := time.Tick(time.Millisecond); remote.Card().Name == ""; {
		<-tick // The answer is on its way.
	}
	equal(t, remote.Card(), agents.Card{Name: "Two lines", Description: strings.Repeat("é", 1000), Keywords: []string{"a", "b"}})
}
