package telegram

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/greenroom/greenroom/adapters"
)

const fixBasicGroup = "make it a supergroup: in its settings, make the chat history visible to new members"

// deliver gives the Listener an update, or those of an album, and sees that ack is called.
func (s *session) deliver(ctx context.Context, group []*update, ack func()) error {
	var items []*gotgbot.Message
	var kind adapters.UpdateKind
	switch u := group[0]; {
	case u.MessageReaction != nil:
		return s.deliverThumbs(ctx, u.MessageReaction, ack)
	case u.MyChatMember != nil:
		s.log.Info("the bot's membership of a chat has changed", "sceneId", s.sceneOf(u.MyChatMember.Chat), "title", u.MyChatMember.Chat.Title)
	case u.EditedMessage != nil:
		kind, items = adapters.Edited, s.editedAlbum(u.EditedMessage)
	case u.Message != nil:
		for _, item := range group {
			items = append(items, item.Message)
		}
		if albumOf(u.Message) != "" {
			s.albums.Add(albumOf(u.Message), items)
		}
		if m := u.Message; m.MigrateToChatId != 0 {
			s.noteSupergroup(m.Chat.Id, m.MigrateToChatId)
		} else if m.MigrateFromChatId != 0 {
			s.noteSupergroup(m.MigrateFromChatId, m.Chat.Id)
		}
	}
	m, ok := s.messageOf(items)
	if !ok {
		ack()
		return nil
	}
	s.cache(m, items[0].ReplyToMessage)
	switch {
	case kind != "":
		return s.to.Update(ctx, kind, m, ack)
	case m.ByBot:
		return s.to.Update(ctx, adapters.BotPosted, m, ack)
	}
	return s.to.Deliver(ctx, m, ack)
}

// editedAlbum returns the album that an edited message is in, as it is now, or else only the message.
func (s *session) editedAlbum(m *gotgbot.Message) []*gotgbot.Message {
	items, _ := s.albums.Get(albumOf(m))
	i := slices.IndexFunc(items, func(item *gotgbot.Message) bool { return item.MessageId == m.MessageId })
	if i < 0 {
		return []*gotgbot.Message{m}
	}
	items[i] = m
	return items
}

// sceneOf gives a supergroup the id of the group that it was, as long as a venue has only that.
func (s *session) sceneOf(c gotgbot.Chat) adapters.SceneID {
	if c.Type == gotgbot.ChatTypePrivate {
		return s.directScene(c.Id)
	}
	scene, bots := adapters.SceneID(decimal(c.Id)), s.served().Bots
	if bots[scene] == 0 {
		for old := range bots {
			if id, moved := s.supergroups.Load(chatIn(old)); moved && id == c.Id {
				return old
			}
		}
	}
	return scene
}

// locationOf ignores message_thread_id outside topics, where it only names a chain of replies.
func (s *session) locationOf(m *gotgbot.Message) adapters.Location {
	in := adapters.Location{Scene: s.sceneOf(m.Chat)}
	if m.IsTopicMessage {
		in.Thread = adapters.ThreadID(idIn(in.Scene, m.Chat.Id, m.MessageThreadId))
	}
	return in
}

// messageOf makes one message of an album's items. It reports false for a notice, and for what agents cannot read.
func (s *session) messageOf(items []*gotgbot.Message) (m adapters.Message, ok bool) {
	if len(items) == 0 || items[0].From == nil || items[0].From.Id == s.bot.Id {
		return m, false
	}
	first := items[0]
	in := s.locationOf(first)
	if isBasicGroup(first.Chat.Id) && s.served().Bots[in.Scene] > 1 {
		s.log.Error("a message is ignored, since several bots cannot share a basic group", "sceneId", in.Scene, "fix", fixBasicGroup)
		return m, false
	}
	s.people.Add(first.From.Id, *first.From)
	m = adapters.Message{
		ID: adapters.MessageID(idIn(in.Scene, first.Chat.Id, first.MessageId)), Location: in, Channel: first.Chat.Title,
		Private: first.Chat.Type == gotgbot.ChatTypePrivate, At: time.Unix(first.Date, 0), Author: personOf(*first.From), ByBot: first.From.IsBot,
	}
	if as := first.SenderChat; as != nil { // An anonymous admin, someone who writes as their channel, or a linked channel's post.
		m.Author, m.ByBot = adapters.Person{ID: adapters.UserID(decimal(as.Id)), Name: as.Title}, first.IsAutomaticForward
	}
	if parent := first.ReplyToMessage; parent != nil && parent.ForumTopicCreated != nil {
		m.Title = parent.ForumTopicCreated.Name
	} else if parent != nil {
		m.ReplyTo = adapters.MessageID(idIn(in.Scene, first.Chat.Id, parent.MessageId))
	}
	for _, item := range items {
		s.addText(&m, item)
		m.Files = append(m.Files, s.filesOf(item)...)
		if at := time.Unix(item.EditDate, 0); item.EditDate != 0 && at.After(m.EditedAt) {
			m.EditedAt = at
		}
	}
	ok = m.Text != "" || len(m.Files) > 0
	if first.ForwardOrigin != nil {
		m.Forwards = []adapters.Forward{forwardOf(first.ForwardOrigin.MergeMessageOrigin(), m)}
		m.Text, m.Mentions, m.Files = "", nil, nil
	} else if command, is := s.commandOf(first); is {
		m.Text, m.Mentions = "!"+command, nil
	} else if at := commandShape.FindStringSubmatchIndex(m.Text); at != nil && at[4] > 0 && !s.isOwnBot(m.Text[at[4]:at[5]]) {
		m.Mentions = append(m.Mentions, adapters.Mention{Start: at[4] - 1, End: at[5]}) // A command for another bot addresses someone else.
	} else if first.Quote != nil && !strings.HasPrefix(m.Text, "!") { // Nothing may follow !approve.
		m.Forwards = quoteOf(first)
	}
	return m, ok
}

// quoteOf returns the part of another message that a reply quotes. As a forward, it keeps its author.
func quoteOf(reply *gotgbot.Message) []adapters.Forward {
	var origin gotgbot.MergedMessageOrigin
	if parent := reply.ReplyToMessage; reply.ExternalReply != nil {
		origin = reply.ExternalReply.Origin.MergeMessageOrigin()
	} else if parent != nil && parent.ForwardOrigin != nil {
		origin = parent.ForwardOrigin.MergeMessageOrigin()
	} else if parent != nil {
		origin = gotgbot.MergedMessageOrigin{Date: parent.Date, SenderUser: parent.From, SenderChat: parent.SenderChat}
	}
	quote := forwardOf(origin, adapters.Message{Text: reply.Quote.Text})
	quote.Quoted = true
	return []adapters.Forward{quote}
}

func forwardOf(origin gotgbot.MergedMessageOrigin, m adapters.Message) adapters.Forward {
	f := adapters.Forward{Author: adapters.Person{Name: origin.SenderUserName}, At: time.Unix(origin.Date, 0), Text: m.Text, Files: m.Files}
	if from := cmp.Or(origin.SenderChat, origin.Chat); from != nil {
		f.Author.Name = from.Title
	} else if origin.SenderUser != nil {
		if f.Author = personOf(*origin.SenderUser); origin.SenderUser.IsBot {
			f.Author.ID = "" // Access lists name no bots.
		}
	}
	return f
}

// deliverThumbs gives an update for each thumb that was removed or added.
func (s *session) deliverThumbs(ctx context.Context, r *gotgbot.MessageReactionUpdated, ack func()) error {
	has := func(reactions []gotgbot.ReactionType, emoji string) bool {
		return slices.ContainsFunc(reactions, func(r gotgbot.ReactionType) bool { return r.MergeReactionType().Emoji == emoji })
	}
	var unstored atomic.Int32
	unstored.Store(1)
	stored := func() {
		if unstored.Add(-1) == 0 {
			ack()
		}
	}
	scene := s.sceneOf(r.Chat)
	for _, kind := range []adapters.UpdateKind{adapters.Unreacted, adapters.Reacted} {
		for _, thumb := range []string{adapters.ThumbsUp, adapters.ThumbsDown} {
			if now := has(r.NewReaction, thumb); r.User == nil || now == has(r.OldReaction, thumb) || now != (kind == adapters.Reacted) {
				continue
			}
			unstored.Add(1)
			if err := s.to.Update(ctx, kind, adapters.Message{
				ID: adapters.MessageID(idIn(scene, r.Chat.Id, r.MessageId)), Location: adapters.Location{Scene: scene},
				Private: r.Chat.Type == gotgbot.ChatTypePrivate, Author: personOf(*r.User), Text: thumb,
			}, stored); err != nil {
				return err
			}
		}
	}
	stored()
	return nil
}
