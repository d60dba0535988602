package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/agents"
)

const branchPrefix = "greenroom/"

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

// workingCopy is a chain's copy, while its lock is held.
type workingCopy struct {
	*Source
	state
	copies *Copies
	chain  agents.EngagementID
	keeper keeper
}

// keeper holds a copy's state and its files: in a folder or, for workers, in a store.
type keeper interface {
	// load gives the zero state if there is none.
	load(ctx context.Context) (state, error)
	save(ctx context.Context) error
	hasFiles() bool
	// fill gives a new copy the files of its base.
	fill(ctx context.Context) error
	removeFiles() error
	// snapshot returns what "git add --all" would make of the files.
	snapshot(ctx context.Context, head tree) (tree, error)
	// contents returns the bytes of those names that a snapshot has, exactly as it saw them.
	contents(ctx context.Context, now tree, names []string) (map[string][]byte, error)
	// overwrite makes those names as a tree has them. A save must follow.
	overwrite(as tree, names []string, contents map[string][]byte) error
}

// open returns a chain's copy as it is. It has no Users if there is none.
func (c *Copies) open(ctx context.Context, source *Source, chain agents.EngagementID) (w *workingCopy, err error) {
	w = &workingCopy{Source: source, copies: c, chain: chain}
	if w.keeper = (onDisk{w}); c.store != nil {
		w.keeper = &inStore{w: w, store: c.store}
	}
	w.state, err = w.keeper.load(ctx)
	return w, err
}

func (w *workingCopy) snapshot(ctx context.Context) (tree, error) {
	head, err := w.treeOf(ctx, w.Head)
	if err != nil {
		return nil, err
	}
	return w.keeper.snapshot(ctx, head)
}

func (w *workingCopy) dir() string { return filepath.Join(w.Dir, "work", string(w.Users[0])) }

// ref keeps the copy's commits in the mirror, whatever becomes of the repository's branches.
func (w *workingCopy) ref() string { return "refs/copies/" + string(w.chain) }

// setHead saves the branch's new commit.
func (w *workingCopy) setHead(ctx context.Context, commit string) error {
	w.Head = commit
	if err := w.changeRefs(ctx, func() error { _, err := w.git(ctx, nil, "update-ref", w.ref(), commit); return err }); err != nil {
		return err
	}
	return w.keeper.save(ctx)
}

// locked calls do with a chain's copy as it is.
func (c *Copies) locked(ctx context.Context, source *Source, chain agents.EngagementID, do func(*workingCopy) error) error {
	unlock, err := lock(ctx, source.statePath(chain))
	if err != nil {
		return err
	}
	defer unlock()
	w, err := c.open(ctx, source, chain)
	if err != nil {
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
		case !w.serves(owner.Engagement) || !w.keeper.hasFiles() && !w.pushed() || !isUser && w.isIdleAndBehind(ctx):
			err = w.create(ctx, owner.Engagement)
		case !w.keeper.hasFiles():
			err = errors.New("its working copy has been deleted; the person can say !new to begin again")
		case !isUser:
			if w.pushed() {
				_ = w.takeIn(ctx) // The work can go on without. Change tries again, and reports a failure.
			}
			w.Users = append(w.Users, owner.Engagement)
			err = w.keeper.save(ctx)
		}
		if err != nil {
			return err
		}
		return do(w)
	})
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
		if err := cmp.Or(w.keeper.save(ctx), w.keeper.removeFiles()); err != nil {
			return err
		}
	}
	w.state = state{Users: []agents.EngagementID{id}, BaseBranch: branch, BaseCommit: commit}
	if err := w.setHead(ctx, commit); err != nil {
		return err
	}
	if err := w.keeper.fill(ctx); err != nil {
		return err
	}
	w.Ready = true
	return w.keeper.save(ctx)
}

// End implements agents.Copies.
func (c *Copies) End(ctx context.Context, chain agents.EngagementID, branch string) (err error) {
	for _, source := range c.Sources {
		err = errors.Join(err, c.locked(ctx, source, chain, func(w *workingCopy) error {
			if len(w.Users) == 0 || w.branch() != branch {
				return nil
			}
			w.Ended = true
			return w.keeper.save(ctx)
		}))
	}
	return err
}

// Sweep implements agents.Copies.
func (c *Copies) Sweep(ctx context.Context, before time.Time, keep func(agents.EngagementID) bool) (removed int, err error) {
	if c.store != nil {
		removed, err = c.sweepStore(ctx, before, keep)
	}
	inFolders := *c // Some may be left from before there were workers.
	inFolders.store = nil
	for _, source := range c.Sources {
		files, _ := os.ReadDir(filepath.Join(source.Dir, "state")) // It is missing until the first copy.
		had := removed
		for _, file := range files {
			name, isState := strings.CutSuffix(file.Name(), ".json")
			if chain := agents.EngagementID(name); isState && !keep(chain) {
				err = errors.Join(err, inFolders.locked(ctx, source, chain, func(w *workingCopy) error {
					if info, err := os.Stat(w.statePath(chain)); err != nil || !info.ModTime().Before(before) || len(w.Users) == 0 {
						return nil
					}
					removed++
					return w.remove(ctx)
				}))
			}
		}
		if removed > had {
			err = errors.Join(err, source.collectGarbage(ctx))
		}
	}
	return removed, err
}

func (s *Source) collectGarbage(ctx context.Context) error {
	return s.changeRefs(ctx, func() error { _, err := s.git(ctx, nil, "gc", "--auto", "--quiet"); return err })
}

func (w *workingCopy) removeRefs(ctx context.Context) error {
	refs := fmt.Sprintf("delete %s\ndelete refs/remotes/origin/%s\n", w.ref(), w.branch())
	return w.changeRefs(ctx, func() error {
		_, err := w.git(ctx, strings.NewReader(refs), "update-ref", "--stdin")
		return err
	})
}

func (w *workingCopy) remove(ctx context.Context) error {
	if err := cmp.Or(w.keeper.removeFiles(), w.removeRefs(ctx)); err != nil {
		return err
	}
	return os.Remove(w.statePath(w.chain))
}
