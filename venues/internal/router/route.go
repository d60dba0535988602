package router

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/intake/address"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// parentPost is one of our posts that a message comes under. The zero value is none.
type parentPost struct {
	store.Content
	// isRoot is set if the message is only in the post's thread, which on Slack is the one way to reply.
	isRoot bool
}

func (a *admission) repliedPost(ctx context.Context) (parentPost, error) {
	id, isRoot := a.in.ReplyTo, false
	if id == "" {
		id, isRoot = adapters.MessageID(a.place.Thread), true
	}
	if id == "" {
		return parentPost{}, nil
	}
	m, err := a.Store.Message(ctx, a.place, id)
	if errors.Is(err, store.ErrNotFound) || err == nil && (m.From != nil || m.Venue != string(a.venue.ID)) {
		return parentPost{}, nil
	}
	return parentPost{m.Content, isRoot}, err
}

func (a *admission) room() address.Room {
	room := address.Room{Entry: a.venue.Entry, Unaddressed: a.venue.Unaddressed}
	team := a.roster.team()
	for i, m := range a.venue.Members {
		member := address.Member{
			Agent: m.Agent,
			Names: append([]string{string(m.Agent), string(m.BotEndpoint)}, m.Aliases...),
		}
		if agent := team[m.Agent]; agent.Collaboration.Accepts(agents.Human) {
			member.Triggers = agent.TriggerRules
		}
		if endpoint, _ := a.roster.Endpoint(m.BotEndpoint); endpoint.Persona.Name != "" {
			member.Names = append(member.Names, endpoint.Persona.Name)
		}
		if bot := a.venue.bots[i]; a.venue.faceOf(bot) == m.Agent {
			member.Account = a.accountOf(bot)
		}
		room.Members = append(room.Members, member)
	}
	return room
}

// faceOf returns the member that people mean by a bot: the one whose own endpoint it is or, where
// it carries only personas, the entry or the first of them.
func (v *venue) faceOf(bot config.EndpointName) (face agents.Name) {
	for i, m := range v.Members {
		switch {
		case m.BotEndpoint == bot:
			return m.Agent
		case v.bots[i] == bot && (face == "" || m.Agent == v.Entry):
			face = m.Agent
		}
	}
	return face
}

// own returns the sender's open engagements in the thread, newest first, but for those that !new left behind.
func (a *admission) own() []*live {
	open := a.open.on(shelf{string(a.venue.ID), a.place, a.sender.ID})
	slices.Reverse(open)
	return slices.DeleteFunc(open, func(l *live) bool { return slices.Contains(a.memory.Detached, l.id) })
}

func (a *admission) context(under parentPost) address.Context {
	c := address.Context{
		Intimate:      a.private() || a.place.Thread != a.venue.place.Thread,
		LastAddressed: a.memory.LastAddressed,
	}
	if under.isRoot {
		c.RootAuthor = under.Agent
	} else {
		c.RepliedTo = under.Agent
	}
	if a.directBot() != "" {
		c.DirectBot = a.venue.faceOf(a.in.Bot)
	}
	for _, l := range slices.Backward(a.own()) {
		if s := l.state.Load(); s.Phase() == engagement.Frozen {
			c.Frozen = s.Lead
		}
	}
	return c
}

// route gives a message that is no command to the members that it is for.
func (a *admission) route(ctx context.Context, room address.Room, under parentPost) error {
	to := address.Route(room, a.in.Message, a.context(under))
	asker := a.questionBehind(under, to)
	if asker != nil {
		to = address.Decision{To: []agents.Name{asker.state.Load().Lead}, Rule: answersQuestion}
	}
	a.routed(to.Rule, to.To)
	if len(to.To) == 0 || strings.TrimSpace(a.in.Text) == "" && len(a.in.Files) == 0 {
		return nil
	}
	if refused, err := a.refuseOverLimit(ctx); refused || err != nil {
		return err
	}
	if err := a.fetchFiles(ctx); err != nil {
		return err
	}
	if asker != nil {
		if taken, err := a.join(asker); taken || err != nil {
			return err
		}
	}

	var receivers, leads []agents.Name
	for _, member := range to.To {
		switch taken, err := a.joinOwn(member, !to.Aside); {
		case err != nil:
			return err
		case taken:
			receivers = append(receivers, member)
		case !a.roster.Agents[member].Collaboration.Accepts(agents.Human):
			a.say(fmt.Sprintf("%s takes work only from other agents. Ask %s instead.", member, a.venue.Entry))
			a.routed(notAccepted, nil)
		case a.OpenCount()+len(leads) >= maxOpenEngagements:
			a.say(tooManyOpenText)
			a.routed(tooManyOpen, nil)
		default:
			receivers, leads = append(receivers, member), append(leads, member)
		}
	}
	if len(receivers) == 0 {
		return nil
	}
	a.routed(to.Rule, receivers)
	if to.Rule.Explicit() {
		a.memory.LastAddressed = receivers[0]
	}
	return a.openEach(ctx, leads, to.Rule)
}

func (a *admission) routed(rule address.Rule, to []agents.Name) {
	a.record.Rule, a.memory.LastRule, a.memory.LastReceivers = string(rule), string(rule), to
}
