package engagement_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

// TestMain fixes the default seed. Try others with -rapid.seed, and more runs with -rapid.checks.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "400", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

func TestWhateverTheModelsDo(t *testing.T) {
	reached := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		w.run()
		w.checkWords()
		for _, r := range w.Journal {
			reached[landmark(r.Event)]++
		}
		if w.audit.overspent {
			reached["overrun"]++
		}
	})
	t.Log(reached)
	if testing.Short() || t.Failed() {
		return // Too few runs to reach everything.
	}
	for want := range strings.FieldsSeq(`
		unknown_agent contact_not_allowed not_accepted not_owner authority wait_cycle budget
		depth fanout pair_round_trips duplicate
		Success/answered No-op/silence Exhausted/budget Stalled/unanswered Approval-required/unanswered
		Blocked/error Blocked/failing_check Blocked/unanswered Blocked/stopped Blocked/venue_removed
		human ask delegate tell follow_up
		overrun mail_cancelled question_answered question_dropped recovered trimmed tool_started board_written
		remote_accepted resumed a2a acp outside_called outside_progressed its_start a_permission`) {
		if reached[want] == 0 {
			t.Errorf("no run reached %s", want)
		}
	}
}

func landmark(e event.Event) string {
	switch e := e.(type) {
	case event.Refused:
		return string(e.Rule)
	case event.Closed:
		return fmt.Sprintf("%s/%s", e.Outcome, e.Cause)
	case event.MailSent:
		return string(e.Kind)
	case event.OutsideStarted:
		if e.Kind == event.RemoteAgent && e.Cost.ModelCalls == 0 {
			return "resumed"
		}
		return string(e.Kind)
	case event.QuestionOpened:
		if e.Tool == engagement.ToolStart || e.Tool == engagement.ToolPermission {
			return strings.ReplaceAll(e.Tool, " ", "_")
		}
	}
	return event.Type(e)
}

// world is a random team, and the people and the machine around it.
type world struct {
	*scenario.Play
	dice
	audit *audit
	team  []agents.Name
	// interruptions bounds what people and the machine do, so that the agents have to end by themselves.
	interruptions int
	// eagerness is the percentage of responses that call tools.
	eagerness int
}

func newWorld(t *rapid.T) *world {
	w := &world{Play: scenario.New(t), dice: dice{t}}
	w.All = true
	w.castTeam()
	w.interruptions, w.eagerness = w.upTo(30), pick(w.dice, 30, 60, 75, 90)
	w.audit = newAudit(t, w.Play)
	return w
}

func (w *world) run() {
	w.check(w.Open(w.text()))
	for steps := 0; w.Phase() != engagement.Closed; steps++ {
		pending, busy := w.Pending(), busyAgents(w.State)
		switch idle := len(pending)+len(busy) == 0; {
		case steps > 5000:
			w.audit.fatalf("the engagement does not end")
		case idle && w.Phase() != engagement.Frozen:
			w.audit.fatalf("the engagement is stuck, neither closed nor frozen")
		case w.Asking() != nil && w.interruptions > 0 && (w.percent(40) || idle && w.percent(60)):
			w.interruptions--
			w.check(w.answer())
		case idle:
			w.check(w.Wait(24 * time.Hour))
			w.audit.require(w.Phase() == engagement.Closed, "a question did not expire")
		case w.interruptions > 0 && w.percent(7):
			w.interruptions--
			w.check(w.interrupt())
		default:
			w.Now = w.Now.Add(time.Duration(w.upTo(300)) * time.Millisecond)
			if i := w.upTo(len(pending) + len(busy) - 1); i < len(pending) {
				w.check(w.Do(engagement.Start(pending[i])))
			} else {
				w.check(w.finishCall(busy[i-len(pending)]))
			}
		}
	}
}

// check audits a step, after deciding a rival command from the same state to expose shared memory.
func (w *world) check(step scenario.Step) {
	engagement.Decide(step.Before, w.Policy, w.Now, engagement.Stop{})
	w.audit.step(step)
}

func (w *world) answer() scenario.Step {
	switch {
	case w.Asking().Kind == event.Question:
		return w.Answer(w.text(), files(w.upTo(5)/5)...)
	case w.percent(75):
		return w.Approve(scenario.Grace)
	default:
		return w.Deny(scenario.Grace)
	}
}

func (w *world) interrupt() scenario.Step {
	switch n := w.upTo(19); {
	case n < 1:
		return w.Say(w.text())
	case n < 5:
		return w.Do(engagement.Correct{By: scenario.Grace, To: pick(w.dice, w.team...), Text: w.text()})
	case n < 10:
		return w.Crash(time.Duration(w.upTo(100)) * time.Minute)
	case n < 12:
		return w.lateResult()
	case n < 14:
		return w.Wait(time.Duration(w.upTo(600)-60) * time.Second)
	case n < 18:
		w.reconfigure()
		return w.Wait(0)
	case n < 19:
		return w.Stop()
	default:
		return w.Do(engagement.Abandon{})
	}
}

func (w *world) lateResult() scenario.Step {
	attempt := event.AttemptID(w.upTo(20))
	for w.InFlight(attempt) {
		attempt++
	}
	step := w.Do(engagement.Respond{Attempt: attempt, Text: "Late."})
	w.audit.require(len(scenario.All[event.ModelAnswered](step.Added)) == 0, "a late result was taken")
	return step
}
