// Package script is a fake model that plays the script.yaml in each agent's folder.
//
// It keeps no state. A turn's progress is read from the request, so a turn resumes after a restart.
package script

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/greenroom/greenroom/agents"
)

// Options configure New.
type Options struct {
	// Dirs has the folder of each agent that the model answers for.
	Dirs map[agents.Name]string
	// Team, if set, lists the agents that a script may name.
	Team []agents.Name
}

// New reads every agent's script.yaml. The error has a line for each error, as "file:line: cause".
// An agent with no script says so in a fixed reply. The model reports no usage.
func New(opts Options) (agents.Model, error) {
	m := model{}
	var errs []error
	for _, agent := range slices.Sorted(maps.Keys(opts.Dirs)) {
		s, err := load(filepath.Join(opts.Dirs[agent], "script.yaml"), opts.Team)
		m[agent], errs = s, append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return m, nil
}

type model map[agents.Name]script

// script has the steps of a turn, by the kind of mail that opens it.
type script map[string][]step

// anyKind stands for the kinds of mail that a script does not name.
const anyKind = "default"

// withTools names the steps for any mail to an agent that is offered every tool that they call.
const withTools = "with_tools"

// step is one response: calls made side by side or, as a turn's last step, the reply.
type step struct {
	calls []call
	reply string
}

type call struct {
	tool      string
	arguments map[string]any
	// as is the name under which later steps use the result, if any.
	as string
}

func (s script) steps(kind string) []step {
	if steps, ok := s[kind]; ok {
		return steps
	}
	return s[anyKind]
}

// forTools returns the script to play with those tools.
func (s script) forTools(tools []agents.ToolSpec) script {
	steps, ok := s[withTools]
	if !ok {
		return s
	}
	for _, step := range steps {
		for _, c := range step.calls {
			if !slices.ContainsFunc(tools, func(t agents.ToolSpec) bool { return t.Name == c.tool }) {
				return s
			}
		}
	}
	return script{anyKind: steps}
}

func (m model) Complete(ctx context.Context, req agents.Request) (agents.Response, error) {
	if err := ctx.Err(); err != nil {
		return agents.Response{}, err
	}
	s, ok := m[req.Agent]
	if !ok {
		return agents.Response{}, fmt.Errorf("%s has no script", req.Agent)
	}
	s = s.forTools(req.Tools)
	t := replay(s, req.Messages)
	if t.kind == "" {
		return agents.Response{}, errors.New("the script model was given no mail to answer")
	}
	steps := s.steps(t.kind)
	if len(steps) == 0 {
		return agents.Response{}, fmt.Errorf("the script of %s has no steps for %s mail", req.Agent, t.kind)
	}

	if last := len(steps) - 1; t.played >= last || len(req.Tools) == 0 {
		return agents.Response{Text: t.values.fill(steps[last].reply)}, nil
	}
	var resp agents.Response
	for _, c := range steps[t.played].calls {
		arguments, err := t.values.arguments(c.arguments)
		if err != nil {
			return agents.Response{}, fmt.Errorf("the script's arguments for %s: %w", c.tool, err)
		}
		resp.ToolCalls = append(resp.ToolCalls, agents.ToolCall{Name: c.tool, Arguments: arguments})
	}
	return resp, nil
}

// turn is the script's position in a transcript.
type turn struct {
	kind   string
	played int
	values values
}

// replay reads earlier turns too, so that a result can use the name of the delegation that caused it.
func replay(s script, messages []agents.Message) turn {
	t := turn{values: values{}}
	type origin struct{ tool, as string }
	origins := map[string]origin{} // by call id
	for _, m := range messages {
		switch {
		case m.Role == agents.RoleUser && m.Mail != nil:
			t.kind, t.played = m.Mail.Kind, 0
			t.values.setMail(m.Mail)
			for _, step := range s.steps(t.kind) {
				for _, c := range step.calls {
					delete(t.values, c.as) // An earlier turn's result must not be taken for this one's.
				}
			}
		case m.Role == agents.RoleAssistant:
			steps := s.steps(t.kind)
			for i, made := range m.ToolCalls {
				o := origin{tool: made.Name}
				if t.played < len(steps) && i < len(steps[t.played].calls) {
					o.as = steps[t.played].calls[i].as
				}
				origins[made.ID] = o
			}
			t.played++
		case m.Role == agents.RoleTool:
			o := origins[m.CallID]
			t.values.setResult(o.as, readResult(o.tool, m))
		}
	}
	return t
}
