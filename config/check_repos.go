package config

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/agents"
)

var (
	repoKeys = []string{"base", "setup", "network", "read", "write", "env", "timeout", "memoryMb", "processes", "copies"}
	// sshAddress is git's short form, as in git@github.com:owner/name.git.
	sshAddress = regexp.MustCompile(`^(\w[\w.-]*@)?\w[\w.-]+:[^:]`)
	branchName = regexp.MustCompile(`^[^-/.\s~^:?*[\\][^\s~^:?*[\\]*$`)
	notInName  = regexp.MustCompile(`[^\w-]+`)
)

// checkRepoKeys checks a workspace that names a repository.
func (l *loader) checkRepoKeys(at *position, w *Workspace) {
	if w.Root != "" {
		at.Key("root").Errorf("cannot be used with repo, which gives each request a folder of its own: keep one of them")
		w.Root = ""
	}
	if !l.ForWorker { // Only the gateway reaches the repository.
		l.checkRepoAddress(at.Key("repo"), &w.Repo)
	}
	if w.Base != "" && !branchName.MatchString(w.Base) {
		at.Key("base").Errorf("%q is not the name of a branch", w.Base)
	}
	if at.Key("setup").Given() {
		l.checkArgv(at.Key("setup"), w.Setup)
		w.SetupFingerprint = l.fingerprint(at.Key("setup"), w.Setup)
	}
	checkEnv(at.Key("env"), w.Env)
	l.checkPaths(at.Key("read"), w.Read)
	l.checkPaths(at.Key("write"), w.Write)
	positiveDuration(at.Key("timeout"), &w.Timeout, 2*time.Minute)
	between(at.Key("memoryMb"), &w.MemoryMB, 4096, 16, maxAmount)
	between(at.Key("processes"), &w.Processes, 512, 8, maxCount)
	beside := l.Path
	if file, isFile := strings.CutPrefix(l.Database, "sqlite:"); isFile {
		beside = file
	}
	w.Copies = l.absolute(cmp.Or(w.Copies, filepath.Join(filepath.Dir(beside), "greenroom-copies")))
	if (w.Network || len(w.Setup) > 0) && l.HTTP.Token == "" && !l.root.Key("http").Key("token").Invalid() {
		at.Errorf("setup and network reach the gateway's HTTP routes too: set http.token")
	}
}

func (l *loader) checkRepoAddress(at *position, repo *string) {
	if strings.Contains(*repo, "://") {
		u, err := url.Parse(*repo)
		if err != nil || !slices.Contains([]string{"https", "http", "ssh", "git", "file"}, u.Scheme) {
			at.Errorf("must be a path, or an address such as https://github.com/OWNER/NAME.git")
			return
		}
		if _, has := u.User.Password(); has || u.User != nil && u.Scheme != "ssh" {
			at.Errorf("must hold no password or token: github.token is used for GitHub, and git's own credential helper for other hosts")
		}
		if u.Scheme != "file" {
			return
		}
		*repo = u.Path
	} else if sshAddress.MatchString(*repo) {
		return
	}
	given := *repo
	*repo = l.absolute(given)
	if _, err := os.Stat(*repo); err != nil && repoName.MatchString(given) {
		at.Errorf("%s does not exist; for a repository on GitHub, write https://github.com/%s.git", *repo, given)
	} else if err != nil {
		at.Errorf("%s does not exist", *repo)
	}
}

// repoFor returns a venue's workspace where it, or else the file, names a repository.
func (l *loader) repoFor(v *Venue, direct bool) WorkspaceUse {
	use := WorkspaceUse{Workspace: v.Workspace}
	if use.Repo == "" {
		use.Workspace = l.AI.Tools.Workspace
		use.Approval, use.AllowFiles = v.Workspace.Approval, v.Workspace.AllowFiles
	}
	if direct && (v.Workspace.Repo == "" || len(v.Access.Allow) == 0) {
		return WorkspaceUse{} // Whoever can write to the bot must not get the team's code.
	}
	name := notInName.ReplaceAllString(strings.TrimSuffix(path.Base(filepath.ToSlash(use.Repo)), ".git"), "_")
	hash := sha256.Sum256([]byte(use.Repo + "\x00" + use.Base))
	use.Root = filepath.Join(use.Copies, fmt.Sprintf("%.40s-%x", name, hash[:6])) // It is a stored name.

	if use.Network || len(use.Write) > 0 {
		return use
	}
	use.Contained = append(slices.Clone(WriteTools), RunTool)
	for _, name := range slices.Sorted(maps.Keys(l.AI.Tools.Commands)) {
		c := l.AI.Tools.Commands[name]
		reaches := c.Network || len(c.Write) > 0
		if reaches && c.Approval == ApprovalNever { // It would carry an edit out of the copy with nobody asked.
			use.Contained = nil
			break
		}
		if asked := l.root.Key("ai").Key("tools").Key("commands").Key(name).Key("approval"); !reaches && (!asked.Given() || c.Approval == ApprovalNever) {
			use.Contained = append(use.Contained, name)
		}
	}
	if l.asksForEdits[v.ID] {
		use.Contained = slices.DeleteFunc(use.Contained, func(name string) bool { return name == RunTool || slices.Contains(WriteTools, name) })
	}
	return use
}

// checkRepoUse refuses a repository that agents could reach other than through their own copy.
func (l *loader) checkRepoUse(at *position, w Workspace) {
	if w.Repo == "" {
		return
	}
	writable := slices.Clone(w.Write)
	for _, p := range l.programs() {
		writable = append(writable, p.Write...)
	}
	for _, use := range l.workspaces {
		if writable = append(writable, use.Write...); use.Repo == "" && use.Root != "" {
			if writable = append(writable, use.Root); holds(use.Root, w.Copies) {
				at.Key("copies").Errorf("%s lies in the workspace %s: choose folders side by side", w.Copies, use.Root)
				return
			}
		}
	}
	if filepath.IsAbs(w.Repo) && slices.ContainsFunc(writable, func(folder string) bool {
		return folder != "" && (holds(folder, w.Repo) || holds(filepath.Join(w.Repo, ".git"), folder))
	}) {
		at.Key("repo").Errorf("lies in a folder that agents can write, so a push could run their hooks: move it")
	}
	if own := (program{Confinement: Confinement{Read: w.Read, Write: w.Write}}); own.lists(w.Copies) {
		at.Errorf("read and write must not list %s, which holds the working copies", w.Copies)
	}
}

// warnOfBlindAgents names each agent that has no way to read what its team writes.
func (l *loader) warnOfBlindAgents(at *position, v *Venue) {
	use := l.WorkspaceOf(v.ID, false)
	has := func(a *agents.Agent, tools ...string) bool {
		return slices.ContainsFunc(tools, func(name string) bool {
			tool, ceiling := declaredTool{name: name}, a.Collaboration.Authority.Tools
			return slices.ContainsFunc(a.Tools, tool.matches) && (ceiling == nil || slices.ContainsFunc(ceiling, tool.matches))
		})
	}
	reading, team := []string{"read_file"}, l.reachable(v)
	if use.Repo != "" {
		reading = append(reading, "show_diff")
	}
	if use.Root == "" || !l.mayUse(v, WriteTools...) {
		return
	}
	for _, a := range team {
		if !a.Remote && !has(a, reading...) && slices.ContainsFunc(team, func(other *agents.Agent) bool { return other != a && has(other, WriteTools...) }) {
			at.Warnf(`%q cannot read the files that its team writes: add %s to the "tools" in its agent.json`, a.ID, strings.Join(reading, " and "))
		}
	}
}
