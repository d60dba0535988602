package openai

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/greenroom/greenroom/adapters/internal/provider"
	"github.com/greenroom/greenroom/agents"
)

// None of these has a MarshalJSON, which would scan a prompt again at each level of nesting.
type (
	chatRequest struct {
		Model               string           `json:"model"`
		Messages            []message        `json:"messages"`
		Tools               []tool           `json:"tools,omitempty"`
		MaxTokens           int64            `json:"max_tokens,omitempty"`
		MaxCompletionTokens int64            `json:"max_completion_tokens,omitempty"`
		ReasoningEffort     agents.Reasoning `json:"reasoning_effort,omitempty"`
		Stream              bool             `json:"stream,omitempty"`
		StreamOptions       streamOptions    `json:"stream_options,omitzero"`
	}
	streamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	}
	message struct {
		Role agents.Role `json:"role"`
		// Content is a string, which every server takes, or []part if there are images or PDFs.
		Content    any    `json:"content,omitempty"`
		ToolCalls  []tool `json:"tool_calls,omitempty"`
		ToolCallID string `json:"tool_call_id,omitempty"`
		opaque
	}
	part struct {
		Type  string `json:"type"`
		Text  string `json:"text,omitempty"`
		Image link   `json:"image_url,omitzero"`
		File  file   `json:"file,omitzero"`
	}
	file struct {
		Name string `json:"filename"`
		Data string `json:"file_data"`
	}
	link struct {
		URL string `json:"url"`
	}
	// tool is the declaration of a function, or a call of one.
	tool struct {
		ID       string   `json:"id,omitempty"`
		Type     string   `json:"type"`
		Function function `json:"function"`
		opaque
	}
	function struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		Parameters  json.RawMessage `json:"parameters,omitempty"`
		Arguments   string          `json:"arguments,omitempty"`
	}
)

// opaque holds what servers add to a message or a call, and want back.
type opaque struct {
	ExtraContent     *json.RawMessage `json:"extra_content,omitempty"`     // Gemini
	ReasoningContent *json.RawMessage `json:"reasoning_content,omitempty"` // DeepSeek, llama.cpp
	ReasoningDetails *json.RawMessage `json:"reasoning_details,omitempty"` // OpenRouter
}

// storedOpaque is the stored form of opaque.
type storedOpaque struct {
	opaque
	// CallID is the provider's id for a call, if the message's ReasoningDetails name it.
	CallID string `json:"id,omitempty"`
}

// What Gemini and DeepSeek accept on a step that another model made.
var (
	placeholderSignature = json.RawMessage(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)
	placeholderReasoning = json.RawMessage(`"(not recorded)"`)
)

func newChatRequest(model string, call *chatCall) chatRequest {
	s := call.Settings
	r := chatRequest{
		Model: model, Messages: make([]message, 0, len(call.Messages)+1), ReasoningEffort: s.effort,
		Stream: !s.noStream, StreamOptions: streamOptions{IncludeUsage: !s.noStream && !s.noStreamOptions},
	}
	if s.newLimitName {
		r.MaxCompletionTokens = call.MaxOutputTokens
	} else {
		r.MaxTokens = call.MaxOutputTokens
	}
	for _, spec := range call.Tools {
		f := function{Name: spec.Name, Description: spec.Description, Parameters: provider.Schema(spec.Parameters)}
		r.Tools = append(r.Tools, tool{Type: "function", Function: f})
	}
	if !provider.Blank(call.System) {
		r.Messages = append(r.Messages, message{Role: "system", Content: call.System})
	}
	ids := callIDs{sentAs: map[string]string{}, used: map[string]bool{}}
	for m := range provider.JoinUserMessages(call.Messages) {
		switch m.Role {
		case agents.RoleAssistant:
			r.Messages = append(r.Messages, assistantMessage(call, m, ids))
		case agents.RoleTool:
			r.Messages = append(r.Messages, message{Role: m.Role, Content: m.Text, ToolCallID: ids.sentAs[m.CallID]})
		default:
			r.Messages = append(r.Messages, message{Role: m.Role, Content: content(m)})
		}
	}
	return r
}

// callIDs maps our id for each call to the one that it is sent under.
type callIDs struct {
	sentAs map[string]string
	used   map[string]bool
}

func assistantMessage(call *chatCall, m agents.Message, ids callIDs) message {
	out := message{Role: m.Role, Content: content(m), opaque: restore(call, m.Opaque).opaque}
	for _, made := range m.ToolCalls {
		id, kept := made.ID, restore(call, made.Opaque)
		switch {
		case kept.CallID == "" || out.ReasoningDetails == nil:
		case !ids.used[kept.CallID]:
			id = kept.CallID
		default: // The provider gave one id twice, so this call's details take ours.
			out.ReasoningDetails = new(json.RawMessage(bytes.ReplaceAll(*out.ReasoningDetails, quoted(kept.CallID), quoted(id))))
		}
		ids.sentAs[made.ID], ids.used[id] = id, true
		out.ToolCalls = append(out.ToolCalls, tool{ID: id, Type: "function", Function: function{Name: made.Name, Arguments: made.Arguments}, opaque: kept.opaque})
	}
	if call.Settings.fillSignatures && len(out.ToolCalls) > 0 && out.ToolCalls[0].ExtraContent == nil {
		out.ToolCalls[0].ExtraContent = &placeholderSignature
	}
	if call.Settings.fillReasoning && (out.ReasoningContent == nil || string(*out.ReasoningContent) == `""`) {
		out.ReasoningContent = &placeholderReasoning
	}
	return out
}

func content(m agents.Message) any {
	if len(m.Images)+len(m.PDFs) == 0 {
		if m.Text == "" {
			return nil
		}
		return m.Text
	}
	parts := []part{{Type: "text", Text: m.Text}}
	for _, image := range m.Images {
		parts = append(parts, part{Type: "image_url", Image: link{provider.ImageURL(image)}})
	}
	for _, pdf := range m.PDFs {
		parts = append(parts, part{Type: "file", File: file{pdfName(pdf), provider.DataURL(agents.PDF, pdf.Data)}})
	}
	return parts
}

// pdfName ends in .pdf, as servers may tell a file's kind by its name.
func pdfName(pdf agents.Attachment) string {
	return strings.TrimSuffix(pdf.Name, ".pdf") + ".pdf"
}

func restore(call *chatCall, kept agents.Opaque) storedOpaque {
	var o storedOpaque
	if kept.API != chatOpaqueAPI || call.WithoutOpaque || json.Unmarshal(kept.Data, &o) != nil {
		return storedOpaque{}
	}
	return o
}

func (o storedOpaque) keep() agents.Opaque {
	if o == (storedOpaque{}) {
		return agents.Opaque{}
	}
	data, _ := json.Marshal(o) // Its fields were just read as JSON.
	return agents.Opaque{API: chatOpaqueAPI, Data: data}
}

func quoted(text string) json.RawMessage {
	data, _ := json.Marshal(text) // A string always encodes.
	return data
}
