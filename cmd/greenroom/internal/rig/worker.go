package rig

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Worker is a running greenroom worker. Of a Gateway's methods, those for its process and its log apply.
type Worker struct {
	*Gateway
	// Dir stands for its machine. It has only the venues file, and what the worker makes.
	Dir  string
	site *Site
}

// WorkerOptions are zero for a worker with the gateway's database URL, and no variable of the site's.
type WorkerOptions struct {
	// Database replaces the file's.
	Database string
	// Edits are pairs of an old and a new text, for its copy of the venues file.
	Edits []string
	Env   []string
	// Args follow "worker". Launcher goes before the program, as taskset does.
	Args, Launcher []string
}

var databaseLine = regexp.MustCompile(`(?im)^database:.*$`)

// Work starts a worker, and returns once it takes jobs. A gateway must have set the database up.
func (s *Site) Work(o WorkerOptions) *Worker {
	s.tb.Helper()
	w := s.StartWorker(o)
	w.AwaitLog("msg=working", 1)
	return w
}

// StartWorker starts a worker, and returns at once.
func (s *Site) StartWorker(o WorkerOptions) *Worker {
	s.tb.Helper()
	w := &Worker{Dir: s.tb.TempDir(), site: s}
	venues := strings.NewReplacer(o.Edits...).Replace(s.Read("venues.yaml"))
	if o.Database != "" {
		venues = databaseLine.ReplaceAllLiteralString(venues, "database: "+o.Database)
	}
	if err := os.WriteFile(filepath.Join(w.Dir, "venues.yaml"), []byte(venues), 0o600); err != nil {
		s.tb.Fatal(err)
	}
	argv := slices.Concat(o.Launcher, []string{Binary(s.tb), "worker"}, o.Args)
	g := &Gateway{tb: s.tb, exited: make(chan struct{}), process: exec.Command(argv[0], argv[1:]...), client: new(http.Client)}
	g.process.Dir, g.process.Stderr, g.process.WaitDelay = w.Dir, &g.log, time.Second
	g.process.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.Dir, "GORACE=atexit_sleep_ms=0"}, o.Env...)
	if err := g.process.Start(); err != nil {
		s.tb.Fatal(err)
	}
	go func() {
		_ = g.process.Wait() // AwaitExit reports the status.
		close(g.exited)
		g.log.Announce()
	}()
	s.tb.Cleanup(func() {
		g.Kill()
		checkClean(s.tb, g.Log())
		if log := g.Log(); s.tb.Failed() {
			s.tb.Logf("a worker's log:\n%s", log[max(len(log)-2<<10, 0):])
		}
	})
	w.Gateway = g
	return w
}

var workingLine = regexp.MustCompile(`msg=working worker=(\w+)`)

// ID is the worker's latest id in the database, or "" if it has not joined.
func (w *Worker) ID() string {
	lines := workingLine.FindAllStringSubmatch(w.Log(), -1)
	if len(lines) == 0 {
		return ""
	}
	return lines[len(lines)-1][1]
}

// Expire has the gateway take the worker for lost now, as it would after a silence of 15 seconds.
func (w *Worker) Expire() {
	w.tb.Helper()
	w.site.Exec("UPDATE workers SET seen_at = '-infinity' WHERE id = '" + w.ID() + "'")
}
