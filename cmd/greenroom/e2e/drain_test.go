package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestADrainStoresAFinishedCallAndGivesUpOnAHungOne(t *testing.T) {
	t.Parallel()
	draining := make(chan struct{})
	var restarted atomic.Bool
	model := fakemodel.New(t, func(call fakemodel.Call) fakemodel.Reply {
		switch {
		case restarted.Load() || rig.AgentOf(call) != "builder":
		case call.Mentions("hung"):
			<-call.Context.Done()
		default:
			<-draining
		}
		return rig.Standard(call)
	})
	hub := rig.NewGitHub(t)
	hub.SetFailures(func(r fakegithub.Request) (failure fakegithub.Failure) {
		if r.IsWrite() {
			failure.Delay = time.Hour
		}
		return failure
	})
	site := rig.NewSite(t, rig.SandboxYAML(model)+rig.GitHubYAML(hub.URL))
	g := site.Serve()
	slow, hung := g.Say("ann", "A slow one"), g.Say("bob", "A hung one")
	awaitCalls(t, model, 4)

	g.Signal(syscall.SIGTERM)
	signalled := time.Now()
	g.AwaitStatus("/readyz", http.StatusServiceUnavailable)
	close(draining)
	if status, answer := g.Request(http.MethodPost, "/api/venues/room/messages", `{"user": "cy", "text": "Late"}`); status != http.StatusServiceUnavailable || !strings.Contains(answer, "shutting down") {
		t.Errorf("a late message was answered with %d %s", status, answer)
	}
	if exit, took := g.AwaitExit(), time.Since(signalled); exit != 0 || took > 10*time.Second {
		t.Errorf("the gateway exited with %d after %v", exit, took)
	}
	if model.Count() != 4 {
		t.Errorf("the drain started %d calls", model.Count()-4)
	}

	restarted.Store(true)
	g = site.Serve()
	for id, calls := range map[string]int64{slow: 5, hung: 6} {
		if e := wantSuccess(t, g, id); e.Budget.Spent.ModelCalls != calls {
			t.Errorf("%q cost %d calls, want %d", e.Mail[0].Text, e.Budget.Spent.ModelCalls, calls)
		}
	}
	if model.Count() != 11 {
		t.Errorf("the model got %d calls, want 11", model.Count())
	}
}
