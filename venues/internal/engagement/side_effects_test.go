package engagement_test

import (
	"testing"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

func TestAFailedEditInACopyStandsUntilTheCopyIsPublished(t *testing.T) {
	for name, tt := range map[string]struct {
		next    agents.ToolSpec
		report  engagement.Report
		outcome event.Outcome
	}{
		"published":          {agents.ToolSpec{Publishes: true, InWorkspace: true}, engagement.Report{}, event.Success},
		"the push failed":    {agents.ToolSpec{Publishes: true, InWorkspace: true}, engagement.Report{IsError: true}, event.Blocked},
		"a comment was made": {agents.ToolSpec{Publishes: true}, engagement.Report{}, event.Blocked},
	} {
		t.Run(name, func(t *testing.T) {
			p := beginAsked(t, func(p *scenario.Play) {
				tt.next.Name, tt.next.SideEffect = "publish", true
				write := agents.ToolSpec{Name: scenario.WriteFile, PathArgument: "path", SideEffect: true, SkipApproval: true, Free: true}
				p.Policy.Tools, p.Policy.Agents[builder].Tools = []agents.ToolSpec{write, tt.next}, []string{"*"}
			})
			p.Calls(builder, writeFile("a"))
			p.Reports(builder, engagement.Report{IsError: true})
			p.Calls(builder, scenario.Call("publish", nil))
			p.Approve(scenario.Grace)
			p.Reports(builder, tt.report)
			p.Replies(builder, "Done.")
			p.Replies(planner, "Done.")
			equal(t, "outcome", p.Ending.Outcome, tt.outcome)
		})
	}
}
