package engagement_test

import (
	"testing"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

func TestAFailureUnderATellCountsOnlyIfTheLeadGaveNoAnswer(t *testing.T) {
	for name, tt := range map[string]struct {
		failure func(*scenario.Play)
		outcome event.Outcome
		cause   event.Cause
	}{
		"no calls left": {func(p *scenario.Play) {
			for !callInFlight(p, builder).Last {
				p.Calls(builder, lookUp)
			}
			p.Replies(builder, "Noted.")
		}, event.Exhausted, event.CauseBudget},
		"no time left": {func(p *scenario.Play) { p.Fails(builder, event.OutOfTime, "") }, event.Exhausted, event.CauseBudget},
		"the output limit": {func(p *scenario.Play) {
			p.Do(engagement.Respond{Attempt: p.Attempt(builder), Text: "Not", Truncated: true})
		}, event.Exhausted, event.CauseBudget},
		"a failure": {func(p *scenario.Play) { p.Fails(builder, event.ProviderError, "down") }, event.Blocked, event.CauseError},
		"an ask below runs out": {func(p *scenario.Play) {
			p.Calls(builder, ask(reviewer, "Seen this?"))
			p.Fails(reviewer, event.OutOfTime, "")
			p.Replies(builder, "Noted.")
		}, event.Exhausted, event.CauseBudget},
		"an unfunded side effect": {func(p *scenario.Play) {
			p.Calls(builder, runTests)
			p.Replies(builder, "I could not.")
		}, event.Exhausted, event.CauseBudget},
	} {
		play := func(t *testing.T, answer string) *scenario.Play {
			p := begin(t, func(p *scenario.Play) { p.Terms(builder).Budget.SideEffects = 0 })
			p.Calls(planner, tell(builder, "We ship on Friday"))
			tt.failure(p)
			p.Replies(planner, answer)
			return p
		}
		t.Run(name, func(t *testing.T) {
			succeeded(t, play(t, "We ship on Friday."))
			ended(t, play(t, engagement.Silence), tt.outcome, tt.cause)
		})
	}
}

func TestATellThatCannotBePaidForExhaustsNothing(t *testing.T) {
	p := begin(t, func(p *scenario.Play) { p.Terms(builder).Budget.Tokens = 1 })
	scenario.One[event.Refused](t, p.Calls(planner, tell(builder, "We ship on Friday")).Added)
	p.Replies(planner, "We ship on Friday.")
	succeeded(t, p)
}

func TestAFailingCommandUnderATellStillBlocks(t *testing.T) {
	p := begin(t)
	p.Calls(planner, tell(builder, "I changed the parser"))
	p.Calls(builder, runTests)
	p.Reports(builder, scenario.Exited(1))
	p.Replies(builder, "Noted.")
	p.Replies(planner, "Done.")
	ended(t, p, event.Blocked, event.CauseFailingCheck, "run_tests")
}
