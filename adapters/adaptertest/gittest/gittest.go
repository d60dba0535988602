// Package gittest makes real git repositories for tests.
package gittest

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Repo is a bare repository whose default branch is main.
type Repo struct {
	Dir string
	tb  testing.TB
}

// New makes one with a commit of some files. It skips the test if there is no git.
func New(tb testing.TB, files map[string]string) *Repo {
	tb.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		tb.Skip("this test needs git")
	}
	r := &Repo{Dir: tb.TempDir(), tb: tb}
	r.Git("init", "--bare", "--initial-branch=main")
	r.commit("main", "", files)
	return r
}

// Git returns a command's output, without the blank space around it.
func (r *Repo) Git(args ...string) string {
	r.tb.Helper()
	return r.run("", args...)
}

func (r *Repo) run(input string, args ...string) string {
	r.tb.Helper()
	command := exec.Command("git", append([]string{"--git-dir", r.Dir}, args...)...)
	command.Stdin, command.Env = strings.NewReader(input), append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := command.CombinedOutput()
	if err != nil {
		r.tb.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}

// Commit adds a person's commit to a branch, and returns its id.
func (r *Repo) Commit(branch string, files map[string]string) string {
	r.tb.Helper()
	return r.commit(branch, "from refs/heads/"+branch+"^0\n", files)
}

func (r *Repo) commit(branch, from string, files map[string]string) string {
	r.tb.Helper()
	var stream strings.Builder
	fmt.Fprintf(&stream, "commit refs/heads/%s\ncommitter Ann <ann@example.com> 1700000000 +0000\ndata 4\nWork\n%s", branch, from)
	for name, content := range files {
		fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", name, len(content), content)
	}
	r.run(stream.String(), "fast-import", "--quiet")
	return r.Git("rev-parse", branch)
}

// Branches lists those that a gateway has pushed.
func (r *Repo) Branches() []string {
	r.tb.Helper()
	return strings.Fields(r.Git("for-each-ref", "--format=%(refname:short)", "refs/heads/greenroom"))
}
