// Package gitignore walks a folder as git would, without running git on it.
package gitignore

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	fileName     = ".gitignore"
	maxFileBytes = 256 << 10
)

// Rules are those of the .gitignore files on the way to a folder, outermost first.
type Rules []rule

type rule struct {
	// folder is that of the rule's file, with a slash at its end, or empty at the top.
	folder, pattern                string
	negated, foldersOnly, anchored bool
}

// Above returns the rules of the folders above a clean path in top.
func Above(top *os.Root, name string) Rules {
	if name == "." {
		return nil
	}
	folder := path.Dir(name)
	return Above(top, folder).with(top, path.Join(folder, fileName), folder)
}

// toGlob keeps braces literal, and makes a final ** match only what is inside a folder.
var toGlob = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`, "/**\n", "/**/*", "\n", "")

// with adds a file's rules. Like git, it passes over one that is a link, or cannot be read.
func (r Rules) with(root *os.Root, name, folder string) Rules {
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return r
	}
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return r
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, maxFileBytes))
	r = slices.Clip(r)
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\uFEFF")) {
		line = strings.TrimRight(line, "\r\n")
		next := rule{folder: strings.TrimPrefix(folder+"/", "./"), pattern: strings.TrimRight(line, " ")}
		if next.pattern == "" || line[0] == '#' {
			continue
		}
		if strings.HasSuffix(next.pattern, `\`) && next.pattern != line {
			next.pattern += " "
		}
		next.pattern, next.negated = strings.CutPrefix(next.pattern, "!")
		next.pattern, next.foldersOnly = strings.CutSuffix(next.pattern, "/")
		next.anchored = strings.Contains(next.pattern, "/")
		next.pattern = toGlob.Replace(strings.TrimPrefix(next.pattern, "/") + "\n")
		r = append(r, next)
	}
	return r
}

func (r Rules) ignores(name string, isFolder bool) bool {
	base := path.Base(name)
	for _, rule := range slices.Backward(r) {
		subject := base
		if rule.anchored {
			subject = name[len(rule.folder):]
		}
		if (isFolder || !rule.foldersOnly) && doublestar.MatchUnvalidated(rule.pattern, subject) {
			return !rule.negated
		}
	}
	return false
}

// Walk visits what git does not ignore. It follows no link, and leaves out all that is named .git.
type Walk struct {
	// Tracked, if set, reports whether a path is tracked, or is a folder of tracked files. No rule hides those.
	Tracked func(name string) bool
	// Visit gets each folder before those in it, with its other entries, in order of name.
	Visit func(dir *os.Root, folder string, files []fs.DirEntry) error
	// SkipUnreadable passes over a folder that may not be read.
	SkipUnreadable bool
}

// From walks dir, whose path from the top is folder.
func (w Walk) From(ctx context.Context, dir *os.Root, folder string, above Rules) error {
	return w.walk(ctx, dir, folder, above, false)
}

func (w Walk) walk(ctx context.Context, dir *os.Root, folder string, rules Rules, ignored bool) error {
	entries, err := fs.ReadDir(dir.FS(), ".")
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == fileName }) {
		rules = rules.with(dir, fileName, folder)
	}
	var files, folders []fs.DirEntry
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		switch tracked := w.Tracked != nil && w.Tracked(name); {
		case strings.EqualFold(entry.Name(), ".git"), !tracked && (ignored || rules.ignores(name, entry.IsDir())):
		case entry.IsDir():
			folders = append(folders, entry)
		default:
			files = append(files, entry)
		}
	}
	if err := w.Visit(dir, folder, files); err != nil {
		return err
	}
	for _, entry := range folders {
		name := path.Join(folder, entry.Name())
		sub, err := dir.OpenRoot(entry.Name())
		if err == nil {
			err = w.walk(ctx, sub, name, rules, ignored || rules.ignores(name, true))
			sub.Close()
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) && (!w.SkipUnreadable || !errors.Is(err, fs.ErrPermission)) {
			return err
		}
	}
	return nil
}
