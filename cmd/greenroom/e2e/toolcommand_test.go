//go:build unix

package e2e

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// startHeldCommand has the planner run a command that never ends, and that has a child. It returns
// once both run, with a function that waits until both are gone. The command begins with prelude.
func startHeldCommand(t *testing.T, prelude string) (w workshop, g *rig.Gateway, id string, awaitEnd func()) {
	// The pipe is open for as long as a process of the command lives.
	const script = "trap '' TERM; echo run >> tally; exec 3> pipe; sleep 600 & echo >&3; wait"
	w = newWorkshop(t, toolPlan{"planner": {useTool("deploy")}}, openWorkspace+", commands: {"+shellCommand("deploy", prelude+"sh -c \""+script+"\"")+"}")
	w.Write("work/tally", "")
	pipe := filepath.Join(w.Dir, "work", "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	signs := make(chan error, 2)
	go func() {
		f, err := os.Open(pipe)
		if err == nil {
			defer f.Close()
			_, err = f.Read(make([]byte, 1))
		}
		signs <- err
		_, err = io.ReadAll(f)
		signs <- err
	}()
	await := func(what string) {
		select {
		case err := <-signs:
			if err != nil {
				t.Fatal(err)
			}
		case <-time.After(rig.Timeout):
			t.Fatalf("the command did not %s", what)
		}
	}
	g = w.Serve()
	id = g.Say("ann", "Deploy")
	await("start")
	return w, g, id, func() { await("end") }
}

func TestStopEndsACommandsProcessGroup(t *testing.T) {
	t.Parallel()
	for name, prelude := range map[string]string{"in our group": "exec ", "in a group of its own": "exec timeout 600 "} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath("timeout"); err != nil && strings.Contains(prelude, "timeout") {
				t.Skip("this needs timeout(1)")
			}
			w, g, id, awaitEnd := startHeldCommand(t, prelude)
			g.Say("ann", "!stop")
			awaitEnd()
			if e := g.AwaitIdle(id); e.Outcome != "Blocked" || w.model.Count() != 1 {
				t.Errorf("ended as %s, after %d model calls", e.Outcome, w.model.Count())
			}
		})
	}
}

func TestASideEffectCutOffIsNotRunAgain(t *testing.T) {
	t.Parallel()
	w, g, id, awaitEnd := startHeldCommand(t, "exec ")
	g.Kill()
	awaitEnd()

	if e := w.Serve().AwaitIdle(id); e.Budget.Spent.SideEffects != 1 {
		t.Errorf("%d side effects were charged", e.Budget.Spent.SideEffects)
	}
	w.wantResults("planner", "its outcome is unknown")
	w.wantFile("work/tally", "run\n")
}

func TestNoSecretReachesACommandOrTheJournal(t *testing.T) {
	t.Parallel()
	const unrelated, granted = "unrelated-5f1c9a7e", "granted-83b2d604"
	w := newWorkshop(t, toolPlan{"planner": {useTool("show_env"), useTool("read_file", "path", "leak.txt")}},
		openWorkspace+", commands: {"+shellCommand("show_env", "env | tee seen", `env: {DEPLOY_TOKEN: "${DEPLOY_TOKEN}"}`)+"}")
	w.Env = []string{"OPENAI_API_KEY=" + fakemodel.Key, "CLOUD_PASSWORD=" + unrelated, "DEPLOY_TOKEN=" + granted}
	w.Write("work/leak.txt", "the key is "+fakemodel.Key)
	g := w.Serve()
	id := g.AwaitIdle(g.Say("ann", "Go")).ID
	g.Stop()

	w.wantResults("planner", "DEPLOY_TOKEN=", "the key is ")
	wantPhrases(t, "the command's environment", w.Read("work/seen"), granted)
	wantPhrases(t, "the database", w.Stored(), "the key is ")
	for where, text := range map[string]string{
		"the command's environment": strings.ReplaceAll(w.Read("work/seen"), granted, ""),
		"the journal":               w.Run("trace", id, "--json").Stdout,
		"the database":              w.Stored(),
		"the prompt":                string(w.lastCall("planner").Body),
		"the log":                   g.Log(),
	} {
		for _, secret := range []string{fakemodel.Key, unrelated, granted} {
			if strings.Contains(text, secret) {
				t.Errorf("%s holds %s", where, secret)
			}
		}
	}
}

func TestEvidenceComesFromWhatRan(t *testing.T) {
	t.Parallel()
	check, boast := useTool("check"), fakemodel.Say("All checks pass.")
	for name, c := range map[string]struct {
		builder           []fakemodel.Reply
		outcome, evidence string
	}{
		"a claim":         {[]fakemodel.Reply{boast}, "Success", ""},
		"a failing check": {[]fakemodel.Reply{check, boast}, "Blocked", "check exited 3 (L2)"},
		"a fixed one":     {[]fakemodel.Reply{check, writeDraft, check}, "Success", "check exited 0 (L2)"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkshop(t, toolPlan{"planner": {useAsk("builder"), boast}, "builder": c.builder},
				openWorkspace+", commands: {"+shellCommand("check", "echo PASS; test -f a.txt || exit 3", "evidence: L2")+"}", "visibility: summary")
			g := w.Serve()
			e := g.AwaitIdle(g.Say("ann", "Build it"))
			summary, record := g.Posts(rig.Room, 1)[0].Text, w.Run("trace", e.ID, "--github").Stdout

			wantPhrases(t, "the summary", summary, map[string]string{"a claim": "Cost:", "a failing check": "The check `check` fails", "a fixed one": "`check` passed"}[name])
			wantPhrases(t, "the record", record, "Outcome: "+c.outcome, "L4")
			w.wantResults("planner", c.evidence)
			if ran := c.evidence != ""; e.Outcome != c.outcome || strings.Contains(summary, "**Checks:**") != ran || strings.Contains(record, "L2") != ran {
				t.Errorf("ended as %s, with\n%s\n%s", e.Outcome, summary, record)
			}
		})
	}
}
