package intake

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// ErrNotWaiting means that an approval or a question has been answered already, or never existed.
var ErrNotWaiting = errors.New("that approval is not waiting")

// operator runs the gateway, is in no chat, and needs no access.
var operator = event.Person{ID: "console:operator", Name: "the gateway's operator"}

// Decide decides an approval for the gateway's operator.
func (in *Intake) Decide(ctx context.Context, id event.EngagementID, question event.QuestionID, approve bool) error {
	return in.respond(ctx, id, event.Approval, question, engagement.AnswerApproval{Question: question, By: operator, Approve: approve})
}

// Answer answers a question for the gateway's operator.
func (in *Intake) Answer(ctx context.Context, id event.EngagementID, question event.QuestionID, text string) error {
	say := engagement.Say{Text: in.engine.Roster().Mask.Text(text)}
	return in.respond(ctx, id, event.Question, question, engagement.Answer{Question: question, By: operator, ByAdmin: true, Say: say})
}

func (in *Intake) respond(ctx context.Context, id event.EngagementID, kind event.QuestionKind, question event.QuestionID, response engagement.Command) error {
	if in.engine.Draining() {
		return ErrDraining
	}
	change := in.engine.Begin(time.Now())
	defer change.Release()
	if !awaits(change.Lock(id), kind, question) {
		return ErrNotWaiting
	}
	if err := change.Apply(id, response); err != nil {
		return err
	}
	return change.Commit(ctx, nil)
}

func (a actor) decideApproval(ctx context.Context, open []*engagement.State, action action) (err error) {
	if action.Question == "" {
		if action.Question, err = a.onlyApproval(ctx, open); err != nil {
			return err
		}
	}
	waits := func(s *engagement.State) bool { return s.Asking() != nil && s.Asking().Kind == event.Approval }
	if action.Question == "" && !slices.ContainsFunc(open, waits) {
		a.decline("No approval is waiting here.")
		return nil
	} else if action.Question == "" {
		a.decline(fmt.Sprintf("Say which: `!%s ID`, or reply to the post that asks.", action.Kind))
		return nil
	}
	s := a.lockAsker(open, event.Approval, action.Question)
	if s == nil {
		s = a.lockAsker(a.inDirectChats(action), event.Approval, action.Question)
	}
	if s == nil && action.Clicked {
		a.decline("That approval is no longer waiting.")
		return nil
	} else if s == nil {
		a.decline(fmt.Sprintf("No approval %s is waiting here.", wording.Plain(wording.Excerpt(string(action.Question), 40))))
		return nil
	}
	switch v := a.roster.ByID[s.Venue]; {
	case v.MayApprove(a.sender, s.Opened):
		if s.Origin.Scene != a.location.Scene && !action.Clicked { // What follows is posted where the sender cannot see it.
			a.say(fmt.Sprintf("%s %s.", map[ActionKind]string{Approve: "Approved", Deny: "Denied"}[action.Kind], wording.Code(string(action.Question))))
		}
		return a.apply(s.ID, engagement.AnswerApproval{
			Question: action.Question, By: a.sender, Approve: action.Kind == Approve, ForTask: action.ForTask, Remark: action.Remark, Message: a.id,
		})
	case len(v.Access.Admins) > 0:
		a.decline("Only an admin of this room can decide that.")
	case v.MayApprove(s.Principal, s.Opened):
		a.decline(fmt.Sprintf("Only %s, who asked for the work, can decide that.", wording.Plain(s.Principal.Name)))
	default:
		a.decline("Nobody here may decide that. `!stop` ends the request.")
	}
	return nil
}

// onlyApproval returns the approval that a command with no id means: the only one that waits in its
// thread, if its sender can have read it. Otherwise it returns "".
func (a actor) onlyApproval(ctx context.Context, open []*engagement.State) (event.QuestionID, error) {
	const lookBack = 200
	waiting := slices.DeleteFunc(slices.Clone(open), func(s *engagement.State) bool {
		return s.Origin.Location != a.location || s.Asking() == nil || s.Asking().Kind != event.Approval
	})
	if len(waiting) != 1 {
		return "", nil
	}
	id := waiting[0].Asking().ID
	recent, err := a.store.Recent(ctx, a.location, 0, math.MaxInt64, lookBack)
	if i := slices.IndexFunc(recent, func(m store.Message) bool { return m.Question == id }); i < 0 || recent[i].At.After(a.at) {
		return "", err
	}
	return id, nil
}

// inDirectChats returns the engagement in someone's direct chat that waits for the action, if the sender
// is an admin of its venue, and writes in their own direct chat or in another where they are an admin.
func (a actor) inDirectChats(action action) (found []*engagement.State) {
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
