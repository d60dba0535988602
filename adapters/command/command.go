// Package command offers a fixed program to agents as a tool, and reports its exit code as evidence.
package command

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/adapters/internal/child"
	"github.com/greenroom/greenroom/agents"
)

// Options declares a command.
type Options struct {
	Name        string
	Description string
	// Argv runs with no shell, and takes nothing from the model.
	// It begins with a name on the gateway's PATH, or a path, which may be relative to the working folder.
	Argv []string
	// Dir is the working folder of a call that has no workspace; by default, the gateway's.
	Dir string
	// Workspace is the one that Diagnose assumes. Each call brings its own.
	Workspace string
	// Confinement says what it may reach beside its workspace. By default that is nothing, not even the network.
	Confinement confine.Policy
	// LimitsOf, if set, gives the limits of an owner's runs.
	LimitsOf func(agents.Owner) confine.Limits
	// Env is added to the few harmless variables that the command inherits.
	Env map[string]string
	// Timeout bounds one run; by default, two minutes.
	Timeout time.Duration
	// Evidence is the level of the command's result: L1 (the default), L2 or L3.
	Evidence     string
	SkipApproval bool
}

// New returns the command as a tool. One that fails, is stopped or cannot start is a failed Check, and no error.
func New(o Options) agents.Tool {
	o.Timeout = cmp.Or(o.Timeout, 2*time.Minute)
	o.Evidence = cmp.Or(o.Evidence, "L1")
	return &command{o}
}

type command struct{ opts Options }

func (c *command) Spec() agents.ToolSpec {
	return agents.ToolSpec{
		Name:         c.opts.Name,
		Description:  cmp.Or(c.opts.Description, "Run a fixed command."),
		Parameters:   json.RawMessage(`{"type":"object","properties":{}}`),
		SideEffect:   true,
		SkipApproval: c.opts.SkipApproval,
		InWorkspace:  true,
	}
}

func (c *command) job(workspace string) confine.Job {
	program := child.Program{Argv: c.opts.Argv, Dir: cmp.Or(workspace, c.opts.Dir), Env: c.opts.Env}
	return confine.Job{Program: program, Workspace: workspace, Name: "commands"}
}

// Preview implements agents.Previewer.
func (c *command) Preview(context.Context, agents.Invocation) (agents.Preview, error) {
	summary := fmt.Sprintf("Run %s, %s.", agents.Code(c.opts.Name), c.opts.Confinement.Describe())
	return agents.Preview{Summary: summary, Argv: c.opts.Argv, Fingerprint: agents.Fingerprint(c.opts.Argv...)}, nil
}

func (c *command) Run(ctx context.Context, call agents.Invocation) (agents.Result, error) {
	if call.Approved != "" && call.Approved != agents.Fingerprint(c.opts.Argv...) {
		return agents.Result{}, errors.New("the command was changed after its approval, so it did not run; call it again")
	}
	limited, cancel := context.WithTimeout(ctx, c.opts.Timeout)
	defer cancel()
	job := c.job(call.Workspace)
	job.Mask = call.Mask
	policy := c.opts.Confinement
	if c.opts.LimitsOf != nil {
		policy.Limits = c.opts.LimitsOf(call.Owner)
	}
	exit, err := policy.Run(limited, job)

	summary := exit.Summary(ctx, c.opts.Timeout)
	if err != nil {
		exit.Code, summary = -1, fmt.Sprintf("The command could not start (%v). Say so in your reply.", err)
	}
	var arguments map[string]json.RawMessage
	if json.Unmarshal(call.Arguments, &arguments) == nil && len(arguments) > 0 {
		summary += " It takes no arguments; yours were ignored."
	}
	return agents.Result{
		Text:  strings.TrimSpace(summary + "\n" + exit.Output),
		Check: &agents.Check{Evidence: c.opts.Evidence, ExitCode: exit.Code, NotStarted: err != nil},
	}, nil
}
