package event

import "github.com/greenroom/greenroom/agents"

// TurnStarted takes the oldest item from an agent's mailbox.
type TurnStarted struct {
	Agent agents.Name `json:"agent"`
	// Mail is the mail that the turn works under.
	Mail MailID `json:"mail"`
	// Result, if set, is the delegation whose result woke the agent. Otherwise it reads Mail itself.
	Result MailID `json:"result,omitzero"`
	// Woken is set if the lead has read Mail before, and starts the turn for corrections.
	Woken bool `json:"woken,omitzero"`
}

// TurnEnded frees an agent's mailbox.
type TurnEnded struct {
	Agent  agents.Name `json:"agent"`
	Mail   MailID      `json:"mail"`
	Status Status      `json:"status"`
	// Reply is empty if the turn had none, or if the lead chose silence.
	Reply string `json:"reply,omitempty"`
	Error string `json:"error,omitempty"`
	// Limit is the limit that the turn reached, if known.
	Limit Limit `json:"limit,omitempty"`
	// Direct is set if the turn read the mail itself, and not a delegation's result.
	Direct bool `json:"direct,omitzero"`
	// Interim is set if results are still to come, so that the mail does not finish with this reply.
	Interim bool `json:"interim,omitzero"`
}

// Limit names a setting that can cut a turn short.
type Limit string

// The limits. OutputLimit is a model's, and the others are a budget's.
const (
	CallLimit   Limit = "modelCalls"
	TokenLimit  Limit = "tokens"
	TimeLimit   Limit = "wallMs"
	OutputLimit Limit = "maxOutputTokens"
)

// ModelCalled reserves a call: it costs one model call and its estimated input from here on.
type ModelCalled struct {
	Agent           agents.Name `json:"agent"`
	Attempt         AttemptID   `json:"attempt"`
	InputTokens     int64       `json:"inputTokens"`
	MaxOutputTokens int64       `json:"maxOutputTokens"`
	Timeout         Millis      `json:"timeoutMs"`
	// ModelID is the provider's id for the model that is asked first.
	ModelID string `json:"modelId,omitempty"`
	// Reserved is the most that one attempt can be charged.
	Reserved Charge `json:"reserved,omitzero"`
	// Last is set if the budget or max_iterations allows no further call. The agent is offered no tools.
	Last bool `json:"last,omitzero"`
	// Limit is what makes it the last.
	Limit Limit `json:"limit,omitempty"`
	// OutputLimit is set if a venue's limit has lowered MaxOutputTokens.
	OutputLimit Limit `json:"outputLimit,omitempty"`
	// Remote and Resumed are release 1's form of OutsideStarted.
	Remote  bool `json:"remote,omitzero"`
	Resumed bool `json:"resumed,omitzero"`
}

// ModelAnswered is a model's response. Its usage replaces the estimate that was reserved.
type ModelAnswered struct {
	Agent   agents.Name `json:"agent"`
	Attempt AttemptID   `json:"attempt"`
	// Model is the entry of ai.models that answered.
	Model string `json:"model"`
	CallDetails
	// Text holds no reasoning.
	Text      string     `json:"text,omitempty"`
	Calls     []ToolCall `json:"calls,omitempty"`
	Opaque    Opaque     `json:"opaque,omitzero"`
	Usage     Usage      `json:"usage"`
	Truncated bool       `json:"truncated,omitzero"`
	// Remote is release 1's form of OutsideEnded.
	Remote *RemoteWork `json:"remote,omitempty"`
	// Unread names the PDFs that the model did not take.
	Unread []string `json:"unread,omitempty"`
	// Superseded is set on a reply that was written without a correction. The turn goes on.
	Superseded bool `json:"superseded,omitzero"`
}

// CallDetails say how a model call was made, and what it costs. Journals of format v1 have none.
type CallDetails struct {
	// ModelID is the provider's id for the model that was asked last.
	ModelID string `json:"modelId,omitempty"`
	// PromptHash is the start of the SHA-256 of the system prompt and the tools.
	PromptHash string `json:"promptHash,omitempty"`
	// Price is the model's at the time, or nil if that was unknown.
	Price *Price `json:"price,omitempty"`
	// Window, if set, is how many estimated tokens of the transcript fitted the model's context.
	Window int64 `json:"window,omitzero"`
	// Unavailable lists the entries of ai.models that were tried before the fallback.
	Unavailable []string `json:"unavailable,omitempty"`
}

// ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID   CallID `json:"id"`
	Name string `json:"name"`
	// Arguments is what the model wrote, which may not be JSON.
	Arguments string `json:"arguments"`
	Opaque    Opaque `json:"opaque,omitzero"`
}

// Opaque is what a provider wants back. It is kept as text, so that no byte of it changes.
type Opaque struct {
	API  string `json:"api"`
	Data string `json:"data"`
}

// Usage counts the tokens of one call.
type Usage struct {
	// Input includes CacheRead and CacheWrite, and Output includes Reasoning.
	Input      int64 `json:"input"`
	Output     int64 `json:"output"`
	CacheRead  int64 `json:"cacheRead,omitzero"`
	CacheWrite int64 `json:"cacheWrite,omitzero"`
	Reasoning  int64 `json:"reasoning,omitzero"`
	// Estimated is set if the provider reported none.
	Estimated bool `json:"estimated,omitzero"`
}

// Total is all the tokens of the call.
func (u Usage) Total() int64 { return u.Input + u.Output }

// ModelFailed ends a call that brought no response.
type ModelFailed struct {
	Agent   agents.Name `json:"agent"`
	Attempt AttemptID   `json:"attempt"`
	Failure Failure     `json:"failure"`
	Error   string      `json:"error,omitempty"`
	// Usage is set if the provider billed the call all the same. It replaces the estimate.
	Usage Usage `json:"usage,omitzero"`
	// Billed says what the last attempt may have cost, if there is no Usage. Empty is all that was reserved.
	Billed agents.Billing `json:"billed,omitempty"`
	CallDetails
}

// Failure says why a call brought no response.
type Failure string

// The failures.
const (
	// ProviderError is the model's own failure, after its retries and fallbacks.
	ProviderError Failure = "error"
	Overflow      Failure = "context_overflow"
	OutOfTime     Failure = "deadline"
	// Interrupted calls were cut off by a crash, and are made again.
	Interrupted Failure = "interrupted"
	// RetryUnaffordable calls failed when there was too little left to repeat them unchanged.
	RetryUnaffordable Failure = "retry_unaffordable"
	// Aborted calls belong to work that was cancelled or stopped.
	Aborted Failure = "aborted"
)

// Trimmed limits how much of its transcript an agent is shown from now on.
type Trimmed struct {
	Agent agents.Name `json:"agent"`
	// Window is in estimated tokens.
	Window int64 `json:"window"`
	// ForLastCall is set if the budget could not pay for more. Such a window ends with the turn.
	ForLastCall bool `json:"forLastCall,omitzero"`
}

// ToolCleared makes a call of a declared tool ready to run.
type ToolCleared struct {
	Agent agents.Name `json:"agent"`
	Call  CallID      `json:"call"`
}

// ToolStarted is stored before a declared tool runs. A side effect is paid for here.
type ToolStarted struct {
	Agent      agents.Name `json:"agent"`
	Call       CallID      `json:"call"`
	Attempt    AttemptID   `json:"attempt"`
	Tool       string      `json:"tool"`
	SideEffect bool        `json:"sideEffect,omitzero"`
	// Free, Repeatable and InCopy are those of the tool's spec.
	Free       bool   `json:"free,omitzero"`
	Repeatable bool   `json:"repeatable,omitzero"`
	InCopy     bool   `json:"inCopy,omitzero"`
	Timeout    Millis `json:"timeoutMs"`
	// Reserved is set if a provider bills the tool.
	Reserved Charge `json:"reserved,omitzero"`
}

// ToolAnswered is the result of any tool call, as the model reads it.
type ToolAnswered struct {
	Agent   agents.Name `json:"agent"`
	Call    CallID      `json:"call"`
	Text    string      `json:"text"`
	IsError bool        `json:"isError,omitzero"`
	// Superseded is set on a call that was not made, because a correction came after it was chosen.
	Superseded bool `json:"superseded,omitzero"`
	// Check and Attachments come from a declared tool.
	Check       *Check       `json:"check,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
	// File is the file that the tool read or wrote.
	File *FileVersion `json:"file,omitempty"`
	// Chat is what read_chat or a recall tool returned.
	Chat []HistoryLine `json:"chat,omitempty"`
	// Content is the hash of the working copy after a tool that ran in it, if that is known.
	Content string `json:"content,omitempty"`
	// PullRequest is the one that the tool opened or updated.
	PullRequest *PullRequest `json:"pullRequest,omitempty"`
	// Charged, if set, replaces what the run reserved.
	Charged *Charge `json:"charged,omitempty"`
}
