package engagement

import (
	"slices"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// ShowLive notes that the room is shown the status message, or the preview of a model call in flight.
type ShowLive event.ShownLive

func (c ShowLive) decide(d *decision) {
	if !d.Shows(c.Attempt) && (c.Attempt == 0 || d.InFlight(c.Attempt)) {
		d.emit(event.ShownLive(c))
	}
}

// Shows reports whether a model call has had a preview or, for zero, the engagement a status message.
func (s *State) Shows(attempt event.AttemptID) bool { return slices.Contains(s.shownLive, attempt) }

// ShowedAnything reports whether the engagement has had a status message or a preview.
func (s *State) ShowedAnything() bool { return len(s.shownLive) > 0 }

// RepliesEarly reports whether a reply in an agent's current turn would be an interim one.
func (s *State) RepliesEarly(agent agents.Name) bool {
	member := s.Member(agent)
	return s.awaitsChildren(member.Turn.Mail) || member.holds(member.Turn.Mail)
}

// ClockAt reads the engagement's clock at a time after its last event.
func (s *State) ClockAt(now time.Time) time.Duration { return s.clockAt(now).Duration() }
