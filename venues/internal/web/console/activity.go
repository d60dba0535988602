package console

import (
	"cmp"
	"slices"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/chat/typing"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

const questionsShown = 20

// activity is the typing indicator and the open questions of a room.
type activity struct {
	Typing []string
	// BusyThread links to a thread below where work is going on.
	BusyThread string
	// Questions are those that the person may answer.
	Questions []question
	// Excluded is the person's name, if they may not use the venue.
	Excluded string
}

// question is a question that waits for a person.
type question struct {
	*engagement.Question
	By avatar
	// For is the person whose request it is.
	For string
	// ThreadLink links to its thread, if that is not the one shown.
	ThreadLink string
	Engagement event.EngagementID
	// InOtherChat is set if it was asked in someone else's direct chat, where no reply reaches.
	InOtherChat bool
}

func (r room) activity(open []*engagement.State) activity {
	var all activity
	if !r.rules.Allows(r.speaker()) {
		all.Excluded = r.Person
	}
	// The oldest question is first, so that a new one moves no button.
	slices.SortFunc(open, func(a, b *engagement.State) int {
		return cmp.Or(askedAt(a).Compare(askedAt(b)), cmp.Compare(a.ID, b.ID))
	})
	for _, s := range open {
		var threadLink string
		switch thread := s.Origin.Thread; {
		case s.Origin.Scene != r.location.Scene && r.IsDirect() && r.isAdmin() && s.Asking() != nil && s.Asking().ForAdmins:
			// An admin decides a guest's approval in their own chat.
		case s.Origin.Scene != r.location.Scene || thread != r.location.Thread && !r.allowsThreads():
			continue
		case thread != r.location.Thread:
			threadLink = r.Link(thread)
		}
		switch q := s.Asking(); {
		case q != nil && len(all.Questions) < questionsShown && r.mayAnswer(s):
			all.Questions = append(all.Questions, question{q, r.Avatar(q.Agent), wording.Person(s.Principal), threadLink, s.ID, s.Origin.Scene != r.location.Scene})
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

func (r room) mayAnswer(s *engagement.State) bool {
	person, q := r.speaker(), s.Asking()
	if q.Kind == event.Approval {
		return r.rules.MayApprove(person, s.Opened)
	}
	return r.rules.Allows(person) && r.rules.MayAnswer(person, s.Principal, q.QuestionOpened)
}

func askedAt(s *engagement.State) (at time.Time) {
	if q := s.Asking(); q != nil {
		return q.PutAt
	}
	return at
}

// typingAgents returns the members whose posts the room can expect next. It never names an agent whose work the visibility hides.
func typingAgents(s *engagement.State) (busy []agents.Name) {
	if s.Visibility == event.Summary {
		return []agents.Name{s.Entry}
	}
	for _, member := range s.Members {
		_, hasBot := s.Endpoints[member.Agent]
		if t := member.Turn; s.Visibility == event.Visible && hasBot && t != nil && (t.ModelCall != nil || t.Outside.Run != nil && len(t.Calls) == 0 || t.RunningCall() != nil) {
			busy = append(busy, member.Agent)
		}
	}
	if len(busy) == 0 {
		return []agents.Name{s.Lead}
	}
	return busy
}
