package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/venues/internal/chat/status"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/intake/address"
	"github.com/greenroom/greenroom/venues/internal/intake/chatcmd"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

var (
	questionID = regexp.MustCompile(`^\w+-\d+\b`)
	// beforeRemark matches the id, if there is one, and the punctuation after it.
	beforeRemark = regexp.MustCompile("^(`?\\w+-\\d+\\b`?)?[\\s.,:;!]*")
)

// runCommand answers a typed command with no model call, or turns it into an action.
func runCommand(ctx context.Context, a *arrival, c chatcmd.Command, parent parentPost) error {
	a.content.Rule, a.content.OutsideHistory = string(chatCommand), true
	if kind := ActionKind(c.Name); kind == Stop || kind == Continue || kind == Approve || kind == Deny {
		argument := strings.ToLower(strings.Trim(c.Argument, "`.!"))
		question := event.QuestionID(questionID.FindString(argument))
		// A denial may have a remark. After an approval, it could be a condition, a question or a mistyped id.
		if kind == Approve && (c.Asks || argument != string(question)) {
			actor{a}.decline("Nothing was approved. To approve, write only `!approve`, or `!approve` and the id.")
			return nil
		}
		remark := beforeRemark.ReplaceAllString(c.Argument, "")
		return actor{a}.do(ctx, action{Kind: kind, Engagement: parent.Engagement, Question: cmp.Or(question, parent.Question), Remark: remark})
	}
	if (limits{a}).tooManyCommands() {
		return nil
	}
	switch c.Name {
	case chatcmd.Agents:
		a.say(chatcmd.DescribeTeam(a.venue.Venue, a.roster.Team()))
	case chatcmd.Help:
		a.say(chatcmd.DescribeHelp(a.venue.Venue, a.roster.Team()))
	case chatcmd.Status:
		a.say(describeStatus(a, inScope(a, parent.Engagement)))
	case chatcmd.Why:
		a.say(describeWhy(a.participant))
	case chatcmd.Details:
		text, err := describeDetails(ctx, a.store, a.participant.LastEngagement)
		a.say(text)
		return err
	case chatcmd.Schedules:
		return listSchedules(ctx, a, c.Argument)
	case chatcmd.Unschedule:
		return unschedule(ctx, a, c.Argument)
	case chatcmd.Memory:
		return listNotes(ctx, a)
	case chatcmd.Forget:
		return forget(ctx, a, c.Argument)
	case chatcmd.New:
		a.clearsHistory, a.participant.Fresh, a.participant.Detached = true, true, nil
		for _, s := range ownEngagements(a) {
			a.participant.Detached = append(a.participant.Detached, s.ID)
		}
		a.say("Your next request here starts with no history or notes.")
	default:
	}
	return nil
}

// inScope returns the open engagements that a command covers: those in its thread or started from
// there, the sender's own in the threads below, and that of the post that it refers to.
func inScope(a *arrival, referred event.EngagementID) []*engagement.State {
	open := a.engine.OpenAt(string(a.venue.ID), a.location, "")
	open = append(open, a.engine.OpenBelow(string(a.venue.ID), a.location, a.sender.ID)...)
	s := a.engine.State(referred)
	if s == nil || s.Venue != string(a.venue.ID) || slices.ContainsFunc(open, func(o *engagement.State) bool { return o.ID == referred }) {
		return open
	}
	return append(open, s)
}

func describeStatus(a *arrival, open []*engagement.State) string {
	var shown []*engagement.State
	for _, s := range open {
		shown = append(shown, a.engine.WithWorkerWaits(s))
	}
	text := chatcmd.DescribeStatus(shown, func(s *engagement.State) bool {
		return s.Visibility != event.Visible && !a.venue.MayControl(a.sender, s.Principal)
	})
	if slices.ContainsFunc(open, a.engine.LacksWorker) {
		text += "\n\n" + status.NoWorker
	}
	return text
}

func describeWhy(p store.Participant) string {
	rule := address.Rule(p.LastRule)
	if rule == "" {
		return "I have seen no message from you here."
	}
	because := "because " + cmp.Or(explanations[rule], rule.Explain()) + "."
	if len(p.LastReceivers) == 0 {
		return "Nobody took your last message, " + because
	}
	names := make([]string, len(p.LastReceivers))
	for i, name := range p.LastReceivers {
		names[i] = string(name)
	}
	return fmt.Sprintf("Your last message went to %s, %s", wording.Series(names), because)
}

func describeDetails(ctx context.Context, db *store.Store, id event.EngagementID) (string, error) {
	journal, err := db.Journal(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return "You have made no request here yet.", nil
	}
	if _, unreadable := errors.AsType[*store.UnreadableError](err); err != nil && !unreadable {
		return "", err
	}
	if s, err := engagement.Replay(id, journal); err == nil {
		return chatcmd.DescribeDetails(s), nil
	}
	return "I cannot show your last request here, because of an internal error. Please tell an admin.", nil
}
