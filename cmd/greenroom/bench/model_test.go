package bench

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"

	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// The requests that the model knows.
const (
	oneMessage = "Just answer."
	oneAsk     = "Ask the builder."
	standard   = "Plan a login page."
	stayOpen   = "Ask me first."
	atLength   = "Answer at length."
)

var largeAnswer = rig.Answer + prose(100_000)

// prose returns that many bytes of words, from a vocabulary of a few thousand.
func prose(size int) string {
	random := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for len(text) < size {
		text = strconv.AppendInt(append(text, " w"...), random.Int64N(1+random.Int64N(5000)), 36)
	}
	return string(text[:size])
}

// model is an OpenAI-compatible server that does next to nothing. The tests' strict fake parses
// every call, which would pad the floor and take the gateway's cores.
type model struct {
	url string

	mu    sync.Mutex
	count int
	// latest holds the bodies of the last few calls.
	latest [][]byte
}

func newModel(b *testing.B) *model {
	m := new(model)
	server := httptest.NewServer(m)
	b.Cleanup(server.Close)
	m.url = server.URL
	return m
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const kept = 5
	body := make([]byte, r.ContentLength)
	if _, err := io.ReadFull(r.Body, body); err != nil {
		return
	}
	m.mu.Lock()
	m.count++
	m.latest = append(m.latest[max(len(m.latest)-kept+1, 0):], body)
	m.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"choices":[{"message":%s}],"usage":{"prompt_tokens":%d,"completion_tokens":20}}`, respond(body), len(body)/4)
}

// calls returns the number of calls so far, and the bodies of the last n.
func (m *model) calls(n int) (int, [][]byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.count, m.latest[len(m.latest)-n:]
}

// respond goes by what the call holds. A thread gets only one kind of request, so its history agrees.
func respond(call []byte) string {
	has := func(text string) bool { return bytes.Contains(call, []byte(text)) }
	say := func(text string) string { return fmt.Sprintf(`{"role":"assistant","content":%q}`, text) }
	use := func(tool, arguments string) string {
		return fmt.Sprintf(`{"role":"assistant","tool_calls":[{"id":"a","type":"function","function":{"name":%q,"arguments":%q}}]}`, tool, arguments)
	}
	switch results := bytes.Count(call, []byte(`"tool_call_id"`)); {
	case has("You play builder"):
		return say(rig.Draft)
	case has("You play reviewer"):
		return say(rig.Review)
	case results == 2, results == 1 && has(oneAsk), has(oneMessage):
		return say(rig.Answer)
	case has(atLength):
		return say(largeAnswer)
	case results == 1:
		return use("ask", `{"agent":"reviewer","question":"Please review it."}`)
	case has(stayOpen):
		return use("escalate", `{"reason":"Which one?"}`)
	default:
		return use("ask", `{"agent":"builder","question":"Please draft it."}`)
	}
}
