package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/greenroom/greenroom/agents"
)

type writeArguments struct {
	Path string `json:"path"`
	// Content is nil if it was left out, which must not empty the file.
	Content *string `json:"content"`
}

func (a writeArguments) file() string { return a.Path }

func (a writeArguments) apply(snapshot, string) (string, encoder, error) {
	if a.Content == nil {
		return "", nil, errors.New("content is missing; give the whole text of the file")
	}
	return *a.Content, asUTF8, nil
}

func (a writeArguments) madeIn(text string) bool { return a.Content != nil && text == *a.Content }

// changeArguments are those of a tool that changes one file.
type changeArguments interface {
	file() string
	// apply returns the new text for a file's masked text, and how to store it.
	apply(old snapshot, masked string) (string, encoder, error)
	// madeIn reports whether a file's masked text looks as it would after the change.
	madeIn(masked string) bool
}

// change is what a call would make of a file. before and after are masked, and content is not.
type change struct {
	target
	old                    snapshot
	before, after, content string
	// made is set if a run that a crash cut off has made it.
	made bool
	// unseen is set if the file has changed since the agent saw it. An edit does not count as seeing it.
	unseen bool
}

func (c change) fingerprint() string { return agents.Fingerprint(c.path, c.old.version, c.content) }

// plan works out a change, in which each mask gets its real value back. It refuses to replace a file
// that has changed since the agent saw it. It writes nothing.
func (s scope) plan(a changeArguments) (c change, err error) {
	if c.target, err = locate(s.roots, a.file()); err != nil {
		return c, err
	}
	if c.name == "." || strings.HasSuffix(a.file(), "/") {
		return c, c.explain(errFolder)
	}
	c.old.version = absent
	err = s.enter(c.target, false, func(root *os.Root) error {
		if err := s.checkNotSecret(c.target); err != nil {
			return err
		}
		file, err := openRegular(root, c.name)
		if err == nil {
			defer file.Close()
			c.old, err = snapshotOf(file)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		if err = s.checkNotSecret(c.target); err != nil {
			err = c.explain(err)
		}
	}
	if err != nil {
		return c, err
	}
	c.before = s.mask.Text(c.old.text)
	seen, known := s.seen[c.path]
	if c.made = s.repeated && seen != c.old.version && c.old.version != absent && a.madeIn(c.before); c.made {
		return c, nil
	}
	c.unseen = known && seen != c.old.version
	if _, isEdit := a.(editArguments); c.unseen && !isEdit { // An edit keeps what others have changed.
		return c, c.explain(errChanged)
	}
	var encode encoder
	if c.after, encode, err = a.apply(c.old, c.before); err == nil {
		c.content, err = s.mask.Restore(c.after, c.old.text)
	}
	if err != nil {
		return c, c.explain(err)
	}
	c.content = encode(c.content)
	return c, nil
}

// write makes a change. Changes must be made one at a time.
func write[A changeArguments](_ context.Context, s scope, a A) (result agents.Result, err error) {
	c, err := s.plan(a)
	if err != nil {
		return result, err
	}
	if c.made {
		return agents.Result{Text: fmt.Sprintf("Wrote %q.", c.path), File: &agents.FileVersion{Path: c.path, Version: c.old.version}}, nil
	}
	err = s.enter(c.target, true, func(root *os.Root) error {
		if s.approved != "" && s.approved != c.fingerprint() {
			return errors.New("it has changed since the approval, so nothing was written; read it again, and make your change to what it holds now")
		}
		if err := replace(root, c.name, c.content); err != nil {
			return err
		}
		result.Text = fmt.Sprintf("Wrote %q (%d bytes).", c.path, len(c.content))
		if info, err := root.Stat(c.name); err == nil && !c.unseen {
			result.File = &agents.FileVersion{Path: c.path, Version: versionOf([]byte(c.content), info)}
		}
		return nil
	})
	return result, err
}

// changeTool is a tool that changes one file, and can show how.
type changeTool[A changeArguments] struct{ tool[A] }

func newChangeTool[A changeArguments](w *Workspace, name, description string, skipApproval bool) agents.Tool {
	t := newTool(w, name, description, write[A])
	t.spec.SideEffect, t.spec.InWorkspace, t.spec.SkipApproval = true, true, skipApproval
	return changeTool[A]{t}
}

// Preview implements agents.Previewer.
func (t changeTool[A]) Preview(_ context.Context, call agents.Invocation) (agents.Preview, error) {
	arguments, err := agents.ParseArguments[A](t.spec, call)
	if err != nil {
		return agents.Preview{}, err
	}
	c, err := t.workspace.scopeOf(call).plan(arguments)
	if err != nil {
		return agents.Preview{}, err
	}
	verb, from := "Change", "a/"+c.path
	switch {
	case c.old.version == absent:
		verb, from = "Create", "/dev/null"
	case c.old.partial || strings.ContainsRune(c.before, 0):
		verb, c.before = "Replace all of the large or binary file", ""
	}
	return agents.Preview{
		Summary: verb + " " + agents.Code(quoteIfOdd(c.path)) + ".", Fingerprint: c.fingerprint(),
		Diff: udiff.Unified(quoteIfOdd(from), quoteIfOdd("b/"+c.path), c.before, c.after),
	}, nil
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
