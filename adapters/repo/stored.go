package repo

import (
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha1"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/agents"
)

// maxNameBytes bounds the path of a stored file, which is a key in the database.
const maxNameBytes = 1024

// StoreIn implements agents.StorableCopies.
func (c *Copies) StoreIn(store agents.CopyStore) { c.store = store }

// storedState is a StoredCopy's State. It is a stored format.
type storedState struct {
	state
	// Source tells repositories apart, since a reload can give a venue another.
	Source string `json:"source"`
	// Pushed is how the head differs from the StoredCopy's Base. A worker, which has no git, needs it to tell what is tracked.
	Pushed []pushedEntry `json:"pushed,omitempty"`
}

// pushedEntry has no Mode if the head lacks the file. Its Name need not be UTF-8.
type pushedEntry struct {
	Name []byte `json:"name"`
	Mode string `json:"mode,omitempty"`
	ID   string `json:"id,omitempty"`
}

// inStore keeps a copy for workers. Their files reach git as bytes, and are never written to the gateway's disk.
type inStore struct {
	w     *workingCopy
	store agents.CopyStore
	copy  agents.StoredCopy
	// data holds the stored files, as the last snapshot saw them.
	data map[string][]byte
	// written waits for the next save. If isNew, it replaces all files.
	written []agents.StoredFile
	isNew   bool
}

func (k *inStore) source() string { return filepath.Base(k.w.Dir) }

func (k *inStore) load(ctx context.Context) (_ state, err error) {
	var s storedState
	if k.copy, err = k.store.Copy(ctx, k.w.chain); err == nil && len(k.copy.State) > 0 {
		err = json.Unmarshal(k.copy.State, &s)
	}
	if err != nil || s.Source != k.source() {
		return state{}, err
	}
	return s.state, nil
}

func (k *inStore) save(ctx context.Context) error {
	w := k.w
	s, stored := storedState{state: w.state, Source: k.source()}, agents.StoredCopy{Base: k.copy.Base}
	if !w.Ready { // It is being made.
		stored.Base = w.BaseCommit
	} else {
		base, baseErr := w.treeOf(ctx, stored.Base)
		head, err := w.treeOf(ctx, w.Head)
		if err = cmp.Or(baseErr, err); err != nil {
			return err
		}
		for _, name := range base.changesTo(head) {
			s.Pushed = append(s.Pushed, pushedEntry{[]byte(name), head[name].mode, head[name].id})
		}
		stored.Users = w.Users
	}
	stored.State, _ = json.Marshal(s) // It is plain data.
	if err := k.store.Put(ctx, w.chain, stored, k.written, k.isNew); err != nil {
		return err
	}
	stored.Unsaved = k.copy.Unsaved
	k.copy, k.written, k.isNew = stored, nil, false
	return nil
}

func (*inStore) hasFiles() bool { return true }

// removeFiles leaves them to the save that follows fill.
func (*inStore) removeFiles() error { return nil }

func (k *inStore) fill(ctx context.Context) error {
	k.isNew, k.copy.Unsaved = true, ""
	unlock, err := lock(ctx, k.copy.Base)
	if err != nil {
		return err
	}
	defer unlock()
	return k.store.PutBase(ctx, k.copy.Base, func(to io.Writer) error { return k.w.writeBase(ctx, k.copy.Base, to) })
}

// writeBase writes a commit's files for Replica.Fill. A submodule's data is its id.
func (w *workingCopy) writeBase(ctx context.Context, commit string, to io.Writer) error {
	const filesAtOnce = 500
	files, err := w.treeOf(ctx, commit)
	if err != nil {
		return err
	}
	zipped, _ := gzip.NewWriterLevel(to, gzip.BestSpeed) // The level is valid.
	encoder, total := gob.NewEncoder(zipped), 0
	for names := range slices.Chunk(slices.Sorted(maps.Keys(files)), filesAtOnce) {
		contents, err := w.blobs(ctx, files, names)
		if err != nil {
			return err
		}
		for _, name := range names {
			file := agents.StoredFile{Name: name, Mode: files[name].mode, Data: contents[name]}
			if file.Mode == modeSubmodule {
				file.Data = []byte(files[name].id)
			}
			if total += len(file.Data); total > agents.MaxBaseBytes {
				return fmt.Errorf("the repository's files have over %d MiB, the limit for workers; only the operator can fix that", agents.MaxBaseBytes>>20)
			}
			if err := encoder.Encode(file); err != nil {
				return err
			}
		}
	}
	return zipped.Close()
}

func (k *inStore) snapshot(ctx context.Context, head tree) (tree, error) {
	if k.copy.Unsaved != "" {
		return nil, fmt.Errorf("the latest changes to the copy are not stored: %.500s", k.copy.Unsaved)
	}
	base, err := k.w.treeOf(ctx, k.copy.Base)
	if err != nil {
		return nil, err
	}
	files, err := k.store.Files(ctx, k.w.chain)
	if err != nil {
		return nil, err
	}
	now, data, err := base.with(slices.DeleteFunc(files, func(f agents.StoredFile) bool { return f.Ignored }), head)
	k.data = data
	return now, err
}

func (k *inStore) contents(ctx context.Context, now tree, names []string) (map[string][]byte, error) {
	isStored := func(name string) bool { _, found := k.data[name]; return found }
	contents, err := k.w.blobs(ctx, now, slices.DeleteFunc(slices.Clone(names), isStored))
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if isStored(name) {
			contents[name] = k.data[name]
		}
	}
	return contents, nil
}

func (k *inStore) overwrite(as tree, names []string, contents map[string][]byte) error {
	for _, name := range names {
		file := agents.StoredFile{Name: name}
		if data, found := contents[name]; found {
			file.Mode, file.Data = as[name].mode, data
		}
		k.written = append(k.written, file)
	}
	return nil
}

// with returns a base's tree with stored files applied, and their contents. Submodules are the head's.
// It refuses what no folder could hold, since a worker wrote the files.
func (t tree) with(files []agents.StoredFile, head tree) (tree, map[string][]byte, error) {
	now, contents := maps.Clone(t), map[string][]byte{}
	maps.DeleteFunc(now, func(_ string, e entry) bool { return e.mode == modeSubmodule })
	for _, f := range files {
		switch {
		case !isFileName(f.Name) || !slices.Contains([]string{"", modeFile, modeExecutable, modeLink}, f.Mode):
			return nil, nil, errDamaged(f.Name)
		case f.Mode == "":
			delete(now, f.Name)
		default:
			now[f.Name], contents[f.Name] = entry{f.Mode, blobID(f.Data)}, f.Data
		}
	}
	for name, e := range head {
		if e.mode == modeSubmodule {
			now[name] = e
			delete(contents, name)
		}
	}
	for name := range now {
		if hasFileAbove(now, name) {
			return nil, nil, errDamaged(name)
		}
	}
	return now, contents, nil
}

func errDamaged(name string) error {
	return fmt.Errorf("the stored copy is damaged at %.200q; the person can say !new to begin again", name)
}

// isFileName reports whether a path is clean, lies in the copy, and is none of git's own.
func isFileName(name string) bool {
	return !strings.ContainsRune(name, 0) && !slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return part == "" || part == "." || part == ".." || strings.EqualFold(part, ".git")
	})
}

func blobID(data []byte) string {
	hash := sha1.New()
	fmt.Fprintf(hash, "blob %d\x00", len(data))
	hash.Write(data)
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// fetchOwnCommits fetches the base's branch, and the copy's.
func (w *workingCopy) fetchOwnCommits(ctx context.Context) error {
	return w.changeRefs(ctx, func() error {
		_, baseErr := w.fetch(ctx, w.BaseBranch, "")
		_, err := w.fetch(ctx, w.branch(), "*")
		return cmp.Or(baseErr, err)
	})
}

func (c *Copies) sweepStore(ctx context.Context, before time.Time, keep func(agents.EngagementID) bool) (removed int, err error) {
	chains, err := c.store.Unused(ctx, before)
	changed := map[*Source]bool{}
	for _, chain := range slices.DeleteFunc(chains, keep) {
		gone := false
		for _, source := range c.Sources {
			err = errors.Join(err, c.locked(ctx, source, chain, func(w *workingCopy) (err error) {
				if len(w.Users) == 0 {
					return nil
				}
				if gone, err = c.store.Remove(ctx, chain, before); !gone {
					return err
				}
				removed, changed[source] = removed+1, true
				return w.removeRefs(ctx)
			}))
		}
		if !gone { // It was never made, or no venue has its repository now.
			_, removeErr := c.store.Remove(ctx, chain, before)
			err = errors.Join(err, removeErr)
		}
	}
	for source := range changed {
		err = errors.Join(err, source.collectGarbage(ctx))
	}
	return removed, err
}
