package intake

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/intake/address"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// routing gives a message that is no command to the members that it is for.
type routing struct {
	*arrival
	message adapters.Message
	parent  parentPost
	// work is the engagement that the parent belongs to, if any.
	work store.Engagement
}

func (r routing) route(ctx context.Context, room address.Room) error {
	to, err := r.receivers(ctx, room)
	if err != nil {
		return err
	}
	asker := r.repliedQuestion(to)
	if asker != nil {
		to = address.Decision{To: []agents.Name{asker.Lead}, Rule: answersQuestion}
	} else if waiting := r.adminQuestions(to); len(waiting) > 1 {
		r.askWhich(waiting)
		return nil
	}
	r.routed(to.Rule, to.To)
	if len(to.To) == 0 || strings.TrimSpace(r.message.Text) == "" && len(r.files) == 0 {
		return nil
	}
	if s := r.openQuestion(to); asker == nil && s != nil {
		if answers, err := r.meantAsAnswer(ctx, s, to.Rule); !answers || err != nil {
			r.routed(notAnAnswer, nil)
			return err
		}
	} else if asker == nil && (limits{r.arrival}).refuse(to) { // No limit refuses an answer.
		return nil
	}
	if err := gather(ctx, r.arrival); err != nil {
		return err
	}
	if asker != nil {
		if s := r.change.Lock(asker.ID); s != nil {
			return join(r.arrival, s, s.Lead, true)
		}
	}
	joined, opened, err := r.lockTargets(ctx, to)
	if err != nil {
		return err
	}

	var receivers, leads []agents.Name
	for i, member := range to.To {
		switch s := joined[i]; {
		case s != nil:
			receivers = append(receivers, member)
			if !slices.Contains(r.content.Engagements, s.ID) {
				if err := join(r.arrival, s, member, !to.Aside && s.Principal.ID == r.sender.ID); err != nil {
					return err
				}
			}
		case !r.roster.Agents[member].Collaboration.Accepts(agents.Human):
			r.say(fmt.Sprintf("%s takes work only from other agents. Ask %s instead.", member, r.venue.Entry))
			r.routed(notAccepted, nil)
		case r.engine.Capacity(string(r.venue.ID)) <= len(leads):
			if to.Rule.Explicit() || r.private() {
				limits{r.arrival}.warn(tooManyOpenText)
			}
			r.routed(tooManyOpen, nil)
		default:
			receivers, leads = append(receivers, member), append(leads, member)
		}
	}
	if len(receivers) == 0 {
		return nil
	}
	r.routed(to.Rule, receivers)
	if to.Rule.Explicit() {
		r.participant.LastAddressed = receivers[0]
	}
	return opener{r.arrival}.open(opened, leads...)
}

// receivers reads who has written here only if that can change the route.
func (r routing) receivers(ctx context.Context, room address.Room) (address.Decision, error) {
	c := r.addressContext()
	to := address.Route(room, r.message, c)
	if len(to.To) == 0 || to.Rule == address.Addressed || to.Rule == address.Reply || c.Private || !address.MayOpenWithName(r.message.Text) {
		return to, nil
	}
	people, err := r.otherPeople(ctx)
	c.ToPerson = c.ToPerson || address.OpensWithPerson(r.message.Text, people...)
	return address.Route(room, r.message, c), err
}

// otherPeople returns the names of those who have lately written in the input's scene, but for its sender.
func (a *arrival) otherPeople(ctx context.Context) (names []string, _ error) {
	writers, err := a.store.Writers(ctx, string(a.venue.ID), a.location.Scene)
	for _, p := range writers {
		if p.ID != a.sender.ID && !slices.Contains(names, p.Name) {
			names = append(names, p.Name)
		}
	}
	return names, err
}

// lockTargets locks, for each member, the engagement that the message joins. If a member has
// none, it first reads what a new engagement opens with, so that nothing is read under a lock.
func (r routing) lockTargets(ctx context.Context, to address.Decision) (joined []*engagement.State, opened event.Opened, err error) {
	for {
		own := r.candidates(to)
		joined = make([]*engagement.State, len(to.To))
		for i, member := range to.To {
			joined[i] = target(own, member, !to.Aside)
		}
		if slices.Contains(joined, nil) {
			if opened, err = (opener{r.arrival}).prepare(ctx, to.Rule); err == nil {
				err = r.follow(ctx, &opened)
			}
			if err != nil {
				return nil, opened, err
			}
		}
		allOpen := true
		for i, s := range joined {
			if s != nil {
				joined[i] = r.change.Lock(s.ID)
				allOpen = allOpen && joined[i] != nil && joined[i].TakesCorrections()
			}
		}
		if allOpen {
			return joined, opened, nil
		}
		r.change.Release() // One has just ended, or begun its last answer, so choose again.
	}
}

// candidates returns the open engagements that the message may join, the likeliest first. One in another
// thread is never among several, since a change may lock only one thread's engagements together.
func (r routing) candidates(to address.Decision) []*engagement.State {
	open, likeliest := ownEngagements(r.arrival), r.repliedWork()
	if to.Rule == address.OwnWork {
		likeliest = r.ownWork()
	}
	if likeliest != nil && (len(to.To) == 1 || likeliest.Origin.Location == r.location) {
		open = slices.Insert(open, 0, likeliest)
	}
	return slices.DeleteFunc(open, func(s *engagement.State) bool { return !s.TakesCorrections() })
}

// target returns the engagement in which a member waits for an answer, or else one where it is at work, or nil.
func target(own []*engagement.State, member agents.Name, mayAnswer bool) (led *engagement.State) {
	for _, s := range own {
		if q := s.Asking(); mayAnswer && q != nil && q.Kind == event.Question && (s.Lead == member || q.Agent == member) {
			return s
		}
		if led == nil && s.AtWork(member) {
			led = s
		}
	}
	return led
}

// ownEngagements returns the sender's open engagements in the thread, newest first, except those from before a !new,
// and scheduled runs that have asked nothing.
func ownEngagements(a *arrival) []*engagement.State {
	open := a.engine.OpenAt(string(a.venue.ID), a.location, a.sender.ID)
	slices.Reverse(open)
	return slices.DeleteFunc(open, func(s *engagement.State) bool {
		return slices.Contains(a.participant.Detached, s.ID) || s.Schedule != nil && s.Asking() == nil
	})
}

func (r routing) addressContext() address.Context {
	c := address.Context{
		Continues:     r.private() || r.location.Thread != r.venue.Location.Thread,
		LastAddressed: r.participant.LastAddressed,
	}
	c.Private = r.private()
	if s := r.ownWork(); s != nil {
		c.Working = s.Lead
	}
	member, own := r.parent.Agent, r.parent.From != nil && r.parent.From.ID == r.sender.ID
	if s := r.repliedWork(); s != nil && !s.AtWork(member) || own {
		member = r.work.Lead
	} else if r.parent.From != nil && r.isReply() && r.parent.isRoot { // The thread is the work's, and Slack has no other reply.
		member = r.work.Lead
	}
	if r.parent.isRoot {
		c.RootAuthor = member
	} else {
		c.RepliedTo = member
	}
	inTalk := r.parent.isRoot && (c.LastAddressed != "" || c.Working != "")
	underParent := r.isReply()
	if r.parent.isRoot {
		underParent = r.location != r.venue.Location && (underParent || r.work.ID == "")
	}
	c.ToPerson = underParent && r.parent.From != nil && !own && member == "" && !inTalk
	if r.directBot() != "" {
		c.DirectBot = memberOf(r.venue, r.privateBot)
	}
	for _, s := range slices.Backward(ownEngagements(r.arrival)) {
		if s.Phase() == engagement.Frozen {
			c.Frozen = s.Lead
		}
	}
	return c
}
