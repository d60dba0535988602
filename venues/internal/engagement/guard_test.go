package engagement_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/guard"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

func TestReceiversOutOfReach(t *testing.T) {
	for _, send := range []func(agents.Name, string) event.ToolCall{ask, delegate, tell} {
		p := begin(t, func(p *scenario.Play) {
			p.Terms(planner).Contacts = []agents.Name{reviewer}
			p.Terms(reviewer).AcceptsFrom = []agents.Name{agents.Human}
		})
		refused(t, p.Calls(planner, send("nobody", "Hi")), guard.UnknownAgent, "agents tool")
		refused(t, p.Calls(planner, send(agents.Human, "Hi")), guard.UnknownAgent)
		refused(t, p.Calls(planner, send(builder, "Hi")), guard.ContactNotAllowed)
		refused(t, p.Calls(planner, send(reviewer, "Hi")), guard.NotAccepted)
	}
}

func TestOnlyItsOwnerFollowsUpOrCancelsMail(t *testing.T) {
	p := begin(t)
	p.Calls(planner, delegate(builder, "m2"), tell(builder, "m3"), ask(reviewer, "m4"))
	p.Replies(reviewer, "Yes.")
	for _, call := range []event.ToolCall{scenario.FollowUp(2, "And?"), scenario.Cancel(2)} {
		refused(t, p.Calls(builder, call), guard.NotOwner, "your own")
	}
	for _, call := range []event.ToolCall{
		scenario.FollowUp(1, "a person's"), scenario.FollowUp(3, "a tell"), scenario.Cancel(4), scenario.Cancel(0), scenario.Cancel(5),
	} {
		refused(t, p.Calls(planner, call), guard.NotOwner)
	}
}

func TestWaitCycles(t *testing.T) {
	cycle := func(t *testing.T, step scenario.Step) {
		t.Helper()
		refused(t, step, guard.WaitCycle, "in your reply")
	}
	t.Run("back to the asker", func(t *testing.T) {
		p := beginAsked(t)
		cycle(t, p.Calls(builder, ask(planner, "Why?")))
		cycle(t, p.Calls(builder, delegate(planner, "You do it")))
		none[event.Refused](t, p.Calls(builder, tell(planner, "For later")).Added)
	})
	t.Run("round three agents", func(t *testing.T) {
		p := beginAsked(t)
		p.Calls(builder, ask(reviewer, "And you?"))
		cycle(t, p.Calls(reviewer, ask(planner, "And you?")))
	})
	t.Run("through a delegation below an ask", func(t *testing.T) {
		p := beginAsked(t)
		p.Calls(builder, delegate(reviewer, "Check it"))
		p.Replies(builder, "Checking.")
		cycle(t, p.Calls(reviewer, ask(planner, "Check what?")))
	})
	t.Run("between two branches", func(t *testing.T) {
		p := begin(t)
		p.Calls(planner, delegate(builder, "Build"), delegate(reviewer, "Review"))
		p.Calls(builder, ask(reviewer, "Ready?"))
		cycle(t, p.Calls(reviewer, ask(builder, "Ready?")))
	})
	t.Run("to oneself", func(t *testing.T) {
		p := begin(t, func(p *scenario.Play) { p.Terms(planner).Contacts = []agents.Name{planner} })
		cycle(t, p.Calls(planner, ask(planner, "Well?")))
	})
	t.Run("but a delegate may ask its sender", func(t *testing.T) {
		p := beginDelegated(t)
		p.Calls(builder, ask(planner, "Which colour?"))
		says(t, resultFor(t, builder, p.Replies(planner, "Blue.")).Text, "Blue.")
	})
}

func tripped(t *testing.T, step scenario.Step, rule guard.Rule) {
	t.Helper()
	equal(t, "rule refused", scenario.One[event.Refused](t, step.Added).Rule, rule)
	equal(t, "rule asking", step.After.Asking().Rule, rule)
	none[event.MailSent](t, step.Added)
	none[event.ToolAnswered](t, step.Added)
}

func TestLoopRulesFreezeUntilAnAnswerResetsTheCounts(t *testing.T) {
	for rule, limit := range map[guard.Rule]func(*guard.Limits){
		guard.Fanout:         func(l *guard.Limits) { l.MaxFanout = 2 },
		guard.PairRoundTrips: func(l *guard.Limits) { l.MaxPairRoundTrips = 2 },
		guard.Duplicate:      func(l *guard.Limits) { l.MaxDuplicates = 2 },
	} {
		t.Run(string(rule), func(t *testing.T) {
			p := begin(t, func(p *scenario.Play) {
				p.Policy.Limits.MaxDuplicates = 9
				limit(&p.Policy.Limits)
			})
			for range 2 {
				for _, text := range []string{"Again?", " AGAIN? "} {
					p.Calls(planner, ask(builder, text))
					p.Replies(builder, "Yes.")
				}
				tripped(t, p.Calls(planner, ask(builder, "Again?")), rule)
				says(t, resultFor(t, planner, p.Answer("Carry on")).Text, string(rule), "not sent", "Ada answered: Carry on")
			}
		})
	}
}

func TestDepth(t *testing.T) {
	p := beginAsked(t, func(p *scenario.Play) { p.Policy.Limits.MaxDepth = 1 })
	tripped(t, p.Calls(builder, ask(reviewer, "And you?")), guard.Depth)
	p.Answer("Carry on")
	p.Calls(builder, ask(reviewer, "And you?"))
	tripped(t, p.Calls(reviewer, tell(planner, "And you?")), guard.Depth)
}

func TestWhatTheLoopRulesCount(t *testing.T) {
	t.Run("fanout, every agent's mail", func(t *testing.T) {
		p := beginAsked(t, func(p *scenario.Play) { p.Policy.Limits.MaxFanout = 1 })
		tripped(t, p.Calls(builder, tell(reviewer, "Hi")), guard.Fanout)
	})
	t.Run("round trips, both directions of one pair", func(t *testing.T) {
		p := beginAsked(t, func(p *scenario.Play) { p.Policy.Limits.MaxPairRoundTrips = 1 })
		none[event.Refused](t, p.Calls(builder, tell(reviewer, "Hi")).Added)
		tripped(t, p.Calls(builder, tell(planner, "Hi")), guard.PairRoundTrips)
	})
	t.Run("only mail since a person's", func(t *testing.T) {
		p := beginAsked(t, func(p *scenario.Play) { p.Policy.Limits.MaxFanout = 1 })
		p.Say("Keep going")
		none[event.Refused](t, p.Calls(builder, tell(reviewer, "Hi")).Added)
	})
	t.Run("across an approval", func(t *testing.T) {
		p := beginAsked(t, func(p *scenario.Play) { p.Policy.Limits.MaxFanout = 1 })
		p.Calls(builder, writeFile("a"))
		p.Approve(scenario.Ada)
		p.Reports(builder, engagement.Report{})
		tripped(t, p.Calls(builder, tell(reviewer, "Hi")), guard.Fanout)
	})
}

func TestASecondLoopTripWaitsForTheOpenQuestion(t *testing.T) {
	p := beginAsked(t, func(p *scenario.Play) { p.Policy.Limits.MaxFanout = 1 })
	tripped(t, p.Calls(builder, ask(reviewer, "first"), ask(reviewer, "second")), guard.Fanout)
	equal(t, "sent after the answer", scenario.One[event.MailSent](t, p.Answer("Carry on").Added).Text, "second")
}

func TestAgentsThatAlwaysAnswerEachOtherEndUnaided(t *testing.T) {
	for name, tt := range map[string]struct {
		setUp func(*scenario.Play)
		want  event.Outcome
	}{
		"by the guard": {func(p *scenario.Play) { p.Policy.Limits.MaxDepth = 2 }, event.Stalled},
		"by the budget": {func(p *scenario.Play) {
			p.Policy.Limits = guard.Limits{MaxDepth: 999, MaxFanout: 999, MaxPairRoundTrips: 999, MaxDuplicates: 999}
		}, event.Exhausted},
	} {
		t.Run(name, func(t *testing.T) {
			p := begin(t, tt.setUp)
			other := map[agents.Name]agents.Name{planner: builder, builder: planner}
			for busy := busyAgents(p.State); len(busy) > 0 && p.Spent.ModelCalls <= 32; busy = busyAgents(p.State) {
				p.Calls(busy[0], tell(other[busy[0]], fmt.Sprint("No, you ", len(p.Journal))))
			}
			p.Wait(24 * time.Hour)
			equal(t, "outcome", scenario.One[event.Closed](t, p.Journal).Outcome, tt.want)
			equal(t, "within budget", p.Spent.ModelCalls <= 32, true)
		})
	}
}
