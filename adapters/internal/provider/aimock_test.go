package provider_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/npmtest"
	"github.com/greenroom/greenroom/adapters/openai"
	"github.com/greenroom/greenroom/agents"
)

const fixtures = `{"fixtures": [
  {"match": {"toolCallId": "call00002"}, "response": {"content": "Planned."}},
  {"match": {"userMessage": "plan", "model": "local", "hasToolResult": true}, "response": {"content": "Planned."}},
  {"match": {"userMessage": "cut"}, "response": {"content": "Half of this answer never arrives."}, "chunkSize": 2, "latency": 2, "truncateAfterChunks": 12},
  {"match": {"userMessage": "plan", "toolName": "ask"},
   "response": {"reasoning": "Who builds?", "toolCalls": [{"name": "ask", "arguments": {"to": "builder"}}]}},
  {"match": {"userMessage": "novel"},
   "response": {"status": 400, "error": {"type": "invalid_request_error", "message": "prompt is too long"}}},
  {"match": {"userMessage": "a cat"}, "response": {"image": {"b64Json": "iVBORw0KGgogcGl4ZWxz"}}}
]}`

// TestAimock asks a server that we did not write.
func TestAimock(t *testing.T) {
	file := filepath.Join(t.TempDir(), "fixtures.json")
	if err := os.WriteFile(file, []byte(fixtures), 0o600); err != nil {
		t.Fatal(err)
	}
	url := npmtest.Serve(t, "llmock", "-h", "127.0.0.1", "-p", npmtest.Port, "-f", file, "--strict")
	o := options{BaseURL: url + "/v1", APIKey: "any", Model: "reasoner"}

	eachAdapter(t, func(t *testing.T, open newModel) {
		// For Ollama, aimock reads no call ids, and puts reasoning in a field that Ollama does not have.
		o, isOllama := o, apiOf(t) == "ollama"
		if isOllama {
			o.Model = "local"
		}
		m := open(o)
		req := agents.Request{System: "You lead.", Messages: []agents.Message{user("plan")}, Tools: []agents.ToolSpec{ask}}
		resp := complete(t, m, req)
		equal(t, resp.Text, "")
		equal(t, resp.ToolCalls, []agents.ToolCall{{Name: "ask", Arguments: `{"to":"builder"}`}})
		if resp.Opaque.Data == nil && !isOllama {
			t.Error("the reasoning was not kept")
		}
		equal(t, complete(t, m, followUp(req, resp)).Text, "Planned.")

		_, err := m.Complete(t.Context(), agents.Request{Messages: []agents.Message{user("novel")}})
		if !errors.Is(err, agents.ErrContextOverflow) {
			t.Errorf("got %v, want an overflow", err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		resp, err = m.Stream(ctx, agents.Request{Messages: []agents.Message{user("cut")}}, func(d agents.Delta) {
			if d.Restart {
				cancel()
			}
		})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("a cut stream was not tried again: got %q, %v", resp.Text, err)
		}
	})

	t.Run("image", func(t *testing.T) {
		result, err := openai.NewImageTool(o).Run(t.Context(), agents.Invocation{Arguments: []byte(`{"prompt":"a cat"}`)})
		equal(t, err, nil)
		equal(t, result.Attachments, []agents.Attachment{{Name: "image.png", MediaType: "image/png", Data: png}})
	})
}
