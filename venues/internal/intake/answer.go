package intake

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/intake/address"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// mayAnswer reports whether an engagement waits for the answer to a question, and the sender may give it.
func (a *arrival) mayAnswer(s *engagement.State) bool {
	q := s.Asking()
	return q != nil && q.Kind == event.Question && a.venue.MayAnswer(a.sender, s.Principal, q.QuestionOpened)
}

// adminQuestions returns the engagements whose question an admin may mean to answer by addressing its lead in
// its thread. Of several, a reply to the request says which. So does the asker's name, as a thread on Slack has no replies.
func (r routing) adminQuestions(to address.Decision) []*engagement.State {
	if !r.venue.IsAdmin(r.sender) || len(to.To) != 1 || to.Rule != address.Addressed {
		return nil
	}
	waiting := slices.DeleteFunc(r.engine.OpenAt(string(r.venue.ID), r.location, ""), func(s *engagement.State) bool {
		return s.Asking() == nil || !s.Asking().AsksAdmins() || s.Origin.Location != r.location || s.Lead != to.To[0]
	})
	text := address.AfterAddresses(r.room(r.roster, r.venue), r.message)
	meant := slices.DeleteFunc(slices.Clone(waiting), func(s *engagement.State) bool {
		return (r.message.ReplyTo == "" || s.ID != r.work.ID) && !address.OpensWithPerson(text, s.Principal.Name)
	})
	if len(meant) == 1 {
		return meant
	}
	return waiting
}

// askWhich tells an admin how to answer one of several questions.
func (r routing) askWhich(waiting []*engagement.State) {
	r.routed(whichQuestion, nil)
	r.say(fmt.Sprintf("%d questions are waiting for an admin here, so I did not take that as an answer. "+
		"Reply to the question's post, or name who asked: `@%s` %s: …", len(waiting), waiting[0].Lead, wording.Plain(wording.Person(waiting[0].Principal))))
}

// maxReminders is how often a person is told how to answer one question.
const maxReminders = 3

// openQuestion returns the sender's engagement whose question the message could answer, or nil.
func (r routing) openQuestion(to address.Decision) *engagement.State {
	own := ownEngagements(r.arrival)
	for _, member := range to.To {
		if s := target(own, member, true); !to.Aside && s != nil && r.mayAnswer(s) {
			return s
		}
	}
	return nil
}

// meantAsAnswer reports whether a message can be taken for the answer to s's question. One that names
// nobody may be part of a talk with another person, where a "yes" must not reach the agent.
func (r routing) meantAsAnswer(ctx context.Context, s *engagement.State, rule address.Rule) (bool, error) {
	if rule == address.Addressed || rule == address.Reply {
		return true, nil
	}
	if r.message.ReplyTo != "" && !r.private() {
		return false, nil
	}
	q := s.Asking()
	interrupted, err := r.othersWroteSince(ctx, q)
	if r.participant.Reminded != q.ID {
		r.participant.Reminded, r.participant.Reminders = q.ID, 0
	}
	if interrupted && r.participant.Reminders < maxReminders {
		r.participant.Reminders++
		r.say(fmt.Sprintf("%s, others have written since the question, so I did not take that as your answer. "+
			"To answer, reply to the question or address `@%s`.", wording.Plain(wording.Person(r.sender)), s.Lead))
	}
	return !interrupted, err
}

func (r routing) othersWroteSince(ctx context.Context, q *engagement.Question) (bool, error) {
	const lookBack = 100
	recent, err := r.store.Recent(ctx, r.location, 0, math.MaxInt64, lookBack)
	for _, m := range recent {
		switch {
		case m.Question == q.ID, m.At.Before(q.PutAt.Add(-clockSkew)):
			return false, nil
		case m.From != nil && m.From.ID != r.sender.ID && m.Rule != string(chatCommand):
			return true, nil
		}
	}
	return len(recent) == lookBack, err
}

// repliedQuestion returns the engagement whose open question the message answers by replying to its
// post, or nil. An address to another member overrides the reply.
func (r routing) repliedQuestion(to address.Decision) *engagement.State {
	s := r.engine.State(r.parent.Engagement)
	if !awaits(s, event.Question, r.parent.Question) {
		if waiting := r.adminQuestions(to); len(waiting) == 1 {
			return waiting[0]
		}
		return nil
	}
	if len(to.To) == 0 || to.Aside || !r.mayAnswer(s) {
		return nil
	}
	if to.Rule == address.Addressed && (len(to.To) > 1 || !slices.Contains([]agents.Name{s.Lead, s.Asking().Agent, r.parent.Agent}, to.To[0])) {
		return nil
	}
	return s
}
