// Package timeline shows an engagement's journal: as a tree or a report for a terminal, as a diagram,
// and as JSON. Whatever people and models wrote stays text in each.
package timeline

import (
	"time"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

// Subject is an engagement, with what is known of it beyond its journal.
type Subject struct {
	// State is never nil. For a journal that cannot be read, it is engagement.New(id).
	State *engagement.State
	// IssueURL is empty unless a GitHub issue records the engagement.
	IssueURL string
	// Parked says why the gateway has set the engagement aside, if it has.
	Parked string
}

// Style suits the output to a terminal.
type Style struct {
	Color bool
	// Width is in cells; zero is 100.
	Width int
}

// period returns the times of the first and the latest event, which are zero if there is none.
func (s Subject) period() (openedAt, updatedAt time.Time) {
	if journal := s.State.Journal; len(journal) > 0 {
		return journal[0].At, journal[len(journal)-1].At
	}
	return time.Time{}, time.Time{}
}

// rootGrant returns all that the engagement was granted, and its deadline.
func rootGrant(s *engagement.State) (ledger.Amount, event.Millis) {
	if len(s.Mail) == 0 {
		return ledger.Amount{}, 0
	}
	return s.Root().Account.Granted, s.Root().Deadline
}

func moment(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02 15:04 MST")
}
