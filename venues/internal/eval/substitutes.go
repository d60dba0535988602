package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
)

// Gate holds model calls back while it is closed. Its zero value is open.
type Gate struct {
	mu sync.Mutex
	// opened is nil while it is open.
	opened chan struct{}
}

// Close holds the calls that begin from now on.
func (g *Gate) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.opened == nil {
		g.opened = make(chan struct{})
	}
}

// Open lets them go on.
func (g *Gate) Open() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.opened != nil {
		close(g.opened)
		g.opened = nil
	}
}

// Before returns a model whose calls pass the gate.
func (g *Gate) Before(model agents.Model) agents.Model { return gatedModel{g, model} }

type gatedModel struct {
	gate  *Gate
	model agents.Model
}

func (m gatedModel) Complete(ctx context.Context, req agents.Request) (agents.Response, error) {
	m.gate.mu.Lock()
	opened := m.gate.opened
	m.gate.mu.Unlock()
	if opened != nil {
		select {
		case <-opened:
		case <-ctx.Done():
			return agents.Response{Billed: agents.BilledNothing}, ctx.Err()
		}
	}
	return m.model.Complete(ctx, req)
}

// Tools returns a case's tools. Those that it supplies a result for give that, and the withheld ones fail.
func Tools(c config.Case, safe []agents.Tool, withheld []agents.ToolSpec, commands map[string]config.Command) (tools agents.Tools) {
	left := maps.Clone(c.Tools)
	substitute := func(spec agents.ToolSpec) agents.Tool {
		spec.Previews = false
		s := suppliedTool{spec: spec, evidence: commands[spec.Name].Evidence}
		s.CaseTool, s.supplied = c.Tools[spec.Name]
		delete(left, spec.Name)
		return s
	}
	for _, tool := range safe {
		if _, supplied := c.Tools[tool.Spec().Name]; supplied {
			tool = substitute(tool.Spec())
		}
		tools = append(tools, tool)
	}
	for _, spec := range withheld {
		tools = append(tools, substitute(spec))
	}
	for _, name := range slices.Sorted(maps.Keys(left)) {
		tools = append(tools, substitute(agents.ToolSpec{
			Name: name, Description: cmp.Or(c.Tools[name].Description, name), SideEffect: c.Tools[name].Approval,
			Parameters: json.RawMessage(`{"type":"object","properties":{},"additionalProperties":true}`),
		}))
	}
	return tools
}

// WithoutApproval lets the named tools run at once, as they do in a working copy.
func WithoutApproval(tools agents.Tools, names []string) agents.Tools {
	for i, tool := range tools {
		if slices.Contains(names, tool.Spec().Name) {
			tools[i] = approvedTool{tool}
		}
	}
	return tools
}

type approvedTool struct{ agents.Tool }

func (t approvedTool) Spec() agents.ToolSpec {
	spec := t.Tool.Spec()
	spec.SkipApproval = true
	return spec
}

type suppliedTool struct {
	config.CaseTool
	supplied bool
	spec     agents.ToolSpec
	// evidence is set for a command.
	evidence string
}

func (t suppliedTool) Spec() agents.ToolSpec { return t.spec }

func (t suppliedTool) Run(context.Context, agents.Invocation) (agents.Result, error) {
	if !t.supplied {
		return agents.Result{}, notSupplied(t.spec.Name)
	}
	result := agents.Result{Text: t.Result, Usage: new(agents.Usage)}
	if t.evidence != "" {
		result.Check = &agents.Check{Evidence: t.evidence, ExitCode: t.ExitCode}
	}
	return result, nil
}

func notSupplied(name string) error {
	return fmt.Errorf("%s did not run, because it reaches outside and the case supplies no result for it", name)
}

// Remote stands in for an agent in another process, and answers at once with what the case supplies.
type Remote struct {
	Name agents.Name
	Case config.Case
}

// Card implements agents.Remote.
func (r Remote) Card() agents.Card {
	return agents.Card{Name: string(r.Name), Description: r.Case.Tools[string(r.Name)].Description}
}

// Send implements agents.Remote.
func (r Remote) Send(ctx context.Context, _ agents.RemoteMessage) (agents.Task, error) {
	return r.Await(ctx, "")
}

// Await implements agents.Remote.
func (r Remote) Await(context.Context, string) (agents.Task, error) {
	if answer, supplied := r.Case.Tools[string(r.Name)]; supplied {
		return agents.Task{State: agents.TaskAnswered, Text: answer.Result}, nil
	}
	return agents.Task{}, notSupplied(string(r.Name))
}

// Cancel implements agents.Remote.
func (Remote) Cancel(context.Context, string) error { return nil }

// CodingAgent stands in for every coding agent, as Remote does for its own.
type CodingAgent struct{ Case config.Case }

// Run implements agents.CodingAgent.
func (c CodingAgent) Run(ctx context.Context, run agents.CodingRun, _ agents.Supervisor) (agents.CodingResult, error) {
	task, err := Remote{Name: run.Agent, Case: c.Case}.Await(ctx, "")
	return agents.CodingResult{Text: task.Text}, err
}
