package e2e

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/adaptertest/npmtest"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// a2aScript runs one of our scripts on the JavaScript SDK, whose one program shows where it is installed.
func a2aScript(t *testing.T, name string, args ...string) *exec.Cmd {
	t.Helper()
	modules := filepath.Dir(filepath.Dir(npmtest.Bin(t, "a2a-db")))
	script := exec.CommandContext(t.Context(), "node", append([]string{filepath.Join("testdata", "a2a", name)}, args...)...)
	script.Env = append(os.Environ(), "NODE_PATH="+modules)
	return script
}

func TestTheJavaScriptClientUsesAnExposedAgent(t *testing.T) {
	t.Parallel()
	client := a2aScript(t, "client.cjs")
	client.Args = append(client.Args, newA2APair(t, a2aBuilder, "").far.Serve().URL+"/a2a/builder", a2aToken)
	if out, err := client.CombinedOutput(); err != nil || !strings.Contains(string(out), "all is well") {
		t.Fatalf("%v\n%s", err, out)
	}
}

// serveJavaScriptAgent returns the lines that the agent prints, of which the first is its address.
func serveJavaScriptAgent(t *testing.T, mode string) <-chan string {
	t.Helper()
	server := a2aScript(t, "server.cjs", a2aToken, mode)
	server.Stderr = t.Output()
	out, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // It is killed when the test ends.
	lines := make(chan string, 8)
	go func() {
		defer close(lines)
		for printed := bufio.NewScanner(out); printed.Scan(); {
			lines <- printed.Text()
		}
	}()
	return lines
}

func TestAJavaScriptAgentIsAMember(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"streaming", "polled"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			printed := serveJavaScriptAgent(t, mode)
			model := fakemodel.New(t, func(call fakemodel.Call) fakemodel.Reply {
				switch results := call.Results(); {
				case rig.MailOf(call) == "who":
					return fakemodel.Use(fakemodel.Tool("agents", struct{}{}))
				case len(results) > 0 && strings.Contains(results[0].Text, "turn 1 "):
					return fakemodel.Use(fakemodel.Tool("follow_up", map[string]string{"mailId": "m2", "message": "count"}))
				default:
					return a2aRelay(call)
				}
			})
			g := rig.NewSite(t, rig.SandboxYAML(model)+a2aMailbox+a2aRemotes("builder", a2aAwait(t, "its address", printed))).Serve()

			id := g.Say("ann", "research")
			answer := a2aAnswer(t, g, id, "Success")
			a2aSays(t, answer.Text, "Two sources agree.", `{\"sources\":2}`)
			if spent := g.Engagement(id).Budget.Spent; len(answer.Attachments) != 1 || answer.Attachments[0].Name != "table.csv" || spent.ModelCalls != 3 {
				t.Errorf("it attached %+v and spent %+v, want table.csv, and one call beside the planner's two", answer.Attachments, spent)
			}
			a2aSays(t, a2aAnswer(t, g, g.Say("ann", "who"), "Success").Text, "Finds sources", "citations")
			a2aSays(t, a2aAnswer(t, g, g.Say("ann", "count"), "Success").Text, "turn 2 of this context")
			failed := g.Say("ann", "fail")
			a2aSays(t, a2aAnswer(t, g, failed, "Blocked").Text, "could not answer")
			a2aSays(t, g.Engagement(failed).Reason, "the library is closed")

			id = g.Say("ann", "paint")
			if e := g.AwaitIdle(id); len(e.Questions) != 1 || e.Questions[0].Text != "Which colour?" {
				t.Fatalf("the questions are %+v", e.Questions)
			}
			g.Say("ann", "blue")
			a2aSays(t, a2aAnswer(t, g, id, "Success").Text, "painted blue")

			g.Say("ann", "hold")
			a2aSays(t, a2aAwait(t, "it to start", printed), "holding")
			g.Send(rig.Room, rig.Input{User: "ann", Text: "!stop"})
			a2aSays(t, a2aAwait(t, "it to stop", printed), "cancelled")
		})
	}
}
