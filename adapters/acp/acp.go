// Package acp runs a coding agent, such as Claude Code, over the Agent Client Protocol.
//
// Each run is one confined process, and one loopback server that lasts as long: that passes the
// agent's model calls on, and offers it the team's tools over MCP.
package acp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/adapters/mask"
	"github.com/greenroom/greenroom/agents"
)

// Options configure a coding agent.
type Options struct {
	// Name is its entry in ai.models.
	Name string
	Argv []string
	// Dir is where an argument that names a file is looked for.
	Dir string
	// Env is added last, so it wins over what a known program is given.
	Env         map[string]string
	Confinement confine.Policy
	// LimitsOf, if set, gives the limits of an owner's runs.
	LimitsOf func(agents.Owner) confine.Limits
	// Via is nil if the program makes its model calls itself.
	Via *Upstream
	// IdleTimeout bounds the time in which the program prints nothing, and waits for nothing of ours.
	IdleTimeout time.Duration
	Mask        *mask.Masker
	Logger      *slog.Logger
}

// Agent is an agents.RelayedAgent.
type Agent struct {
	opts    Options
	program Program
}

// New returns the agent. It starts nothing.
func New(o Options) (*Agent, error) {
	a := &Agent{opts: o, program: programOf(o.Argv)}
	if o.Via != nil && a.program.refuses != nil {
		if why := a.program.refuses(o.Via.API); why != "" {
			return nil, fmt.Errorf("%s %s", a.program.Title, why)
		}
	}
	return a, nil
}

// Run is that of agents.CodingAgent.
func (a *Agent) Run(ctx context.Context, run agents.CodingRun, s agents.Supervisor) (agents.CodingResult, error) {
	p, err := a.start(ctx, run, s)
	if err != nil {
		return agents.CodingResult{}, err
	}
	truncated, err := p.converse(ctx)
	if err = p.stop(err); err != nil && !errors.Is(err, context.Canceled) && p.exit.Output != "" {
		a.opts.Logger.Warn("a coding agent failed", "model", a.opts.Name, "engagement", run.Engagement, "output", a.opts.Mask.Text(p.exit.Output))
	}
	return agents.CodingResult{Text: p.client.said(), Truncated: truncated}, err
}
