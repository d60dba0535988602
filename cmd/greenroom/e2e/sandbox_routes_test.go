package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

const lobbyMessages = "/api/venues/room/messages"

func TestARepeatedMessageCountsOnce(t *testing.T) {
	t.Parallel()
	l := openLobby(t)
	const body = `{"user": "ann", "id": "m1", "text": "@planner @builder hello"}`
	answers := make([]string, 8)
	var sending sync.WaitGroup
	for i := range answers {
		sending.Go(func() {
			status, answer, err := l.TryRequest(http.MethodPost, lobbyMessages, body)
			answers[i] = fmt.Sprint(status, err, answer)
		})
	}
	sending.Wait()
	l.Posts(rig.Room, 2)
	l.Stop()
	status, answer, err := l.serve().TryRequest(http.MethodPost, lobbyMessages, body)

	l.equal("different answers", len(slices.Compact(append(answers, fmt.Sprint(status, err, answer)))), 1)
	l.expect("the answer", answers[0], "202", `{"id":"m1","engagements":["`)
	for range 2 {
		l.Send(rig.Room, rig.Input{User: "ann", ID: "m2", Text: "!help"})
	}
	l.equal("posts", len(l.Posts(rig.Room, 0)), 3)
	l.equal("model calls", l.model.Count(), 2)
}

func TestTheTranscriptIsPagedAndItsCursorsSurviveARestart(t *testing.T) {
	t.Parallel()
	l := openLobby(t, "unaddressed: ignore")
	read := func(after int64) []rig.Message {
		var page struct{ Messages []rig.Message }
		l.Get(fmt.Sprint(lobbyMessages, "?after=", after), &page)
		return page.Messages
	}
	_, empty := l.Request(http.MethodGet, lobbyMessages+"?wait=10ms", "")
	l.expect("an empty room", empty, `"messages":[]`)
	for i := range 501 {
		l.as("ann").send(fmt.Sprint(i))
	}
	first := read(0)
	l.equal("the first page", len(first), 500)
	for i, m := range first {
		l.equal("the message", m.User+" "+m.Text, fmt.Sprint("ann ", i))
	}
	l.Kill()

	e := l.serve().as("ann").in("t").request("@builder <b>\x00é")
	var got []string
	for _, m := range read(first[499].Cursor) {
		got = append(got, strings.Join([]string{m.User, m.Agent, m.Endpoint, m.Engagement, m.ThreadID, m.Text}, "|"))
	}
	l.equal("the second page", strings.Join(got, "\n"),
		"ann|||||500\nann||||t|@builder <b>\x00é\n|builder|builder-bot|"+e.ID+"|t|builder heard: @builder <b>\x00é")
}

func TestALongPollEndsWithTheChange(t *testing.T) {
	t.Parallel()
	l := openLobby(t)
	id, call := l.as("ann").start("hold"), l.held()
	var now struct{ Cursor int64 }
	l.Get(lobbyMessages+"?after=now", &now)
	var polls sync.WaitGroup
	for path, want := range map[string]string{
		fmt.Sprint(lobbyMessages, "?wait=60s&after=", now.Cursor): "planner heard: hold",
		"/api/engagements/" + id + "?wait=60s":                    `"state":"closed"`,
		"/api/engagements/" + id[:6] + "?wait=60s":                `"state":"closed"`,
	} {
		polls.Go(func() {
			_, answer, err := l.TryRequest(http.MethodGet, path, "")
			l.expect(path, fmt.Sprint(answer, err), want)
		})
	}
	var e rig.Engagement
	l.Get("/api/engagements/"+id+"?wait=200ms", &e)
	l.equal("when the wait is over", e.State, "running")
	call.release()
	polls.Wait()
}

func TestEngagementsAreListedNewestFirstAndPaged(t *testing.T) {
	t.Parallel()
	l := openLobby(t)
	a, b := l.as("ann").request("one").ID, l.as("ann").request("two").ID
	frozen, running := l.as("bob").request("escalate Why?").ID, l.as("cat").start("hold")
	list := func(query string) string {
		var pages []string
		for before := int64(0); len(pages) == 0 || before > 0; {
			var page struct {
				Engagements []rig.Engagement
				Next        int64
			}
			l.Get(fmt.Sprint("/api/engagements?", query, "&before=", before), &page)
			var ids []string
			for _, e := range page.Engagements {
				ids = append(ids, e.ID)
			}
			pages, before = append(pages, strings.Join(ids, " ")), page.Next
		}
		return strings.Join(pages, " | ")
	}
	for query, want := range map[string]string{
		"venue=&state=&limit=": running + " " + frozen + " " + b + " " + a,
		"limit=2&venue=room":   running + " " + frozen + " | " + b + " " + a,
		"state=closed&limit=1": b + " | " + a,
		"state=Frozen":         frozen,
		"state=running":        running,
		"venue=hall":           "",
	} {
		l.equal(query, list(query), want)
	}
}

func TestTheRoutesRefuseInJSONAndStoreNothing(t *testing.T) {
	t.Parallel()
	l := openLobby(t)
	text := func(bytes int) string { return `{"user": "ann", "text": "` + strings.Repeat("x", bytes) + `"}` }
	const post = "POST " + lobbyMessages
	for _, c := range []struct {
		route, body string
		status      int
		says        string
	}{
		{post, ``, 400, "JSON object"},
		{post, `hello`, 400, "JSON object"},
		{post, `[]`, 400, "JSON object"},
		{post, `null`, 400, `"user" is required`},
		{post, text(1) + text(1), 400, "more follows"},
		{post, `{"user": "ann", "text": " \n"}`, 400, `"text" is required`},
		{post, `{"user": 7, "text": "hi"}`, 400, `"user" cannot be a JSON number`},
		{post, `{"user": "ann", "text": "hi", "thread": "t"}`, 400, `"thread"`},
		{post, `{"user": "a\nb", "text": "hi"}`, 400, "control characters"},
		{post, `{"user": "ann", "text": "hi", "id": "` + strings.Repeat("x", 129) + `"}`, 400, "128 bytes"},
		{post, text(64<<10 + 1), 413, "64 KiB"},
		{post, text(1 << 20), 413, "1 MiB"},
		{"POST /api/venues/hall/messages", text(1), 404, `no venue "hall"`},
		{"GET /api/venues/hall/messages", "", 404, `no venue "hall"`},
		{"GET " + lobbyMessages + "?after=-1", "", 400, "after must be"},
		{"GET " + lobbyMessages + "?wait=5", "", 400, "such as 5s"},
		{"DELETE " + lobbyMessages, "", 405, "DELETE"},
		{"GET /api/engagements?state=asleep", "", 400, "running, frozen or closed"},
		{"GET /api/engagements?limit=0", "", 400, "at least 1"},
		{"GET /api/engagements?limit=many", "", 400, "whole number"},
		{"GET /api/engagements/zzzz", "", 404, "no engagement"},
		{"GET /api/engagements/%25", "", 404, "no engagement"},
		{"GET /api/attachments/nothing/a.txt", "", 404, "no such attachment"},
		{"GET /api/nothing", "", 404, "no such route"},
	} {
		method, path, _ := strings.Cut(c.route, " ")
		status, answer := l.Request(method, path, c.body)
		var refusal struct{ Error string }
		if err := json.Unmarshal([]byte(answer), &refusal); err != nil || status != c.status || !strings.Contains(refusal.Error, c.says) {
			t.Errorf("%s %.60s: got %d %s, want %d and %q", c.route, c.body, status, answer, c.status, c.says)
		}
	}
	_, transcript := l.Request(http.MethodGet, lobbyMessages, "")
	l.expect("the room", transcript, `"messages":[]`)

	status, _ := l.Request(http.MethodPost, lobbyMessages, "\uFEFF"+text(64<<10)+"\r\n")
	l.equal("the longest text, as Notepad saves it", status, http.StatusAccepted)
	l.equal("the answer's length", len(l.Posts(rig.Room, 1)[0].Text), len("planner heard: ")+64<<10)
}
