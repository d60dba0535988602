package engagement_test

import (
	"testing"
	"time"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

func TestEscalateAsksThePrincipal(t *testing.T) {
	p := beginAsked(t)
	step := p.Calls(builder, scenario.Escalate("Which colour?"))
	question := scenario.One[event.QuestionOpened](t, step.Added)
	equal(t, "question", question.Text, "Which colour?")
	equal(t, "put", scenario.One[event.QuestionPut](t, step.Added).ID, question.ID)
	equal(t, "phase", p.Phase(), engagement.Frozen)

	equal(t, "result", resultFor(t, builder, p.Answer("Blue")).Text, "Ada answered: Blue")
	equal(t, "remembered", p.Asked(question.ID), question)
	atWork(t, p, builder)
}

func TestNothingStartsWhileFrozen(t *testing.T) {
	p := begin(t)
	p.Calls(planner, delegate(builder, "Build it"))
	p.Calls(planner, scenario.Escalate("Which colour?"))
	atWork(t, p, builder)

	step := p.Calls(builder, scenario.BoardWrite("k", event.Note, "c"), tell(reviewer, "Heads up"), readFile("a"))
	scenario.One[event.BoardWritten](t, step.Added)
	none[event.TurnStarted](t, step.Added)
	unchanged(t, p.Do(engagement.Start{Agent: builder, Tool: scenario.ReadFile}))
	atWork(t, p)

	scenario.One[event.ToolStarted](t, p.Answer("Blue").Added)
	atWork(t, p, planner, builder, reviewer)
}

func TestQuestionsArePutOneAtATimeEachForADay(t *testing.T) {
	p := begin(t)
	p.Calls(planner, ask(builder, "Go"), ask(reviewer, "Go"))
	p.Calls(builder, scenario.Escalate("first"))
	none[event.QuestionPut](t, p.Calls(reviewer, scenario.Escalate("second")).Added)
	first, second := p.Questions[0].ID, p.Questions[1].ID
	unchanged(t, p.Do(engagement.Answer{Question: second, By: scenario.Ada}))

	p.Wait(23 * time.Hour)
	equal(t, "put", scenario.One[event.QuestionPut](t, p.Answer("One").Added).ID, second)
	unchanged(t, p.Do(engagement.Answer{Question: first, By: scenario.Ada}))
	atWork(t, p)

	unchanged(t, p.Wait(24*time.Hour-time.Millisecond))
	p.Wait(time.Millisecond)
	ended(t, p, event.Blocked, event.CauseUnanswered, "reviewer", "24 hours")
}

func TestAnApprovalShowsTheArgumentsAndHoldsForOneCall(t *testing.T) {
	p := beginAsked(t)
	write := event.ToolCall{Name: scenario.WriteFile, Arguments: `{"path": "a",  "content": "<b>"}`}
	question := scenario.One[event.QuestionOpened](t, p.Calls(builder, write, write).Added)
	equal(t, "approval", []string{string(question.Kind), question.Tool, question.Text}, []string{"approval", scenario.WriteFile, write.Arguments})
	equal(t, "side effects", p.Spent.SideEffects, 0)

	step := p.Approve(scenario.Grace)
	equal(t, "decision", scenario.One[event.QuestionAnswered](t, step.Added), event.QuestionAnswered{ID: question.ID, By: scenario.Grace, Approved: true})
	none[event.Granted](t, step.Added)
	equal(t, "side effects", p.Spent.SideEffects, 1)

	p.Reports(builder, engagement.Report{Text: "Written."})
	unchanged(t, p.Do(engagement.AnswerApproval{Question: question.ID, By: scenario.Grace, Approve: true}))
	equal(t, "phase", p.Phase(), engagement.Frozen)
}

func TestOnlyADecisionApproves(t *testing.T) {
	p := beginAsked(t)
	p.Calls(builder, writeFile("a"))
	unchanged(t, p.Answer("yes, approved"))
	p.Say("!approve")
	none[event.ToolStarted](t, p.Journal)

	p = begin(t)
	p.Calls(planner, scenario.Escalate("May I?"))
	unchanged(t, p.Approve(scenario.Ada))
}

func TestADeniedCallDoesNotRun(t *testing.T) {
	p := beginAsked(t)
	p.Calls(builder, writeFile("a"))
	says(t, resultFor(t, builder, p.Deny(scenario.Grace)).Text, "Grace denied")
	p.Replies(builder, "I was not allowed.")
	p.Replies(planner, "Nothing was written.")
	none[event.ToolStarted](t, p.Journal)
	ended(t, p, event.Blocked, event.CauseNotDone)
}

func TestDeclaredToolsRunInOrder(t *testing.T) {
	p := beginAsked(t)
	p.Calls(builder, readFile("a"), runTests, scenario.Call(scenario.GenerateImage, nil))
	for _, tool := range []string{scenario.ReadFile, scenario.RunTests, scenario.GenerateImage} {
		equal(t, "running", p.Member(builder).Turn.RunningCall().Name, tool)
		equal(t, "pending", p.Pending(), nil)
		p.Reports(builder, engagement.Report{})
	}
	none[event.QuestionOpened](t, p.Journal)
	equal(t, "side effects", p.Spent.SideEffects, 2)
}
