package repo

import (
	"cmp"
	"compress/gzip"
	"context"
	"crypto/rand"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/greenroom/greenroom/agents"
)

// replica is an agents.Replica. It needs no git, and never reaches the repository.
type replica struct {
	folder
	source *Source
	// inUse keeps the folder from being taken for one that a killed worker left.
	inUse      *flock.Flock
	base, head tree
	// synced is the stored copy as it was last read or written, with its ignored files. stored are the files that make it of the base.
	synced tree
	stored map[string]storedEntry
	// written are the files that are stored even if they are ignored.
	written map[string]bool
}

// storedEntry has the zero entry for a file that was deleted.
type storedEntry struct {
	entry
	ignored bool
	size    int
}

const lockSuffix = ".lock"

func (s *Source) replicas() string { return filepath.Join(s.Dir, "replicas") }

// NewReplica returns a worker's replica of an owner's copy. Several workers can share a Source's Dir.
func (c *Copies) NewReplica(owner agents.Owner) (agents.Replica, error) {
	source := c.SourceOf(owner)
	if source == nil {
		return nil, errors.New("the worker's venues file gives this venue no repository; only the operator can fix that")
	}
	if err := os.MkdirAll(source.replicas(), 0o700); err != nil {
		return nil, withoutPath(err)
	}
	r := c.replicaAt(source, strings.ToLower(rand.Text()[:16]))
	return r, withoutPath(r.inUse.Lock())
}

func (c *Copies) replicaAt(source *Source, name string) *replica {
	dir := filepath.Join(source.replicas(), name)
	return &replica{folder: folder{dir, c}, source: source, inUse: flock.New(dir + lockSuffix), base: tree{}, written: map[string]bool{}}
}

// RemoveAbandonedReplicas removes those of workers that were killed.
func (c *Copies) RemoveAbandonedReplicas() (err error) {
	for _, source := range c.Sources {
		entries, _ := os.ReadDir(source.replicas()) // It is missing until the first replica.
		for _, e := range entries {
			if !e.IsDir() { // A folder is made only once its lock is held.
				continue
			}
			r := c.replicaAt(source, e.Name())
			if free, _ := r.inUse.TryLock(); free {
				err = errors.Join(err, r.Remove())
			}
		}
	}
	return err
}

func (r *replica) Dir() string { return r.path }

func (r *replica) Remove() error {
	defer r.inUse.Close()
	return cmp.Or(r.remove(r.source), withoutPath(os.Remove(r.inUse.Path())))
}

func (r *replica) Fill(ctx context.Context, base io.Reader) error {
	if err := os.MkdirAll(r.path, 0o700); err != nil {
		return withoutPath(err)
	}
	root, err := os.OpenRoot(r.path)
	if err != nil {
		return withoutPath(err)
	}
	defer root.Close()
	unzipped, err := gzip.NewReader(base)
	if err != nil {
		return fmt.Errorf("its base cannot be read: %w", err)
	}
	for decoder := gob.NewDecoder(unzipped); ; {
		var f agents.StoredFile
		switch err = decoder.Decode(&f); {
		case errors.Is(err, io.EOF):
			r.synced = r.base
			return r.runSetup(ctx, r.source)
		case err != nil:
			return fmt.Errorf("its base cannot be read: %w", err)
		case !isFileName(f.Name):
			err = fmt.Errorf("the repository has a file named %.200q, which no copy can hold", f.Name)
		case f.Mode == modeSubmodule:
			r.base[f.Name], err = entry{f.Mode, string(f.Data)}, root.MkdirAll(f.Name, 0o777)
		default:
			r.base[f.Name], err = entry{f.Mode, blobID(f.Data)}, writeEntry(root, f.Name, f.Mode, f.Data)
		}
		if err != nil {
			return withoutPath(err)
		}
	}
}

func (r *replica) Apply(c agents.StoredCopy, files []agents.StoredFile) error {
	var s storedState
	if err := json.Unmarshal(c.State, &s); err != nil {
		return err
	}
	head := maps.Clone(r.base)
	for _, e := range s.Pushed {
		if head[string(e.Name)] = (entry{e.Mode, e.ID}); e.Mode == "" {
			delete(head, string(e.Name))
		}
	}
	wanted, contents, err := r.base.with(files, head)
	if err != nil {
		return err
	}
	if err := r.overwrite(wanted, r.synced.changesTo(wanted), contents); err != nil {
		return withoutPath(err)
	}
	r.head, r.synced, r.stored = head, wanted, map[string]storedEntry{}
	for _, f := range files {
		if r.stored[f.Name] = (storedEntry{wanted[f.Name], f.Ignored, len(f.Data)}); f.Ignored {
			r.written[f.Name] = true
		}
	}
	return nil
}

func (r *replica) Changes(ctx context.Context, written string) (changes agents.ReplicaChanges, err error) {
	if name := path.Clean(written); isFileName(name) {
		r.written[name] = true
	}
	now, err := r.snapshot(ctx, r.head)
	if err != nil {
		return changes, err
	}
	changes.Content = now.content()
	ignored := r.addWritten(now)

	stored, total := map[string]storedEntry{}, 0
	var unstored []string
	for _, name := range r.base.changesTo(now) {
		if len(name) > maxNameBytes {
			return changes, fmt.Errorf("the path %.100q is over the limit of %d bytes; rename it, or list it in .gitignore", name, maxNameBytes)
		}
		want := storedEntry{entry: now[name], ignored: ignored[name]}
		if want.mode == modeSubmodule {
			continue
		}
		if has, found := r.stored[name]; found && has.entry == want.entry && has.ignored == want.ignored {
			want = has
		} else {
			unstored = append(unstored, name)
		}
		stored[name], total = want, total+want.size
	}
	if len(stored) > agents.MaxStoredFiles {
		return changes, fmt.Errorf("over %d files have changed; list what a build makes in .gitignore", agents.MaxStoredFiles)
	}
	contents, err := r.contents(now, unstored)
	if err != nil {
		return changes, err
	}
	for _, name := range unstored {
		e := stored[name]
		e.size = len(contents[name])
		stored[name], total = e, total+e.size
		changes.Put = append(changes.Put, agents.StoredFile{Name: name, Mode: e.mode, Ignored: e.ignored, Data: contents[name]})
	}
	if total > agents.MaxStoredBytes {
		return changes, errTooManyBytes
	}
	changes.Reverted = slices.DeleteFunc(slices.Collect(maps.Keys(r.stored)), func(name string) bool { _, still := stored[name]; return still })
	changes.Stored = func() { r.synced, r.stored = now, stored }
	return changes, nil
}

// addWritten adds the written files that a snapshot left out, and returns their names.
func (r *replica) addWritten(now tree) map[string]bool {
	ignored := map[string]bool{}
	root, err := os.OpenRoot(r.path)
	if err != nil {
		return ignored
	}
	defer root.Close()
	for name := range r.written {
		if _, seen := now[name]; seen || hasFileAbove(now, name) || r.base[name].mode != "" {
			continue
		}
		info, err := root.Lstat(name)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		if id, err := readEntry(root, name, io.Discard); err == nil {
			now[name], ignored[name] = entry{modeOf(info, entry{}), id}, true
		}
	}
	return ignored
}

// hasFileAbove reports whether a folder of a path is a file, a link or a submodule in a tree.
func hasFileAbove(t tree, name string) bool {
	for above := path.Dir(name); above != "."; above = path.Dir(above) {
		if _, found := t[above]; found {
			return true
		}
	}
	return false
}
