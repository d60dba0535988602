package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/adaptertest/gittest"
	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// crashWorkers are the workers of a trial whose builder works in a repository.
type crashWorkers struct {
	origin *gittest.Repo
	// all holds the dead ones too. Their folders show what ran there.
	all, alive []*rig.Worker
	// runs is how many commands each had begun at the last look.
	runs map[*rig.Worker]int
	// editing is set when the builder chooses a file tool.
	editing atomic.Bool
}

// newCrashWorkers returns nil, except for one in four trials on PostgreSQL.
func (c *crashTrial) newCrashWorkers(trial int) *crashWorkers {
	if os.Getenv("GREENROOM_TEST_DATABASE") != "postgres" || trial%4 != 1 {
		return nil
	}
	if !confine.Contains() {
		c.t.Log("this trial has no workers, as programs cannot be confined here")
		return nil
	}
	return &crashWorkers{origin: gittest.New(c.t, map[string]string{".gitignore": "*.mark\n"}), runs: map[*rig.Worker]int{}}
}

// The builder's calls in a repository. It writes a file, edits it, does what its story says, and reads the file.
const crashFile, crashRepoCalls = "notes.txt", 3

func crashFileTool(stage int, mark crashMark) fakemodel.ToolCall {
	switch stage {
	case 0:
		return fakemodel.Tool("write_file", map[string]string{"path": crashFile, "content": "written\nend\n"})
	case 1: // It would succeed a second time.
		return fakemodel.Tool("edit_file", map[string]string{"path": crashFile, "old": "end", "new": fmt.Sprint("edited ", mark, "\nend")})
	default:
		return fakemodel.Tool("read_file", map[string]string{"path": crashFile})
	}
}

// crashCommand first leaves a line in a file that stays on its worker, and later one in a file that is stored.
func crashCommand(words string) fakemodel.ToolCall {
	return fakemodel.Tool("run", map[string]string{"command": fmt.Sprintf("m='%s'; echo $m >>runs.mark; sleep 0.2; echo $m >>%s", words, crashFile)})
}

func (c *crashTrial) addWorker() {
	w := c.site.StartWorker(rig.WorkerOptions{})
	c.workers.all, c.workers.alive = append(c.workers.all, w), append(c.workers.alive, w)
}

// crashRunsOn returns the marks of the commands that a worker has begun.
func crashRunsOn(w *rig.Worker) (marks []crashMark) {
	for _, file := range filesOn(w, "runs.mark") {
		text, _ := os.ReadFile(filepath.Clean(file)) // If it has gone, the audit misses its runs.
		marks = append(marks, crashMarksIn(string(text))...)
	}
	return marks
}

// disturbWorkers may kill a worker that has just begun a command, or any while a file tool is on its way.
func (c *crashTrial) disturbWorkers() {
	if c.workers == nil {
		return
	}
	editing := c.workers.editing.Swap(false)
	for i, w := range c.workers.alive {
		before := c.workers.runs[w]
		c.workers.runs[w] = len(crashRunsOn(w))
		inCommand := c.workers.runs[w] > before && c.luck.oneIn(2)
		if w.HasExited() {
			c.t.Fatalf("a worker exited by itself:\n%s", w.Log())
		} else if w.ID() == "" || !inCommand && (!editing || !c.luck.oneIn(16)) {
			continue
		}
		w.Kill()
		c.diary.note("worker %s is dead", w.ID())
		c.tally.add("kills of a worker", 1)
		c.tally.add("kills of a worker, in a command", countIf(inCommand))
		if *crashKills > 0 && c.luck.oneIn(8) {
			c.tally.add("kills of a worker, whose silence was waited out", 1)
		} else {
			w.Expire()
		}
		c.workers.alive = append(c.workers.alive[:i], c.workers.alive[i+1:]...)
		c.addWorker()
		return
	}
}

// auditFiles checks that what the builder read, and what is stored, has each finished edit once, and no other.
func (c *crashTrial) auditFiles(r *crashRequest, j *crashJournal) {
	if c.workers == nil || r.stoppedAt == crashApproval || r.stoppedAt == crashQuestion && r.n%2 == 0 {
		return
	}
	want := fmt.Sprint("written\nedited ", crashMark{request: r.n, call: j.editedBy}, "\nend\n")
	if r.deploys && j.effect.done() {
		want += fmt.Sprint("release ", crashMark{request: r.n, call: j.effect.chosenBy}, "\n")
	}
	var stored string
	err := c.db.QueryRow("SELECT data FROM workspace_files WHERE name = $1 AND workspace LIKE $2", []byte(crashFile), "%"+j.ID+"%").Scan(&stored)
	read, _, _ := strings.Cut(j.read, "\n"+rebuiltNotice) // That notice follows the text.
	if err != nil || stored != want || strings.TrimSpace(read) != strings.TrimSpace(want) {
		c.t.Errorf("request %d: the builder read %q, and %q is stored (%v); want %q", r.n, j.read, stored, err, want)
	}
	c.tally.add("working copies on workers", 1)
}

// auditWorkers hands the commands that ran to the count of side effects, and checks that no job is left or was tried twice.
func (c *crashTrial) auditWorkers() {
	if c.workers == nil {
		return
	}
	for _, w := range c.workers.all {
		for _, mark := range crashRunsOn(w) {
			c.shop.ran(mark)
		}
	}
	if left := c.count("worker_jobs", "river_job WHERE attempt > 1"); left > 0 {
		c.t.Errorf("%d jobs are left, or were tried again", left)
	}
}
