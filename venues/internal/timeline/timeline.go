// Package timeline turns an engagement's journal into entries that people can read, and renders them
// for a terminal or as a Mermaid diagram. The console and !details render the same entries.
// Text from people and models stays text in every output.
package timeline

import (
	"cmp"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

// Timeline is the readable view of a journal. Build makes it.
type Timeline struct {
	*engagement.State
	// Entries are in journal order, followed by those for what is still going on.
	Entries []*Entry
	// Hops are in the order of State.Mail.
	Hops []*Hop
}

// Kind says what an entry is about.
type Kind string

// The kinds of entry.
const (
	MailSent     Kind = "mail"
	MailResult   Kind = "result"
	Correction   Kind = "correction"
	Cancellation Kind = "cancellation"
	InterimReply Kind = "interim"
	Refusal      Kind = "refusal"
	BoardWrite   Kind = "board"
	IssueVerdict Kind = "verdict"
	ToolRun      Kind = "tool"
	Failure      Kind = "failure"    // a failed turn, or an invalid tool call
	ModelNotice  Kind = "model"      // a trim, a fallback or an interrupted call
	Asked        Kind = "question"   // a question, or a request for approval
	Answered     Kind = "answer"     // a person's answer or decision
	Unanswered   Kind = "unanswered" // a question that is open, or was dropped
	Activity     Kind = "activity"   // what the receiver of an unfinished mail is doing now
)

// Level says how well something went, and so its colour. The console uses it as a CSS class.
type Level string

// The levels. A neutral entry has none.
const (
	Good    Level = "good"
	Warning Level = "warning"
	Bad     Level = "bad"
	Active  Level = "active"
	Muted   Level = "muted"
)

// Entry is one thing that happened. It reads as "Who Verb Whom". Its strings are not escaped.
type Entry struct {
	Kind  Kind
	Level Level
	// Seq and At are those of its event, and zero for what is still going on.
	Seq int
	At  time.Time

	// Who is an agent, or agents.Human for Person.
	Who    agents.Name
	Person event.Person
	Verb   string
	// Whom is empty if the verb has no object.
	Whom agents.Name
	// To is the party that receives it, if any: the head of its arrow in a diagram.
	To agents.Name
	// Notes are short facts, such as an id, a duration or a cost. None is empty.
	Notes []string
	// Text is Markdown. Verbatim is an error, a tool's output or an approval's arguments.
	Text, Verbatim string
	Files          []event.Attachment

	// Hop is the mail that the entry sends or ends, or else the one that it happened under.
	Hop *Hop
	// Children are the entries under a mail, or the answer to a question.
	Children []*Entry

	// At most one of these is set, depending on Kind.
	Question *event.QuestionOpened
	Refused  *event.Refused
	Run      *Run
}

// Body returns the one text to show where there is no room for both.
func (e *Entry) Body() string { return cmp.Or(e.Verbatim, e.Text) }

// Run is a run of a declared tool.
type Run struct {
	// Arguments is empty if there were none.
	Arguments string
	// Check is nil unless the tool is a command.
	Check *event.Check
}

// Hop is a mail and its receiver's work on it.
type Hop struct {
	*engagement.Mail
	// Spent is the cost of the receiver's own calls, so the hops add up to the engagement's cost.
	Spent ledger.Amount

	// start sends the mail. end is its result, or the current activity.
	start, end *Entry
	// sentAt is on the engagement's clock.
	sentAt event.Millis
	// remote is set if the receiver runs in another process.
	remote bool
	// unmetered is set if it is a coding agent whose model calls we do not see.
	unmetered bool
}

// SpentBy returns the cost of an agent's own calls.
func (t *Timeline) SpentBy(agent agents.Name) (sum ledger.Amount) {
	for _, h := range t.Hops {
		if h.To == agent {
			sum = sum.Plus(h.Spent)
		}
	}
	return sum
}
