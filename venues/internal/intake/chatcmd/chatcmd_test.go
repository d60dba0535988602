package chatcmd_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
	"github.com/greenroom/greenroom/venues/internal/intake/chatcmd"
	"github.com/greenroom/greenroom/venues/internal/timeline/timelinetest"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]chatcmd.Command{
		"!agents":                     {Name: chatcmd.Agents},
		"!Help":                       {Name: chatcmd.Help},
		"\ufeff\u00a0!status?\r\n":    {Name: chatcmd.Status},
		"!why":                        {Name: chatcmd.Why},
		"!details.":                   {Name: chatcmd.Details},
		"!STOP!!":                     {Name: chatcmd.Stop},
		"!stop\nright  Now":           {Name: chatcmd.Stop, Argument: "right  Now"},
		" !approve\u3000 0a1b2-1 \n":  {Name: chatcmd.Approve, Argument: "0a1b2-1"},
		"!deny\t0a1b2-1":              {Name: chatcmd.Deny, Argument: "0a1b2-1"},
		"!new":                        {Name: chatcmd.New},
		"":                            {},
		"!":                           {},
		"stop":                        {},
		"! stop worrying":             {},
		"!stopped":                    {},
		"!important":                  {},
		"do not !stop":                {},
		"`!approve 0a1b2-1`":          {},
		"> !approve 0a1b2-1\nor not?": {},
	} {
		if got, ok := chatcmd.Parse(text); got != want || ok != (want.Name != "") {
			t.Errorf("Parse(%q) = %+v, %t", text, got, ok)
		}
	}
}

func TestHelp(t *testing.T) {
	team := scenario.Team().Agents
	team[scenario.Builder].DisplayName = "*Bob*\n# the [builder]"
	team[scenario.Reviewer].Collaboration.AcceptsFrom = []agents.Name{scenario.Planner}
	v := &config.Venue{Entry: scenario.Planner, Members: []config.Member{
		{Agent: scenario.Planner, Aliases: []string{"pm", "策划"}}, {Agent: scenario.Builder}, {Agent: scenario.Reviewer}, {Agent: "researcher"},
	}}
	answers := []string{chatcmd.DescribeHelp(v, team)}
	v.Members = v.Members[:1]
	for _, v.Unaddressed = range []config.Unaddressed{config.ToTriggers, config.ToNobody} {
		answers = append(answers, chatcmd.DescribeTeam(v, team))
	}
	timelinetest.Golden(t, "help.md", strings.Join(answers, "\n\n---\n\n")+"\n")
}

func TestStatusAndDetails(t *testing.T) {
	timelinetest.Each(t, func(t *testing.T, scene string, p *scenario.Play) {
		for _, step := range p.Steps {
			timelinetest.Harmless(t, wholeStatus([]*engagement.State{step.After})+chatcmd.DescribeDetails(step.After))
		}
		answers := chatcmd.DescribeDetails(p.State)
		if p.Ending == nil {
			answers += "\n\n---\n\n" + wholeStatus([]*engagement.State{p.State})
		}
		timelinetest.Golden(t, scene+".md", answers+"\n")
	})
	if got := wholeStatus(nil); got != "Nothing is going on here right now." {
		t.Errorf("an idle thread's status is %q", got)
	}
}

func TestAnswersStayWithinAFewPosts(t *testing.T) {
	for _, letter := range []string{"*", "字"} {
		long := strings.Repeat(letter, 2000)
		p := scenario.New(t)
		p.Open("first " + long)
		var todos []event.ToolCall
		for i := range 60 {
			todos = append(todos, scenario.BoardWrite(fmt.Sprint("todo-", i), event.Todo, long))
			p.Say(long)
		}
		p.Calls(scenario.Planner, todos...)
		p.Say("last " + long)

		for answer, parts := range map[string][]string{
			chatcmd.DescribeDetails(p.State):                             {"first", "last", "todo-0", "todo-59", " more\n", "request `0a1b2c3d`"},
			wholeStatus(slices.Repeat([]*engagement.State{p.State}, 50)): {"first", "last", "todo-0", " more\n", "more open requests"},
		} {
			if len(answer) > 6000 || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(answer, part) }) {
				t.Errorf("want %q within 6,000 bytes, got %d:\n%s", parts, len(answer), answer)
			}
		}
	}
}

func TestTheTeamIsHeadedByTheVenuesLabel(t *testing.T) {
	v := &config.Venue{Label: "R&D *lab*", Entry: scenario.Planner}
	heading, _, _ := strings.Cut(chatcmd.DescribeTeam(v, nil), "\n")
	if !strings.HasPrefix(heading, "**The team of R") || !strings.HasSuffix(heading, `D \*lab\***`) {
		t.Errorf("the heading is %q", heading)
	}
}

func wholeStatus(open []*engagement.State) string {
	return chatcmd.DescribeStatus(open, func(*engagement.State) bool { return false })
}
