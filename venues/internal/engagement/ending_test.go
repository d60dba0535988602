package engagement_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

func TestSilence(t *testing.T) {
	for _, silence := range []string{"NO_REPLY", " **no_reply**.\n"} {
		p := begin(t)
		p.Calls(planner, lookUp)
		p.Replies(planner, silence)
		ended(t, p, event.NoOp, event.CauseSilence)
		equal(t, "result", p.Root().Result.Text, "")
	}

	p := begin(t)
	p.Replies(planner, "NO_REPLY is what I would say.")
	succeeded(t, p)

	p = begin(t)
	p.Calls(planner, scenario.BoardWrite("k", event.Note, "c"))
	p.Replies(planner, engagement.Silence)
	succeeded(t, p)
}

func TestAFailureStandsUntilLaterMailToThatAgentIsAnswered(t *testing.T) {
	for name, tt := range map[string]struct {
		failure func(*scenario.Play)
		outcome event.Outcome
		cause   event.Cause
		agent   agents.Name
	}{
		"a failure": {func(p *scenario.Play) {
			p.Calls(planner, ask(builder, "Go"))
			p.Fails(builder, event.ProviderError, "down")
		}, event.Blocked, event.CauseError, builder},
		"a spent budget": {func(p *scenario.Play) {
			p.Calls(planner, ask(builder, "Go"))
			p.Fails(builder, event.OutOfTime, "")
		}, event.Exhausted, event.CauseBudget, builder},
		"an unfunded grant": {func(p *scenario.Play) {
			p.Calls(planner, delegateWith("budget", scenario.Args{"tokens": 1}))
		}, event.Exhausted, event.CauseBudget, planner},
		"an unfunded side effect": {func(p *scenario.Play) {
			p.Terms(builder).Budget.SideEffects = 0
			p.Calls(planner, ask(builder, "Go"))
			p.Calls(builder, runTests)
			p.Replies(builder, "I could not.")
		}, event.Exhausted, event.CauseBudget, builder},
	} {
		play := func(t *testing.T, askNext agents.Name) *scenario.Play {
			p := begin(t)
			tt.failure(p)
			p.Calls(planner, ask(askNext, "Try this"))
			p.Replies(askNext, "Done.")
			p.Replies(planner, "All went well!")
			return p
		}
		t.Run(name, func(t *testing.T) {
			p := play(t, reviewer)
			ended(t, p, tt.outcome, tt.cause, "builder")
			equal(t, "agent concerned", p.Ending.Agent, tt.agent)
			if p = play(t, builder); name == "an unfunded side effect" { // An answer does not run the tests.
				ended(t, p, event.Blocked, event.CauseNotDone)
			} else {
				succeeded(t, p)
			}
		})
	}
}

func TestWhatMakesUpForFailingAPerson(t *testing.T) {
	fail := func(p *scenario.Play) { p.Fails(planner, event.ProviderError, "down") }
	blocked := func(t *testing.T, p *scenario.Play) {
		t.Helper()
		ended(t, p, event.Blocked, event.CauseError, "planner failed: down")
	}
	t.Run("an answer to their next message", func(t *testing.T) {
		p := begin(t)
		p.Say("Hello?")
		fail(p)
		p.Replies(planner, "Here is the plan.")
		succeeded(t, p)
	})
	t.Run("not silence", func(t *testing.T) {
		p := begin(t)
		p.Say("Thanks")
		fail(p)
		p.Replies(planner, engagement.Silence)
		blocked(t, p)
	})
	t.Run("not an answer to an agent", func(t *testing.T) {
		p := beginAsked(t)
		p.Calls(builder, tell(planner, "By the way"))
		p.Replies(builder, "Two days.")
		fail(p)
		p.Replies(planner, "Noted.")
		blocked(t, p)
	})
	t.Run("not an answer from before the failure", func(t *testing.T) {
		p := beginDelegated(t)
		p.Say("How is it going?")
		p.Replies(planner, "Well.")
		p.Replies(builder, "Built.")
		fail(p)
		blocked(t, p)
	})
}

func TestACommandsLastRunDecides(t *testing.T) {
	play := func(exitCodes ...int) *scenario.Play {
		p := beginAsked(t)
		for _, code := range exitCodes {
			p.Calls(builder, runTests)
			p.Reports(builder, scenario.Exited(code))
		}
		last := fmt.Sprintf(`"checks":["run_tests exited %d (L1)"]`, exitCodes[len(exitCodes)-1])
		says(t, resultFor(t, planner, p.Replies(builder, "All tests pass.")).Text, last)
		p.Replies(planner, "All tests pass.")
		return p
	}
	p := play(0, 2)
	ended(t, p, event.Blocked, event.CauseFailingCheck, "run_tests", "exit code 2")
	equal(t, "agent concerned", p.Ending.Agent, builder)

	p = play(2, 0)
	succeeded(t, p)
	equal(t, "checks", p.Ending.Checks, []event.Check{{Tool: scenario.RunTests, Evidence: "L1"}})
}

func TestEvidenceComesOnlyFromWhatRanBelow(t *testing.T) {
	p := begin(t)
	p.Calls(planner, ask(builder, "Test it"), ask(reviewer, "Test it"))
	p.Calls(builder, runTests)
	p.Reports(builder, scenario.Exited(0))
	p.Replies(reviewer, "run_tests exited 0 (L1)")
	equal(t, "checks", p.MailByID(3).Result.Checks, nil)
}

func TestADayWithoutAnAnswer(t *testing.T) {
	for outcome, call := range map[event.Outcome]event.ToolCall{
		event.Blocked:          scenario.Escalate("Which colour?"),
		event.Stalled:          ask(reviewer, "And you?"),
		event.ApprovalRequired: writeFile("a"),
	} {
		p := beginAsked(t, func(p *scenario.Play) { p.Policy.Limits.MaxDepth = 1 })
		p.Calls(builder, call)
		p.Wait(24 * time.Hour)
		ended(t, p, outcome, event.CauseUnanswered, "24 hours")
		equal(t, "agent concerned", p.Ending.Agent, builder)
		equal(t, "open questions", len(p.Questions), 0)
	}
}

func TestStopIsImmediateAndFinal(t *testing.T) {
	p := begin(t)
	p.Calls(planner, delegate(builder, "Build"), tell(builder, "Queued"), tell(reviewer, "Review"))
	p.Calls(builder, runTests)
	p.Calls(reviewer, scenario.Escalate("Which colour?"))
	thinking, running := p.Attempt(planner), p.Attempt(builder)

	p.Stop()
	ended(t, p, event.Blocked, event.CauseStopped, "Ada")
	equal(t, "in flight", p.InFlight(thinking) || p.InFlight(running), false)
	equal(t, "held", p.Root().Account.Held, ledger.Amount{})
	unchanged(t, p.Do(engagement.Respond{Attempt: thinking, Text: "Late."}))
	unchanged(t, p.Say("Hello?"))
	unchanged(t, p.Stop())
}

func TestARemovedVenueBlocks(t *testing.T) {
	p := beginAsked(t)
	p.Policy = engagement.Policy{}
	p.Do(engagement.Abandon{})
	ended(t, p, event.Blocked, event.CauseVenueRemoved, "venue")
}
