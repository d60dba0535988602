package event

import (
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

// OutsideKind says who does the outside work of a turn.
type OutsideKind string

// The kinds of outside work.
const (
	// RemoteAgent is an agent in another process, reached over A2A.
	RemoteAgent OutsideKind = "a2a"
	// CodingAgent is a program that the gateway runs, and reaches over ACP.
	CodingAgent OutsideKind = "acp"
)

// OutsideStarted begins a run of outside work: an agent that drives itself gets its turn, or more of it.
type OutsideStarted struct {
	Agent   agents.Name `json:"agent"`
	Attempt AttemptID   `json:"attempt"`
	Kind    OutsideKind `json:"kind"`
	Timeout Millis      `json:"timeoutMs"`
	// Cost is paid here: one model call unless its calls are Metered, and a side effect if it may Write, and is not Contained.
	// A run that continues one that a restart cut off costs nothing.
	Cost ledger.Amount `json:"cost,omitzero"`
	// Reserved is the most that a remote agent's report can be charged.
	Reserved Charge `json:"reserved,omitzero"`

	// Metered is set if each of its model calls is a ModelCalled.
	Metered bool `json:"metered,omitzero"`
	// Files are the folders of the workspace that a coding agent may read, and Write lets it change them.
	Files []string `json:"files,omitempty"`
	Write bool     `json:"write,omitzero"`
	// Contained is set if it has no network, and can change nothing but the request's own working copy.
	Contained bool `json:"contained,omitzero"`
}

// OutsideAccepted says that the agent has the run's message. After a restart that is not sent again.
type OutsideAccepted struct {
	Agent   agents.Name `json:"agent"`
	Attempt AttemptID   `json:"attempt"`
	// Task is a remote agent's.
	Task string `json:"task"`
	// Context is where the agent keeps the conversation: a remote agent's context, or a coding agent's session.
	Context string `json:"context,omitempty"`
}

// OutsideCalled is a coding agent's call of one of our tools, or its request for a permission.
type OutsideCalled struct {
	Agent agents.Name `json:"agent"`
	Call  ToolCall    `json:"call"`
	// Permission is set if the call's Arguments are an agents.Permission.
	Permission bool `json:"permission,omitzero"`
	// Content is the hash of the working copy, which the agent may have changed.
	Content string `json:"content,omitempty"`
}

// OutsideProgressed is what a coding agent says that it is doing.
type OutsideProgressed struct {
	Agent    agents.Name       `json:"agent"`
	Activity string            `json:"activity,omitempty"`
	Plan     []agents.PlanStep `json:"plan,omitempty"`
}

// OutsideEnded ends a run. Unless the turn ends too, another run follows when there is something to go on with.
type OutsideEnded struct {
	Agent   agents.Name `json:"agent"`
	Attempt AttemptID   `json:"attempt"`
	// Failure is empty if the agent itself ended the run, or was paused.
	Failure Failure `json:"failure,omitempty"`
	Error   string  `json:"error,omitempty"`
	// Text is its answer or its question.
	Text        string       `json:"text,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
	Context     string       `json:"context,omitempty"`
	// Reported is what a remote agent says that it spent, beyond what was charged before.
	Reported ledger.Amount `json:"reported,omitzero"`
	// Superseded is set on an answer that was written without a correction.
	Superseded bool `json:"superseded,omitzero"`
	// Content is the hash of the working copy that a coding agent could change, or empty if that is unknown.
	Content string `json:"content,omitempty"`
	// Unanswered is set if it was not given the result of its latest call.
	Unanswered bool `json:"unanswered,omitzero"`
}

// RemoteWork is what release 1 stored of a remote agent's answer, beside its text and tokens.
type RemoteWork struct {
	Context string `json:"context,omitempty"`
	// Extra is the model calls beyond the one reserved, and the side effects, that it reported.
	Extra       ledger.Amount `json:"extra,omitzero"`
	Attachments []Attachment  `json:"attachments,omitempty"`
}

// Bounds narrow an engagement's authority, and continue the depth of the work that it is part of.
type Bounds struct {
	// Tools holds lists of patterns. A tool may be used only if it matches in every list.
	Tools [][]string `json:"tools,omitempty"`
	// Withheld names tools that may not be used.
	Withheld []string `json:"withheld,omitempty"`
	// Unattended withholds every tool that needs approval, since no person is there to give it.
	Unattended bool `json:"unattended,omitzero"`
	// Files is nil if it narrows nothing.
	Files []string `json:"files,omitzero"`
	Depth int      `json:"depth,omitzero"`
}
