package chattest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
)

var alert = Alert{Bot: "Monitor", Title: "Disk is full", Text: "Writes fail since 09:14", Field: "Host", Value: "db1"}

const alertText = "> Disk is full\n> Writes fail since 09:14\n> Host: db1"

// updates returns all so far.
func (s *fixture) updates(listener *Recorder) []Update {
	listener.Hear(s.say(s.room, "the end"))
	return listener.Updates()
}

func (s *fixture) onlyUpdate(listener *Recorder, kind adapters.UpdateKind, id adapters.MessageID) adapters.Message {
	s.Helper()
	got := s.updates(listener)
	if len(got) != 1 || got[0].Kind != kind || got[0].ID != id {
		s.Fatalf("got the updates %+v, want %s of %s", got, kind, id)
	}
	return got[0].Message
}

var updateChecks = slices.Concat(
	everywhere("an edit gives the whole message", func(s *fixture, in adapters.Location) {
		id := s.Say(Input{From: s.alice.ID, Location: in, Text: "helo", Files: []adapters.Upload{notes}})
		listener := s.listen(nil)
		s.Edit(in.Scene, id, s.Mention(s.bot.ID)+" hello")
		m := s.onlyUpdate(listener, adapters.Edited, id)
		equal(s, "message", fmt.Sprint(m.Location, m.Author.ID, m.Text, len(m.Files)), fmt.Sprint(in, s.alice.ID, "@planner hello", 1))
		equal(s, "mentions", m.Mentions, []adapters.Mention{{User: s.bot.ID, End: 8}})
		equal(s, "has the time of the edit", m.EditedAt.IsZero(), false)
	}),
	everywhere("a deletion", func(s *fixture, in adapters.Location) {
		s.needs(adapters.DeletionEvents)
		id := s.say(in, "oops")
		listener := s.listen(nil)
		s.Delete(in.Scene, id)
		m := s.onlyUpdate(listener, adapters.Deleted, id)
		equal(s, "scene", m.Location.Scene, in.Scene)
		equal(s, "private", m.Private, in.Scene != s.room.Scene)
	}),
	[]check{
		{"the deletion of a thread's root", func(s *fixture) {
			s.needs(adapters.DeletionEvents)
			thread := s.thread()
			s.say(thread, "a reply")
			listener := s.listen(nil)
			s.Delete(s.room.Scene, adapters.MessageID(thread.Thread))
			s.onlyUpdate(listener, adapters.Deleted, adapters.MessageID(thread.Thread))
			_, found := s.fetch(thread, adapters.MessageID(thread.Thread))
			equal(s, "found", found, false)
		}},
		{"an alert, live and missed", func(s *fixture) {
			s.needs(adapters.Cards)
			after, listener := s.say(s.room, "known"), s.listen(nil)
			m := s.onlyUpdate(listener, adapters.BotPosted, s.Alert(s.room, alert))
			equal(s, "alert", fmt.Sprint(m.ByBot, m.Author.Name, m.Text), fmt.Sprint(true, alert.Bot, alertText))
			equal(s, "missed", ids(s.missed(s.room, after, 10).BotPosts), []adapters.MessageID{m.ID})
		}},
		{"the bot's own posts are left out, and another's name its account", func(s *fixture) {
			builder, after := s.AddBot("builder"), s.say(s.room, "known")
			listener := s.listen(nil)
			for _, as := range []adapters.Persona{{}, persona} {
				part := s.part(s.room, "hello")
				part.Persona = as
				s.must(capability[adapters.Editor](s, s.chat).Edit(s.ctx, s.send(s.chat, part), part))
			}
			posted := s.send(s.newChat(s.T, s.Platform, builder), s.part(s.room, "hello"))
			equal(s, "author", s.onlyUpdate(listener, adapters.BotPosted, posted.ID).Author.ID, builder.ID)
			if _, reads := s.chat.(adapters.HistoryReader); reads {
				equal(s, "missed", ids(s.missed(s.room, after, 10).BotPosts), []adapters.MessageID{posted.ID})
			}
		}},
		{"a forward alone is a message, and addresses nobody", func(s *fixture) {
			original := s.say(s.room, s.Mention(s.bot.ID)+" the login fails")
			m := s.listen(nil).Hear(s.Forward(Input{From: s.alice.ID, Location: s.room}, s.room.Scene, original))
			for _, f := range m.Forwards {
				equal(s, "author", f.Author, s.alice)
				m.Text += f.Text
			}
			equal(s, "text", strings.TrimPrefix(m.Text, "> "), "@planner the login fails")
			equal(s, "mentions", m.Mentions, nil)
		}},
	},
)

func (s *fixture) fetch(in adapters.Location, id adapters.MessageID) (adapters.Message, bool) {
	s.Helper()
	m, found, err := capability[adapters.Fetcher](s, s.chat).FetchMessage(s.ctx, in.On("any"), id)
	s.must(err)
	return m, found
}

var fetchChecks = slices.Concat(
	everywhere("a message is as a Listener has it", func(s *fixture, in adapters.Location) {
		live := s.listen(nil).Hear(s.Say(Input{From: s.alice.ID, Location: in, Text: "look", Files: []adapters.Upload{notes}}))
		s.say(in, "later")
		m, _ := s.fetch(in, live.ID)
		equal(s, "message", printable(m), printable(live))
		s.Delete(in.Scene, live.ID)
		_, found := s.fetch(in, live.ID)
		equal(s, "found once deleted", found, false)
	}),
	everywhere("the newest before a message, page by page", func(s *fixture, in adapters.Location) {
		var said []adapters.MessageID
		for i := range 150 {
			said = append(said, s.say(in, fmt.Sprint("line ", i)))
		}
		said = append(said, s.send(s.chat, s.part(in, "a bot's")).ID)
		before := s.say(in, "the question")
		s.say(in, "later")
		for _, want := range [][]adapters.MessageID{said[51:], said[:51]} {
			got, more, err := capability[adapters.Fetcher](s, s.chat).FetchBefore(s.ctx, in.On("any"), before, 100)
			s.must(err)
			equal(s, "messages", ids(got), want)
			equal(s, "more", more, len(want) == 100)
			before = want[0]
		}
	}),
	[]check{
		{"a thread's root, whoever wrote it", func(s *fixture) {
			for text, root := range map[string]adapters.MessageID{
				"a topic": s.say(s.room, "a topic"), alertText: s.Alert(s.room, alert), "mine": s.send(s.chat, s.part(s.room, "mine")).ID,
			} {
				thread := s.StartThread(s.room.Scene, root)
				s.say(thread, "why?")
				m, _ := s.fetch(thread, root)
				equal(s, "root", fmt.Sprint(m.Location, m.Text, m.ByBot), fmt.Sprint(s.room, text, text != "a topic"))
			}
		}},
	},
)
