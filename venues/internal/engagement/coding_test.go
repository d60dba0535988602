package engagement_test

import (
	"slices"
	"testing"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/guard"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

func codingBuilder(p *scenario.Play) {
	p.Policy.Coding = map[agents.Name]engagement.CodingTerms{builder: {Metered: true, Confined: true}}
	p.Policy.IsNamed = true
	inOwnCopy(p, true)
}

func inOwnCopy(p *scenario.Play, own bool) {
	p.Policy.Tools[slices.IndexFunc(p.Policy.Tools, func(t agents.ToolSpec) bool { return t.Name == scenario.WriteFile })].Free = own
}

func asksPermission(p *scenario.Play, permission agents.Permission) scenario.Step {
	return p.Do(engagement.UseTool{Attempt: p.Attempt(builder), Permission: &permission})
}

func TestOnlyWhatStaysInsideItsOwnCopyIsGranted(t *testing.T) {
	edit := agents.Permission{Kind: "edit", Title: "Edit", Paths: []string{"docs/a"}}
	for name, c := range map[string]struct {
		change     func(*scenario.Play)
		permission agents.Permission
		want       string
	}{
		"an edit":            {func(*scenario.Play) {}, edit, "granted"},
		"a command":          {func(*scenario.Play) {}, agents.Permission{Kind: "execute"}, "granted"},
		"a file outside":     {func(*scenario.Play) {}, agents.Permission{Kind: "edit", Paths: []string{"/etc/a"}, Outside: true}, "asked"},
		"a fetch":            {func(*scenario.Play) {}, agents.Permission{Kind: "fetch"}, "asked"},
		"a shared workspace": {func(p *scenario.Play) { inOwnCopy(p, false) }, edit, "asked"},
		"with network":       {func(p *scenario.Play) { p.Policy.Coding[builder] = engagement.CodingTerms{Metered: true} }, edit, "asked"},
		"may not write":      {func(p *scenario.Play) { p.Policy.Allowed = []string{scenario.ReadFile} }, edit, "refused"},
		"another folder":     {func(p *scenario.Play) { p.Setting.Bounds.Files = []string{"src"} }, edit, "refused"},
		"nobody approves":    {func(p *scenario.Play) { p.Policy.NobodyApproves = true }, agents.Permission{Kind: "fetch"}, "refused"},
	} {
		t.Run(name, func(t *testing.T) {
			p := beginAsked(t, codingBuilder, c.change)
			switch step := asksPermission(p, c.permission); c.want {
			case "granted":
				equal(t, "an error", resultFor(t, builder, step).IsError, false)
			case "asked":
				equal(t, "tool", p.Asking().Tool, engagement.ToolPermission)
				equal(t, "may be allowed for the task", p.Asking().MayAllow, false)
			default:
				refused(t, step, guard.Authority)
			}
		})
	}
}

func TestAnApprovalOutlastsTheRunAndCountsOnce(t *testing.T) {
	p := beginAsked(t, codingBuilder)
	fetch := agents.Permission{Kind: "fetch", Title: "example.com"}
	asksPermission(p, fetch)
	clock := p.Clock
	p.Wait(time.Hour)
	p.Crash(time.Hour)
	p.Approve(scenario.Grace)
	equal(t, "the clock", p.Clock, clock)
	equal(t, "an error", resultFor(t, builder, asksPermission(p, fetch)).IsError, false)
	asksPermission(p, fetch)
	equal(t, "phase", p.Phase(), engagement.Frozen)
}

func TestACodingAgentsCallsWaitForAPerson(t *testing.T) {
	p := begin(t, codingBuilder)
	p.Calls(planner, ask(builder, "Build."), ask(reviewer, "Review."))
	p.Calls(reviewer, scenario.Escalate("Which?"))
	reserve := engagement.Reserve{Attempt: p.Attempt(builder), InputTokens: 9000}
	equal(t, "events while frozen", len(p.Do(reserve).Added), 0)
	p.Answer("That.")
	equal(t, "input", scenario.One[event.ModelCalled](t, p.Do(reserve).Added).InputTokens, int64(9000))
}

// Release 1 stored a remote agent's run as a model call, and its question as a call of escalate.
func TestARemoteAgentsWorkFromRelease1Resumes(t *testing.T) {
	question := event.ToolCall{ID: "c00000002", Name: engagement.ToolEscalate, Arguments: `{"reason":"Which?"}`}
	stored := []event.Event{
		event.ModelCalled{Agent: builder, Attempt: 2, Timeout: 1000, Remote: true},
		event.OutsideAccepted{Agent: builder, Attempt: 2, Task: "task", Context: "context"},
		event.Recovered{},
		event.ModelFailed{Agent: builder, Attempt: 2, Failure: event.Interrupted},
		event.ModelCalled{Agent: builder, Attempt: 3, Timeout: 1000, Remote: true, Resumed: true},
		event.ModelAnswered{
			Agent: builder, Attempt: 3, Model: "remote", Calls: []event.ToolCall{question}, Usage: event.Usage{Output: 100},
			Remote: &event.RemoteWork{Extra: ledger.Amount{ModelCalls: 1}},
		},
		event.QuestionOpened{ID: "0a1b2-1", Kind: event.Question, Agent: builder, Call: question.ID, Text: "Which?"},
		event.QuestionPut{ID: "0a1b2-1"},
	}
	for _, n := range []int{2, 5, len(stored)} {
		p := begin(t, remoteBuilder)
		p.All = true
		p.Calls(planner, ask(builder, "Build."))
		for _, e := range stored[:n] {
			p.Apply(event.Record{Seq: len(p.Journal) + 1, At: p.Now, Event: e})
		}
		p.All = false
		if p.Crash(time.Minute); n == len(stored) {
			p.Answer("Blue.")
			equal(t, "the answer", p.Member(builder).Turn.Outside.Answer, "Blue.")
			equal(t, "entries, which number its next message", len(p.Member(builder).Transcript), 2)
		}
		outside := p.Member(builder).Turn.Outside
		equal(t, "its task", []any{outside.Task, outside.Taken}, []any{"task", n < len(stored)})
		says(t, resultFor(t, planner, returns(p, builder, agents.TaskAnswered, &agents.Budget{ModelCalls: 5, Tokens: 250})).Text, "Words.")
		equal(t, "spent", p.MailByID(2).Account.Spent, ledger.Amount{ModelCalls: 5, Tokens: 250})
	}
}
