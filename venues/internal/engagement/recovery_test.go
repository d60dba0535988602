package engagement_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

func TestAnInterruptedModelCallIsPaidForAndMadeAgain(t *testing.T) {
	for name, interrupt := range map[string]func(*scenario.Play) scenario.Step{
		"by a crash":    func(p *scenario.Play) scenario.Step { return p.Crash(time.Hour) },
		"by a shutdown": func(p *scenario.Play) scenario.Step { return p.Fails(planner, event.Interrupted, "") },
	} {
		t.Run(name, func(t *testing.T) {
			p := begin(t)
			cutOff := callInFlight(p, planner)
			equal(t, "failure", scenario.One[event.ModelFailed](t, interrupt(p).Added).Failure, event.Interrupted)
			p.Replies(planner, "Done.")
			succeeded(t, p)
			equal(t, "spent", p.Spent, ledger.Amount{ModelCalls: 2, Tokens: cutOff.InputTokens + 250})
		})
	}
}

func TestOnlyAToolThatReadsIsRunAgain(t *testing.T) {
	p := beginAsked(t)
	p.Calls(builder, readFile("a"), runTests)
	equal(t, "run again", scenario.One[event.ToolStarted](t, p.Crash(time.Minute).Added).Tool, scenario.ReadFile)
	p.Reports(builder, engagement.Report{})

	step := p.Crash(time.Minute)
	none[event.ToolStarted](t, step.Added)
	says(t, resultFor(t, builder, step).Text, "outcome is unknown")
	equal(t, "side effects", p.Spent.SideEffects, 1)
}

func TestAnApprovalSurvivesARestart(t *testing.T) {
	p := beginAsked(t)
	p.Calls(builder, writeFile("a"))
	unchanged(t, p.Crash(time.Hour))
	scenario.One[event.ToolStarted](t, p.Approve(scenario.Ada).Added)
}

func TestADelegationFinishesAfterARestart(t *testing.T) {
	p := beginDelegated(t)
	p.Crash(time.Hour)
	atWork(t, p, builder)
	p.Replies(builder, "Built.")
	p.Replies(planner, "It is built.")
	succeeded(t, p)
}

func TestLateAndMisplacedResultsAreDiscarded(t *testing.T) {
	p := begin(t)
	finished := p.Attempt(planner)
	p.Calls(planner, delegate(builder, "Build it"))
	interrupted := p.Attempt(builder)
	p.Crash(0)
	p.Calls(builder, runTests)
	for _, attempt := range []event.AttemptID{0, finished, interrupted, 99} {
		equal(t, "in flight", p.InFlight(attempt), false)
		unchanged(t, p.Do(engagement.Respond{Attempt: attempt, Text: "Late."}))
		unchanged(t, p.Do(engagement.Fail{Attempt: attempt, Failure: event.ProviderError}))
		unchanged(t, p.Do(engagement.Report{Attempt: attempt}))
	}
	unchanged(t, p.Reports(planner, engagement.Report{}))
	unchanged(t, p.Replies(builder, "Not a tool's result."))
	unchanged(t, p.Fails(builder, event.ProviderError, ""))
	unchanged(t, p.Do(engagement.Start{Agent: planner}))
	unchanged(t, p.Do(engagement.Start{Agent: reviewer}))
}

func TestReplayNamesTheDamage(t *testing.T) {
	journal := beginAsked(t).Journal
	for want, damaged := range map[string][]event.Record{
		"event 3 is missing":      slices.Concat(journal[:2], journal[3:]),
		"before its request":      journal[:1],
		"event 3 does not follow": slices.Concat(journal[:2], []event.Record{{Seq: 3, Event: event.Settled{Mail: 7}}}),
	} {
		_, err := engagement.Replay("id", damaged)
		says(t, fmt.Sprint(err), want)
	}
}
