package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/adaptertest/gittest"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
	"github.com/greenroom/greenroom/migrations/testdata/dbtest"
)

// serveWithWorkers starts a gateway whose planner runs one command for each request.
func serveWithWorkers(b *testing.B, command string) (*rig.Site, *rig.Gateway) {
	model := fakemodel.New(b, func(call fakemodel.Call) fakemodel.Reply {
		if len(call.Results()) == 0 {
			return fakemodel.Use(fakemodel.Tool("run", map[string]string{"command": command}))
		}
		return fakemodel.Say(call.Last().Text)
	})
	origin := gittest.New(b, map[string]string{"README": "A small repository.\n"})
	site := rig.NewSiteOn(b, dbtest.New(b, "postgres"), rig.SandboxYAML(model, "access: {admins: [ann]}", "limits: {messagesPerMinute: 0}")+
		fmt.Sprintf("  tools: {workspace: {repo: %q}}\nworkers: true\n", origin.Dir))
	return site, site.Serve()
}

// inNewThread makes a request that gets a working copy of its own.
func inNewThread(g *rig.Gateway, thread string) string {
	return g.Send(rig.Room, rig.Input{User: "ann", Text: "@planner Build", ThreadID: thread}).Engagements[0]
}

func repliesTo(g *rig.Gateway, id string) (all string) {
	for _, post := range g.Posts(rig.Room, 1) {
		if post.Engagement == id {
			all += post.Text
		}
	}
	return all
}

// BenchmarkWorkers gives the rate of CPU-bound jobs on one worker, and on two. Each worker is held to a core of its own.
func BenchmarkWorkers(b *testing.B) {
	const jobs, burn = 8, "i=0; while [ $i -lt 2000000 ]; do i=$((i + 1)); done; echo counted $i"
	if _, err := exec.LookPath("taskset"); err != nil || runtime.NumCPU() < 2 {
		b.Skip("this needs taskset, and two cores")
	}
	site, g := serveWithWorkers(b, burn)
	rounds := 0
	timeOn := func(cores int) time.Duration {
		var workers []*rig.Worker
		for core := range cores {
			workers = append(workers, site.Work(rig.WorkerOptions{Launcher: []string{"taskset", "-c", fmt.Sprint(core)}}))
		}
		began, ids := time.Now(), make([]string, jobs)
		for i := range ids {
			ids[i] = inNewThread(g, fmt.Sprint("round-", rounds, "-", i))
		}
		for _, id := range ids {
			g.AwaitIdle(id)
		}
		took := time.Since(began)
		for _, id := range ids {
			if e := g.AwaitIdle(id); e.Outcome != "Success" || !strings.Contains(repliesTo(g, id), "counted 2000000") {
				b.Fatalf("a request ended as %s: %s", e.Outcome, e.Reason)
			}
		}
		for _, w := range workers {
			w.Stop()
		}
		rounds++
		return took
	}
	var one, two time.Duration
	for b.Loop() {
		one += timeOn(1)
		two += timeOn(2)
	}
	perMinute := func(took time.Duration) float64 { return float64(rounds/2*jobs) / took.Minutes() }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(perMinute(one), "one-worker-jobs/min")
	b.ReportMetric(perMinute(two), "two-workers-jobs/min")
	b.ReportMetric(perMinute(two)/perMinute(one), "times")
}

// BenchmarkWorkerStop times from sending !stop until the command on a worker has been told to end.
func BenchmarkWorkerStop(b *testing.B) {
	site, g := serveWithWorkers(b, "trap 'touch stopped; exit' INT TERM; touch started; sleep 600 & wait")
	worker := site.Work(rig.WorkerOptions{})
	awaitFile := func(name string) {
		for deadline := time.Now().Add(rig.Timeout); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
			if found, _ := filepath.Glob(filepath.Join(worker.Dir, "greenroom-copies", "*", "replicas", "*", name)); len(found) > 0 && os.Remove(found[0]) == nil {
				return
			}
		}
		b.Fatalf("the command never wrote %s", name)
	}
	var took []time.Duration
	for b.Loop() {
		thread := fmt.Sprint("stop-", len(took))
		inNewThread(g, thread)
		awaitFile("started")
		began := time.Now()
		g.Send(rig.Room, rig.Input{User: "ann", Text: "!stop", ThreadID: thread})
		awaitFile("stopped")
		took = append(took, time.Since(began))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(quantile(took, 0.5), "median-ms")
	b.ReportMetric(quantile(took, 1), "slowest-ms")
}
