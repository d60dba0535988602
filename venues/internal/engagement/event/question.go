package event

import (
	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/guard"
)

// QuestionKind says what a person is asked for.
type QuestionKind string

// The kinds of question.
const (
	Question QuestionKind = "question"
	Approval QuestionKind = "approval"
)

// PreviewStarted is stored before a tool is asked for the preview of a call that needs approval.
// The call's QuestionOpened follows, or its ToolAnswered if there is nothing to approve.
type PreviewStarted struct {
	Agent   agents.Name `json:"agent"`
	Call    CallID      `json:"call"`
	Attempt AttemptID   `json:"attempt"`
	Tool    string      `json:"tool"`
	Timeout Millis      `json:"timeoutMs"`
}

// Preview is an agents.Preview, masked.
type Preview struct {
	Summary     string   `json:"summary"`
	Diff        string   `json:"diff,omitempty"`
	Argv        []string `json:"argv,omitempty"`
	Fingerprint string   `json:"fingerprint,omitempty"`
}

// QuestionOpened freezes the engagement, and joins the queue of questions for a person.
type QuestionOpened struct {
	ID    QuestionID   `json:"id"`
	Kind  QuestionKind `json:"kind"`
	Agent agents.Name  `json:"agent"`
	// Call is the tool call that waits for the answer. It is empty if outside work waits to start, or to go on.
	Call CallID `json:"call"`
	// Text is the agent's reason, the loop rule's, or an approval's exact arguments.
	Text string `json:"text"`
	// Rule is set if a loop rule asks.
	Rule guard.Rule `json:"rule,omitempty"`
	// Tool is set on an approval.
	Tool string `json:"tool,omitempty"`
	// Preview is set on an approval whose tool can show what the call would do.
	Preview *Preview `json:"preview,omitempty"`
	// MayAllow is set on an approval that may be given for the tool's later calls too.
	MayAllow bool `json:"mayAllow,omitzero"`
	// Options are answers that the agent offers. Text lists them too.
	Options []string `json:"options,omitempty"`
	// ForAdmins is set if only an admin may answer or decide.
	ForAdmins bool `json:"forAdmins,omitzero"`
}

// AsksAdmins reports whether it is a question, and no approval, that only an admin may answer.
func (q QuestionOpened) AsksAdmins() bool { return q.Kind == Question && q.ForAdmins }

// QuestionPut shows the first question of the queue to a person, who has a day to answer.
type QuestionPut struct {
	ID QuestionID `json:"id"`
}

// QuestionAnswered is a person's answer, or their decision on an approval.
type QuestionAnswered struct {
	ID       QuestionID `json:"id"`
	By       Person     `json:"by"`
	Text     string     `json:"text,omitempty"`
	Approved bool       `json:"approved,omitzero"`
	// ForTask also approves the tool's later calls, until someone else joins the engagement.
	ForTask bool `json:"forTask,omitzero"`
	// Narrows holds lists of patterns. From here on, a tool must match one pattern of each.
	Narrows [][]string `json:"narrows,omitempty"`
	// Message is the one whose words Text holds.
	Message adapters.MessageID `json:"message,omitempty"`
}

// QuestionDropped withdraws a question whose work has ended.
type QuestionDropped struct {
	ID QuestionID `json:"id"`
}
