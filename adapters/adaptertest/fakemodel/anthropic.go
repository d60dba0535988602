package fakemodel

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/greenroom/greenroom/agents"
)

const maxCacheBreakpoints = 4

type messagesRequest struct {
	Model     string
	MaxTokens int64 `json:"max_tokens"`
	System    []block
	Messages  []struct {
		Role    agents.Role
		Content []block
	}
	Tools []struct {
		Name, Description string
		InputSchema       json.RawMessage `json:"input_schema"`
		cacheable
	}
	ToolChoice *struct{ Type string } `json:"tool_choice"`
	Stream     bool
	Thinking   struct {
		Type         string
		BudgetTokens int64 `json:"budget_tokens"`
	}
	OutputConfig struct{ Effort string } `json:"output_config"`
}

type cacheable struct {
	CacheControl *struct{ Type string } `json:"cache_control"`
}

type block struct {
	thought
	cacheable
	Text, ID, Name, Title string
	Input                 json.RawMessage
	ToolUseID             string `json:"tool_use_id"`
	IsError               bool   `json:"is_error"`
	Content               []block
	Source                struct {
		Type, URL string
		MediaType string `json:"media_type"`
		Data      []byte
	}
}

type thought struct {
	Type      string  `json:"type"`
	Thinking  *string `json:"thinking,omitempty"`
	Signature string  `json:"signature,omitempty"`
	Data      string  `json:"data,omitempty"`
}

func parseMessages(c *Call) error {
	var req messagesRequest
	if err := decodeStrictly(c.Body, &req); err != nil {
		return err
	}
	switch {
	case c.Header.Get("Anthropic-Version") == "":
		return errors.New("the anthropic-version header is required")
	case req.MaxTokens == 0:
		return errors.New("max_tokens is required")
	case req.Thinking.Type == "enabled" && (req.Thinking.BudgetTokens < 1024 || req.Thinking.BudgetTokens >= req.MaxTokens):
		return errors.New("budget_tokens must be at least 1024, and less than max_tokens")
	case req.ToolChoice != nil && len(req.Tools) == 0:
		return errors.New("tool_choice needs tools")
	case bytes.Count(c.Body, []byte(`"cache_control":{`)) > maxCacheBreakpoints:
		return errors.New("too many cache breakpoints")
	}
	c.Model, c.MaxTokens, c.Stream = req.Model, req.MaxTokens, req.Stream
	var err error
	if c.System, err = textOf(req.System); err != nil {
		return fmt.Errorf("system: %w", err)
	}
	for _, tool := range req.Tools {
		if err := c.offer(tool.Name, tool.InputSchema); err != nil {
			return err
		}
	}
	if req.ToolChoice != nil && req.ToolChoice.Type == "none" {
		c.Tools = nil
	}
	for i, turn := range req.Messages {
		if err := c.addTurn(turn.Role, turn.Content); err != nil {
			return fmt.Errorf("message %d: %w", i, err)
		}
		switch {
		case c.Last().ToolCalls != nil && len(req.Tools) == 0:
			return errors.New("a request with tool_use blocks must define tools")
		case i > 0 && turn.Content[0].Type == "tool_result" && req.Messages[i-1].Role != agents.RoleAssistant:
			return fmt.Errorf("message %d: all results belong in the message after their calls", i)
		}
	}
	return nil
}

// addTurn adds a message for each tool result of the turn, and one for the rest.
func (c *Call) addTurn(role agents.Role, blocks []block) error {
	user := role == agents.RoleUser
	if !user && role != agents.RoleAssistant {
		return fmt.Errorf("unexpected role %q", role)
	}
	for user && len(blocks) > 0 && blocks[0].Type == "tool_result" {
		result := blocks[0]
		text, err := textOf(result.Content)
		if err != nil || result.IsError && text == "" {
			return errors.New("empty content in a tool_result")
		}
		c.Messages = append(c.Messages, Message{Role: agents.RoleTool, Text: text, CallID: result.ToolUseID, IsError: result.IsError})
		if blocks = blocks[1:]; len(blocks) == 0 {
			return nil
		}
	}
	m := Message{Role: role}
	var thoughts []thought
	for _, b := range blocks {
		signed := b.Type == "thinking" && b.Thinking != nil && b.Signature != "" || b.Type == "redacted_thinking" && b.Data != ""
		switch {
		case b.Type == "text" && !blank(b.Text):
			m.Text = join(m.Text, b.Text)
		case b.Type == "image" && user:
			m.Images = append(m.Images, agents.Attachment{MediaType: b.Source.MediaType, Data: b.Source.Data, URL: b.Source.URL})
		case b.Type == "document" && user && b.Source.Type == "base64":
			m.PDFs = append(m.PDFs, agents.Attachment{Name: b.Title, MediaType: b.Source.MediaType, Data: b.Source.Data})
		case b.Type == "tool_use" && !user:
			m.ToolCalls = append(m.ToolCalls, ToolCall{ID: b.ID, Name: b.Name, Arguments: string(b.Input)})
		case signed && !user && b.CacheControl == nil:
			thoughts = append(thoughts, b.thought)
		default:
			return fmt.Errorf("empty or misplaced block of type %q", b.Type)
		}
	}
	if thoughts != nil {
		m.Opaque = string(encode(thoughts))
	}
	c.Messages = append(c.Messages, m)
	return nil
}

func textOf(blocks []block) (text string, err error) {
	for _, b := range blocks {
		if b.Type != "text" || blank(b.Text) {
			return "", errors.New("empty content")
		}
		text = join(text, b.Text)
	}
	return text, nil
}

func renderMessage(c Call, r Reply) object {
	content, stop := []any{}, "end_turn"
	for _, thinking := range decodeOpaque[[]json.RawMessage](r.Opaque) {
		content = append(content, thinking)
	}
	if r.Text != "" {
		content = append(content, object{"type": "text", "text": r.Text})
	}
	for _, call := range r.ToolCalls {
		input := json.RawMessage(cmp.Or(call.Arguments, "{}"))
		if !json.Valid(input) {
			input = encode(call.Arguments) // The nearest that this API comes to broken arguments.
		}
		content = append(content, object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": input})
		stop = "tool_use"
	}
	if stop = cmp.Or(r.Finish, stop); stop == "length" {
		stop = "max_tokens"
	}
	return object{
		"id": "msg_fake", "type": "message", "role": "assistant", "model": c.Model, "content": content, "stop_reason": stop,
		"usage": object{
			"input_tokens": r.Usage.InputTokens - r.Usage.CacheReadTokens - r.Usage.CacheWriteTokens, "output_tokens": r.Usage.OutputTokens,
			"cache_read_input_tokens": r.Usage.CacheReadTokens, "cache_creation_input_tokens": r.Usage.CacheWriteTokens,
			"output_tokens_details": object{"thinking_tokens": r.Usage.ReasoningTokens},
		},
	}
}

func streamMessage(whole object) []object {
	start, usage := maps.Clone(whole), whole["usage"].(object)
	start["content"], start["stop_reason"], start["usage"] = []any{}, nil, maps.Clone(usage)
	start["usage"].(object)["output_tokens"] = 1
	events := []object{{"type": "message_start", "message": start}, {"type": "ping"}}
	for i, content := range whole["content"].([]any) {
		var b block
		_ = json.Unmarshal(encode(content), &b) // It was just rendered.
		open := func(empty any) {
			events = append(events, object{"type": "content_block_start", "index": i, "content_block": empty})
		}
		add := func(kind, field string, parts ...string) {
			for _, part := range parts {
				events = append(events, object{"type": "content_block_delta", "index": i, "delta": object{"type": kind, field: part}})
			}
		}
		switch b.Type {
		case "text":
			open(object{"type": b.Type, "text": ""})
			add("text_delta", "text", pieces(b.Text)...)
		case "thinking":
			open(json.RawMessage(`{"type":"thinking","thinking":"","signature":""}`))
			add("thinking_delta", "thinking", pieces(*b.Thinking)...)
			add("signature_delta", "signature", b.Signature)
		case "tool_use":
			open(object{"type": b.Type, "id": b.ID, "name": b.Name, "input": object{}})
			add("input_json_delta", "partial_json", pieces(string(b.Input))...)
		default:
			open(content)
		}
		events = append(events, object{"type": "content_block_stop", "index": i})
	}
	return append(events,
		object{"type": "message_delta", "delta": object{"stop_reason": whole["stop_reason"]}, "usage": object{"output_tokens": usage["output_tokens"]}},
		object{"type": "message_stop"})
}
