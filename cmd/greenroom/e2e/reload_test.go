package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakeslack"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// askThenRead escalates, then reads a file, and replies with the result.
func askThenRead(call fakemodel.Call) fakemodel.Reply {
	switch results := call.Results(); {
	case len(results) == 0:
		return fakemodel.Use(fakemodel.Tool("escalate", map[string]string{"reason": "May I?"}))
	case strings.Contains(results[0].Text, "answered"):
		return fakemodel.Use(fakemodel.Tool("read_file", map[string]string{"path": "note.txt"}))
	default:
		return fakemodel.Say(results[0].Text)
	}
}

const reloadWorkspace = "  tools: {workspace: {root: work, approval: never}}\n"

func TestReloadAppliesToOpenEngagements(t *testing.T) {
	t.Parallel()
	first, second := fakemodel.New(t, askThenRead), fakemodel.New(t, askThenRead)
	site := rig.NewSite(t, rig.SandboxYAML(first)+reloadWorkspace)
	site.Write("work/note.txt", "the note")
	g := site.Serve()
	id := g.Say("ann", "Read the note")
	g.AwaitIdle(id)

	site.Configure(rig.SandboxYAML(second, "access: {tools: {everyone: []}}") + `    - id: annex
      conversation: {platform: sandbox, sceneId: annex}
      members: [{agent: builder}]
` + reloadWorkspace)
	site.Write("agents/planner/system.md", "You play planner\nA new prompt.")
	g.Signal(syscall.SIGHUP)
	g.AwaitLog("reloaded", 1)

	if answered := g.Say("ann", "Yes"); answered != id {
		t.Fatalf("the answer went to %s, want the open engagement %s", answered, id)
	}
	if e := g.AwaitIdle(id); e.State != "closed" || len(e.Blocks) != 1 || e.Blocks[0].Rule != "authority" {
		t.Errorf("it is %s with the refusals %+v, want read_file refused", e.State, e.Blocks)
	}
	if first.Count() != 1 || !second.Calls()[0].Mentions("A new prompt.") {
		t.Errorf("the old model had %d calls, and the new one's prompt is %q", first.Count(), second.Calls()[0].System)
	}
	if stored := g.Send("annex", rig.Input{User: "ann", Text: "Hello"}); len(stored.Engagements) != 1 {
		t.Errorf("the new venue opened %q", stored.Engagements)
	}
}

func TestReloadEndsTheWorkOfARemovedOrMovedVenue(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"- id", "sceneId"} {
		model := fakemodel.New(t, askThenRead)
		site := rig.NewSite(t, rig.SandboxYAML(model))
		g := site.Serve()
		id := g.Say("ann", "Read the note")
		g.AwaitIdle(id)

		site.Configure(strings.Replace(rig.SandboxYAML(model), key+": room", key+": hall", 1))
		g.Signal(syscall.SIGHUP)
		g.AwaitLog("reloaded", 1)
		if e := g.Engagement(id); e.Outcome != "Blocked" {
			t.Errorf("with another %s it is %s %s, want Blocked", key, e.State, e.Outcome)
		}
	}
}

func TestARefusedReloadChangesNothing(t *testing.T) {
	t.Parallel()
	model := fakemodel.New(t, rig.Standard)
	quiet := rig.SandboxYAML(model, "visibility: backstage")
	site := rig.NewSite(t, rig.SandboxYAML(model))
	g := site.Serve()
	for i, refused := range []struct{ file, cause string }{
		{quiet + "retention: soon\n", "retention"},
		{quiet + "database: sqlite:other.db\n", "only a restart can change database"},
		{quiet + "http: {token: a-token-of-some-length}\n", "only a restart can change http"},
	} {
		site.Configure(refused.file)
		g.Signal(syscall.SIGHUP)
		g.AwaitLog("reload refused", i+1)
		g.AwaitLog(refused.cause, 1)
	}
	g.AwaitIdle(g.Say("ann", "Plan a login page"))
	if posts := g.Posts(rig.Room, 1); len(posts) != 5 {
		t.Errorf("the room saw %d posts, want the 5 of the old, visible venue", len(posts))
	}
}

func TestMetrics(t *testing.T) {
	t.Parallel()
	model := fakemodel.New(t, fakemodel.InOrder(
		fakemodel.Use(rig.Ask("a stranger's words", "Hello?")),
		fakemodel.Say("Nobody is there."),
	))
	community := rig.NewCommunity(t, rig.Setup{Platform: "slack"})
	g := rig.NewSite(t, community.YAML(model)).Serve()
	community.Write(community.Channel, "Plan a login page")
	community.AwaitPost("Nobody is there.")

	_, metrics := g.Request(http.MethodGet, "/metrics", "")
	for _, want := range []string{
		`greenroom_messages_total{rule="entry",venue="room"} 1`,
		`greenroom_engagements_total{outcome="Success",venue="room"} 1`,
		`greenroom_guard_refusals_total{rule="unknown_agent",venue="room"} 1`,
		`greenroom_tokens_total{agent="planner",direction="input",model="default"} `,
		`greenroom_model_call_seconds_count{agent="planner",model="default"} 2`,
		`greenroom_engagement_seconds_count{venue="room"} 1`,
		`greenroom_engagements_open 0`,
		`greenroom_endpoint_up{endpoint="builder-bot"} 1`,
		`greenroom_outbox_depth{destination="github"} 0`,
		`greenroom_outbox_age_seconds{destination="chat"} `,
	} {
		if !strings.Contains(metrics, "\n"+want) {
			t.Errorf("/metrics lacks %s", want)
		}
	}
	if strings.Contains(metrics, "stranger") || strings.Contains(metrics, string(community.Ann.ID)) {
		t.Errorf("a person or a model's words are in a label:\n%s", metrics)
	}
}

func TestReloadAddsChangesAndRemovesEndpoints(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.SeparateBots, func(t *testing.T, c *rig.Community) {
		model := fakemodel.New(t, func(call fakemodel.Call) fakemodel.Reply {
			words := strings.Fields(rig.MailOf(call))
			return fakemodel.Say("Done " + words[len(words)-1])
		})
		annex := adapters.Location{Scene: c.AddChannel("annex")}
		withBot := func(bot chattest.Bot) string {
			return c.EndpointsYAML() + c.EndpointYAML("annex-bot", bot) + rig.ModelsYAML(model) + "  venues:\n" + c.VenueYAML(rig.Room, c.Channel.Scene) + fmt.Sprintf(
				"    - {id: annex, conversation: {platform: %s, sceneId: %q}, members: [{agent: builder, botEndpoint: annex-bot}]}\n", c.Setup.Platform, annex.Scene)
		}
		site := rig.NewSite(t, c.YAML(model))
		g, reloads := site.Serve(), 0
		reload := func(yaml string) {
			site.Configure(yaml)
			g.Signal(syscall.SIGHUP)
			reloads++
			g.AwaitLog("reloaded", reloads)
			g.AwaitStatus("/readyz", http.StatusOK)
		}
		wantAnswer := func(in adapters.Location, word string, from chattest.Bot) {
			c.Write(in, "Say "+word)
			if post := c.AwaitPost("Done " + word); post.Bot != from.ID {
				t.Errorf("%+v is not from %s", post, from.Name)
			}
		}
		var logins atomic.Int64
		if c.Slack != nil {
			c.Slack.OnCall(func(call fakeslack.Call) (none fakeslack.Failure) {
				if call.Method == "apps.connections.open" {
					logins.Add(1)
				}
				return none
			})
		} else {
			c.Discord.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
				if strings.HasSuffix(r.URL.Path, "/gateway/bot") {
					logins.Add(1)
				}
				return false
			})
		}

		first, second := c.AddBot("First"), c.AddBot("Second")
		reload(withBot(first))
		wantAnswer(annex, "added", first)
		reload(withBot(second))
		wantAnswer(annex, "changed", second)
		reload(c.YAML(model))
		c.Until("the old bots are disconnected", func() bool { return !c.Connected(first) && !c.Connected(second) })
		wantAnswer(c.Channel, "kept", c.Bots["planner"])
		if _, metrics := g.Request(http.MethodGet, "/metrics", ""); strings.Contains(metrics, `endpoint="annex-bot"`) || logins.Load() != 2 {
			t.Errorf("the removed bot is still listed, or there were %d logins in place of the two new bots'", logins.Load())
		}
		g.Stop()
	})
}
