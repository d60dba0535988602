package intake

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/chat/history"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engine"
	"github.com/greenroom/greenroom/venues/internal/intake/address"
	"github.com/greenroom/greenroom/venues/internal/roster"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// arrival is one input of any type while it is handled: where it came from, and what will be stored.
type arrival struct {
	roster   *roster.Roster
	venue    *roster.Venue
	location adapters.Location
	id       adapters.MessageID
	at       time.Time
	sender   event.Person
	// privateBot is set in a direct chat, to the bot that the chat is with.
	privateBot  config.EndpointName
	groupChat   bool
	files       []adapters.File
	movesCursor bool
	// bot received it. channel and title name its scene and its thread.
	bot            config.EndpointName
	channel, title string
	// mayFetch is set if the input can wait for its context. readdressed is set if an edit has given it an address.
	mayFetch, readdressed bool
	// isInteraction is set for a click or a slash command. Its notices are returned, and not posted.
	isInteraction bool
	// external is nil for an input from the chat.
	external *ExternalRequest
	content  store.Content
	// scheduled is set for a ScheduledRun, of which no message is stored.
	scheduled bool

	// Intake.handle sets the rest.
	*Intake
	now    time.Time
	change *engine.Change
	// replyIn is where the input is stored and answered: its location, or a new thread under it.
	replyIn     adapters.Location
	participant store.Participant
	notices     []string
	// acknowledgements are posted by the work that the input joins.
	acknowledgements []delivery.Post
	// edits change earlier posts.
	edits []delivery.Post
	// copied are the earlier messages whose words a resumed engagement holds.
	copied []adapters.MessageID
	// chat is nil until it has been read.
	chat *history.Context
	// replaces is the stored message with the input's id, if that was only fetched, or is readdressed.
	replaces *store.Message
	// alsoWrite, if set, is a command's own part of the commit.
	alsoWrite func(*store.Tx) error
	// clearsHistory is set by !new.
	clearsHistory bool
	hadSecret     bool
	// changeSchedule is set by a command that removes or resumes one.
	changeSchedule func(*store.Tx) error
}

// fromChat returns the arrival of something that a bot received, or nil if it is in no venue.
func (in *Intake) fromChat(at adapters.Location, bot config.EndpointName, private bool) *arrival {
	r := in.engine.Roster()
	a := &arrival{roster: r, venue: r.VenueAt(at, bot, private), location: at}
	if a.venue == nil {
		return nil
	}
	if private {
		a.privateBot = bot
	}
	return a
}

// directBot is the only endpoint that can post here, if this is a direct chat on a real platform.
func (a *arrival) directBot() string {
	if a.location.Platform == string(config.Sandbox) {
		return ""
	}
	return string(a.privateBot)
}

func (a *arrival) private() bool {
	return a.privateBot != "" || a.venue.Conversation.SceneType == config.Private
}

// say answers the input through the entry's endpoint, with no model call.
func (a *arrival) say(text string) { a.notices = append(a.notices, text) }

// routed records who got the input, and by which rule.
func (a *arrival) routed(rule address.Rule, to []agents.Name) {
	a.content.Rule, a.participant.LastRule, a.participant.LastReceivers = string(rule), string(rule), to
	a.content.Addressed = a.content.Addressed || rule == address.Addressed
}

// apply plans a command for a locked engagement.
func (a *arrival) apply(id event.EngagementID, c engagement.Command) error {
	a.content.Engagements = append(a.content.Engagements, id)
	return a.change.Apply(id, c)
}

func (a *arrival) commit(ctx context.Context) error {
	posts, about := make([]delivery.Post, len(a.notices)), a.id
	if a.readdressed {
		about += "/edited"
	}
	for i, text := range a.notices {
		posts[i] = notice(a.venue, a.location, a.directBot(), text, about, i)
		posts[i].OutsideHistory = a.external == nil || !a.external.NoticeOnly
	}
	if a.isInteraction {
		if posts = nil; len(a.content.Engagements) == 0 {
			return nil
		}
	}
	if err := a.change.Commit(ctx, a.write, slices.Concat(posts, a.acknowledgements, a.edits)...); err != nil {
		return err
	}
	if a.changeSchedule != nil {
		a.engine.Scheduled.Notify(struct{}{})
	}
	a.posted.Notify(string(a.venue.ID))
	a.engine.Metrics.Message(string(a.venue.ID), a.content.Rule)
	return nil
}

func (a *arrival) write(tx *store.Tx) error {
	err := a.writeMessage(tx)
	if err == nil && a.clearsHistory {
		a.participant.HistoryAfter, err = tx.SeqOf(a.replyIn, a.id)
	}
	for _, at := range slices.Compact([]adapters.Location{a.location, a.replyIn}) {
		if err == nil && a.content.Rule != string(notAllowed) {
			err = tx.SaveParticipant(at, a.sender.ID, a.now, a.participant)
		}
	}
	if err == nil {
		err = a.noteCopies(tx)
	}
	if err == nil && a.changeSchedule != nil {
		err = a.writeSchedule(tx)
	}
	if err == nil && a.alsoWrite != nil {
		err = a.alsoWrite(tx)
	}
	if err == nil && a.movesCursor {
		err = tx.MoveCursor(store.Cursor{Location: a.location, Bot: a.directBot(), Last: a.id, At: a.at})
	}
	if err == nil && a.external != nil {
		err = a.external.writeIssue(tx, first(a.content.Engagements))
	}
	return err
}

func (a *arrival) writeMessage(tx *store.Tx) error {
	m := store.Message{Location: a.replyIn, ID: a.id, Venue: string(a.venue.ID), At: a.at, Content: a.content}
	if a.replaces == nil {
		return tx.AddMessage(m)
	}
	if m.Seq = a.replaces.Seq; a.readdressed {
		m.At, m.Addressed, m.Engagements = a.replaces.At, true, slices.Concat(m.Engagements, a.replaces.Engagements)
		if a.replaces.Location.Thread != "" {
			m.Location = a.replaces.Location
		}
	}
	return tx.ReplaceMessage(m)
}

// notice is the nth post of the gateway's own about an input. The entry's endpoint sends it.
func notice(v *roster.Venue, at adapters.Location, directBot, text string, about adapters.MessageID, n int) delivery.Post {
	return delivery.Post{
		Cause:   fmt.Sprint(at, "/", about, "/", n),
		Route:   delivery.Route{Venue: string(v.ID), Location: at, Bot: directBot, Entry: v.Entry, EntryEndpoint: v.Endpoints[v.Entry]},
		Content: store.Content{Text: text, Agent: v.Entry, Endpoint: v.Endpoints[v.Entry], OutsideHistory: true},
	}
}
