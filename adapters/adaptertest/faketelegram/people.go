package faketelegram

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

type message struct {
	gotgbot.Message
	post    chattest.Post
	deleted bool
}

func (m *message) id() adapters.MessageID { return adapters.MessageID(fmt.Sprint(m.MessageId)) }

// response is what a person has seen of a click or a command.
type response struct {
	chattest.Response
	person int64
}

// add stores a message with at most one file. In a topic, one that is no reply has the topic's first message as its parent.
func (s *Server) add(in chattest.Input, files []adapters.Upload) *message {
	ch := s.chats[in.Location.Scene]
	m := &message{Message: gotgbot.Message{
		MessageId: int64(len(ch.messages) + 1), Chat: ch.Chat, From: new(s.users[number(in.From)]), Date: cmp.Or(in.At, time.Now()).Unix(),
		MessageThreadId: number(in.Location.Thread), IsTopicMessage: in.Location.Thread != "",
	}}
	if ch.bot != 0 { // A direct chat's numbers do not start at 1.
		m.MessageId += 10000
	}
	if parent := ch.messages[cmp.Or(number(in.ReplyTo), m.MessageThreadId)]; parent != nil {
		m.ReplyToMessage = new(parent.Message)
		m.ReplyToMessage.ReplyToMessage = nil
		if ch.Type == "supergroup" {
			m.MessageThreadId = cmp.Or(m.MessageThreadId, parent.MessageId)
		}
	}
	for _, f := range files {
		id := fmt.Sprint("file", s.nextID())
		s.files[id], m.Document = f, &gotgbot.Document{FileId: id, FileUniqueId: id, FileName: f.Name, MimeType: f.MediaType, FileSize: int64(len(f.Data))}
	}
	s.setText(m, in.Text)
	ch.messages[m.MessageId] = m
	return m
}

func (s *Server) setText(m *message, markup string) {
	text, entities, err := s.parseHTML(markup)
	if err != nil {
		s.tb.Errorf("faketelegram: %v in %q", err, markup)
	}
	if m.Document != nil {
		m.Caption, m.CaptionEntities = text, entities
	} else {
		m.Text, m.Entities = text, entities
	}
}

func (s *Server) readers(ch *chat, author int64) (bots []*bot) {
	for _, b := range s.bots {
		if b.Id != author && (ch.bot == 0 || ch.bot == b.Id) {
			bots = append(bots, b)
		}
	}
	return bots
}

func (s *Server) publish(ch *chat, m *message) {
	for _, b := range s.readers(ch, m.From.Id) {
		b.push(gotgbot.Update{Message: new(m.Message)})
	}
}

// Say sends several files as an album, whose first item has the text.
func (s *Server) Say(in chattest.Input) (first adapters.MessageID) {
	defer s.lock()()
	for i := range max(len(in.Files), 1) {
		m := s.add(in, in.Files[i:min(i+1, len(in.Files))])
		if first, in.Text = cmp.Or(first, m.id()), ""; len(in.Files) > 1 {
			m.MediaGroupId = "album" + string(first)
		}
		s.publish(s.chats[in.Location.Scene], m)
	}
	return first
}

// Unheard writes a message that no bot is sent.
func (s *Server) Unheard(in chattest.Input) adapters.MessageID {
	defer s.lock()()
	return s.add(in, nil).id()
}

// Quote sends a reply to a part of a message.
func (s *Server) Quote(in chattest.Input, part string) {
	defer s.lock()()
	m := s.add(in, nil)
	m.Quote = &gotgbot.TextQuote{Text: part, Position: int64(strings.Index(m.ReplyToMessage.Text, part)), IsManual: true}
	s.publish(s.chats[in.Location.Scene], m)
}

// StartThread makes a topic, which has an id of its own.
func (s *Server) StartThread(scene adapters.SceneID, under adapters.MessageID) adapters.Location {
	defer s.lock()()
	ch := s.chats[scene]
	m := s.add(chattest.Input{From: adapters.UserID(fmt.Sprint(ch.messages[number(under)].From.Id)), Location: adapters.Location{Scene: scene}}, nil)
	m.ForumTopicCreated, m.IsTopicMessage, m.MessageThreadId = &gotgbot.ForumTopicCreated{Name: "a topic"}, true, m.MessageId
	s.publish(ch, m)
	return adapters.Location{Scene: scene, Thread: adapters.ThreadID(m.id())}
}

// Alert has another bot write the card's words, since Telegram has no cards.
func (s *Server) Alert(in adapters.Location, a chattest.Alert) adapters.MessageID {
	return s.Say(chattest.Input{From: s.AddBot(a.Bot).ID, Location: in, Text: fmt.Sprintf("%s\n%s\n%s: %s", a.Title, a.Text, a.Field, a.Value)})
}

// Forward sends the input's text first, as a message of its own.
func (s *Server) Forward(in chattest.Input, from adapters.SceneID, original adapters.MessageID) adapters.MessageID {
	if in.Text != "" {
		s.Say(in)
	}
	defer s.lock()()
	m, o := s.add(in, nil), s.chats[from].messages[number(original)]
	m.Text, m.Entities, m.Caption, m.CaptionEntities, m.Document = o.Text, o.Entities, o.Caption, o.CaptionEntities, o.Document
	m.ForwardOrigin = gotgbot.MessageOriginUser{Date: o.Date, SenderUser: *o.From}
	s.publish(s.chats[in.Location.Scene], m)
	return m.id()
}

// Edit implements chattest.Platform.
func (s *Server) Edit(scene adapters.SceneID, id adapters.MessageID, text string) {
	defer s.lock()()
	m := s.chats[scene].messages[number(id)]
	s.setText(m, text)
	m.EditDate = time.Now().Unix()
	for _, b := range s.readers(s.chats[scene], m.From.Id) {
		b.push(gotgbot.Update{EditedMessage: new(m.Message)})
	}
}

// Delete tells no bot.
func (s *Server) Delete(scene adapters.SceneID, id adapters.MessageID) {
	defer s.lock()()
	s.chats[scene].messages[number(id)].deleted = true
}

// Repeat implements chattest.Platform.
func (s *Server) Repeat(scene adapters.SceneID, id adapters.MessageID) {
	defer s.lock()()
	s.publish(s.chats[scene], s.chats[scene].messages[number(id)])
}

// React tells only the bots that have asked for reactions.
func (s *Server) React(person adapters.UserID, scene adapters.SceneID, id adapters.MessageID, emoji string, add bool) {
	defer s.lock()()
	r := &gotgbot.MessageReactionUpdated{
		Chat: s.chats[scene].Chat, MessageId: number(id), User: new(s.users[number(person)]), Date: time.Now().Unix(),
		OldReaction: []gotgbot.ReactionType{gotgbot.ReactionTypeEmoji{Emoji: emoji}}, NewReaction: []gotgbot.ReactionType{},
	}
	if add {
		r.OldReaction, r.NewReaction = r.NewReaction, r.OldReaction
	}
	for _, b := range s.readers(s.chats[scene], 0) {
		if slices.Contains(b.allowed, "message_reaction") {
			b.push(gotgbot.Update{MessageReaction: r})
		}
	}
}

func (s *Server) expect(id string, r *response) func() chattest.Response {
	s.responses[id] = r
	return func() chattest.Response { return read(s, func() chattest.Response { return r.Response }) }
}

// Click is kept for a bot that is not connected.
func (s *Server) Click(person adapters.UserID, post chattest.Post, label string) func() chattest.Response {
	defer s.lock()()
	button, ok := post.Button(label)
	if !ok {
		s.tb.Errorf("faketelegram: %+v has no button %q", post, label)
	}
	id := fmt.Sprint(s.nextID())
	s.bots[number(post.Bot)].push(gotgbot.Update{CallbackQuery: &gotgbot.CallbackQuery{
		Id: id, From: s.users[number(person)], ChatInstance: "1", Data: button.Value, Message: s.chats[post.Location.Scene].messages[number(post.ID)].Message,
	}})
	return s.expect(id, &response{person: number(person)})
}

// Command sends an ephemeral command, which the bot must have registered.
func (s *Server) Command(person adapters.UserID, b chattest.Bot, in adapters.Location, text string) func() chattest.Response {
	defer s.lock()()
	to, id := s.bots[number(b.ID)], s.nextID()
	if !to.ephemeral[text] {
		s.tb.Errorf("faketelegram: /%s is no ephemeral command", text)
	}
	to.push(gotgbot.Update{Message: &gotgbot.Message{
		EphemeralMessageId: id, Chat: s.chats[in.Scene].Chat, From: new(s.users[number(person)]), Date: time.Now().Unix(),
		MessageThreadId: number(in.Thread), IsTopicMessage: in.Thread != "", Text: "/" + text + "@" + to.Username,
	}})
	return s.expect(fmt.Sprint(id), &response{chattest.Response{Acknowledged: true}, number(person)})
}
