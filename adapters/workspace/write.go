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
	return s.change(at, func(string) (string, error) { return *a.Content, nil })
}

// change replaces a file with an edit of its masked text, in which each mask gets its real value back.
// edit gets at most maxReadBytes of the file. It refuses if the file has changed since the agent saw it.
// Changes must be made one at a time.
func (s scope) change(at target, edit func(masked string) (string, error)) (result agents.Result, err error) {
	err = s.enter(at, true, func(root *os.Root) error {
		if err := s.checkNotSecret(at); err != nil {
			return err
		}
		old, err := s.current(root, at)
		if err != nil {
			return err
		}
		content, err := edit(s.mask.Text(old.text))
		if err != nil {
			return err
		}
		if content, err = s.mask.Restore(content, old.text); err != nil {
			return err
		}
		if err := replace(root, at.name, content); err != nil {
			return err
		}
		result.Text = fmt.Sprintf("Wrote %q (%d bytes).", at.path, len(content))
		if info, err := root.Stat(at.name); err == nil {
			result.File = &agents.FileVersion{Path: at.path, Version: versionOf([]byte(content), info)}
		}
		return nil
	})
	return result, err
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
