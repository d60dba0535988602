package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/greenroom/greenroom/agents"
)

// readOnly does not wait for a writer if the file has just become a named pipe.
const readOnly = os.O_RDONLY | syscall.O_NONBLOCK

var (
	errFolder   = errors.New("a folder; name a file, as list_files shows them")
	errSpecial  = errors.New("not a regular file; use another path")
	errBinary   = errors.New("not UTF-8 text; use attach_file to send it")
	errTooLarge = fmt.Errorf("over the %d MiB limit for an attachment; name it in your reply instead", agents.MaxAttachmentBytes>>20)
)

func read(_ context.Context, s scope, a readArguments) (result agents.Result, err error) {
	err = s.open(a.Path, func(at target, file *os.File, _ int64) error {
		now, err := snapshotOf(file)
		if err != nil {
			return err
		}
		result.File = &agents.FileVersion{Path: at.path, Version: now.version}
		from, to, note, err := a.page(now)
		if err != nil {
			return err
		}
		if shown := now.text[from:to]; !utf8.ValidString(shown) || strings.IndexByte(shown, 0) >= 0 {
			return errBinary
		}
		result.Text = s.mask.Part(now.text, from, to) + note
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		result.File = &agents.FileVersion{Path: path.Clean(filepath.ToSlash(a.Path)), Version: absent}
	}
	return result, err
}

func attach(_ context.Context, s scope, a pathArguments) (result agents.Result, err error) {
	err = s.open(a.Path, func(at target, _ *os.File, size int64) error {
		if size > agents.MaxAttachmentBytes {
			return errTooLarge
		}
		result.Text = fmt.Sprintf("Attached %q (%d bytes).", at.path, size)
		result.Attachments = []agents.Attachment{{Name: path.Base(at.path), Path: at.path}}
		return nil
	})
	return result, err
}

// Load implements agents.Files. The attachment has a Name, a MediaType and Data.
func (w *Workspace) Load(call agents.Invocation, name string) (loaded agents.Attachment, err error) {
	s := w.scopeOf(call)
	err = s.open(s.relative(name), func(at target, file *os.File, size int64) error {
		if size > agents.MaxAttachmentBytes {
			return errTooLarge
		}
		data := make([]byte, size)
		if _, err := io.ReadFull(file, data); err != nil {
			return err
		}
		loaded = agents.Attachment{Name: path.Base(at.path), MediaType: mime.TypeByExtension(path.Ext(at.path)), Data: data}
		if loaded.MediaType == "" {
			loaded.MediaType = http.DetectContentType(data)
		}
		return nil
	})
	return loaded, err
}

// relative turns an absolute path into the workspace into a relative one, and leaves any other as it is.
func (s scope) relative(name string) string {
	resolved, _ := filepath.EvalSymlinks(s.dir) // If the folder is gone, opening it will say so.
	for _, dir := range []string{s.dir, cmp.Or(resolved, s.dir)} {
		if rel, err := filepath.Rel(dir, name); err == nil && filepath.IsLocal(rel) {
			return rel
		}
	}
	return name
}

// open calls use with the regular file at name, if that lies below one of roots.
func (s scope) open(name string, use func(at target, file *os.File, size int64) error) error {
	at, err := locate(s.roots, name)
	if err != nil {
		return err
	}
	return s.enter(at, false, func(root *os.Root) error {
		if err := s.checkNotSecret(at); err != nil {
			return err
		}
		file, err := openRegular(root, at.name)
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := regular(file.Stat())
		if err != nil {
			return err
		}
		return use(at, file, info.Size())
	})
}

// openRegular looks before it opens, since opening a pipe or a device can have side effects.
func openRegular(root *os.Root, name string) (*os.File, error) {
	if _, err := regular(root.Stat(name)); err != nil {
		return nil, err
	}
	return root.OpenFile(name, readOnly, 0)
}

// regular passes on the results of a Stat, with an error for anything but a regular file.
func regular(info fs.FileInfo, err error) (fs.FileInfo, error) {
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errFolder
	case !info.Mode().IsRegular():
		return nil, errSpecial
	}
	return info, nil
}
