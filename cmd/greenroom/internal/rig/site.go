package rig

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Site is a folder with a venues.yaml and a team.
type Site struct {
	Dir string
	// Env is all that the binary gets beside PATH and HOME, so it has no key to a real service.
	Env []string
	// Program, if set, is run in place of Binary.
	Program string

	tb testing.TB
	// database is empty for the default, greenroom.db in Dir.
	database string
	gateways []*Gateway
}

// NewSite makes a site whose planner, builder and reviewer may all write to each other, and use
// every tool. If GREENROOM_TEST_DATABASE is postgres or mysql, it gets a fresh database on that server.
func NewSite(tb testing.TB, venuesYAML string) *Site {
	tb.Helper()
	return NewSiteOn(tb, chosenDatabase(tb), venuesYAML)
}

// NewSiteOn is NewSite on the database with that URL, or on SQLite if it is empty.
func NewSiteOn(tb testing.TB, database, venuesYAML string) *Site {
	tb.Helper()
	s := &Site{Dir: tb.TempDir(), tb: tb, database: database}
	s.Configure(venuesYAML)
	s.Agent("planner", `{"description": "Plans", "tools": ["*"], "collaboration": {"contacts": ["builder", "reviewer"]}}`)
	s.Agent("builder", `{"description": "Builds", "tools": ["*"], "collaboration": {"contacts": ["planner", "reviewer"]}}`)
	s.Agent("reviewer", `{"description": "Reviews", "tools": ["*"], "collaboration": {"contacts": ["planner", "builder"]}}`)
	return s
}

// Configure writes venues.yaml. Unless that names a database, it gets the site's.
func (s *Site) Configure(venuesYAML string) {
	s.tb.Helper()
	if s.database != "" && !databaseKey.MatchString(venuesYAML) {
		venuesYAML += fmt.Sprintf("\ndatabase: %q\n", s.database)
	}
	s.Write("venues.yaml", venuesYAML)
}

// Agent writes an agent's manifest, and a prompt by which AgentOf knows its calls.
func (s *Site) Agent(name, manifest string) {
	s.tb.Helper()
	s.Write(filepath.Join("agents", name, "agent.json"), manifest)
	s.Write(filepath.Join("agents", name, "system.md"), promptPrefix+name+"\n")
}

// Write writes a file of the site.
func (s *Site) Write(name, content string) {
	s.tb.Helper()
	path := filepath.Join(s.Dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		s.tb.Fatal(err)
	}
}

// Read returns a file of the site.
func (s *Site) Read(name string) string {
	s.tb.Helper()
	content, err := os.ReadFile(filepath.Join(s.Dir, name))
	if err != nil {
		s.tb.Fatal(err)
	}
	return string(content)
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Exit           int
}

// Run runs greenroom in the site's folder, to its end.
func (s *Site) Run(args ...string) Result {
	s.tb.Helper()
	return s.RunWithInput("", args...)
}

// RunWithInput is Run with text on standard input.
func (s *Site) RunWithInput(input string, args ...string) Result {
	s.tb.Helper()
	ctx, cancel := context.WithTimeout(s.tb.Context(), Timeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	command := s.command(ctx, args...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := command.Run(); ctx.Err() != nil || command.ProcessState == nil {
		s.tb.Fatalf("greenroom %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	checkClean(s.tb, stderr.String())
	return Result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

func (s *Site) command(ctx context.Context, args ...string) *exec.Cmd {
	s.expireLease()
	command := exec.CommandContext(ctx, cmp.Or(s.Program, Binary(s.tb)), args...)
	command.Dir = s.Dir
	// The race detector would otherwise sleep a second at every exit.
	command.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.Dir, "GORACE=atexit_sleep_ms=0"}, s.Env...)
	return command
}

// checkClean fails a test whose binary crashed, raced, or recovered from a panic.
func checkClean(tb testing.TB, stderr string) {
	tb.Helper()
	for _, sign := range []string{"panic: ", "fatal error: ", "DATA RACE"} {
		if strings.Contains(stderr, sign) {
			tb.Errorf("the binary reported %q:\n%s", sign, stderr)
		}
	}
}
