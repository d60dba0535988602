package repo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

// plainFiles outranks every .gitattributes, so a copy's files are the bytes that the commit has.
const plainFiles = "* -text -filter -ident -working-tree-encoding !diff\n"

// changeRefs calls change while nothing else writes the mirror's refs. It first creates the mirror, if need be.
func (s *Source) changeRefs(ctx context.Context, change func() error) error {
	unlock, err := lock(ctx, s.mirror())
	if err != nil {
		return err
	}
	defer unlock()
	attributes := filepath.Join(s.mirror(), "info", "attributes")
	if text, _ := os.ReadFile(attributes); string(text) != plainFiles { // It is written last.
		if err := errors.Join(os.RemoveAll(s.mirror()), os.MkdirAll(filepath.Dir(attributes), 0o700)); err != nil {
			return withoutPath(err)
		}
		if _, err := s.git(ctx, nil, "init", "--quiet", "--bare", "--template="); err != nil {
			return err
		}
		if err := os.WriteFile(attributes, []byte(plainFiles), 0o600); err != nil {
			return withoutPath(err)
		}
	}
	if err = change(); err != nil && s.removeStaleLocks() {
		err = change()
	}
	return err
}

// removeStaleLocks removes those of a git that was killed, and reports whether there were any.
func (s *Source) removeStaleLocks() (found bool) {
	found = os.Remove(filepath.Join(s.mirror(), "packed-refs.lock")) == nil
	_ = filepath.WalkDir(filepath.Join(s.mirror(), "refs"), func(path string, _ fs.DirEntry, _ error) error {
		found = strings.HasSuffix(path, ".lock") && os.Remove(path) == nil || found
		return nil
	})
	return found
}

// fetched is the result of fetching a base.
type fetched struct {
	began          time.Time
	branch, commit string
	err            error
}

// lastFetched holds a fetched for each Source's Dir and Base.
var lastFetched sync.Map

// latestBase returns the base as it was no longer than maxAge ago. Callers that wait together share a fetch.
func (s *Source) latestBase(ctx context.Context, maxAge time.Duration) (branch, commit string, err error) {
	key, oldest := [2]string{s.Dir, s.Base}, time.Now().Add(-maxAge)
	var last fetched
	isRecent := func() bool {
		stored, _ := lastFetched.Load(key)
		last, _ = stored.(fetched)
		return last.began.After(oldest)
	}
	if isRecent() {
		return last.branch, last.commit, last.err
	}
	err = s.changeRefs(ctx, func() error {
		if isRecent() && last.err == nil {
			return nil
		}
		last = fetched{began: time.Now(), branch: s.Base}
		if last.branch == "" {
			last.branch, last.err = s.defaultBranch(ctx)
		}
		if last.err == nil {
			last.commit, last.err = s.fetch(ctx, last.branch, "")
		}
		if ctx.Err() == nil {
			lastFetched.Store(key, last)
		}
		return last.err
	})
	return last.branch, last.commit, err
}

func (s *Source) defaultBranch(ctx context.Context) (string, error) {
	out, err := s.remote(ctx, "ls-remote", "--symref", "--", s.URL, "HEAD")
	if err != nil {
		return "", err
	}
	line, _, _ := strings.Cut(string(out), "\t")
	if branch, found := strings.CutPrefix(line, "ref: refs/heads/"); found {
		return branch, nil
	}
	return "", errors.New("the repository has no default branch with a commit; push one, or set workspace.base")
}

// fetch returns a branch's commit. With the suffix *, a missing branch is "", and no error. Call it within changeRefs.
func (s *Source) fetch(ctx context.Context, branch, suffix string) (string, error) {
	ref := "refs/remotes/origin/" + branch
	refspec := "+refs/heads/" + branch + suffix + ":" + ref + suffix
	if _, err := s.remote(ctx, "fetch", "--quiet", "--no-tags", "--prune", "--no-write-fetch-head", "--", s.URL, refspec); err != nil {
		return "", err
	}
	out, err := s.git(ctx, nil, "for-each-ref", "--count=1", "--format=%(objectname)", ref)
	return strings.TrimSpace(string(out)), err
}

// treeOf lists a commit's files. The result must not be changed.
func (w *workingCopy) treeOf(ctx context.Context, commit string) (tree, error) {
	if known, ok := w.copies.trees.Get(commit); ok {
		return known, nil
	}
	out, err := w.git(ctx, nil, "ls-tree", "-r", "-z", commit)
	if err != nil && w.copies.store != nil && len(w.Users) > 0 { // Another gateway may have made the copy.
		if err = w.fetchOwnCommits(ctx); err == nil {
			out, err = w.git(ctx, nil, "ls-tree", "-r", "-z", commit)
		}
	}
	if err != nil {
		return nil, err
	}
	files := tree{}
	for line := range strings.SplitSeq(string(out), "\x00") {
		if about, name, found := strings.Cut(line, "\t"); found {
			fields := strings.Fields(about)
			files[name] = entry{mode: fields[0], id: fields[2]}
		}
	}
	w.copies.trees.Add(commit, files)
	return files, nil
}

// blobs returns the content of those names that are files or links in a commit's tree.
func (s *Source) blobs(ctx context.Context, in tree, names []string) (map[string][]byte, error) {
	var ids strings.Builder
	var present []string
	for _, name := range names {
		if e, found := in[name]; found && e.mode != modeSubmodule {
			present = append(present, name)
			ids.WriteString(e.id + "\n")
		}
	}
	contents := map[string][]byte{}
	if len(present) == 0 {
		return contents, nil
	}
	out, err := s.git(ctx, strings.NewReader(ids.String()), "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	for _, name := range present {
		header, rest, _ := bytes.Cut(out, []byte("\n"))
		size, err := strconv.Atoi(string(header))
		if err != nil || size >= len(rest) {
			return nil, fmt.Errorf("the mirror lacks the content of %q", name)
		}
		contents[name], out = rest[:size], rest[size+1:]
	}
	return contents, nil
}

// withoutPath drops the host's paths from an error of package os.
func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("the folder of the working copies: %w", e.Err)
	}
	return err
}
