// Package eval plays cases through a gateway, and checks what came of them.
package eval

import (
	"context"
	"errors"
	"maps"
	"mime"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engine"
	"github.com/greenroom/greenroom/venues/internal/intake"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/timeline/archive"
)

// Player sends a case's messages to a gateway that has one venue, in the sandbox, and an empty database.
type Player struct {
	Engine *engine.Engine
	Intake *intake.Intake
	// Gate holds that gateway's model calls.
	Gate *Gate
}

// Played is what came of a case.
type Played struct {
	// States are oldest first.
	States []*engagement.State
	// Chat is every message and post.
	Chat []store.Message
	// Answer is what the leads replied or asked after the last message or, if no work got it, what was posted then.
	Answer string
	// Posted is set if anything was posted after the last message.
	Posted bool
	// Limited is set if the venue's limits stopped, shortened or refused any work.
	Limited bool
}

// Play returns once all work has ended, or waits for a person.
func (p Player) Play(ctx context.Context, messages []config.CaseMessage) (played Played, err error) {
	venue := p.Engine.Roster().ByID[string(p.Engine.Settings().AI.Venues[0].ID)]
	defer p.Gate.Open()
	var before Played
	for i, m := range messages {
		if before, err = p.look(ctx); err != nil {
			return played, err
		}
		interrupted := i+1 < len(messages) && messages[i+1].Interrupt
		if interrupted {
			p.Gate.Close()
		}
		if err := p.send(ctx, messageOf(m, i+1, venue.Location, before.Chat), m); err != nil {
			return played, err
		}
		if !interrupted {
			p.Gate.Open()
			if err := p.awaitIdle(ctx, string(venue.ID)); err != nil {
				return played, err
			}
		}
	}
	if played, err = p.look(ctx); err != nil {
		return played, err
	}
	played.noteAnswer(before)
	played.Limited = slices.ContainsFunc(played.States, metLimit) ||
		len(played.States) == len(before.States) && p.Engine.LimitReached(venue, config.Operator, venue.Entry, false) != nil
	return played, nil
}

func messageOf(m config.CaseMessage, number int, at adapters.Location, chat []store.Message) adapters.Message {
	id := func(number int) adapters.MessageID { return adapters.MessageID(strconv.Itoa(number)) }
	out := adapters.Message{ID: id(number), Location: at, At: time.Now(), Text: m.Text, Author: adapters.Person{ID: adapters.UserID(m.User), Name: m.User}}
	if m.Thread > 0 {
		out.Location.Thread = adapters.ThreadID(id(m.Thread))
	}
	if m.ReplyTo > 0 {
		out.ReplyTo = id(m.ReplyTo)
	}
	// A case cannot know an approval's id, so a decision replies to the post that asks.
	decides := strings.EqualFold(m.Text, "!approve") || strings.EqualFold(m.Text, "!deny")
	for _, earlier := range chat {
		if decides && earlier.Question != "" || !decides && m.ReplyToAnswer && earlier.Agent != "" {
			out.ReplyTo, out.Location = earlier.ID, earlier.Location
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Files)) {
		data := []byte(m.Files[name])
		out.Files = append(out.Files, adapters.File{
			Name: name, MediaType: mime.TypeByExtension(path.Ext(name)), Size: int64(len(data)),
			Fetch: func(context.Context, int64) ([]byte, error) { return data, nil },
		})
	}
	return out
}

func (p Player) send(ctx context.Context, m adapters.Message, written config.CaseMessage) error {
	venue, db := &p.Engine.Settings().AI.Venues[0], p.Engine.Store
	if !written.History {
		entry, _ := venue.Member(venue.Entry)
		m.Private = venue.Conversation.SceneType == config.Private
		_, err := p.Intake.Receive(ctx, intake.Message{Message: m, Bot: entry.BotEndpoint})
		return err
	}
	content := store.Content{Text: m.Text, ReplyTo: m.ReplyTo, Agent: written.Agent}
	if written.Agent == "" {
		content.From = new(event.Person(m.Author))
	}
	for _, f := range m.Files {
		blob, err := db.PutBlob(ctx, []byte(written.Files[f.Name]))
		if err != nil {
			return err
		}
		content.Attachments = append(content.Attachments, event.Attachment{Name: f.Name, MediaType: f.MediaType, Size: f.Size, Blob: blob})
	}
	return db.Write(ctx, func(tx *store.Tx) error {
		return tx.AddMessage(store.Message{Location: m.Location, ID: m.ID, Venue: string(venue.ID), At: m.At, Content: content})
	})
}

func (p Player) awaitIdle(ctx context.Context, venue string) error {
	for {
		stepped := p.Engine.Stepped.Changed(venue)
		if !slices.ContainsFunc(p.Engine.OpenIn(venue), func(s *engagement.State) bool { return s.Phase() == engagement.Running }) {
			return nil
		}
		select {
		case <-stepped:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// look reads the States and the Chat.
func (p Player) look(ctx context.Context) (played Played, err error) {
	const maxMessages = 10_000
	db := &p.Engine.Store.Reader
	rows, err := db.Engagements(ctx, store.Filter{})
	if err != nil {
		return played, err
	}
	for _, row := range slices.Backward(rows) {
		subject, err := archive.Load(ctx, db, row)
		if err == nil && subject.Parked != "" {
			err = errors.New("the gateway parked an engagement: " + subject.Parked)
		}
		if err != nil {
			return played, err
		}
		played.States = append(played.States, subject.State)
	}
	played.Chat, err = db.Transcript(ctx, string(p.Engine.Settings().AI.Venues[0].ID), 0, maxMessages)
	return played, err
}

func (p *Played) noteAnswer(before Played) {
	var replies, posts []string
	worked := false
	for i, s := range p.States {
		known := 0
		if i < len(before.States) {
			known = len(before.States[i].Journal)
		}
		for _, r := range s.Journal[known:] {
			switch e := r.Event.(type) {
			case event.TurnEnded:
				if worked = true; s.MailByID(e.Mail).Kind == event.Human && e.Reply != "" {
					replies = append(replies, e.Reply)
				}
			case event.QuestionPut:
				worked, replies = true, append(replies, s.Asked(e.ID).Text)
			}
		}
	}
	for _, m := range p.Chat[min(len(before.Chat), len(p.Chat)):] {
		if m.Agent != "" {
			posts = append(posts, m.Text)
		}
	}
	if p.Posted = len(posts) > 0; !worked {
		replies = posts
	}
	p.Answer = strings.Join(replies, "\n\n")
}

func metLimit(s *engagement.State) bool {
	return slices.ContainsFunc(s.Journal, func(r event.Record) bool {
		switch e := r.Event.(type) {
		case event.ModelCalled:
			return e.Limit.OfVenue() || e.OutputLimit.OfVenue()
		case event.TurnEnded:
			return e.Limit.OfVenue()
		case event.Closed:
			return e.Cause == event.CauseLimit
		default:
			return false
		}
	})
}
