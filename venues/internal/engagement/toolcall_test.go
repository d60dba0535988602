package engagement_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

func TestAgentsListsThoseWithinReach(t *testing.T) {
	p := begin(t, func(p *scenario.Play) {
		p.Terms(planner).Contacts = []agents.Name{builder, reviewer, "gone"}
		p.Terms(reviewer).AcceptsFrom = []agents.Name{builder}
		p.Policy.Agents[builder].TriggerRules.Keywords = []string{"code"}
	})
	equal(t, "agents", resultFor(t, planner, p.Calls(planner, event.ToolCall{Name: engagement.ToolAgents})).Text,
		`[{"agent":"builder","name":"Builder","description":"The team's builder","keywords":["code"]}]`)
}

func TestABadCallIsAnsweredWithHowToGoOn(t *testing.T) {
	long := strings.Repeat("x", 64<<10+1)
	for _, tt := range []struct{ tool, arguments, want string }{
		{"fly", `{}`, `no tool called "fly"`},
		{"fly", `{`, `no tool called "fly"`},
		{"", ``, `no tool called ""`},
		{"ask", `{"agent": "builder", "quest`, "not a valid JSON object"},
		{"ask", `["builder"]`, "not a valid JSON object"},
		{"ask", ``, `"agent" is required`},
		{"ask", `{"agent": 7, "question": "q"}`, `"agent" cannot be a JSON number`},
		{"ask", `{"agent": "builder", "question": " "}`, `"question" is required`},
		{"ask", `{"agent": "builder", "question": "` + long + `"}`, "64 KiB"},
		{"tell", `{"agent": "builder"}`, `"message" is required`},
		{"delegate", `{"agent": "builder"}`, `"brief" is required`},
		{"delegate", `{"agent": "builder", "brief": "b", "budget": "big"}`, `"budget" cannot be a JSON string`},
		{"delegate", `{"agent": "builder", "brief": "b", "budget": {"tokens": 1.5}}`, `"budget.tokens" cannot be`},
		{"delegate", `{"agent": "builder", "brief": "b", "tools": "read_file"}`, `"tools" cannot be a JSON string`},
		{"delegate", `{"agent": "builder", "brief": "b", "deliverable": "` + long + `"}`, "64 KiB"},
		{"follow_up", `{"message": "m"}`, `"mailId" is required`},
		{"follow_up", `{"mailId": 2, "message": "m"}`, `"mailId" cannot be a JSON number`},
		{"cancel_delegation", `null`, `"mailId" is required`},
		{"board_read", `{"kind": "poem"}`, "note, todo or artifact"},
		{"board_write", `{"kind": "note", "content": "c"}`, `"key" is required`},
		{"board_write", `{"key": "k", "kind": "note"}`, `"content" is required`},
		{"board_write", `{"key": "k", "content": "c"}`, "note, todo or artifact"},
		{"board_write", `{"key": "k", "kind": "todo", "content": "c", "status": "soon"}`, "pending, in_progress or done"},
		{"board_write", `{"key": "` + long[:201] + `", "kind": "note", "content": "c"}`, "200 bytes"},
		{"board_write", `{"key": "k", "kind": "note", "content": "` + long + `"}`, "64 KiB"},
		{"board_write", `{"key": "k", "kind": "note", "content": "c` + strings.Repeat(" ", 64<<10) + `"}`, "64 KiB"},
		{"escalate", `{}`, `"reason" is required`},
		{"read_file", `path=a`, "not a valid JSON object"},
		{"write_file", `{"path": "a", "content": "` + long + `"}`, "64 KiB"},
	} {
		t.Run(fmt.Sprintf("%s %.60s", tt.tool, tt.arguments), func(t *testing.T) {
			step := beginAsked(t).Calls(builder, event.ToolCall{Name: tt.tool, Arguments: tt.arguments})
			result := resultFor(t, builder, step)
			says(t, result.Text, tt.want)
			equal(t, "is an error", result.IsError, true)
			scenario.One[event.ModelCalled](t, step.Added)
			equal(t, "events: the response, the result and the next call", len(step.Added), 3)
		})
	}
}

func TestNamesAsModelsWriteThem(t *testing.T) {
	p := begin(t)
	p.Calls(planner, ask(" @Builder", strings.Repeat("x", 64<<10)))
	p.Replies(builder, "Yes.")
	p.Calls(planner, scenario.Call(engagement.ToolFollowUp, scenario.Args{"mailId": " M2", "message": "Sure?"}))
	atWork(t, p, builder)
}

func TestTheBoard(t *testing.T) {
	p := begin(t)
	read := func(args scenario.Args) (entries []event.BoardEntry) {
		t.Helper()
		text := resultFor(t, builder, p.Calls(builder, scenario.Call(engagement.ToolBoardRead, args))).Text
		equal(t, "error", json.Unmarshal([]byte(text), &entries), nil)
		return entries
	}
	p.Calls(planner, scenario.BoardWrite("form", "TODO", "Draw it"), scenario.BoardWrite("stack", event.Note, "Go"), ask(builder, "Go on"))
	form := event.BoardEntry{Key: "form", Kind: event.Todo, Status: event.Pending, Content: "Draw it", Author: planner}
	stack := event.BoardEntry{Key: "stack", Kind: event.Note, Content: "Go", Author: planner}
	equal(t, "by key", read(scenario.Args{"key": "stack"}), []event.BoardEntry{stack})
	equal(t, "by kind", read(scenario.Args{"kind": "Todo"}), []event.BoardEntry{form})
	equal(t, "by both", read(scenario.Args{"key": "stack", "kind": "todo"}), []event.BoardEntry{})

	p.Calls(builder, scenario.Call(engagement.ToolBoardWrite, scenario.Args{"key": "form", "kind": "todo", "content": "Drawn", "status": "done"}))
	done := event.BoardEntry{Key: "form", Kind: event.Todo, Status: event.Done, Content: "Drawn", Author: builder}
	equal(t, "all", read(nil), []event.BoardEntry{done, stack})
	equal(t, "the board that was shown", opening(p, builder).Board, []event.BoardEntry{form, stack})
}

func TestTheLimitsOfTheBoard(t *testing.T) {
	p := begin(t, func(p *scenario.Play) {
		p.Terms(planner).Budget.Tokens = 1e7
		for i := range 255 {
			p.Setting.InitialBoard = append(p.Setting.InitialBoard, event.BoardEntry{Key: fmt.Sprint(i), Kind: event.Note, Content: strings.Repeat("x", 2000)})
		}
	})
	write := func(key string) string {
		return resultFor(t, planner, p.Calls(planner, scenario.BoardWrite(key, event.Artifact, "c"))).Text
	}
	says(t, write("last"), "Written")
	says(t, write("one more"), "limit of 256")
	says(t, write("last"), "Written")
	says(t, resultFor(t, planner, p.Calls(planner, scenario.Call(engagement.ToolBoardRead, nil))).Text, "more entries", "by key")
}

func TestCancellingWithdrawsAllBelow(t *testing.T) {
	p := begin(t)
	p.Calls(planner, delegate(builder, "Build it"))
	p.Calls(builder, tell(reviewer, "Heads up"), ask(reviewer, "Ready?"))
	aborted := p.Attempt(reviewer)
	p.Calls(planner, lookUp)

	step := p.Calls(planner, scenario.Cancel(2))
	says(t, resultFor(t, planner, step).Text, "m2 is cancelled")
	says(t, resultFor(t, builder, step).Text, "cancelled")
	equal(t, "aborted call", scenario.One[event.ModelFailed](t, step.Added), event.ModelFailed{Agent: reviewer, Attempt: aborted, Failure: event.Aborted})
	equal(t, "finished", scenario.All[event.MailFinished](step.Added), []event.MailFinished{
		{Mail: 4, Status: event.Cancelled}, {Mail: 3, Status: event.Cancelled}, {Mail: 2, Status: event.Cancelled},
	})
	equal(t, "held", p.Root().Account.Held, ledger.Amount{})
	atWork(t, p, planner)

	p.Replies(planner, "Never mind.")
	succeeded(t, p)
}

func TestCancellingDropsQuestions(t *testing.T) {
	p := begin(t)
	p.Calls(planner, delegate(builder, "Build it"))
	p.Calls(builder, scenario.Escalate("Which colour?"))
	scenario.One[event.QuestionDropped](t, p.Calls(planner, scenario.Cancel(2)).Added)
	atWork(t, p, planner)
}

func TestCancellingARunningToolLeavesItsOutcomeUnknown(t *testing.T) {
	p := begin(t)
	p.Calls(planner, delegate(builder, "Build it"))
	p.Calls(builder, runTests)
	says(t, resultFor(t, builder, p.Calls(planner, scenario.Cancel(2))).Text, "outcome is unknown")
}

func TestCancellingFromBelowTheDelegation(t *testing.T) {
	p := beginDelegated(t)
	p.Calls(builder, ask(planner, "Go on?"))
	p.Calls(planner, scenario.Cancel(2), lookUp)
	succeeded(t, p)
}

func TestCancellingFinishedMailDoesNothing(t *testing.T) {
	p := begin(t)
	p.Calls(planner, delegate(builder, "Build it"))
	p.Replies(builder, "Built.")
	step := p.Calls(planner, scenario.Cancel(2))
	says(t, resultFor(t, planner, step).Text, "already finished")
	none[event.MailCancelled](t, step.Added)
	p.Replies(planner, "Too late.")
	equal(t, "result read", opening(p, planner).Result, 2)
}
