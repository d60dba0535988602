//go:build unix

package workspace_test

import (
	"os"
	"syscall"
	"testing"

	"github.com/greenroom/greenroom/adapters/workspace"
	"github.com/greenroom/greenroom/agents"
)

func (b bench) link(name, target string) { must(b.T, os.Symlink(target, b.at(name))) }

func TestLinksOutOfTheRoots(t *testing.T) {
	b := newBench(t)
	b.link("public/up", "../../outside.txt")
	b.link("public/absolute", b.at("../outside.txt"))
	b.link("public/dangling", "../../missing.txt")
	b.link("public/host", "../..")
	for _, path := range []string{"public/up", "public/absolute", "public/dangling", "public/host/outside.txt", "public/host/new/file"} {
		b.refuses(public, path)
		b.refuses(everything, path)
	}

	b.link("public/sibling", "../private")
	b.link("public/chain", "sibling/plan.txt")
	b.link("alias", "private")
	for _, path := range []string{"public/sibling", "public/sibling/plan.txt", "public/sibling/new/file", "public/chain"} {
		b.refuses(public, path)
	}
	b.refuses([]string{"public/sibling"}, "public/sibling/plan.txt")
	b.refuses([]string{"alias"}, "alias/plan.txt")
	if got := b.text(everything, "list_files", "private"); got != "plan.txt (6 bytes)" {
		t.Errorf("the refused calls left %q", got)
	}
}

func TestLinksWithinARoot(t *testing.T) {
	b := newBench(t)
	b.put("public/sub/line\nbreak", "")
	b.link("public/sub/a", "../a.txt")
	for _, roots := range [][]string{{"public/sub", "public"}, {"public", "public/sub"}, {"public/sub", "."}} {
		if got := b.text(roots, "read_file", "public/sub/a"); got != "hello" {
			t.Errorf("within %q: got %q", roots, got)
		}
	}
	b.fails("write_file", "public/sub/a", "symbolic link")
	if got, want := b.text(public, "list_files", "public/sub"), "a (link)\n\"line\\nbreak\" (0 bytes)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAWorkspaceBehindALinkLoadsByEitherPath(t *testing.T) {
	b := newBench(t)
	b.link("../current", "work")
	w, err := workspace.New(workspace.Options{Root: b.at("../current")})
	must(t, err)
	for _, path := range []string{b.at("../current/public/a.txt"), b.at("public/a.txt")} {
		if got, err := w.Load(agents.Invocation{Files: public}, path); err != nil || string(got.Data) != "hello" {
			t.Errorf("%s: got %q, %v", path, got.Data, err)
		}
	}
}

func TestAPipeHangsNothing(t *testing.T) {
	b := newBench(t)
	must(t, syscall.Mkfifo(b.at("public/pipe"), 0o666))
	for _, tool := range []string{"read_file", "attach_file", "write_file"} {
		b.fails(tool, "public/pipe", "not a regular file")
		b.fails(tool, "public/pipe/below", "not a directory")
	}
	b.fails("list_files", "public/pipe", "not a folder")
	if _, err := b.Load(agents.Invocation{Files: []string{"public/pipe"}}, "public/pipe/below"); err == nil {
		t.Error("a pipe served as a root")
	}
}

func TestAWriteKeepsPermissions(t *testing.T) {
	b := newBench(t)
	must(t, os.Chmod(b.at("public/a.txt"), 0o750))
	b.text(public, "write_file", "public/a.txt")
	info, err := os.Stat(b.at("public/a.txt"))
	must(t, err)
	if info.Mode().Perm() != 0o750 {
		t.Errorf("got %v", info.Mode())
	}
}
