package router

import (
	"fmt"
	"slices"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/intake/address"
)

// questionBehind returns the engagement whose open question the message answers by replying to its
// post. The principal and admins may. An address to another member overrides the reply.
func (a *admission) questionBehind(under parentPost, to address.Decision) *live {
	l := a.open.find(under.Engagement)
	if l == nil || len(to.To) == 0 || to.Aside {
		return nil
	}
	s := l.state.Load()
	q := s.Asking()
	if q == nil || q.ID != under.Question || q.Kind != event.Question || s.Principal.ID != a.sender.ID && !a.venue.isAdmin(a.sender) {
		return nil
	}
	if to.Rule == address.Addressed && (len(to.To) > 1 || !slices.Contains([]agents.Name{s.Lead, q.Agent, under.Agent}, to.To[0])) {
		return nil
	}
	return l
}

// joinOwn gives the message to the sender's open engagement that the member leads or asks in, if
// there is one. One that waits for an answer comes first.
func (a *admission) joinOwn(member agents.Name, mayAnswer bool) (taken bool, err error) {
	asks := func(s *engagement.State) bool {
		q := s.Asking()
		return mayAnswer && q != nil && q.Kind == event.Question && (s.Lead == member || q.Agent == member)
	}
	leads := func(s *engagement.State) bool { return s.Lead == member }
	for _, fits := range []func(*engagement.State) bool{asks, leads} {
		for _, l := range a.own() {
			switch {
			case !fits(l.state.Load()):
			case slices.Contains(a.record.Engagements, l.id):
				return true, nil
			case !slices.Contains(a.locked, l):
				if taken, err := a.joinAs(l, mayAnswer); taken || err != nil {
					return taken, err
				}
			}
		}
	}
	return false, nil
}

// clockSkew is how far a platform's clock may be behind ours.
const clockSkew = 30 * time.Second

// join gives the message to an open engagement: as the answer to its question, or as further mail.
// One that was written before the question, and caught up on after it, is no answer.
func (a *admission) join(l *live) (taken bool, err error) { return a.joinAs(l, true) }

func (a *admission) joinAs(l *live, mayAnswer bool) (taken bool, err error) {
	s := a.hold(l)
	if s == nil {
		return false, nil
	}
	q := s.Asking()
	switch {
	case mayAnswer && q != nil && q.Kind == event.Question && a.in.At.After(q.PutAt.Add(-clockSkew)):
		return true, a.give(l, engagement.Answer{Question: q.ID, By: a.sender, Say: a.mail()})
	case s.Principal.ID != a.sender.ID:
		a.say("That question has just been answered.")
		return true, nil
	case q != nil && q.Kind == event.Approval:
		a.say(fmt.Sprintf("%s will read that once the approval is decided: `!approve %s` or `!deny %[2]s`.", s.Lead, q.ID))
	}
	return true, a.give(l, a.mail())
}

func (a *admission) mail() engagement.Say {
	mail := engagement.Say{Text: a.in.Text, Attachments: a.record.Attachments}
	if a.errand != nil {
		mail.Budget = a.errand.Budget
	}
	return mail
}
