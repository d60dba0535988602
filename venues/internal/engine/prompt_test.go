package engine_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/workspace"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/enginetest"
)

func roomOf(members string) string {
	return `
timeZone: Asia/Tokyo
ai:
  venues:
    - id: room
      label: Product room
      conversation: {platform: sandbox, sceneId: room}
      access: {admins: [admin]}
      members: ` + members + "\n"
}

// inChatFormat is a request's JSON for chat completions, the wordiest API.
func inChatFormat(req agents.Request) string {
	type object = map[string]any
	var tools []object
	for _, tool := range req.Tools {
		tools = append(tools, object{"type": "function", "function": object{"name": tool.Name, "description": tool.Description, "parameters": tool.Parameters}})
	}
	messages := []object{{"role": "system", "content": req.System}}
	for _, m := range req.Messages {
		messages = append(messages, object{"role": m.Role, "content": m.Text, "tool_calls": m.ToolCalls})
		if m.ToolCalls == nil {
			delete(messages[len(messages)-1], "tool_calls")
		}
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(object{"messages": messages, "tools": tools}); err != nil {
		panic(err)
	}
	return text.String()
}

// With -v it prints each request, for a tokenizer. docs/performance.md has the counts.
func TestTheGatewaysTokensPerCall(t *testing.T) {
	for _, tc := range []struct {
		name, members, agent string
		most                 float64
		bytesPerToken        float64 // As measured, and rounded down.
		offered, notOffered  []string
		team                 bool
	}{
		{"lone", "[{agent: reviewer}]", "reviewer", 400, 3.8, []string{"escalate"}, []string{"ask", "board_read"}, false},
		{"reached", "[{agent: planner}, {agent: reviewer}]", "reviewer", 600, 4, []string{"board_read", "board_write"}, []string{"agents", "ask", "tell"}, true},
		{"lead", "[{agent: planner}]", "planner", 1000, 4.2, []string{"ask", "board_read", "escalate"}, nil, true},
	} {
		var req agents.Request
		model := func(_ context.Context, r agents.Request) (agents.Response, error) {
			req = r
			return agents.Response{Text: "Hello."}, nil
		}
		enginetest.Run(t, enginetest.Options{YAML: roomOf(tc.members), Model: model}, func(g *enginetest.Gateway) {
			g.Say("ann", "@"+tc.agent)
			req.System = strings.TrimPrefix(req.System, g.Engine.Roster().Agents[agents.Name(tc.agent)].Prompt)
			req.Tools = slices.DeleteFunc(req.Tools, func(t agents.ToolSpec) bool { return slices.Contains(config.RecallTools, t.Name) }) // Its manifest lists those.
			sent := inChatFormat(req)
			if g.Logf("%s: %s", tc.name, sent); float64(len(sent)) > tc.most*tc.bytesPerToken {
				g.Errorf("%s: %d bytes are over %v tokens", tc.name, len(sent), tc.most)
			}
			for _, name := range slices.Concat(tc.offered, tc.notOffered) {
				if slices.ContainsFunc(req.Tools, func(t agents.ToolSpec) bool { return t.Name == name }) != slices.Contains(tc.offered, name) {
					g.Errorf("%s: %s is wrongly offered or left out", tc.name, name)
				}
			}
			if strings.Contains(sent, "team") != tc.team || !strings.Contains(sent, "Saturday 2000-01-01 09:00 Asia/Tokyo") {
				g.Errorf("%s: the request is %s", tc.name, sent)
			}
		})
	}
}

func TestAPersonIsToldOnceOfEachFileThatCannotBeRead(t *testing.T) {
	model := func(_ context.Context, req agents.Request) (agents.Response, error) {
		response := enginetest.Call("agents", "{}")
		if req.Messages[len(req.Messages)-1].Role == agents.RoleTool {
			response = agents.Response{Text: "Done."}
		}
		for _, m := range req.Messages {
			for _, pdf := range m.PDFs {
				response.Unread = append(response.Unread, pdf.Name)
			}
		}
		return response, nil
	}
	enginetest.Run(t, enginetest.Options{YAML: roomOf("[{agent: planner}]"), Model: model}, func(g *enginetest.Gateway) {
		m := g.Message("ann", "Sum these")
		for name, data := range map[string]string{"sales.csv": "Zo\xeb,3", "paper.pdf": "%PDF-1.7"} {
			m.Files = append(m.Files, adapters.File{Name: name, Fetch: func(context.Context, int64) ([]byte, error) { return []byte(data), nil }})
		}
		g.Receive(m)
		var texts []string
		for _, post := range g.Posts("room") {
			texts = append(texts, post.Text)
		}
		posts := strings.Join(texts, "\n")
		for _, want := range []string{": it is not UTF-8 text. Save it as UTF-8", "planner could not read paper", "Paste the text", "Done."} {
			if strings.Count(posts, want) != 1 {
				g.Errorf("want %q once in:\n%s", want, posts)
			}
		}
	})
}

// fixedTool gives one result.
type fixedTool struct {
	spec   agents.ToolSpec
	result string
}

func (f fixedTool) Spec() agents.ToolSpec { return f.spec }

func (f fixedTool) Run(context.Context, agents.Invocation) (agents.Result, error) {
	return agents.Result{Text: f.result}, nil
}

func TestTheStockBudgetsCarryAnOrdinaryFix(t *testing.T) {
	// Each file is 24 KB, some 700 lines, of this project's own code.
	var source []byte
	code := os.DirFS("../engagement")
	names, _ := fs.Glob(code, "*.go")
	for _, name := range names {
		data, _ := fs.ReadFile(code, name)
		source = append(source, data...)
	}
	const fileBytes = 24_000
	root := t.TempDir()
	steps := []agents.Response{enginetest.Call("list_files", "{}")}
	var files []string
	for i := range 4 {
		files = append(files, strings.ToValidUTF8(string(source[i*fileBytes:][:fileBytes]), ""))
		if err := os.WriteFile(fmt.Sprintf("%s/%d.go", root, i), []byte(files[i]), 0o600); err != nil {
			t.Fatal(err)
		}
		steps = append(steps, enginetest.Call("read_file", fmt.Sprintf(`{"path":"%d.go"}`, i)))
	}
	call := func(tool string, arguments map[string]string) agents.Response {
		data, _ := json.Marshal(arguments)
		return enginetest.Call(tool, string(data))
	}
	test := call("run_tests", nil)
	plans := map[agents.Name][]agents.Response{
		"builder": append(steps, test, call("write_file", map[string]string{"path": "0.go", "content": files[0] + "// Fixed.\n"}), test, agents.Response{Text: "Fixed."}),
		"planner": {
			call("ask", map[string]string{"agent": "builder", "question": "Fix the test"}),
			call("ask", map[string]string{"agent": "reviewer", "question": "Review this:\n" + files[0]}),
			{Text: "Fixed and reviewed."},
		},
		"reviewer": {{Text: "Approved."}},
	}
	model := func(_ context.Context, req agents.Request) (agents.Response, error) {
		response := plans[req.Agent][0]
		plans[req.Agent] = plans[req.Agent][1:]
		if len(response.ToolCalls) > 0 && response.ToolCalls[0].Name == "write_file" {
			for i, file := range files {
				if !slices.ContainsFunc(req.Messages, func(m agents.Message) bool { return m.Text == file }) {
					t.Errorf("the builder edits without all of file %d in view", i)
				}
			}
		}
		// Code takes about a token for three bytes, and each answer has some reasoning.
		response.Usage = agents.Usage{InputTokens: int64(len(inChatFormat(req)) / 3), OutputTokens: 1000 + int64(len(fmt.Sprint(response.ToolCalls))/3)}
		return response, nil
	}
	w, err := workspace.New(workspace.Options{Root: root, SkipApproval: true})
	if err != nil {
		t.Fatal(err)
	}
	tools := append(w.Tools(), fixedTool{agents.ToolSpec{Name: "run_tests", SideEffect: true, SkipApproval: true}, strings.Repeat("--- FAIL: TestIt (0.00s)\n", 300)})
	yaml := roomOf("[{agent: planner}]")
	enginetest.Run(t, enginetest.Options{YAML: yaml, Model: model, Tools: tools}, func(g *enginetest.Gateway) {
		s := g.State(g.Say("ann", "Fix the failing test"))
		if g.Logf("spent %+v", s.Spent); s.Ending == nil || s.Ending.Outcome != event.Success || s.Spent.SideEffects != 3 || s.Spent.Tokens < 200_000 {
			g.Fatalf("ended as %+v, having spent %+v", s.Ending, s.Spent)
		}
		g.WantLastPost("Fixed and reviewed.")
	})
}
