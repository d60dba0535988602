package config

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
)

// directSuffix names the folder, beside a team's workspace, that holds those of direct chats.
const directSuffix = "-direct"

// checkWorkspaceKeys checks the keys of the file-wide workspace, and of each venue's.
func (l *loader) checkWorkspaceKeys(at, venues *position) {
	shared := &l.AI.Tools.Workspace
	declared := l.checkWorkspace(at, shared, Workspace{Approval: ApprovalAlways})
	for i := range l.AI.Venues {
		at, own := venues.Index(i).Key("workspace"), &l.AI.Venues[i].Workspace
		named := l.checkWorkspace(at, own, *shared)
		if at.Given() && !at.Key("root").Given() && !named && shared.Root == "" && shared.Repo == "" {
			required(at.Key("root"), own.Root)
		}
		declared = declared || named
	}
	if !declared {
		if at.Given() && !at.Key("root").Given() {
			required(at.Key("root"), shared.Root)
		}
		return
	}
	for _, name := range fileTools {
		l.tools.add(name, false)
	}
	if l.namesRepo() {
		for _, name := range repoTools {
			l.tools.add(name, false)
		}
	}
	if l.GitHub.Repo != "" || slices.ContainsFunc(l.AI.Venues, func(v Venue) bool { return v.GitHub.Repo != "" }) {
		l.readsGitHub = true
		l.tools.add(readGitHubTool, false)
	}
}

func (l *loader) namesRepo() bool {
	return l.AI.Tools.Workspace.Repo != "" || slices.ContainsFunc(l.AI.Venues, func(v Venue) bool { return v.Workspace.Repo != "" })
}

// hasRepo reports whether a venue's workspace is a repository: its own, or the file's.
func (l *loader) hasRepo(v *Venue) bool {
	return v.Workspace.Repo != "" || v.Workspace.Root == "" && l.AI.Tools.Workspace.Repo != ""
}

// workspaceApprovals names the tools of a venue's workspace that may wait for a person.
func (l *loader) workspaceApprovals(v *Venue) []string {
	switch {
	case l.hasRepo(v):
		return []string{RunTool, pullRequestTool}
	case cmp.Or(v.Workspace.Root, l.AI.Tools.Workspace.Root) != "" && v.Workspace.Approval == ApprovalAlways:
		return WriteTools
	}
	return nil
}

// checkWorkspace reports whether a root or a repository is given.
func (l *loader) checkWorkspace(at *position, w *Workspace, defaults Workspace) bool {
	oneOf(at.Key("approval"), &w.Approval, defaults.Approval, ApprovalAlways, ApprovalNever)
	for i, pattern := range w.AllowFiles {
		if w.AllowFiles[i] = path.Clean(pattern); validPattern(at.Key("allowFiles").Index(i), pattern) && !filepath.IsLocal(pattern) {
			at.Key("allowFiles").Index(i).Errorf("%q is not a path below the workspace, such as testdata/server.key", pattern)
		}
	}
	if !at.Key("allowFiles").Given() {
		w.AllowFiles = defaults.AllowFiles
	}
	if w.Repo != "" {
		l.checkRepoKeys(at, w)
		return true
	}
	refuseKeys(at, "goes with repo, in the same workspace", repoKeys...)
	if w.Root == "" {
		return at.Key("root").Invalid() || at.Key("repo").Invalid()
	}
	w.Root = l.absolute(w.Root)
	if info, err := os.Stat(w.Root); err == nil && !info.IsDir() {
		at.Key("root").Errorf("%s is not a folder", w.Root)
		w.Root = ""
	}
	return true
}

// checkWorkspaces gives each venue its workspace, and refuses folders that would be shared by accident.
func (l *loader) checkWorkspaces(tools, venues *position) {
	l.workspaces = map[audience]WorkspaceUse{}
	shared := tools.Key("workspace")
	l.asksForEdits = map[VenueID]bool{}
	for i, v := range append(slices.Clip(l.AI.Venues), Venue{Workspace: l.AI.Tools.Workspace}) {
		given := shared.Key("approval").Given() || i < len(l.AI.Venues) && venues.Index(i).Key("workspace").Key("approval").Given()
		l.asksForEdits[v.ID] = given && v.Workspace.Approval == ApprovalAlways
		l.workspaces[audience{v.ID, false}] = l.workspaceFor(&v, v.Conversation.SceneType == Private)
		l.workspaces[audience{v.ID, true}] = l.workspaceFor(&v, true)
	}
	l.withholdTools()

	l.checkGatewayIsOutside(tools.Key("workspace").Key("root"), l.AI.Tools.Workspace.Root)
	l.checkRepoUse(shared, l.AI.Tools.Workspace)
	for i := range l.AI.Venues {
		v, at := &l.AI.Venues[i], venues.Index(i).Key("workspace").Key("root")
		l.checkGatewayIsOutside(at, v.Workspace.Root)
		l.checkRepoUse(venues.Index(i).Key("workspace"), v.Workspace)
		l.warnOfBlindAgents(venues.Index(i), v)
		if v.Conversation.SceneType == Private && v.Workspace.Repo != "" && len(v.Access.Allow) == 0 {
			venues.Index(i).Key("workspace").Key("repo").Errorf("reaches a direct chat only if access.allow says who may: add that, or leave this out")
		}
		if v.Conversation.SceneType == Private && l.isTeams(v) && len(v.Access.Allow) == 0 {
			at.Errorf("is the team's folder, which a direct chat reaches only if access.allow says who may: add that, or leave this out")
		}
	}
	l.checkNoneIsNested(venues)
	l.checkWritersNameTheirFolder(venues)
	for _, p := range l.programs() {
		for _, use := range l.workspaces {
			if use.Repo != "" && p.lists(use.Copies) {
				tools.Key(p.kind).Key(p.name).Errorf("lists %s, which holds the working copies: no program may share those", use.Copies)
				break
			}
			if use.PerChat && p.lists(use.Root) {
				tools.Key(p.kind).Key(p.name).Errorf("lists %s, which holds the folders of direct chats: no program may share those", use.Root)
				break
			}
		}
	}
}

func (l *loader) workspaceFor(v *Venue, direct bool) WorkspaceUse {
	if l.hasRepo(v) {
		return l.repoFor(v, direct)
	}
	use := WorkspaceUse{Workspace: v.Workspace}
	use.Root = cmp.Or(use.Root, l.AI.Tools.Workspace.Root)
	switch teams := l.isTeams(v); {
	case !direct || use.Root == "" || teams && len(v.Access.Allow) > 0:
	case teams || v.Workspace.Root == "":
		use.Root, use.PerChat = use.Root+directSuffix, true
	default:
		use.PerChat = v.Conversation.SceneID == AnyScene
	}
	return use
}

// isTeams reports whether a venue names the file-wide folder, or one that a venue for one conversation names too.
func (l *loader) isTeams(v *Venue) bool {
	same := func(root string) bool { return root != "" && realPath(root) == realPath(v.Workspace.Root) }
	return v.Workspace.Root != "" && (same(l.AI.Tools.Workspace.Root) || slices.ContainsFunc(l.AI.Venues, func(other Venue) bool {
		return other.ID != v.ID && other.Conversation.SceneID != AnyScene && same(other.Workspace.Root)
	}))
}

// withholdTools keeps a direct chat from the programs that are given another workspace by name.
func (l *loader) withholdTools() {
	roots := l.WorkspaceRoots()
	for who, use := range l.workspaces {
		v := l.Venue(who.venue)
		if use.Root != "" {
			use.RealRoot = realPath(use.Root)
		} else if len(roots) > 0 {
			use.Withheld = slices.Clone(fileTools)
		}
		if use.Repo == "" && l.namesRepo() {
			use.Withheld = append(use.Withheld, repoTools...)
		}
		if l.readsGitHub && (use.Root == "" || use.PerChat || l.GitHubRepoOf(who.venue) == "") {
			use.Withheld = append(use.Withheld, readGitHubTool)
		}
		for _, p := range l.programs() {
			isOther := func(root string) bool {
				return p.lists(root) && (use.Root == "" || realPath(root) != realPath(use.Root))
			}
			if (who.direct || v != nil && v.Conversation.SceneType == Private) && slices.ContainsFunc(roots, isOther) {
				use.Withheld = append(use.Withheld, p.tools)
			}
		}
		l.workspaces[who] = use
	}
}

func (l *loader) checkGatewayIsOutside(at *position, root string) {
	if root == "" {
		return
	}
	var database string
	if file, isFile := strings.CutPrefix(l.Database, "sqlite:"); isFile {
		database = file
	}
	program, _ := os.Executable()
	files := [][2]string{
		{"this file", l.Path},
		{"the database", database},
		{"the agents' folder", l.AI.AgentsDir},
		{"the GitHub App's key", l.GitHub.App.PrivateKeyFile},
		{"the gateway's program", program},
	}
	for _, e := range l.Endpoints {
		files = append(files, [2]string{"the keys of " + string(e.Name), e.StateDir})
	}
	for _, name := range slices.Sorted(maps.Keys(l.Agents)) {
		files = append(files, [2]string{"the folder of " + string(name), filepath.Join(l.AI.AgentsDir, string(name))})
	}
	for _, file := range files {
		if file[1] != "" && (holds(root, file[1]) || holds(root, filepath.Dir(file[1]))) {
			at.Errorf("holds %s, which agents could then read and change: give the workspace a folder of its own, such as work", file[0])
			return
		}
	}
}

// checkNoneIsNested refuses a workspace inside another that is in use, since work in the outer one would reach it.
func (l *loader) checkNoneIsNested(venues *position) {
	var inUse []WorkspaceUse
	for i := range l.AI.Venues {
		if v := &l.AI.Venues[i]; l.mayUse(v, fileTools...) || l.mayWrite(v) {
			inUse = append(inUse, l.WorkspaceOf(v.ID, false))
		}
	}
	if len(l.A2A.Mailbox.Expose) > 0 {
		inUse = append(inUse, l.WorkspaceOf("", false))
	}
	for i, v := range l.AI.Venues {
		own := l.WorkspaceOf(v.ID, false)
		for _, outer := range inUse {
			if own.Root != "" && outer.Root != "" && own.Repo == "" && holds(outer.Root, own.Root) && (!holds(own.Root, outer.Root) || own.PerChat != outer.PerChat) {
				venues.Index(i).Key("workspace").Key("root").Errorf("%s lies in %s, which other conversations use: choose folders side by side", own.Root, outer.Root)
				break
			}
		}
	}
}

func (l *loader) checkWritersNameTheirFolder(venues *position) {
	shared := l.AI.Tools.Workspace.Root
	var writers []int
	for i := range l.AI.Venues {
		v := &l.AI.Venues[i]
		if use := l.WorkspaceOf(v.ID, false); shared != "" && realPath(use.Root) == realPath(shared) && l.mayWrite(v) {
			writers = append(writers, i)
		}
	}
	for n, i := range writers {
		if other := writers[(n+1)%len(writers)]; other != i && l.AI.Venues[i].Workspace.Root == "" {
			venues.Index(i).Key("workspace").Errorf("is required, since this venue and %q could both write to ai.tools.workspace: "+
				"give each a folder, as in workspace: {root: FOLDER}, or the same one to share it", l.AI.Venues[other].ID)
		}
	}
}

// mayWrite reports whether work in a venue could change its workspace.
func (l *loader) mayWrite(v *Venue) bool {
	tools, root := slices.Clone(WriteTools), l.WorkspaceOf(v.ID, false).Root
	for _, p := range l.programs() {
		if p.kind == "commands" || slices.ContainsFunc(p.Write, func(path string) bool { return root != "" && holds(root, path) }) {
			tools = append(tools, p.tools)
		}
	}
	return l.mayUse(v, tools...)
}

// mayUse reports whether work in a venue could call one of the tools. NAME_* stands for an MCP server's.
func (l *loader) mayUse(v *Venue, tools ...string) bool {
	allowed := v.Access.Tools.Everyone
	if len(v.Access.Admins) > 0 {
		allowed = slices.Concat(allowed, v.Access.Tools.Admins)
	}
	return slices.ContainsFunc(tools, func(name string) bool {
		var tool declaredTool
		tool.name, tool.isPrefix = strings.CutSuffix(name, "*")
		return slices.ContainsFunc(allowed, tool.matches) &&
			slices.ContainsFunc(l.reachable(v), func(a *agents.Agent) bool { return slices.ContainsFunc(a.Tools, tool.matches) })
	})
}

// program is a command or an MCP server. tools is the pattern of its tools.
type program struct {
	kind, name, tools string
	Confinement
}

func (l *loader) programs() (all []program) {
	t := l.AI.Tools
	for _, name := range slices.Sorted(maps.Keys(t.Commands)) {
		all = append(all, program{"commands", name, name, t.Commands[name].Confinement})
	}
	for _, name := range slices.Sorted(maps.Keys(t.MCP)) {
		all = append(all, program{"mcp", name, name + "_*", t.MCP[name].Confinement})
	}
	return all
}

// lists reports whether the program is given the folder, or part of it. Listing a folder above it gives nothing of a workspace.
func (p program) lists(root string) bool {
	return slices.ContainsFunc(slices.Concat(p.Read, p.Write), func(path string) bool { return path != "" && holds(root, path) })
}

// holds reports whether path is the folder or lies below it, once links are followed.
func holds(folder, path string) bool {
	rel, err := filepath.Rel(realPath(folder), realPath(path))
	return err == nil && filepath.IsLocal(rel)
}

// realPath follows the links in as much of a path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}
