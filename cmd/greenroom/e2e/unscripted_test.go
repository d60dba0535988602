package e2e

import (
	"strings"
	"testing"

	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestATeamWithNoModelAndNoScriptsRuns(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t, "ai: {venues: [{id: room, conversation: {platform: sandbox, sceneId: room}, members: [{agent: planner}]}]}\n")
	if got := site.Run("check"); got.Exit != 0 || !strings.Contains(got.Stderr, "script.yaml") {
		t.Fatalf("check gave %+v, want only a warning", got)
	}
	g := site.Serve()
	g.Say("ann", "Plan a login page")
	if reply := g.Posts(rig.Room, 1)[0].Text; !strings.Contains(reply, "A script stands in") || !strings.Contains(reply, "--model") {
		t.Errorf("the planner said %q", reply)
	}
}
