package intake

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/intake/chatcmd"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// ActionKind is what an Action does.
type ActionKind string

// The kinds of action. Each but Answer is also a typed command.
const (
	Stop     = ActionKind(chatcmd.Stop)
	Approve  = ActionKind(chatcmd.Approve)
	Deny     = ActionKind(chatcmd.Deny)
	Continue = ActionKind(chatcmd.Continue)
	Answer   = ActionKind("answer")
)

// Action is a person's decision about open work. A typed command becomes one.
type Action struct {
	Kind ActionKind
	// Engagement is that of the post that the action refers to, if any. Those in its thread are always covered.
	Engagement event.EngagementID
	// Question is what Approve, Deny and Answer decide. Text is Answer's answer.
	Question event.QuestionID
	Text     string

	// The rest says where it came from, as in a Message.
	ID       adapters.MessageID
	Location adapters.Location
	Bot      config.EndpointName
	Private  bool
	At       time.Time
	Author   adapters.Person
}

// Act handles an action that was not typed, and returns the engagements that got it.
func (in *Intake) Act(ctx context.Context, action Action) ([]event.EngagementID, error) {
	a := in.fromChat(action.Location, action.Bot, action.Private)
	if a == nil {
		return nil, nil
	}
	a.id, a.at, a.sender = action.ID, action.At, event.Person(action.Author)
	a.content = store.Content{Text: cmp.Or(action.Text, "!"+string(action.Kind)), Rule: string(chatCommand), OutsideHistory: true}
	return in.handle(ctx, a, func() error { return actor{a}.do(ctx, action) })
}

// actor checks and carries out an action. Limits refuse only Continue.
type actor struct{ *arrival }

func (a actor) do(ctx context.Context, action Action) error {
	open := inScope(a.arrival, action.Engagement)
	switch action.Kind {
	case Stop:
		return a.stop(open)
	case Continue:
		return a.resume(ctx, action.Engagement)
	case Approve, Deny:
		return a.decideApproval(open, action)
	case Answer:
		return a.answer(open, action.Question)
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

func (a actor) answer(open []*engagement.State, question event.QuestionID) error {
	s := a.lockAsker(open, event.Question, question)
	if s == nil || !a.mayAnswer(s) {
		a.decline("That question is not waiting for your answer.")
		return nil
	}
	a.routed(answersQuestion, []agents.Name{s.Lead})
	a.content.OutsideHistory = false
	return a.apply(s.ID, engagement.Answer{Question: question, By: a.sender, ByAdmin: a.venue.IsAdmin(a.sender), Say: mailOf(a.arrival)})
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
