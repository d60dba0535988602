package chattest

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

// testTimeout ends a test that hangs. Nothing that passes waits for it.
const testTimeout = 2 * time.Minute

// Run checks an adapter against the promises of adapters.Chat. Each check runs in parallel on a
// platform of its own, and may ask for several adapters, even for one bot. A check is skipped only for
// a feature that is among the Lacks of its adapters.Platform.
func Run(t *testing.T, newPlatform func(t *testing.T) Platform, newChat func(t *testing.T, p Platform, bot Bot) adapters.Chat, lacks ...adapters.Feature) {
	for _, group := range []struct {
		name   string
		checks []check
	}{
		{"Listen", listenChecks},
		{"Missed", missedChecks},
		{"Update", updateChecks},
		{"Fetch", fetchChecks},
		{"Send", sendChecks},
		{"Find", findChecks},
		{"Edit", editChecks},
		{"Interact", interactionChecks},
		{"OpenDirectChat", directChecks},
		{"Account", accountChecks},
	} {
		for _, c := range group.checks {
			t.Run(group.name+"/"+c.name, func(t *testing.T) {
				t.Parallel()
				ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
				defer cancel()
				p := newPlatform(t)
				s := &fixture{T: t, Platform: p, ctx: ctx, newChat: newChat, lacks: lacks}
				s.bot, s.alice = p.AddBot("planner"), p.AddPerson("Alice")
				s.room = adapters.Location{Scene: p.AddChannel("general")}
				s.chat = newChat(t, p, s.bot)
				c.run(s)
			})
		}
	}
}

type check struct {
	name string
	run  func(*fixture)
}

// fixture is what one check runs on: a bot with its adapter, a person and a channel.
type fixture struct {
	*testing.T
	Platform
	ctx     context.Context
	newChat func(*testing.T, Platform, Bot) adapters.Chat
	lacks   []adapters.Feature

	bot   Bot
	chat  adapters.Chat
	alice adapters.Person
	room  adapters.Location
	parts int
}

// FullChat is an adapter with every optional capability.
type FullChat interface {
	adapters.Chat
	adapters.HistoryReader
	adapters.Fetcher
	adapters.Finder
	adapters.Editor
	adapters.Typer
	adapters.DirectChatOpener
}

// capability returns chat as a C. If a C reads earlier messages and the platform cannot, it skips the rest of the check.
func capability[C any](s *fixture, chat adapters.Chat) C {
	s.Helper()
	switch any((*C)(nil)).(type) {
	case *adapters.HistoryReader, *adapters.Fetcher, *adapters.Finder:
		s.needs(adapters.History)
	}
	c, ok := chat.(C)
	if !ok {
		s.Fatalf("the adapter is no %s", reflect.TypeFor[C]())
	}
	return c
}

func (s *fixture) has(f adapters.Feature) bool { return !slices.Contains(s.lacks, f) }

// needs skips the rest of the check if the platform lacks a feature.
func (s *fixture) needs(f adapters.Feature) {
	s.Helper()
	if !s.has(f) {
		s.Skipf("the platform has no %s", f)
	}
}

func (s *fixture) say(in adapters.Location, text string) adapters.MessageID {
	return s.Say(Input{From: s.alice.ID, Location: in, Text: text})
}

func (s *fixture) thread() adapters.Location {
	return s.StartThread(s.room.Scene, s.say(s.room, "a topic"))
}

func (s *fixture) directChat() adapters.Location {
	return adapters.Location{Scene: s.DirectChat(s.alice.ID, s.bot)}
}

func (s *fixture) otherBot() adapters.Chat {
	return s.newChat(s.T, s.Platform, s.AddBot("builder"))
}

// part makes a part with a new key from Markdown that fits one post.
func (s *fixture) part(in adapters.Location, markdown string) adapters.Part {
	s.Helper()
	texts := s.chat.Render(markdown)
	if len(texts) != 1 {
		s.Fatalf("Render(%q) = %q, want one text", markdown, texts)
	}
	return adapters.Part{Key: s.key(), Location: in, Text: texts[0]}
}

func (s *fixture) key() string {
	s.parts++
	return fmt.Sprintf("Key-%021d", s.parts)
}

func (s *fixture) send(by adapters.Chat, part adapters.Part) adapters.Receipt {
	s.Helper()
	r, err := by.Send(s.ctx, part)
	s.must(err)
	return r
}

// post sends a part, and returns the one post that it became.
func (s *fixture) post(part adapters.Part) Post {
	s.Helper()
	before := len(s.Posts())
	r := s.send(s.chat, part)
	posts := s.Posts()[before:]
	if len(posts) != 1 {
		s.Fatalf("one part became %d posts: %+v", len(posts), posts)
	}
	equal(s, "receipt", r, adapters.Receipt{ID: posts[0].ID, Location: posts[0].Location})
	return posts[0]
}

func (s *fixture) await(what string, done func() bool) {
	s.Helper()
	if err := s.Await(s.ctx, done); err != nil {
		s.Fatalf("waiting until %s: %v", what, err)
	}
}

func (s *fixture) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// errorKind is what an error tells the gateway to do next.
type errorKind string

const (
	succeeded errorKind = "no error"
	transient errorKind = "a transient error"
	limited   errorKind = "a rate limit"
	permanent errorKind = "a permanent refusal"
)

// wantError checks an error's kind, and that it holds no token.
func (s *fixture) wantError(err error, want errorKind) {
	s.Helper()
	got := transient
	if err == nil {
		got = succeeded
	} else if _, ok := errors.AsType[*adapters.RateLimitError](err); ok {
		got = limited
	} else if refusal, ok := errors.AsType[*adapters.PermanentError](err); ok {
		got = permanent
		if refusal.Cause == "" || refusal.Fix == "" {
			s.Errorf("%+v lacks a cause or a fix", *refusal)
		}
	}
	if got != want {
		s.Fatalf("got %s (%v), want %s", got, err, want)
	}
	for _, token := range []string{s.bot.Token, s.bot.AppToken} {
		if token != "" && strings.Contains(fmt.Sprintf("%+v", err), token) {
			s.Errorf("the error holds a token: %v", err)
		}
	}
}

// equal compares values as they print, so that a nil slice is an empty one.
func equal[T any](s *fixture, what string, got, want T) {
	s.Helper()
	if g, w := fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want); g != w {
		s.Errorf("%s:\n got %s\nwant %s", what, g, w)
	}
}

// printable drops what differs between two readings of the same message.
func printable(m adapters.Message) adapters.Message {
	m.At = m.At.UTC()
	m.Files = append([]adapters.File(nil), m.Files...)
	for i := range m.Files {
		m.Files[i].Fetch = nil
	}
	return m
}

var (
	notes   = adapters.Upload{Name: "notes.txt", MediaType: "text/plain", Data: []byte("first line\n")}
	persona = adapters.Persona{Name: "Reviewer", AvatarURL: "https://example.com/reviewer.png"}
)
