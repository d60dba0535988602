package intake

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// ErrNotWaiting means that an approval has been decided already, or never existed.
var ErrNotWaiting = errors.New("that approval is not waiting")

// Decide decides an approval for the gateway's operator, who is in no chat and needs no access.
func (in *Intake) Decide(ctx context.Context, id event.EngagementID, question event.QuestionID, approve bool) error {
	if in.engine.Draining() {
		return ErrDraining
	}
	change := in.engine.Begin(time.Now())
	defer change.Release()
	if !awaits(change.Lock(id), event.Approval, question) {
		return ErrNotWaiting
	}
	operator := event.Person{ID: "console:operator", Name: "the gateway's operator"}
	if err := change.Apply(id, engagement.AnswerApproval{Question: question, By: operator, Approve: approve}); err != nil {
		return err
	}
	return change.Commit(ctx, nil)
}

func (a actor) decideApproval(open []*engagement.State, action Action) error {
	if action.Question == "" {
		a.decline(fmt.Sprintf("Say which: `!%s ID`, or reply to the post that asks.", action.Kind))
		return nil
	}
	s := a.lockAsker(open, event.Approval, action.Question)
	if s == nil {
		s = a.lockAsker(a.inDirectChats(action), event.Approval, action.Question)
	}
	if s == nil {
		a.decline(fmt.Sprintf("No approval %s is waiting here.", wording.Plain(wording.Excerpt(string(action.Question), 40))))
		return nil
	}
	switch v := a.roster.ByID[s.Venue]; {
	case v.MayApprove(a.sender, s.Opened):
		if s.Origin.Scene != a.location.Scene { // What follows is posted where the sender cannot see it.
			a.say(fmt.Sprintf("%s %s.", map[ActionKind]string{Approve: "Approved", Deny: "Denied"}[action.Kind], wording.Code(string(action.Question))))
		}
		return a.apply(s.ID, engagement.AnswerApproval{Question: action.Question, By: a.sender, Approve: action.Kind == Approve})
	case len(v.Access.Admins) > 0:
		a.decline("Only an admin of this room can decide that.")
	case v.MayApprove(s.Principal, s.Opened):
		a.decline(fmt.Sprintf("Only %s, who asked for the work, can decide that.", wording.Plain(s.Principal.Name)))
	default:
		a.decline("Nobody here may decide that. `!stop` ends the request.")
	}
	return nil
}

// inDirectChats returns the engagement in someone's direct chat that waits for the action, if the sender
// is an admin of its venue, and writes in their own direct chat or in another where they are an admin.
func (a actor) inDirectChats(action Action) (found []*engagement.State) {
	if !a.private() && !a.venue.IsAdmin(a.sender) {
		return nil
	}
	for _, v := range a.roster.AdministeredBy(a.sender, a.location.Platform) {
		for _, s := range a.engine.OpenIn(string(v.ID)) {
			if s.IsPrivate() && awaits(s, event.Approval, action.Question) {
				found = append(found, s)
			}
		}
	}
	if len(found) > 1 { // Question ids are short, so two may be alike. The console can still decide them.
		return nil
	}
	return found
}
