package console

import (
	"slices"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/router"
)

const questionsShown = 20

// signs are what a room shows of the work that is going on.
type signs struct {
	Typing []string
	// BusyThread links to a thread below where work is going on.
	BusyThread string
	Waits      []wait
}

// wait is a question that a person has before them.
type wait struct {
	*engagement.Question
	By face
	// Elsewhere links to its thread, if that is not the one shown.
	Elsewhere string
}

func (r room) signs(open []*engagement.State) signs {
	var all signs
	for _, s := range open {
		var elsewhere string
		switch thread := s.Origin.Thread; {
		case s.Origin.Scene != r.place.Scene || thread != r.place.Thread && !r.branches():
			continue
		case thread != r.place.Thread:
			elsewhere = r.Link(thread)
		}
		switch q := s.Asking(); {
		case q != nil && len(all.Waits) < questionsShown:
			all.Waits = append(all.Waits, wait{q, r.Face(q.Agent), elsewhere})
		case !router.Working(s):
		case elsewhere != "":
			all.BusyThread = elsewhere
		default:
			for _, agent := range typists(s) {
				all.Typing = append(all.Typing, r.Face(agent).Name)
			}
		}
	}
	slices.Sort(all.Typing)
	all.Typing = slices.Compact(all.Typing)
	return all
}

// typists returns the members whose posts the room can expect next. It gives away nobody who works backstage.
func typists(s *engagement.State) (busy []agents.Name) {
	if s.Visibility == event.Summary {
		return []agents.Name{s.Entry}
	}
	for _, seat := range s.Members {
		_, member := s.Endpoints[seat.Agent]
		if t := seat.Turn; s.Visibility == event.Visible && member && t != nil && (t.ModelCall != nil || t.RunningCall() != nil) {
			busy = append(busy, seat.Agent)
		}
	}
	if len(busy) == 0 {
		return []agents.Name{s.Lead}
	}
	return busy
}
