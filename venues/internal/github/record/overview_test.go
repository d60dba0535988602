package record_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
	"github.com/greenroom/greenroom/venues/internal/github/record"
)

// oneLineFix has two agents at work, and three approvals.
func oneLineFix(t *testing.T) *scenario.Play {
	p := scenario.New(t)
	p.Policy.Tools[2].SkipApproval = false
	p.Open("Fix the typo in README.md")
	p.Calls(planner, scenario.Ask(builder, "Change thw to the in README.md."))
	p.Calls(builder, scenario.Call(scenario.WriteFile, scenario.Args{"path": "README.md", "content": "Run the tests."}))
	p.Approve(scenario.Ada)
	p.Reports(builder, engagement.Report{Text: "Written."})
	p.Calls(builder, scenario.Call(scenario.RunTests, scenario.Args{}))
	p.Approve(scenario.Ada)
	p.Reports(builder, scenario.Exited(0))
	p.Replies(builder, "Fixed, and the tests pass.")
	p.Calls(planner, scenario.Ask(reviewer, "Check the change."))
	p.Calls(reviewer, scenario.Call(scenario.RunTests, scenario.Args{}))
	p.Approve(scenario.Ada)
	p.Reports(reviewer, scenario.Exited(0))
	p.Replies(reviewer, "It is right.")
	p.Replies(planner, "The typo is fixed.")
	return p
}

func TestAOneLineFixIsShort(t *testing.T) {
	p := oneLineFix(t)
	all := record.Since(p.State, 0)
	all[0] = record.Overview(p.State, p.State)
	words := 0
	for _, m := range all {
		checkMessage(t, m)
		words += len(strings.Fields(envelope.Prose(m.Comment(issue))))
	}
	t.Logf("%d words:\n%s", words, record.Preview(p.State))
	if len(all) != 12 || words > 400 {
		t.Errorf("the body and %d comments have %d words, want 11 and at most 400", len(all)-1, words)
	}
}

func TestTheBodyOpensWithTheCurrentState(t *testing.T) {
	p := oneLineFix(t)
	var states []string
	for _, step := range p.Steps {
		body := record.Overview(step.After, step.After)
		first, _, _ := strings.Cut(envelope.Prose(textOf(body)), "\n")
		states = append(states, first)
		if opened := record.Since(p.State, 0)[0]; body.Key != opened.Key || body.Full.Title != opened.Full.Title {
			t.Errorf("the key and title are %q and %q, want %q and %q", body.Key, body.Full.Title, opened.Key, opened.Full.Title)
		}
	}
	want := append(slices.Repeat([]string{"**In progress.**", "**Waiting for a person.**"}, 3),
		"**In progress.**", "**Outcome: Success.** Cost: 8 model calls, 2,000 tokens.")
	if got := slices.Compact(states); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	wantIn(t, textOf(record.Overview(p.State, p.State)), "Fix the typo in README.md", "- `builder` ran `write_file` and `run_tests`; answered.",
		"L1, `run_tests` exited 0", "**Not done:** Nothing.")
}
