package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestCommandsOnAFileThatOnlyExposesAgents(t *testing.T) {
	t.Parallel()
	github := rig.NewGitHub(t)
	site := rig.NewSite(t, rig.GitHubYAML(github.URL)+rig.ModelsYAML(fakemodel.New(t, callsPing))+a2aMailbox+a2aExposures)

	wantRun(t, site.Run("check"), 0, "builder answers shop at /a2a/builder, on the model", "builder answers other at", "planner answers shop at")
	wantRun(t, runDoctorOn(t, site, a2aToken), 0, "called a tool", "ok    "+rig.Repo+": private")
	wantRun(t, site.Run("chat", "Hello"), 1, "there is no sandbox venue")
}

func TestConsoleOfAGatewayThatOnlyExposesAgents(t *testing.T) {
	t.Parallel()
	g := newA2APair(t, a2aBuilder, "").far.Serve()
	page := func(path string, says ...string) string {
		t.Helper()
		status, html := g.Request(http.MethodGet, path, "")
		if status != http.StatusOK {
			t.Errorf("%s answered %d", path, status)
		}
		for _, text := range says {
			if !strings.Contains(html, text) {
				t.Errorf("%s lacks %q", path, text)
			}
		}
		return html
	}
	page("/readyz")
	if strings.Contains(page("/", "There is no sandbox venue"), "chat platforms") {
		t.Error("the chat speaks of venues that there are not")
	}
	if strings.Contains(page("/workrooms", "No engagements yet"), "Ask for something") {
		t.Error("the list leads to a chat that there is not")
	}

	id := a2aCaller{t, g, "builder", a2aToken}.send("1", "Draft a login page", "").Result.Task.ID
	list := page("/workrooms?venue=a2a/builder", "Draft a login page", `<option value="a2a/builder" selected>`, `<option value="a2a/planner">`)
	if n := strings.Count(list, `<option value="a2a/builder"`); n != 1 {
		t.Errorf("the filter offers the builder %d times", n)
	}
	page("/workrooms/"+id, "Heard: Draft a login page", "#a2a/builder over A2A")
}
