// Package repo gives each request a working copy of a git repository, and publishes its changes on a branch.
//
// A copy is plain files, with no .git. Git writes it once, before any agent can, and never sees it again:
// this package reads the files itself, and hands git their bytes. So no hook, setting, attribute or link
// that an agent writes can make the gateway run or read anything.
package repo

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/adapters/mask"
	"github.com/greenroom/greenroom/agents"
)

// Source is a repository, and how to make copies of it.
type Source struct {
	// URL is an address or an absolute path. Base is a branch; by default, the repository's own default.
	URL, Base string
	// Dir holds the mirror and the copies. Programs must be able to reach nothing in it but their own copy.
	Dir string
	// Token, if set, gives the token for an http(s) URL on GitHub.
	Token func(context.Context) (string, error)
	// Setup, if set, runs in each new copy.
	Setup []string
	Programs
}

// Programs says how setup and the run tool run. Setup has network, whatever the policy says.
type Programs struct {
	Confinement confine.Policy
	Env         map[string]string
	Timeout     time.Duration
}

// Options are what New needs.
type Options struct {
	// SourceOf returns nil for an owner whose workspace is no repository.
	SourceOf func(agents.Owner) *Source
	// Sources are all that SourceOf can return.
	Sources []*Source
	Mask    *mask.Masker
}

// Copies implements agents.Copies, and is the agents.Toolbox of show_diff and run.
type Copies struct {
	Options
	// trees and instructions are by commit, and hashes by a copy's folder.
	trees        *lru.Cache[string, tree]
	instructions *lru.Cache[string, string]
	hashes       *lru.Cache[string, map[string]hashed]
	// store is nil unless workers have the copies.
	store agents.CopyStore
}

// New creates nothing on disk.
func New(o Options) *Copies {
	c := &Copies{Options: o}
	c.trees, _ = lru.New[string, tree](8) // These fail only for a size below one.
	c.instructions, _ = lru.New[string, string](64)
	c.hashes, _ = lru.New[string, map[string]hashed](16)
	return c
}

// Tools implements agents.Toolbox.
func (c *Copies) Tools() []agents.Tool { return []agents.Tool{showDiff{c}, run{c}} }

var errNoRepo = errors.New("this chat's workspace is not a repository")

// Folder returns the owner's copy, which it makes if need be. A stored copy has no folder here.
func (c *Copies) Folder(ctx context.Context, owner agents.Owner) (dir string, err error) {
	err = c.use(ctx, owner, func(w *workingCopy) error {
		if c.store == nil {
			dir = w.dir()
		}
		return nil
	})
	return dir, err
}

// Content implements agents.Copies.
func (c *Copies) Content(ctx context.Context, owner agents.Owner) (content string, err error) {
	err = c.use(ctx, owner, func(w *workingCopy) error {
		now, err := w.snapshot(ctx)
		content = now.content()
		return err
	})
	return content, err
}

const (
	instructionsFile     = "AGENTS.md"
	maxInstructionsBytes = 32 << 10
)

// Instructions implements agents.Copies.
func (c *Copies) Instructions(ctx context.Context, owner agents.Owner) (string, error) {
	source := c.SourceOf(owner)
	if source == nil {
		return "", nil
	}
	w, err := c.open(ctx, source, owner.Chain)
	commit := w.BaseCommit
	if err == nil && !w.serves(owner.Engagement) {
		_, commit, err = source.latestBase(ctx, time.Minute)
	}
	if text, known := c.instructions.Get(commit); known || err != nil {
		return text, err
	}
	if c.store != nil {
		if _, err := w.treeOf(ctx, commit); err != nil { // That fetches a commit that only another gateway's mirror has.
			return "", err
		}
	}
	// A link, such as one to CLAUDE.md, is followed within the commit.
	out, err := source.git(ctx, strings.NewReader(commit+":"+instructionsFile+"\n"), "cat-file", "--batch=%(objecttype)", "--follow-symlinks")
	if err != nil {
		return "", err
	}
	text, found := strings.CutPrefix(string(out), "blob\n")
	if text = strings.TrimSpace(strings.TrimPrefix(c.Mask.Text(text), "\uFEFF")); !found {
		text = ""
	} else if len(text) > maxInstructionsBytes {
		text = text[:maxInstructionsBytes] + fmt.Sprintf("\n[The rest is in %s.]", instructionsFile)
	}
	text = strings.ToValidUTF8(text, "")
	c.instructions.Add(commit, text)
	return text, nil
}

func (s *Source) mirror() string { return filepath.Join(s.Dir, "mirror.git") }

func (s *Source) statePath(chain agents.EngagementID) string {
	return filepath.Join(s.Dir, "state", string(chain)+".json")
}

// locks belong to the process, since calls from before and after a reload share the folders.
var locks = struct {
	sync.Mutex
	held map[string]chan struct{}
}{held: map[string]chan struct{}{}}

// lock waits for a path until ctx ends. One that is free is taken even then.
func lock(ctx context.Context, path string) (unlock func(), err error) {
	for {
		locks.Lock()
		released, held := locks.held[path]
		if !held {
			released = make(chan struct{})
			locks.held[path] = released
		}
		locks.Unlock()
		if !held {
			return func() {
				locks.Lock()
				defer locks.Unlock()
				delete(locks.held, path)
				close(released)
			}, nil
		}
		select {
		case <-released:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
