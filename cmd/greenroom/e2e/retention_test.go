package e2e

import (
	"net/http"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestRetentionTakesOnlyWhatIsOverAndClosesItsRecord(t *testing.T) {
	t.Parallel()
	site, hub := recordingSite(t, func(call fakemodel.Call) fakemodel.Reply {
		switch {
		case call.Mentions("frozen"):
			return askThePerson(call)
		case call.Mentions("failing") && rig.AgentOf(call) == "builder":
			return fakemodel.Reply{Status: http.StatusBadRequest, Text: "no"}
		default:
			return rig.Standard(call)
		}
	}, "historyTokens: 0")
	g := site.Serve()
	failed := g.AwaitIdle(g.Say("ann", "A failing one")).ID
	hub.AwaitIssue(1, labelledOnly(envelope.LabelBlocked))
	done := g.Say("bob", "A good one")
	hub.AwaitClosed(2)
	frozen := g.AwaitIdle(g.Say("cy", "A frozen one")).ID
	awaitOutbox(t, site, emptyOutbox)
	hub.SetFailures(gitHubIsDown)
	unsent := wantSuccess(t, g, g.Say("di", "An unrecorded one")).ID
	g.Stop()

	site.Configure(site.Read("venues.yaml") + "retention: 1ms\n")
	g = site.Serve()
	g.AwaitStatus("/api/engagements/"+failed, http.StatusNotFound)
	g.AwaitStatus("/api/engagements/"+done, http.StatusNotFound)
	wantSuccess(t, g, unsent)
	g.Say("cy", "@planner Blue")
	wantSuccess(t, g, frozen)

	hub.SetFailures(nil)
	closed := hub.AwaitClosed(1)
	wantRecord(t, closed, envelope.LabelDone, "handoff/open", "handoff/accepted", "finding/open", "blocked/blocked", "verdict/rejected")
	if closed.StateReason != "not_planned" {
		t.Errorf("the record is closed as %q", closed.StateReason)
	}
	wantRecord(t, hub.AwaitClosed(4), envelope.LabelDone, standardRecord...)
	wantRecord(t, hub.AwaitClosed(2), envelope.LabelDone, standardRecord...)
}
