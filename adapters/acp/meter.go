package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"

	"github.com/greenroom/greenroom/agents"
)

const (
	// fileTokens is about what an image costs, whatever its size in a request.
	fileTokens = 1600
	// minThinkingTokens is the least that Anthropic takes as a budget for thinking.
	minThinkingTokens = 1024
)

// encodedImage matches an image in a request of any of the APIs. Anthropic's is known by its first bytes.
var encodedImage = regexp.MustCompile(`(?:data:image/[\w+.-]+;base64,|"data":\s*"(?:iVBOR|/9j/|R0lGO|UklGR))[A-Za-z0-9+/=]+`)

func estimateTokens(body []byte) int64 {
	size := len(body)
	for _, at := range encodedImage.FindAllIndex(body, -1) {
		size -= max(at[1]-at[0]-4*fileTokens, 0)
	}
	return int64(size+3) / 4
}

// modelCall is a program's request. Fields that we do not know are passed on as they are.
type modelCall struct {
	api    API
	fields map[string]json.RawMessage
}

// unmeteredFields would have the provider do more than a reservation covers, or reach the network for the program.
var unmeteredFields = []string{
	"n", "background", "service_tier", "speed", "mcp_servers", "container", "web_search_options", "plugins", "models", "fallbacks",
}

// storedInputFields name input that the provider keeps, and whose size is therefore unknown.
var storedInputFields = []string{"previous_response_id", "conversation", "prompt"}

// ownTools are the types of tool that the program runs itself. Others run at the provider, at a price of their own.
var ownTools = []string{"", "function", "custom", "namespace", "local_shell", "apply_patch"}

func parseCall(api API, body []byte) (modelCall, error) {
	c := modelCall{api: api}
	if json.Unmarshal(body, &c.fields) != nil || c.fields == nil {
		return c, errors.New("the request is not a JSON object")
	}
	for _, name := range storedInputFields {
		if value := c.fields[name]; value != nil && string(value) != "null" {
			return c, errors.New(name + " cannot be metered: send the whole input")
		}
	}
	return c, nil
}

// hasSchema reports whether a call of Responses asks for JSON.
func (c modelCall) hasSchema() bool {
	var text struct {
		Format struct{ Schema json.RawMessage }
	}
	return json.Unmarshal(c.fields["text"], &text) == nil && text.Format.Schema != nil
}

// limited returns the request for that model, and for no more output than was reserved.
func (c modelCall) limited(model string, output int64) []byte {
	for _, name := range unmeteredFields {
		delete(c.fields, name)
	}
	c.set("model", model)
	var tools []json.RawMessage
	if json.Unmarshal(c.fields["tools"], &tools) == nil {
		c.set("tools", slices.DeleteFunc(tools, func(tool json.RawMessage) bool {
			var t struct{ Type, Execution string }
			return json.Unmarshal(tool, &t) != nil || !slices.Contains(ownTools, t.Type) && (t.Type != "tool_search" || t.Execution != "client")
		}))
	}

	limit := "max_tokens"
	switch c.api {
	case Responses:
		limit = "max_output_tokens"
	case Chat:
		if c.fields["max_completion_tokens"] != nil {
			delete(c.fields, limit)
			limit = "max_completion_tokens"
		}
		if string(c.fields["stream"]) == "true" {
			c.fields["stream_options"] = json.RawMessage(`{"include_usage":true}`)
		}
	case Messages:
	}
	if asked, err := strconv.ParseInt(string(c.fields[limit]), 10, 64); err == nil && asked > 0 {
		output = min(output, asked)
	}
	c.set(limit, output)
	c.fitThinking(output)
	body, _ := json.Marshal(c.fields) // It was read from JSON.
	return body
}

// fitThinking keeps Anthropic's budget for thinking below the output's, as it must be.
func (c modelCall) fitThinking(output int64) {
	var thinking struct {
		Type   string `json:"type"`
		Budget int64  `json:"budget_tokens"`
	}
	if json.Unmarshal(c.fields["thinking"], &thinking) != nil || thinking.Budget < output {
		return
	}
	if thinking.Budget = output / 2; thinking.Budget >= minThinkingTokens {
		c.set("thinking", thinking)
	} else {
		delete(c.fields, "thinking")
		delete(c.fields, "context_management") // Its edits are of thinking.
	}
}

func (c modelCall) set(name string, value any) {
	c.fields[name], _ = json.Marshal(value) // Only plain values come here.
}

// meter reads the usage from an answer, or from its events.
type meter struct {
	api API
	// ended is set once the answer is complete.
	ended bool
	total reportedUsage
	bytes int64
}

// reportedUsage has the fields of all three APIs.
type reportedUsage struct {
	Input      int64        `json:"input_tokens"`
	Output     int64        `json:"output_tokens"`
	Prompt     int64        `json:"prompt_tokens"`
	Completion int64        `json:"completion_tokens"`
	CacheRead  int64        `json:"cache_read_input_tokens"`
	CacheWrite int64        `json:"cache_creation_input_tokens"`
	InputOf    usageDetails `json:"input_tokens_details"`
	OutputOf   usageDetails `json:"output_tokens_details"`
	PromptOf   usageDetails `json:"prompt_tokens_details"`
	ReplyOf    usageDetails `json:"completion_tokens_details"`
}

type usageDetails struct {
	Cached    int64 `json:"cached_tokens"`
	Reasoning int64 `json:"reasoning_tokens"`
}

func (m *meter) read(data []byte) {
	type holder struct{ Usage json.RawMessage }
	var event struct {
		holder
		Type              string
		Message, Response holder
	}
	_ = json.Unmarshal(data, &event) // A field of another shape holds no usage.
	for _, usage := range []json.RawMessage{event.Usage, event.Message.Usage, event.Response.Usage} {
		_ = json.Unmarshal(usage, &m.total) // A later event replaces the counts that it has.
	}
	m.bytes += int64(len(data))
	m.ended = m.ended || string(data) == "[DONE]" || m.api == Chat && m.total.Completion > 0 && !hasChoices(data) ||
		slices.Contains([]string{"message_stop", "response.completed", "response.incomplete"}, event.Type)
}

func hasChoices(data []byte) bool {
	var chunk struct{ Choices []json.RawMessage }
	return json.Unmarshal(data, &chunk) != nil || len(chunk.Choices) > 0
}

// streamBytesPerToken is a low guess at what an answer spends on each token, for a server that reports no usage.
const streamBytesPerToken = 16

func (m *meter) usage() agents.Usage {
	t := m.total
	u := agents.Usage{
		InputTokens: t.Input + t.Prompt, OutputTokens: cmp.Or(t.Output+t.Completion, m.bytes/streamBytesPerToken),
		CacheReadTokens: t.InputOf.Cached + t.PromptOf.Cached, ReasoningTokens: t.OutputOf.Reasoning + t.ReplyOf.Reasoning,
	}
	if m.api == Messages { // Its input leaves out the cache.
		u.InputTokens, u.CacheReadTokens, u.CacheWriteTokens = u.InputTokens+t.CacheRead+t.CacheWrite, t.CacheRead, t.CacheWrite
	}
	return u
}
