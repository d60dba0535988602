package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// lobby is a gateway with the sandbox venue rig.Room, whose agents do as their mail says:
//
//	hold …           keep the model call open until the test releases it
//	escalate TEXT    put TEXT to the person
//	ask NAME TEXT    send TEXT to another agent; delegate does likewise
//	todo KEY         write a todo on the board
//	fail             have the model's server refuse
//
// To all else, and to a tool's result, an agent replies "NAME heard: TEXT".
type lobby struct {
	*rig.Gateway
	t     *testing.T
	site  *rig.Site
	model *fakemodel.Server
	holds chan lobbyHold
}

// lobbyHold is a model call that is being kept open.
type lobbyHold struct {
	fakemodel.Call
	release func()
}

// openLobby serves the venue with those settings.
func openLobby(t *testing.T, settings ...string) *lobby {
	t.Helper()
	return planLobby(t, nil, settings...).serve()
}

// planLobby makes the site, for the test to change before serve. play replaces the agents' obedience.
func planLobby(t *testing.T, play func(fakemodel.Call) fakemodel.Reply, settings ...string) *lobby {
	t.Helper()
	l := &lobby{t: t, holds: make(chan lobbyHold, 64)}
	if play == nil {
		play = l.obey
	}
	l.model = fakemodel.New(t, play)
	l.site = rig.NewSite(t, rig.SandboxYAML(l.model, settings...))
	return l
}

// reconfigure writes the venues file anew, with pairs of old and new text replaced.
func (l *lobby) reconfigure(oldNew ...string) *lobby {
	l.site.Configure(strings.NewReplacer(oldNew...).Replace(rig.SandboxYAML(l.model)))
	return l
}

func (l *lobby) serve() *lobby {
	l.t.Helper()
	l.Gateway = l.site.Serve()
	return l
}

func (l *lobby) obey(call fakemodel.Call) fakemodel.Reply {
	heard := func(text string) fakemodel.Reply { return fakemodel.Say(rig.AgentOf(call) + " heard: " + text) }
	if results := call.Results(); len(results) > 0 {
		return heard(results[0].Text)
	}
	mail := rig.MailOf(call)
	words := slices.DeleteFunc(strings.Fields(mail), func(word string) bool { return word[0] == '@' })
	rest := func(from int) string { return strings.Join(words[from:], " ") }
	switch append(words, "")[0] {
	case "hold":
		released := make(chan struct{})
		l.holds <- lobbyHold{call, func() { close(released) }}
		select {
		case <-released:
		case <-call.Context.Done():
		}
	case "escalate":
		return fakemodel.Use(fakemodel.Tool("escalate", map[string]string{"reason": rest(1)}))
	case "ask":
		return fakemodel.Use(rig.Ask(words[1], rest(2)))
	case "delegate":
		return fakemodel.Use(fakemodel.Tool("delegate", map[string]string{"agent": words[1], "brief": rest(2)}))
	case "todo":
		return fakemodel.Use(fakemodel.Tool("board_write", map[string]string{"key": words[1], "kind": "todo", "content": "To be done."}))
	case "fail":
		return fakemodel.Reply{Status: 400, Text: "not today"}
	}
	return heard(mail)
}

// held waits for the next model call that is kept open.
func (l *lobby) held() lobbyHold {
	l.t.Helper()
	select {
	case h := <-l.holds:
		return h
	case <-time.After(rig.Timeout):
		l.t.Fatal("no model call came")
		return lobbyHold{}
	}
}

// awaitHangUp waits until the gateway has cut a held call off.
func (l *lobby) awaitHangUp(h lobbyHold) {
	l.t.Helper()
	select {
	case <-h.Context.Done():
	case <-time.After(rig.Timeout):
		l.t.Fatal("the model call is still open")
	}
}

// lobbySpeaker is a person in one thread of the lobby.
type lobbySpeaker struct {
	*lobby
	speech rig.Input
}

func (l *lobby) as(user string) lobbySpeaker { return lobbySpeaker{l, rig.Input{User: user}} }

func (s lobbySpeaker) in(thread string) lobbySpeaker {
	s.speech.ThreadID = thread
	return s
}

func (s lobbySpeaker) replyingTo(id string) lobbySpeaker {
	s.speech.ReplyTo = id
	return s
}

func (s lobbySpeaker) send(text string) rig.Stored {
	s.t.Helper()
	s.speech.Text = text
	return s.Send(rig.Room, s.speech)
}

// start returns the one engagement that must get the text.
func (s lobbySpeaker) start(text string) string {
	s.t.Helper()
	stored := s.send(text)
	if len(stored.Engagements) != 1 {
		s.t.Fatalf("%q went to the engagements %q, want one", text, stored.Engagements)
	}
	return stored.Engagements[0]
}

// request is start, and waits until the engagement rests.
func (s lobbySpeaker) request(text string) rig.Engagement {
	s.t.Helper()
	return s.AwaitIdle(s.start(text))
}

// reaches checks which leads get the text, by which rule, and that !why says so.
func (s lobbySpeaker) reaches(text, rule string, leads ...string) {
	s.t.Helper()
	var got []string
	stored := s.send(text)
	for _, id := range stored.Engagements {
		got = append(got, s.AwaitIdle(id).Lead)
	}
	if !slices.Equal(got, leads) {
		s.t.Errorf("%q reached %q, want %q", text, got, leads)
	}
	s.expect("!why after "+text, s.replyingTo("").notice("!why"), append(leads, ", because ", "not: "+rule+"`")...)
	var room struct{ Messages []rig.Message }
	s.Get("/api/venues/room/messages", &room)
	if !slices.ContainsFunc(room.Messages, func(m rig.Message) bool { return m.ID == stored.ID && m.Rule == rule }) {
		s.t.Errorf("%q is not stored with the rule %s: %+v", text, rule, room.Messages)
	}
}

// notice returns what the gateway says at once to the text, which must start no work.
func (s lobbySpeaker) notice(text string) string {
	s.t.Helper()
	var before struct{ Cursor int64 }
	s.Get("/api/venues/room/messages?after=now", &before)
	if stored := s.send(text); len(stored.Engagements) > 0 {
		s.t.Errorf("%q went to the engagements %q", text, stored.Engagements)
	}
	var after struct{ Messages []rig.Message }
	s.Get(fmt.Sprint("/api/venues/room/messages?after=", before.Cursor), &after)
	var said []string
	for _, m := range after.Messages {
		if m.User != "" || m.Engagement != "" {
			continue
		}
		if said = append(said, m.Text); m.Endpoint != "planner-bot" || m.ThreadID != s.speech.ThreadID {
			s.t.Errorf("%q was answered by %s in the thread %q", text, m.Endpoint, m.ThreadID)
		}
	}
	return strings.Join(said, "\n")
}

// postsOf returns an engagement's posts so far.
func (l *lobby) postsOf(id string) []rig.Message {
	l.t.Helper()
	return slices.DeleteFunc(l.Posts(rig.Room, 0), func(m rig.Message) bool { return m.Engagement != id })
}

// lastPostOf returns an engagement's latest post, which must exist.
func (l *lobby) lastPostOf(id string) rig.Message {
	l.t.Helper()
	posts := l.postsOf(id)
	if len(posts) == 0 {
		l.t.Fatalf("engagement %s has posted nothing", id)
	}
	return posts[len(posts)-1]
}

// script returns an engagement's posts, a line for each.
func (l *lobby) script(id string) string {
	l.t.Helper()
	var lines []string
	for _, post := range l.postsOf(id) {
		lines = append(lines, post.Endpoint+": "+post.Text)
	}
	return strings.Join(lines, "\n")
}

// lastPrompt returns the text of the latest model call's messages.
func (l *lobby) lastPrompt() string {
	calls := l.model.Calls()
	return lobbyPrompt(calls[len(calls)-1])
}

func lobbyPrompt(call fakemodel.Call) string {
	var texts []string
	for _, m := range call.Messages {
		texts = append(texts, m.Text)
	}
	return strings.Join(texts, "\n")
}

// expect checks that text holds each part, or lacks it if the part begins with "not: ".
func (l *lobby) expect(what, text string, parts ...string) {
	l.t.Helper()
	for _, part := range parts {
		if wanted, lacking := strings.CutPrefix(part, "not: "); strings.Contains(text, wanted) == lacking {
			l.t.Errorf("%s: want %q, got\n%.3000s", what, part, text)
		}
	}
}

func (l *lobby) equal(what string, got, want any) {
	l.t.Helper()
	if got != want {
		l.t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}
