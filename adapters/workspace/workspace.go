// Package workspace gives agents the files below a folder, each call confined to its own part of it.
package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/greenroom/greenroom/adapters/mask"
	"github.com/greenroom/greenroom/agents"
)

// Options declares a workspace.
type Options struct {
	// Root is the folder. It is created if it is missing.
	Root string
	// SkipApproval lets write_file and edit_file run without approval.
	SkipApproval bool
}

// Folder is the workspace of some calls.
type Folder struct {
	// Path is absolute, or empty if they have none.
	Path string
	// Private folders are created at their first use, for the gateway's user alone.
	Private bool
	// AllowFiles are path.Match patterns for the environment and key files that may be used. The rest are refused.
	AllowFiles []string
}

// Workspace is an agents.Toolbox of file tools, and the agents.Files behind attachments.
// It holds nothing open, and its tools' errors name no path of the host.
type Workspace struct {
	folderOf func(agents.Owner) Folder
	tools    []agents.Tool
}

// New returns the workspace at o.Root.
func New(o Options) (*Workspace, error) {
	if o.Root == "" {
		return nil, errors.New("workspace: the root is empty")
	}
	dir, err := filepath.Abs(o.Root)
	if err != nil {
		return nil, fmt.Errorf("workspace: %w", err)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fmt.Errorf("workspace: %w", err)
	}
	return newWorkspace(func(agents.Owner) Folder { return Folder{Path: dir} }, o.SkipApproval), nil
}

// NewPerOwner returns file tools that work in the folder of each call's owner.
func NewPerOwner(folderOf func(agents.Owner) Folder) *Workspace { return newWorkspace(folderOf, false) }

func newWorkspace(folderOf func(agents.Owner) Folder, skipApproval bool) *Workspace {
	w := &Workspace{folderOf: folderOf}
	w.tools = []agents.Tool{
		newTool(w, "read_file", "Read a text file in the workspace. A long one comes in pages.", read),
		newTool(w, "list_files", "List a workspace folder. Omit path to see what you may use.", list),
		newTool(w, "attach_file", "Attach a workspace file to your reply.", attach),
		newChangeTool[writeArguments](w, "write_file", "Create or replace a text file in the workspace.", skipApproval),
		newTool(w, "search_files", "Find lines in the workspace's files.", search),
		newChangeTool[editArguments](w, "edit_file", "Replace one piece of a text file.", skipApproval),
	}
	return w
}

// Tools returns the file tools.
func (w *Workspace) Tools() []agents.Tool { return slices.Clone(w.tools) }

// Folder implements agents.Files.
func (w *Workspace) Folder(_ context.Context, owner agents.Owner) (string, error) {
	folder := w.folderOf(owner)
	if folder.Private {
		if err := os.MkdirAll(folder.Path, 0o700); err != nil {
			return "", fmt.Errorf("this chat's folder cannot be created: %w", errors.Unwrap(err))
		}
	}
	return folder.Path, nil
}

// scope is a call's workspace folder, and what the call may do in it.
type scope struct {
	dir               string
	roots, allowFiles []string
	seen              map[string]string
	mask              *mask.Masker
	repeated          bool
	approved          string
}

func (w *Workspace) scopeOf(call agents.Invocation) scope {
	folder := w.folderOf(call.Owner)
	s := scope{cmp.Or(call.Workspace, folder.Path), call.Files, folder.AllowFiles, call.Seen, call.Mask, call.Repeated, call.Approved}
	if s.dir == "" {
		s.roots = nil
	}
	return s
}

type pathArguments struct {
	Path string `json:"path"`
}

// tool is a function whose arguments are the JSON object A.
type tool[A any] struct {
	workspace *Workspace
	spec      agents.ToolSpec
	run       func(context.Context, scope, A) (agents.Result, error)
}

func newTool[A any](w *Workspace, name, description string, run func(context.Context, scope, A) (agents.Result, error)) tool[A] {
	return tool[A]{w, agents.ToolSpec{Name: name, Description: description, Parameters: agents.SchemaOf[A](), PathArgument: "path"}, run}
}

func (t tool[A]) Spec() agents.ToolSpec { return t.spec }

func (t tool[A]) Run(ctx context.Context, call agents.Invocation) (agents.Result, error) {
	if err := ctx.Err(); err != nil {
		return agents.Result{}, err
	}
	arguments, err := agents.ParseArguments[A](t.spec, call)
	if err != nil {
		return agents.Result{}, err
	}
	return t.run(ctx, t.workspace.scopeOf(call), arguments)
}
