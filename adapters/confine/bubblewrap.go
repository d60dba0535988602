package confine

import (
	"errors"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters/internal/child"
)

// wrapBubblewrap gives the program an empty root with the files mounted in it, and namespaces of its own.
func wrapBubblewrap(p child.Program, files fileSet, network bool) (child.Program, error) {
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return p, errors.New("bwrap is not installed")
	}
	// A new session keeps the program from typing into the gateway's terminal.
	argv := []string{bwrap, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"}
	if network {
		argv = append(argv, "--share-net")
	}
	// The host's /proc would show the gateway's process, and its /dev the gateway's terminal.
	provided := func(path string) bool { return within(path, "/proc") || path == "/dev" || path == "/" }

	// These are made read-only at the end, so that a write there fails, and is not silently lost.
	var scaffolds []string
	for _, folder := range files.Partial {
		scaffolds = append(scaffolds, folder.Path)
	}
	if !files.covers(p.Dir) {
		scaffolds = append(scaffolds, p.Dir)
	}
	for _, g := range files.Grants {
		// The folders that lead to it would otherwise be writable, as /tmp is.
		if rest, inTemp := strings.CutPrefix(g.Path, "/tmp/"); inTemp {
			if top, _, deeper := strings.Cut(rest, "/"); deeper && !files.covers("/tmp/"+top) {
				scaffolds = append(scaffolds, "/tmp/"+top)
			}
		}
	}
	slices.Sort(scaffolds)
	scaffolds = slices.DeleteFunc(slices.Compact(scaffolds), func(path string) bool { return provided(path) || path == "/tmp" })
	for _, path := range scaffolds {
		argv = append(argv, "--tmpfs", path)
	}
	for _, g := range files.Grants {
		switch {
		case provided(g.Path):
		case g.Write && within(g.Path, "/dev"):
			argv = append(argv, "--dev-bind-try", g.Path, g.Path)
		case g.Write:
			argv = append(argv, "--bind-try", g.Path, g.Path)
		default:
			argv = append(argv, "--ro-bind-try", g.Path, g.Path)
		}
	}
	for _, link := range slices.Sorted(maps.Keys(files.links)) {
		if !files.covers(link) && !within(link, "/proc") && !within(link, "/dev") {
			argv = append(argv, "--symlink", files.links[link], link)
		}
	}
	for _, path := range append(scaffolds, "/") {
		argv = append(argv, "--remount-ro", path)
	}

	// The loader's variables could make bwrap itself load a library from the workspace, unconfined.
	// The others stay out of the arguments, which every user can read.
	p.Env = maps.Clone(p.Env)
	for name, value := range p.Env {
		if strings.HasPrefix(name, "LD_") {
			argv = append(argv, "--setenv", name, value)
			delete(p.Env, name)
		}
	}
	p.Argv, p.Supervisor = slices.Concat(argv, []string{"--chdir", p.Dir, "--"}, p.Argv), true
	return p, nil
}
