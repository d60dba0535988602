package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/dendrite"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestASlackGroupChatIsRecordedAsDecisions(t *testing.T) {
	t.Parallel()
	hub, c := newGitHubSite(t), rig.NewCommunity(t, rig.SlackBots)
	c.Channel.Scene = c.Slack.AddGroupChat()
	r := newChatRoom(t, c, nameTheTopic)
	r.site.Configure(c.YAML(r.model) + rig.GitHubYAML(hub.URL, "record: all"))
	r.serve().exchange(c.Channel, "topicSalary", "Planner: planner on topicSalary")
	r.wantNotIn(fmt.Sprintf("%+v", hub.AwaitClosed(1)), "topicSalary")
}

func TestContinuedWorkInASlackGroupChatIsRecordedAsDecisions(t *testing.T) {
	t.Parallel()
	hub, c := newGitHubSite(t), rig.NewCommunity(t, rig.SlackPersonas)
	c.Channel.Scene = c.Slack.AddGroupChat()
	var stopped atomic.Bool
	r := newChatRoom(t, c, func(call fakemodel.Call) fakemodel.Reply {
		if !stopped.Load() {
			<-call.Context.Done()
		}
		return fakemodel.Say("I will see to topicSalary.")
	})
	r.site.Configure(c.YAML(r.model) + rig.GitHubYAML(hub.URL, "record: all"))
	r.serve().Write(c.Channel, "topicSalary")
	awaitCalls(t, r.model, 1)
	ending := r.exchange(c.Channel, "!stop", "Planner: ")
	awaitOutbox(t, r.site, emptyOutbox)
	stopped.Store(true)
	c.Click(c.Ann.ID, ending, "Continue")
	c.AwaitPost("I will see to topicSalary.")
	for issue := 1; issue <= 2; issue++ {
		r.wantNotIn(fmt.Sprintf("%+v", hub.AwaitClosed(issue)), "topicSalary")
	}
}

func TestAScheduleOfTheFileIsRecordedAsAMessageThereWouldBe(t *testing.T) {
	t.Parallel()
	for name, scene := range map[string]struct {
		setup rig.Setup
		add   func(*rig.Community) adapters.SceneID
		whole bool
	}{
		"a Slack channel":    {rig.SlackPersonas, func(c *rig.Community) adapters.SceneID { return c.Channel.Scene }, true},
		"a Slack group chat": {rig.SlackPersonas, func(c *rig.Community) adapters.SceneID { return c.Slack.AddGroupChat() }, false},
		"a Matrix room":      {rig.MatrixPersonas, func(c *rig.Community) adapters.SceneID { return c.Channel.Scene }, true},
		"an encrypted room": {rig.MatrixPersonas, func(c *rig.Community) adapters.SceneID {
			return c.Matrix.AddRoom(dendrite.Room{Name: "secret", Encrypted: true})
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			hub, c := newGitHubSite(t), rig.NewCommunity(t, scene.setup)
			c.Channel.Scene = scene.add(c)
			r := newChatRoom(t, c, nameTheTopic)
			r.site.Configure(c.YAML(r.model, `schedules: [{id: daily, cron: "0 9 * * *", prompt: topicSalary}]`) + rig.GitHubYAML(hub.URL, "record: all"))
			r.serve().exchange(c.Channel, "topicLunch", "Planner: planner on topicLunch")
			hub.AwaitClosed(1)
			r.gateway.Stop()
			r.site.Exec(fmt.Sprint("UPDATE schedules SET due_at = ", time.Now().UnixMilli()))
			r.serve().AwaitPost("planner on topicSalary")
			if record := fmt.Sprintf("%+v", hub.AwaitClosed(2)); strings.Contains(record, "topicSalary") != scene.whole {
				t.Errorf("the record is %s", record)
			}
		})
	}
}
