package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// realAgent is a coding agent from npm. It runs confined, and reaches only the gateway.
type realAgent struct {
	name string
	// program is below node_modules.
	program string
	args    []string
	api     fakemodel.API
	shell   func(command string) fakemodel.ToolCall
	// prefix begins its names for the team's tools.
	prefix string
}

var realAgents = []realAgent{
	{"claude", ".bin/claude-agent-acp", nil, fakemodel.Anthropic, func(command string) fakemodel.ToolCall {
		return fakemodel.Tool("Bash", map[string]string{"command": command})
	}, "mcp__greenroom__"},
	{"codex", ".bin/codex-acp", nil, fakemodel.Responses, func(command string) fakemodel.ToolCall {
		return fakemodel.Tool("exec_command", map[string]string{"cmd": command, "sandbox_permissions": "require_escalated", "justification": "To write"})
	}, "mcp__greenroom."},
	{"opencode", "opencode-linux-x64/bin/opencode", []string{"acp"}, fakemodel.OpenAI, func(command string) fakemodel.ToolCall {
		return fakemodel.Tool("bash", map[string]string{"command": command, "description": "To write"})
	}, "greenroom_"},
}

// forRealAgents runs a test with each agent that GREENROOM_TEST_AGENTS has, one at a time.
func forRealAgents(t *testing.T, test func(*testing.T, realAgent, codingOptions)) {
	dir := os.Getenv("GREENROOM_TEST_AGENTS")
	if dir == "" {
		t.Skip("set GREENROOM_TEST_AGENTS to the folder where npm installed the coding agents")
	}
	ran := 0
	for _, a := range realAgents {
		program := filepath.Join(dir, "node_modules", a.program)
		if _, err := os.Stat(program); err == nil {
			ran++
			t.Run(a.name, func(t *testing.T) { test(t, a, codingOptions{argv: append([]string{program}, a.args...), api: a.api}) })
		}
	}
	if ran < 2 {
		t.Errorf("%s has %d of the coding agents, want at least two", dir, ran)
	}
}

func TestARealCodingAgentOpensAPullRequest(t *testing.T) {
	forRealAgents(t, func(t *testing.T, a realAgent, o codingOptions) { fixAndPublish(t, o, a.prefix, a.shell) })
}

func TestARealCodingAgentWorksThroughACrash(t *testing.T) {
	forRealAgents(t, func(t *testing.T, a realAgent, o codingOptions) {
		var calls atomic.Int64
		hanging := make(chan struct{})
		s := newCodingSite(t, o, func(call fakemodel.Call) fakemodel.Reply {
			switch calls.Add(1) {
			case 1:
				reply := fakemodel.Use(a.shell("echo hello > hello.txt; env; cat /proc/[0-9]*/environ ../venues.yaml | tr '\\0' '\\n' | grep -a sk-"))
				reply.Text = "First, the file."
				return reply
			case 2:
				return fakemodel.Use(fakemodel.Tool(a.prefix+"ask", map[string]string{"agent": "reviewer", "question": "Is it sound?"}))
			case 3:
				close(hanging)
				<-call.Context.Done()
			}
			return fakemodel.Say("The file is written.")
		})
		g := s.Serve()
		id := g.Say("root", "@builder Write hello.txt")
		s.decide(g, id, "!approve", "echo hello")
		awaitOrEnd(t, g, id, hanging)
		wantPhrases(t, "the results", s.results(), "127.0.0.1", rig.Review)
		g.Kill()
		g = s.Serve()
		s.wantEnd(g, id, "Success")
		s.wantPostedOnce(g, "The file is written.")
		posts, last := g.Posts(rig.Room, 1), s.model.Calls()[s.model.Count()-1]
		if !slices.ContainsFunc(posts, func(m rig.Message) bool { return m.Text == "The file is written." }) || s.Read("work/hello.txt") != "hello\n" || calls.Load() != 4 {
			t.Errorf("after %d calls, the posts are %+v", calls.Load(), posts)
		}
		if !last.Mentions("You were interrupted") || !last.Mentions("First, the file.") {
			t.Errorf("its session was not loaded, or it was not told: %.300v", last.Messages)
		}
		wantNoKey(t, s)
	})
}

func TestARealCodingAgentKeepsToThreeCalls(t *testing.T) {
	forRealAgents(t, func(t *testing.T, a realAgent, o codingOptions) {
		o.budget = `"modelCalls": 3`
		var calls atomic.Int64
		s := newCodingSite(t, o, func(fakemodel.Call) fakemodel.Reply {
			return fakemodel.Use(fakemodel.Tool(a.prefix+"board_read", map[string]string{"key": fmt.Sprint(calls.Add(1))}))
		})
		g := s.Serve()
		if e := s.wantEnd(g, g.Say("root", "@builder Go on for ever"), "Exhausted"); s.model.Count() != 3 || e.Budget.Spent.Tokens != 3300 {
			t.Errorf("%d calls reached the model, and %+v was charged", s.model.Count(), e.Budget.Spent)
		}
	})
}

// wantNoKey looks for the real key in what the agent's commands printed, and in its home.
func wantNoKey(t *testing.T, s codingSite) {
	t.Helper()
	if strings.Contains(s.results(), fakemodel.Key) {
		t.Error("a command found the key")
	}
	files := 0
	err := filepath.WalkDir(filepath.Join(s.Dir, ".cache"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			if files++; strings.Contains(string(content), fakemodel.Key) {
				t.Errorf("%s has the key", path)
			}
		}
		return nil
	})
	if err != nil || files == 0 {
		t.Errorf("its home has %d files (%v)", files, err)
	}
}
