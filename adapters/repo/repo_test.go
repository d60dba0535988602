package repo_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/gittest"
	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/adapters/repo"
	"github.com/greenroom/greenroom/adapters/workspace"
	"github.com/greenroom/greenroom/agents"
)

type world struct {
	testing.TB
	*repo.Copies
	origin *gittest.Repo
	source *repo.Source
}

func newWorld(tb testing.TB, files map[string]string) world {
	w := world{TB: tb, origin: gittest.New(tb, files)}
	w.source = &repo.Source{URL: w.origin.Dir, Dir: tb.TempDir(), Programs: repo.Programs{Timeout: time.Minute}}
	w.source.Confinement.Gateway = confine.Gateway{Workspaces: []string{w.source.Dir}, Cache: tb.TempDir()}
	w.Copies = repo.New(repo.Options{SourceOf: func(agents.Owner) *repo.Source { return w.source }, Sources: []*repo.Source{w.source}})
	return w
}

func (w world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// call is one of the engagement id, whose chain is named by its first letter.
func (w world) call(id agents.EngagementID) agents.Invocation {
	w.Helper()
	call := agents.Invocation{Owner: agents.Owner{Engagement: id, Chain: id[:1]}, Files: []string{"."}}
	var err error
	call.Workspace, err = w.Folder(w.Context(), call.Owner)
	w.must(err)
	return call
}

// shell changes a copy, as an agent's command could.
func (w world) shell(call agents.Invocation, script string) string {
	w.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = call.Workspace
	out, err := command.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (w world) push(call agents.Invocation) agents.Change {
	w.Helper()
	change, err := w.Change(w.Context(), call)
	w.must(err)
	_, err = w.Push(w.Context(), call, change.Content, "Change it")
	w.must(err)
	return change
}

func (w world) run(call agents.Invocation, command string) string {
	w.Helper()
	if !confine.Contains() {
		w.Skip("programs cannot be confined here")
	}
	call.Arguments, _ = json.Marshal(map[string]string{"command": command})
	result, err := w.Tools()[1].Run(w.Context(), call)
	w.must(err)
	return result.Text
}

func (w world) want(what string, got any, want string) {
	w.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		w.Errorf("%s is %q, want %q in it", what, fmt.Sprint(got), want)
	}
}

func TestACommitHoldsWhatGitWouldAdd(t *testing.T) {
	w := newWorld(t, map[string]string{
		"a": "1\n", "gone": "x", "folder/f": "x", "kept.log": "1", "crlf": "a\r\n", ".gitignore": "*.log\n", ".gitattributes": "* text eol=crlf\n",
	})
	call := w.call("a1")
	w.shell(call, `echo 2 >>a; chmod +x a; rm -r gone folder; echo x >folder; echo 2 >kept.log; echo x >new.log; ln -s ../outside link
		printf '\0\1' >binary; echo x >'odd "name"'; mkfifo pipe; mkdir -p sub/.git .git; echo x >sub/.git/config; echo x >sub/f`)
	change := w.push(call)
	const want = "M\ta\nA\tbinary\nA\tfolder\nD\tfolder/f\nD\tgone\nM\tkept.log\nA\tlink\nA\t\"odd \\\"name\\\"\"\nA\tsub/f"
	if got := w.origin.Git("diff", "--no-renames", "--name-status", "main", change.Branch); got != want {
		t.Errorf("the commit changes\n%s", got)
	}
	w.want("the diff", change.Diff, "old mode 100644\nnew mode 100755\n--- a/a\n+++ b/a\n@@ -1 +1,2 @@\n 1\n+2\n")
	w.want("the link", w.origin.Git("ls-tree", change.Branch, "link")+w.origin.Git("show", change.Branch+":link"), "link../outside")
	w.origin.Git("fsck", "--strict")
	w.push(call)
	w.want("the count of commits", w.origin.Git("rev-list", "--count", "main.."+change.Branch), "1")
}

func TestWhatMayNotBePublishedIsRefused(t *testing.T) {
	key := "ghp_" + strings.Repeat("aB3", 12)
	w := newWorld(t, map[string]string{"src/a": "1\n", "fixture": key + "\n"})
	call := w.call("a1")
	refusal := func(call agents.Invocation) error { _, err := w.Change(t.Context(), call); return err }
	w.want("no change", refusal(call), "nothing has been changed")
	w.shell(call, "echo "+key+"x >src/b")
	w.want("a secret", refusal(call), `adds a secret in "src/b"`)
	w.shell(call, "rm src/b; mv fixture moved")
	narrow := call
	if narrow.Files = []string{"src"}; !errors.Is(refusal(narrow), agents.ErrOutsideAuthority) {
		t.Error("a change outside the authority was not refused")
	}
	change, err := w.Change(t.Context(), call)
	w.must(err)
	if strings.Contains(change.Diff, key) {
		t.Error("the diff shows a secret")
	}
	w.shell(call, "echo 2 >src/a")
	_, err = w.Push(t.Context(), call, change.Content, "Late")
	w.want("a late edit", err, "changed since the approval")
	if branches := w.origin.Branches(); len(branches) > 0 {
		t.Errorf("%q were pushed", branches)
	}
}

func TestAnothersCommitsAreKept(t *testing.T) {
	w := newWorld(t, map[string]string{"a": "1\n", "b": "1\n"})
	call := w.call("a1")
	w.shell(call, "echo 2 >a")
	branch := w.push(call).Branch
	theirs := w.origin.Commit(branch, map[string]string{"b": "theirs\n", "new/c": "c\n"})
	w.want("the follow-up's files", w.shell(w.call("a2"), "cat b new/c; echo 3 >a"), "theirs\nc")
	if change := w.push(call); !change.Update || w.origin.Git("rev-parse", branch+"~") != theirs || len(change.Files) != 1 {
		t.Errorf("the second push was %+v", change)
	}
	w.origin.Commit(branch, map[string]string{"a": "theirs\n"})
	w.shell(call, "echo 4 >a")
	_, err := w.Change(t.Context(), call)
	w.want("a conflict", err, `someone else has pushed a change to "a"`)
	w.shell(call, "echo 3 >a; echo 2 >b")
	w.push(call)
	w.want("their file", w.origin.Git("show", branch+":a"), "theirs")
}

func TestARefusedPushGivesAPatch(t *testing.T) {
	w := newWorld(t, map[string]string{"a": "1\n"})
	w.origin.Git("config", "receive.hideRefs", "refs/heads/greenroom")
	call := w.call("a1")
	w.shell(call, "echo 2 >a")
	change, err := w.Change(t.Context(), call)
	w.must(err)
	patch, err := w.Push(t.Context(), call, change.Content, "Two")
	w.want("the error", err, "git push")
	w.want("the patch", string(patch), "-1\n+2\n")
}

func TestTheLifeOfACopy(t *testing.T) {
	w := newWorld(t, map[string]string{"AGENTS.md": "Old rules\n"})
	idle := w.call("a1")
	w.origin.Commit("main", map[string]string{"AGENTS.md": "New rules\n"})
	call := w.call("a2")
	w.want("a copy that was idle", w.shell(call, "cat AGENTS.md; echo Mine >AGENTS.md"), "New rules")
	text, err := w.Instructions(t.Context(), call.Owner)
	if err != nil || text != "New rules" {
		t.Errorf("the instructions are %q (%v)", text, err)
	}
	w.must(w.End(t.Context(), "a", w.push(call).Branch))
	if w.call("a2").Workspace != call.Workspace {
		t.Error("work in progress lost its copy")
	}
	next, other := w.call("a3"), w.call("b1")
	w.want("the next copy", w.shell(next, "cat AGENTS.md"), "New rules")

	keepB := func(chain agents.EngagementID) bool { return chain == "b" }
	for before, want := range []int{0, 1} {
		if removed, err := w.Sweep(t.Context(), time.Now().Add(time.Duration(2*before-1)*time.Hour), keepB); removed != want || err != nil {
			t.Errorf("a sweep removed %d (%v), want %d", removed, err, want)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(filepath.Dir(idle.Workspace), "*")); len(left) != 1 || left[0] != other.Workspace {
		t.Errorf("the copies left are %q", left)
	}
}

func TestRunIsConfinedAndBounded(t *testing.T) {
	w := newWorld(t, map[string]string{"a": "1\n"})
	other := w.call("b1")
	w.run(other, "echo private >b; echo 'echo private' >script")
	w.source.Setup = []string{"sh", "-c", "echo fetched >$HOME/cache"}
	call := w.call("a1")
	w.want("a run", w.run(call, "cat a $HOME/cache; exit 3"), "Exit code 3.\n1\nfetched")
	for _, command := range []string{"cat ../b1/b ../../mirror.git/HEAD", filepath.Join(other.Workspace, "script")} {
		if got := w.run(call, command); strings.Contains(got, "private") || strings.Contains(got, "ref:") || strings.HasPrefix(got, "Exit code 0") {
			t.Errorf("%s gave %s", command, got)
		}
	}
	w.source.Confinement.Limits = confine.Limits{MemoryBytes: 64 << 20, Processes: 20}
	w.want("many processes", w.run(call, "for i in $(seq 30); do sleep 30 & done; wait"), "over 20 processes")
	w.want("much memory", w.run(call, "{ head -c 100000000 /dev/zero; sleep 30; } | tail -n 1"), "over 64 MiB")
	w.source.Timeout = 50 * time.Millisecond
	w.want("a long run", w.run(call, "sleep 30"), "timed out")

	w.source.Setup = []string{"sh", "-c", "echo no registry; exit 1"}
	_, err := w.Folder(t.Context(), agents.Owner{Engagement: "c1", Chain: "c"})
	w.want("a failed setup", err, "no registry")
}

func TestDiagnose(t *testing.T) {
	w := newWorld(t, map[string]string{"a": "1\n"})
	for _, f := range w.source.Diagnose(t.Context(), adapters.Requirements{}) {
		w.must(f.Err)
	}
	w.source.Base = "trunk"
	w.want("a missing base", w.source.Diagnose(t.Context(), adapters.Requirements{})[0].Err, "no branch trunk")
	if made, _ := os.ReadDir(w.source.Dir); len(made) > 0 {
		t.Errorf("it made %v", made)
	}
}

// BenchmarkLargeRepository times each step beside git's own, in turn, on 10,000 files.
func BenchmarkLargeRepository(b *testing.B) {
	files := map[string]string{".gitignore": "*.log\nbuild/\nnode_modules/\n/dist\n"}
	for i := range 10_000 {
		files[fmt.Sprintf("p%d/q%d/f%d.go", i/500, i/20, i)] = strings.Repeat(fmt.Sprintf("\ttotal%d := add(total, values[index])\n", i), 100)
	}
	w := newWorld(b, files)
	call, tree := w.call("a1"), filepath.Join(b.TempDir(), "tree")
	w.origin.Git("worktree", "add", "--detach", tree, "main")
	compare := func(name string, ours, gits func(i int)) {
		b.Run(name, func(b *testing.B) {
			var took [2]time.Duration
			for i := 0; b.Loop(); i++ {
				for side, do := range []func(int){ours, gits} {
					began := time.Now()
					do(i)
					took[side] += time.Since(began)
				}
			}
			b.ReportMetric(float64(took[0].Milliseconds())/float64(b.N), "ms")
			b.ReportMetric(float64(took[1].Milliseconds())/float64(b.N), "git-ms")
			b.ReportMetric(float64(took[0])/float64(took[1]), "x-git")
		})
	}
	compare("copy",
		func(i int) {
			id := agents.EngagementID(fmt.Sprint("n", i))
			_, err := w.Folder(b.Context(), agents.Owner{Engagement: id, Chain: id})
			w.must(err)
		},
		func(i int) { w.origin.Git("worktree", "add", "--detach", fmt.Sprint(tree, i), "main") })
	search := workspace.NewPerOwner(func(agents.Owner) workspace.Folder { return workspace.Folder{} }).Tools()[4]
	for _, pattern := range []string{"total7777 ", "total7777[0-9]* :="} {
		call.Arguments, _ = json.Marshal(map[string]string{"pattern": pattern})
		compare("search "+pattern,
			func(int) {
				result, err := search.Run(b.Context(), call)
				w.must(err)
				w.want("the search", result.Text, "f7777.go:100:")
			},
			func(int) { w.must(exec.Command("git", "-C", tree, "grep", "-nE", pattern).Run()) })
	}
	compare("content",
		func(int) {
			_, err := w.Content(b.Context(), call.Owner)
			w.must(err)
		},
		func(int) { w.must(exec.Command("git", "-C", tree, "status", "--short").Run()) })
}
