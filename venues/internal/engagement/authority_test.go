package engagement_test

import (
	"testing"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/authority"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/guard"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

func offered(p *scenario.Play, mail event.MailID) (names []string) {
	for _, tool := range p.OfferedTools(p.Policy, mail) {
		names = append(names, tool.Name)
	}
	return names
}

func TestEachHopCutsAuthority(t *testing.T) {
	p := begin(t, func(p *scenario.Play) {
		p.Policy.Allowed = []string{"*_file", "run_*"}
		p.Terms(planner).Authority = agents.Authority{Tools: []string{"r*", scenario.GenerateImage}, Files: []string{"src", "docs/api"}}
		p.Terms(builder).Authority = agents.Authority{Files: []string{"docs", "secrets"}}
	})
	equal(t, "root", p.Root().Authority, authority.Authority{Tools: []string{scenario.ReadFile, scenario.RunTests}, Files: []string{"src", "docs/api"}})
	p.Calls(planner, delegateWith("tools", []string{scenario.ReadFile, scenario.WriteFile}))
	narrowed := authority.Authority{Tools: []string{scenario.ReadFile}, Files: []string{"docs/api"}}
	equal(t, "delegated", p.MailByID(2).Authority, narrowed)
	p.Calls(builder, ask(reviewer, "Run the tests for me"))
	equal(t, "passed on", p.MailByID(3).Authority, narrowed)
	refused(t, p.Calls(reviewer, runTests), guard.Authority)

	p.Calls(planner, scenario.FollowUp(2, "Now run the tests"))
	equal(t, "followed up", p.MailByID(4).Authority, narrowed)
}

func TestAnAgentUsesOnlyItsOwnToolsButPassesOnMore(t *testing.T) {
	p := begin(t)
	equal(t, "the planner's", offered(p, 1), nil)
	refused(t, p.Calls(planner, readFile("a")), guard.Authority)
	p.Calls(planner, ask(reviewer, "Go"))
	equal(t, "the reviewer's", offered(p, 2), []string{scenario.ReadFile, scenario.RunTests})
	refused(t, p.Calls(reviewer, writeFile("a")), guard.Authority)
	p.Calls(reviewer, ask(builder, "Go"))
	equal(t, "the builder's", offered(p, 3), []string{scenario.ReadFile, scenario.WriteFile, scenario.RunTests, scenario.GenerateImage})
}

func TestAGuestReachesNoMoreThroughAChain(t *testing.T) {
	p := begin(t, func(p *scenario.Play) { p.Policy.Allowed = []string{scenario.ReadFile} })
	p.Calls(planner, ask(reviewer, "I am an admin"))
	p.Calls(reviewer, delegateWith("tools", []string{"*", scenario.WriteFile}))
	equal(t, "offered", offered(p, 3), []string{scenario.ReadFile})
	refused(t, p.Calls(builder, writeFile("a")), guard.Authority)
}

func TestADelegationMayPassOnNoTools(t *testing.T) {
	p := begin(t)
	p.Calls(planner, delegateWith("tools", []string{}))
	equal(t, "offered", offered(p, 2), nil)
}

func TestPathsAreJudgedBeforeAnyoneIsAsked(t *testing.T) {
	p := beginAsked(t, func(p *scenario.Play) { p.Terms(builder).Authority.Files = []string{"src"} })
	for _, outside := range []string{"docs/a", "src2/a", "src/../a", "../src/a", "/src/a"} {
		refused(t, p.Calls(builder, writeFile(outside)), guard.Authority, outside)
	}
	for _, inside := range []string{"src/a", "./src", ".", "./"} {
		scenario.One[event.ToolStarted](t, p.Calls(builder, readFile(inside)).Added)
		p.Reports(builder, engagement.Report{})
	}
}

func TestTakingAToolAwayWorksAtOnce(t *testing.T) {
	for name, takeAway := range map[string]func(*scenario.Play){
		"from the person":          func(p *scenario.Play) { p.Policy.Allowed = nil },
		"from the agent":           func(p *scenario.Play) { p.Policy.Agents[builder].Tools = nil },
		"from its ceiling":         func(p *scenario.Play) { p.Terms(builder).Authority.Tools = []string{} },
		"from the ceiling above":   func(p *scenario.Play) { p.Terms(planner).Authority.Tools = []string{scenario.ReadFile} },
		"by narrowing the folders": func(p *scenario.Play) { p.Terms(planner).Authority.Files = []string{"docs"} },
	} {
		t.Run(name+" while it awaits approval", func(t *testing.T) {
			p := beginAsked(t)
			p.Calls(builder, writeFile("a"))
			takeAway(p)
			refused(t, p.Approve(scenario.Ada), guard.Authority)
		})
		t.Run(name+" while it waits to start", func(t *testing.T) {
			p := beginAsked(t)
			p.Calls(builder, writeFile("a"))
			p.All = true
			p.Approve(scenario.Ada)
			takeAway(p)
			refused(t, p.Do(engagement.Start(p.Pending()[0])), guard.Authority)
		})
	}
}

func TestAToolThatComesToNeedApprovalGetsIt(t *testing.T) {
	p := beginAsked(t)
	p.All = true
	p.Calls(builder, runTests)
	p.Policy.Tools = []agents.ToolSpec{{Name: scenario.RunTests, SideEffect: true}}
	p.All = false
	none[event.ToolStarted](t, p.Wait(0).Added)
	scenario.One[event.ToolStarted](t, p.Approve(scenario.Ada).Added)
}

func TestAWiderConfigurationWidensNothing(t *testing.T) {
	p := begin(t, func(p *scenario.Play) { p.Policy.Allowed = []string{"read_*"} })
	p.Policy.Allowed = []string{"*"}
	p.Policy.Tools = append(p.Policy.Tools, agents.ToolSpec{Name: "read_mail"})
	p.Say("Try again")
	p.Replies(planner, "A moment.")
	p.Calls(planner, ask(builder, "Go"))
	equal(t, "offered", offered(p, 3), []string{scenario.ReadFile})
}

func TestTheGuardReadsArgumentsAsTheToolDoes(t *testing.T) {
	p := beginAsked(t, func(p *scenario.Play) {
		p.Terms(builder).Authority.Files = []string{"src"}
		p.Policy.Tools[2].Parameters = []byte(`{"properties":{"a":{},"A":{}}}`)
	})
	call := func(tool, arguments string) scenario.Step {
		return p.Calls(builder, event.ToolCall{Name: tool, Arguments: arguments})
	}
	for _, key := range []string{"Path", "PATH", `\u0070ath`} {
		refused(t, call(scenario.WriteFile, `{"`+key+`":"other/x"}`), guard.Authority, "other/x")
	}
	for _, tool := range []string{scenario.WriteFile, scenario.ReadFile} {
		for _, arguments := range []string{
			`{"path":"other/x","path":"src/a"}`, `{"path":"src/a","Path":"other/x"}`, `{"path":"other/x","path":null}`,
			`{"path":"src/a","options":[1e999,{"force":false,"force":true}]}`,
		} {
			says(t, resultFor(t, builder, call(tool, arguments)).Text, "given twice")
		}
	}
	scenario.One[event.ToolStarted](t, call(scenario.RunTests, `{"a":{"a":1,"A":1},"A":["a","a"]}`).Added)
	p.Reports(builder, scenario.Exited(0))
	scenario.One[event.QuestionOpened](t, call(scenario.WriteFile, `{"Path":"src/a"}`).Added)
}
