package config

import (
	"path"
	"slices"
	"strings"
)

const (
	imageTool       = "generate_image"
	messageTool     = "github_message"
	readGitHubTool  = "read_github"
	pullRequestTool = "open_pull_request"
	// RunTool runs a shell command in a working copy.
	RunTool = "run"
)

var (
	collaborationTools = []string{
		"agents", "ask", "delegate", "tell", "follow_up", "cancel_delegation", "board_read", "board_write", "read_chat", "escalate",
	}
	fileTools = []string{"read_file", "list_files", "write_file", "attach_file", "search_files", "edit_file"}
	// repoTools are reserved only in a file that names a repository.
	repoTools     = []string{"show_diff", RunTool, pullRequestTool}
	reservedTools = slices.Concat(collaborationTools, fileTools, RecallTools, []string{imageTool, messageTool, readGitHubTool, "resolve_issue"})
)

// RecallTools need no setting. An agent has those that its manifest lists.
var RecallTools = []string{"search_history", "remember", "recent_work"}

// WriteTools are the file tools that change a file.
var WriteTools = []string{"write_file", "edit_file"}

// IsFileTool reports whether a tool works on the workspace alone.
func IsFileTool(name string) bool { return slices.Contains(fileTools, name) }

// IsInnerTool reports whether a tool reaches only the engagement, and the gateway's database.
func IsInnerTool(name string) bool {
	return slices.Contains(collaborationTools, name) || slices.Contains(RecallTools, name)
}

// IsOwnTool reports whether a name is that of a tool of Greenroom.
func IsOwnTool(name string) bool { return slices.Contains(reservedTools, name) }

// toolCatalog is what ai.tools declares. An MCP server's tools are known only by their prefix
// until it runs.
type toolCatalog struct {
	names names[string]
	tools []declaredTool
}

type declaredTool struct {
	name          string
	isPrefix      bool
	needsApproval bool
}

func (c *toolCatalog) add(name string, needsApproval bool) {
	c.names.add(name)
	c.tools = append(c.tools, declaredTool{name: name, needsApproval: needsApproval})
}

func (c *toolCatalog) addServer(name string, needsApproval bool) {
	c.names.add(name + "_*")
	c.tools = append(c.tools, declaredTool{name: name + "_", isPrefix: true, needsApproval: needsApproval})
}

// matches reports whether the pattern picks this tool, or could pick one of this server's.
func (t declaredTool) matches(pattern string) bool {
	if !t.isPrefix {
		ok, _ := path.Match(pattern, t.name)
		return ok
	}
	if wild := strings.IndexAny(pattern, `*?[\`); wild >= 0 && strings.HasPrefix(t.name, pattern[:wild]) {
		return true
	}
	return strings.HasPrefix(pattern, t.name)
}

// needsApproval reports whether any of the patterns picks a tool that waits for a person.
// Whether a workspace's tool does depends on the venue, so those that do are given.
func (c *toolCatalog) needsApproval(patterns, ofWorkspace []string) bool {
	return slices.ContainsFunc(c.tools, func(t declaredTool) bool {
		return (t.needsApproval || slices.Contains(ofWorkspace, t.name)) && slices.ContainsFunc(patterns, t.matches)
	})
}

// check reports malformed patterns as errors, and warns of those that pick nothing: a manifest may
// name tools that only another program has.
func (c *toolCatalog) check(at *position, patterns []string) {
	for i, pattern := range patterns {
		if !validPattern(at.Index(i), pattern) || pattern == "*" {
			continue
		}
		if slices.Contains(collaborationTools, pattern) {
			at.Index(i).Warnf("%q is a collaboration tool, which every agent has: leave it out", pattern)
		} else if !slices.ContainsFunc(c.tools, func(t declaredTool) bool { return t.matches(pattern) }) {
			at.Index(i).Warnf("%q %s", pattern, c.whyUnknown(pattern))
		}
	}
}

func (c *toolCatalog) whyUnknown(name string) string {
	switch {
	case slices.Contains(fileTools, name):
		return "needs ai.tools.workspace"
	case slices.Contains(repoTools, name):
		return "needs workspace.repo"
	case name == readGitHubTool:
		return "needs a workspace, and github.repo"
	case name == imageTool:
		return "needs ai.tools.image"
	case name == messageTool:
		return "needs github.peers"
	}
	return "is not declared in ai.tools" + c.names.hint(name)
}

func validPattern(at *position, pattern string) bool {
	_, err := path.Match(pattern, "")
	if err != nil {
		at.Errorf("%q is not a valid pattern", pattern)
	}
	return err == nil && required(at, pattern)
}
