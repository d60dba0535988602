package timeline

import (
	"cmp"
	"fmt"
	"time"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// Subject is an engagement, with the facts that are stored outside its journal.
type Subject struct {
	// State is never nil. For a journal that cannot be read, it is engagement.New(id).
	State *engagement.State
	// IssueURL is empty unless a GitHub issue records the engagement.
	IssueURL string
	// Parked says why the gateway has parked the engagement, if it has.
	Parked string
	// Up and Down count the people who rated its answer so.
	Up, Down int64
}

// Status is an engagement's state in one word.
type Status struct {
	Label string
	Level Level
}

var outcomeLevels = map[event.Outcome]Level{event.Success: Good, event.NoOp: Muted, event.Blocked: Bad}

// StatusOf returns the status of an engagement. Only a closed one needs an outcome.
func StatusOf(phase engagement.Phase, outcome event.Outcome, parked bool) Status {
	switch {
	case parked:
		return Status{"Parked", Bad}
	case phase == engagement.Running:
		return Status{"Running", Active}
	case phase == engagement.Frozen:
		return Status{"Frozen", Warning}
	default:
		return Status{string(outcome), cmp.Or(outcomeLevels[outcome], Warning)}
	}
}

// Status returns the subject's status, and the reason for it, which may be empty.
func (s Subject) Status() (status Status, reason string) {
	end := *cmp.Or(s.State.Ending, &event.Closed{})
	if q := s.State.Asking(); q != nil {
		end.Reason = fmt.Sprintf("%s %s waits for a person", q.Kind, q.ID)
	}
	return StatusOf(s.State.Phase(), end.Outcome, s.Parked != ""), wording.Excerpt(cmp.Or(s.Parked, end.Reason), 400)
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

func formatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02 15:04 MST")
}
