// Package event defines the journal's events and their stored form.
//
// A field may be added if its absence means what the event meant before. Any other change needs
// an upgrade in formats, which raises that type's version.
package event

import (
	"strconv"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
)

// Event is a fact about an engagement: one of this package's structs, by value.
type Event interface {
	name() string
}

// Record is an event and its position in a journal.
type Record struct {
	// Seq counts from 1, with no gaps.
	Seq int
	// At is in whole milliseconds.
	At    time.Time
	Event Event
}

type (
	// EngagementID identifies a journal.
	EngagementID = agents.EngagementID
	// MailID counts an engagement's mail from 1. People and models see it as "m1".
	MailID int
	// CallID names a tool call in its engagement.
	CallID string
	// AttemptID counts an engagement's model calls and tool runs from 1.
	// A result that names an attempt no longer in flight is discarded.
	AttemptID int
	// QuestionID begins like its engagement's id, so that it is unique in a thread.
	QuestionID string
	// Millis is a length of time, or a reading of the engagement's clock, which runs only while
	// a call is in flight.
	Millis int64
)

func (id MailID) String() string { return "m" + strconv.Itoa(int(id)) }

// Duration converts m.
func (m Millis) Duration() time.Duration { return time.Duration(m) * time.Millisecond }

// Person is a human, as the platform named them at the time.
type Person struct {
	ID    adapters.UserID `json:"id"`
	Name  string          `json:"name"`
	Roles []string        `json:"roles,omitempty"`
}
