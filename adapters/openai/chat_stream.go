package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/tmaxmax/go-sse"

	"github.com/greenroom/greenroom/adapters/internal/provider"
	"github.com/greenroom/greenroom/agents"
)

// chatStream builds an answer from a stream's chunks.
type chatStream struct {
	model, finishReason string
	usage               chatUsage
	content, refusal    strings.Builder
	// reasoning is nil unless the server sent the field.
	reasoning *strings.Builder
	details   []*reasoningDetail
	extra     *json.RawMessage
	calls     []*streamedCall
	// size counts what is held, in bytes.
	size int
}

type streamedCall struct {
	answerCall
	arguments strings.Builder
}

func readChatStream(body io.Reader, onText func(string)) (agents.Response, error) {
	var s chatStream
	var streamErr error
	for event, err := range sse.Read(body, &sse.ReadConfig{MaxEventSize: 2 * provider.MaxResponseBytes}) {
		if streamErr = err; err != nil {
			break
		}
		data := []byte(strings.TrimSpace(event.Data))
		switch {
		case string(data) == "[DONE]":
			return s.completion().response()
		case event.Type == "error":
			return agents.Response{}, provider.ParseFailure(data)
		case len(data) == 0 || event.Type == "ping":
		default:
			if err := s.add(data, onText); err != nil {
				return agents.Response{}, err
			}
		}
	}
	if s.finishReason == "" { // Some servers send no [DONE].
		return agents.Response{}, provider.StreamError(streamErr)
	}
	return s.completion().response()
}

func (s *chatStream) add(data []byte, onText func(string)) error {
	var chunk completion
	switch err := json.Unmarshal(data, &chunk); {
	case chunk.Error != nil:
		return provider.ParseFailure(data)
	case err != nil:
		return provider.ErrMalformed
	}
	s.model, s.usage = cmp.Or(chunk.Model, s.model), cmp.Or(chunk.Usage, s.usage)
	if len(chunk.Choices) == 0 {
		return nil
	}
	choice := chunk.Choices[0]
	if choice.Error != nil {
		return provider.ParseFailure(*choice.Error)
	}
	delta := choice.Delta
	s.finishReason, s.extra = cmp.Or(choice.FinishReason, s.finishReason), cmp.Or(delta.ExtraContent, s.extra)
	s.write(&s.content, string(delta.Content))
	s.write(&s.refusal, delta.Refusal)
	s.addReasoning(delta.opaque)
	for _, part := range delta.ToolCalls {
		call := s.callFor(part)
		call.ID, call.Function.Name = cmp.Or(call.ID, part.ID), cmp.Or(call.Function.Name, part.Function.Name)
		call.ExtraContent = cmp.Or(part.ExtraContent, call.ExtraContent)
		s.write(&call.arguments, string(part.Function.Arguments))
	}
	if s.size > provider.MaxResponseBytes {
		return provider.ErrTooLarge
	}
	onText(string(delta.Content) + delta.Refusal)
	return nil
}

func (s *chatStream) write(to *strings.Builder, text string) {
	to.WriteString(text)
	s.size += len(text)
}

// callFor returns the call that a part continues, or a new one. Gemini gives every call the same
// index, or none, so a name after whole arguments also begins a call.
func (s *chatStream) callFor(part answerCall) *streamedCall {
	const callBytes = 1 << 10 // Counting each call bounds their number, and so this search.
	for _, call := range slices.Backward(s.calls) {
		if part.Index != nil && call.Index != nil && *part.Index != *call.Index {
			continue
		}
		named := part.Function.Name != "" && call.Function.Name != ""
		isPadding := part.ID != "" && provider.Blank(string(part.Function.Arguments))
		another := part.ID != "" && call.ID != "" && part.ID != call.ID || part.Function.Name != call.Function.Name ||
			part.Function.Arguments != "" && !isPadding && isWholeObject(call.arguments.String())
		if !named || !another {
			return call
		}
		break
	}
	s.size += callBytes
	s.calls = append(s.calls, &streamedCall{answerCall: answerCall{Index: part.Index}})
	return s.calls[len(s.calls)-1]
}

func isWholeObject(text string) bool {
	return strings.HasSuffix(strings.TrimSpace(text), "}") && json.Valid([]byte(text))
}

func (s *chatStream) addReasoning(delta opaque) {
	var reasoning string
	if delta.ReasoningContent != nil && json.Unmarshal(*delta.ReasoningContent, &reasoning) == nil {
		s.reasoning = cmp.Or(s.reasoning, new(strings.Builder))
		s.write(s.reasoning, reasoning)
	}
	var parts []json.RawMessage
	if delta.ReasoningDetails == nil || json.Unmarshal(*delta.ReasoningDetails, &parts) != nil {
		return
	}
	for _, raw := range parts {
		part := &reasoningDetail{raw: raw}
		_ = json.Unmarshal(raw, &part.fields) // What is no object goes back as it is.
		if n := len(s.details) - 1; n < 0 || !s.details[n].continuesWith(part) {
			s.details, s.size = append(s.details, part), s.size+len(raw)
		}
		s.write(&s.details[len(s.details)-1].text, part.textPart())
	}
}

// reasoningDetail is an item of OpenRouter's reasoning_details. A text or a summary is streamed
// in parts, and its signature is valid only for the whole.
type reasoningDetail struct {
	raw    json.RawMessage
	fields map[string]json.RawMessage
	text   strings.Builder
	joined bool
}

// textField names the field that is streamed in parts, if any is.
func (d *reasoningDetail) textField() string {
	switch string(d.fields["type"]) {
	case `"reasoning.text"`:
		return "text"
	case `"reasoning.summary"`:
		return "summary"
	}
	return ""
}

func (d *reasoningDetail) textPart() (part string) {
	_ = json.Unmarshal(d.fields[d.textField()], &part) // A part may bring only the signature.
	return part
}

// continuesWith takes in part's other fields, if part belongs to d.
func (d *reasoningDetail) continuesWith(part *reasoningDetail) bool {
	if d.textField() == "" || d.textField() != part.textField() || !bytes.Equal(d.fields["index"], part.fields["index"]) {
		return false
	}
	for name, value := range part.fields {
		if string(value) != "null" && string(value) != `""` {
			d.fields[name] = value
		}
	}
	d.joined = true
	return true
}

func (d *reasoningDetail) MarshalJSON() ([]byte, error) {
	if !d.joined {
		return d.raw, nil
	}
	d.fields[d.textField()] = quoted(d.text.String())
	return json.Marshal(d.fields)
}

// completion returns the answer as a server that does not stream would give it.
func (s *chatStream) completion() completion {
	m := answer{Content: text(s.content.String()), Refusal: s.refusal.String(), opaque: opaque{ExtraContent: s.extra}}
	if s.reasoning != nil {
		m.ReasoningContent = new(quoted(s.reasoning.String()))
	}
	if len(s.details) > 0 {
		details, _ := json.Marshal(s.details) // They were just read as JSON.
		m.ReasoningDetails = new(json.RawMessage(details))
	}
	for _, call := range s.calls {
		call.Function.Arguments = looseString(call.arguments.String())
		m.ToolCalls = append(m.ToolCalls, call.answerCall)
	}
	return completion{Model: s.model, Usage: s.usage, Choices: []choice{{FinishReason: s.finishReason, Message: m}}}
}
