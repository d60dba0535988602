package fakemodel

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"

	"github.com/greenroom/greenroom/agents"
)

// ollamaDefaultContext is what a server with little video memory gives a request that names no size.
const ollamaDefaultContext = 4096

type ollamaRequest struct {
	Model                   string
	Think                   json.RawMessage
	Stream, Truncate, Shift *bool
	Options                 struct {
		NumCtx     int64 `json:"num_ctx"`
		NumPredict int64 `json:"num_predict"`
	}
	Tools    []functionTool
	Messages []struct {
		Role              agents.Role
		Content, Thinking string
		Images            [][]byte
		ToolName          string `json:"tool_name"`
		ToolCallID        string `json:"tool_call_id"`
		ToolCalls         []struct {
			ID       string
			Function struct {
				Name      string
				Arguments json.RawMessage
			}
		} `json:"tool_calls"`
	}
}

func parseOllama(c *Call) error {
	var req ollamaRequest
	if err := decodeStrictly(c.Body, &req); err != nil {
		return err
	}
	if yes := new(true); *cmp.Or(req.Truncate, yes) || *cmp.Or(req.Shift, yes) {
		return errors.New("without truncate: false and shift: false, the server drops what does not fit, and does not say so")
	}
	c.Model, c.Stream = req.Model, req.Stream == nil || *req.Stream
	c.MaxTokens, c.ContextTokens = req.Options.NumPredict, cmp.Or(req.Options.NumCtx, ollamaDefaultContext)
	for i, wire := range req.Messages {
		m := Message{Role: wire.Role, Text: wire.Content, CallID: wire.ToolCallID}
		if wire.Thinking != "" {
			m.Opaque = string(encode(wire.Thinking))
		}
		for _, image := range wire.Images {
			m.Images = append(m.Images, agents.Attachment{MediaType: http.DetectContentType(image), Data: image})
		}
		for _, call := range wire.ToolCalls {
			m.ToolCalls = append(m.ToolCalls, ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: string(call.Function.Arguments)})
		}
		switch {
		case m.Role == "system" && i == 0:
			c.System = m.Text
		case m.Role == agents.RoleTool && wire.ToolName == "":
			return fmt.Errorf("message %d: a result needs its tool_name", i)
		default:
			c.Messages = append(c.Messages, m)
		}
	}
	return c.offerFunctions(req.Tools)
}

func renderOllama(c Call, r Reply) object {
	var calls []object
	for _, call := range r.ToolCalls {
		calls = append(calls, object{"id": call.ID, "function": object{"name": call.Name, "arguments": json.RawMessage(call.Arguments)}})
	}
	return object{
		"model": c.Model, "done": true, "done_reason": cmp.Or(r.Finish, "stop"),
		"message":           object{"role": "assistant", "content": r.Text, "thinking": decodeOpaque[string](r.Opaque), "tool_calls": calls},
		"prompt_eval_count": r.Usage.InputTokens, "prompt_eval_cached_count": r.Usage.CacheReadTokens, "eval_count": r.Usage.OutputTokens,
	}
}

func streamOllama(whole object) (events []object) {
	message := whole["message"].(object)
	add := func(field string, value any) {
		events = append(events, object{"model": whole["model"], "done": false, "message": object{"role": "assistant", field: value}})
	}
	for _, field := range []string{"thinking", "content"} {
		for _, piece := range pieces(message[field].(string)) {
			add(field, piece)
		}
	}
	for _, call := range message["tool_calls"].([]object) {
		add("tool_calls", []object{call})
	}
	last := maps.Clone(whole)
	last["message"] = object{"role": "assistant", "content": ""}
	return append(events, last)
}

func ollamaError(r Reply) object { return object{"error": r.Text} }
