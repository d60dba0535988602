package fakemodel

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/greenroom/greenroom/agents"
)

type chatRequest struct {
	Model               string
	Messages            []chatMessage
	MaxTokens           int64  `json:"max_tokens"`
	MaxCompletionTokens int64  `json:"max_completion_tokens"`
	ReasoningEffort     string `json:"reasoning_effort"`
	Stream              bool
	StreamOptions       *struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Tools []functionTool
}

type functionTool struct {
	Type     string
	Function struct {
		Name, Description string
		Parameters        json.RawMessage
	}
}

func (c *Call) offerFunctions(tools []functionTool) error {
	for _, tool := range tools {
		if tool.Type != "function" {
			return fmt.Errorf("bad tool type %q", tool.Type)
		}
		if err := c.offer(tool.Function.Name, tool.Function.Parameters); err != nil {
			return err
		}
	}
	return nil
}

type chatMessage struct {
	Role       agents.Role
	Content    json.RawMessage
	ToolCallID string `json:"tool_call_id"`
	ToolCalls  []struct {
		ID, Type     string
		Function     struct{ Name, Arguments string }
		ExtraContent json.RawMessage `json:"extra_content"`
	} `json:"tool_calls"`
	chatOpaque
}

type chatOpaque struct {
	ExtraContent     json.RawMessage `json:"extra_content,omitempty"`
	ReasoningContent json.RawMessage `json:"reasoning_content,omitempty"`
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitempty"`
}

func parseChat(c *Call) error {
	var req chatRequest
	if err := decodeStrictly(c.Body, &req); err != nil {
		return err
	}
	switch {
	case req.MaxTokens != 0 && req.MaxCompletionTokens != 0:
		return errors.New("max_tokens and max_completion_tokens are both set")
	case req.StreamOptions != nil && !req.Stream:
		return errors.New("stream_options needs stream")
	case req.Tools != nil && len(req.Tools) == 0:
		return errors.New("tools is an empty array")
	}
	c.Model, c.MaxTokens, c.Stream = req.Model, cmp.Or(req.MaxTokens, req.MaxCompletionTokens), req.Stream
	if err := c.offerFunctions(req.Tools); err != nil {
		return err
	}
	for i, wire := range req.Messages {
		m, err := wire.neutral()
		switch {
		case err != nil:
			return fmt.Errorf("message %d: %w", i, err)
		case m.Role == "system" && i == 0:
			c.System = m.Text
		case m.Role == agents.RoleUser, m.Role == agents.RoleAssistant, m.Role == agents.RoleTool:
			c.Messages = append(c.Messages, m)
		default:
			return fmt.Errorf("message %d: unexpected role %q", i, m.Role)
		}
	}
	return nil
}

func (w chatMessage) neutral() (Message, error) {
	m := Message{Role: w.Role, CallID: w.ToolCallID}
	if opaque := string(encode(w.chatOpaque)); opaque != "{}" {
		m.Opaque = opaque
	}
	if w.ToolCalls != nil && len(w.ToolCalls) == 0 {
		return m, errors.New("tool_calls is an empty array")
	}
	for _, call := range w.ToolCalls {
		if call.Type != "function" {
			return m, fmt.Errorf("bad call type %q", call.Type)
		}
		m.ToolCalls = append(m.ToolCalls, ToolCall{call.ID, call.Function.Name, call.Function.Arguments, string(call.ExtraContent)})
	}
	var err error
	switch {
	case w.Content == nil || string(w.Content) == "null":
		if m.ToolCalls == nil {
			err = errors.New("empty content")
		}
	case w.Content[0] == '"':
		err = json.Unmarshal(w.Content, &m.Text)
	default:
		err = m.addParts(w.Content)
	}
	return m, err
}

func (m *Message) addParts(content []byte) error {
	var parts []struct {
		Type, Text string
		ImageURL   struct{ URL string } `json:"image_url"`
		File       inputFile
	}
	if err := decodeStrictly(content, &parts); err != nil {
		return err
	}
	for _, part := range parts {
		switch {
		case part.Type == "text" && !blank(part.Text):
			m.Text = join(m.Text, part.Text)
		case part.Type == "file" && m.Role == agents.RoleUser:
			if err := m.addPDF(part.File); err != nil {
				return err
			}
		case part.Type != "image_url" || m.Role != agents.RoleUser:
			return fmt.Errorf("empty or unexpected part of type %q", part.Type)
		default:
			if err := m.addImage(part.ImageURL.URL); err != nil {
				return err
			}
		}
	}
	return nil
}

type inputFile struct {
	Filename string
	FileData string `json:"file_data"`
}

func (m *Message) addPDF(f inputFile) error {
	inline, isInline := strings.CutPrefix(f.FileData, "data:")
	if !isInline || f.Filename == "" {
		return errors.New("a file needs a filename, and a data URL as its file_data")
	}
	mediaType, encoded, _ := strings.Cut(inline, ";base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	m.PDFs = append(m.PDFs, agents.Attachment{Name: f.Filename, MediaType: mediaType, Data: data})
	return err
}

func (m *Message) addImage(url string) error {
	inline, isInline := strings.CutPrefix(url, "data:")
	if !isInline {
		m.Images = append(m.Images, agents.Attachment{URL: url})
		return nil
	}
	mediaType, encoded, _ := strings.Cut(inline, ";base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	m.Images = append(m.Images, agents.Attachment{MediaType: mediaType, Data: data})
	return err
}

func renderChat(c Call, r Reply) object {
	message, finish := object{"role": "assistant", "content": nil}, "stop"
	for name, value := range decodeOpaque[map[string]json.RawMessage](r.Opaque) {
		message[name] = value
	}
	if r.Text != "" {
		message["content"] = r.Text
	}
	var calls []object
	for _, call := range r.ToolCalls {
		wire := object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": call.Arguments}}
		if call.Opaque != "" {
			wire["extra_content"] = json.RawMessage(call.Opaque)
		}
		calls = append(calls, wire)
	}
	if calls != nil {
		message["tool_calls"], finish = calls, "tool_calls"
	}
	answer := object{
		"id": "chatcmpl-fake", "object": "chat.completion", "model": c.Model,
		"choices": []object{{"index": 0, "message": message, "finish_reason": cmp.Or(r.Finish, finish)}},
	}
	if u := r.Usage; u != (agents.Usage{}) && (!c.Stream || r.Plain || bytes.Contains(c.Body, []byte(`"include_usage":true`))) {
		answer["usage"] = object{
			"prompt_tokens": u.InputTokens, "completion_tokens": u.OutputTokens, "total_tokens": u.InputTokens + u.OutputTokens,
			"prompt_tokens_details":     object{"cached_tokens": u.CacheReadTokens, "cache_write_tokens": u.CacheWriteTokens},
			"completion_tokens_details": object{"reasoning_tokens": u.ReasoningTokens},
		}
	}
	return answer
}

func streamChat(whole object) (events []object) {
	choice := whole["choices"].([]object)[0]
	add := func(delta object, finish any) {
		events = append(events, object{"model": whole["model"], "choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}})
	}
	first := maps.Clone(choice["message"].(object))
	text, _ := first["content"].(string)
	calls, _ := first["tool_calls"].([]object)
	first["content"] = ""
	delete(first, "tool_calls")
	add(first, nil)
	for _, piece := range pieces(text) {
		add(object{"content": piece}, nil)
	}
	for i, call := range calls {
		function := call["function"].(object)
		call["index"], call["function"] = i, object{"name": function["name"], "arguments": ""}
		add(object{"tool_calls": []object{call}}, nil)
		for _, piece := range pieces(function["arguments"].(string)) {
			add(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}}, nil)
		}
	}
	add(object{}, choice["finish_reason"])
	if whole["usage"] != nil {
		events = append(events, object{"choices": []object{}, "usage": whole["usage"]})
	}
	return events
}

func chatStreamError(r Reply) object {
	return object{"error": object{"code": r.Status, "message": r.Text}, "choices": []object{{"delta": object{}, "finish_reason": "error"}}}
}

func parseImage(c *Call) error {
	var req struct{ Model, Prompt string }
	err := decodeStrictly(c.Body, &req)
	c.Model, c.Messages = req.Model, []Message{{Role: agents.RoleUser, Text: req.Prompt}}
	return err
}

func renderImage(_ Call, r Reply) object {
	if r.Image.URL != "" {
		return object{"data": []object{{"url": r.Image.URL}}}
	}
	return object{"data": []object{{"b64_json": r.Image.Data}}}
}
