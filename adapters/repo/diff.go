package repo

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/greenroom/greenroom/adapters/mask"
)

// maxDiffedBytes is the largest file whose lines are compared.
const maxDiffedBytes = 4 << 20

// difference is how a copy differs from a commit.
type difference struct {
	from, to      tree
	names         []string
	before, after map[string][]byte
}

// differenceFrom compares the files below some folders.
func (w *workingCopy) differenceFrom(ctx context.Context, commit string, now tree, folders ...string) (d difference, err error) {
	if d.from, err = w.treeOf(ctx, commit); err != nil {
		return d, err
	}
	d.to, d.names = now, slices.DeleteFunc(d.from.changesTo(now), func(name string) bool { return !below(folders, name) })
	if d.after, err = w.keeper.contents(ctx, now, d.names); err == nil {
		d.before, err = w.blobs(ctx, d.from, d.names)
	}
	return d, err
}

func below(folders []string, name string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return folder == "." || strings.HasPrefix(name+"/", folder+"/") })
}

// show returns a line for each file, and the diff. Files are masked whole, since part of a key is not recognised.
func (d difference) show(secrets *mask.Masker) (files []string, diff string) {
	var all strings.Builder
	for _, name := range d.names {
		was, is, before, after := d.from[name], d.to[name], d.before[name], d.after[name]
		from, to := quoted("a/"+name), quoted("b/"+name)
		fmt.Fprintf(&all, "diff --git %s %s\n", from, to)
		switch {
		case was.mode == "":
			from = "/dev/null"
			fmt.Fprintf(&all, "new file mode %s\n", is.mode)
		case is.mode == "":
			to = "/dev/null"
			fmt.Fprintf(&all, "deleted file mode %s\n", was.mode)
		case was.mode != is.mode:
			fmt.Fprintf(&all, "old mode %s\nnew mode %s\n", was.mode, is.mode)
		}
		if !isText(before) || !isText(after) {
			fmt.Fprintf(&all, "Binary files %s and %s differ\n", from, to)
			files = append(files, fmt.Sprintf("%s (binary or large, not shown: %d bytes)", quoted(name), len(after)))
			continue
		}
		lines := udiff.Unified(from, to, secrets.Lines(string(before)), secrets.Lines(string(after)))
		_, hunks, _ := strings.Cut(lines, "\n@@")
		files = append(files, fmt.Sprintf("%s +%d -%d", quoted(name), strings.Count(hunks, "\n+"), strings.Count(hunks, "\n-")))
		all.WriteString(lines)
	}
	return files, all.String()
}

func isText(data []byte) bool { return len(data) <= maxDiffedBytes && bytes.IndexByte(data, 0) < 0 }

// quoted keeps a line break in a name from looking like part of the diff.
func quoted(name string) string {
	if q := strconv.Quote(name); q != `"`+name+`"` || !utf8.ValidString(name) {
		return q
	}
	return name
}

// addedSecret returns a file that has a secret which none of the changed files had before, or "".
func (d difference) addedSecret(secrets *mask.Masker) string {
	in := func(name string, data []byte) []string {
		return secrets.Secrets(name + "\n" + strings.ReplaceAll(string(data), "\x00", "")) // Without NULs, UTF-16 reads as ASCII.
	}
	had := map[string]bool{}
	for name, data := range d.before {
		for _, secret := range in(name, data) {
			had[secret] = true
		}
	}
	for _, name := range d.names {
		if data, found := d.after[name]; found && slices.ContainsFunc(in(name, data), func(secret string) bool { return !had[secret] }) {
			return name
		}
	}
	return ""
}
