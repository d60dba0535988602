package intake

import (
	"context"
	"fmt"
	"slices"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/chat/buttons"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/intake/chatcmd"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// ActionKind is what an action does.
type ActionKind string

// The kinds of action. Each is a typed command, and a button.
const (
	Stop     = ActionKind(chatcmd.Stop)
	Approve  = ActionKind(chatcmd.Approve)
	Deny     = ActionKind(chatcmd.Deny)
	Continue = ActionKind(chatcmd.Continue)
)

// action is a person's decision about work, typed or clicked.
type action struct {
	Kind ActionKind
	// Engagement is that of the post that it refers to, if any. A typed one also covers those in its thread.
	Engagement event.EngagementID
	Clicked    bool
	// Question is what Approve and Deny decide. ForTask approves the tool's later calls too.
	Question event.QuestionID
	ForTask  bool
	// Remark follows a typed Deny.
	Remark string
}

// actor checks and carries out an action. Limits refuse only Continue.
type actor struct{ *arrival }

func (a actor) do(ctx context.Context, action action) error {
	open := inScope(a.arrival, action.Engagement)
	if action.Clicked {
		open = slices.DeleteFunc(open, func(s *engagement.State) bool { return s.ID != action.Engagement })
	}
	switch action.Kind {
	case Stop:
		if action.Clicked && len(open) > 0 && !a.venue.MayControl(a.sender, open[0].Principal) {
			a.decline("Only the person who asked, or an admin, can stop that.")
			return nil
		}
		return a.stop(open)
	case Continue:
		return a.resume(ctx, action)
	case Approve, Deny:
		return a.decideApproval(ctx, open, action)
	default:
		return fmt.Errorf("unknown action %q", action.Kind)
	}
}

// stop posts nothing for this thread's engagements, since their endings are posted here.
func (a actor) stop(open []*engagement.State) error {
	var inThread []event.EngagementID
	for _, s := range open {
		switch {
		case !a.venue.MayControl(a.sender, s.Principal):
		case s.Origin.Location == a.location:
			inThread = append(inThread, s.ID)
		default:
			a.content.Engagements = append(a.content.Engagements, s.ID)
		}
	}
	// One change may lock only its own thread's engagements together, so the others stop first, each alone.
	stop := engagement.Stop{By: a.sender}
	err := a.engine.Send(stop, a.content.Engagements...)
	if n := len(a.content.Engagements); n > 0 {
		a.say(fmt.Sprintf("I stopped %s in other threads.", wording.Count(int64(n), "request")))
	}
	for _, id := range inThread {
		if err == nil && a.change.Lock(id) != nil {
			err = a.apply(id, stop)
		}
	}
	if len(a.content.Engagements) == 0 {
		a.decline("You have nothing running here to stop.")
	}
	return err
}

// choose answers a question with one of its options.
func (a actor) choose(c buttons.Click) error {
	s := a.lockAsker(inScope(a.arrival, c.Engagement), event.Question, c.Question)
	if s == nil || !a.mayAnswer(s) || c.Option >= len(s.Asking().Options) {
		a.decline("That question is not waiting for your answer.")
		return nil
	}
	a.routed(answersQuestion, []agents.Name{s.Lead})
	a.content.Text, a.content.OutsideHistory = s.Asking().Options[c.Option], false
	return a.apply(s.ID, engagement.Answer{Question: c.Question, By: a.sender, ByAdmin: a.venue.IsAdmin(a.sender), Say: mailOf(a.arrival)})
}

// lockAsker locks the engagement that waits for a question's answer, and returns it, or nil.
func (a actor) lockAsker(open []*engagement.State, kind event.QuestionKind, id event.QuestionID) *engagement.State {
	for _, s := range open {
		if awaits(s, kind, id) {
			if s = a.change.Lock(s.ID); awaits(s, kind, id) {
				return s
			}
			a.change.Release()
		}
	}
	return nil
}

func awaits(s *engagement.State, kind event.QuestionKind, id event.QuestionID) bool {
	return s != nil && s.Asking() != nil && s.Asking().ID == id && s.Asking().Kind == kind
}

// decline says why an action did nothing, unless its sender is over the rate limit.
func (a actor) decline(text string) {
	if !limits(a).tooManyCommands() {
		a.say(text)
	}
}
