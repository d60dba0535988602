package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/adapters/internal/child"
	"github.com/greenroom/greenroom/agents"
)

// maxShownBytes is how much of the diff of several files a model gets at once.
const maxShownBytes = 48 << 10

type showDiff struct{ *Copies }

type diffArguments struct {
	Path string `json:"path,omitempty"`
}

var showDiffSpec = agents.ToolSpec{
	Name: "show_diff", Description: "Show the change so far against the base branch.",
	Parameters: agents.SchemaOf[diffArguments](), InWorkspace: true, PathArgument: "path",
}

func (showDiff) Spec() agents.ToolSpec { return showDiffSpec }

func (t showDiff) Run(ctx context.Context, call agents.Invocation) (result agents.Result, err error) {
	arguments, err := agents.ParseArguments[diffArguments](showDiffSpec, call)
	if err != nil {
		return result, err
	}
	folders := call.Files
	if name := path.Clean(arguments.Path); name != "." {
		if folders = []string{name}; !below(call.Files, name) {
			return result, fmt.Errorf("the path is %w", agents.ErrOutsideAuthority)
		}
	}
	err = t.use(ctx, call.Owner, func(w *workingCopy) error {
		now, err := w.snapshot(ctx)
		if err != nil {
			return err
		}
		d, err := w.differenceFrom(ctx, w.BaseCommit, now, folders...)
		if err != nil {
			return err
		}
		files, diff := d.show(t.Mask)
		if len(diff) > maxShownBytes && len(files) > 1 {
			diff = "[The diff is too long to show at once. Call again with a path.]\n" + strings.Join(files[:min(len(files), 500)], "\n")
		}
		result.Text = cmp.Or(diff, "[Nothing differs from the base.]")
		return nil
	})
	return result, err
}

type run struct{ *Copies }

type runArguments struct {
	Command string `json:"command"`
}

var runSpec = agents.ToolSpec{
	Name: "run", Parameters: agents.SchemaOf[runArguments](), SideEffect: true, InWorkspace: true,
	Description: "Run a shell command at the top of the working copy, which has no .git. It does not count as a check.",
}

func (run) Spec() agents.ToolSpec { return runSpec }

func (t run) parse(call agents.Invocation) (command string, source *Source, err error) {
	arguments, err := agents.ParseArguments[runArguments](runSpec, call)
	switch source = t.SourceOf(call.Owner); {
	case err != nil:
	case source == nil || call.Workspace == "" || !source.Confinement.BuiltIn():
		err = errNoRepo
	case !slices.Contains(call.Files, "."):
		err = fmt.Errorf("a command reaches the whole copy, and part of that is %w", agents.ErrOutsideAuthority)
	case strings.TrimSpace(arguments.Command) == "" || strings.ContainsRune(arguments.Command, 0) || len(arguments.Command) > 64<<10:
		err = errors.New("command must be text of up to 64 KiB, and not empty")
	}
	return arguments.Command, source, err
}

// Preview implements agents.Previewer.
func (t run) Preview(_ context.Context, call agents.Invocation) (agents.Preview, error) {
	command, source, err := t.parse(call)
	if err != nil {
		return agents.Preview{}, err
	}
	how := source.Confinement.Describe()
	return agents.Preview{
		Summary: "Run a shell command in the working copy, " + how + ".", Argv: []string{"sh", "-c", command}, Fingerprint: agents.Fingerprint(command, how),
	}, nil
}

func (t run) Run(ctx context.Context, call agents.Invocation) (agents.Result, error) {
	command, source, err := t.parse(call)
	if err != nil {
		return agents.Result{}, err
	}
	if call.Approved != "" && call.Approved != agents.Fingerprint(command, source.Confinement.Describe()) {
		return agents.Result{}, errors.New("its confinement was changed after the approval, so it did not run; call it again")
	}
	// Confinement lets a program read the files that its arguments name, so the model's text must not be one.
	env := map[string]string{"GREENROOM_COMMAND": command}
	for name, value := range source.Env {
		env[name] = cmp.Or(env[name], value)
	}
	program := child.Program{Argv: []string{"sh", "-c", `eval "$GREENROOM_COMMAND"`}, Dir: call.Workspace, Env: env, Mask: call.Mask}
	limited, cancel := context.WithTimeout(ctx, source.Timeout)
	defer cancel()
	exit, err := source.Confinement.Run(limited, confine.Job{Program: program, Workspace: call.Workspace})
	if err != nil {
		return agents.Result{}, fmt.Errorf("the command could not start: %w", err)
	}
	return agents.Result{Text: strings.TrimSpace(exit.Summary(ctx, source.Timeout) + "\n" + exit.Output)}, nil
}
