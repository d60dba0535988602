package fakemodel

import (
	"cmp"
	"encoding/json"

	"github.com/greenroom/greenroom/agents"
)

// Lenient makes a server for other people's clients, which use more of each API than the strict rules know.
// It checks only the key. A Call then has each message's role and text, and no tool calls.
func Lenient(s *Server) { s.lenient = true }

// looseItem is a message, an item or a part of one, in any of the APIs.
type looseItem struct {
	Type, Role, Text string
	Content, Output  json.RawMessage
}

type looseTool struct {
	Name     string
	Function struct{ Name string }
	Tools    []looseTool
}

func parseLeniently(c *Call) error {
	var req struct {
		Model                string
		Stream               bool
		System, Instructions json.RawMessage
		Messages, Input      []looseItem
		Tools                []looseTool
		MaxTokens            int64 `json:"max_tokens"`
		MaxOutput            int64 `json:"max_output_tokens"`
		MaxCompletion        int64 `json:"max_completion_tokens"`
	}
	if err := json.Unmarshal(c.Body, &req); err != nil {
		return err
	}
	c.Model, c.Stream, c.MaxTokens = req.Model, req.Stream, cmp.Or(req.MaxTokens, req.MaxOutput, req.MaxCompletion)
	c.System = looseText(req.System) + looseText(req.Instructions)
	for _, tool := range req.Tools {
		c.Tools = append(c.Tools, tool.Name+tool.Function.Name)
		for _, inner := range tool.Tools {
			c.Tools = append(c.Tools, tool.Name+"."+inner.Name)
		}
	}
	for _, item := range append(req.Messages, req.Input...) {
		var parts []looseItem
		_ = json.Unmarshal(item.Content, &parts) // It may be a string.
		for _, part := range append(parts, item) {
			if part.Type == "tool_result" || part.Type == "function_call_output" {
				c.Messages = append(c.Messages, Message{Role: agents.RoleTool, Text: looseText(part.Content) + looseText(part.Output)})
			}
		}
		if text := looseText(item.Content); text != "" || item.Role == string(agents.RoleTool) {
			c.Messages = append(c.Messages, Message{Role: agents.Role(item.Role), Text: text})
		}
	}
	return nil
}

// looseText reads a string, or the text of a list of parts.
func looseText(raw json.RawMessage) (text string) {
	var parts []looseItem
	if json.Unmarshal(raw, &text) != nil && json.Unmarshal(raw, &parts) == nil {
		for _, part := range parts {
			if part.Text != "" {
				text = join(text, part.Text)
			}
		}
	}
	return text
}
