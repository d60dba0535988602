package turn

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/mask"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

const secret = "sk-0123456789"

var masked = mask.New(secret).Text(secret)

// scene is an engagement in the real core, and a Runner for its calls.
type scene struct {
	*scenario.Play
	*Runner
	t *testing.T
}

func newScene(t *testing.T) scene {
	return scene{scenario.New(t), &Runner{Blobs: memoryBlobs{}, Mask: mask.New(secret), Logger: slog.New(slog.DiscardHandler)}, t}
}

// prompt is the request of the model call that the agent has in flight.
func (s scene) prompt(agent agents.Name) agents.Request {
	req, _ := s.request(s.t.Context(), s.State, s.Policy, *s.Member(agent).Turn.ModelCall, s.Models["default"])
	return req
}

func (s scene) upload(name, mediaType, content string) event.Attachment {
	s.t.Helper()
	kept, _, err := StoreFile(s.t.Context(), s.Blobs, s.Mask, agents.Attachment{Name: name, MediaType: mediaType, Data: []byte(content)})
	if err != nil {
		s.t.Fatal(err)
	}
	return kept
}

// read has the agent call a tool, and get that result.
func (s scene) read(agent agents.Name, result string) {
	s.Calls(agent, scenario.Call(scenario.ReadFile, scenario.Args{"path": "a"}))
	s.Reports(agent, engagement.Report{Text: result})
}

// flatten is all that a model reads of a request's messages.
func flatten(req agents.Request) string {
	var text strings.Builder
	for _, m := range req.Messages {
		text.WriteString(m.Text + "\n")
		for _, call := range m.ToolCalls {
			text.WriteString(call.Arguments + "\n")
		}
	}
	return text.String()
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.3000s", part, text)
		}
	}
}

func wantOut(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%.3000s", part, text)
		}
	}
}

// memoryBlobs keeps blobs in memory.
type memoryBlobs map[event.BlobID][]byte

func (s memoryBlobs) PutBlob(ctx context.Context, data []byte) (event.BlobID, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	id := event.BlobID(fmt.Sprintf("%x", sha256.Sum256(data)))
	s[id] = data
	return id, nil
}

func (s memoryBlobs) Blob(_ context.Context, id event.BlobID) ([]byte, error) {
	if data, ok := s[id]; ok {
		return data, nil
	}
	return nil, errors.New("no such blob")
}
