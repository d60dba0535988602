package intake

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/history"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/intake/address"
	"github.com/greenroom/greenroom/venues/internal/intake/chatcmd"
	"github.com/greenroom/greenroom/venues/internal/roster"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// Message is something that a person wrote in a chat. Its Location has the Platform set.
type Message struct {
	adapters.Message
	// Bot is the endpoint that received it.
	Bot config.EndpointName
	// MovesCursor is set if catching up need not read anything before it.
	MovesCursor bool
	// Hurried is set if the caller cannot wait for the platform. Receive may then return ErrMustFetch.
	Hurried bool

	readdressed bool
}

// fetchRounds lets a message fetch its thread, and then the files that it finds there.
const fetchRounds = 2

// Receive handles a message, and returns the engagements that got it. One in no venue is dropped.
func (in *Intake) Receive(ctx context.Context, m Message) ([]event.EngagementID, error) {
	for round := 0; ; round++ {
		a := in.fromChat(m.Location, m.Bot, m.Private)
		if m.Private && (a == nil || !a.venue.Allows(event.Person(m.Author))) {
			a = cmp.Or(in.adminsDecision(m), a)
		}
		if a == nil {
			return nil, nil
		}
		a.mayFetch = round < fetchRounds
		ids, err := in.receive(ctx, a, m)
		if m.Hurried || !errors.Is(err, ErrMustFetch) {
			return ids, err
		}
		in.recheck(ctx, a)
		in.engine.History.Fetch(ctx, a.chat.Missing...)
	}
}

func (in *Intake) receive(ctx context.Context, a *arrival, m Message) ([]event.EngagementID, error) {
	m.Forwards = in.engine.History.Unforgotten(a.venue, m.Forwards)
	m.Text, m.Files = history.TextOf(a.venue, m.Message), history.FilesOf(a.venue, m.Message)
	a.groupChat = m.GroupChat
	a.id, a.at, a.sender, a.files, a.movesCursor = m.ID, m.At, event.Person(m.Author), m.Files, m.MovesCursor
	a.bot, a.channel, a.title, a.readdressed = m.Bot, a.roster.Mask.Text(m.Channel), m.Title, m.readdressed
	a.content = store.Content{Text: m.Text, ReplyTo: m.ReplyTo, EditedAt: m.EditedAt, OnPlatform: true, InPublicThread: m.InPublicThread}
	a.content.Forwarded = in.engine.History.ForwardsOf(a.venue, m.Message)
	return in.handle(ctx, a, func() error {
		parent, err := parentOf(ctx, a)
		if err != nil {
			return err
		}
		room := in.room(a.roster, a.venue)
		if command, ok := chatcmd.Parse(address.AfterAddresses(room, m.Message)); ok {
			command.Argument = a.mask(command.Argument)
			return runCommand(ctx, a, command, parent)
		}
		work, err := parentWork(ctx, a, parent)
		if err != nil {
			return err
		}
		if err := (routing{a, m.Message, parent, work}).route(ctx, room); err != nil {
			return err
		}
		return keepSandboxFiles(ctx, a)
	})
}

// adminsDecision returns the arrival of an admin's !approve or !deny in a direct chat that no venue of
// theirs takes, or nil. That chat is where they are told of approvals.
func (in *Intake) adminsDecision(m Message) *arrival {
	if command, _ := chatcmd.Parse(m.Text); command.Name != chatcmd.Approve && command.Name != chatcmd.Deny {
		return nil
	}
	return in.fromAdminsChat(m.Location, m.Bot, m.Author)
}

// fromAdminsChat returns nil unless the person is an admin of one of the bot's venues.
func (in *Intake) fromAdminsChat(at adapters.Location, bot config.EndpointName, person adapters.Person) *arrival {
	r := in.engine.Roster()
	for _, v := range r.AdministeredBy(event.Person(person), at.Platform) {
		if slices.Contains(v.Bots, bot) {
			return &arrival{roster: r, venue: v, location: at, privateBot: bot}
		}
	}
	return nil
}

// parentPost is the post or message that a message replies to. The zero value is none.
type parentPost struct {
	store.Content
	// isRoot is set if the message is only in the parent's thread, which on Slack is the one way to reply.
	isRoot bool
}

func parentOf(ctx context.Context, a *arrival) (parentPost, error) {
	id := cmp.Or(a.content.ReplyTo, adapters.MessageID(a.location.Thread))
	if id == "" {
		return parentPost{}, nil
	}
	m, err := a.store.Message(ctx, a.location, id)
	if m.Question != "" && m.OutsideHistory { // A reply to an admin's notice can decide, but never joins or follows the guest's work.
		return parentPost{store.Content{Question: m.Question}, a.content.ReplyTo == ""}, nil
	}
	if errors.Is(err, store.ErrNotFound) || err == nil && m.Venue != string(a.venue.ID) {
		return parentPost{}, nil
	}
	return parentPost{m.Content, a.content.ReplyTo == ""}, err
}

// room lists a venue's members with all that addresses them.
func (in *Intake) room(r *roster.Roster, v *roster.Venue) address.Room {
	room, team := address.Room{Entry: v.Entry, Unaddressed: v.Unaddressed, HasMentions: v.Conversation.Platform != config.Sandbox}, r.Team()
	for i, m := range v.Members {
		member := address.Member{Agent: m.Agent, Names: append([]string{string(m.Agent), string(m.BotEndpoint)}, m.Aliases...)}
		if agent := team[m.Agent]; agent.Collaboration.Accepts(agents.Human) {
			member.Triggers = agent.TriggerRules
		}
		if endpoint, _ := r.Endpoint(m.BotEndpoint); endpoint.Persona.Name != "" {
			member.Names = append(member.Names, endpoint.Persona.Name)
		}
		account, _ := in.accounts.Load(v.Bots[i])
		if member.PostsAs, _ = account.(adapters.UserID); memberOf(v, v.Bots[i]) == m.Agent {
			member.Account = member.PostsAs
		}
		room.Members = append(room.Members, member)
	}
	return room
}

// memberOf returns the member that people mean by a bot: the one whose own endpoint it is or, if
// it only sends for personas, the entry or else the first of them.
func memberOf(v *roster.Venue, bot config.EndpointName) (member agents.Name) {
	for i, m := range v.Members {
		switch {
		case m.BotEndpoint == bot:
			return m.Agent
		case v.Bots[i] == bot && (member == "" || m.Agent == v.Entry):
			member = m.Agent
		}
	}
	return member
}
