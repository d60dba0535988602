//go:build unix

package e2e

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakeslack"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

const standingBy = "standing by"

func TestOneGatewayServesAnSQLiteFile(t *testing.T) {
	t.Parallel()
	site := rig.NewSiteOn(t, "", rig.SandboxYAML(fakemodel.New(t, rig.Standard)))
	first := site.Serve()
	if second := site.Start(); second.AwaitExit() != 1 || !strings.Contains(second.Log(), "another gateway") {
		t.Errorf("a second gateway exited with %d:\n%s", second.AwaitExit(), second.Log())
	}
	wantSuccess(t, first, first.Say("ann", "Plan it"))
	first.Kill()
	site.Serve().Stop()
}

func TestAStandbyTakesOverMidCollaboration(t *testing.T) {
	t.Parallel()
	onEachServer(t, func(t *testing.T, database string) {
		play, release := holdBack("reviewer")
		model, hub, c := fakemodel.New(t, play), rig.NewGitHub(t), rig.NewCommunity(t, rig.DiscordPersonas)
		site := rig.NewSiteOn(t, database, c.YAML(model)+rig.GitHubYAML(hub.URL))
		holder, standby := site.Serve(), site.Start()
		standby.AwaitLog(standingBy, 1)
		c.Write(c.Channel, "Plan it")
		c.AwaitPosts(3)
		awaitCalls(t, model, 4)
		if logins := c.Discord.Identifies(c.Bots["planner"]); logins != 1 {
			t.Errorf("the bot has logged in %d times", logins)
		}

		holder.Kill()
		killed := time.Now()
		release()
		standby.AwaitServing()
		took := time.Since(killed)
		if t.Log("the standby took over in", took); took > 15*time.Second {
			t.Error("that is over 15 s")
		}
		wantRecord(t, hub.AwaitClosed(1), envelope.LabelDone, standardRecord...)
		c.AwaitPost(rig.Answer)
		standby.Stop()
		wantStandardPosts(t, c.Posts())
		if model.Count() != 6 {
			t.Errorf("the model got %d calls, want the five and the one that was cut off", model.Count())
		}
	})
}

// The holder is paused at the worst moment: it is about to learn that a post did not arrive, and
// to get a model's response.
func TestAPausedHolderWakesToDoNothing(t *testing.T) {
	t.Parallel()
	onEachServer(t, func(t *testing.T, database string) {
		play, release := holdBack("builder")
		model, hub, c := fakemodel.New(t, play), rig.NewGitHub(t), rig.NewCommunity(t, rig.SlackPersonas)
		hub.SetFailures(gitHubIsDown)
		site := rig.NewSiteOn(t, database, c.YAML(model)+rig.GitHubYAML(hub.URL))
		holder, standby := site.Serve(), site.Start()
		standby.AwaitLog(standingBy, 1)

		var failed atomic.Bool
		pause := sync.OnceFunc(func() {
			holder.Signal(syscall.SIGSTOP)
			release()
			hub.SetFailures(nil)
		})
		c.Slack.OnCall(func(call fakeslack.Call) (failure fakeslack.Failure) {
			if call.Method == "conversations.history" && failed.Load() {
				pause()
			}
			failure.Unavailable = call.Method == "chat.postMessage" && !failed.Swap(true)
			return failure
		})
		c.Write(c.Channel, "Plan it")
		standby.AwaitServing()
		c.AwaitPost(rig.Answer)
		wantRecord(t, hub.AwaitClosed(1), envelope.LabelDone, standardRecord...)

		var list struct{ Engagements []struct{ ID string } }
		standby.Get("/api/engagements", &list)
		done := func() [3]int {
			writes := slices.DeleteFunc(hub.Requests(), func(r fakegithub.Request) bool { return !r.IsWrite() })
			return [3]int{len(standby.Engagement(list.Engagements[0].ID).Events), model.Count(), len(writes)}
		}
		before := done()
		holder.Signal(syscall.SIGCONT)
		if exit := holder.AwaitExit(); exit != 1 || !strings.Contains(holder.Log(), "another gateway has taken") {
			t.Errorf("the former holder exited with %d", exit)
		}
		if after := done(); after != before {
			t.Errorf("events, model calls and GitHub writes went from %v to %v", before, after)
		}
		wantStandardPosts(t, c.Posts())
		standby.Stop()
	})
}
