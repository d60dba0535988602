package intake

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/buttons"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/intake/chatcmd"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// Interact handles a click or a slash command that a bot received, by the rules of the typed command.
// It returns Markdown for that person alone. One that changes nothing is not stored.
func (in *Intake) Interact(ctx context.Context, bot config.EndpointName, i adapters.Interaction) (reply string, _ error) {
	click, isButton := buttons.Parse(i.Button)
	a := in.fromInteraction(bot, i, click.Kind)
	switch {
	case i.Button != "" && !isButton:
		return "That button no longer works.", nil
	case a == nil:
		return "No team of agents works in this conversation.", nil
	case !a.venue.Allows(event.Person(i.Author)):
		return "You may not use the agents here.", nil
	}
	a.id, a.at, a.sender, a.bot, a.isInteraction = i.ID, time.Now(), event.Person(i.Author), bot, true
	a.content = store.Content{Rule: string(chatCommand), OutsideHistory: true}
	_, err := in.handle(ctx, a, func() error {
		if isButton {
			return actor{a}.click(ctx, click)
		}
		return runSlashCommand(ctx, a, i.Command)
	})
	if reply = strings.Join(a.notices, "\n\n"); !isButton {
		reply = cmp.Or(reply, "That was too many commands. Try again in a minute.")
	}
	return reply, err
}

// fromInteraction returns nil if an interaction is in no venue.
func (in *Intake) fromInteraction(bot config.EndpointName, i adapters.Interaction, kind buttons.Kind) *arrival {
	a := in.fromChat(i.Location, bot, i.Private)
	if decides := kind == buttons.Approve || kind == buttons.Allow || kind == buttons.Deny; decides && i.Private && (a == nil || !a.venue.Allows(event.Person(i.Author))) {
		return cmp.Or(in.fromAdminsChat(i.Location, bot, i.Author), a)
	}
	for _, e := range in.engine.Settings().Endpoints { // One bot gets the slash command for all.
		if a == nil && !i.Private {
			a = in.fromChat(i.Location, e.Bot(), false)
		}
	}
	return a
}

func runSlashCommand(ctx context.Context, a *arrival, text string) error {
	command, _ := chatcmd.Parse("!" + strings.TrimPrefix(strings.TrimSpace(text), "!"))
	if !slices.Contains(chatcmd.Slash, command.Name) {
		command.Name = chatcmd.Help
	}
	a.content.Text = fmt.Sprintf("/%s %s", adapters.SlashCommand, command.Name)
	if command.Name == chatcmd.Details && a.participant.LastEngagement != "" {
		return actor{a}.details(ctx, a.participant.LastEngagement)
	}
	err := runCommand(ctx, a, command, parentPost{})
	if len(a.content.Engagements) > 0 && len(a.notices) == 0 {
		a.say("Stopped.")
	}
	return err
}

func (a actor) click(ctx context.Context, c buttons.Click) error {
	act := action{Engagement: c.Engagement, Question: c.Question, Clicked: true}
	switch c.Kind {
	case buttons.Details:
		return a.details(ctx, c.Engagement)
	case buttons.Option:
		return a.choose(c)
	case buttons.Allow:
		act.Kind, act.ForTask = Approve, true
	default:
		act.Kind = ActionKind(c.Kind)
	}
	a.content.Text = "!" + string(act.Kind)
	return a.do(ctx, act)
}

// details shows an engagement's exchange to those whom !status tells what it is about.
func (a actor) details(ctx context.Context, id event.EngagementID) (err error) {
	if limits(a).tooManyCommands() {
		return nil
	}
	s := a.engine.State(id)
	if s == nil {
		s, err = endedEngagement(ctx, a.store, id)
	}
	switch {
	case s == nil || s.Venue != string(a.venue.ID) || s.Origin.Scene != a.location.Scene:
		a.say("That request is no longer kept.")
	case s.Visibility != event.Visible && !a.venue.MayControl(a.sender, s.Principal):
		a.say("Only the person who asked, or an admin, can see the details.")
	default:
		a.say(chatcmd.DescribeInFull(s))
	}
	return err
}
