package record_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
	"github.com/greenroom/greenroom/venues/internal/github/record"
)

var (
	nextStepLine = regexp.MustCompile(`(?m)^\*\*Next step:\*\* (\S.*)$`)
	// outOfReach matches a step that needs the gateway's machine, its configuration or its chat.
	outOfReach = regexp.MustCompile("`greenroom |`collaboration\\.|(?i:ask|answer|approve|say)[^.:]* in the chat")
)

// checkNextStep returns a message's one next step, which a reader with only GitHub must be able to take.
func checkNextStep(t *testing.T, text string) string {
	t.Helper()
	steps := nextStepLine.FindAllStringSubmatch(text, -1)
	if len(steps) != 1 || outOfReach.MatchString(steps[0][1]) {
		t.Errorf("want one next step that can be taken on GitHub, got %q in:\n%.2000s", steps, text)
		return ""
	}
	return steps[0][1]
}

func TestAClaimAndAFarewellHaveANextStep(t *testing.T) {
	checkNextStep(t, textOf(record.Claim("claim-0-a", "room")))
	checkNextStep(t, textOf(record.RetentionNotice("0a1b2c3d", event.Blocked)))
}

func TestTheNextStepOnAnothersIssueFitsWhatBecameOfIt(t *testing.T) {
	resolve := func(fate string) func(*scenario.Play) {
		return func(p *scenario.Play) {
			p.Calls(planner, scenario.Call(engagement.ToolResolveIssue, scenario.Args{"status": "accepted", "issue": fate}))
			p.Replies(planner, "It is so.")
		}
	}
	for name, c := range map[string]struct {
		issue event.Assignment
		play  func(*scenario.Play)
		want  string
	}{
		"done":           {event.Assignment{}, resolve("done"), "reopen this issue, say why, and label it `agent:needs-triage`"},
		"ready":          {event.Assignment{}, resolve("ready"), "`agent:ready` with `agent:in-progress`"},
		"human":          {event.Assignment{}, resolve("human"), "in a comment here"},
		"pull request":   {event.Assignment{PullRequest: true}, resolve("done"), "merge or close"},
		"done on board":  {event.Assignment{Project: 3}, resolve("done"), "card to Done"},
		"ready on board": {event.Assignment{Project: 3}, resolve("ready"), "card to Ready"},
		"stopped":        {event.Assignment{}, func(p *scenario.Play) { p.Stop() }, "in a comment here"},
		"failed":         {event.Assignment{}, func(p *scenario.Play) { p.Fails(planner, event.ProviderError, "500") }, "whether to try again"},
		"closed":         {event.Assignment{}, func(p *scenario.Play) { p.Do(engagement.Withdraw{Reason: record.IssueClosed}) }, "reopen this issue"},
	} {
		t.Run(name, func(t *testing.T) {
			p := scenario.New(t)
			c.issue.Repo, c.issue.Number = issue.Repo, issue.Number
			p.Setting.Assignment = &c.issue
			p.Open("Add export")
			c.play(p)
			all := record.Since(p.State, 0)
			final := textOf(all[len(all)-1])
			if step := checkNextStep(t, final); !strings.Contains(step, c.want) {
				t.Errorf("the next step is %q, want %q in it", step, c.want)
			}
			wantIn(t, final, "engagement `"+p.ID.Short()+"`")
		})
	}
}
