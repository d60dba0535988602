package engagement_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/guard"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

const (
	planner  = scenario.Planner
	builder  = scenario.Builder
	reviewer = scenario.Reviewer
)

var (
	ask      = scenario.Ask
	delegate = scenario.Delegate
	tell     = scenario.Tell
	runTests = scenario.Call(scenario.RunTests, nil)
	lookUp   = scenario.Call(engagement.ToolAgents, nil)
)

func readFile(name string) event.ToolCall {
	return scenario.Call(scenario.ReadFile, scenario.Args{"path": name})
}

func writeFile(name string) event.ToolCall {
	return scenario.Call(scenario.WriteFile, scenario.Args{"path": name})
}

// delegateWith delegates to the builder, with one optional argument.
func delegateWith(argument string, value any) event.ToolCall {
	return scenario.Call(engagement.ToolDelegate, scenario.Args{"agent": builder, "brief": "Build it", argument: value})
}

// begin returns a play in which the planner is reading the request, m1.
func begin(t *testing.T, setUp ...func(*scenario.Play)) *scenario.Play {
	t.Helper()
	p := scenario.New(t)
	for _, change := range setUp {
		change(p)
	}
	p.Open("Plan a login page")
	return p
}

// beginAsked returns a play in which the builder is reading the planner's ask, m2.
func beginAsked(t *testing.T, setUp ...func(*scenario.Play)) *scenario.Play {
	t.Helper()
	p := begin(t, setUp...)
	p.Calls(planner, ask(builder, "How long?"))
	return p
}

// beginDelegated returns a play in which the builder is reading a delegation, m2, and the planner is idle.
func beginDelegated(t *testing.T, setUp ...func(*scenario.Play)) *scenario.Play {
	t.Helper()
	p := begin(t, setUp...)
	p.Calls(planner, delegate(builder, "Build it"))
	p.Replies(planner, "The builder is on it.")
	return p
}

func modelCalls(agent agents.Name, n int64) func(*scenario.Play) {
	return func(p *scenario.Play) { p.Terms(agent).Budget.ModelCalls = n }
}

func equal[V any](t *testing.T, what string, got, want V) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func says(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%.500q does not say %q", text, part)
		}
	}
}

func none[E event.Event](t *testing.T, records []event.Record) {
	t.Helper()
	if len(scenario.All[E](records)) > 0 {
		t.Fatalf("want no %T in:\n%s", *new(E), scenario.Describe(records))
	}
}

func unchanged(t *testing.T, step scenario.Step) {
	t.Helper()
	none[event.Event](t, step.Added)
}

// resultFor returns the one tool result that the step gave the agent.
func resultFor(t *testing.T, agent agents.Name, step scenario.Step) event.ToolAnswered {
	t.Helper()
	results := slices.DeleteFunc(scenario.All[event.ToolAnswered](step.Added), func(e event.ToolAnswered) bool { return e.Agent != agent })
	if len(results) != 1 {
		t.Fatalf("want one result for %s in:\n%s", agent, scenario.Describe(step.Added))
	}
	return results[0]
}

// refused checks that the step sent and ran nothing, and that the model was told why.
func refused(t *testing.T, step scenario.Step, rule guard.Rule, advice ...string) {
	t.Helper()
	refusal := scenario.One[event.Refused](t, step.Added)
	equal(t, "rule", refusal.Rule, rule)
	result := resultFor(t, refusal.From, step)
	equal(t, "is an error", result.IsError, true)
	says(t, result.Text, append(advice, string(rule), refusal.Reason)...)
	equal(t, "phase", step.After.Phase(), engagement.Running)
	none[event.MailSent](t, step.Added)
	none[event.ToolStarted](t, step.Added)
}

// atWork checks which agents have a call in flight, in the order of their first mail.
func atWork(t *testing.T, p *scenario.Play, want ...agents.Name) {
	t.Helper()
	equal(t, "agents at work", busyAgents(p.State), want)
}

func busyAgents(s *engagement.State) []agents.Name {
	var busy []agents.Name
	for _, member := range s.Members {
		if member.Turn != nil && (member.Turn.ModelCall != nil || member.Turn.RunningCall() != nil || member.Turn.Outside.Run != nil && len(member.Turn.Calls) == 0) {
			busy = append(busy, member.Agent)
		}
	}
	return busy
}

func ended(t *testing.T, p *scenario.Play, outcome event.Outcome, cause event.Cause, reason ...string) {
	t.Helper()
	if p.Ending == nil || p.Ending.Outcome != outcome || p.Ending.Cause != cause {
		t.Fatalf("want the ending %s (%s) of:\n%s", outcome, cause, scenario.Describe(p.Journal))
	}
	says(t, p.Ending.Reason, reason...)
}

func succeeded(t *testing.T, p *scenario.Play) {
	t.Helper()
	ended(t, p, event.Success, event.CauseAnswered)
}

// opening returns what the agent read at the start of its latest turn.
func opening(p *scenario.Play, agent agents.Name) *engagement.Opening {
	for _, entry := range slices.Backward(p.Member(agent).Transcript) {
		if entry.Opening != nil {
			return entry.Opening
		}
	}
	return nil
}

func callInFlight(p *scenario.Play, agent agents.Name) event.ModelCalled {
	return *p.Member(agent).Turn.ModelCall
}
