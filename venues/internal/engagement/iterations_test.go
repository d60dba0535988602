package engagement_test

import (
	"testing"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

func maxIterations(agent agents.Name, n int) func(*scenario.Play) {
	return func(p *scenario.Play) { p.Policy.Agents[agent].MaxIterations = n }
}

func TestMaxIterationsBoundsATurn(t *testing.T) {
	p := beginAsked(t, maxIterations(builder, 3))
	for range 2 {
		equal(t, "is the last call", callInFlight(p, builder).Last, false)
		p.Calls(builder, lookUp)
	}
	equal(t, "is the last call", callInFlight(p, builder).Last, true)
	says(t, resultFor(t, planner, p.Replies(builder, "Half.")).Text, `"status":"exhausted","reply":"Half."`)
	p.Replies(planner, "Half of it.")
	ended(t, p, event.Exhausted, event.CauseBudget, "builder", "max_iterations in its agent.json")
}

func TestEachTurnHasItsOwnIterations(t *testing.T) {
	p := begin(t, maxIterations(builder, 3))
	for _, question := range []string{"One?", "Two?", "Three?"} {
		p.Calls(planner, ask(builder, question))
		p.Calls(builder, lookUp)
		says(t, resultFor(t, planner, p.Replies(builder, "Yes.")).Text, `"status":"answered"`)
	}
	p.Replies(planner, "Yes to all.")
	succeeded(t, p)
}

func TestACallThatIsMadeAgainIsOneIteration(t *testing.T) {
	p := begin(t, maxIterations(planner, 2))
	p.Fails(planner, event.Interrupted, "")
	p.Fails(planner, event.Overflow, "")
	equal(t, "is the last call", callInFlight(p, planner).Last, false)
}

func TestOneIteration(t *testing.T) {
	p := begin(t, maxIterations(planner, 1))
	p.Replies(planner, "Hello.")
	succeeded(t, p)

	for _, response := range []engagement.Respond{{}, {Calls: []event.ToolCall{lookUp}}} {
		p = begin(t, maxIterations(planner, 1))
		response.Attempt = p.Attempt(planner)
		p.Do(response)
		ended(t, p, event.Exhausted, event.CauseBudget, "max_iterations")
		equal(t, "model calls", p.Spent.ModelCalls, 1)
	}
}
