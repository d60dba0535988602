// Package scenario plays engagements through the real core, for tests. The test acts as the
// models, the tools, the people and the clock:
//
//	p := scenario.New(t)
//	p.Open("Plan a login page")
//	p.Calls(scenario.Planner, scenario.Ask(scenario.Builder, "How long?"))
//	p.Wait(time.Second)
//	p.Replies(scenario.Builder, "Two days.")
//	step := p.Replies(scenario.Planner, "It takes two days.")
//	closed := scenario.One[event.Closed](t, step.Added)
package scenario

import (
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// T is the part of a test that a Play needs.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Play is one engagement. Its fields may be changed between steps.
type Play struct {
	// State is the latest. Those of earlier steps stay as they were.
	*engagement.State
	Policy engagement.Policy
	// Setting is the event that Open begins with.
	Setting event.Opened
	Now     time.Time
	// Usage is what Calls and Replies cost.
	Usage event.Usage
	// All leaves pending work for the test to start. Otherwise it starts at once, as in a gateway.
	All bool
	// Steps has one step for each command that added events, as a gateway would commit them.
	Steps []Step

	t T
}

// Step is a move from one state to the next.
type Step struct {
	Before, After *engagement.State
	Added         []event.Record
}

// New returns a Play in which Ada asks the planner of Team, in a visible sandbox venue.
func New(t T) *Play {
	return &Play{
		State:  engagement.New("0a1b2c3d4e5f60718293a4b5c6d7e8f9"),
		Policy: Team(),
		Setting: event.Opened{
			Venue: "product-room", Principal: Ada, Lead: Planner, Rule: "entry",
			Origin:     event.Origin{Location: adapters.Location{Platform: "sandbox", Scene: "product-room"}, Request: "1"},
			Visibility: event.Visible, Entry: Planner,
			Endpoints: map[agents.Name]string{Planner: "planner-bot", Builder: "builder-bot", Reviewer: "reviewer-bot"},
		},
		Now:   time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC),
		Usage: event.Usage{Input: 200, Output: 50},
		t:     t,
	}
}

// Do decides any command, and starts the work that it makes ready. The step spans both.
func (p *Play) Do(c engagement.Command) Step {
	before := p.State
	p.decide(c)
	for !p.All && len(p.Pending()) > 0 {
		if work := p.Pending()[0]; !p.decide(engagement.Start(work)) {
			p.t.Fatalf("%+v is pending, but does not start", work)
		}
	}
	return p.since(before)
}

func (p *Play) decide(c engagement.Command) (added bool) {
	before := p.State
	p.State = engagement.Decide(before, p.Policy, p.Now, c)
	step := p.since(before)
	if len(step.Added) > 0 {
		p.Steps = append(p.Steps, step)
	}
	return len(step.Added) > 0
}

func (p *Play) since(before *engagement.State) Step {
	return Step{Before: before, After: p.State, Added: p.Journal[len(before.Journal):]}
}

// Attempt returns the model call, tool run or outside work that the agent has in flight.
func (p *Play) Attempt(agent agents.Name) event.AttemptID {
	p.t.Helper()
	if member := p.Member(agent); member != nil && member.Turn != nil {
		if call := member.Turn.ModelCall; call != nil {
			return call.Attempt
		}
		if call := member.Turn.RunningCall(); call != nil {
			return call.Run.Attempt
		}
		if run := member.Turn.Outside.Run; run != nil {
			return run.Attempt
		}
	}
	p.t.Fatalf("%s has no call in flight, after:\n%s", agent, Describe(p.Journal))
	return 0
}
