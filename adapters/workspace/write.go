package workspace

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/greenroom/greenroom/agents"
)

type writeArguments struct {
	Path string `json:"path"`
	// Content is nil if it was left out, which must not empty the file.
	Content *string `json:"content"`
}

func write(s scope, a writeArguments) (agents.Result, error) {
	at, err := locate(s.roots, a.Path)
	switch {
	case err != nil:
		return agents.Result{}, err
	case a.Content == nil:
		return agents.Result{}, errors.New("content is missing; give the whole text of the file")
	case at.name == "." || strings.HasSuffix(a.Path, "/"):
		return agents.Result{}, at.explain(errFolder)
	}
	if err := s.enter(at, true, func(root *os.Root) error { return replace(root, at.name, *a.Content) }); err != nil {
		return agents.Result{}, err
	}
	return agents.Result{Text: fmt.Sprintf("Wrote %q (%d bytes).", at.path, len(*a.Content))}, nil
}

// replace writes the file atomically. An old file keeps its permissions.
func replace(root *os.Root, name, content string) error {
	old, err := regular(root.Stat(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := root.Readlink(name); err == nil {
		return errors.New("a symbolic link; write to the file that it leads to")
	}
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}

	temp := path.Join(path.Dir(name), ".greenroom-"+rand.Text())
	file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer root.Remove(temp) //nolint:errcheck // After the rename there is nothing to remove.
	defer file.Close()
	if old != nil {
		if err := file.Chmod(old.Mode().Perm()); err != nil {
			return err
		}
	}
	if _, err := file.WriteString(content); err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return root.Rename(temp, name)
}
