package anthropic

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"

	"github.com/greenroom/greenroom/adapters/internal/provider"
	"github.com/greenroom/greenroom/agents"
)

func readAnswer(body io.Reader, onText func(string)) (agents.Response, error) {
	data, err := provider.ReadAll(body, provider.MaxResponseBytes)
	if err != nil {
		return agents.Response{}, err
	}
	var message sdk.Message
	switch err := json.Unmarshal(data, &message); {
	case message.Type == "error":
		return agents.Response{}, provider.ParseFailure(data)
	case err != nil || message.Type != "message":
		return agents.Response{}, provider.ErrMalformed
	}
	resp, err := readMessage(message)
	onText(resp.Text)
	return resp, err
}

// streamedBlock collects a block's deltas. The SDK's Accumulate would copy the whole text at each
// one, and would replace arguments that are not JSON with {}, which hides the mistake from the model.
type streamedBlock struct{ text, thinking, arguments strings.Builder }

func readStream(stream *ssestream.Stream[sdk.MessageStreamEventUnion], onText func(string)) (agents.Response, error) {
	var message sdk.Message
	streamed, size := map[int64]*streamedBlock{}, 0
	for stream.Next() {
		event := stream.Current()
		b, delta := streamed[event.Index], event.Delta
		switch {
		case event.Type == "content_block_start":
			streamed[event.Index] = new(streamedBlock)
		case event.Type == "content_block_delta" && b != nil && delta.Type != "signature_delta":
			b.text.WriteString(delta.Text)
			b.thinking.WriteString(delta.Thinking)
			b.arguments.WriteString(delta.PartialJSON)
			if size += len(delta.Text) + len(delta.Thinking) + len(delta.PartialJSON); size > provider.MaxResponseBytes {
				return agents.Response{}, provider.ErrTooLarge
			}
			onText(delta.Text)
			continue
		case event.Type == "message_stop":
			return finishStream(message, event, streamed)
		}
		if message.Accumulate(event) != nil {
			return agents.Response{}, provider.ErrMalformed
		}
	}
	if failed, ok := errors.AsType[*sdk.Error](stream.Err()); ok {
		return agents.Response{}, provider.ParseFailure([]byte(failed.RawJSON()))
	}
	return agents.Response{}, provider.StreamError(stream.Err())
}

func finishStream(message sdk.Message, stop sdk.MessageStreamEventUnion, streamed map[int64]*streamedBlock) (agents.Response, error) {
	for i := range message.Content {
		if b := streamed[int64(i)]; b != nil {
			message.Content[i].Text += b.text.String()
			message.Content[i].Thinking += b.thinking.String()
		}
	}
	if message.Accumulate(stop) != nil { // It brings each block's RawJSON up to date.
		return agents.Response{}, provider.ErrMalformed
	}
	for i := range message.Content {
		if b := streamed[int64(i)]; b != nil && b.arguments.Len() > 0 {
			message.Content[i].Input = json.RawMessage(b.arguments.String())
		}
	}
	return readMessage(message)
}

func readMessage(m sdk.Message) (agents.Response, error) {
	u := m.Usage
	resp := agents.Response{Model: m.Model, Usage: agents.Usage{
		InputTokens: u.InputTokens + u.CacheReadInputTokens + u.CacheCreationInputTokens, OutputTokens: u.OutputTokens,
		CacheReadTokens: u.CacheReadInputTokens, CacheWriteTokens: u.CacheCreationInputTokens, ReasoningTokens: u.OutputTokensDetails.ThinkingTokens,
	}}
	if m.StopReason == sdk.StopReasonRefusal {
		return resp, provider.ErrWithheld
	}
	resp.Text = textOf(m.Content)
	resp.Truncated = m.StopReason == sdk.StopReasonMaxTokens || m.StopReason == sdk.StopReasonModelContextWindowExceeded
	var layout []json.RawMessage
	for _, b := range m.Content {
		if b.Type == "tool_use" {
			resp.ToolCalls = append(resp.ToolCalls, agents.ToolCall{Name: b.Name, Arguments: cmp.Or(string(b.Input), "{}")})
			layout = append(layout, json.RawMessage(`{"type":"tool_use"}`)) // Only its place is kept here.
		} else {
			layout = append(layout, json.RawMessage(b.RawJSON()))
		}
	}
	if slices.ContainsFunc(m.Content, isThinking) {
		data, _ := json.Marshal(layout) // It was just read as JSON.
		resp.Opaque = agents.Opaque{API: opaqueAPI, Data: data}
	}
	return resp, nil
}

func isThinking(b sdk.ContentBlockUnion) bool {
	return b.Type == "thinking" || b.Type == "redacted_thinking"
}

func textOf(content []sdk.ContentBlockUnion) string {
	var text strings.Builder
	for _, b := range content {
		if b.Type == "text" {
			text.WriteString(b.Text)
		}
	}
	return text.String()
}
