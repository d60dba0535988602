package router

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/intake/address"
	"github.com/greenroom/greenroom/venues/internal/intake/chatcmd"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// obey answers a chat command from the journal, with no model call.
func (a *admission) obey(ctx context.Context, c chatcmd.Command, under parentPost) error {
	if urgent := c.Name == chatcmd.Stop || c.Name == chatcmd.Approve || c.Name == chatcmd.Deny; !urgent && a.overPace(commands) {
		return nil
	}
	switch c.Name {
	case chatcmd.Agents:
		a.say(chatcmd.DescribeTeam(a.venue.Venue, a.roster.team()))
	case chatcmd.Help:
		a.say(chatcmd.DescribeHelp(a.venue.Venue, a.roster.team()))
	case chatcmd.Status:
		var open []*engagement.State
		for _, l := range a.here(under) {
			open = append(open, l.state.Load())
		}
		a.say(chatcmd.DescribeStatus(open))
	case chatcmd.Why:
		a.say(a.why())
	case chatcmd.Details:
		return a.details(ctx)
	case chatcmd.Stop:
		return a.stop(under)
	case chatcmd.Approve, chatcmd.Deny:
		return a.judge(c, under)
	case chatcmd.New:
		a.forgets, a.memory.Detached = true, nil
		for _, l := range a.own() {
			a.memory.Detached = append(a.memory.Detached, l.id)
		}
		a.say("Your next request here starts with no history and an empty board.")
	}
	return nil
}

// here returns the open engagements that a command speaks of: those of the thread, those that were
// asked for in it, and that of the post that it comes under.
func (a *admission) here(under parentPost) []*live {
	open := a.open.on(shelf{venue: string(a.venue.ID), place: a.place})
	if l := a.open.find(under.Engagement); l != nil && !slices.Contains(open, l) {
		return append(open, l)
	}
	return open
}

func (a *admission) why() string {
	rule := address.Rule(a.memory.LastRule)
	switch receivers := a.memory.LastReceivers; {
	case rule == "":
		return "I have seen no message from you here."
	case len(receivers) == 0:
		return fmt.Sprintf("Nobody took your last message, because %s (rule `%s`).", explain(rule), rule)
	default:
		names := make([]string, len(receivers))
		for i, name := range receivers {
			names[i] = string(name)
		}
		return fmt.Sprintf("Your last message went to %s, because %s (rule `%s`).", wording.Series(names), explain(rule), rule)
	}
}

func (a *admission) details(ctx context.Context) error {
	id := a.memory.LastEngagement
	journal, err := a.Store.Journal(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		a.say("You have no engagement here yet.")
		return nil
	}
	if _, unreadable := errors.AsType[*store.UnreadableError](err); err != nil && !unreadable {
		return err
	}
	if s, err := engagement.Replay(id, journal); err == nil {
		a.say(chatcmd.DescribeDetails(s))
	} else {
		a.say("Your last engagement here cannot be read.")
	}
	return nil
}

// stop needs no answer of its own where it works: each engagement's ending is posted.
func (a *admission) stop(under parentPost) error {
	var inThread, elsewhere []*live
	for _, l := range a.here(under) {
		switch {
		case l.state.Load().Principal.ID != a.sender.ID && !a.venue.isAdmin(a.sender):
		case l.place == a.place:
			inThread = append(inThread, l)
		default:
			elsewhere, a.record.Engagements = append(elsewhere, l), append(a.record.Engagements, l.id)
		}
	}
	// Only a thread's lock makes it safe to hold several of its engagements, so others go first, singly.
	stop := engagement.Stop{By: a.sender}
	err := a.tryAll(elsewhere, func(*live) engagement.Command { return stop })
	for _, l := range inThread {
		if err == nil && a.hold(l) != nil {
			err = a.give(l, stop)
		}
	}
	if len(a.record.Engagements) == 0 {
		a.decline("You have nothing running here to stop.")
	}
	return err
}

// decline answers a command that is never refused for its pace, but did nothing.
func (a *admission) decline(text string) {
	if !a.overPace(commands) {
		a.say(text)
	}
}

func (a *admission) judge(c chatcmd.Command, under parentPost) error {
	id := event.QuestionID(strings.ToLower(strings.Trim(c.Argument, "`")))
	if id == "" {
		id = under.Question
	}
	if id == "" {
		a.decline(fmt.Sprintf("Say which: `!%s ID`, or reply to the post that asks.", c.Name))
		return nil
	}
	awaits := func(s *engagement.State) bool {
		return s != nil && s.Asking() != nil && s.Asking().ID == id && s.Asking().Kind == event.Approval
	}
	for _, l := range a.here(under) {
		if !awaits(l.state.Load()) {
			continue
		}
		s := a.hold(l)
		switch {
		case !awaits(s):
			continue
		case !a.venue.mayApprove(a.sender, s.Principal) && len(a.venue.Access.Admins) > 0:
			a.decline("Only an admin of this room can decide that.")
		case !a.venue.mayApprove(a.sender, s.Principal):
			a.decline(fmt.Sprintf("Only %s, who asked for the work, can decide that.", wording.Plain(s.Principal.Name)))
		default:
			return a.give(l, engagement.AnswerApproval{Question: id, By: a.sender, Approve: c.Name == chatcmd.Approve})
		}
		return nil
	}
	a.decline(fmt.Sprintf("No approval %s is waiting here.", wording.Plain(wording.Excerpt(string(id), 40))))
	return nil
}
