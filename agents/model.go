package agents

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// Model answers for an agent. It is safe for concurrent use.
type Model interface {
	// Complete makes one call, retrying transient errors for as long as ctx and its own limits allow.
	// The error is shown to people, so it is one short clause and holds no secret.
	Complete(ctx context.Context, req Request) (Response, error)
}

// StreamingModel is a Model that can show its answer while it writes it.
type StreamingModel interface {
	Model
	// Stream is Complete that also calls onDelta for each piece of text, in order, and never after
	// it returns. onDelta must not block. Only the Response is final.
	Stream(ctx context.Context, req Request, onDelta func(Delta)) (Response, error)
}

// Delta is a piece of an answer that is being written.
type Delta struct {
	// Text is as the model wrote it. It has no reasoning that the provider sends apart,
	// but may have reasoning in tags.
	Text string
	// Restart discards the deltas so far: their attempt failed, and another begins.
	Restart bool
}

// ModelLister is a Model that can ask its provider which models there are.
type ModelLister interface {
	ListModels(ctx context.Context) ([]string, error)
}

// Reasoning is how much a model is asked to reason. Empty leaves that to the provider.
type Reasoning string

// The levels of reasoning.
const (
	ReasoningNone   Reasoning = "none"
	ReasoningLow    Reasoning = "low"
	ReasoningMedium Reasoning = "medium"
	ReasoningHigh   Reasoning = "high"
)

// Errors of Model.Complete that choose the caller's next step.
var (
	// ErrContextOverflow means that the prompt is too long: the caller trims it and tries once more.
	ErrContextOverflow = errors.New("the prompt is too long for the model")
	// ErrInvalidRequest means that the server refused the request for a reason that is not
	// recognised. It may be "too long" in other words, so the caller may trim a long prompt.
	ErrInvalidRequest = errors.New("the model's server refused the request")
	// ErrUnavailable means that retries did not help, or cannot: the caller may try a fallback.
	ErrUnavailable = errors.New("the model is unavailable")
	// ErrOutOfCredit is an ErrUnavailable that lasts until the operator pays, or raises a limit.
	ErrOutOfCredit = fmt.Errorf("%w: its credit or quota is used up", ErrUnavailable)
	// ErrUnknownModel is an ErrUnavailable that lasts until the operator names another model.
	ErrUnknownModel = fmt.Errorf("%w: its server has no such model", ErrUnavailable)
)

// Request is everything that a model is given for one call.
type Request struct {
	Agent Name
	// System is the same for every call of an agent in a venue, so providers can cache it.
	System string
	// Messages begin and end with a user's message or a tool's result, and every tool call
	// in them is followed by its result. Two user messages may follow each other.
	Messages []Message
	// Tools is empty on an agent's last call, though Messages may hold earlier tool calls.
	Tools []ToolSpec
	// MaxOutputTokens is what the budget has left, which may be more than the model can write.
	MaxOutputTokens int64
	// BeforeRetry, if set, must be called before each attempt but the first, with what the previous
	// one may have cost, and why it failed. If it returns an error, the model makes no further attempt.
	BeforeRetry func(billed Billing, cause error) error `json:"-"`
}

// Billing is the most that a provider may bill for an attempt that reported no usage.
type Billing string

// The billings.
const (
	// BilledNothing is for a request that never left, or was refused.
	BilledNothing Billing = "nothing"
	// BilledInput is for a server that failed before it began to answer.
	BilledInput Billing = "input"
	// BilledAll is the input and MaxOutputTokens: the model may have written on after we stopped reading.
	BilledAll Billing = "all"
)

// Role says whose a Message is.
type Role string

// The roles.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Message is one step of an agent's transcript.
type Message struct {
	Role Role
	Text string

	// Mail is set on the user message that opened a turn. Text already says all of it.
	Mail *Mail
	// Images and PDFs belong to a user message. A PDF has a Name and Data.
	Images, PDFs []Attachment

	// ToolCalls and Opaque belong to an assistant message.
	ToolCalls []ToolCall
	Opaque    Opaque

	// CallID and IsError belong to a tool's result.
	CallID  string
	IsError bool
}

// PDF is the media type of Message.PDFs.
const PDF = "application/pdf"

// Mail is what opened a turn, without the wording around it.
type Mail struct {
	// Kind is human, ask, delegate, tell, follow_up or result.
	Kind string
	From Name
	Text string
}

// ToolCall is a model's request to run a tool.
type ToolCall struct {
	// ID is the gateway's own: nine letters and digits. A provider's id is kept only in Opaque.
	ID   string
	Name string
	// Arguments is what the model wrote, which may not be JSON.
	Arguments string
	Opaque    Opaque
}

// Opaque holds fields that a provider wants back unchanged, such as a thinking signature.
// A Model ignores those of another API.
type Opaque struct {
	API  string
	Data json.RawMessage
}

// Response is a model's answer. It may be empty.
type Response struct {
	Text      string
	ToolCalls []ToolCall
	Opaque    Opaque
	// Model is the provider's id for the model that answered, if it gave one.
	Model string
	// Usage is zero if the provider reported none.
	Usage Usage
	// Billed goes with an error that has no Usage, and is about the last attempt. Empty is BilledInput.
	Billed Billing
	// Truncated is set if the model stopped at its output limit.
	Truncated bool
	// Unread names the PDFs that the model did not take. It answered without them.
	Unread []string
}

// Usage counts the tokens of one call.
type Usage struct {
	// InputTokens includes CacheReadTokens and CacheWriteTokens.
	InputTokens int64
	// OutputTokens includes ReasoningTokens.
	OutputTokens int64

	CacheReadTokens, CacheWriteTokens, ReasoningTokens int64
}
