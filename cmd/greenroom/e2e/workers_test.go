package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakeacp"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/adaptertest/gittest"
	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
	"github.com/greenroom/greenroom/migrations/testdata/dbtest"
)

// held marks that it runs, and ends once the test lets it. Git ignores its marks.
const held = "echo $$ >>runs.mark; until [ -e release.mark ]; do sleep 0.05; done; echo late >late.txt; echo released"

// workersWorld is a repoWorld with workers: true. Its workers have the role of docs/workers.md, and none of the gateway's variables.
type workersWorld struct {
	repoWorld
	g *rig.Gateway
	// role is the workers' URL of the database.
	role string
}

// withCodingBuilder makes the builder a coding agent, whose requests only a lenient model takes.
var withCodingBuilder = fakemodel.Lenient

func newWorkersWorld(t *testing.T, play func(fakemodel.Call) fakemodel.Reply, coding ...fakemodel.Option) *workersWorld {
	t.Parallel()
	database := dbtest.New(t, "postgres")
	if !confine.Contains() {
		t.Skip("programs cannot be confined here")
	}
	w := &workersWorld{repoWorld: repoWorld{T: t, hub: rig.NewGitHub(t), model: fakemodel.New(t, play, coding...), origin: gittest.New(t, map[string]string{
		"mean.sh":    "sum=0\nfor n; do sum=$((sum + n)); done\necho $((sum / ($# + 1)))\n",
		"test.sh":    "test \"$(sh mean.sh 2 4)\" = 3\n",
		"AGENTS.md":  "Use only POSIX sh.\n",
		".gitignore": "*.mark\n",
	})}}
	w.hub.AddRepo(fakegithub.Repo{Name: rig.Repo, Writers: []string{rig.GitHubLogin, "rita"}, GitDir: w.origin.Dir})
	argv := fakeacp.Argv()
	venues := strings.Replace(rig.SandboxYAML(w.model, "entry: builder", "access: {admins: [ann, bob]}"), "  venues:\n",
		fmt.Sprintf("    coder: {api: acp, argv: [%q, %q], via: default}\n  venues:\n", argv[0], argv[1]), 1) +
		fmt.Sprintf("  tools: {workspace: {repo: %q, setup: [touch, setup.mark]}, commands: {run_tests: {argv: [sh, test.sh]}}}\n", w.hub.URL+"/"+rig.Repo+".git") +
		rig.GitHubYAML(w.hub.URL, "pollInterval: 100ms") + "workers: true\nhttp: {token: \"${HTTP_TOKEN}\"}\n"
	w.site = rig.NewSiteOn(t, database, strings.NewReplacer(fakemodel.Key, "${MODEL_KEY}", rig.GitHubToken, `"${GITHUB_TOKEN}"`).Replace(venues))
	w.site.Env = []string{"MODEL_KEY=" + fakemodel.Key, "GITHUB_TOKEN=" + rig.GitHubToken, "HTTP_TOKEN=" + workersHTTPToken}
	if len(coding) > 0 {
		needBubblewrap(t)
		w.site.Agent("builder", `{"model": "coder", "tools": ["*"], "collaboration": {"contacts": ["reviewer"]}}`)
	}
	w.serve()

	page, err := os.ReadFile(filepath.Join(rig.Root(), "docs", "workers.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, grants, _ := strings.Cut(string(page), "```sql\n")
	grants, _, _ = strings.Cut(grants, "```")
	name, password := "worker_"+strings.ToLower(rand.Text()), rand.Text()
	w.site.Exec(strings.NewReplacer("greenroom_worker", name, "'PASSWORD'", "'"+password+"'").Replace(grants))
	t.Cleanup(func() { w.site.Exec("DROP OWNED BY " + name + "; DROP ROLE " + name) })
	role, _ := url.Parse(database)
	role.User = url.UserPassword(name, password)
	w.role = role.String()
	return w
}

const workersHTTPToken = "only-the-gateway-knows-this"

func (w *workersWorld) serve() {
	w.g = w.site.Serve()
	w.g.Token = workersHTTPToken
}

func (w *workersWorld) work() *rig.Worker { return w.site.Work(rig.WorkerOptions{Database: w.role}) }

// until waits for something outside the gateway's routes, which gives no signal.
func (w *workersWorld) until(what string, happened func() bool) {
	w.Helper()
	tick := time.NewTicker(20 * time.Millisecond)
	defer tick.Stop()
	for deadline := time.Now().Add(rig.Timeout); !happened(); <-tick.C {
		if time.Now().After(deadline) {
			w.Fatalf("never: %s", what)
		}
	}
}

func (w *workersWorld) count(rows string) (n int) {
	w.Helper()
	db := dbtest.Connect(w, w.site.Database())
	defer db.Close()
	if err := db.QueryRow("SELECT count(*) FROM " + rows).Scan(&n); err != nil {
		w.Fatal(err)
	}
	return n
}

// filesOn finds a file in each of a worker's copies.
func filesOn(worker *rig.Worker, name string) []string {
	found, _ := filepath.Glob(filepath.Join(worker.Dir, "greenroom-copies", "*", "replicas", "*", name)) // The pattern is well formed.
	return found
}

// awaitHeld returns the folder in which the held command runs.
func (w *workersWorld) awaitHeld(worker *rig.Worker) string {
	w.Helper()
	w.until("the command runs", func() bool { return len(filesOn(worker, "runs.mark")) > 0 })
	return filepath.Dir(filesOn(worker, "runs.mark")[0])
}

func (w *workersWorld) release(dir string) {
	if err := os.WriteFile(filepath.Join(dir, "release.mark"), nil, 0o600); err != nil {
		w.Fatal(err)
	}
}

// results joins the tool results that the model was last given.
func (w *workersWorld) results() string { return codingSite{model: w.model}.results() }

func TestWorkersTakeARequestToAPullRequest(t *testing.T) {
	w := newWorkersWorld(t, playMean)
	first, second := w.work(), w.work()
	w.publish(w.g, "ann", fixRequest)
	pull := w.pulls()[0]
	w.wantBranch(pull, 1)
	wantPhrases(t, "the body", pull.Body, "L1, `run_tests` exited 0;", "reviewed this change")
	wantPhrases(t, "the prompt", w.model.Calls()[0].System, "Use only POSIX sh.")
	if onGateway, _ := filepath.Glob(filepath.Join(w.site.Dir, "greenroom-copies", "*", "*", "*", "mean.sh")); len(onGateway) > 0 {
		t.Errorf("the gateway has the files: %q", onGateway)
	}

	// A reviewer's commit reaches the worker, and a gateway on another machine goes on with the branch.
	w.origin.Commit(pull.Head, map[string]string{"forced.mark": "theirs\n", "test.sh": "test -e forced.mark\n"})
	w.g.Kill()
	if err := os.RemoveAll(filepath.Join(w.site.Dir, "greenroom-copies")); err != nil {
		t.Fatal(err)
	}
	w.serve()
	w.publish(w.g, "ann", emptyRequest)
	w.wantBranch(pull, 3)
	if changed := w.origin.Git("diff", "--name-only", pull.Head+"~", pull.Head); changed != "mean.sh" || len(filesOn(first, "forced.mark"))+len(filesOn(second, "forced.mark")) != 1 {
		t.Errorf("the follow-up changed %q, or its worker lacks the reviewer's file", changed)
	}

	w.publish(w.g, "bob", "@builder add notes")
	if len(filesOn(first, "mean.sh")) != 1 || len(filesOn(second, "mean.sh")) != 1 {
		t.Errorf("two copies are not on a worker each: %q, %q", filesOn(first, "mean.sh"), filesOn(second, "mean.sh"))
	}
	if left, retried := w.count("worker_jobs"), w.count("river_job WHERE max_attempts <> 1"); left+retried > 0 || strings.Contains(first.Log()+second.Log(), "level=WARN") {
		t.Errorf("%d jobs are left, %d may be retried, and the workers logged:\n%s%s", left, retried, first.Log(), second.Log())
	}
}

func TestAWorkersRoleReachesOnlyJobsAndWorkspaces(t *testing.T) {
	w := newWorkersWorld(t, fakemodel.InOrder(
		useTool("run", "command", "env; cat ../../../../venues.yaml; ls ..; echo "+strings.ToUpper(workersHTTPToken)+" | tr A-Z a-z | tee token.txt"),
		useTool("attach_file", "path", "token.txt"), useTool("read_file", "path", "../x"), fakemodel.Say("Done."),
	))
	needBubblewrap(t) // Doctor starts the coding agent.
	worker := w.work()
	w.g.AwaitIdle(w.g.Say("ann", "Look around"))
	wantPhrases(t, "the results", w.results(), "venues.yaml: ", "[attachment 1] token.txt", "Refused (authority)")
	if all := w.results() + w.site.Stored(); strings.Contains(all, workersHTTPToken) || strings.Contains(all, "postgres://") || len(filesOn(worker, "token.txt")) != 1 {
		t.Errorf("a secret was not masked, or the command did not run on the worker:\n%s", w.results())
	}

	db := dbtest.Connect(t, w.role)
	var reached string
	err := db.QueryRow(`SELECT string_agg(relname, ' ' ORDER BY relname::TEXT COLLATE "C") FROM pg_class WHERE relnamespace = 'public'::REGNAMESPACE AND relkind = 'r'
		AND (has_any_column_privilege(oid, 'SELECT, INSERT, UPDATE') OR has_table_privilege(oid, 'DELETE, TRUNCATE'))`).Scan(&reached)
	if want := "river_job river_queue worker_jobs worker_streams workers workspace_bases workspace_files workspaces"; err != nil || reached != want {
		t.Errorf("the role reaches %q (%v), want %q", reached, err, want)
	}
	for _, statement := range []string{"SELECT * FROM messages", "SELECT * FROM engagement_events", "UPDATE worker_jobs SET request = ''", "UPDATE workspaces SET state = ''"} {
		if _, err := db.Exec(statement); err == nil || !strings.Contains(err.Error(), "permission denied") {
			t.Errorf("%s: %v", statement, err)
		}
	}

	wantRun(t, w.site.Run("doctor", "--worker", "-c", filepath.Join(worker.Dir, "venues.yaml")), 0, "neither messages nor journals", "run_tests", "workspace.setup", "fakeacp 1.0")
	wantRun(t, w.site.Run("doctor", "--worker"), 0, "it can read the chat")
	withRole := filepath.Join(w.site.Dir, "with-role.yaml")
	if err := os.Link(filepath.Join(worker.Dir, "venues.yaml"), withRole); err != nil { // Beside the agents' folder.
		t.Fatal(err)
	}
	wantRun(t, w.site.Run("doctor", "-c", withRole), 1, "run greenroom doctor --worker")
	role, _ := url.Parse(w.role)
	w.site.Exec("REVOKE ALL ON workspace_files FROM " + role.User.Username())
	if refused := w.site.StartWorker(rig.WorkerOptions{Database: w.role}); refused.AwaitExit() != 1 || !strings.Contains(refused.Log(), "the grants of its role") {
		t.Errorf("a worker without a grant logged:\n%s", refused.Log())
	}
}

func TestWorkWaitsForAWorkerAndSaysSo(t *testing.T) {
	w := newWorkersWorld(t, fakemodel.InOrder(useTool("read_file", "path", "AGENTS.md"), fakemodel.Say("Read.")))
	const notice = "No worker is running"
	id := w.g.Say("ann", "Read it")
	w.g.AwaitLive(rig.Room, notice)
	w.g.Send(rig.Room, rig.Input{User: "ann", Text: "!status"})
	wantPhrases(t, "!status", w.g.AwaitStatus("/api/venues/room/messages", http.StatusOK), notice)
	wantPhrases(t, "the console", w.g.AwaitStatus("/workrooms", http.StatusOK), notice)
	wantPhrases(t, "doctor", w.site.Run("doctor").Stdout, "no worker is running")

	worker := w.work()
	if e := w.g.AwaitIdle(id); e.Outcome != "Success" || strings.Contains(w.g.AwaitStatus("/workrooms", http.StatusOK), notice) {
		t.Errorf("with a worker, it ended as %s, or the console still has the notice", e.Outcome)
	}
	wantPhrases(t, "doctor", w.site.Run("doctor").Stdout, worker.ID()+" on ", "(running: 0, waiting: 0, --jobs ")
	wantPhrases(t, "the metrics", w.g.AwaitStatus("/metrics", http.StatusOK), "\ngreenroom_workers 1\n")
	worker.Stop()
	w.g.AwaitLog("workers=0", 1)
	w.g.AwaitLog(`level=INFO msg="a worker has stopped" worker=`+worker.ID(), 1)
	if left := filesOn(worker, "*"); len(left) > 0 {
		t.Errorf("a worker that has stopped left %q", left)
	}
}

func TestStopEndsAJobOnAWorker(t *testing.T) {
	w := newWorkersWorld(t, fakemodel.InOrder(useTool("run", "command", held)))
	worker := w.work()
	id := w.g.Say("ann", "Wait")
	dir := w.awaitHeld(worker)
	w.g.Send(rig.Room, rig.Input{User: "ann", Text: "!stop"})
	w.until("River has the job as cancelled", func() bool { return w.count("river_job WHERE state = 'cancelled'") == 1 })
	if _, err := os.Stat(filepath.Join(dir, "late.txt")); err == nil || w.g.AwaitIdle(id).Outcome != "Blocked" || w.count("worker_jobs") != 0 {
		t.Error("the command ended by itself, the work goes on, or its job is left")
	}
}

// editThenHold is a plan whose last result shows what the copy has after the held command.
func editThenHold() func(fakemodel.Call) fakemodel.Reply {
	return fakemodel.InOrder(
		fixMean, useTool("write_file", "path", "notes.mark", "content", "ignored but kept\n"), useTool("run", "command", "rm AGENTS.md; ln -s mean.sh link; chmod +x test.sh"),
		useTool("run", "command", held), useTool("run", "command", "cat notes.mark; ls -F; ./test.sh && echo passes"), fakemodel.Say("Done."),
	)
}

// wantTakenOver checks that the edits of editThenHold have reached another worker, and that the held command has not.
func (w *workersWorld) wantTakenOver(id string) {
	w.Helper()
	w.g.AwaitIdle(id)
	wantPhrases(w.T, "the results", w.results(), "The worker that ran this was lost, so its outcome is unknown",
		"ignored but kept\nlink@\nmean.sh\nnotes.mark\nsetup.mark\ntest.sh*\npasses")
}

func TestAnotherWorkerTakesUpAKilledOnesCopy(t *testing.T) {
	w := newWorkersWorld(t, editThenHold())
	killed := w.work()
	id := w.g.Say("ann", "Edit")
	w.awaitHeld(killed)
	other := w.work()
	killed.Kill() // Nothing but its silence tells the gateway.
	defer w.g.AwaitLog(`level=WARN msg="a worker is lost, and its workspaces go to others" worker=`+killed.ID(), 1)
	if w.wantTakenOver(id); strings.Contains(other.Log(), "level=WARN") {
		t.Errorf("the other worker logged:\n%s", other.Log())
	}
}

func TestTheLateResultOfAWorkerThatWasCutOffIsDiscarded(t *testing.T) {
	w := newWorkersWorld(t, editThenHold())
	through, _ := url.Parse(w.role)
	proxy := rig.NewProxy(t, through.Host)
	through.Host = proxy.Addr
	cutOff := w.site.Work(rig.WorkerOptions{Database: through.String()})
	id := w.g.Say("ann", "Edit")
	dir := w.awaitHeld(cutOff)
	w.work()
	proxy.Cut()
	w.release(dir)
	w.until("the command has ended", func() bool { return len(filesOn(cutOff, "late.txt")) > 0 || strings.Contains(cutOff.Log(), "cut off") })
	cutOff.Expire()
	w.wantTakenOver(id)

	proxy.Restore()
	cutOff.AwaitLog("its result is discarded", 1)
	cutOff.AwaitLog("msg=working", 2)
	if w.count("workspace_files WHERE name = 'late.txt'") != 0 || strings.Contains(w.site.Stored(), "released\"") || len(filesOn(cutOff, "*")) > 0 {
		t.Error("what it did late was stored, or it has kept its copy")
	}
}

func TestARestartedGatewayNeitherLosesNorRepeatsAJob(t *testing.T) {
	for name, endsMeanwhile := range map[string]bool{"still running": false, "ended meanwhile": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorkersWorld(t, fakemodel.InOrder(useTool("run", "command", held), useTool("run", "command", "echo runs: $(wc -l <runs.mark)"), fakemodel.Say("Done.")))
			worker := w.work()
			id := w.g.Say("ann", "Wait")
			dir := w.awaitHeld(worker)
			if w.g.Kill(); endsMeanwhile {
				w.release(dir)
				w.until("the result is stored", func() bool { return w.count("worker_jobs WHERE result IS NOT NULL") == 1 })
			}
			w.serve()
			w.release(dir)
			if e := w.g.AwaitIdle(id); e.Outcome != "Success" || countEvents(e, "tool_started") != 2 {
				t.Errorf("it ended as %s:\n%s", e.Outcome, w.site.Run("trace", id).Stdout)
			}
			wantPhrases(t, "the results", w.results(), "\nreleased\n", "runs: 1\n")
		})
	}
}

func TestACodingAgentOnAWorkerOpensAPullRequest(t *testing.T) {
	w := newWorkersWorld(t, fakemodel.InOrder(
		shell(`sed -i 's/(\$# + 1)/$#/' mean.sh; env`), testMean, openPull, fakemodel.Say("The pull request is open."),
	), withCodingBuilder)
	worker := w.work()
	e := w.publish(w.g, "ann", fixRequest)
	w.wantBranch(w.pulls()[0], 1)
	wantPhrases(t, "the pull request", w.pulls()[0].Body, "L1, `run_tests` exited 0;")
	wantPhrases(t, "its variables", w.results(), "HOME="+worker.Dir)
	if e.Budget.Spent.ModelCalls != 4 || countEvents(e, "outside_called") != 3 || strings.Contains(w.results(), fakemodel.Key) || w.count("worker_streams") != 0 {
		t.Errorf("it spent %+v:\n%s", e.Budget.Spent, w.site.Run("trace", e.ID).Stdout)
	}
	w.awaitPost(w.g, "The pull request is open.")
}

func TestACodingAgentOnAWorkerIsPausedWhileItWaits(t *testing.T) {
	w := newWorkersWorld(t, fakemodel.InOrder(unasked("echo notes >NOTES"), openPull, fakemodel.Say("The pull request is open.")), withCodingBuilder)
	w.site.Configure(strings.Replace(w.site.Read("venues.yaml"), "via: default", "via: default, waitTimeout: 100ms", 1))
	w.g.Signal(syscall.SIGHUP)
	w.g.AwaitLog("reloaded", 1)
	w.work()
	id := w.g.Say("ann", "Add notes")
	awaitEvent(t, w.g, id, "outside_ended")
	if e := w.approve(w.g, id); e.Outcome != "Approval-required" || countEvents(e, "outside_started") != 2 || len(w.pulls()) != 1 {
		t.Fatalf("it ended as %s:\n%s", e.Outcome, w.site.Run("trace", id).Stdout)
	}
	wantPhrases(t, "the loaded conversation", string(w.model.Calls()[2].Body), `"role":"assistant"`, "The pull request is http")
}

func TestAGuestsCommandOnAWorkerIsShownAndApprovedFirst(t *testing.T) {
	w := newWorkersWorld(t, fakemodel.InOrder(useTool("run", "command", "touch ran"), fakemodel.Say("Done.")))
	worker := w.work()
	id := w.g.Say("eve", "Run it")
	awaitApproval(t, w.g, id)
	if w.awaitPost(w.g, "touch ran"); len(filesOn(worker, "ran")) > 0 {
		t.Error("it ran before its approval")
	}
	if e := w.approve(w.g, id); e.Outcome != "Success" || len(filesOn(worker, "ran")) != 1 {
		t.Errorf("after its approval, it ended as %s", e.Outcome)
	}
}

func TestACodingAgentGoesOnAfterItsGatewayAndItsWorkerAreKilled(t *testing.T) {
	w := newWorkersWorld(t, fakemodel.InOrder(
		unasked("echo first >first.txt"), unasked(held), unasked("rm runs.mark; echo second >second.txt"), unasked("touch again.mark; "+held),
		unasked("cat first.txt second.txt"), fakemodel.Say("Done."),
	), withCodingBuilder)
	killed := w.work()
	id := w.g.Say("ann", "Edit")
	w.awaitHeld(killed)
	w.g.Kill()
	w.serve()
	w.until("it runs again", func() bool { return len(filesOn(killed, "again.mark")) > 0 })
	wantPhrases(t, "the loaded conversation", string(w.model.Calls()[2].Body), "You were interrupted", `"role":"assistant"`)
	killed.Kill()
	killed.Expire()
	w.work()
	if e := w.g.AwaitIdle(id); e.Outcome != "Success" || countEvents(e, "outside_started") != 3 {
		t.Errorf("it ended as %s:\n%s", e.Outcome, w.site.Run("trace", id).Stdout)
	}
	wantPhrases(t, "the results", w.results(), "first\nsecond\n")
}

func TestStoredCopiesAreBoundedCheckedAndSwept(t *testing.T) {
	w := newWorkersWorld(t, fakemodel.InOrder(
		useTool("run", "command", "truncate -s 101M big"), useTool("show_diff"), useTool("run", "command", "rm big; echo small >small"), useTool("show_diff"), fakemodel.Say("Done."),
		useTool("show_diff"), fakemodel.Say("Done."),
	))
	worker := w.work()
	w.g.AwaitIdle(w.g.Say("ann", "Build"))
	wantPhrases(t, "the results", w.results(), "are not stored, so they can be lost", "the latest changes to the copy are not stored", `"big" is over the limit of 100 MiB`, "+small")

	w.site.Exec("UPDATE workspace_files SET name = '.git/config'")
	w.g.AwaitIdle(w.g.Say("ann", "Look again"))
	wantPhrases(t, "the results", w.results(), "the stored copy is damaged")

	w.g.Stop()
	w.site.Configure(w.site.Read("venues.yaml") + "retention: 1s\n")
	w.serve()
	w.until("all is swept", func() bool {
		stored := slices.ContainsFunc([]string{"workspaces", "workspace_files", "workspace_bases", "river_job"}, func(table string) bool { return w.count(table) > 0 })
		return !stored && len(filesOn(worker, "*")) == 0
	})
}

func TestWorkersNeedPostgreSQL(t *testing.T) {
	t.Parallel()
	site := rig.NewSiteOn(t, "", rig.SandboxYAML(fakemodel.New(t, rig.Standard))+"workers: true\n")
	wantRun(t, site.Run("check"), 1, "workers: needs PostgreSQL")
	site.Configure(rig.SandboxYAML(fakemodel.New(t, rig.Standard)))
	wantRun(t, site.Run("worker"), 1, "workers: must be true")
}
