package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestDoctorNamesTheLikelyFixForAModel(t *testing.T) {
	t.Parallel()
	notFound := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(notFound.Close)
	lacking := fakemodel.New(t, callsPing, fakemodel.Serving("other"))
	stalling := fakemodel.New(t, func(fakemodel.Call) fakemodel.Reply { return fakemodel.Reply{Text: "a few words", Stall: true} })
	site := rig.NewSite(t, teamOnModels(
		modelEntry("default", "openai", notFound.URL),
		modelEntry("elsewhere", "ollama", notFound.URL),
		modelEntry("local", "ollama", lacking.URL),
		modelEntry("slow", "openai", stalling.URL, "idleTimeout: 100ms"),
	))
	wantRun(t, site.Run("doctor"), 1, "→ check ai.models.default.baseUrl", "→ check ai.models.elsewhere.baseUrl",
		`→ run "ollama pull fake"`, "raise ai.models.slow.idleTimeout\n")

	site = rig.NewSite(t, teamOnModels(modelEntry("default", "openai", stalling.URL)))
	wantRun(t, site.Run("doctor", "--timeout", "200ms"), 1, "no answer within 200ms", "raise ai.models.default.idleTimeout and --timeout")
}

func TestDoctorFailsAContextThatIsTooSmall(t *testing.T) {
	t.Parallel()
	var sentTokens atomic.Int64
	model := fakemodel.New(t, func(call fakemodel.Call) fakemodel.Reply {
		if call.Offers("ping") {
			return callsPing(call)
		}
		var body struct{ Tools json.RawMessage }
		if err := json.Unmarshal(call.Body, &body); err != nil {
			t.Error(err)
		}
		sentTokens.Store(int64(len(call.System)+len(body.Tools)+len(call.Last().Text)) / 4)
		return fakemodel.Say("Done.")
	})
	site := rig.NewSite(t, "ai:\n"+plainRoom+"  tools: {commands: {big: {argv: [go], description: "+strings.Repeat("word ", 4000)+"}}}\n  models:\n    "+
		modelEntry("default", "openai", model.URL, "contextTokens: 8000", "maxOutputTokens: 4000", "fallback: small")+"\n    "+
		modelEntry("small", "openai", model.URL, "contextTokens: 4096", "maxOutputTokens: 4000")+"\n")
	site.Write("agents/planner/agent.json", "{}")
	r := site.Run("doctor")
	wantRun(t, r, 1, "FAIL  small: contextTokens is 4096, but planner needs about ", "raise contextTokens or lower maxOutputTokens", " 1 failed")

	wantRun(t, site.Run("chat", "hello"), 0, "Done.")
	estimate, _ := strconv.ParseInt(regexp.MustCompile(`about (\d+)`).FindStringSubmatch(r.Stdout)[1], 10, 64)
	t.Logf("estimate %d, sent %d", estimate, sentTokens.Load())
	if sent := sentTokens.Load(); estimate < sent*3/4 || estimate > sent*5/4 {
		t.Errorf("doctor estimates %d tokens, but the gateway sends %d", estimate, sent)
	}

	site.Write("agents/planner/agent.json", `{"tools": ["big"]}`)
	wantRun(t, site.Run("doctor"), 1, "FAIL  default: contextTokens is 8000", " 2 failed")
	site.Write("agents/planner/agent.json", `{"tools": ["big"], "collaboration": {"authority": {"tools": []}}}`)
	wantRun(t, site.Run("doctor"), 1, " 1 failed")
}
