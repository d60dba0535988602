package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/greenroom/greenroom/agents"
)

// maxEntries bounds the work of a listing as well as its text.
const maxEntries = 500

type listArguments struct {
	Path string `json:"path,omitempty"`
}

func list(_ context.Context, s scope, a listArguments) (agents.Result, error) {
	if path.Clean(a.Path) == "." && !slices.Contains(s.roots, ".") {
		if len(s.roots) == 0 {
			return agents.Result{Text: "This request may use no files."}, nil
		}
		return agents.Result{Text: "Folders that you may use:\n" + strings.Join(s.roots, "/\n") + "/"}, nil
	}
	at, err := locate(s.roots, cmp.Or(a.Path, "."))
	if err != nil {
		return agents.Result{}, err
	}
	var lines []string
	err = s.enter(at, false, func(root *os.Root) (err error) {
		lines, err = entries(root, at.name)
		return err
	})
	// A root lists as empty until the first write creates it.
	if err != nil && (at.name != "." || !errors.Is(err, fs.ErrNotExist)) {
		return agents.Result{}, err
	}
	return agents.Result{Text: cmp.Or(strings.Join(lines, "\n"), "[The folder is empty.]")}, nil
}

// entries returns a line for each entry of a folder, in order. It follows no link that it finds there.
func entries(root *os.Root, folder string) ([]string, error) {
	if info, err := root.Stat(folder); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, errNotFolder
	}
	dir, err := root.OpenFile(folder, readOnly, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	found, err := dir.Readdir(maxEntries + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	slices.SortFunc(found, func(a, b fs.FileInfo) int { return cmp.Compare(a.Name(), b.Name()) })

	var lines []string
	for _, info := range found {
		lines = append(lines, describe(info))
	}
	if len(lines) > maxEntries {
		lines[maxEntries] = fmt.Sprintf("[Only %d entries are shown. The others can be used by name.]", maxEntries)
	}
	return lines, nil
}

// quoteIfOdd keeps a line break in a name from looking like another entry.
func quoteIfOdd(name string) string {
	if quoted := strconv.Quote(name); quoted != `"`+name+`"` {
		return quoted
	}
	return name
}

func describe(info fs.FileInfo) string {
	name := quoteIfOdd(info.Name())
	switch {
	case info.IsDir():
		return name + "/"
	case info.Mode().IsRegular():
		return fmt.Sprintf("%s (%d bytes)", name, info.Size())
	case info.Mode()&fs.ModeSymlink != 0:
		return name + " (link)"
	}
	return name + " (special)"
}
