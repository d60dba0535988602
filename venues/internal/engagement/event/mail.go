package event

import (
	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/authority"
	"github.com/greenroom/greenroom/venues/internal/engagement/guard"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

// MailKind says what a mail's sender expects.
type MailKind string

// The kinds of mail.
const (
	Human    MailKind = "human"
	Ask      MailKind = "ask"
	Delegate MailKind = "delegate"
	Tell     MailKind = "tell"
	FollowUp MailKind = "follow_up"
)

// Suspends reports whether the sender's turn stops until the reply comes.
func (k MailKind) Suspends() bool { return k == Ask || k == FollowUp }

// Returns reports whether a result goes back to an agent.
func (k MailKind) Returns() bool { return k.Suspends() || k == Delegate }

// MailSent puts mail in its receiver's mailbox.
type MailSent struct {
	ID   MailID   `json:"id"`
	Kind MailKind `json:"kind"`
	// From is agents.Human for the principal's mail.
	From agents.Name `json:"from"`
	To   agents.Name `json:"to"`
	Text string      `json:"text"`
	// Authority is all that work under this mail may use.
	Authority authority.Authority `json:"authority,omitzero"`
	// Patterns are the lists that narrowed Authority's tools. A remote agent applies them to its own.
	Patterns [][]string `json:"patterns,omitempty"`

	// Attachments are the files that a person attached.
	Attachments []Attachment `json:"attachments,omitempty"`
	// Message is the person's message whose words the mail holds. Refs are the root of its thread, what it
	// replies to, and their files.
	Message adapters.MessageID `json:"message,omitempty"`
	Refs    []HistoryLine      `json:"refs,omitempty"`

	// The rest is an agent's mail only: human mail shares the root grant.

	// CausedBy is the mail that the sender was working under, and Call is its tool call.
	CausedBy    MailID        `json:"causedBy,omitzero"`
	Call        CallID        `json:"call,omitempty"`
	Deliverable string        `json:"deliverable,omitempty"`
	Follows     MailID        `json:"follows,omitzero"`
	Grant       ledger.Amount `json:"grant,omitzero"`
	Deadline    Millis        `json:"deadline,omitzero"`
}

// MailCancelled is an agent's decision to withdraw its delegation. The events after it end the work.
type MailCancelled struct {
	Mail MailID `json:"mail"`
}

// Status says how a turn or a mail ended.
type Status string

// The statuses.
const (
	Answered     Status = "answered"
	Failed       Status = "failed"
	LimitReached Status = "exhausted"
	Cancelled    Status = "cancelled"
)

// MailFinished is a mail's result. Unless the mail was a tell or was cancelled, its sender gets it.
type MailFinished struct {
	Mail   MailID `json:"mail"`
	Status Status `json:"status"`
	// Text is the last reply, or the unread results of a mail that reached a limit. It may be empty.
	Text string `json:"text,omitempty"`
	// Error says why the mail failed.
	Error string `json:"error,omitempty"`
	Files Files  `json:"files,omitzero"`
	// Checks holds the last run of each command under this mail and below it.
	Checks []Check `json:"checks,omitempty"`
}

// Settled returns what a finished mail did not spend to its parent.
type Settled struct {
	Mail MailID `json:"mail"`
}

// Refused is the guard's refusal of something that From did under Mail.
type Refused struct {
	Rule guard.Rule  `json:"rule"`
	Mail MailID      `json:"mail"`
	From agents.Name `json:"from"`
	// To is the receiver, if it was mail. Under guard.UnknownAgent it is whatever the model wrote.
	To agents.Name `json:"to,omitempty"`
	// Tool is the name of a real tool.
	Tool string `json:"tool"`
	// Reason may quote what the model wrote.
	Reason string `json:"reason"`
}

// BoardWritten adds an entry to the board, or replaces the one with its key.
type BoardWritten struct {
	Entry BoardEntry `json:"entry"`
}

// BoardEntry is a note, a todo or an artifact.
type BoardEntry struct {
	Key  string    `json:"key"`
	Kind BoardKind `json:"kind"`
	// Status is a todo's.
	Status  TodoStatus  `json:"status,omitempty"`
	Content string      `json:"content"`
	Author  agents.Name `json:"author"`
}

// BoardKind says what a board entry is.
type BoardKind string

// The kinds of board entry.
const (
	Note     BoardKind = "note"
	Todo     BoardKind = "todo"
	Artifact BoardKind = "artifact"
)

// TodoStatus is a todo's progress.
type TodoStatus string

// The statuses of a todo.
const (
	Pending    TodoStatus = "pending"
	InProgress TodoStatus = "in_progress"
	Done       TodoStatus = "done"
)
