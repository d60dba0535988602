package console

import (
	"slices"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/chat/typing"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

const questionsShown = 20

// activity is the typing indicator and the open questions of a room.
type activity struct {
	Typing []string
	// BusyThread links to a thread below where work is going on.
	BusyThread string
	Questions  []question
}

// question is a question that waits for a person.
type question struct {
	*engagement.Question
	By avatar
	// ThreadLink links to its thread, if that is not the one shown.
	ThreadLink string
}

func (r room) activity(open []*engagement.State) activity {
	var all activity
	for _, s := range open {
		var threadLink string
		switch thread := s.Origin.Thread; {
		case s.Origin.Scene != r.location.Scene || thread != r.location.Thread && !r.allowsThreads():
			continue
		case thread != r.location.Thread:
			threadLink = r.Link(thread)
		}
		switch q := s.Asking(); {
		case q != nil && len(all.Questions) < questionsShown:
			all.Questions = append(all.Questions, question{q, r.Avatar(q.Agent), threadLink})
		case !typing.Working(s):
		case threadLink != "":
			all.BusyThread = threadLink
		default:
			for _, agent := range typingAgents(s) {
				all.Typing = append(all.Typing, r.Avatar(agent).Name)
			}
		}
	}
	slices.Sort(all.Typing)
	all.Typing = slices.Compact(all.Typing)
	return all
}

// typingAgents returns the members whose posts the room can expect next. It never names an agent whose work the visibility hides.
func typingAgents(s *engagement.State) (busy []agents.Name) {
	if s.Visibility == event.Summary {
		return []agents.Name{s.Entry}
	}
	for _, member := range s.Members {
		_, hasBot := s.Endpoints[member.Agent]
		if t := member.Turn; s.Visibility == event.Visible && hasBot && t != nil && (t.ModelCall != nil || t.RunningCall() != nil) {
			busy = append(busy, member.Agent)
		}
	}
	if len(busy) == 0 {
		return []agents.Name{s.Lead}
	}
	return busy
}
