package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"
	"strings"
	"sync/atomic"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"

	"github.com/greenroom/greenroom/adapters/internal/gitignore"
	"github.com/greenroom/greenroom/agents"
)

const (
	maxMatches = 100
	// filesPerBatch is how many files one goroutine searches.
	filesPerBatch = 128
)

type searchArguments struct {
	Pattern string `json:"pattern" jsonschema:"RE2, for one line; (?i) ignores case"`
	Path    string `json:"path,omitempty"`
	Glob    string `json:"glob,omitempty" jsonschema:"Such as *.go or src/**/*.{js,ts}"`
}

// searcher is one search. Its batches run in parallel, and are shown in order.
type searcher struct {
	scope
	pattern linePattern
	glob    string

	workers         errgroup.Group
	batches         []*[]string
	found, tooLarge atomic.Int64
}

var errEnough = errors.New("enough matches")

func search(ctx context.Context, s scope, a searchArguments) (agents.Result, error) {
	starts := []string{cmp.Or(a.Path, ".")}
	if _, err := locate(s.roots, "."); err != nil && path.Clean(a.Path) == "." && len(s.roots) > 0 {
		starts = s.roots
	}
	x := &searcher{scope: s, glob: strings.TrimPrefix(a.Glob, "./")}
	x.workers.SetLimit(runtime.GOMAXPROCS(0))
	_, err := locate(s.roots, starts[0])
	if err == nil {
		x.pattern, err = compileLinePattern(a.Pattern)
	}
	if !doublestar.ValidatePattern(x.glob) {
		err = cmp.Or(err, errors.New("glob is not valid; give one such as *.go or src/**/*.ts"))
	}
	for _, start := range starts {
		if err == nil {
			err = x.below(ctx, start)
		}
	}
	_ = x.workers.Wait() // A file that cannot be read has no matches.
	if err != nil && !errors.Is(err, errEnough) {
		return agents.Result{}, err
	}
	return agents.Result{Text: x.report()}, nil
}

func (x *searcher) below(ctx context.Context, start string) error {
	at, err := locate(x.roots, start)
	if err != nil {
		return err
	}
	err = x.enter(at, false, func(root *os.Root) error {
		info, err := root.Stat(at.name)
		if err = cmp.Or(x.checkNotSecret(at), err); err != nil {
			return err
		}
		if !info.IsDir() {
			if _, err = regular(info, nil); err == nil {
				x.batches = append(x.batches, new(x.file(root, at.name, at.path, new(bytes.Buffer))))
			}
			return err
		}
		top, err := os.OpenRoot(x.dir)
		if err != nil {
			return err
		}
		defer top.Close()
		dir, err := root.OpenRoot(at.name)
		if err != nil {
			return err
		}
		defer dir.Close()
		visit := func(dir *os.Root, folder string, files []fs.DirEntry) error {
			return x.folder(dir, folder, at.path, files)
		}
		return gitignore.Walk{Visit: visit, SkipUnreadable: true}.From(ctx, dir, at.path, gitignore.Above(top, at.path))
	})
	if at.name == "." && errors.Is(err, fs.ErrNotExist) {
		return nil // A root is empty until the first write creates it.
	}
	return err
}

func (x *searcher) folder(dir *os.Root, folder, start string, files []fs.DirEntry) error {
	for ; len(files) > 0; files = files[min(filesPerBatch, len(files)):] {
		if x.found.Load() > maxMatches {
			return errEnough
		}
		own, err := dir.OpenRoot(".")
		if err != nil {
			return err
		}
		batch, lines := files[:min(filesPerBatch, len(files))], new([]string)
		x.batches = append(x.batches, lines)
		x.workers.Go(func() error {
			defer own.Close()
			var buffer bytes.Buffer
			for _, entry := range batch {
				if name := path.Join(folder, entry.Name()); entry.Type().IsRegular() && x.wants(name, start) && len(*lines) <= maxMatches {
					*lines = append(*lines, x.file(own, entry.Name(), name, &buffer)...)
				}
			}
			return nil
		})
	}
	return nil
}

// wants matches the glob to a file's name, its path, and its path from where the search began.
func (x *searcher) wants(name, start string) bool {
	return x.glob == "" || doublestar.MatchUnvalidated(x.glob, path.Base(name)) || doublestar.MatchUnvalidated(x.glob, name) ||
		doublestar.MatchUnvalidated(x.glob, strings.TrimPrefix(name, start+"/"))
}

// file matches the masked text, or a search could spell out a secret a letter at a time.
func (x *searcher) file(dir *os.Root, name, shown string, buffer *bytes.Buffer) (lines []string) {
	file, err := dir.OpenFile(name, readOnly, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	buffer.Reset()
	if _, err := buffer.ReadFrom(io.LimitReader(file, maxFileBytes+1)); err != nil {
		return nil
	}
	data, _ := decode(buffer.Bytes())
	switch {
	case bytes.IndexByte(data[:min(len(data), 8<<10)], 0) >= 0:
		return nil
	case buffer.Len() > maxFileBytes:
		x.tooLarge.Add(1)
		return nil
	case !x.pattern.mayMatch(data) || isSecretFile(shown) && !matchesAny(x.allowFiles, shown):
		return nil
	}
	for number, line := range x.pattern.matches(x.mask.Lines(string(data))) {
		if lines = append(lines, fmt.Sprintf("%s:%d:%s", quoteIfOdd(shown), number, line)); len(lines) > maxMatches {
			break
		}
	}
	x.found.Add(int64(len(lines)))
	return lines
}

func (x *searcher) report() string {
	var lines []string
	for _, batch := range x.batches {
		lines = append(lines, *batch...)
	}
	if len(lines) > maxMatches {
		lines = append(lines[:maxMatches], fmt.Sprintf("[Only the first %d matches. Narrow the pattern, path or glob.]", maxMatches))
	} else if len(lines) == 0 {
		lines = []string{"[No match. Binary files, and those that git ignores, are skipped.]"}
	}
	if n := x.tooLarge.Load(); n > 0 {
		lines = append(lines, fmt.Sprintf("[Files of over %d MiB that were skipped: %d.]", maxFileBytes>>20, n))
	}
	return strings.Join(lines, "\n")
}
