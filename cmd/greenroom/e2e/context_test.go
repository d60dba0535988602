package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

var logFile = adapters.Upload{Name: "app.log", MediaType: "text/plain", Data: []byte("panic: nil map")}

func TestAgentsSeeWhatPeopleSeeOnEachPlatform(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.AllSetups, func(t *testing.T, c *rig.Community) {
		mallory, planner := c.AddPerson("Mallory"), c.Address("planner")
		old := c.StartThread(c.Channel.Scene, c.Write(c.Channel, "an old topic"))
		quoted := c.Write(old, "an old reply")
		spam := c.Say(chattest.Input{From: mallory.ID, Location: old, Text: "buy now"})
		r := newChatRoom(t, c, nameTheTopic, "unaddressed: ignore", fmt.Sprintf("access: {deny: [%q]}", mallory.ID)).serve()
		ask := func(in chattest.Input, topic string) string {
			t.Helper()
			in.From, in.Text = c.Ann.ID, planner+" "+topic
			c.Say(in)
			r.expect(in.Location, "Planner: planner on "+topic)
			awaitOutbox(t, r.site, emptyOutbox)
			return r.promptOn(topic)
		}

		prompt := ask(chattest.Input{Location: old}, "topicOld")
		r.wantIn(prompt, "Ann (person): an old topic", "an old reply", "(Left out", `channel="general"`)
		r.wantNotIn(prompt, "buy now")

		alert := c.Alert(c.Channel, chattest.Alert{Bot: "Monitor", Title: "Disk is full", Text: planner, Field: "Host", Value: "db1"})
		prompt = ask(chattest.Input{Location: c.StartThread(c.Channel.Scene, alert)}, "topicAlert")
		r.wantIn(prompt, "is under\">\n(", "Monitor (bot): > Disk is full", "Host: db1")
		r.wantNotIn(prompt, "an old reply")

		file := c.Say(chattest.Input{From: c.Ann.ID, Location: c.Channel, Text: "the log", Files: []adapters.Upload{logFile}})
		r.wantIn(ask(chattest.Input{Location: c.Channel}, "topicFile"), "an old topic", "panic: nil map")
		r.wantIn(ask(chattest.Input{Location: c.StartThread(c.Channel.Scene, file)}, "topicUnderFile"), "panic: nil map")
		if c.Slack == nil {
			r.wantIn(ask(chattest.Input{Location: c.Channel, ReplyTo: alert}, "topicReply"), "replies to\">\n(")
		} else { // Only Slack says who wrote a forwarded message.
			c.Forward(chattest.Input{From: c.Ann.ID, Location: c.Channel}, c.Channel.Scene, spam)
		}

		own := r.exchange(c.Channel, c.Address("builder")+" topicOwn", "Builder: builder on topicOwn")
		awaitOutbox(t, r.site, emptyOutbox)
		r.wantIn(ask(chattest.Input{Location: c.StartThread(c.Channel.Scene, own.ID)}, "topicUnderOwn"), "builder (agent): builder on topicOwn")

		c.Forward(chattest.Input{From: c.Ann.ID, Location: c.Channel}, c.Channel.Scene, quoted)
		typo, late := c.Write(c.Channel, "port 80"), c.Write(c.Channel, "topicLate")
		c.Edit(c.Channel.Scene, typo, "port 443")
		c.Delete(c.Channel.Scene, file)
		c.Edit(c.Channel.Scene, late, planner+" topicLate")
		r.expect(c.Channel, "Planner: planner on topicLate")
		c.Edit(c.Channel.Scene, late, planner+" topicLate, please")
		prompt = ask(chattest.Input{Location: c.Channel}, "topicLast")
		forwarded := "> an old reply"
		if c.Matrix != nil { // Nothing marks a forward there.
			forwarded = "Ann (person): an old reply"
		}
		r.wantIn(prompt, forwarded, "Ann (person, edited): port 443")
		r.wantNotIn(prompt, "port 80", "app.log", "buy now", "Planner (bot)", "Builder (bot)")
		r.finish(r.seen)
	})
}

func TestADeletedRequestLeavesItsThreadsTitleItsPostsAndItsIssue(t *testing.T) {
	t.Parallel()
	const words = "reset the password of Jo Bloggs"
	rig.InCommunities(t, rig.AllSetups, func(t *testing.T, c *rig.Community) {
		hub := rig.NewGitHub(t)
		r := newChatRoom(t, c, func(fakemodel.Call) fakemodel.Reply {
			return fakemodel.Use(fakemodel.Tool("escalate", map[string]string{"reason": "Shall I " + words + "?"}))
		})
		r.site.Configure(rig.GitHubYAML(hub.URL) + c.YAML(r.model, "replyIn: thread"))
		r.serve()
		request := c.Write(c.Channel, c.Address("builder")+" "+words)
		thread := r.next().Location
		c.Write(thread, "!status")
		r.wantIn(r.next().Text, "Bloggs")
		hub.AwaitIssue(1, func(i fakegithub.Issue) bool { return strings.Contains(i.Title, "Bloggs") })
		awaitOutbox(t, r.site, emptyOutbox)

		c.Delete(c.Channel.Scene, request)
		c.AwaitPost("its request was deleted")
		issue := hub.AwaitClosed(1)
		awaitOutbox(t, r.site, emptyOutbox)
		r.wantNotIn(fmt.Sprint(issue.Title, issue.Body, c.Posts()), "Bloggs")
		if c.Discord != nil && c.Discord.ThreadName(thread) != "[deleted]" {
			t.Errorf("the thread is called %q", c.Discord.ThreadName(thread))
		}
	})
}

func TestTheSandboxEditsAndDeletes(t *testing.T) {
	t.Parallel()
	model := fakemodel.New(t, nameTheTopic)
	r := &chatRoom{t: t, model: model}
	g := rig.NewSite(t, rig.SandboxYAML(model, "unaddressed: ignore", "replyIn: thread")).Serve()
	change := func(want int, method, path, body string) {
		t.Helper()
		if status, answer := g.Request(method, "/api/venues/"+rig.Room+"/messages/"+path, body); status != want {
			t.Errorf("%s %s answered %d %s, want %d", method, path, status, answer, want)
		}
	}
	g.Send(rig.Room, rig.Input{User: "bob", ID: "file", Text: "the log", Attachments: []rig.Upload{rig.Upload(logFile)}})
	g.Send(rig.Room, rig.Input{User: "bob", ID: "oops", Text: "my address"})
	g.Send(rig.Room, rig.Input{User: "ann", ID: "ask", Text: "topicA", ReplyTo: "file"})

	change(http.StatusForbidden, http.MethodDelete, "oops?user=ann", "")
	change(http.StatusBadRequest, http.MethodDelete, "oops", "")
	change(http.StatusNotFound, http.MethodDelete, "other?user=bob", "")
	change(http.StatusBadRequest, http.MethodPatch, "oops", `{"user":"bob","text":" "}`)
	change(http.StatusNoContent, http.MethodDelete, "oops?user=bob", "")
	change(http.StatusNoContent, http.MethodDelete, "oops?user=bob", "")
	change(http.StatusConflict, http.MethodPatch, "oops", `{"user":"bob","text":"back"}`)
	change(http.StatusNoContent, http.MethodPatch, "file", `{"user":"bob","text":"the new log"}`)
	change(http.StatusNoContent, http.MethodPatch, "ask", `{"user":"ann","text":"@builder topicA"}`)

	if post := g.Posts(rig.Room, 1)[0]; post.Text != "builder on topicA" || post.ThreadID != "ask" {
		t.Errorf("got %+v", post)
	}
	r.wantIn(r.promptOn("topicA"), "replies to", "bob (person, edited): the new log", "panic: nil map")
	r.wantNotIn(r.promptOn("topicA"), "my address")
	_, transcript := g.Request(http.MethodGet, "/api/venues/"+rig.Room+"/messages", "")
	_, page := g.Request(http.MethodGet, "/", "")
	r.wantIn(transcript+page, `"edited":true`, `"deleted":true`, "This message was deleted.", "(edited)")
	r.wantNotIn(transcript+page, "my address")
}
