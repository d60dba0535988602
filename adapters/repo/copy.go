package repo

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/adapters/internal/child"
	"github.com/greenroom/greenroom/agents"
)

const (
	branchPrefix = "greenroom/"
	setupTimeout = 15 * time.Minute
)

// state is what is kept of a chain's copy. It is a stored format, and its file's time is that of the last use.
type state struct {
	// Users are the engagements that have used the copy. The first names its folder and its branch.
	Users []agents.EngagementID `json:"users"`
	// Ready is set once the files are there, and setup has passed.
	Ready      bool   `json:"ready"`
	BaseBranch string `json:"baseBranch"`
	// BaseCommit is the commit that the change is against, and Head the last of the branch that the copy includes.
	BaseCommit string `json:"base"`
	Head       string `json:"head"`
	// Ended is set once its pull request is merged or closed.
	Ended bool `json:"ended,omitzero"`
}

// serves reports whether an engagement is to use this copy. One that has begun in it finishes there.
func (s state) serves(id agents.EngagementID) bool {
	return s.Ready && (!s.Ended || slices.Contains(s.Users, id))
}

func (s state) branch() string { return branchPrefix + string(s.Users[0]) }

func (s state) pushed() bool { return s.Head != s.BaseCommit }

// readState returns the zero state if there is none.
func readState(path string) (s state, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	return s, withoutPath(err)
}

// workingCopy is a chain's copy, while its lock is held.
type workingCopy struct {
	*Source
	state
	copies *Copies
	chain  agents.EngagementID
}

func (w *workingCopy) dir() string { return filepath.Join(w.Dir, "work", string(w.Users[0])) }

// ref keeps the copy's commits in the mirror, whatever becomes of the repository's branches.
func (w *workingCopy) ref() string { return "refs/copies/" + string(w.chain) }

func (w *workingCopy) save() error {
	path := w.statePath(w.chain)
	data, _ := json.Marshal(w.state) // It is plain data.
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return withoutPath(err)
	}
	file, err := os.Create(path + ".new")
	if err != nil {
		return withoutPath(err)
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	return withoutPath(err)
}

// setHead saves the branch's new commit.
func (w *workingCopy) setHead(ctx context.Context, commit string) error {
	w.Head = commit
	if err := w.changeRefs(ctx, func() error { _, err := w.git(ctx, nil, "update-ref", w.ref(), commit); return err }); err != nil {
		return err
	}
	return w.save()
}

// locked calls do with a chain's copy as it is. It has no Users if there is none.
func (c *Copies) locked(ctx context.Context, source *Source, chain agents.EngagementID, do func(*workingCopy) error) error {
	unlock, err := lock(ctx, source.statePath(chain))
	if err != nil {
		return err
	}
	defer unlock()
	w := &workingCopy{Source: source, copies: c, chain: chain}
	if w.state, err = readState(source.statePath(chain)); err != nil {
		return err
	}
	return do(w)
}

// use calls do with the owner's copy, which it makes or brings up to date at an engagement's first use.
func (c *Copies) use(ctx context.Context, owner agents.Owner, do func(*workingCopy) error) error {
	source := c.SourceOf(owner)
	if source == nil {
		return errNoRepo
	}
	return c.locked(ctx, source, owner.Chain, func(w *workingCopy) (err error) {
		isUser := slices.Contains(w.Users, owner.Engagement)
		switch {
		case !w.serves(owner.Engagement) || !exists(w.dir()) && !w.pushed() || !isUser && w.isIdleAndBehind(ctx):
			err = w.create(ctx, owner.Engagement)
		case !exists(w.dir()):
			err = errors.New("its working copy has been deleted; the person can say !new to begin again")
		case !isUser:
			if w.pushed() {
				_ = w.takeIn(ctx) // The work can go on without. Change tries again, and reports a failure.
			}
			w.Users = append(w.Users, owner.Engagement)
			err = w.save()
		}
		if err != nil {
			return err
		}
		return do(w)
	})
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// isIdleAndBehind reports whether nothing has been changed in the copy, and the base has moved on.
func (w *workingCopy) isIdleAndBehind(ctx context.Context) bool {
	if w.pushed() {
		return false
	}
	if _, latest, err := w.latestBase(ctx, 0); err != nil || latest == w.BaseCommit {
		return false
	}
	base, baseErr := w.treeOf(ctx, w.BaseCommit)
	now, err := w.snapshot(ctx)
	return baseErr == nil && err == nil && len(base.changesTo(now)) == 0
}

// create replaces the copy, if any, with one of the latest base.
func (w *workingCopy) create(ctx context.Context, id agents.EngagementID) error {
	branch, commit, err := w.latestBase(ctx, 0)
	if err != nil {
		return err
	}
	if len(w.Users) > 0 {
		w.Ready = false
		if err := cmp.Or(w.save(), w.removeFiles()); err != nil {
			return err
		}
	}
	w.state = state{Users: []agents.EngagementID{id}, BaseBranch: branch, BaseCommit: commit}
	index := w.statePath(w.chain) + ".index"
	defer os.Remove(index)
	_ = os.Remove(index + ".lock") // A crash may have left it.
	if err := cmp.Or(w.setHead(ctx, commit), withoutPath(os.MkdirAll(w.dir(), 0o700))); err != nil {
		return err
	}
	checkout := gitRun{
		args: []string{"read-tree", "--reset", "-u", "--no-sparse-checkout", commit},
		env:  map[string]string{"GIT_DIR": w.mirror(), "GIT_WORK_TREE": w.dir(), "GIT_INDEX_FILE": index},
	}
	if _, err := checkout.output(ctx); err != nil {
		return err
	}
	if err := w.runSetup(ctx); err != nil {
		return err
	}
	w.Ready = true
	return w.save()
}

func (w *workingCopy) runSetup(ctx context.Context) error {
	if len(w.Setup) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()
	policy := w.Confinement
	policy.Network = true
	exit, err := policy.Run(ctx, confine.Job{Program: child.Program{Argv: w.Setup, Dir: w.dir(), Env: w.Env, Mask: w.copies.Mask}, Workspace: w.dir()})
	if err != nil {
		return fmt.Errorf("workspace.setup could not start (%w); only the operator can fix that", err)
	}
	if exit.Code != 0 {
		return fmt.Errorf("workspace.setup failed (%s); only the operator can fix that:\n%s", cmp.Or(exit.Exceeded, exit.Status), exit.Output)
	}
	return nil
}

// removeFiles also removes the private home, so that nothing of an agent's is there for a later setup.
func (w *workingCopy) removeFiles() error {
	w.copies.hashes.Remove(w.dir())
	return withoutPath(w.Confinement.Gateway.RemoveWorkspace(w.dir()))
}

// End implements agents.Copies.
func (c *Copies) End(ctx context.Context, chain agents.EngagementID, branch string) (err error) {
	for _, source := range c.Sources {
		err = errors.Join(err, c.locked(ctx, source, chain, func(w *workingCopy) error {
			if len(w.Users) == 0 || w.branch() != branch {
				return nil
			}
			w.Ended = true
			return w.save()
		}))
	}
	return err
}

// Sweep implements agents.Copies.
func (c *Copies) Sweep(ctx context.Context, before time.Time, keep func(agents.EngagementID) bool) (removed int, err error) {
	for _, source := range c.Sources {
		files, _ := os.ReadDir(filepath.Join(source.Dir, "state")) // It is missing until the first copy.
		had := removed
		for _, file := range files {
			name, isState := strings.CutSuffix(file.Name(), ".json")
			if chain := agents.EngagementID(name); isState && !keep(chain) {
				err = errors.Join(err, c.locked(ctx, source, chain, func(w *workingCopy) error {
					if info, err := os.Stat(w.statePath(chain)); err != nil || !info.ModTime().Before(before) || len(w.Users) == 0 {
						return nil
					}
					removed++
					return w.remove(ctx)
				}))
			}
		}
		if removed > had {
			err = errors.Join(err, source.changeRefs(ctx, func() error { _, err := source.git(ctx, nil, "gc", "--auto", "--quiet"); return err }))
		}
	}
	return removed, err
}

func (w *workingCopy) remove(ctx context.Context) error {
	refs := fmt.Sprintf("delete %s\ndelete refs/remotes/origin/%s\n", w.ref(), w.branch())
	err := cmp.Or(w.removeFiles(), w.changeRefs(ctx, func() error {
		_, err := w.git(ctx, strings.NewReader(refs), "update-ref", "--stdin")
		return err
	}))
	if err != nil {
		return err
	}
	return os.Remove(w.statePath(w.chain))
}
