package record_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
	"github.com/greenroom/greenroom/venues/internal/github/record"
)

const (
	planner  = scenario.Planner
	builder  = scenario.Builder
	reviewer = scenario.Reviewer
	day      = 24 * time.Hour
)

var issue = adapters.Issue{Repo: "acme/shop", Number: 12}

func textOf(m record.Message) string {
	if m.Role == record.Request {
		draft := m.Draft(issue.Repo)
		return draft.Body + "\n" + draft.Title
	}
	return m.Comment(issue)
}

// outline gives each comment as "kind/status label close".
func outline(t *testing.T, messages []record.Message) []string {
	t.Helper()
	var lines []string
	for _, m := range messages {
		if err := envelope.Check(textOf(m)); err != nil {
			t.Errorf("%v:\n%s", err, textOf(m))
		}
		checkNextStep(t, textOf(m))
		lines = append(lines, strings.TrimSpace(string(m.Kind)+"/"+string(m.Status)+" "+m.State.Label+" "+string(m.State.Close)))
	}
	return lines
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func TestEachDecisionHasItsMessage(t *testing.T) {
	const (
		admitted = "handoff/accepted"
		result   = "verdict/answered"
		refused  = "verdict/rejected"
		waiting  = "blocked/blocked agent:blocked"
		resumed  = "verdict/accepted agent:in-progress"
		done     = "verdict/done agent:done completed"
	)
	write := scenario.Call(scenario.WriteFile, scenario.Args{"path": "a.txt"})
	tests := map[string]struct {
		play  func(p *scenario.Play)
		want  []string
		words []string
	}{
		"ask and follow up": {func(p *scenario.Play) {
			p.Calls(planner, scenario.Ask(builder, "How long?"))
			p.Replies(builder, "Two days.")
			p.Calls(planner, scenario.FollowUp(2, "Sure?"))
			p.Replies(builder, "Yes.")
			p.Replies(planner, "It takes two days.")
		}, []string{admitted, result, admitted, result, done}, []string{
			"`Ada` asked `planner`", "by the rule `entry`", "1. `planner` asks `builder` (m2)", "How long?",
			"(m3, after m2)", "5. Outcome: Success", "5 model calls, 1,250 tokens", "It takes two days.",
		}},
		"a tell has no result": {func(p *scenario.Play) {
			p.Calls(planner, scenario.Tell(builder, "Note this."))
			p.Replies(builder, "Noted.")
			p.Replies(planner, "Told.")
		}, []string{"handoff/done", done}, []string{"Note this."}},
		"refusal": {func(p *scenario.Play) {
			p.Calls(planner, scenario.Ask("nobody", "Hello?"))
		}, []string{refused}, []string{"`unknown_agent`", "nobody"}},
		"cancellation withdraws the question below it": {func(p *scenario.Play) {
			p.Calls(planner, scenario.Delegate(builder, "Build it."))
			p.Calls(builder, scenario.Escalate("Which colour?"))
			p.Calls(planner, scenario.Cancel(2))
		}, []string{admitted, waiting, refused + " agent:in-progress"}, []string{"is withdrawn"}},
		"failed turn": {func(p *scenario.Play) {
			p.Calls(planner, scenario.Ask(builder, "How long?"))
			p.Fails(builder, event.ProviderError, "the model answered 500")
			p.Replies(planner, "All is well.")
		}, []string{admitted, "finding/open", waiting}, []string{"answered 500", "To repeat it", "Outcome: Blocked"}},
		"queued questions are recorded as they are put": {func(p *scenario.Play) {
			p.Calls(planner, scenario.Escalate("Colour?"), scenario.Escalate("Size?"))
			p.Say("One more thing.")
			p.Answer("Blue.")
		}, []string{waiting, "verdict/accepted", resumed, waiting}, []string{"Size?", "Blue.", "L5"}},
		"approval and denial": {func(p *scenario.Play) {
			p.Calls(planner, scenario.Ask(builder, "Write it."))
			p.Calls(builder, write, write)
			p.Deny(scenario.Grace)
			p.Approve(scenario.Grace)
		}, []string{admitted, waiting, refused + " agent:in-progress", waiting, resumed}, []string{"`Grace` lets `builder` run `write_file`", "a.txt"}},
		"failing check": {func(p *scenario.Play) {
			p.Calls(planner, scenario.Ask(reviewer, "Test it."))
			p.Calls(reviewer, scenario.Call(scenario.RunTests, nil))
			p.Reports(reviewer, scenario.Exited(2))
			p.Replies(reviewer, "All green.")
			p.Replies(planner, "All green.")
		}, []string{admitted, result, waiting}, []string{"L1, `run_tests` exited 2; otherwise L4", "Outcome: Blocked"}},
		"further mail": {func(p *scenario.Play) {
			p.Say("And a logout page.")
			p.Replies(planner, "First answer.")
			p.Replies(planner, "Second answer.")
		}, []string{resumed, done}, []string{"First answer.", "Second answer."}},
		"silence": {func(p *scenario.Play) { p.Replies(planner, engagement.Silence) }, []string{done}, []string{"Outcome: No-op"}},
		"stop": {func(p *scenario.Play) {
			p.Calls(planner, scenario.Ask(builder, "How long?"))
			p.Stop()
		}, []string{admitted, refused + " agent:done not_planned"}, []string{"Outcome: Blocked", "Ada stopped it"}},
		"exhausted": {func(p *scenario.Play) {
			p.Terms(builder).Budget.ModelCalls = 1
			p.Calls(planner, scenario.Ask(builder, "How long?"))
			p.Replies(builder, "So far, this.")
			p.Replies(planner, "Unsure.")
		}, []string{admitted, result, "handoff/blocked agent:blocked"}, []string{"runs out of budget", "Outcome: Exhausted"}},
		"stalled": {func(p *scenario.Play) {
			p.Policy.Limits.MaxDepth = 0
			p.Calls(planner, scenario.Ask(builder, "How long?"))
			p.Wait(day)
		}, []string{refused, waiting, "handoff/blocked agent:blocked"}, []string{"`depth`", "Outcome: Stalled"}},
		"approval never given": {func(p *scenario.Play) {
			p.Calls(planner, scenario.Ask(builder, "Write it."))
			p.Calls(builder, write)
			p.Wait(day)
		}, []string{admitted, waiting, waiting}, []string{"Outcome: Approval-required"}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			p := scenario.New(t)
			p.Setting.Recording.Always = true
			p.Open("Plan a login page")
			test.play(p)
			want := append([]string{"handoff/open"}, test.want...)
			if got := outline(t, record.Since(p.State, 0)); !slices.Equal(got, want) {
				t.Errorf("got  %q\nwant %q", got, want)
			}
			wantIn(t, record.Preview(p.State), test.words...)
		})
	}
}

func TestTheRecordBeginsWithTheCollaboration(t *testing.T) {
	p := scenario.New(t)
	p.Open("Plan a login page")
	p.Say("In blue.")
	if got := record.Since(p.State, 0); got != nil {
		t.Fatalf("a lead working alone has a record: %q", outline(t, got))
	}
	wantIn(t, record.Preview(p.State), "no repository", "Skipped by `record: collaborations`", "Title:  Plan a login page", "Labels: agent:in-progress", "In blue.")

	step := p.Calls(planner, scenario.Ask(builder, "How long?"))
	got := outline(t, record.Since(p.State, len(step.Before.Journal)))
	if want := []string{"handoff/open", "verdict/accepted agent:in-progress", "handoff/accepted"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if preview := record.Preview(p.State); strings.Contains(preview, "Skipped") {
		t.Errorf("a collaboration is said to be skipped:\n%s", preview)
	}
}

func TestTheLargestEndingFits(t *testing.T) {
	huge := strings.Repeat("@a#1", 10_000)
	p := scenario.New(t)
	p.Setting.Recording.Always = true
	p.Open("Start.")
	for range 14 {
		p.Say("More.")
	}
	for range 14 {
		p.Replies(planner, huge)
	}
	p.Fails(planner, event.ProviderError, huge)
	all := record.Since(p.State, len(p.Journal)-1)
	checkMessage(t, all[0])
	wantIn(t, textOf(all[0]), "2 earlier answers", "Outcome: Blocked")
}

func BenchmarkSinceWithNothingToWrite(b *testing.B) {
	p := scenario.New(b)
	p.Open("Plan a login page")
	p.Calls(planner, scenario.Ask(builder, "How long?"))
	for b.Loop() {
		record.Since(p.State, len(p.Journal)-1)
	}
}
