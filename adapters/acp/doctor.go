package acp

import (
	"context"
	"errors"
	"os/exec"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
)

// Diagnose starts the program as a turn would, and opens a session. It sends no prompt, so no model is called.
func (a *Agent) Diagnose(ctx context.Context, _ adapters.Requirements) []adapters.Finding {
	f := adapters.Finding{Subject: a.opts.Name}
	if _, err := exec.LookPath(a.opts.Argv[0]); err != nil && len(a.opts.Confinement.Wrapper) == 0 {
		fix := "install it on the gateway's PATH, or begin argv with its path"
		if a.program.Package != "" {
			fix = "install it with: npm install -g " + a.program.Package
		}
		f.Err = &adapters.PermanentError{Cause: a.opts.Argv[0] + " is not installed", Fix: fix}
		return []adapters.Finding{f}
	}
	f.Detail, f.Err = a.try(ctx)
	if _, hasFix := errors.AsType[*adapters.PermanentError](f.Err); f.Err != nil && !hasFix {
		fix := "check argv and env under ai.models." + a.opts.Name + "; list under read any folder that the program needs"
		if r, ok := errors.AsType[refusal](f.Err); ok && r.Code == authRequired {
			fix = "give ai.models." + a.opts.Name + " its key or token under env: its home is a private one"
		}
		f.Err = &adapters.PermanentError{Cause: a.opts.Mask.Text(f.Err.Error()), Fix: fix}
	}
	return []adapters.Finding{f}
}

func (a *Agent) try(ctx context.Context) (detail string, err error) {
	p, err := a.start(ctx, agents.CodingRun{Owner: agents.Owner{Agent: "doctor"}}, nil) // Before a prompt, nothing reaches the supervisor.
	if err != nil {
		return "", err
	}
	ctx, cancel := p.whileAlive(ctx)
	defer cancel()
	hello, err := p.initialize(ctx)
	if err == nil {
		_, _, err = p.openSession(ctx, hello.AgentCapabilities)
	}
	if detail = "its program"; hello.AgentInfo != nil {
		detail = hello.AgentInfo.Name + " " + hello.AgentInfo.Version
	}
	detail += " opened a session, " + a.opts.Confinement.Describe()
	if !hello.AgentCapabilities.McpCapabilities.Http {
		detail += "; it takes no MCP server, so it cannot use the team's tools"
	}
	return detail, p.stop(err)
}
