package engagement_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

func TestAnEmptyAnswerIsRetriedOnce(t *testing.T) {
	for _, empty := range []string{"", " \n\t"} {
		p := begin(t)
		scenario.One[event.ModelCalled](t, p.Replies(planner, empty).Added)
		equal(t, "transcript entries", len(p.Member(planner).Transcript), 1)
		p.Replies(planner, empty)
		ended(t, p, event.Blocked, event.CauseError, "empty answer twice")
	}

	p := begin(t)
	p.Replies(planner, "")
	p.Calls(planner, lookUp)
	p.Replies(planner, "")
	p.Replies(planner, "Here.")
	succeeded(t, p)
}

func TestAnAnswerBesideAToolCallIsKept(t *testing.T) {
	p := begin(t)
	p.Responds(planner, engagement.Respond{Text: "Two days.", Calls: []event.ToolCall{lookUp}})
	p.Calls(planner, lookUp)
	p.Replies(planner, "")
	p.Replies(planner, "")
	succeeded(t, p)
	equal(t, "result", p.Root().Result.Text, "Two days.")
}

func TestATellNeedsNoWords(t *testing.T) {
	p := begin(t)
	p.Calls(planner, tell(builder, "Soon."))
	none[event.ModelCalled](t, p.Replies(builder, "").Added)
	p.Replies(planner, "Told.")
	succeeded(t, p)
}

func TestCallsWithMissingOrEqualIDsEachGetAResult(t *testing.T) {
	p := begin(t)
	named := lookUp
	named.ID = "call_0"
	seen := map[event.CallID]bool{}
	for range 2 {
		for _, result := range scenario.All[event.ToolAnswered](p.Calls(planner, lookUp, lookUp, named, named).Added) {
			seen[result.Call] = true
			equal(t, "length of an id", len(result.Call), 9)
		}
	}
	equal(t, "results with an id of their own", len(seen), 8)
}

func TestOpaqueFieldsAreKept(t *testing.T) {
	p := begin(t)
	call, signature := lookUp, event.Opaque{API: "anthropic", Data: `{ "z":1,  "a":"<\u00e9>" }`}
	call.Opaque = signature
	p.Responds(planner, engagement.Respond{Calls: []event.ToolCall{call}, Opaque: signature})
	response := p.Member(planner).Transcript[1].Response
	equal(t, "opaque fields", []event.Opaque{response.Opaque, response.Calls[0].Opaque}, []event.Opaque{signature, signature})
}

func TestAnOverflowTrimsAndRetriesOnce(t *testing.T) {
	p := begin(t)
	p.Calls(planner, scenario.BoardWrite("k", event.Note, strings.Repeat("long ", 4000)))
	before := callInFlight(p, planner).InputTokens
	scenario.One[event.Trimmed](t, p.Fails(planner, event.Overflow, "too long").Added)
	if after := callInFlight(p, planner).InputTokens; after > before*6/10 {
		t.Fatalf("the prompt went from %d tokens to %d", before, after)
	}
	p.Calls(planner, lookUp)
	scenario.One[event.Trimmed](t, p.Fails(planner, event.Overflow, "too long").Added)
	p.Fails(planner, event.Overflow, "too long")
	ended(t, p, event.Blocked, event.CauseError, "too long")
}

func TestACutOffAnswerIsKeptButIsNoSuccess(t *testing.T) {
	p := begin(t)
	p.Responds(planner, engagement.Respond{Text: "Step one is", Truncated: true})
	ended(t, p, event.Exhausted, event.CauseBudget, "cut off at the model's output limit (maxOutputTokens)")
	equal(t, "result", p.Root().Result.Text, "Step one is")

	p = begin(t)
	p.Responds(planner, engagement.Respond{Text: "Step", Truncated: true, Usage: event.Usage{Output: callInFlight(p, planner).MaxOutputTokens}})
	ended(t, p, event.Exhausted, event.CauseBudget, "ran out of tokens")
}

func TestAModelCutOffInThoughtIsNotAskedAgain(t *testing.T) {
	p := begin(t)
	none[event.ModelCalled](t, p.Responds(planner, engagement.Respond{Truncated: true}).Added)
	ended(t, p, event.Exhausted, event.CauseBudget, "cut off at the model's output limit (maxOutputTokens)")
}

func TestACallThatWasCutOffIsNotMade(t *testing.T) {
	for _, cutOff := range []event.ToolCall{runTests, writeFile("a"), delegate(reviewer, "Review it")} {
		t.Run(cutOff.Name, func(t *testing.T) {
			p := beginAsked(t)
			step := p.Responds(builder, engagement.Respond{Calls: []event.ToolCall{lookUp, cutOff}, Truncated: true})
			none[event.ToolStarted](t, step.Added)
			none[event.QuestionOpened](t, step.Added)
			none[event.MailSent](t, step.Added)
			results := scenario.All[event.ToolAnswered](step.Added)
			equal(t, "the whole call failed", results[0].IsError, false)
			says(t, results[1].Text, "Nothing was done", "output limit")
		})
	}
}

func TestTheLimitOnToolCalls(t *testing.T) {
	p := begin(t)
	step := p.Calls(planner, slices.Repeat([]event.ToolCall{lookUp}, 64)...)
	equal(t, "results", len(scenario.All[event.ToolAnswered](step.Added)), 64)
	none[event.ToolAnswered](t, p.Calls(planner, slices.Repeat([]event.ToolCall{lookUp}, 65)...).Added)
	ended(t, p, event.Blocked, event.CauseError, "limit is 64")
}

func TestTheLimitOnAnAsksReply(t *testing.T) {
	received := func(reply string) string {
		var receipt struct{ Reply string }
		text := resultFor(t, planner, beginAsked(t).Replies(builder, reply)).Text
		equal(t, "error", json.Unmarshal([]byte(text), &receipt), nil)
		return receipt.Reply
	}
	full := strings.Repeat("é", agents.MaxToolResultBytes/2)
	equal(t, "whole", received(full) == full, true)

	cut := received(full + "!")
	says(t, cut, "é\n[Cut here", "256 KiB")
	equal(t, "within the limit", len(cut) <= agents.MaxToolResultBytes, true)
}

func TestAnAgentThatLeftTheConfigurationFails(t *testing.T) {
	p := beginAsked(t)
	delete(p.Policy.Agents, builder)
	says(t, resultFor(t, planner, p.Calls(builder, lookUp)).Text, "failed", "no longer in the configuration")
}
