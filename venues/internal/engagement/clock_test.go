package engagement_test

import (
	"testing"
	"time"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

func TestDeadlines(t *testing.T) {
	p := begin(t, func(p *scenario.Play) { p.Terms(reviewer).Budget.WallMs = 7000 })
	p.Wait(100 * time.Second)
	p.Calls(planner, ask(builder, "a"), tell(builder, "b"), ask(reviewer, "c"), delegateWith("budget", scenario.Args{"wallMs": 500}))
	var deadlines []event.Millis
	for _, m := range p.Mail {
		deadlines = append(deadlines, m.Deadline)
	}
	equal(t, "deadlines", deadlines, []event.Millis{600_000, 500_000, 500_000, 107_000, 100_500})
	equal(t, "timeout", callInFlight(p, builder).Timeout, 400_000)

	p.Wait(time.Second)
	equal(t, "a tool's timeout", scenario.One[event.ToolStarted](t, p.Calls(builder, runTests).Added).Timeout, 399_000)
}

func TestTheClockRunsOnlyWhileACallIsInFlight(t *testing.T) {
	p := begin(t)
	p.Wait(time.Second)
	p.Calls(planner, ask(builder, "a"), ask(reviewer, "b"))
	p.Wait(time.Second)
	p.Replies(reviewer, "Yes.")
	equal(t, "after two calls side by side", p.Clock, 2000)

	p.Calls(builder, scenario.Escalate("Well?"))
	p.Wait(time.Hour)
	p.All = true
	p.Answer("Yes")
	equal(t, "after a freeze", p.Clock, 2000)

	p.Wait(time.Hour)
	p.Do(engagement.Start{Agent: builder})
	equal(t, "after a queue", p.Clock, 2000)

	p.All = false
	p.Crash(time.Hour)
	equal(t, "after downtime", p.Clock, 2000)

	p.Wait(-time.Minute)
	p.Replies(builder, "Yes.")
	equal(t, "after the time was set back", p.Clock, 2000)
}

func TestAMailPastItsDeadlineIsExhausted(t *testing.T) {
	t.Run("in a call, which leaves the sender time to answer", func(t *testing.T) {
		p := beginAsked(t)
		p.Wait(480 * time.Second)
		says(t, resultFor(t, planner, p.Fails(builder, event.OutOfTime, "")).Text, "exhausted")
		equal(t, "timeout", callInFlight(p, planner).Timeout, 120_000)
	})
	t.Run("before a tool, which nobody is asked to approve", func(t *testing.T) {
		p := beginAsked(t)
		p.Wait(480 * time.Second)
		step := p.Calls(builder, writeFile("a"))
		none[event.QuestionOpened](t, step.Added)
		says(t, resultFor(t, builder, step).Text, "no time left")
		says(t, resultFor(t, planner, step).Text, "exhausted")
	})
	t.Run("unless a person has bought more time", func(t *testing.T) {
		p := begin(t)
		p.Wait(500 * time.Second)
		p.Say("Still there?")
		p.Wait(100 * time.Second)
		none[event.TurnEnded](t, p.Fails(planner, event.OutOfTime, "").Added)
		equal(t, "timeout", callInFlight(p, planner).Timeout, 500_000)
	})
}
