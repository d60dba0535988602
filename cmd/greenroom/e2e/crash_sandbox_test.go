package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

const crashSandboxRoute = "/api/venues/" + rig.Room + "/messages"

// crashSandbox is a client of the sandbox that outlasts each gateway. Only read and posts are safe for concurrent use.
type crashSandbox struct {
	said int
	// unacknowledged holds the messages, edits and deletions that have had no answer.
	unacknowledged []crashSandboxWrite

	mu     sync.Mutex
	seen   []chattest.Post
	cursor int64
}

type crashSandboxWrite struct {
	method, path, body string
	want               int
}

func (s *crashSandbox) say(from adapters.UserID, text string) adapters.MessageID {
	s.said++
	input := rig.Input{User: string(from), Text: text, ID: fmt.Sprint("message", s.said)}
	body, _ := json.Marshal(input) // It holds only strings.
	s.unacknowledged = append(s.unacknowledged, crashSandboxWrite{http.MethodPost, crashSandboxRoute, string(body), http.StatusAccepted})
	return adapters.MessageID(input.ID)
}

func (s *crashSandbox) change(method, message, body string) {
	s.unacknowledged = append(s.unacknowledged, crashSandboxWrite{method, crashSandboxRoute + "/" + message, body, http.StatusNoContent})
}

// send sends what has yet to be acknowledged, until the gateway dies.
func (s *crashSandbox) send(t *testing.T, g *rig.Gateway) {
	for ; len(s.unacknowledged) > 0; s.unacknowledged = s.unacknowledged[1:] {
		write := s.unacknowledged[0]
		status, answer, err := g.TryRequest(write.method, write.path, write.body)
		if err != nil {
			return
		} else if status != write.want {
			t.Fatalf("the sandbox answered %+v with %d %s", write, status, answer)
		}
	}
}

// follow reads the posts as they come, until the gateway ends.
func (s *crashSandbox) follow(g *rig.Gateway) {
	for ok := true; ok; {
		_, ok = s.read(g, "30s")
	}
}

// read takes the next page of messages, and returns its length.
func (s *crashSandbox) read(g *rig.Gateway, wait string) (n int, ok bool) {
	s.mu.Lock()
	route := fmt.Sprint(crashSandboxRoute, "?after=", s.cursor, "&wait=", wait)
	s.mu.Unlock()
	var page struct{ Messages []rig.Message }
	if status, answer, err := g.TryRequest(http.MethodGet, route, ""); err != nil || status != http.StatusOK || json.Unmarshal([]byte(answer), &page) != nil {
		return 0, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range page.Messages {
		if m.Cursor > s.cursor && m.Agent != "" {
			s.seen = append(s.seen, chattest.Post{ID: adapters.MessageID(m.ID), Location: adapters.Location{Scene: rig.Room}, Name: m.Agent, Text: m.Text})
		}
		s.cursor = max(s.cursor, m.Cursor)
	}
	return len(page.Messages), true
}

func (s *crashSandbox) posts() []chattest.Post {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.seen)
}
