package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

type evalReport struct {
	Passed  bool
	Stopped string
	Sides   []struct {
		Passes, Runs int
		USD          float64
	}
	Cases []struct {
		Name    string
		Passed  bool
		Results []struct{ Runs []struct{ Failures []string } }
	}
}

func wantExit(t *testing.T, result rig.Result, exit int, output ...string) {
	t.Helper()
	if result.Exit != exit {
		t.Errorf("it exited with %d, want %d:\n%s%s", result.Exit, exit, result.Stdout, result.Stderr)
	}
	wantEach(t, result.Stdout+result.Stderr, output...)
}

func TestEvalTellsAGoodScriptFromABrokenOne(t *testing.T) {
	t.Parallel()
	site := rig.NewSiteOn(t, "", "")
	site.Run("init", "good")
	site.Run("init", "broken")
	site.Write("good/agents/planner/script.yaml", "- reply: It means Not Found.")
	site.Write("broken/agents/planner/script.yaml", "- ask: {agent: builder, question: Well}\n- reply: No idea.")
	site.Write("cases.yaml", "\ufeffcases:\r\n  - name: small\r\n    Say: What is a 404?\r\n"+
		"    expect: {lead: planner, outcome: success, contains: found, maxModelCalls: 1, notAgents: [builder], notTools: [ask]}\r\n")

	wantExit(t, site.Run("eval", "cases.yaml", "-c", "good/venues.yaml", "--runs", "2"), 0, "[2/2] pass small", "passed 2 of 2 runs")
	wantExit(t, site.Run("eval", "cases.yaml", "-c", "good/venues.yaml", "--against", "broken/venues.yaml"), 1, "A: PASSED", "B: PASSED", "1/1", "0/1",
		`B: small: the answer lacks "found"`, "builder got mail", "ask was called", "it made 3 model calls")
	if _, err := os.Stat(filepath.Join(site.Dir, "good", "greenroom.db")); err == nil {
		t.Error("eval made the real database")
	}

	if report := runJSON[evalReport](t, site, "eval", "good/eval.yaml", "-c", "good/venues.yaml"); len(report.Cases) < 20 || report.Sides[0].Runs != len(report.Cases) || report.Passed {
		t.Errorf("init's suite gave %+v", report)
	}

	site.Write("cases.yaml", "cases:\n  - name: a\n    say: Hi\n    expect: {notAgents: [biulder], notTools: [aks], contain: x}\n    workspace: {../x: y}\n  - {name: b, say: Hi}\n")
	wantExit(t, site.Run("eval", "cases.yaml", "-c", "good/venues.yaml"), 1, "cases.yaml:4:", `"builder"?`, `"ask"?`, `"contains"`, "not a path below", "cases.yaml:6:")
	site.Write("broken/agents/planner/script.yaml", "- ask:\n    question: Well?\n    agent: biulder\n- reply: No idea.")
	wantExit(t, site.Run("check", "-c", "broken/venues.yaml"), 1, `script.yaml:3: "biulder" is not an agent`)
}

// The file's platform, GitHub and MCP server have no secrets here, and its commands leave a mark if they run.
func TestEvalReachesNothingOutside(t *testing.T) {
	t.Parallel()
	model := fakemodel.New(t, func(call fakemodel.Call) fakemodel.Reply {
		if results := call.Results(); len(results) > 0 {
			return fakemodel.Say(results[0].Text)
		}
		arguments := map[string]map[string]string{
			"write_file": {"path": "new.txt", "content": "written"}, "read_file": {"path": "old.txt"}, "ask": {"agent": "faraway", "question": "Well?"},
		}
		if tool := rig.MailOf(call); arguments[tool] != nil {
			return fakemodel.Use(fakemodel.Tool(tool, arguments[tool]))
		}
		return fakemodel.Use(fakemodel.Tool(rig.MailOf(call), struct{}{}))
	})
	hub := rig.NewGitHub(t)
	site := rig.NewSiteOn(t, "", "")
	site.Agent("planner", `{"tools": ["*"], "collaboration": {"contacts": ["faraway"]}}`)
	mark := filepath.Join(site.Dir, "mark")
	site.Configure(rig.ModelsYAML(model) + fmt.Sprintf(`  tools:
    workspace: {root: work}
    commands: {deploy: {argv: [touch, %[1]q], confine: false, approval: never}}
    mcp: {docs: {argv: [touch, %[1]q], confine: false}}
  venues:
    - id: room
      conversation: {platform: slack, sceneId: "${CHANNEL}"}
      members: [{agent: planner, botEndpoint: bot}]
      access: {admins: [U0123456789]}
    - id: code
      conversation: {platform: sandbox, sceneId: code}
      members: [{agent: planner}]
      access: {admins: [ann]}
      workspace: {repo: "%[2]s/acme/app.git"}
endpoints: [{name: bot, platform: slack, token: "${TOKEN}", appToken: "${APP_TOKEN}", apiUrl: %[2]q}]
github: {repo: acme/app, token: "${GITHUB_TOKEN}", record: all, apiUrl: %[2]q}
a2a: {mailbox: {remotes: [{agent: faraway, url: %[2]q}]}}
`, mark, hub.URL))
	site.Write("work/old.txt", "real")
	site.Write("documents/old.txt", "copied")
	site.Write("cases.yaml", `cases:
  - {name: withheld, say: deploy, expect: {contains: did not run}}
  - {name: supplied, say: deploy, tools: {deploy: {result: It broke., exitCode: 1}}, expect: {contains: It broke., outcome: Blocked}}
  - {name: mcp, say: docs_search, tools: {docs_search: Page 7}, expect: {contains: Page 7, tools: docs_search}}
  - {name: remote, say: ask, tools: {faraway: Quite well.}, expect: {contains: Quite well., agents: faraway}}
  - {name: empty, say: read_file, expect: {notContains: real}}
  - {name: copied, say: read_file, copy: documents, expect: {contains: copied}}
  - {name: waits, say: write_file, expect: {outcome: Frozen, unchanged: true}}
  - {name: approved, say: [write_file, "!approve"], expect: {outcome: Success, files: {new.txt: written}}}
  - {name: repo, venue: code, say: [write_file, "!approve"], expect: {files: {new.txt: written}}}
  - {name: denied, say: [write_file, "!deny"], expect: {outcome: Blocked, unchanged: true}}
`)
	wantExit(t, site.Run("eval", "cases.yaml"), 0, "passed 10 of 10")
	for _, path := range []string{mark, filepath.Join(site.Dir, "work", "new.txt")} {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("eval made %s", path)
		}
	}
	if requests := hub.Requests(); len(requests) > 0 {
		t.Errorf("eval sent %+v", requests)
	}
}

func TestEvalPlaysConversationsAndAsksAJudge(t *testing.T) {
	t.Parallel()
	model := fakemodel.New(t, func(call fakemodel.Call) fakemodel.Reply {
		switch {
		case call.Mentions(`"claim":"It is kind."`):
			return fakemodel.Say("It would not FAIL anyone.\n**PASS**")
		case call.Mentions(`"claim"`):
			return fakemodel.Say("It is prose.\nFAIL")
		}
		seen := []string{"I saw:"}
		for _, word := range []string{"alpha", "beta", "gamma"} {
			if call.Mentions(word) {
				seen = append(seen, word)
			}
		}
		return fakemodel.Say(strings.Join(seen, " "))
	})
	site := rig.NewSiteOn(t, "", rig.SandboxYAML(model))
	site.Write("cases.yaml", `cases:
  - name: thread
    say: [{user: ann, text: alpha, history: true}, {agent: builder, text: beta, thread: 1}, {text: "@pm Look", thread: 1, files: {a.txt: gamma}}]
    expect: {contains: alpha beta gamma, maxModelCalls: 1, judge: It is kind.}
  - name: correction
    say: ["@pm alpha", {text: "@pm beta", interrupt: true}]
    expect: {contains: alpha beta, outcome: Success}
  - name: reply
    say: ["@builder alpha", {text: beta, replyToAnswer: true}]
    expect: {lead: builder, contains: beta, silent: false}
  - {name: opinion, say: Hi, expect: {judge: It rhymes.}}
`)
	wantExit(t, site.Run("eval", "cases.yaml"), 1, "passed 3 of 4", "thread *", `opinion: model-judged: "It rhymes." is not met: It is prose.`)
}

func TestEvalStopsAtItsCapAndReplaysATrace(t *testing.T) {
	t.Parallel()
	model := fakemodel.New(t, pricedTeam)
	site := rig.NewSite(t, withPrice(rig.SandboxYAML(model)))
	g := site.Serve()
	g.AwaitIdle(g.Say("bob", "@builder Our colour is teal: yes, #1"))
	id := g.AwaitIdle(g.Say("ann", "@pm Plan a login page")).ID
	written := site.Run("trace", id, "--case")
	wantExit(t, written, 0, "user: bob", "agent: builder", "agents: [builder, planner, reviewer]", "maxModelCalls: 5")
	site.Write("cases.yaml", written.Stdout)

	known := model.Count()
	if report := runJSON[evalReport](t, site, "eval", "cases.yaml"); !report.Passed || report.Sides[0].USD != 0.0095 || !model.Calls()[known].Mentions("teal: yes, #1") {
		t.Errorf("the replay gave %+v, from\n%s", report, written.Stdout)
	}
	known = model.Count()
	report := runJSON[evalReport](t, site, "eval", "cases.yaml", "--runs", "100", "--max-usd", "0.1")
	if spent := float64(model.Count()-known) * 0.0019; report.Passed || !strings.Contains(report.Stopped, "cap") || spent > 0.1 || report.Sides[0].Passes == 0 {
		t.Errorf("it spent $%v, and gave %+v", spent, report)
	}
}
