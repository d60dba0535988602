// Package authority says which tools and files a mail may use. It can only be narrowed.
package authority

import (
	"path"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
)

// Authority is a set of tools and a set of file roots. The zero Authority allows nothing.
type Authority struct {
	// Tools are whole names, never patterns, so a tool that is declared later is not among them.
	Tools []string `json:"tools,omitempty"`
	// Files are clean, slash-separated folders below the workspace; "." is all of it.
	Files []string `json:"files,omitempty"`
}

// Over returns the authority over those tools and the whole workspace.
func Over(tools []string) Authority {
	return Authority{Tools: tools, Files: []string{"."}}
}

// WithTools keeps the tools that match one of the patterns.
func (a Authority) WithTools(patterns []string) Authority {
	var kept []string
	for _, tool := range a.Tools {
		if Matches(patterns, tool) {
			kept = append(kept, tool)
		}
	}
	return Authority{Tools: kept, Files: a.Files}
}

// withFiles keeps the files that also lie below one of the roots.
func (a Authority) withFiles(roots []string) Authority {
	narrowed := Authority{Tools: a.Tools}
	for _, root := range slices.Concat(a.Files, roots) {
		if below(a.Files, root) && below(roots, root) && !below(narrowed.Files, root) {
			narrowed.Files = append(narrowed.Files, root)
		}
	}
	return narrowed
}

// Under keeps what an agent's ceiling allows.
func (a Authority) Under(ceiling agents.Authority) Authority {
	if ceiling.Tools != nil {
		a = a.WithTools(ceiling.Tools)
	}
	if ceiling.Files != nil {
		a = a.withFiles(ceiling.Files)
	}
	return a
}

// Within keeps what other allows too.
func (a Authority) Within(other Authority) Authority {
	return a.WithTools(other.Tools).withFiles(other.Files)
}

// AllowsTool reports whether the tool may be used.
func (a Authority) AllowsTool(name string) bool {
	return slices.Contains(a.Tools, name)
}

// AllowsPath reports whether a path in the workspace lies below a root, going by its spelling.
// Symbolic links are for the tool that opens it to judge.
func (a Authority) AllowsPath(name string) bool {
	name = path.Clean(name)
	return !path.IsAbs(name) && !inFolder("..", name) && below(a.Files, name)
}

// Matches reports whether a tool's name matches one of the patterns.
func Matches(patterns []string, tool string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, err := path.Match(pattern, tool)
		return matched && err == nil
	})
}

func below(roots []string, name string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return root == "." || inFolder(root, name) })
}

func inFolder(folder, name string) bool {
	return name == folder || strings.HasPrefix(name, folder+"/")
}
