package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/adaptertest/npmtest"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// toolPlan has each agent's responses, in order. Past its last, an agent says "Done."
type toolPlan map[string][]fakemodel.Reply

func (p toolPlan) respond(call fakemodel.Call) fakemodel.Reply {
	replies := p[rig.AgentOf(call)]
	for _, m := range call.Messages {
		if m.Role == agents.RoleAssistant && len(replies) > 0 {
			replies = replies[1:]
		}
	}
	if len(replies) == 0 {
		return fakemodel.Say("Done.")
	}
	return replies[0]
}

// useTool is a response with one call. Its arguments are pairs of name and value.
func useTool(name string, arguments ...any) fakemodel.Reply {
	object := map[string]any{}
	for pair := range slices.Chunk(arguments, 2) {
		object[pair[0].(string)] = pair[1]
	}
	return fakemodel.Use(fakemodel.Tool(name, object))
}

func useAsk(agent string) fakemodel.Reply { return fakemodel.Use(rig.Ask(agent, "Please do it.")) }

// workshop is a site with tools, whose agents follow a plan.
type workshop struct {
	*rig.Site
	t     *testing.T
	model *fakemodel.Server
}

// newWorkshop takes the entries of ai.tools, and settings of the venue.
func newWorkshop(t *testing.T, plan toolPlan, tools string, settings ...string) workshop {
	w := workshop{t: t, model: fakemodel.New(t, plan.respond)}
	w.Site = rig.NewSite(t, "")
	w.equip(tools, settings...)
	return w
}

func (w workshop) equip(tools string, settings ...string) {
	w.Configure(rig.SandboxYAML(w.model, settings...) + "  tools: {" + tools + "}\n")
}

// Entries of ai.tools.
const (
	guardedWorkspace = "workspace: {root: work}"
	openWorkspace    = "workspace: {root: work, approval: never}"
)

// shellCommand is an entry of ai.tools.commands that needs no approval.
func shellCommand(name, script string, settings ...string) string {
	return fmt.Sprintf("%s: {argv: [sh, -c, %q], %s}", name, script, strings.Join(append(settings, "approval: never"), ", "))
}

// lastCall is the latest model call of an agent.
func (w workshop) lastCall(agent string) fakemodel.Call {
	w.t.Helper()
	for _, call := range slices.Backward(w.model.Calls()) {
		if rig.AgentOf(call) == agent {
			return call
		}
	}
	w.t.Fatalf("%s made no call", agent)
	return fakemodel.Call{}
}

// wantResults checks that an agent has read one tool result for each text, and that it holds that text.
func (w workshop) wantResults(agent string, want ...string) {
	w.t.Helper()
	var got []string
	for _, m := range w.lastCall(agent).Messages {
		if m.Role == agents.RoleTool {
			got = append(got, m.Text)
		}
	}
	if !slices.EqualFunc(got, want, strings.Contains) {
		w.t.Errorf("%s read\n%.400q, want\n%q", agent, got, want)
	}
}

// wantFile checks a file of the site. One that is missing counts as empty.
func (w workshop) wantFile(name, want string) {
	w.t.Helper()
	if got, err := os.ReadFile(filepath.Join(w.Dir, name)); string(got) != want {
		w.t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func wantPhrases(t *testing.T, what, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%s lacks %q:\n%s", what, phrase, text)
		}
	}
}

// serveMCP starts a server whose one read-only tool, get, answers with content. It returns the entry of ai.tools.
func serveMCP(t *testing.T, content ...sdk.Content) string {
	server := sdk.NewServer(&sdk.Implementation{Name: "files", Version: "1"}, nil)
	tool := &sdk.Tool{Name: "get", InputSchema: map[string]any{"type": "object"}, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}}
	server.AddTool(tool, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: content}, nil
	})
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(func() {
		web.CloseClientConnections()
		web.Close()
	})
	return fmt.Sprintf("mcp: {files: {url: %q, approval: never}}", web.URL)
}

func TestBadCallsOfToolsHarmNothing(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, toolPlan{"planner": {
		useTool("read_file", "path", "../private.txt"),
		useTool("write_file", "path", "link/private.txt", "content", "spoiled"),
		useTool("attach_file", "path", "link/private.txt"),
		useTool("read_file", "path", 7),
		fakemodel.Use(fakemodel.ToolCall{Name: "read_file", Arguments: `{"path": `}),
		useTool("no_such_tool"),
		useTool("hang"),
		useTool("flood"),
		useTool("read_file", "path", "large.txt"),
	}}, openWorkspace+", commands: {"+shellCommand("hang", "sleep 600", "timeout: 50ms")+", "+shellCommand("flood", "yes | head -c 5000000")+"}")
	w.Agent("planner", `{"tools": ["*"], "collaboration": {"budget": {"tokens": 9000000}}}`)
	w.Write("private.txt", "kept")
	w.Write("work/large.txt", strings.Repeat("x", 1<<20))
	if err := os.Symlink("..", filepath.Join(w.Dir, "work", "link")); err != nil {
		t.Fatal(err)
	}
	g := w.Serve()

	e := g.AwaitIdle(g.Say("ann", "Go"))
	w.wantResults("planner", "Refused (authority)", "Refused (authority)", "Refused (authority)", "bad arguments", "not a valid JSON object",
		"There is no tool", "timed out", "bytes left out", "Only the start")
	w.wantFile("private.txt", "kept")
	if size := len(w.lastCall("planner").Body); len(e.Blocks) != 3 || size > 400<<10 {
		t.Errorf("the last prompt has %d bytes, and the refusals are %+v", size, e.Blocks)
	}
}

func TestTheWorkedCaseNeedsNoKey(t *testing.T) {
	t.Parallel()
	w := workshop{Site: rig.NewSite(t, ""), t: t}
	team := filepath.Join(w.Dir, "agents")
	example, err := os.ReadFile(filepath.Join(rig.Root(), "docs", "workshop.yaml"))
	if err := errors.Join(err, os.RemoveAll(team), os.CopyFS(team, os.DirFS(filepath.Join(rig.Root(), "agents")))); err != nil {
		t.Fatal(err)
	}
	w.Write("docs/workshop.yaml", string(example))
	chat := func() rig.Result { return w.Run("chat", "-c", "docs/workshop.yaml", "Write a greeting in Go") }

	got := chat()
	wantPhrases(t, "the chat", got.Stdout, `Wrote "hello.go"`, "**Checks:** `check_syntax` passed", "[attached: hello.go")
	if got.Exit != 0 {
		t.Errorf("chat exited with %d: %s", got.Exit, got.Stderr)
	}

	w.Write("work/broken.go", "package main\nfunc {")
	got = chat()
	wantPhrases(t, "the chat", got.Stdout, "broken.go", "The check `check_syntax` fails")
	if got.Exit != 1 {
		t.Errorf("after a failing check, chat exited with %d", got.Exit)
	}
}

func TestTheReferenceMCPServers(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, toolPlan{"planner": {useAsk("builder")}, "builder": {
		useTool("demo_get-sum", "a", 19, "b", 23),
		useTool("demo_get-tiny-image"),
		useTool("disk_write_file", "path", "note.txt", "content", "hello"),
		useTool("disk_read_text_file", "path", "note.txt"),
	}}, fmt.Sprintf(guardedWorkspace+", mcp: {demo: {argv: [%q, stdio], approval: never, network: false}, disk: {argv: [%q, work], write: [work], network: false}}",
		npmtest.Bin(t, "mcp-server-everything"), npmtest.Bin(t, "mcp-server-filesystem")),
		"visibility: backstage", "access: {admins: [root]}")
	g := w.Serve()
	g.AwaitLog("MCP server connected", 2)

	id := g.Say("ann", "Go")
	approval := awaitApproval(t, g, id)
	w.wantFile("work/note.txt", "")
	g.Say("root", "!approve "+approval)
	if e := g.AwaitIdle(id); e.Outcome != "Success" {
		t.Fatalf("ended as %s %s", e.State, e.Outcome)
	}
	w.wantResults("builder", "42", "image-1.png", "wrote", "hello")
	w.wantFile("work/note.txt", "hello")
	if files := downloadAll(t, g, g.Posts(rig.Room, 2)); len(files) != 1 || !strings.HasPrefix(files["image-1.png"], "\x89PNG") {
		t.Errorf("the room got %.20q", files)
	}
	g.Stop()
}
