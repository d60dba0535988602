package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/adaptertest/npmtest"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// exampleLobby has the repository's example file, as venues.yaml, and its team.
func exampleLobby(t *testing.T) *lobby {
	t.Helper()
	l := planLobby(t, rig.Standard)
	example, err := os.ReadFile(filepath.Join(rig.Root(), "venues.example.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	l.site.Configure(strings.Replace(string(example), "agentsDir: agents", "agentsDir: team", 1))
	if err := os.CopyFS(filepath.Join(l.site.Dir, "team"), os.DirFS(filepath.Join(rig.Root(), "agents"))); err != nil {
		t.Fatal(err)
	}
	return l
}

// run runs a command, which must exit so.
func (l *lobby) run(exit int, args ...string) rig.Result {
	l.t.Helper()
	r := l.site.Run(args...)
	if r.Exit != exit {
		l.t.Errorf("greenroom %q exited with %d, want %d:\n%s%s", args, r.Exit, exit, r.Stdout, r.Stderr)
	}
	return r
}

func TestTheExampleThroughChatAndTrace(t *testing.T) {
	t.Parallel()
	l := exampleLobby(t)
	l.expect("check", l.run(0, "check").Stdout, "venues.yaml is valid", "builder speaks through builder-bot, with a script")
	l.expect("the list at first", l.run(0, "trace", "--engagements", "--list").Stdout, "No engagements yet")
	l.expect("the graph at first", l.run(1, "trace", "--engagements").Stderr, "no engagements yet")

	chat := l.run(0, "chat", "Plan a login page")
	l.equal("the speakers", strings.Join(regexp.MustCompile(`(?m)^\S.*`).FindAllString(chat.Stdout, -1), ", "),
		"planner (planner-bot), builder (builder-bot), planner (planner-bot), reviewer (reviewer-bot), planner (planner-bot)")
	l.expect("chat", chat.Stdout, "Here is what the team has for: Plan a login page", "not: \x1b")
	l.equal("chat's remarks", chat.Stderr, "A script stands in for the model. For real answers, pass --model or set ai.models.\n")

	var e rig.Engagement
	if err := json.Unmarshal([]byte(l.run(0, "trace", "--engagements", "--json").Stdout), &e); err != nil {
		t.Fatal(err)
	}
	var mail []string
	for _, m := range e.Mail {
		mail = append(mail, m.Kind+" "+m.From+">"+m.To)
	}
	l.expect("the mail", strings.Join(mail, ", "),
		"human human>planner, ask planner>builder, result builder>planner, ask planner>reviewer, result reviewer>planner")
	l.equal("the engagement", e.Venue+" "+e.Principal+" "+e.Lead+" "+e.State+" "+e.Outcome, "product-room operator planner closed Success")

	l.expect("the list", l.run(0, "trace", "--engagements", "--list").Stdout, e.ID[:8], "Success", "Plan a login page")
	l.expect("the graph", l.run(0, "trace", "--engagements").Stdout, "├─ planner asks builder", "reviewer answers", "A script stood in", "not: Hops")
	l.expect("the details", l.run(0, "trace", strings.ToUpper(e.ID[:3])).Stdout, "Hops", "Blackboard", "Guard blocks", "Budget")
	l.expect("the diagram", l.run(0, "trace", e.ID, "--mermaid").Stdout, "sequenceDiagram", "as reviewer")
	issue := l.run(0, "trace", e.ID, "--github").Stdout
	l.expect("the issue", issue, "Title:  Plan a login page", "`planner` asks `builder`")

	body := regexp.MustCompile(`<!--[^─]*`).FindString(issue)
	l.site.Write("issue.md", "\uFEFF"+strings.ReplaceAll(body, "\n", "\r\n"))
	l.expect("envelope check", l.run(0, "envelope", "check", "issue.md").Stdout, "A valid handoff")
	l.equal("from standard input", l.site.RunWithInput(body, "envelope", "check").Exit, 0)
	wrong := l.site.RunWithInput(strings.Replace(body, "kind=handoff", "kind=gossip", 1), "envelope", "check")
	l.equal("a wrong message's exit", wrong.Exit, 1)
	l.expect("a wrong message", wrong.Stderr, "gossip")
}

func TestTraceAndChatBesideARunningGateway(t *testing.T) {
	t.Parallel()
	l := openLobby(t, "limits: {messagesPerMinute: 0}")
	id, call := l.as("ann").start("ask builder hold"), l.held()
	l.expect("the graph", l.run(0, "trace", "--engagements").Stdout, "builder is thinking")
	l.expect("a second gateway", l.run(1, "chat", "hello").Stderr, "--url")
	l.equal("chat --url", l.run(0, "chat", "--url", l.URL, "--user", "bob", "@reviewer", "hello").Stdout,
		"reviewer (reviewer-bot)\n  reviewer heard: @reviewer hello\n\n")
	call.release()
	l.AwaitIdle(id)

	var fromRoute, fromTrace any
	l.Get("/api/engagements/"+id, &fromRoute)
	if err := json.Unmarshal([]byte(l.run(0, "trace", id, "--json").Stdout), &fromTrace); err != nil {
		t.Fatal(err)
	}
	route, _ := json.Marshal(fromRoute)
	trace, _ := json.Marshal(fromTrace)
	l.equal("trace --json, against the route", string(trace), string(route))

	// Ids begin with one of 32 characters.
	seen := map[byte]bool{}
	for ; !seen[id[0]]; id = l.as("ann").request("again").ID {
		seen[id[0]] = true
	}
	l.expect("a shared prefix", l.run(1, "trace", id[:1]).Stderr, "more than one engagement", id)
	l.equal("lines of --limit 1", strings.Count(l.run(0, "trace", "--engagements", "--list", "--limit", "1").Stdout, "\n"), 2)

	l.site.Configure(`http: {token: "${UNSET}"}`)
	l.expect("--url, beside a file that does not load", l.run(0, "chat", "--url", l.URL, "!agents").Stdout, "The team here")
}

func TestChatSaysHowTheWorkEnded(t *testing.T) {
	t.Parallel()
	l := planLobby(t, nil, "unaddressed: ignore")
	l.expect("a message for nobody", l.run(1, "chat", "hello").Stderr, "nobody took that message (rule unaddressed)")
	failed := l.run(1, "chat", "@pm fail")
	l.expect("a failure", failed.Stdout+failed.Stderr, "planner could not answer", "ended as Blocked")
	l.expect("a question", l.run(0, "chat", "@pm escalate Which colour?").Stdout, "**Question:** Which colour?")
	l.expect("its answer", l.run(0, "chat", "@pm blue").Stdout, "operator answered: @pm blue", "not: Which colour?")
	l.run(0, "chat", "@pm escalate Sure?")
	l.expect("a stop", l.run(0, "chat", "@pm !stop").Stdout, "operator stopped this request")
	l.expect("a model's control characters", l.run(0, "chat", "@pm \x1b[2J\u202eclear").Stdout, "[2Jclear", "not: \x1b")
	l.expect("a message that is too long", l.run(1, "chat", strings.Repeat("x", 64<<10+1)).Stderr, "64 KiB")
	l.expect("a wrong venue", l.run(1, "chat", "--venue", "hall", "hello").Stderr, `"hall"; choose from room`)
}

func TestChatReadsAScriptsLinesInTurnAndFollowsItsThread(t *testing.T) {
	t.Parallel()
	l := planLobby(t, nil, "replyIn: thread")
	r := l.site.RunWithInput("\uFEFFescalate Which colour?\r\n\r\nblue\r\n!why", "chat")
	l.equal("the exit", r.Exit, 0)
	l.expect("the room", r.Stdout, "address `@planner`.\n\nplanner (planner-bot)\n  planner heard: operator answered: blue\n", "was waiting for the sender")

	_, thread, _ := strings.Cut(l.run(0, "chat", "escalate Sure?").Stderr, "--thread ")
	l.expect("an answer with --thread", l.run(0, "chat", "--thread", strings.TrimSpace(thread), "yes").Stdout, "operator answered: yes")
}

func TestTheModelFlagReadsEachEcosystemsVariables(t *testing.T) {
	t.Parallel()
	answer := fakemodel.InOrder(fakemodel.Say("A real answer."))
	keyed, keyless := fakemodel.New(t, answer), fakemodel.New(t, answer, fakemodel.Keyless)
	l := exampleLobby(t)
	for _, c := range []struct {
		flag   string
		server *fakemodel.Server
		api    fakemodel.API
		env    []string
	}{
		{"openai:gpt", keyed, fakemodel.OpenAI, []string{"OPENAI_BASE_URL=" + keyed.URL, "OPENAI_API_KEY=" + fakemodel.Key}},
		{"anthropic:claude", keyed, fakemodel.Anthropic, []string{"ANTHROPIC_BASE_URL=" + strings.TrimSuffix(keyed.URL, "/v1"), "ANTHROPIC_API_KEY=" + fakemodel.Key}},
		{"ollama:qwen3:8b", keyless, fakemodel.Ollama, []string{"OLLAMA_HOST=" + strings.TrimSuffix(strings.TrimPrefix(keyless.URL, "http://"), "/v1")}},
	} {
		l.site.Env = c.env
		r := l.run(0, "chat", "--model", c.flag, "Plan a page")
		l.equal(c.flag, r.Stdout+r.Stderr, "planner (planner-bot)\n  A real answer.\n\n")
		last := c.server.Calls()[c.server.Count()-1]
		_, name, _ := strings.Cut(c.flag, ":")
		l.equal("the call", string(last.API)+" "+last.Model, string(c.api)+" "+name)
	}
	l.site.Env = nil
	l.expect("with no key", l.run(1, "check", "--model", "openai:gpt").Stderr, "OPENAI_API_KEY")
}

func TestChatAgainstAimock(t *testing.T) {
	t.Parallel()
	l := exampleLobby(t)
	l.site.Write("fixtures.json", `{"fixtures": [
	  {"match": {"toolCallId": "c00000002"}, "response": {"content": "Here is the plan."}},
	  {"match": {"toolCallId": "c00000001"}, "response": {"toolCalls": [{"name": "ask", "arguments": {"agent": "reviewer", "question": "Review it"}}]}},
	  {"match": {"userMessage": "Draft it"}, "response": {"content": "A draft."}},
	  {"match": {"userMessage": "Review it"}, "response": {"content": "It is sound."}},
	  {"match": {"userMessage": "login"}, "response": {"toolCalls": [{"name": "ask", "arguments": {"agent": "builder", "question": "Draft it"}}]}}
	]}`)
	url := npmtest.Serve(t, "llmock", "-h", "127.0.0.1", "-p", npmtest.Port, "-f", filepath.Join(l.site.Dir, "fixtures.json"), "--strict")
	l.site.Env = []string{"OPENAI_BASE_URL=" + url + "/v1", "OPENAI_API_KEY=any-key-will-do"}
	l.expect("the room", l.run(0, "chat", "--model", "openai:gpt", "Plan a login page").Stdout,
		"builder (builder-bot)\n  **To planner:** A draft.", "reviewer (reviewer-bot)\n  **To planner:** It is sound.", "Here is the plan.")
}

func TestAWrongCallExitsWithTwo(t *testing.T) {
	t.Parallel()
	l := planLobby(t, nil)
	for _, args := range [][]string{
		{"frobnicate"},
		{"serve", "--frobnicate"},
		{"check", "extra"},
		{"check", "--log-format", "xml"},
		{"version", "extra"},
		{"envelope"},
		{"envelope", "check", "a", "b"},
		{"trace"},
		{"trace", "abc", "--list"},
		{"trace", "abc", "--json", "--mermaid"},
		{"trace", "--engagements", "--list", "--limit", "0"},
		{"chat", " "},
		{"chat", "--user", "", "hello"},
		{"chat", "--url", "nowhere", "hello"},
		{"chat", "--url", l.model.URL, "--model", "openai:gpt", "hello"},
	} {
		r := l.run(2, args...)
		l.equal("standard output", r.Stdout, "")
		l.expect(strings.Join(args, " "), r.Stderr, "--help")
	}
	l.expect("version", l.run(0, "version", "-c", "absent.yaml").Stdout, "greenroom ", "go1.")
	l.expect("an absent file", l.run(1, "check", "-c", "absent.yaml").Stderr, "absent.yaml")
	l.expect("an absent message", l.run(1, "envelope", "check", "absent.md").Stderr, "absent.md")
}

func TestAWrongFileNamesEveryFailure(t *testing.T) {
	t.Parallel()
	l := planLobby(t, nil)
	l.site.Configure(`http: {token: "${UNSET_TOKEN}"}
ai:
  venues:
    - id: room
      conversation: {platform: sandbox, sceneId: room}
      visibilty: summary
      entry: planer
      unaddressed: sometimes
      members: [{agent: planner}, {agent: designer}]
`)
	for _, args := range [][]string{{"check"}, {"serve", "--listen", "127.0.0.1:0"}, {"chat", "hello"}} {
		r := l.run(1, args...)
		l.equal("standard output", r.Stdout, "")
		for _, failure := range []string{`1:.*UNSET_TOKEN`, `6:.*"visibility"`, `7:.*planer`, `8:.*sometimes`, `9:.*designer`} {
			if !regexp.MustCompile(`(?m)^venues.yaml:` + failure).MatchString(r.Stderr) {
				t.Errorf("%s names no %s:\n%s", args[0], failure, r.Stderr)
			}
		}
	}
	if logged := l.run(1, "check", "--log-format", "json").Stderr; !json.Valid([]byte(logged)) {
		t.Errorf("not JSON: %s", logged)
	}
	l.site.Configure(strings.Repeat("# padding\n", 4<<20/10+1))
	l.expect("a file past the limit", l.run(1, "check").Stderr, "4 MiB")
}

func TestRegressionIDsKeepTheirDigitsAndACommentSignIsNamed(t *testing.T) {
	t.Parallel()
	l := planLobby(t, nil).reconfigure("sceneId: room", "sceneId: 1234567890123456789, threadId: 1712345678.000200")
	l.expect("check --json", l.run(0, "check", "--json").Stdout,
		`"sceneId": "1234567890123456789"`, `"threadId": "1712345678.000200"`, `"historyTokens": 2000`, "not: "+fakemodel.Key)
	l.reconfigure(" {platform: sandbox, sceneId: room}", "\n        platform: sandbox\n        sceneId: #general")
	l.expect("check", l.run(1, "check").Stderr, "venues.yaml:8:", `"#" starts a comment`)
}
