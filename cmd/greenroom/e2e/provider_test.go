package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/adaptertest/npmtest"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// modelEntry is an entry of ai.models.
func modelEntry(name, api, url string, settings ...string) string {
	return fmt.Sprintf("%s: {api: %s, baseUrl: %q, apiKey: %q, %s}", name, api, url, fakemodel.Key, strings.Join(append(settings, "model: fake"), ", "))
}

// teamOnModels is rig.SandboxYAML with other models.
func teamOnModels(entries ...string) string {
	return "ai:\n  models: {" + strings.Join(entries, ", ") + `}
  venues:
    - id: room
      conversation: {platform: sandbox, sceneId: room}
      members: [{agent: planner}, {agent: builder}, {agent: reviewer}]
`
}

const signedThought = `[{"type":"thinking","thinking":"A private thought","signature":"c2lnbmVk"},{"type":"redacted_thinking","data":"aGlkZGVu"}]`

func TestThinkingGoesBackAfterARestart(t *testing.T) {
	t.Parallel()
	question := useTool("escalate", "reason", "Which one?")
	question.Opaque = signedThought
	model := fakemodel.New(t, toolPlan{"planner": {question, {Text: "That one.", Opaque: signedThought}}}.respond)
	site := rig.NewSite(t, teamOnModels(modelEntry("default", "anthropic", model.URL)))
	g := site.Serve()
	id := g.AwaitIdle(g.Say("ann", "Choose")).ID
	g.Kill()

	g = site.Serve()
	g.Say("ann", "@planner the first")
	if e := g.AwaitIdle(id); e.Outcome != "Success" || model.Count() != 2 {
		t.Fatalf("ended as %s %s, after %d calls", e.State, e.Outcome, model.Count())
	}
	call := model.Calls()[1]
	if got := call.Messages[1].Opaque; got != signedThought || strings.Count(string(call.Body), `"cache_control"`) != 2 {
		t.Errorf("the second call was %s", call.Body)
	}
	if shown := fmt.Sprint(g.Posts(rig.Room, 2), site.Run("trace", id, "--github").Stdout); strings.Contains(shown, "private thought") {
		t.Errorf("thinking was shown: %s", shown)
	}
}

func TestAFallbackTakesOverInMidTurn(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ first, second, opaque string }{
		{"anthropic", "openai", signedThought},
		{"openai", "anthropic", `{"reasoning_content":"A private thought"}`},
	} {
		t.Run(c.first+" to "+c.second, func(t *testing.T) {
			t.Parallel()
			ask := fakemodel.Use(rig.Ask("builder", "Please draft it."))
			ask.Opaque = c.opaque
			first := fakemodel.New(t, fakemodel.InOrder(ask, fakemodel.Reply{Status: http.StatusServiceUnavailable, RetryAfter: "0"}))
			second := fakemodel.New(t, rig.Standard)
			g := rig.NewSite(t, teamOnModels(modelEntry("default", c.first, first.URL, "fallback: spare"), modelEntry("spare", c.second, second.URL))).Serve()

			e := g.AwaitIdle(g.Say("ann", "Plan it"))
			if answer := g.Posts(rig.Room, 5)[4].Text; e.Outcome != "Success" || answer != rig.Answer || e.Budget.Spent.ModelCalls != 5 || second.Count() != 4 {
				t.Errorf("ended as %s with %q, after %d calls, %d of them to the fallback", e.Outcome, answer, e.Budget.Spent.ModelCalls, second.Count())
			}
			g.AwaitLog("its fallback is asked", 4)
			for _, call := range second.Calls() {
				if string(call.API) != c.second || strings.Contains(string(call.Body), "private thought") {
					t.Errorf("the fallback got %s", call.Body)
				}
			}
		})
	}
}

func TestAnOverflowIsTrimmedAndRetriedOnce(t *testing.T) {
	t.Parallel()
	read, overflow := useTool("read_file", "path", "long.txt"), fakemodel.Reply{Status: http.StatusBadRequest, Text: "prompt is too long: 9 tokens > 8 maximum"}
	for outcome, retry := range map[string]fakemodel.Reply{"Success": fakemodel.Say("Read."), "Blocked": overflow} {
		t.Run(outcome, func(t *testing.T) {
			t.Parallel()
			model := fakemodel.New(t, fakemodel.InOrder(read, read, overflow, retry))
			site := rig.NewSite(t, teamOnModels(modelEntry("default", "anthropic", model.URL))+"  tools: {"+openWorkspace+"}\n")
			site.Write("work/long.txt", strings.Repeat("word ", 8000))
			g := site.Serve()

			e, calls := g.AwaitIdle(g.Say("ann", "Read it twice")), model.Calls()
			if e.Outcome != outcome || len(calls) != 4 {
				t.Fatalf("ended as %s, after %d calls", e.Outcome, len(calls))
			}
			if before, after := len(fmt.Sprint(calls[2].Messages)), len(fmt.Sprint(calls[3].Messages)); after > before*6/10 || !calls[3].Mentions("Read it twice") {
				t.Errorf("a transcript of %d bytes became one of %d", before, after)
			}
		})
	}
}

func TestAProvidersRefusalIsCharged(t *testing.T) {
	t.Parallel()
	model := fakemodel.New(t, fakemodel.InOrder(fakemodel.Reply{Finish: "refusal", Usage: agents.Usage{InputTokens: 3000, OutputTokens: 700}}))
	g := rig.NewSite(t, teamOnModels(modelEntry("default", "anthropic", model.URL))).Serve()
	if e := g.AwaitIdle(g.Say("ann", "Plan it")); e.Outcome != "Blocked" || e.Budget.Spent.Tokens != 3700 {
		t.Errorf("ended as %s, after %d tokens", e.Outcome, e.Budget.Spent.Tokens)
	}
}

func TestATeamRunsOnAimocksAnthropicAPI(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t, "")
	site.Write("fixtures.json", `{"fixtures": [
  {"match": {"toolCallId": "c00000002"}, "response": {"content": "Written."}},
  {"match": {"toolCallId": "c00000001"}, "response": {"reasoning": "A private thought", "content": "It is built."}},
  {"match": {"userMessage": "Write the page"}, "response": {"toolCalls": [{"name": "write_file", "arguments": {"path": "page.txt", "content": "Hello"}}]}},
  {"match": {"userMessage": "Build a page"},
   "response": {"reasoning": "Who builds?", "toolCalls": [{"name": "ask", "arguments": {"agent": "builder", "question": "Write the page"}}]}}
]}`)
	url := npmtest.Serve(t, "llmock", "-h", "127.0.0.1", "-p", npmtest.Port, "-f", filepath.Join(site.Dir, "fixtures.json"), "--strict")
	site.Configure(teamOnModels(modelEntry("default", "anthropic", url)) + "  tools: {" + openWorkspace + "}\n")
	g := site.Serve()

	if e := g.AwaitIdle(g.Say("ann", "Build a page")); e.Outcome != "Success" || e.Budget.Spent.ModelCalls != 4 {
		t.Fatalf("ended as %s after %d calls: %+v", e.Outcome, e.Budget.Spent.ModelCalls, g.Posts(rig.Room, 1))
	}
	if answer := g.Posts(rig.Room, 3)[2].Text; answer != "It is built." {
		t.Errorf("the answer is %q", answer)
	}
	workshop{Site: site, t: t}.wantFile("work/page.txt", "Hello")
}
