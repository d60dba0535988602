package chattest

import (
	"fmt"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

const day = 24 * time.Hour

func (s *fixture) missed(in adapters.Location, after adapters.MessageID, limit int) adapters.Backlog {
	s.Helper()
	b, err := capability[adapters.HistoryReader](s, s.chat).Missed(s.ctx, adapters.Gap{Location: in.On("any"), After: after, Since: time.Now().Add(-day), Limit: limit})
	s.must(err)
	return b
}

func (s *fixture) wantBacklog(b adapters.Backlog, messages []adapters.MessageID, incomplete bool, latest adapters.MessageID) {
	s.Helper()
	equal(s, "messages", ids(b.Messages), messages)
	equal(s, "incomplete", b.Incomplete, incomplete)
	equal(s, "latest", b.Latest, latest)
}

func (s *fixture) sayAgo(ago time.Duration, text string) adapters.MessageID {
	return s.Say(Input{From: s.alice.ID, Location: s.room, Text: text, At: time.Now().Add(-ago)})
}

// everywhere runs a check at a channel's top level, in a thread and in a direct chat.
func everywhere(name string, run func(s *fixture, in adapters.Location)) []check {
	return []check{
		{name + " in a channel", func(s *fixture) { run(s, s.room) }},
		{name + " in a thread", func(s *fixture) { run(s, s.thread()) }},
		{name + " in a direct chat", func(s *fixture) { run(s, s.directChat()) }},
	}
}

var missedChecks = slices.Concat(
	everywhere("a first start replays nothing", func(s *fixture, in adapters.Location) {
		s.say(in, "old")
		last := s.say(in, "newer")
		s.wantBacklog(s.missed(in, "", 10), nil, false, last)
		s.wantBacklog(s.missed(in, last, 10), nil, false, last)
	}),
	everywhere("no messages still give a cursor", func(s *fixture, in adapters.Location) {
		start := s.missed(in, "", 10).Latest
		if start == "" {
			s.Fatal("Latest is empty")
		}
		s.wantBacklog(s.missed(in, start, 10), nil, false, start)
		first := s.say(in, "first")
		s.wantBacklog(s.missed(in, start, 10), []adapters.MessageID{first}, false, first)
	}),
	everywhere("messages are as a Listener has them", func(s *fixture, in adapters.Location) {
		listener := s.listen(nil)
		after := s.say(in, "known")
		live := listener.Hear(s.Say(Input{From: s.alice.ID, Location: in, Text: s.Mention(s.bot.ID) + " look", Files: []adapters.Upload{notes}}))
		read := s.missed(in, after, 10).Messages
		if len(read) != 1 {
			s.Fatalf("got %d messages, want 1", len(read))
		}
		equal(s, "message", printable(read[0]), printable(live))
	}),
	everywhere("the newest within the limit, over many pages", func(s *fixture, in adapters.Location) {
		after := s.say(in, "known")
		var said []adapters.MessageID
		for i := range 450 {
			said = append(said, s.say(in, fmt.Sprint("line ", i)))
		}
		s.wantBacklog(s.missed(in, after, 200), said[250:], true, said[449])
		s.wantBacklog(s.missed(in, said[249], 200), said[250:], false, said[449])
	}),
	everywhere("bots move the cursor and use none of the limit", func(s *fixture, in adapters.Location) {
		after := s.say(in, "known")
		s.send(s.chat, s.part(in, "before"))
		id := s.say(in, "hello")
		part := s.part(in, "after")
		part.Persona = persona
		last := s.send(s.chat, part).ID
		s.wantBacklog(s.missed(in, after, 1), []adapters.MessageID{id}, false, last)
		s.wantBacklog(s.missed(in, "", 1), nil, false, last)
	}),
	[]check{
		{"what is too old is left out, and noticed", func(s *fixture) {
			after := s.sayAgo(3*day, "known")
			stale := s.sayAgo(2*day, "too old")
			s.wantBacklog(s.missed(s.room, after, 10), nil, true, stale)
			fresh := s.sayAgo(time.Hour, "fresh")
			s.wantBacklog(s.missed(s.room, after, 10), []adapters.MessageID{fresh}, true, fresh)
			s.wantBacklog(s.missed(s.room, stale, 10), []adapters.MessageID{fresh}, false, fresh)
		}},
		{"threads with new messages are named, the latest first", func(s *fixture) {
			idle, old := s.thread(), s.thread()
			s.say(idle, "before")
			after := s.say(s.room, "known")
			fresh := s.thread()
			first := s.say(fresh, "in a new thread")
			s.say(old, "under an old message")
			elsewhere := adapters.Location{Scene: s.AddChannel("other")}
			s.say(s.StartThread(elsewhere.Scene, s.say(elsewhere, "a topic")), "not ours")
			equal(s, "threads", s.missed(s.room, after, 10).Threads, []adapters.ThreadID{old.Thread, fresh.Thread})
			equal(s, "threads within the limit", s.missed(s.room, after, 1).Threads, []adapters.ThreadID{old.Thread})
			s.wantBacklog(s.missed(fresh, after, 10), []adapters.MessageID{first}, false, first)

			later, err := capability[adapters.HistoryReader](s, s.chat).Missed(s.ctx, adapters.Gap{Location: s.room, After: after, Since: time.Now().Add(day), Limit: 10})
			s.must(err)
			equal(s, "threads that are too old", later.Threads, nil)
		}},
		{"a first start covers the threads too", func(s *fixture) {
			thread := s.thread()
			s.say(thread, "old")
			start := s.missed(s.room, "", 10)
			equal(s, "threads at the start", start.Threads, nil)
			equal(s, "threads after it", s.missed(s.room, start.Latest, 10).Threads, nil)
			fresh := s.say(thread, "new")
			s.wantBacklog(s.missed(thread, start.Latest, 10), []adapters.MessageID{fresh}, false, fresh)
		}},
		{"a channel and its threads are read apart", func(s *fixture) {
			after := s.say(s.room, "known")
			root := s.say(s.room, "a topic")
			thread := s.StartThread(s.room.Scene, root)
			inside := s.say(thread, "inside")
			outside := s.say(s.room, "outside")
			top := s.missed(s.room, after, 10)
			s.wantBacklog(top, []adapters.MessageID{root, outside}, false, outside)
			for _, m := range top.Messages {
				equal(s, "thread", m.Location, s.room)
			}
			s.wantBacklog(s.missed(thread, root, 10), []adapters.MessageID{inside}, false, inside)
		}},
	},
)
