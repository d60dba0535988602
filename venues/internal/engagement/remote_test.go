package engagement_test

import (
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/guard"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

func remoteBuilder(p *scenario.Play) { p.Policy.Agents[builder].Remote = true }

func accepts(p *scenario.Play, agent agents.Name) scenario.Step {
	return p.Do(engagement.Accept{Attempt: p.Attempt(agent), Task: "task", Context: "context"})
}

func returns(p *scenario.Play, agent agents.Name, state agents.TaskState, spent *agents.Budget) scenario.Step {
	return p.Do(engagement.Return{Attempt: p.Attempt(agent), State: state, Text: "Words.", Spent: spent})
}

func TestARemoteIsChargedWhatItReports(t *testing.T) {
	const most = math.MaxInt64
	for name, c := range map[string]struct {
		reported *agents.Budget
		want     ledger.Amount
	}{
		"nothing":         {nil, ledger.Amount{ModelCalls: 1}},
		"one call":        {&agents.Budget{ModelCalls: 1, Tokens: 70}, ledger.Amount{ModelCalls: 1, Tokens: 70}},
		"several":         {&agents.Budget{ModelCalls: 3, Tokens: 900, SideEffects: 2}, ledger.Amount{ModelCalls: 3, Tokens: 900, SideEffects: 2}},
		"less than none":  {&agents.Budget{ModelCalls: -5, Tokens: math.MinInt64, SideEffects: -1}, ledger.Amount{ModelCalls: 1}},
		"past its budget": {&agents.Budget{ModelCalls: most, Tokens: most, SideEffects: most}, ledger.Amount{ModelCalls: 23, Tokens: 1 << 40, SideEffects: 12}},
	} {
		t.Run(name, func(t *testing.T) {
			p := beginAsked(t, remoteBuilder)
			returns(p, builder, agents.TaskAnswered, c.reported)
			equal(t, "spent", p.MailByID(2).Account.Spent, c.want)
		})
	}
}

func TestARemoteTaskIsTakenUpAfterRestartsAndPaidForOnce(t *testing.T) {
	p := beginAsked(t, remoteBuilder, modelCalls(builder, 1))
	p.Crash(time.Hour)
	equal(t, "taken before it accepted", p.Member(builder).Turn.Outside.Taken, false)
	accepts(p, builder)
	p.Crash(time.Hour)
	p.Crash(time.Hour)
	equal(t, "taken", p.Member(builder).Turn.Outside.Taken, true)
	says(t, resultFor(t, planner, returns(p, builder, agents.TaskAnswered, nil)).Text, "Words.")
	equal(t, "spent", p.MailByID(2).Account.Spent, ledger.Amount{ModelCalls: 1})
	equal(t, "context", p.Member(builder).OutsideContext, "context")
}

func TestARemotesQuestionIsAPersonsAndItsReportsAddUp(t *testing.T) {
	p := beginAsked(t, remoteBuilder)
	accepts(p, builder)
	returns(p, builder, agents.TaskAsking, &agents.Budget{ModelCalls: 2, Tokens: 100})
	equal(t, "question", p.Asking().Text, "Words.")
	p.Answer("Blue.")
	progress := p.Member(builder).Turn.Outside
	equal(t, "next message", []any{progress.Task, progress.Answer, progress.Taken}, []any{"task", "Blue.", false})
	returns(p, builder, agents.TaskAnswered, &agents.Budget{ModelCalls: 5, Tokens: 250})
	equal(t, "spent", p.MailByID(2).Account.Spent, ledger.Amount{ModelCalls: 5, Tokens: 250})
}

func TestBoundsTravelWithMail(t *testing.T) {
	p := begin(t, remoteBuilder, func(p *scenario.Play) {
		p.Setting.Bounds = event.Bounds{Tools: [][]string{{"*_file", "deploy"}}, Files: []string{"src"}, Depth: 2}
	})
	p.Calls(planner, scenario.Call(engagement.ToolDelegate, scenario.Args{
		"agent": builder, "brief": "Build it", "tools": []string{"deploy"},
		"budget": scenario.Args{"modelCalls": 3, "tokens": 5000, "sideEffects": 1, "wallMs": 1000},
	}))
	equal(t, "bounds", p.BoundsOf(p.Policy, builder), agents.Bounds{
		Budget: agents.Budget{ModelCalls: 3, Tokens: 5000, WallMs: 900, SideEffects: 1},
		Tools:  [][]string{{"*_file", "deploy"}, {"deploy"}}, Files: []string{"src"}, Depth: 3,
	})
}

func TestAnAnswerResetsTheDepthThatARequestCameWith(t *testing.T) {
	p := begin(t, func(p *scenario.Play) { p.Setting.Bounds.Depth = p.Policy.Limits.MaxDepth })
	p.Calls(planner, ask(builder, "How long?"))
	equal(t, "rule", p.Asking().Rule, guard.Depth)
	p.Answer("Go on.")
	scenario.One[event.MailSent](t, p.Calls(planner, ask(builder, "How long?")).Added)
}

func TestUnattendedWorkGetsNoToolThatNeedsApproval(t *testing.T) {
	p := beginAsked(t, func(p *scenario.Play) { p.Setting.Bounds.Unattended = true })
	refused(t, p.Calls(builder, writeFile("a")), guard.Authority)
	scenario.One[event.ToolStarted](t, p.Calls(builder, runTests).Added)
	p.Reports(builder, scenario.Exited(0))

	p.Policy.Tools[2].SkipApproval = false
	refused(t, p.Calls(builder, runTests), guard.Authority)
}

func TestALimitedAnswerCountsWhatMailBelowStillHolds(t *testing.T) {
	p := beginAsked(t)
	p.Calls(builder, scenario.Escalate("Which?"))
	before := p.Root().Account.Granted
	unspent := before.Minus(p.Spent)
	limit := agents.Budget{ModelCalls: unspent.ModelCalls + 1, Tokens: unspent.Tokens, WallMs: 1}
	p.Do(engagement.Answer{Question: p.Asking().ID, By: scenario.Ada, Say: engagement.Say{Text: "That.", Budget: &limit}})
	equal(t, "granted", p.Root().Account.Granted.Minus(before), ledger.Amount{ModelCalls: 1})
}

// relay plays two processes, in each of which the planner hands every request to the other's.
type relay struct {
	dice
	limits guard.Limits
	// spent is what all engagements spent on models of their own.
	spent ledger.Amount
}

// serve plays one request until its engagement closes or freezes.
func (r *relay) serve(bounds *agents.Bounds, hops int) *scenario.Play {
	if hops > r.limits.MaxDepth {
		r.t.Fatalf("the work was handed on %d times", hops)
	}
	p := scenario.New(r.t)
	remoteBuilder(p)
	p.Policy.Limits = r.limits
	request := engagement.Say{Text: "Pass it on."}
	if bounds != nil {
		p.Setting.Bounds, request.Budget = event.Bounds{Depth: bounds.Depth}, &bounds.Budget
	}
	p.Do(engagement.Open{Opened: p.Setting, Request: request})

	for p.Phase() == engagement.Running {
		switch agent := busyAgents(p.State)[0]; {
		case agent == builder && r.percent(20):
			p.Crash(time.Minute)
		case agent == builder:
			other := r.serve(new(p.BoundsOf(p.Policy, builder)), hops+1)
			state := agents.TaskAnswered
			if other.Phase() == engagement.Frozen {
				state = agents.TaskAsking
			}
			returns(p, builder, state, &agents.Budget{ModelCalls: other.Spent.ModelCalls, Tokens: other.Spent.Tokens})
		default:
			r.spent = r.spent.Plus(ledger.Amount{ModelCalls: 1, Tokens: p.Usage.Total()})
			p.Calls(planner, ask(builder, pick(r.dice, "Yours.", "No, yours.", "Take it.", "Go on.")))
		}
	}
	return p
}

func TestALoopBetweenProcessesEndsOrFreezesWithinOneBudget(t *testing.T) {
	reached := map[engagement.Phase]bool{}
	rapid.Check(t, func(t *rapid.T) {
		r := &relay{dice: dice{t}}
		r.limits = guard.Limits{MaxDepth: pick(r.dice, 1, 4, 1000), MaxFanout: 2 + r.upTo(50), MaxPairRoundTrips: 1 + r.upTo(50), MaxDuplicates: 1 + r.upTo(50)}
		first := r.serve(nil, 0)
		reached[first.Phase()] = true
		if budget := first.Terms(planner).Budget; first.Spent != r.spent || r.spent.ModelCalls > budget.ModelCalls {
			t.Fatalf("the first engagement was charged %+v of %+v, and all together spent %+v", first.Spent, budget, r.spent)
		}
	})
	equal(t, "phases reached", reached, map[engagement.Phase]bool{engagement.Frozen: true, engagement.Closed: true})
}
