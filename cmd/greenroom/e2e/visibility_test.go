package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestWhatTheRoomSees(t *testing.T) {
	t.Parallel()
	for visibility, want := range map[string][]string{
		"visible": {
			"planner-bot: **Asks builder:** Please draft it.",
			"builder-bot: **To planner:** " + rig.Draft,
			"planner-bot: **Asks reviewer:** Please review it.",
			"reviewer-bot: **To planner:** " + rig.Review,
			"planner-bot: " + rig.Answer,
		},
		"summary": {
			"planner-bot: " + rig.Answer + "\n\n- **builder:** " + rig.Draft + "\n- **reviewer:** " + rig.Review + "\n\nCost: 5 model calls",
		},
		"backstage": {"planner-bot: " + rig.Answer},
	} {
		t.Run(visibility, func(t *testing.T) {
			t.Parallel()
			model := fakemodel.New(t, rig.Standard)
			g := rig.NewSite(t, rig.SandboxYAML(model, "visibility: "+visibility)).Serve()

			e := g.AwaitIdle(g.Say("ann", "Plan a login page"))
			if e.Outcome != "Success" || e.Budget.Spent.ModelCalls != 5 || model.Count() != 5 {
				t.Errorf("ended as %s after %d calls, of which %d were charged", e.Outcome, model.Count(), e.Budget.Spent.ModelCalls)
			}
			var got []string
			for _, post := range g.Posts(rig.Room, len(want)) {
				text, _, _ := strings.Cut(post.Text, " model calls, ") // The tokens are an estimate.
				if text != post.Text {
					text += " model calls"
				}
				got = append(got, post.Endpoint+": "+text)
			}
			if !slices.Equal(got, want) {
				t.Errorf("the room saw\n%q, want\n%q", got, want)
			}
			g.Stop()
		})
	}
}
