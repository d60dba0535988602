package chattest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

// sendInto sends a part once while every attempt to post meets the failure.
func (s *fixture) sendInto(failure Failure, part adapters.Part) error {
	s.Helper()
	var attempts atomic.Int32
	s.OnPost(func(Post) Failure {
		attempts.Add(1)
		return failure
	})
	defer s.OnPost(nil)
	_, err := s.chat.Send(s.ctx, part)
	equal(s, "attempts to post", attempts.Load(), 1)
	return err
}

// wantOnce checks that the bots' posts, taken together, show the text and the file notes once each.
func (s *fixture) wantOnce(in adapters.Location, text string) {
	s.Helper()
	var texts int
	var files []string
	for _, p := range s.Posts() {
		equal(s, "thread", p.Location, in)
		texts += strings.Count(p.Text, text)
		for _, f := range p.Files {
			files = append(files, f.Name+": "+string(f.Data))
		}
	}
	equal(s, "copies of the text", texts, 1)
	equal(s, "files", files, []string{notes.Name + ": " + string(notes.Data)})
}

var sendChecks = slices.Concat(
	everywhere("a post", func(s *fixture, in adapters.Location) {
		p := s.post(s.part(in, "hello there"))
		equal(s, "post", p, Post{ID: p.ID, Location: in, Bot: s.bot.ID, Name: s.bot.Name, Text: "hello there"})
	}),
	everywhere("a persona", func(s *fixture, in adapters.Location) {
		part := s.part(in, "hello")
		part.Persona = persona
		p := s.post(part)
		equal(s, "thread", p.Location, in)
		if (in.Scene != s.room.Scene || !s.has(adapters.Personas)) && strings.HasPrefix(strings.TrimLeft(p.Text, "*"), persona.Name) {
			return // A direct chat may be unable to show one.
		}
		equal(s, "post", p, Post{ID: p.ID, Location: in, Bot: s.bot.ID, Name: persona.Name, AvatarURL: persona.AvatarURL, Text: "hello"})
	}),
	everywhere("uploads", func(s *fixture, in adapters.Location) {
		part := s.part(in, "here it is")
		part.Uploads = []adapters.Upload{notes}
		equal(s, "thread", s.send(s.chat, part).Location, in)
		s.wantOnce(in, "here it is")
	}),
	[]check{
		{"uploads with no text", func(s *fixture) {
			r := s.send(s.chat, adapters.Part{Key: s.key(), Location: s.room, Uploads: []adapters.Upload{notes}})
			posts := s.Posts()
			equal(s, "the receipt names a post", slices.ContainsFunc(posts, func(p Post) bool { return p.ID == r.ID }), true)
			equal(s, "a post has the file", slices.ContainsFunc(posts, func(p Post) bool { return len(p.Files) == 1 }), true)
		}},
		{"a title starts the thread once", func(s *fixture) {
			s.needs(adapters.MessageThreads)
			thread := adapters.Location{Scene: s.room.Scene, Thread: adapters.ThreadID(s.say(s.room, "a request"))}
			for _, by := range []adapters.Chat{s.chat, s.chat, s.otherBot()} {
				part := s.part(thread, "an answer")
				part.ThreadTitle = "a request"
				equal(s, "thread", s.send(by, part).Location, thread)
			}
			for _, p := range s.Posts() {
				equal(s, "thread", p.Location, thread)
			}
		}},
		{"a label opens the post", func(s *fixture) {
			part := s.part(s.room, "hello")
			part.Label = "Builder"
			text := s.post(part).Text
			if !strings.HasPrefix(strings.TrimLeft(text, "*"), "Builder") || !strings.HasSuffix(text, "hello") {
				s.Errorf("got %q, want the label and then the text", text)
			}
		}},
		{"only Ping pings", func(s *fixture) {
			mentions := "@everyone @here <!channel> <!here> <!everyone> " + s.Mention(s.AddPerson("Bob").ID)
			for _, as := range []adapters.Persona{{}, persona} {
				part := s.part(s.room, mentions+" `"+mentions+"`")
				part.Persona, part.Label = as, mentions
				equal(s, "pings", s.post(part).Pings, nil)
				part.Key, part.Ping = s.key(), s.alice.ID
				equal(s, "pings", s.post(part).Pings, []string{string(s.alice.ID)})
			}
		}},
		{"blank Markdown gives no texts", func(s *fixture) {
			for _, blank := range []string{"", " \n\t\r\n"} {
				equal(s, "texts", len(s.chat.Render(blank)), 0)
			}
		}},
		{"each text fits one post with a label and a ping", func(s *fixture) {
			var all strings.Builder
			for _, text := range s.chat.Render(strings.Repeat("é", 9000) + "\n\n" + strings.Repeat("a & ", 2000)) {
				part := adapters.Part{Key: s.key(), Location: s.room, Text: text, Label: strings.Repeat("Name", 8), Ping: s.alice.ID}
				all.WriteString(s.post(part).Text)
			}
			equal(s, "letters", strings.Count(all.String(), "é"), 9000)
			equal(s, "ampersands", strings.Count(all.String(), "&"), 2000)
		}},
		{"a rate limit is reported and not waited out", func(s *fixture) {
			err := s.sendInto(Failure{RetryAfter: time.Hour}, s.part(s.room, "hello"))
			s.wantError(err, limited)
			limit, _ := errors.AsType[*adapters.RateLimitError](err)
			equal(s, "wait", limit.RetryAfter.Round(time.Minute), time.Hour)
			equal(s, "posts", s.Posts(), nil)
		}},
		{"a muted bot is refused permanently", func(s *fixture) {
			s.Mute(s.bot, s.room.Scene)
			_, err := s.chat.Send(s.ctx, s.part(s.room, "hello"))
			s.wantError(err, permanent)
			equal(s, "posts", s.Posts(), nil)
		}},
		{"the end of its context ends it", func(s *fixture) {
			ctx, cancel := context.WithCancel(s.ctx)
			defer cancel()
			s.OnPost(func(Post) Failure {
				cancel()
				return Failure{Delay: time.Second, Unavailable: true}
			})
			if _, err := s.chat.Send(ctx, s.part(s.room, "hello")); !errors.Is(err, context.Canceled) {
				s.Errorf("Send returned %v, want the context's error", err)
			}
		}},
		{"many at once", func(s *fixture) {
			var wg sync.WaitGroup
			for i := range 8 {
				part := s.part(adapters.Location{Scene: s.AddChannel(fmt.Sprint("room-", i))}, "hello")
				part.Persona = []adapters.Persona{{}, persona}[i%2]
				wg.Go(func() {
					if _, err := s.chat.Send(s.ctx, part); err != nil {
						s.Error(err)
					}
				})
			}
			wg.Wait()
			equal(s, "posts", len(s.Posts()), 8)
		}},
	},
)
