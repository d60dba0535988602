package fakemodel

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
)

type responsesRequest struct {
	Model, Instructions string
	Input               []json.RawMessage
	MaxOutputTokens     *int64 `json:"max_output_tokens"`
	Store               *bool
	Stream              bool
	Include             []string
	Reasoning           struct{ Effort string }
	Tools               []struct {
		Type, Name, Description string
		Strict                  *bool
		Parameters              json.RawMessage
	}
}

type inputItem struct {
	Type, ID, Status, Phase string
	Role                    agents.Role
	Content, Summary        json.RawMessage
	EncryptedContent        string `json:"encrypted_content"`
	CallID                  string `json:"call_id"`
	Name, Arguments, Output string
}

func parseResponses(c *Call) error {
	var req responsesRequest
	if err := decodeStrictly(c.Body, &req); err != nil {
		return err
	}
	switch {
	case req.Store == nil || *req.Store:
		return errors.New("without store: false, the provider would keep the conversation")
	case req.MaxOutputTokens != nil && *req.MaxOutputTokens < 16:
		return errors.New("max_output_tokens must be at least 16")
	}
	c.Model, c.System, c.Stream, c.MaxTokens = req.Model, req.Instructions, req.Stream, *cmp.Or(req.MaxOutputTokens, new(int64))
	for _, tool := range req.Tools {
		if tool.Type != "function" || tool.Strict == nil || *tool.Strict {
			return fmt.Errorf("%s is not a function with strict: false", tool.Name)
		}
		if err := c.offer(tool.Name, tool.Parameters); err != nil {
			return err
		}
	}
	var reasoning []json.RawMessage
	for i, raw := range req.Input {
		var item inputItem
		err := decodeStrictly(raw, &item)
		switch byAssistant := item.Type == "function_call" || item.Role == agents.RoleAssistant; {
		case err != nil:
		case item.Type == "reasoning" && (item.EncryptedContent == "" || item.Summary == nil):
			err = errors.New("a reasoning item needs its summary and, as nothing is stored, its encrypted_content")
		case item.Type == "reasoning":
			reasoning = append(reasoning, raw)
		case byAssistant:
			err, reasoning = c.addAssistantItem(item, reasoning), nil
		case reasoning != nil:
			err = errors.New("a reasoning item was provided without its required following item")
		case item.Type == "function_call_output":
			c.Messages = append(c.Messages, Message{Role: agents.RoleTool, Text: item.Output, CallID: item.CallID})
		default:
			err = c.addUserItem(item)
		}
		if err != nil {
			return fmt.Errorf("item %d: %w", i, err)
		}
	}
	return nil
}

// addAssistantItem gathers the items of one response in one message.
func (c *Call) addAssistantItem(item inputItem, reasoning []json.RawMessage) error {
	if len(c.Messages) == 0 || c.Last().Role != agents.RoleAssistant {
		c.Messages = append(c.Messages, Message{Role: agents.RoleAssistant})
	}
	m := &c.Messages[len(c.Messages)-1]
	if reasoning != nil {
		m.Opaque = string(encode(append(decodeOpaque[[]json.RawMessage](m.Opaque), reasoning...)))
	}
	if item.Type == "function_call" {
		m.ToolCalls = append(m.ToolCalls, ToolCall{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
		return nil
	}
	return json.Unmarshal(item.Content, &m.Text)
}

func (c *Call) addUserItem(item inputItem) error {
	m := Message{Role: item.Role}
	var parts []struct {
		Type, Text, Detail string
		ImageURL           string `json:"image_url"`
		inputFile
	}
	if item.Role != agents.RoleUser || json.Unmarshal(item.Content, &m.Text) != nil && decodeStrictly(item.Content, &parts) != nil {
		return fmt.Errorf("unexpected item of type %q and role %q", item.Type, item.Role)
	}
	for _, part := range parts {
		switch {
		case part.Type == "input_text":
			m.Text = join(m.Text, part.Text)
		case part.Type == "input_file":
			if err := m.addPDF(part.inputFile); err != nil {
				return err
			}
		case part.Type != "input_image" || part.Detail == "":
			return fmt.Errorf("unexpected part of type %q", part.Type)
		default:
			if err := m.addImage(part.ImageURL); err != nil {
				return err
			}
		}
	}
	c.Messages = append(c.Messages, m)
	return nil
}

func renderResponse(c Call, r Reply) object {
	output := []any{}
	for _, item := range decodeOpaque[[]json.RawMessage](r.Opaque) {
		if strings.Contains(string(c.Body), `"include":["reasoning.encrypted_content"]`) {
			output = append(output, item)
		} else {
			output = append(output, object{"type": "reasoning", "id": "rs_fake", "summary": []any{}})
		}
	}
	if r.Text != "" {
		output = append(output, object{"type": "message", "id": "msg_fake", "role": "assistant", "content": []object{{"type": "output_text", "text": r.Text}}})
	}
	for _, call := range r.ToolCalls {
		item := object{"type": "function_call", "id": "fc_" + call.ID, "call_id": call.ID, "name": call.Name, "arguments": call.Arguments}
		if namespace, name, found := strings.Cut(call.Name, "."); found {
			item["namespace"], item["name"] = namespace, name
		}
		output = append(output, item)
	}
	u := r.Usage
	response := object{
		"id": "resp_fake", "object": "response", "model": c.Model, "status": "completed", "error": nil, "output": output,
		"usage": object{
			"input_tokens": u.InputTokens, "output_tokens": u.OutputTokens, "total_tokens": u.InputTokens + u.OutputTokens,
			"input_tokens_details":  object{"cached_tokens": u.CacheReadTokens, "cache_write_tokens": u.CacheWriteTokens},
			"output_tokens_details": object{"reasoning_tokens": u.ReasoningTokens},
		},
	}
	if slices.Contains([]string{"length", "content_filter"}, r.Finish) {
		response["status"], response["incomplete_details"] = "incomplete", object{"reason": strings.Replace(r.Finish, "length", "max_output_tokens", 1)}
	}
	return response
}

func streamResponse(whole object) []object {
	start := maps.Clone(whole)
	start["status"], start["output"], start["usage"] = "in_progress", []any{}, nil
	events := []object{{"type": "response.created", "response": start}}
	for i, item := range whole["output"].([]any) {
		add := func(kind, text string) {
			for _, piece := range pieces(text) {
				events = append(events, object{"type": kind, "output_index": i, "delta": piece})
			}
		}
		switch fields, _ := item.(object); fields["type"] {
		case "message":
			empty := maps.Clone(fields)
			empty["content"] = []any{}
			events = append(events, object{"type": "response.output_item.added", "output_index": i, "item": empty})
			add("response.output_text.delta", fields["content"].([]object)[0]["text"].(string))
		case "function_call":
			add("response.function_call_arguments.delta", fields["arguments"].(string))
		}
		events = append(events, object{"type": "response.output_item.done", "output_index": i, "item": item})
	}
	return append(events, object{"type": "response." + whole["status"].(string), "response": whole})
}

func responsesStreamError(r Reply) object {
	code := cmp.Or(map[int]string{http.StatusBadRequest: "invalid_prompt", http.StatusTooManyRequests: "rate_limit_exceeded"}[r.Status], "server_error")
	return object{"type": "response.failed", "response": object{"status": "failed", "error": object{"code": code, "message": r.Text}}}
}
