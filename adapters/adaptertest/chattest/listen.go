package chattest

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

func (s *fixture) listen(store func(adapters.Message) error) *Recorder {
	s.Helper()
	listener := Listen(s.T, s.chat, store)
	if listener.Connections() == 0 {
		s.Fatalf("Listen returned without connecting: %v", listener.Wait())
	}
	s.await("the bot is connected", func() bool { return s.Connected(s.bot) })
	return listener
}

func ids(messages []adapters.Message) (ids []adapters.MessageID) {
	for _, m := range messages {
		ids = append(ids, m.ID)
	}
	return ids
}

var listenChecks = []check{
	{"a message in a channel", func(s *fixture) {
		listener := s.listen(nil)
		at := time.Now().Add(-time.Minute).Truncate(time.Second)
		id := s.Say(Input{From: s.alice.ID, Location: s.room, Text: "héllo 世界", At: at})
		got := printable(listener.Hear(id))
		got.At = got.At.Truncate(time.Second)
		equal(s, "message", got, adapters.Message{ID: id, Location: s.room, Channel: "general", At: at.UTC(), Author: s.alice, Text: "héllo 世界"})
	}},
	{"a message in a thread is no reply", func(s *fixture) {
		listener := s.listen(nil)
		root := s.say(s.room, "a topic")
		equal(s, "the root's thread", listener.Hear(root).Location, s.room)
		thread := s.StartThread(s.room.Scene, root)
		m := listener.Hear(s.say(thread, "more"))
		if s.has(adapters.MessageThreads) {
			thread = adapters.Location{Scene: s.room.Scene, Thread: adapters.ThreadID(root)}
		}
		equal(s, "thread", m.Location, thread)
		equal(s, "channel", m.Channel, "general")
		equal(s, "reply to", m.ReplyTo, "")
	}},
	{"a direct chat is private", func(s *fixture) {
		direct := s.directChat()
		m := s.listen(nil).Hear(s.say(direct, "between us"))
		equal(s, "thread", m.Location, direct)
		equal(s, "private", m.Private, true)
		equal(s, "author", m.Author.Name, "Alice")
	}},
	{"mentions read as names", func(s *fixture) {
		zoe := s.AddPerson("Zoë Ng")
		m := s.listen(nil).Hear(s.say(s.room, "é "+s.Mention(s.bot.ID)+" ask "+s.Mention(zoe.ID)+"!"))
		equal(s, "text", m.Text, "é @planner ask @Zoë Ng!")
		equal(s, "mentions", m.Mentions, []adapters.Mention{{User: s.bot.ID, Start: 3, End: 11}, {User: zoe.ID, Start: 16, End: 24}})
	}},
	{"files are fetched within a limit", func(s *fixture) {
		m := s.listen(nil).Hear(s.Say(Input{From: s.alice.ID, Location: s.room, Files: []adapters.Upload{notes}}))
		size := int64(len(notes.Data))
		equal(s, "files", printable(m).Files, []adapters.File{{Name: notes.Name, MediaType: notes.MediaType, Size: size}})
		for _, f := range m.Files {
			data, err := f.Fetch(s.ctx, size)
			s.must(err)
			equal(s, "data", string(data), string(notes.Data))
			if data, err := f.Fetch(s.ctx, size-1); err == nil {
				s.Errorf("Fetch returned %d bytes under a limit of %d", len(data), size-1)
			}
		}
	}},
	{"messages come in order", func(s *fixture) {
		listener := s.listen(nil)
		var said []adapters.MessageID
		for i := range 20 {
			said = append(said, s.say(s.room, fmt.Sprint("line ", i)))
		}
		equal(s, "ids", slices.Compact(ids(listener.Until(said[len(said)-1]))), said)
	}},
	{"a repeat is the same message", func(s *fixture) {
		listener := s.listen(nil)
		first := listener.Hear(s.say(s.room, s.Mention(s.bot.ID)+" hello"))
		s.Repeat(s.room.Scene, first.ID)
		received := listener.Until(s.say(s.room, "the end"))
		for _, m := range received[:len(received)-1] {
			equal(s, "repeat", printable(m), printable(first))
		}
	}},
	{"bots and personas are never delivered", func(s *fixture) {
		other := s.otherBot()
		listener := s.listen(nil)
		for _, by := range []adapters.Chat{s.chat, other} {
			for _, as := range []adapters.Persona{{}, persona} {
				part := s.part(s.room, "hello")
				part.Persona, part.Ping = as, s.bot.ID
				s.send(by, part)
			}
		}
		s.send(other, adapters.Part{Key: s.key(), Location: s.room, Uploads: []adapters.Upload{notes}})
		last := s.say(s.room, "the end")
		equal(s, "ids", ids(listener.Until(last)), []adapters.MessageID{last})
	}},
	{"an error from Deliver ends it, and catching up finds the message", func(s *fixture) {
		full := errors.New("the disk is full")
		after := s.say(s.room, "known")
		listener := s.listen(func(m adapters.Message) error {
			if m.ID == after {
				return nil
			}
			return full
		})
		id := s.say(s.room, "hello")
		if err := listener.Wait(); !errors.Is(err, full) {
			s.Fatalf("Listen returned %v, want Deliver's error", err)
		}
		if _, reads := s.chat.(adapters.HistoryReader); !reads { // Then the platform must send it again.
			Listen(s.T, s.newChat(s.T, s.Platform, s.bot), nil).Hear(id)
			return
		}
		equal(s, "missed", ids(s.missed(s.room, after, 10).Messages), []adapters.MessageID{id})
	}},
	{"the end of its context closes the connection", func(s *fixture) {
		_ = s.listen(nil).Stop()
		s.await("the bot has left", func() bool { return !s.Connected(s.bot) })
	}},
	{"a lost connection ends it, and the next call listens again", func(s *fixture) {
		listener := s.listen(nil)
		s.Disconnect(s.bot)
		s.wantError(listener.Wait(), transient)
		s.listen(nil).Hear(s.say(s.room, "back again"))
	}},
	{"a revoked token is permanent by the next call", func(s *fixture) {
		listener := s.listen(nil)
		s.Revoke(s.bot)
		if listener.Wait() == nil {
			s.Error("Listen returned nil for a lost connection")
		}
		listener = Listen(s.T, s.chat, nil)
		s.wantError(listener.Wait(), permanent)
		equal(s, "calls of Connected", listener.Connections(), 0)
	}},
}
