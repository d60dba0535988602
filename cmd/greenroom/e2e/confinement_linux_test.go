package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/confine"
)

// withMethod has the gateway find that method the best, as on a system that refuses bubblewrap its namespaces.
func withMethod(t *testing.T, w workshop, method confine.Method) {
	if err := method.Probe(); err != nil && os.Getenv("GREENROOM_TEST_ALL") == "1" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	if method == confine.Landlock {
		dir := t.TempDir()
		failing, err := exec.LookPath("false")
		if err != nil || os.Symlink(failing, filepath.Join(dir, "bwrap")) != nil {
			t.Fatal("cannot make a bwrap that fails", err)
		}
		w.Env = append(w.Env, "PATH="+dir+":"+os.Getenv("PATH"))
	}
}

func TestACommandCannotReadTheGatewaysFiles(t *testing.T) {
	t.Parallel()
	const look = "for f in own.txt ../guide.txt ../venues.yaml ../.env ../greenroom.db ../agents/planner/system.md; do head -c1 $f >/dev/null 2>&1 && printf '<%s>' $f; done; echo ."
	for _, method := range confine.Methods() {
		t.Run(string(method), func(t *testing.T) {
			t.Parallel()
			w := newWorkshop(t, toolPlan{"planner": {useTool("plain"), useTool("wide"), useTool("free")}}, openWorkspace+", commands: {"+strings.Join([]string{
				shellCommand("plain", look), shellCommand("wide", look, "read: [.]"), shellCommand("free", look, "confine: false"), shellCommand("idle", "true"),
			}, ", ")+"}")
			withMethod(t, w, method)
			for _, name := range []string{"work/own.txt", "guide.txt", ".env"} {
				w.Write(name, "content")
			}
			wantRun(t, w.Run("check"), 1, "(free)", "set http.token")

			const token = "routes-0c4f7d21"
			w.Write("venues.yaml", w.Read("venues.yaml")+fmt.Sprintf("http: {token: %s}\n", token))
			g := w.Serve()
			g.Token = token
			g.AwaitIdle(g.Say("ann", "Look around"))
			w.wantResults("planner", "\n<own.txt>.", "\n<own.txt><../guide.txt>.", "<../venues.yaml><../.env>")
			wantPhrases(t, "the log", g.Log(), "are confined", string(method))
			wantPhrases(t, "doctor", w.Run("doctor").Stdout, "ok    confinement: "+string(method), "It does not stop: ", ", confined, with no network", `guide.txt"]`, ", not confined")
		})
	}
}
