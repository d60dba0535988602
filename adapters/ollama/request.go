package ollama

import (
	"encoding/json"

	"github.com/greenroom/greenroom/adapters/internal/provider"
	"github.com/greenroom/greenroom/agents"
)

type (
	request struct {
		Model    string          `json:"model"`
		Messages []message       `json:"messages"`
		Tools    []tool          `json:"tools,omitempty"`
		Think    json.RawMessage `json:"think,omitempty"`
		Stream   bool            `json:"stream"`
		// Truncate and Shift are always false, so that the server refuses what does not fit.
		Truncate bool `json:"truncate"`
		Shift    bool `json:"shift"`
		Options  struct {
			ContextTokens int64 `json:"num_ctx,omitempty"`
			OutputTokens  int64 `json:"num_predict"`
		} `json:"options"`
	}
	message struct {
		Role       agents.Role `json:"role"`
		Content    string      `json:"content"`
		Thinking   string      `json:"thinking,omitempty"`
		Images     [][]byte    `json:"images,omitempty"`
		ToolCalls  []toolCall  `json:"tool_calls,omitempty"`
		ToolName   string      `json:"tool_name,omitempty"`
		ToolCallID string      `json:"tool_call_id,omitempty"`
	}
	toolCall struct {
		ID       string   `json:"id,omitempty"`
		Function function `json:"function"`
	}
	tool struct {
		Type     string   `json:"type"`
		Function function `json:"function"`
	}
	function struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		Parameters  json.RawMessage `json:"parameters,omitempty"`
		Arguments   json.RawMessage `json:"arguments,omitempty"`
	}
)

func (a chatAPI) request(c *call) request {
	r := request{Model: a.model, Stream: true}
	r.Options.ContextTokens, r.Options.OutputTokens = a.contextTokens, c.MaxOutputTokens
	if len(c.Settings.think) > 0 {
		r.Think = c.Settings.think[0]
	}
	for _, spec := range c.Tools {
		r.Tools = append(r.Tools, tool{"function", function{Name: spec.Name, Description: spec.Description, Parameters: provider.Schema(spec.Parameters)}})
	}
	if !provider.Blank(c.System) {
		r.Messages = append(r.Messages, message{Role: "system", Content: c.System})
	}
	toolOf := map[string]string{} // by call id
	for m := range provider.JoinUserMessages(c.Messages) {
		out := message{Role: m.Role, Content: m.Text, ToolCallID: m.CallID, ToolName: toolOf[m.CallID]}
		if m.Opaque.API == opaqueAPI {
			_ = json.Unmarshal(m.Opaque.Data, &out.Thinking) // The call works without it.
		}
		for _, image := range m.Images {
			if len(image.Data) > 0 { // Ollama fetches no address.
				out.Images = append(out.Images, image.Data)
			}
		}
		for _, made := range m.ToolCalls {
			toolOf[made.ID] = made.Name
			out.ToolCalls = append(out.ToolCalls, toolCall{made.ID, function{Name: made.Name, Arguments: json.RawMessage(made.Arguments)}})
		}
		r.Messages = append(r.Messages, out)
	}
	return r
}
