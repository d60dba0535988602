package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakeacp"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestACodingAgentIsAMemberOfTheTeam(t *testing.T) {
	t.Parallel()
	s := newCodingSite(t, codingOptions{}, fakemodel.InOrder(
		shell("echo hello > hello.txt; env; cat ../venues.yaml"),
		fakemodel.Use(rig.Ask("reviewer", "Is it sound?"), rig.Ask("planner", "May I?")),
		fakemodel.Use(fakemodel.Tool("escalate", map[string]string{"reason": "Which colour?"})),
		fakemodel.Say(rig.Draft),
	))
	wantRun(t, s.Run("check"), 0, "as the coding agent coder, on the model fake")
	g := s.Serve()
	id := g.Say("root", "Plan a page")
	s.decide(g, id, "!approve", "echo hello")
	g.AwaitIdle(id)
	g.Say("root", "@planner Blue")
	e := s.wantEnd(g, id, "Success")

	first := s.model.Calls()[0]
	wantPhrases(t, "its prompt", first.Last().Text, "You play builder", "Plan a page", "Please draft it.")
	wantPhrases(t, "its results", s.results(), "No such file", rig.Review, "Refused (contact_not_allowed)", "answered: @planner Blue")
	if first.Model != "fake" || first.MaxTokens != 8192 || s.Read("work/hello.txt") != "hello\n" || e.Budget.Spent.ModelCalls != 9 || countEvents(e, "outside_started") != 1 {
		t.Errorf("it called %s for %d tokens, and the work cost %+v", first.Model, first.MaxTokens, e.Budget.Spent)
	}
	wantNoKey(t, s)
	wantPhrases(t, "the trace", s.Run("trace", id).Stdout, "builder needs approval for a permission", "4 model calls, 4,400 tokens")

	if conn, err := net.Dial("tcp", regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(s.results())); err == nil {
		conn.Close()
		t.Error("its address outlives its turn")
	}
}

func TestACodingAgentKeepsToItsBudgetAndTheLimits(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		codingOptions
		calls int
	}{
		"calls":       {codingOptions{budget: `"modelCalls": 3`}, 3},
		"daily limit": {codingOptions{venue: []string{"limits: {tokensPerDay: 8800}"}}, 8},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			again := unasked("true")
			again.Text = "So far, so good."
			s := newCodingSite(t, c.codingOptions, fakemodel.InOrder(again))
			g := s.Serve()
			if e := s.wantEnd(g, g.Say("root", "@builder Go on for ever"), "Exhausted"); s.model.Count() != c.calls || e.Budget.Spent.Tokens != int64(c.calls)*1100 {
				t.Errorf("%d calls reached the model, and %+v was charged", s.model.Count(), e.Budget.Spent)
			}
			s.wantPostedOnce(g, again.Text)
		})
	}
}

func TestAGuestsRequestIsApprovedFirstAndMayNotWrite(t *testing.T) {
	t.Parallel()
	s := newCodingSite(t, codingOptions{venue: []string{"access: {admins: [root], tools: {everyone: [read_file]}}"}},
		fakemodel.InOrder(unasked("cat notes.md; echo changed > notes.md"), shell("rm notes.md"), fakemodel.Say("I could only read.")))
	g := s.Serve()
	denied := g.Say("bob", "@builder Tidy up")
	s.decide(g, denied, "!deny", "may read the workspace")
	if s.wantEnd(g, denied, "Blocked"); s.model.Count() != 0 {
		t.Error("it started without approval")
	}

	id := g.Say("ann", "@builder Tidy up")
	s.decide(g, id, "!approve")
	s.decide(g, id, "!deny", "rm notes.md")
	s.wantEnd(g, id, "Blocked")
	wantPhrases(t, "its results", s.results(), "notes", "Read-only file system", "not run: rejected")
	if s.Read("work/notes.md") != "notes" {
		t.Error("it changed the workspace")
	}
}

func TestOnlyAdminsReachACodingAgentThatIsNotMetered(t *testing.T) {
	t.Parallel()
	s := newCodingSite(t, codingOptions{entry: fmt.Sprintf(`metered: false, env: {OPENAI_BASE_URL: "MODEL_URL", OPENAI_API_KEY: %s}`, fakemodel.Key)},
		fakemodel.InOrder(fakemodel.Say(rig.Draft)))
	wantRun(t, s.Run("check"), 1, "(coder)", "set http.token")
	const token = "routes-51c0e7a2"
	s.Write("venues.yaml", s.Read("venues.yaml")+"http: {token: "+token+"}\n")
	g := s.Serve()
	g.Token = token
	if s.wantEnd(g, g.Say("ann", "@builder Draft it"), "Blocked"); s.model.Count() != 0 {
		t.Error("it ran for someone who is no admin")
	}
	id := g.Say("root", "@builder Draft it")
	s.wantEnd(g, id, "Success")
	wantPhrases(t, "the trace", s.Run("trace", id).Stdout, "cost unknown")
}

// heldAt plays replies in order, but holds the call with that number until release is closed or its client is gone.
func heldAt(number int, replies ...fakemodel.Reply) (play func(fakemodel.Call) fakemodel.Reply, held, release chan struct{}) {
	held, release = make(chan struct{}), make(chan struct{})
	next := fakemodel.InOrder(replies...)
	var calls atomic.Int64
	return func(call fakemodel.Call) fakemodel.Reply {
		reply := next(call)
		if calls.Add(1) == int64(number) {
			close(held)
			select {
			case <-release:
			case <-call.Context.Done():
			}
		}
		return reply
	}, held, release
}

func TestACodingAgentIsToldOfACrash(t *testing.T) {
	t.Parallel()
	for name, keepsHome := range map[string]bool{"its session is loaded": true, "its session is gone": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			first := unasked("echo once >> log.txt")
			first.Text = "First, the log."
			play, held, _ := heldAt(2, first, fakemodel.Say("Lost."), fakemodel.Say(rig.Draft))
			s := newCodingSite(t, codingOptions{}, play)
			g := s.Serve()
			id := g.Say("root", "@builder Draft it")
			awaitOrEnd(t, g, id, held)
			if g.Kill(); !keepsHome && os.RemoveAll(filepath.Join(s.Dir, ".cache")) != nil {
				t.Fatal("its home cannot be removed")
			}
			g = s.Serve()
			s.wantEnd(g, id, "Success")
			last, posts := s.model.Calls()[2], g.Posts(rig.Room, 1)
			wantPhrases(t, "its prompt", last.Last().Text, "Draft it", "You were interrupted")
			if last.Mentions(first.Text) != keepsHome || !last.Mentions("You play builder") || posts[len(posts)-1].Text != rig.Draft || s.Read("work/log.txt") != "once\n" {
				t.Errorf("it was given %+v, and the posts are %+v", last.Messages, posts)
			}
			s.wantPostedOnce(g, rig.Draft)
		})
	}
}

func TestACorrectionReachesACodingAgent(t *testing.T) {
	t.Parallel()
	for name, first := range map[string]fakemodel.Reply{"before a call": unasked("true"), "before a permission": shell("touch red"), "before its reply": fakemodel.Say("It is red.")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			play, held, release := heldAt(1, first, fakemodel.Say("It is blue."))
			s := newCodingSite(t, codingOptions{}, play)
			g := s.Serve()
			id := g.Say("root", "@builder Paint it")
			awaitOrEnd(t, g, id, held)
			g.Say("root", "@builder make it blue")
			close(release)
			s.wantEnd(g, id, "Success")
			wantPhrases(t, "its next prompt", s.model.Calls()[1].Last().Text, "make it blue")
			if s.wantPostedOnce(g, "It is "); s.model.Count() != 2 {
				t.Errorf("it made %d calls", s.model.Count())
			}
		})
	}
}

func TestAWaitingCodingAgentGivesUpItsProcess(t *testing.T) {
	t.Parallel()
	s := newCodingSite(t, codingOptions{entry: "concurrency: 1, waitTimeout: 500ms,", venue: []string{"access: {admins: [root], allow: [ann]}"}},
		func(call fakemodel.Call) fakemodel.Reply {
			if call.Mentions("the other one") && !call.Mentions("Write it") || call.Last().Role == "tool" {
				return fakemodel.Say(rig.Draft)
			}
			return shell("echo once >> log.txt")
		})
	g := s.Serve()
	id := g.Send(rig.Room, rig.Input{User: "root", Text: "@builder Write it", ThreadID: "one"}).Engagements[0]
	approval := g.AwaitIdle(id).Questions[0].ID
	s.wantEnd(g, g.Send(rig.Room, rig.Input{User: "ann", Text: "@builder Do the other one", ThreadID: "two"}).Engagements[0], "Success")
	g.Send(rig.Room, rig.Input{User: "root", Text: "!approve " + approval, ThreadID: "one"})
	e := s.wantEnd(g, id, "Success")
	if s.Read("work/log.txt") != "once\n" || countEvents(e, "question_opened") != 1 || countEvents(e, "outside_started") != 2 {
		t.Error(s.Run("trace", id).Stdout)
	}
}

func TestStopAndTimeEndACodingAgentAndItsChildren(t *testing.T) {
	t.Parallel()
	for outcome, budget := range map[string]string{"Blocked": "", "Exhausted": `"wallMs": 3000`} {
		t.Run(outcome, func(t *testing.T) {
			t.Parallel()
			s := newCodingSite(t, codingOptions{budget: budget}, fakemodel.InOrder(unasked("(setsid sleep 600 > pipe 2>&1 &); sleep 600")))
			pipe := filepath.Join(s.Dir, "work", "pipe")
			if err := exec.Command("mkfifo", pipe).Run(); err != nil {
				t.Fatal(err)
			}
			opened, closed := make(chan struct{}), make(chan struct{})
			go func() {
				defer close(closed)
				if file, err := os.Open(pipe); err == nil {
					defer file.Close()
					close(opened)
					_, _ = io.Copy(io.Discard, file) // It ends when the child does.
				}
			}()
			g := s.Serve()
			id := g.Say("root", "@builder Sleep")
			if awaitOrEnd(t, g, id, opened); budget == "" {
				g.Send(rig.Room, rig.Input{User: "root", Text: "!stop"})
			}
			s.wantEnd(g, id, outcome)
			select {
			case <-closed:
			case <-time.After(rig.Timeout):
				t.Error("its child lives on")
			}
		})
	}
}

func TestABrokenCodingAgentEndsItsTurnWithTheCause(t *testing.T) {
	t.Parallel()
	for cause, o := range map[string]codingOptions{
		"ended (exit status 3), having said: Error: no licence": {argv: []string{"sh", "-c", "echo Error: no licence >&2; exit 3"}},
		`not the Agent Client Protocol: "Welcome!"`:             {argv: []string{"sh", "-c", "echo Welcome!; exec sleep 600"}},
		"printed nothing for 1s":                                {argv: []string{"sleep", "600"}, entry: "idleTimeout: 1s,"},
		"could not start: executable file not found":            {argv: []string{"no-such-agent"}},
		"the model's server refused the apiKey":                 {},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			s := newCodingSite(t, o, fakemodel.InOrder(fakemodel.Reply{Status: 401, Text: "Wrong key " + fakemodel.Key}))
			g := s.Serve()
			id := g.Say("root", "@builder Draft it")
			s.wantEnd(g, id, "Blocked")
			wantPhrases(t, "the trace", strings.Join(strings.Fields(strings.NewReplacer("│", "", "|", "", "> ", "").Replace(s.Run("trace", id).Stdout)), " "), cause)
		})
	}
}

func TestDoctorStartsACodingAgent(t *testing.T) {
	t.Parallel()
	s := newCodingSite(t, codingOptions{}, fakemodel.InOrder(fakemodel.Use(fakemodel.Tool("ping", struct{}{}))))
	s.Write("venues.yaml", strings.Replace(s.Read("venues.yaml"), "    coder:", "    absent: {api: acp, argv: [bin/opencode, acp], via: its-model}\n    coder:", 1))
	wantRun(t, s.Run("doctor"), 1, "ok    coder: fakeacp 1.0 opened a session, confined, with no network", "is not installed", "npm install -g opencode-ai")
}

func TestInitWritesACodingAgent(t *testing.T) {
	t.Parallel()
	for builder, want := range map[string]string{"claude": "on the model claude-", "codex": "on the model gpt-", "opencode": "on the model gpt-", "gemini": "not metered"} {
		s := rig.NewSite(t, "")
		s.Env = []string{"ANTHROPIC_API_KEY=key-1f6a9c03", "OPENAI_API_KEY=key-1f6a9c03", "GEMINI_API_KEY=key-1f6a9c03", "GREENROOM_TOKEN=routes-51c0e7a2"}
		wantRun(t, s.Run("init", "team", "--builder", builder), 0, "npm install -g ")
		checked := s.Run("check", "-c", "team/venues.yaml")
		if wantRun(t, checked, 0, "as the coding agent "+builder+", "+want); checked.Stderr != "" {
			t.Error(checked.Stderr)
		}
		wantPhrases(t, "the builder", s.Read("team/agents/builder/agent.json"), `"tokens": 6000000`)
	}
	both := rig.NewSite(t, "")
	both.Env = []string{"ANTHROPIC_API_KEY=key-1f6a9c03", "GITHUB_TOKEN=key-7b2e4d19"}
	wantRun(t, both.Run("init", "team", "--builder", "claude", "--repo", "acme/shop"), 0)
	wantRun(t, both.Run("check", "-c", "team/venues.yaml"), 0, "as the coding agent claude")
	wantRun(t, rig.NewSite(t, "").Run("init", "team", "--builder", "vim"), 2, "claude, codex, gemini, opencode")
}

func TestMistakesInACodingAgentsEntry(t *testing.T) {
	t.Parallel()
	for entry, want := range map[string]string{
		"{api: acp, argv: [x]}":                                "needs via: NAME",
		"{api: acp, argv: [x], metered: true}":                 "needs via: NAME",
		"{api: acp, via: default}":                             "argv: is required",
		"{api: acp, argv: [x], via: default, metered: false}":  "keep one of them",
		"{api: acp, argv: [x], via: coder}":                    "has api: acp",
		"{api: acp, argv: [x], via: default, apiKey: k}":       "does not go with api: acp",
		"{model: m, baseUrl: 'http://127.0.0.1:1', argv: [x]}": "goes with api: acp",
		"{api: acp, argv: [claude-agent-acp], via: default}":   "needs a via with api: anthropic",
	} {
		venues := strings.Replace(rig.SandboxYAML(fakemodel.New(t, rig.Standard)), "  venues:", "    coder: "+entry+"\n  venues:", 1)
		wantRun(t, rig.NewSite(t, venues).Run("check"), 1, want)
	}
}

func TestACodingAgentOpensAPullRequest(t *testing.T) {
	t.Parallel()
	fixAndPublish(t, codingOptions{}, "", func(command string) fakemodel.ToolCall { return shell(command).ToolCalls[0] })
}

func TestTheStatusShowsACodingAgentsPlanAndWhoWaits(t *testing.T) {
	t.Parallel()
	s := newCodingSite(t, codingOptions{entry: "concurrency: 1,"}, fakemodel.InOrder(
		fakemodel.Use(fakemodel.Tool(fakeacp.Plan, map[string]any{"steps": []string{"Read the code"}})), unasked("sleep 600")))
	g := s.Serve()
	g.Send(rig.Room, rig.Input{User: "root", Text: "@builder Start", ThreadID: "one"})
	g.AwaitLive(rig.Room, "is working: sleep 600\n\n☐ Read the code")
	g.Send(rig.Room, rig.Input{User: "root", Text: "@builder And this", ThreadID: "two"})
	g.AwaitLive(rig.Room, "is waiting for its turn to start")
	g.Kill()
}
