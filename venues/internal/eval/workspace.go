package eval

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/greenroom/greenroom/config"
)

// Files holds the content of each file of a workspace, by its slash-separated path.
type Files map[string]string

// Fill creates a case's workspace at dir, and returns its files. With no dir, there is none.
func Fill(dir string, c config.Case) (Files, error) {
	if dir == "" {
		return nil, nil
	}
	err := os.MkdirAll(dir, 0o700)
	if err == nil && c.Copy != "" {
		err = os.CopyFS(dir, os.DirFS(c.Copy))
	}
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir) // A copied link must not lead a write out.
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for name, content := range c.Workspace {
		if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o700), root.WriteFile(name, []byte(content), 0o600)); err != nil {
			return nil, err
		}
	}
	return ReadFiles(dir)
}

// ReadFiles reads the regular files below dir, which may be empty.
func ReadFiles(dir string) (Files, error) {
	if dir == "" {
		return nil, nil
	}
	files, folder := Files{}, os.DirFS(dir)
	return files, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := fs.ReadFile(folder, name)
		files[name] = string(data)
		return err
	})
}

func (f Files) read(name string) (string, bool) {
	content, found := f[path.Clean(filepath.ToSlash(name))]
	return content, found
}
