package agents

import "context"

// CodingAgent is a program that does an agent's whole turn with tools of its own, as Claude Code does.
// It is safe for concurrent use.
type CodingAgent interface {
	// Run starts the program, gives it one prompt, and returns once it and its children have ended, and
	// no method of the Supervisor is running. When ctx ends, the prompt is cancelled. The result's Text
	// is set even with an error. An error is shown to people, so it is one short clause.
	Run(ctx context.Context, run CodingRun, s Supervisor) (CodingResult, error)
}

// CodingRun is what one run may use.
type CodingRun struct {
	Owner
	// Workspace is empty if there is none. Files are the folders of it that may be read, as in Invocation.
	Workspace string
	Files     []string
	// Write lets it change those folders.
	Write bool
	// Session is the conversation to load, or empty.
	Session string
	// Tools are offered beside its own.
	Tools []ToolSpec
	// Relay is set on a worker, if the run is metered. Its model calls go there, and not to Supervisor.Reserve.
	Relay *ModelRelay
}

// CodingResult is how a run ended.
type CodingResult struct {
	// Text is what it said last.
	Text string
	// Truncated is set if it stopped at a limit of its own.
	Truncated bool
}

// Supervisor is the gateway, as one run of a CodingAgent reaches it. It is safe for concurrent use.
// A method may wait for a person. After an error, the run's context ends soon.
type Supervisor interface {
	// Begin stores the session, and returns the prompt. loaded is false if the session is a new one.
	Begin(ctx context.Context, session string, loaded bool) (Message, error)
	// Reserve sets a model call aside, and returns the most that it may write. Call settle once, when it has ended.
	// text is what the agent has said last, which is its reply if the call cannot be paid for.
	Reserve(ctx context.Context, inputTokens int64, text string) (maxOutputTokens int64, settle func(Response, error), err error)
	// CallTool returns the result of one of CodingRun.Tools.
	CallTool(ctx context.Context, name, arguments string) (Message, error)
	// Permit reports whether the agent may do, once, what it asks.
	Permit(ctx context.Context, p Permission) (bool, error)
	// Report replaces the progress. It does not block.
	Report(p Progress)
}

// Permission is what a coding agent asks to do with a tool of its own. The agent wrote all of it but Outside.
type Permission struct {
	// Kind is the protocol's: read, edit, delete, move, search, execute, fetch, think, switch_mode or other.
	Kind  string `json:"kind"`
	Title string `json:"title"`
	// Detail is the command or, if there is no Diff, the tool's input.
	Detail string `json:"detail,omitempty"`
	Diff   string `json:"diff,omitempty"`
	// Paths are relative to the workspace, unless they lie outside it. Outside is then set.
	Paths   []string `json:"paths,omitempty"`
	Outside bool     `json:"outside,omitzero"`
}

// Progress is what a coding agent says that it is doing.
type Progress struct {
	// Activity is the title of the tool call that it is making, if any.
	Activity string
	Plan     []PlanStep
}

// PlanStep is a step of a coding agent's plan.
type PlanStep struct {
	Text string `json:"text"`
	// Status is pending, in_progress or completed.
	Status string `json:"status"`
}
