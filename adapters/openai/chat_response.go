package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"

	"github.com/greenroom/greenroom/adapters/internal/provider"
	"github.com/greenroom/greenroom/agents"
)

type (
	// completion is a whole answer, or one chunk of a stream.
	completion struct {
		failure
		Model   string
		Choices []choice
		Usage   chatUsage
	}
	choice struct {
		failure
		FinishReason   string `json:"finish_reason"`
		Message, Delta answer
	}
	answer struct {
		opaque
		Content   text
		Refusal   string
		ToolCalls []answerCall `json:"tool_calls"`
	}
	answerCall struct {
		opaque
		Index    *int
		ID       looseString
		Function struct {
			Name      string
			Arguments looseString
		}
	}
	chatUsage struct {
		Prompt        int64 `json:"prompt_tokens"`
		Completion    int64 `json:"completion_tokens"`
		Total         int64 `json:"total_tokens"`
		CacheHit      int64 `json:"prompt_cache_hit_tokens"` // DeepSeek
		PromptDetails struct {
			Cached     int64 `json:"cached_tokens"`
			CacheWrite int64 `json:"cache_write_tokens"`
		} `json:"prompt_tokens_details"`
		CompletionDetails struct {
			Reasoning int64 `json:"reasoning_tokens"`
		} `json:"completion_tokens_details"`
	}
	// failure is an error inside a 200, from a server that had sent its status before it knew.
	failure struct{ Error *json.RawMessage }
)

func readChatAnswer(body io.Reader, onText func(string)) (agents.Response, error) {
	data, err := provider.ReadAll(body, provider.MaxResponseBytes)
	if err != nil {
		return agents.Response{}, err
	}
	var c completion
	switch err := json.Unmarshal(data, &c); {
	case c.Error != nil && len(c.Choices) == 0:
		return agents.Response{}, provider.ParseFailure(data)
	case err != nil || c.Choices == nil:
		return agents.Response{}, provider.ErrMalformed
	}
	resp, err := c.response()
	onText(resp.Text)
	return resp, err
}

func (c completion) response() (agents.Response, error) {
	resp := agents.Response{Model: c.Model, Usage: c.Usage.tokens()}
	if len(c.Choices) == 0 {
		return resp, nil
	}
	choice := c.Choices[0]
	m := choice.Message
	switch {
	case choice.Error != nil:
		return resp, provider.ParseFailure(*choice.Error)
	case choice.FinishReason == "error":
		return resp, provider.ParseFailure(nil)
	case choice.FinishReason == "content_filter":
		return resp, provider.ErrWithheld
	}
	resp.Text = cmp.Or(string(m.Content), m.Refusal)
	resp.Opaque = storedOpaque{opaque: m.opaque}.keep()
	resp.Truncated = choice.FinishReason == "length"
	for _, call := range m.ToolCalls {
		kept := storedOpaque{opaque: call.opaque}
		if id := string(call.ID); id != "" && m.ReasoningDetails != nil && bytes.Contains(*m.ReasoningDetails, quoted(id)) {
			kept.CallID = id
		}
		resp.ToolCalls = append(resp.ToolCalls, agents.ToolCall{
			Name:      call.Function.Name,
			Arguments: cmp.Or(string(call.Function.Arguments), "{}"),
			Opaque:    kept.keep(),
		})
	}
	return resp, nil
}

func (u chatUsage) tokens() agents.Usage {
	input, completion := max(u.Prompt, 0), max(u.Completion, 0)
	output := max(completion, u.Total-input) // Gemini counts its reasoning only in the total.
	return agents.Usage{
		InputTokens: input, OutputTokens: output,
		CacheReadTokens: max(u.PromptDetails.Cached, u.CacheHit), CacheWriteTokens: u.PromptDetails.CacheWrite,
		ReasoningTokens: max(u.CompletionDetails.Reasoning, output-completion),
	}
}

// text is a string, or the text parts of an array that may also hold thinking.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(t))
	}
	var parts []struct{ Type, Text string }
	err := json.Unmarshal(data, &parts)
	var joined []byte
	for _, p := range parts {
		if p.Type == "text" {
			joined = append(joined, p.Text...)
		}
	}
	*t = text(joined)
	return err
}

// looseString is a string or, if a server sends another type, its JSON.
type looseString string

func (a *looseString) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(a)) != nil {
		*a = looseString(data)
	}
	return nil
}
