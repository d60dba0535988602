package timeline

import (
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

func TestWorkInOtherProcessesIsShownAtItsCost(t *testing.T) {
	p := scenario.New(t)
	p.Policy.Agents[scenario.Builder].Remote = true
	p.Setting.Assignment = &event.Assignment{Repo: "acme/shop", Number: 7}
	expect := func(parts ...string) {
		t.Helper()
		graph := show(t, Graph, Subject{State: p.State}, Style{})
		for _, part := range parts {
			if !strings.Contains(graph, part) || strings.Contains(graph, "loses a model call") {
				t.Errorf("want %q, and no lost call, in:\n%s", part, graph)
			}
		}
	}

	p.Open("Triage this")
	p.Calls(scenario.Planner, scenario.Ask(scenario.Builder, "Is it a bug?"), scenario.Ask(scenario.Reviewer, "Is it urgent?"))
	p.Do(engagement.Fail{Attempt: p.Attempt(scenario.Reviewer), Failure: event.ProviderError, Error: "no", Usage: event.Usage{Input: 7000}})
	p.Crash(time.Minute)
	expect("builder is working remotely", "reviewer fails · 0s · 1 model call, 7,000 tokens")

	p.Do(engagement.Return{Attempt: p.Attempt(scenario.Builder), State: agents.TaskAnswered, Text: "Yes.", Spent: &agents.Budget{ModelCalls: 3, Tokens: 900}})
	p.Calls(scenario.Planner, scenario.Call(engagement.ToolResolveIssue, scenario.Args{"status": "accepted", "issue": "ready", "nextStep": "Fix it."}))
	expect("model calls, 900 tokens, remote", "planner marks the issue ready for someone else, with status accepted", "> Fix it.")
}
