package fakeslack

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

// Say implements chattest.Platform.
func (s *Server) Say(input chattest.Input) adapters.MessageID { return s.SayAs("", input) }

// SayAs is Say with a subtype, such as "thread_broadcast", "me_message" or "channel_join".
func (s *Server) SayAs(subtype string, input chattest.Input) adapters.MessageID {
	defer s.write()()
	return s.say(subtype, input, nil)
}

// SayWith is Say with attachments, given as JSON.
func (s *Server) SayWith(input chattest.Input, attachments string) adapters.MessageID {
	defer s.write()()
	return s.say("", input, json.RawMessage(attachments))
}

// Forward implements chattest.Platform.
func (s *Server) Forward(input chattest.Input, from adapters.SceneID, original adapters.MessageID) adapters.MessageID {
	defer s.write()()
	m := s.channels[from].message(string(original))
	return s.say("", input, marshal([]map[string]any{{
		"is_share": true, "is_msg_unfurl": true, "author_id": m.User, "author_name": s.users[m.User].name,
		"channel_id": from, "ts": m.TS, "text": m.Text, "files": m.Files, "footer": "Slack Conversation",
	}}))
}

// Alert implements chattest.Platform.
func (s *Server) Alert(in adapters.Location, a chattest.Alert) adapters.MessageID {
	defer s.write()()
	m := &message{in: s.channels[in.Scene]}
	m.Subtype, m.BotID, m.Username, m.ThreadTS = "bot_message", s.newID("B"), a.Bot, string(in.Thread)
	m.Attachments = marshal([]map[string]any{{
		"fallback": a.Title, "color": "a30200", "ts": time.Now().Unix(), "title": a.Title, "text": a.Text,
		"fields": []map[string]any{{"title": a.Field, "value": a.Value, "short": true}},
	}})
	return s.store(m, time.Time{})
}

func (s *Server) say(subtype string, input chattest.Input, attachments json.RawMessage) adapters.MessageID {
	m := &message{in: s.channels[input.Location.Scene]}
	m.Attachments = attachments
	m.Subtype, m.User, m.Text, m.ThreadTS = subtype, input.From, input.Text, string(input.Location.Thread)
	for _, u := range input.Files {
		f := &file{Upload: u, id: s.newID("F"), size: len(u.Data), completed: true}
		s.files[f.id], m.files = f, append(m.files, f)
	}
	return s.store(m, input.At)
}

// Join announces that a person has joined a channel.
func (s *Server) Join(person adapters.UserID, scene adapters.SceneID) adapters.MessageID {
	return s.SayAs("channel_join", chattest.Input{From: person, Location: adapters.Location{Scene: scene}, Text: s.Mention(person) + " has joined the channel"})
}

// Webhook posts as an integration that has no account, with blocks if they are not empty.
func (s *Server) Webhook(scene adapters.SceneID, text, blocks string) adapters.MessageID {
	defer s.write()()
	m := &message{in: s.channels[scene]}
	m.Subtype, m.BotID, m.Username, m.Text, m.Blocks = "bot_message", s.newID("B"), "webhook", text, json.RawMessage(blocks)
	return s.store(m, time.Time{})
}

// Repeat implements chattest.Platform.
func (s *Server) Repeat(scene adapters.SceneID, id adapters.MessageID) {
	defer s.write()()
	s.announce(s.channels[scene].message(string(id)))
}

// Edit changes a message's text, which fires message_changed, and app_mention for the bots it mentions.
func (s *Server) Edit(scene adapters.SceneID, id adapters.MessageID, text string) {
	defer s.write()()
	m := s.channels[scene].message(string(id))
	m.Text, m.Edited = text, &edit{User: m.User, TS: s.now()}
	s.announceChange(m)
	s.announceMentions(m)
}

// Touch fires message_changed with no edit, as an unfurl or a new reply does.
func (s *Server) Touch(scene adapters.SceneID, id adapters.MessageID) {
	defer s.write()()
	s.announceChange(s.channels[scene].message(string(id)))
}

// Delete implements chattest.Platform. A root with replies leaves a tombstone.
func (s *Server) Delete(scene adapters.SceneID, id adapters.MessageID) {
	defer s.write()()
	m := s.channels[scene].message(string(id))
	if m.LatestReply == "" {
		s.remove(m)
		return
	}
	m.wireMessage = wireMessage{
		Type: "message", Subtype: "tombstone", Text: "This message was deleted.", User: Slackbot, Hidden: true,
		TS: m.TS, ThreadTS: m.TS, LatestReply: m.LatestReply,
	}
	s.announceChange(m)
}

func (s *Server) remove(m *message) {
	is := func(other *message) bool { return other == m }
	m.in.messages, s.posts = slices.DeleteFunc(m.in.messages, is), slices.DeleteFunc(s.posts, is)
	s.broadcast(m.in, wireMessage{Type: "message", Subtype: "message_deleted", Hidden: true, TS: s.now(), DeletedTS: m.TS})
}
