package ollama

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"

	"github.com/greenroom/greenroom/adapters/internal/provider"
	"github.com/greenroom/greenroom/agents"
)

// chunk is a line of a stream. An answer that is not streamed is one chunk.
type chunk struct {
	Error        *json.RawMessage
	Model        string
	Message      *message
	Done         bool
	DoneReason   string `json:"done_reason"`
	InputTokens  int64  `json:"prompt_eval_count"`
	CachedTokens int64  `json:"prompt_eval_cached_count"`
	OutputTokens int64  `json:"eval_count"`
}

func readAnswer(body io.Reader, onText func(string)) (agents.Response, error) {
	var resp agents.Response
	var text, thinking strings.Builder
	for chunks := json.NewDecoder(body); ; {
		var c chunk
		switch err := chunks.Decode(&c); {
		case err != nil:
			return agents.Response{}, provider.StreamError(err)
		case c.Error != nil:
			return agents.Response{}, provider.ParseFailure(*c.Error)
		case c.Message == nil && !c.Done:
			return agents.Response{}, provider.ErrMalformed
		}
		m := cmp.Or(c.Message, &message{})
		text.WriteString(m.Content)
		thinking.WriteString(m.Thinking)
		if text.Len()+thinking.Len() > provider.MaxResponseBytes {
			return agents.Response{}, provider.ErrTooLarge
		}
		onText(m.Content)
		for _, made := range m.ToolCalls {
			resp.ToolCalls = append(resp.ToolCalls, agents.ToolCall{Name: made.Function.Name, Arguments: arguments(made.Function.Arguments)})
		}
		if !c.Done {
			continue
		}
		resp.Model, resp.Text, resp.Truncated = c.Model, text.String(), c.DoneReason == "length"
		resp.Usage = agents.Usage{InputTokens: c.InputTokens, OutputTokens: c.OutputTokens, CacheReadTokens: c.CachedTokens}
		if thinking.Len() > 0 {
			data, _ := json.Marshal(thinking.String()) // A string always encodes.
			resp.Opaque = agents.Opaque{API: opaqueAPI, Data: data}
		}
		return resp, nil
	}
}

func arguments(raw json.RawMessage) string {
	if len(raw) == 0 || string(raw) == "null" {
		return "{}"
	}
	return string(raw)
}
