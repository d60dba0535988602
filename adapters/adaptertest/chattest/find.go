package chattest

import (
	"fmt"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

// find asks a new adapter, as a gateway would after a crash.
func (s *fixture) find(part adapters.Part, since adapters.Attempt) (adapters.Receipt, bool) {
	s.Helper()
	r, found, err := capability[adapters.Finder](s, s.newChat(s.T, s.Platform, s.bot)).Find(s.ctx, part, since)
	s.must(err)
	return r, found
}

// wantFoundAfterLostAnswer sends a part whose answer is lost, adds later messages, and finds it.
func (s *fixture) wantFoundAfterLostAnswer(part adapters.Part, later int) {
	s.Helper()
	since := adapters.Attempt{At: time.Now()}
	s.wantError(s.sendInto(Failure{LoseAnswer: true}, part), transient)
	posts := s.Posts()
	if len(posts) != 1 {
		s.Fatalf("got %d posts, want 1", len(posts))
	}
	for i := range later {
		s.say(part.Location, fmt.Sprint("line ", i))
	}
	r, found := s.find(part, since)
	equal(s, "found", found, true)
	equal(s, "receipt", r, adapters.Receipt{ID: posts[0].ID, Location: posts[0].Location})
}

var findChecks = slices.Concat(
	everywhere("a lost answer under many pages", func(s *fixture, in adapters.Location) {
		s.wantFoundAfterLostAnswer(s.part(in, "**see** https://example.com & `a < b`"), 250)
	}),
	everywhere("a lost answer to a persona with a label and a ping", func(s *fixture, in adapters.Location) {
		part := s.part(in, "hello")
		part.Persona, part.Label, part.Ping = persona, "Builder", s.alice.ID
		s.wantFoundAfterLostAnswer(part, 0)
	}),
	everywhere("an earlier post with the same text is another", func(s *fixture, in adapters.Location) {
		since := adapters.Attempt{At: time.Now()}
		since.After = s.send(s.chat, s.part(in, "done")).ID
		part := s.part(in, "done")
		s.wantError(s.sendInto(Failure{Unavailable: true}, part), transient)
		_, found := s.find(part, since)
		equal(s, "found", found, false)
	}),
	[]check{
		{"a lost answer in a thread that the part started", func(s *fixture) {
			part := s.part(adapters.Location{Scene: s.room.Scene, Thread: adapters.ThreadID(s.say(s.room, "a request"))}, "hello")
			part.ThreadTitle = "a request"
			_, found := s.find(part, adapters.Attempt{At: time.Now()})
			equal(s, "found before it was sent", found, false)
			s.wantFoundAfterLostAnswer(part, 0)
		}},
		{"the same words from others are not ours", func(s *fixture) {
			since := adapters.Attempt{At: time.Now()}
			part := s.part(s.room, "hello")
			s.say(s.room, part.Text)
			s.send(s.otherBot(), part)
			_, found := s.find(part, since)
			equal(s, "found", found, false)
		}},
		{"text and file appear once after a lost answer", func(s *fixture) { s.wantOnceAfter(Failure{LoseAnswer: true}) }},
		{"text and file appear once after an outage", func(s *fixture) { s.wantOnceAfter(Failure{Unavailable: true}) }},
	},
)

// wantOnceAfter does what the gateway does when a part with an upload meets a failure.
func (s *fixture) wantOnceAfter(failure Failure) {
	since := adapters.Attempt{At: time.Now()}
	part := s.part(s.room, "here it is")
	part.Uploads = []adapters.Upload{notes}
	s.wantError(s.sendInto(failure, part), transient)
	if _, found := s.find(part, since); !found {
		s.send(s.newChat(s.T, s.Platform, s.bot), part)
	}
	s.wantOnce(s.room, "here it is")
}
