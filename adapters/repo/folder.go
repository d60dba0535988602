package repo

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/adapters/internal/child"
)

const setupTimeout = 15 * time.Minute

// onDisk keeps a copy in the gateway's own folders.
type onDisk struct{ w *workingCopy }

func (k onDisk) folder() folder { return folder{k.w.dir(), k.w.copies} }

func (k onDisk) load(context.Context) (s state, err error) {
	data, err := os.ReadFile(k.w.statePath(k.w.chain))
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	return s, withoutPath(err)
}

func (k onDisk) save(context.Context) error {
	path := k.w.statePath(k.w.chain)
	data, _ := json.Marshal(k.w.state) // It is plain data.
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

func (k onDisk) hasFiles() bool {
	_, err := os.Lstat(k.w.dir())
	return !errors.Is(err, fs.ErrNotExist)
}

func (k onDisk) fill(ctx context.Context) error {
	w := k.w
	index := w.statePath(w.chain) + ".index"
	defer os.Remove(index)
	_ = os.Remove(index + ".lock") // A crash may have left it.
	if err := os.MkdirAll(w.dir(), 0o700); err != nil {
		return withoutPath(err)
	}
	checkout := gitRun{
		args: []string{"read-tree", "--reset", "-u", "--no-sparse-checkout", w.BaseCommit},
		env:  map[string]string{"GIT_DIR": w.mirror(), "GIT_WORK_TREE": w.dir(), "GIT_INDEX_FILE": index},
	}
	if _, err := checkout.output(ctx); err != nil {
		return err
	}
	return k.folder().runSetup(ctx, w.Source)
}

func (k onDisk) removeFiles() error { return k.folder().remove(k.w.Source) }

func (k onDisk) snapshot(ctx context.Context, head tree) (tree, error) {
	return k.folder().snapshot(ctx, head)
}

func (k onDisk) contents(_ context.Context, now tree, names []string) (map[string][]byte, error) {
	return k.folder().contents(now, names)
}

func (k onDisk) overwrite(as tree, names []string, contents map[string][]byte) error {
	return k.folder().overwrite(as, names, contents)
}

func (f folder) runSetup(ctx context.Context, s *Source) error {
	if len(s.Setup) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()
	policy := s.Confinement
	policy.Network = true
	exit, err := policy.Run(ctx, confine.Job{Program: child.Program{Argv: s.Setup, Dir: f.path, Env: s.Env, Mask: f.copies.Mask}, Workspace: f.path})
	if err != nil {
		return fmt.Errorf("workspace.setup could not start (%w); only the operator can fix that", err)
	}
	if exit.Code != 0 {
		return fmt.Errorf("workspace.setup failed (%s); only the operator can fix that:\n%s", cmp.Or(exit.Exceeded, exit.Status), exit.Output)
	}
	return nil
}

// remove also removes the private home, so that nothing of an agent's is there for a later setup.
func (f folder) remove(s *Source) error {
	f.copies.hashes.Remove(f.path)
	return withoutPath(s.Confinement.Gateway.RemoveWorkspace(f.path))
}

// overwrite makes those names as a tree has them. No link can lead it out of the copy.
func (f folder) overwrite(as tree, names []string, contents map[string][]byte) error {
	root, err := os.OpenRoot(f.path)
	if err != nil {
		return withoutPath(err)
	}
	defer root.Close()
	for _, name := range names {
		if _, kept := as[name]; !kept {
			err = cmp.Or(err, root.RemoveAll(name))
		}
	}
	for _, name := range names {
		if data, found := contents[name]; found && err == nil {
			err = writeEntry(root, name, as[name].mode, data)
		}
	}
	return err
}

func writeEntry(root *os.Root, name, mode string, data []byte) (err error) {
	const temp = ".git" // No snapshot includes it, even after a crash.
	switch err = root.RemoveAll(temp); {
	case err != nil:
	case mode == modeLink:
		err = root.Symlink(string(data), temp)
	case mode == modeExecutable:
		err = root.WriteFile(temp, data, 0o777)
	default:
		err = root.WriteFile(temp, data, 0o666)
	}
	if info, statErr := root.Lstat(name); err == nil && statErr == nil && info.IsDir() {
		err = root.RemoveAll(name)
	}
	if err != nil {
		return err
	}
	return cmp.Or(root.MkdirAll(path.Dir(name), 0o777), root.Rename(temp, name))
}
