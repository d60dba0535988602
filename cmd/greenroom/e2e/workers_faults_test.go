package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakeacp"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// reload changes the gateway's file, which later workers copy.
func (w *workersWorld) reload(edits ...string) {
	w.Helper()
	w.site.Configure(strings.NewReplacer(edits...).Replace(w.site.Read("venues.yaml")))
	w.g.Signal(syscall.SIGHUP)
	w.g.AwaitLog("reloaded", 1)
}

func (w *workersWorld) reloadWorker(worker *rig.Worker, edits ...string) {
	w.Helper()
	path := filepath.Join(worker.Dir, "venues.yaml")
	venues, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, []byte(strings.NewReplacer(edits...).Replace(string(venues))), 0o600)
	}
	if err != nil {
		w.Fatal(err)
	}
	worker.Signal(syscall.SIGHUP)
}

func TestAWorkerThatIsSetUpWronglySaysSo(t *testing.T) {
	const argv, setup, cure = "[sh, test.sh]", "[touch, setup.mark]", "the same venues file"
	for name, c := range map[string]struct {
		// both are edits of the gateway's file too.
		both, own     []string
		cause, logged string
	}{
		"another argv":  {own: []string{argv, "[touch, old.mark]"}, cause: "has another argv for run_tests", logged: cure},
		"another setup": {own: []string{setup, "[touch, old.mark]"}, cause: "has another workspace.setup", logged: cure},
		"no setup":      {own: []string{", setup: " + setup, ""}, cause: "has another workspace.setup", logged: cure},
		"no command":    {own: []string{"run_tests:", "other:"}, cause: "does not have the command run_tests", logged: cure},
		"no program":    {both: []string{argv, "[greenroom-no-such-program]"}, cause: "could not start", logged: "a program is missing"},
		"setup fails":   {both: []string{setup, "[sh, -c, exit 3]"}, cause: "workspace.setup failed (exit status 3)", logged: "a job failed"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkersWorld(t, fakemodel.InOrder(useTool("run_tests"), fakemodel.Say("Done.")))
			w.reload(c.both...)
			worker := w.site.Work(rig.WorkerOptions{Database: w.role, Edits: c.own})
			if e := w.g.AwaitIdle(w.g.Say("ann", "Test it")); e.Outcome != "Blocked" || len(filesOn(worker, "old.mark")) > 0 {
				t.Errorf("it ended as %s, or the worker's own program ran", e.Outcome)
			}
			wantPhrases(t, "the result", w.results(), "worker "+worker.ID()+" on ", c.cause)
			worker.AwaitLog(c.cause, 1)
			worker.AwaitLog(c.logged, 1)
			w.awaitPost(w.g, "`run_tests` could not start. Ask an admin")
		})
	}
}

func TestAWorkerThatLacksACodingAgentsProgramSaysSo(t *testing.T) {
	w := newWorkersWorld(t, fakemodel.InOrder(fakemodel.Say("Done.")), withCodingBuilder)
	worker := w.site.Work(rig.WorkerOptions{Database: w.role, Edits: []string{fakeacp.Argv()[0], "greenroom-no-such-program"}})
	id := w.g.Say("ann", "Edit")
	w.g.AwaitIdle(id)
	worker.AwaitLog("setting=ai.models.coder", 1)
	worker.AwaitLog("ai.models.coder: its program could not start", 1)
	wantPhrases(t, "the trace", w.site.Run("trace", id).Stdout, "worker "+worker.ID())
}

func TestAWorkerReloadsItsFileAndKeepsItsJobs(t *testing.T) {
	w := newWorkersWorld(t, fakemodel.InOrder(useTool("run", "command", held), useTool("run_tests"), fakemodel.Say("Done.")))
	edit := []string{"[sh, test.sh]", `[ls, "${MARK:-absent}"]`}
	worker := w.site.Work(rig.WorkerOptions{Database: w.role, Env: []string{"MARK=runs.mark"}})
	w.reload(edit...)
	id := w.g.Say("ann", "Wait")
	dir := w.awaitHeld(worker)
	w.reloadWorker(worker, "workers: true", "workers: maybe")
	worker.AwaitLog("reload refused", 1)
	w.reloadWorker(worker, append(edit, "workers: maybe", "workers: true")...)
	worker.AwaitLog("msg=reloaded", 1)
	w.release(dir)
	if e := w.g.AwaitIdle(id); e.Outcome != "Success" {
		t.Errorf("it ended as %s", e.Outcome)
	}
	wantPhrases(t, "the results", w.results(), "\nreleased\n", "\nruns.mark\n")
}

func TestACodingAgentThatMovesIsNotUrgedToRepeatItsCommands(t *testing.T) {
	w := newWorkersWorld(t, fakemodel.InOrder(shell("echo once >>log.txt"), shell(held), fakemodel.Say("Done.")), withCodingBuilder)
	killed := w.work()
	id := w.g.Say("ann", "Edit")
	w.awaitHeld(killed)
	killed.Kill()
	killed.Expire()
	w.work()
	w.g.AwaitIdle(id)
	prompt := string(w.model.Calls()[2].Body)
	finished, cutOff, _ := strings.Cut(prompt, "release.mark")
	wantPhrases(t, "the finished command", finished, "log.txt", "Take it as done, and do not repeat it")
	wantPhrases(t, "the command that was cut off", cutOff, "in full, in part or not at all", "Your earlier conversation is lost", rebuiltNotice)
	if strings.Contains(prompt, "do exactly that now") {
		t.Errorf("it is told to act on a permission that it has used:\n%s", prompt)
	}
}

// runHeld has each request run the held command.
func runHeld(c fakemodel.Call) fakemodel.Reply {
	if c.Messages[len(c.Messages)-1].Role == agents.RoleTool {
		return fakemodel.Say("Done.")
	}
	return useTool("run", "command", held)
}

const waitsForWorker = "is waiting for a free worker to run a command"

func TestAJobInABusyWorkersQueueIsShownAsWaiting(t *testing.T) {
	w := newWorkersWorld(t, runHeld)
	worker := w.site.Work(rig.WorkerOptions{Database: w.role, Args: []string{"--jobs", "1"}})
	first := w.g.Say("ann", "Wait")
	dir := w.awaitHeld(worker)
	w.g.Say("bob", "@builder wait too")
	w.g.AwaitLive(rig.Room, waitsForWorker)
	w.g.Send(rig.Room, rig.Input{User: "bob", Text: "!status"})
	w.awaitPost(w.g, waitsForWorker)
	wantPhrases(t, "doctor", w.site.Run("doctor").Stdout, "(running: 1, waiting: 1, --jobs 1)")

	w.release(dir)
	w.g.AwaitIdle(first)
	w.g.AwaitLive(rig.Room, "is running a command")
}

func TestConsoleShowsAJobInAWorkersQueueAsWaiting(t *testing.T) {
	w := newWorkersWorld(t, runHeld)
	b := openBrowser(t)
	worker := w.site.Work(rig.WorkerOptions{Database: w.role, Args: []string{"--jobs", "1"}})
	w.g.Say("ann", "Wait")
	dir := w.awaitHeld(worker)
	b.visit(w.g.URL + "/workrooms/" + w.g.Say("bob", "@builder wait too"))
	b.click("#token")
	b.press(workersHTTPToken, kb.Enter)
	b.awaitContains("#timeline", waitsForWorker)
	w.release(dir)
	b.awaitContains("#timeline", "is running a command")
}

const rebuiltNotice = "Your working copy was made again"

func TestAnAgentIsToldOnceThatItsCopyWasMadeAgain(t *testing.T) {
	plan := fakemodel.InOrder(
		useTool("run", "command", "touch built.mark"), useTool("run", "command", "echo second"),
		useTool("run", "command", "echo moved"), useTool("run", "command", "echo last"), fakemodel.Say("Done."),
	)
	var calls atomic.Int64
	between, moved := make(chan struct{}), make(chan struct{})
	w := newWorkersWorld(t, func(c fakemodel.Call) fakemodel.Reply {
		if calls.Add(1) == 3 {
			close(between)
			select {
			case <-moved:
			case <-t.Context().Done():
			}
		}
		return plan(c)
	})
	first := w.work()
	id := w.g.Say("ann", "Build")
	<-between
	first.Stop()
	w.g.AwaitLog("workers=0", 1)
	w.work()
	close(moved)
	w.g.AwaitIdle(id)
	if results := w.results(); strings.Count(results, rebuiltNotice) != 1 || !strings.Contains(results, "moved\n"+rebuiltNotice) {
		t.Errorf("the results are:\n%s", results)
	}
}

func TestAWriteBesideAFileThatIsTooLargeHasNotFailed(t *testing.T) {
	w := newWorkersWorld(t, fakemodel.InOrder(
		useTool("run", "command", "truncate -s 110M big"), useTool("write_file", "path", "notes.txt", "content", "notes\n"), fakemodel.Say("Done."),
	))
	w.work()
	if e := w.g.AwaitIdle(w.g.Say("ann", "Build")); e.Outcome != "Success" || strings.Count(w.results(), "are not stored") != 2 {
		t.Errorf("it ended as %s, with the results:\n%s", e.Outcome, w.results())
	}
}
