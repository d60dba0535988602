package rig

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/await"
)

// logsShown is how many of a site's latest gateways have their logs shown if a test fails.
const logsShown = 4

// Gateway is a running greenroom serve.
type Gateway struct {
	// URL is set once it is serving.
	URL string
	// Token, if set, goes with every request.
	Token string

	tb      testing.TB
	process *exec.Cmd
	client  *http.Client
	log     logBuffer
	exited  chan struct{}
}

// Serve starts the gateway on a free port, and returns once it is serving with every bot connected.
func (s *Site) Serve(args ...string) *Gateway {
	s.tb.Helper()
	g := s.Start(args...)
	g.AwaitServing()
	g.AwaitStatus("/readyz", http.StatusOK)
	return g
}

// Start starts the gateway on a free port, and returns at once.
func (s *Site) Start(args ...string) *Gateway {
	s.tb.Helper()
	g := &Gateway{
		tb: s.tb, exited: make(chan struct{}),
		process: s.command(context.Background(), append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...),
		client:  &http.Client{Timeout: Timeout, Transport: &http.Transport{MaxIdleConnsPerHost: 256}},
	}
	g.process.Stderr, g.process.WaitDelay = &g.log, time.Second
	if err := g.process.Start(); err != nil {
		s.tb.Fatal(err)
	}
	s.gateways = append(s.gateways, g)
	go func() {
		_ = g.process.Wait() // AwaitExit reports the status.
		close(g.exited)
		g.log.Announce()
	}()
	s.tb.Cleanup(func() {
		g.Kill()
		checkClean(s.tb, g.Log())
		if log := g.Log(); s.tb.Failed() && slices.Contains(s.gateways[max(len(s.gateways)-logsShown, 0):], g) {
			s.tb.Logf("the gateway's log:\n%s", log[max(len(log)-16<<10, 0):])
		}
	})
	return g
}

// Attach returns a way to call the routes of a gateway that has no process of its own.
func Attach(tb testing.TB, url string) *Gateway {
	return &Gateway{URL: url, tb: tb, client: &http.Client{Timeout: Timeout}}
}

var servingLine = regexp.MustCompile(`serving.*?(http://[0-9.]+:\d+)`)

// AwaitServing waits until the gateway has the database and takes messages.
func (g *Gateway) AwaitServing() {
	g.tb.Helper()
	g.awaitLog("that it is serving", func(string) bool { return g.HasServed() })
}

// HasServed reports whether the gateway has begun to serve, and if so sets URL.
func (g *Gateway) HasServed() bool {
	if g.URL == "" {
		if line := servingLine.FindStringSubmatch(g.Log()); line != nil {
			g.URL = line[1]
		}
	}
	return g.URL != ""
}

// HasExited reports whether the process has ended.
func (g *Gateway) HasExited() bool {
	select {
	case <-g.exited:
		return true
	default:
		return false
	}
}

// AwaitLog waits until the log has held text that many times.
func (g *Gateway) AwaitLog(text string, times int) {
	g.tb.Helper()
	g.awaitLog(text, func(log string) bool { return strings.Count(log, text) >= times })
}

func (g *Gateway) awaitLog(what string, has func(string) bool) {
	g.tb.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Timeout)
	defer cancel()
	err := g.log.Await(ctx, func() bool {
		select {
		case <-g.exited:
			return true
		default:
			return has(g.Log())
		}
	})
	if err != nil {
		g.tb.Fatalf("the gateway never logged %q", what)
	} else if !has(g.Log()) {
		g.tb.Fatalf("the gateway exited without logging %q", what)
	}
}

// AwaitStatus asks a route until it answers with a status, as an orchestrator asks a probe.
// It returns the body.
func (g *Gateway) AwaitStatus(path string, want int) string {
	g.tb.Helper()
	tick := time.NewTicker(5 * time.Millisecond)
	defer tick.Stop()
	for deadline := time.Now().Add(Timeout); ; <-tick.C {
		status, body := g.Request(http.MethodGet, path, "")
		if status == want {
			return body
		}
		if time.Now().After(deadline) {
			g.tb.Fatalf("%s still answers %d %s", path, status, body)
		}
	}
}

// Log returns standard error so far.
func (g *Gateway) Log() string { return g.log.read() }

// PID is the process's id.
func (g *Gateway) PID() int { return g.process.Process.Pid }

// Signal sends the process a signal.
func (g *Gateway) Signal(signal os.Signal) {
	g.tb.Helper()
	if err := g.process.Process.Signal(signal); err != nil {
		g.tb.Fatal(err)
	}
}

// Kill ends the process with no warning, if it still runs.
func (g *Gateway) Kill() {
	_ = g.process.Process.Kill() // It fails only if the process has ended.
	<-g.exited
	g.client.CloseIdleConnections()
}

// Stop asks the gateway to drain, and fails the test unless it then exits cleanly.
func (g *Gateway) Stop() {
	g.tb.Helper()
	g.Signal(syscall.SIGTERM)
	if exit := g.AwaitExit(); exit != 0 {
		g.tb.Errorf("the gateway exited with %d after SIGTERM", exit)
	}
}

// AwaitExit returns the exit status.
func (g *Gateway) AwaitExit() int {
	g.tb.Helper()
	select {
	case <-g.exited:
	case <-time.After(Timeout):
		g.tb.Fatal("the gateway did not exit")
	}
	return g.process.ProcessState.ExitCode()
}

// logBuffer is a log that can be waited on.
type logBuffer struct {
	await.Changes

	mu   sync.Mutex
	text strings.Builder
}

func (j *logBuffer) Write(p []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	defer j.Announce()
	return j.text.Write(p)
}

func (j *logBuffer) read() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.String()
}
