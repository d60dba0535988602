package repo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/agents"
)

const committer = "Greenroom <greenroom@noreply.invalid>"

// Change implements agents.Copies.
func (c *Copies) Change(ctx context.Context, call agents.Invocation) (change agents.Change, err error) {
	err = c.use(ctx, call.Owner, func(w *workingCopy) error {
		d, err := w.unpushed(ctx, call)
		if err != nil {
			return err
		}
		change = agents.Change{Branch: w.branch(), Base: w.BaseBranch, Since: w.Users[0], Content: d.to.content(), Update: w.pushed() && len(d.names) > 0}
		if len(d.names) == 0 && w.pushed() { // Only the text is new, or the pull request is yet to be opened.
			if d, err = w.differenceFrom(ctx, w.BaseCommit, d.to, call.Files...); err != nil {
				return err
			}
		}
		if len(d.names) == 0 {
			return errors.New("nothing has been changed, so there is nothing to publish")
		}
		change.Files, change.Diff = d.show(c.Mask)
		return nil
	})
	return change, err
}

// unpushed returns what the next commit would change, if it may be published.
func (w *workingCopy) unpushed(ctx context.Context, call agents.Invocation) (d difference, err error) {
	if err := w.takeIn(ctx); err != nil {
		return d, err
	}
	now, err := w.snapshot(ctx)
	if err != nil {
		return d, err
	}
	if d, err = w.differenceFrom(ctx, w.Head, now, "."); err != nil {
		return d, err
	}
	if slices.ContainsFunc(d.names, func(name string) bool { return !below(call.Files, name) }) {
		return d, fmt.Errorf("part of the change is %w", agents.ErrOutsideAuthority)
	}
	if name := d.addedSecret(w.copies.Mask); name != "" {
		return d, fmt.Errorf("the change adds a secret in %q, so nothing is published; take it out, or list the file in .gitignore", name)
	}
	return d, nil
}

// Push implements agents.Copies.
func (c *Copies) Push(ctx context.Context, call agents.Invocation, content, message string) (patch []byte, err error) {
	err = c.use(ctx, call.Owner, func(w *workingCopy) error {
		d, err := w.unpushed(ctx, call)
		if err != nil {
			return err
		}
		if d.to.content() != content {
			return errors.New("the files have changed since the approval, so nothing was pushed; call again")
		}
		commit := w.Head
		if len(d.names) > 0 {
			if commit, err = w.commit(ctx, d, message); err != nil {
				return err
			}
		}
		if _, err := w.remote(ctx, "push", "--quiet", "--", w.URL, commit+":refs/heads/"+w.branch()); err != nil {
			patch, _ = w.git(ctx, nil, "diff-tree", "--patch", "--binary", "--no-ext-diff", "--no-textconv", w.BaseCommit, commit)
			return err
		}
		w.Ended = false
		return w.setHead(ctx, commit)
	})
	return patch, err
}

var pathEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// commit stores a commit on top of the head. No ref names it yet.
func (w *workingCopy) commit(ctx context.Context, d difference, message string) (string, error) {
	var stream bytes.Buffer
	fmt.Fprintf(&stream, "commit refs/unsaved\nmark :1\ncommitter %s %d +0000\ndata %d\n%s\nfrom %s\n",
		committer, time.Now().Unix(), len(message)+1, message, w.Head)
	for _, name := range d.names { // Deletions go first, since a file may take the place of a folder.
		if _, kept := d.to[name]; !kept {
			fmt.Fprintf(&stream, "D \"%s\"\n", pathEscapes.Replace(name))
		}
	}
	for _, name := range d.names {
		if data, found := d.after[name]; found {
			fmt.Fprintf(&stream, "M %s inline \"%s\"\ndata %d\n%s\n", d.to[name].mode, pathEscapes.Replace(name), len(data), data)
		}
	}
	stream.WriteString("\nget-mark :1\nreset refs/unsaved\n\ndone\n")
	out, err := w.git(ctx, &stream, "fast-import", "--quiet", "--done")
	return strings.TrimSpace(string(out)), err
}

// takeIn brings the branch's newer commits into the copy: a reviewer's, or our own from just before a crash.
// It overwrites no change that has not been pushed.
func (w *workingCopy) takeIn(ctx context.Context) error {
	var latest string
	err := w.changeRefs(ctx, func() (err error) {
		latest, err = w.fetch(ctx, w.branch(), "*")
		return err
	})
	if err != nil || latest == "" || latest == w.Head {
		return err
	}
	ours, oursErr := w.treeOf(ctx, w.Head)
	theirs, theirsErr := w.treeOf(ctx, latest)
	now, err := w.snapshot(ctx)
	if err = cmp.Or(oursErr, theirsErr, err); err != nil {
		return err
	}
	names := slices.DeleteFunc(ours.changesTo(theirs), func(name string) bool { return now[name] == theirs[name] })
	for _, name := range names {
		if now[name] != ours[name] {
			return fmt.Errorf("someone else has pushed a change to %q on this branch, and the copy changes it too; "+
				"undo your change to that file, call again to take in theirs, and then make yours again", name)
		}
	}
	contents, err := w.blobs(ctx, theirs, names)
	if err != nil {
		return err
	}
	if err := w.keeper.overwrite(theirs, names, contents); err != nil {
		return err
	}
	if _, base, err := w.latestBase(ctx, 0); err == nil { // They may have merged the base, or rebased on it.
		if common, err := w.git(ctx, nil, "merge-base", base, latest); err == nil && strings.TrimSpace(string(common)) != latest {
			w.BaseCommit = strings.TrimSpace(string(common))
		}
	}
	return w.setHead(ctx, latest)
}
