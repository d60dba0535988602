package fakemodel

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
)

// API is the endpoint that a call came to.
type API string

// The APIs. All but Images are spelled as in the configuration.
const (
	OpenAI    API = "openai"
	Responses API = "openai-responses"
	Anthropic API = "anthropic"
	Ollama    API = "ollama"
	Images    API = "images"
)

// Call is a request that the real service would have accepted.
type Call struct {
	// Context ends when the client hangs up or the test ends.
	Context context.Context
	API     API
	Model   string
	System  string
	// Messages has one entry for each tool result, whatever the API. The texts of one turn are
	// joined by a blank line. An image's prompt is the only message of its call.
	Messages []Message
	// Tools names the tools that the model may call.
	Tools     []string
	MaxTokens int64
	Stream    bool
	// ContextTokens is known only to Ollama.
	ContextTokens int64

	Header http.Header
	Body   []byte
}

// Message is one step of a call's transcript.
type Message struct {
	Role agents.Role
	Text string
	// Images have a MediaType and Data, or a URL.
	Images []agents.Attachment
	// PDFs have a Name, a MediaType and Data. Ollama takes none.
	PDFs      []agents.Attachment
	ToolCalls []ToolCall
	// Opaque is as in Reply.
	Opaque string
	CallID string
	// IsError is known only to Anthropic.
	IsError bool
}

// ToolCall is a use of a tool, in a transcript or a reply.
type ToolCall struct {
	// ID is made up if a reply leaves it empty.
	ID        string
	Name      string
	Arguments string
	// Opaque is the JSON of Gemini's extra_content.
	Opaque string
}

// promptTokens counts as a tokenizer might, which finds more than four bytes a token suggest.
func (c Call) promptTokens() int64 { return int64(len(c.Body)) * 2 / 7 }

// Last returns the latest message.
func (c Call) Last() Message { return c.Messages[len(c.Messages)-1] }

// Results returns the tool results since the model's last message.
func (c Call) Results() []Message {
	var results []Message
	for _, m := range c.Messages {
		switch m.Role {
		case agents.RoleAssistant:
			results = nil
		case agents.RoleTool:
			results = append(results, m)
		case agents.RoleUser:
		}
	}
	return results
}

// Offers reports whether the model may call the tool.
func (c Call) Offers(tool string) bool { return slices.Contains(c.Tools, tool) }

// Mentions reports whether text is in the system prompt or in any message's text.
func (c Call) Mentions(text string) bool {
	return strings.Contains(c.System, text) ||
		slices.ContainsFunc(c.Messages, func(m Message) bool { return strings.Contains(m.Text, text) })
}

// Reply is the answer to a call. The zero Reply is an empty answer that reports no usage.
type Reply struct {
	// Text is the model's answer or, with Status, the error's message.
	Text      string
	ToolCalls []ToolCall
	Usage     agents.Usage
	// Opaque is JSON: for OpenAI an object of further fields of the message, for Responses an array
	// of reasoning items, for Anthropic an array of thinking blocks, and for Ollama the thinking as a string.
	Opaque string
	// Finish replaces the finish or stop reason. "length" is understood on every API.
	Finish string
	// Image has the Data or URL that answers a call to Images.
	Image agents.Attachment

	// Status, if set, makes the reply an error.
	Status int
	// RetryAfter is that header's value. "0" makes a client's retries quick.
	RetryAfter string
	// Body, if set, is sent as it is, with Status or 200, and as ContentType or JSON.
	Body, ContentType string
	// Plain answers in one piece, though the call asked for a stream.
	Plain bool
	// Pace, if set, is called before each of a stream's events, once those before it have been sent. It may block.
	Pace func(sent, total int)
	// Cut, Stall and Then end a stream halfway: with a clean close, with silence, or with that error.
	Cut, Stall bool
	Then       *Reply
	// Drop closes the connection with no answer.
	Drop bool
}

// Say is a text reply.
func Say(text string) Reply { return Reply{Text: text} }

// Use is a reply that calls tools.
func Use(calls ...ToolCall) Reply { return Reply{ToolCalls: calls} }

// Tool is a call of the named tool, with arguments encoded as JSON.
func Tool(name string, arguments any) ToolCall {
	return ToolCall{Name: name, Arguments: string(encode(arguments))}
}

// InOrder is a handler that gives each reply in turn, and then repeats the last.
func InOrder(replies ...Reply) func(Call) Reply {
	queue := make(chan Reply, len(replies))
	for _, r := range replies {
		queue <- r
	}
	return func(Call) Reply {
		select {
		case r := <-queue:
			return r
		default:
			return replies[len(replies)-1]
		}
	}
}

// object is a JSON object on its way out.
type object = map[string]any

func encode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err) // The test gave a reply that is not JSON.
	}
	return data
}

func decodeOpaque[T any](opaque string) (parts T) {
	if err := json.Unmarshal([]byte(opaque), &parts); err != nil && opaque != "" {
		panic(err) // The test gave the other API's shape.
	}
	return parts
}
