package repo

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/greenroom/greenroom/adapters/internal/gitignore"
)

// Git's modes.
const (
	modeFile       = "100644"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeSubmodule  = "160000"
)

// maxFileBytes is the largest file that GitHub takes.
const maxFileBytes = 100 << 20

var errTooManyBytes = fmt.Errorf("the changed files have over %d MiB; list what a build makes in .gitignore", maxFileBytes>>20)

// entry is a file as git has it.
type entry struct{ mode, id string }

// folder is the files of a copy.
type folder struct {
	path   string
	copies *Copies
}

// tree holds the entries of a commit or a copy, by path.
type tree map[string]entry

func (t tree) content() string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(t)) {
		fmt.Fprintf(hash, "%s %s %s\x00", t[name].mode, t[name].id, name)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}

// changesTo returns the paths that differ, in order.
func (t tree) changesTo(other tree) (names []string) {
	for name, e := range t {
		if other[name] != e {
			names = append(names, name)
		}
	}
	for name := range other {
		if _, found := t[name]; !found {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// hashed is a file's id, for as long as its time of change stays. No program can set that time.
type hashed struct {
	id      string
	changed time.Time
}

func (f folder) snapshot(ctx context.Context, head tree) (tree, error) {
	root, err := os.OpenRoot(f.path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer root.Close()

	now, tracked, submodules := make(tree, len(head)), make(map[string]bool, len(head)), []string(nil)
	for name, e := range head {
		if e.mode == modeSubmodule {
			now[name], submodules = e, append(submodules, name+"/")
		}
		for ; name != "." && !tracked[name]; name = path.Dir(name) {
			tracked[name] = true
		}
	}
	known, _ := f.copies.hashes.Get(f.path)
	hashes, settled := make(map[string]hashed, len(head)), time.Now().Add(-2*time.Second) // Two changes close together can have one time.
	visit := func(dir *os.Root, folder string, files []fs.DirEntry) error {
		if slices.ContainsFunc(submodules, func(s string) bool { return strings.HasPrefix(folder+"/", s) }) {
			return nil
		}
		for _, file := range files {
			name := path.Join(folder, file.Name())
			info, err := dir.Lstat(file.Name())
			if err != nil || modeOf(info, head[name]) == "" {
				continue
			}
			h := known[name]
			if changed := changeTime(info); changed.IsZero() || !changed.Equal(h.changed) {
				if h.id, err = readEntry(dir, file.Name(), io.Discard); errors.Is(err, errFileTooLarge) {
					return fmt.Errorf("%q is %w", name, err)
				} else if err != nil {
					return fmt.Errorf("%q cannot be read: %w", name, err)
				}
				h.changed = changed
			}
			if now[name] = (entry{modeOf(info, head[name]), h.id}); h.changed.Before(settled) {
				hashes[name] = h
			}
		}
		return nil
	}
	if err := (gitignore.Walk{Tracked: func(name string) bool { return tracked[name] }, Visit: visit}).From(ctx, root, ".", nil); err != nil {
		return nil, err
	}
	f.copies.hashes.Add(f.path, hashes)
	return now, nil
}

// modeOf is empty for what git cannot hold, such as a pipe.
func modeOf(info fs.FileInfo, was entry) string {
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		return modeLink
	case !info.Mode().IsRegular():
		return ""
	case runtime.GOOS == "windows" && was.mode != "": // It has no such modes.
		return was.mode
	case info.Mode()&0o100 != 0:
		return modeExecutable
	}
	return modeFile
}

var errFileTooLarge = fmt.Errorf("over the limit of %d MiB for a file; remove it, or list it in .gitignore", maxFileBytes>>20)

// readEntry writes a file's bytes, or a link's own text, and returns git's id for them.
func readEntry(root *os.Root, name string, to io.Writer) (id string, err error) {
	var content io.Reader
	var size int64
	if target, err := root.Readlink(name); err == nil {
		content, size = strings.NewReader(target), int64(len(target))
	} else {
		file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return "", err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return "", withoutPath(err)
		}
		if !info.Mode().IsRegular() {
			return "", errors.New("it is not a regular file; remove it, or list it in .gitignore")
		}
		if info.Size() > maxFileBytes {
			return "", errFileTooLarge
		}
		content, size = file, info.Size()
	}
	hash := sha1.New()
	fmt.Fprintf(hash, "blob %d\x00", size)
	_, err = io.CopyN(io.MultiWriter(hash, to), content, size)
	return fmt.Sprintf("%x", hash.Sum(nil)), withoutPath(err)
}

func (f folder) contents(now tree, names []string) (map[string][]byte, error) {
	root, err := os.OpenRoot(f.path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer root.Close()
	contents, total := map[string][]byte{}, 0
	for _, name := range names {
		if e, found := now[name]; found && e.mode != modeSubmodule {
			var data bytes.Buffer
			if id, err := readEntry(root, name, &data); err != nil || id != e.id {
				return nil, fmt.Errorf("%q changed while it was read; try again", name)
			}
			if contents[name], total = data.Bytes(), total+data.Len(); total > maxFileBytes {
				return nil, errTooManyBytes
			}
		}
	}
	return contents, nil
}
