// Package event is the vocabulary of the journal, and its stored form.
//
// Every struct here is a format that is kept for good. A field may be added if its absence means
// what the event meant before; any other change needs a new version, and an upgrade in Decode.
package event

import (
	"strconv"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

// Event is a fact about an engagement: one of this package's structs, by value.
type Event interface {
	name() string
}

// Record is an event in its place in a journal.
type Record struct {
	// Seq counts from 1, with no gaps.
	Seq int
	// At is in whole milliseconds.
	At    time.Time
	Event Event
}

type (
	// EngagementID is random, so a short prefix is enough to find it.
	EngagementID string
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

// Short is the prefix that is shown to people.
func (id EngagementID) Short() string { return string(id[:min(len(id), 8)]) }

// Duration converts m.
func (m Millis) Duration() time.Duration { return time.Duration(m) * time.Millisecond }

// Person is a human, as the platform named them at the time.
type Person struct {
	ID    adapters.UserID `json:"id"`
	Name  string          `json:"name"`
	Roles []string        `json:"roles,omitempty"`
}
