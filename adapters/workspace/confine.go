package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/greenroom/greenroom/agents"
)

// maxPathBytes is the most that Linux takes.
const maxPathBytes = 4096

// target is a path that is lexically below a root that the call may use.
type target struct {
	// path is relative to the workspace, and name to the root. All three are clean.
	path, root, name string
}

// locate finds the widest of roots that holds file.
func locate(roots []string, file string) (target, error) {
	switch {
	case file == "":
		return target{}, errors.New("path is missing; give one relative to the workspace")
	case len(file) > maxPathBytes || strings.ContainsRune(file, 0):
		return target{}, fmt.Errorf("path is not valid; give one of at most %d bytes, with no NUL", maxPathBytes)
	}
	best := target{path: path.Clean(filepath.ToSlash(file))}
	for _, root := range roots {
		name, ok := below(root, best.path)
		if ok && (best.root == "" || root == "." || strings.HasPrefix(best.root, root+"/")) {
			best.root, best.name = root, name
		}
	}
	switch {
	case len(roots) == 0:
		return target{}, fmt.Errorf("the path is %w, and it has no folders; go on without files", agents.ErrOutsideAuthority)
	case best.root == "" || !filepath.IsLocal(best.path):
		return target{}, fmt.Errorf("the path is %w; give one relative to the workspace, within %q", agents.ErrOutsideAuthority, roots)
	}
	return best, nil
}

// below returns the clean path file as seen from root. Unlike filepath.Rel, it never folds case.
func below(root, file string) (string, bool) {
	switch root {
	case ".":
		return file, true
	case file:
		return ".", true
	}
	return strings.CutPrefix(file, root+"/")
}

// enter calls use with the target's root, which no name can escape, and rewrites any error for the model.
// With create, a missing root is made.
func (s scope) enter(at target, create bool, use func(*os.Root) error) error {
	dir, err := os.OpenRoot(s.dir)
	if err != nil {
		return at.explain(err)
	}
	defer dir.Close()
	// Package os does not export its error for a path that escapes, so ask it for one.
	_, escape := dir.Lstat("..")

	for folder := range strings.SplitSeq(at.root, "/") {
		if dir, err = descend(dir, folder, create); err != nil {
			return at.explain(err)
		}
		defer dir.Close()
	}
	if err = use(dir); err == nil {
		return nil
	}
	if errors.Is(err, errors.Unwrap(escape)) {
		err = errLink
	}
	return at.explain(err)
}

var (
	errLink      = fmt.Errorf("a symbolic link leads %w; use another path", agents.ErrOutsideAuthority)
	errNotFolder = errors.New("not a folder; list_files shows which are")
)

// descend opens a folder on the way to a root. It follows no link: authority over one folder
// must not become authority over another.
func descend(dir *os.Root, folder string, create bool) (*os.Root, error) {
	if create {
		if err := dir.Mkdir(folder, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	seen, err := dir.Lstat(folder)
	switch {
	case err != nil:
		return nil, err
	case seen.Mode()&fs.ModeSymlink != 0:
		return nil, errLink
	case !seen.IsDir():
		return nil, errNotFolder
	}
	sub, err := dir.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	if opened, err := sub.Stat("."); err != nil || !os.SameFile(seen, opened) {
		sub.Close()
		return nil, errLink
	}
	return sub, nil
}

// explain names the target as the model knows it, and drops the host's paths that package os puts in err.
func (at target) explain(err error) error {
	for {
		if e, ok := errors.AsType[*fs.PathError](err); ok {
			err = e.Err
		} else if e, ok := errors.AsType[*os.LinkError](err); ok {
			err = e.Err
		} else {
			break
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%q: %w; list_files shows which files exist", at.path, fs.ErrNotExist)
	}
	return fmt.Errorf("%q: %w", at.path, err)
}
