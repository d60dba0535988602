package engagement_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/guard"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

func TestEachMessageAndAnswerRaisesTheRootGrant(t *testing.T) {
	full := ledger.Amount{ModelCalls: 32, Tokens: 200_000, SideEffects: 16}
	p := begin(t)
	equal(t, "first grant", scenario.One[event.Granted](t, p.Journal), event.Granted{Amount: full, Wall: 600_000})

	p.Wait(time.Second)
	p.Calls(planner, scenario.Escalate("Which colour?"))
	equal(t, "grant of an answer", scenario.One[event.Granted](t, p.Answer("Blue").Added),
		event.Granted{Amount: ledger.Amount{ModelCalls: 1, Tokens: 250}, Wall: 1000})

	scenario.One[event.Granted](t, p.Say("And quickly").Added)
	equal(t, "left", p.Root().Account.Left(), full)
	none[event.Granted](t, p.Say("Please").Added)

	p.Replies(planner, "Done.")
	equal(t, "calls on the root grant", p.Root().Account.Spent.ModelCalls, 3)
}

func TestGrants(t *testing.T) {
	// After its first call, the planner has 31 calls, 199,750 tokens and 16 side effects left.
	grant := func(calls, tokens, sideEffects int64) ledger.Amount {
		return ledger.Amount{ModelCalls: calls, Tokens: tokens, SideEffects: sideEffects}
	}
	type calls = []event.ToolCall
	type grants = []ledger.Amount
	for name, tt := range map[string]struct {
		setUp func(*scenario.Play)
		calls calls
		want  grants
	}{
		"three quarters for an ask": {calls: calls{ask(builder, "a")}, want: grants{grant(23, 149_812, 12)}},
		"half for a delegation":     {calls: calls{delegate(builder, "a")}, want: grants{grant(15, 99_875, 8)}},
		"half for a tell":           {calls: calls{lookUp, tell(builder, "a")}, want: grants{grant(15, 99_875, 8)}},
		"equal shares": {
			calls: calls{ask(builder, "a"), ask(reviewer, "b")},
			want:  grants{grant(11, 74_906, 6), grant(11, 74_906, 6)},
		},
		"what was requested, and a share of the rest": {
			calls: calls{delegateWith("budget", scenario.Args{"modelCalls": 20, "sideEffects": 0})},
			want:  grants{grant(20, 99_875, 0)},
		},
		"zero is not given": {
			calls: calls{delegateWith("budget", scenario.Args{"modelCalls": 0, "tokens": 0, "wallMs": 0})},
			want:  grants{grant(15, 99_875, 8)},
		},
		"capped by the receiver's budget": {
			setUp: modelCalls(builder, 3),
			calls: calls{ask(builder, "a")},
			want:  grants{grant(3, 149_812, 12)},
		},
		"a lone side effect goes to the first": {
			setUp: func(p *scenario.Play) { p.Terms(planner).Budget.SideEffects = 1 },
			calls: calls{ask(builder, "a"), ask(reviewer, "b")},
			want:  grants{grant(11, 74_906, 1), grant(11, 74_906, 0)},
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := scenario.New(t)
			if tt.setUp != nil {
				tt.setUp(p)
			}
			p.Open("Go")
			var got grants
			for _, m := range scenario.All[event.MailSent](p.Calls(planner, tt.calls...).Added) {
				got = append(got, m.Grant)
			}
			equal(t, "grants", got, tt.want)
		})
	}
}

func TestAGrantLeavesTheSenderAnAnswer(t *testing.T) {
	p := begin(t)
	p.Calls(planner, delegateWith("budget", scenario.Args{"modelCalls": math.MaxInt64, "tokens": math.MaxInt64}))
	equal(t, "calls granted", p.MailByID(2).Grant.ModelCalls, 30)
	if room := callInFlight(p, planner).MaxOutputTokens; room < 400 || room > 1000 {
		t.Fatalf("the planner has room for %d tokens", room)
	}
}

func TestWhatIsUnspentReturns(t *testing.T) {
	p := beginAsked(t)
	p.All = true
	equal(t, "held", p.Root().Account.Held, p.MailByID(2).Grant)
	p.Replies(builder, "Two days.")
	equal(t, "left", p.Root().Account.Left(), ledger.Amount{ModelCalls: 30, Tokens: 199_500, SideEffects: 16})
}

func TestTheParentPaysAnOverrun(t *testing.T) {
	p := beginAsked(t, func(p *scenario.Play) { p.Terms(builder).Budget.Tokens = 5000 })
	p.All = true
	p.Responds(builder, engagement.Respond{Text: "Long.", Usage: event.Usage{Input: 5000, Output: 1000}})
	equal(t, "the child's overrun", p.MailByID(2).Account.Overrun(), ledger.Amount{Tokens: 1000})
	equal(t, "the parent's tokens", p.Root().Account.Left().Tokens, 200_000-250-6000)

	p = beginAsked(t)
	p.Responds(builder, engagement.Respond{Text: "Longer.", Usage: event.Usage{Input: 200_000, Output: 50}})
	equal(t, "the parent's overrun", p.Root().Account.Overrun(), ledger.Amount{Tokens: 300})
	ended(t, p, event.Exhausted, event.CauseBudget)
	equal(t, "passed on", p.Root().Result.Text, "From builder:\nLonger.")
}

func TestACallIsReservedBeforeItStarts(t *testing.T) {
	p := begin(t)
	call := callInFlight(p, planner)
	equal(t, "call", call, event.ModelCalled{Agent: planner, Attempt: 1, InputTokens: 105, MaxOutputTokens: 199_895, Timeout: 600_000, Reserved: event.Charge{Tokens: 200_000}})
	equal(t, "spent", p.Spent, ledger.Amount{ModelCalls: 1, Tokens: 105})

	step := p.Responds(planner, engagement.Respond{Text: strings.Repeat("word", 10)})
	equal(t, "usage", scenario.One[event.ModelAnswered](t, step.Added).Usage, event.Usage{Input: 105, Output: 10, Estimated: true})
	equal(t, "spent", p.Spent, ledger.Amount{ModelCalls: 1, Tokens: 115})
}

func TestAnAbsurdUsageDoesNotWrapAround(t *testing.T) {
	p := begin(t)
	p.Usage = event.Usage{Input: math.MaxInt64, Output: math.MaxInt64}
	p.Calls(planner, lookUp)
	ended(t, p, event.Exhausted, event.CauseBudget)
}

func TestTheLastCallHandsBackWhatItHas(t *testing.T) {
	for name, limit := range map[string]func(*agents.Budget){
		"calls":  func(b *agents.Budget) { b.ModelCalls = 2 },
		"tokens": func(b *agents.Budget) { b.Tokens = 1600 },
		"time":   func(b *agents.Budget) { b.WallMs = 2500 },
	} {
		t.Run(name, func(t *testing.T) {
			p := beginAsked(t, func(p *scenario.Play) { limit(&p.Terms(builder).Budget) })
			equal(t, "first is last", callInFlight(p, builder).Last, false)
			p.Wait(time.Second)
			p.Calls(builder, lookUp)
			equal(t, "second is last", callInFlight(p, builder).Last, true)

			step := p.Responds(builder, engagement.Respond{Text: "Half done.", Calls: []event.ToolCall{runTests}})
			none[event.ToolCleared](t, step.Added)
			says(t, resultFor(t, planner, step).Text, `"status":"exhausted","reply":"Half done."`)
		})
	}
}

func TestAMailAtItsLimitPassesOnItsUnreadResults(t *testing.T) {
	p := begin(t, modelCalls(planner, 6))
	p.Calls(planner, delegate(builder, "Build"), delegate(reviewer, "Review"))
	p.Fails(reviewer, event.ProviderError, "the model is down")
	p.Responds(planner, engagement.Respond{Text: "Started.", Usage: event.Usage{Input: 300_000}})
	p.Replies(builder, "Half built.")
	equal(t, "status", p.Root().Result.Status, event.LimitReached)
	equal(t, "result", p.Root().Result.Text, "builder reached the end of its budget.\nHalf built.\n\nreviewer failed: the model is down")
}

func TestAResultWaitsForGrantsThatMayReturn(t *testing.T) {
	p := begin(t, modelCalls(planner, 9))
	p.Calls(planner, delegate(reviewer, "Review"), delegateWith("budget", scenario.Args{"modelCalls": 99}))
	p.Replies(planner, "Started.")
	p.Calls(reviewer, lookUp)
	p.Replies(reviewer, "Reviewed.")
	atWork(t, p, builder)
	p.Replies(builder, "Built.")
	equal(t, "result read", opening(p, planner).Result, 2)
}

func TestWhatCannotBeFundedIsRefused(t *testing.T) {
	refused(t, begin(t, modelCalls(planner, 2)).Calls(planner, ask(builder, "Go")), guard.Budget, "too few model calls", "with what you have")
	for _, budget := range []scenario.Args{{"modelCalls": -1}, {"tokens": 10}, {"tokens": -1}, {"wallMs": -1}} {
		refused(t, begin(t).Calls(planner, delegateWith("budget", budget)), guard.Budget, "planner named is too small")
	}

	p := beginAsked(t, func(p *scenario.Play) { p.Terms(builder).Budget.SideEffects = 1 })
	p.Calls(builder, runTests)
	p.Reports(builder, scenario.Exited(0))
	refused(t, p.Calls(builder, writeFile("a")), guard.Budget, "no side effects")
	scenario.One[event.ToolStarted](t, p.Calls(builder, readFile("a")).Added)
}
