//go:build unix

package e2e

import (
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestCheckPrintsEachNextTimeAndRefusesOneThatNeverComes(t *testing.T) {
	t.Parallel()
	model := fakemodel.New(t, rig.Standard)
	site := rig.NewSite(t, rig.SandboxYAML(model, "timeZone: Asia/Tokyo", `schedules: [{id: standup, cron: "0 9 * * 1-5", prompt: Sum up}]`))
	if got := site.Run("check").Stdout; !strings.Contains(got, "standup asks planner next on") || !strings.Contains(got, "09:00 (Asia/Tokyo)") {
		t.Errorf("check printed %s", got)
	}
	site.Configure(rig.SandboxYAML(model, `schedules: [{id: a, cron: "0 0 30 2 *", prompt: x}, {id: A, cron: daily, agent: planer}]`))
	got := site.Run("check").Stderr
	for _, want := range []string{"never comes", "already called", "five fields", "prompt", "planer"} {
		if !strings.Contains(got, want) {
			t.Errorf("check does not say %q: %s", want, got)
		}
	}
}

// The first reminder's run is cut off by the holder's death. The second is due only after that.
func TestAStandbyRunsEachScheduleOnce(t *testing.T) {
	t.Parallel()
	onEachServer(t, func(t *testing.T, database string) {
		killed := make(chan struct{})
		model := fakemodel.New(t, func(call fakemodel.Call) fakemodel.Reply {
			switch mail := rig.MailOf(call); {
			case strings.Contains(mail, "reminder"):
				<-killed
				return fakemodel.Reply{Text: "Ran: " + mail}
			case len(call.Results()) > 0:
				return fakemodel.Reply{Text: "NO_REPLY"}
			}
			return fakemodel.Reply{ToolCalls: []fakemodel.ToolCall{
				{Name: "schedule", Arguments: `{"prompt": "first reminder", "at": "1s"}`},
				{Name: "schedule", Arguments: `{"prompt": "second reminder", "at": "6s"}`},
			}}
		})
		c := rig.NewCommunity(t, rig.DiscordPersonas)
		site := rig.NewSiteOn(t, database, c.YAML(model))
		holder, standby := site.Serve(), site.Start()
		standby.AwaitLog(standingBy, 1)
		c.Write(c.Channel, "Remind me twice")
		c.AwaitPosts(2)
		awaitCalls(t, model, 3)
		holder.Kill()
		close(killed)
		standby.AwaitServing()
		posts := c.AwaitPosts(4)
		var list struct{ Engagements []struct{ ID string } }
		standby.Get("/api/engagements", &list)
		standby.Stop()
		if len(list.Engagements) != 3 || len(c.Posts()) != 4 {
			t.Errorf("there are %d engagements, and the room saw %+v", len(list.Engagements), c.Posts())
		}
		for _, post := range posts[2:] {
			if !strings.Contains(post.Text, "Ran: ") || len(post.Pings) != 1 {
				t.Errorf("a reminder is %+v", post)
			}
		}
	})
}
