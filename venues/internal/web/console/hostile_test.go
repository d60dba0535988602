package console

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/chat/connection"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/web/api"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

const (
	hostileLine = `"'><evil onevil=1></title></pre></textarea><script>evil()</script> [a](javascript:evil) ![b](https://elsewhere.example/b.png)`
	hostile     = hostileLine + "\n\n<div style=evil>\n\n\u202e\x1b &#x202e; <javascript:evil>\r\ndata: evil\n\n| a |\n|:-:|\n| <evil> |"
)

// activeMarkup matches markup that hostile text has made, or that the policy forbids.
var activeMarkup = regexp.MustCompile(`(?i)<evil|<script>|<style|<\w+(\s+[\w-]+(="[^"]*")?)*\s+(on\w+|style)=|(href|src)="\s*(javascript|data):|src="(https?:)?//`)

func wantInert(t *testing.T, where, html string) {
	t.Helper()
	if at := activeMarkup.FindStringIndex(html); at != nil {
		t.Errorf("%s has live markup: %s", where, html[at[0]:min(at[1]+60, len(html))])
	}
	if wording.Printable(html) != html {
		t.Errorf("%s has a control or bidi character", where)
	}
	if !strings.Contains(html, "&lt;evil") {
		t.Errorf("%s has lost the text", where)
	}
}

func TestHostileTextStaysText(t *testing.T) {
	t.Parallel()
	s := newSite(t, connection.Status{Endpoint: hostileLine, Problem: hostile})
	cfg := s.Engine.Settings()
	cfg.Agents["planner"].DisplayName, cfg.Agents["planner"].Description = hostile, hostile
	cfg.AI.Venues[0].Members[0].Aliases = []string{hostileLine}
	cfg.AI.Venues[0].Access.Admins = []string{defaultPerson}
	eve := event.Person{ID: hostileLine, Name: hostile}
	attached := []event.Attachment{
		{Name: hostile, MediaType: "image/png", Blob: event.BlobID(strings.Repeat("a", 64))},
		{Name: hostile, MediaType: "image/png", URL: "https://elsewhere.example/c.png"},
		{Name: hostile, URL: "javascript:evil"},
	}

	p := scenario.New(t)
	p.Setting.Principal = eve
	p.Open(hostile, attached...)
	p.Calls(scenario.Planner, scenario.BoardWrite("<evil>", event.Note, hostile), scenario.Ask(hostileLine, hostile), scenario.Ask(scenario.Builder, hostile))
	p.Calls(scenario.Builder, scenario.Call(scenario.RunTests, scenario.Args{"x": hostile}))
	p.Reports(scenario.Builder, engagement.Report{Text: hostile, Attachments: attached})
	write := scenario.Call(scenario.WriteFile, nil)
	write.Arguments = `{"path": "a", "content": "</pre><evil>"}`
	p.Calls(scenario.Builder, write)
	asking := p.State
	p.Deny(eve)
	p.Fails(scenario.Builder, event.ProviderError, hostile)
	p.Replies(scenario.Planner, hostile)
	s.keep(p.State)

	root, reply := said(hostileLine, "", hostile), said("2", hostileLine, hostile)
	root.From, root.Attachments, reply.ReplyTo = &eve, attached, root.ID
	s.post(root, reply)
	s.write(func(tx *store.Tx) error {
		return errors.Join(
			tx.SetIssue(p.ID, adapters.Issue{Number: 1, URL: "javascript:evil"}), tx.SetParked(p.ID, hostile),
			tx.Enqueue(store.OutboxItem{Destination: store.Chat, Attempts: 1, LastError: hostile, Data: []byte("{}")}),
		)
	})
	s.Guard = api.NewGuard("token")

	quoted := url.QueryEscape(hostileLine)
	for _, path := range []string{
		"/", "/?thread=" + quoted, "/?as=" + quoted, "/?venue=" + quoted, "/console/older?before=9",
		"/workrooms", "/workrooms?venue=" + quoted, "/workrooms?state=" + quoted, "/workrooms?q=" + quoted, "/workrooms/" + string(p.ID), "/workrooms/" + url.PathEscape("<evil>"),
	} {
		response := s.request(path)
		wantInert(t, path, response.Body.String())
		if policy := response.Header().Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s has the policy %q", path, policy)
		}
	}
	for _, path := range []string{"/console/live/chat?after=0", "/console/live/workrooms", "/console/live/workrooms/" + string(p.ID)} {
		wantInert(t, path, s.listen(path)())
	}
	html, err := render("activity", s.room("/").activity([]*engagement.State{asking}))
	if err != nil {
		t.Fatal(err)
	}
	wantInert(t, "an approval", html)
}

func TestSignInLeadsOnlyToOurOwnPages(t *testing.T) {
	t.Parallel()
	for next, want := range map[string]string{
		"/workrooms/abc":                       "/workrooms/abc",
		"/?venue=a+b":                          "/?venue=a+b",
		"":                                     "/",
		"//elsewhere.example":                  "/",
		"https://elsewhere.example/workrooms":  "/workrooms",
		`/\elsewhere.example`:                  "/",
		`/workrooms/\elsewhere.example`:        "/workrooms/%5Celsewhere.example",
		"/workrooms/..%2f%2felsewhere.example": "/",
		"javascript:evil":                      "/",
		"/api/outbox/retry":                    "/",
	} {
		if got := safeRedirect(next); got != want {
			t.Errorf("%q leads to %q, want %q", next, got, want)
		}
	}
}
