package turn

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

func newLongScene(t *testing.T) scene {
	s := newScene(t)
	s.Setting.Lead = scenario.Builder
	s.Terms(scenario.Builder).Budget = agents.Budget{ModelCalls: 1000, Tokens: 1 << 30, WallMs: 1 << 30}
	return s
}

// overflow refuses the lead's prompt as too long, and returns the one that it is given next.
func (s scene) overflow() agents.Request {
	s.Fails(scenario.Builder, event.Overflow, "")
	return s.prompt(scenario.Builder)
}

func TestTrimmingShrinksAnyPromptAndKeepsItWhole(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		filler := func() string { return strings.Repeat("é", 1+random.IntN(2)*(6000+random.IntN(20_000))) }
		s := newLongScene(t)
		s.Setting.History = event.HistoryOf(event.HistoryLine{Person: "Ada", Text: filler()})
		s.Open("request " + filler())
		for range random.IntN(6) {
			if random.IntN(3) == 0 {
				s.Say("request " + filler())
				s.Replies(scenario.Builder, filler())
				continue
			}
			calls := slices.Repeat([]event.ToolCall{scenario.Call(scenario.ReadFile, scenario.Args{"note": filler()})}, 1+random.IntN(3))
			s.Responds(scenario.Builder, engagement.Respond{Text: filler(), Calls: calls})
			for range calls {
				s.Reports(scenario.Builder, engagement.Report{Text: filler()})
			}
		}
		before := len(flatten(s.prompt(scenario.Builder)))
		req := s.overflow()
		if after := len(flatten(req)); before > 10_000 && after > before*6/10 {
			t.Errorf("seed %d: %d bytes became %d", seed, before, after)
		}
		wantIn(t, flatten(req), "\nrequest é")
		checkWhole(t, req.Messages)
	}
}

// checkWhole holds messages to the promises of agents.Request.
func checkWhole(t *testing.T, messages []agents.Message) {
	t.Helper()
	var awaited []string
	for i, m := range messages {
		switch {
		case m.Role == agents.RoleTool && len(awaited) > 0 && awaited[0] == m.CallID:
			awaited = awaited[1:]
		case m.Role == agents.RoleTool || len(awaited) > 0:
			t.Fatalf("message %d (%s %s) comes where the results of %q are due", i, m.Role, m.CallID, awaited)
		case m.Role == agents.RoleAssistant && (i == 0 || i == len(messages)-1):
			t.Fatalf("message %d of %d is the model's own", i, len(messages))
		}
		for _, call := range m.ToolCalls {
			if awaited = append(awaited, call.ID); !json.Valid([]byte(call.Arguments)) {
				t.Fatalf("message %d has broken arguments", i)
			}
		}
	}
	if len(awaited) > 0 {
		t.Fatalf("%q have no results", awaited)
	}
}

func TestHistoryIsTrimmedBeforeTheAgentsOwnWork(t *testing.T) {
	s := newLongScene(t)
	s.Setting.History = event.HistoryOf(event.HistoryLine{Person: "Ada", Text: strings.Repeat("chatter ", 1000)})
	s.Open("Build it")
	s.read(scenario.Builder, "first result")
	s.read(scenario.Builder, "second result")
	text := flatten(s.overflow())
	wantIn(t, text, "Build it", "first result", "second result")
	wantOut(t, text, "chatter", trimNotice)
}

func TestATrimmedAgentStillKnowsWhatItWasAsked(t *testing.T) {
	s := newLongScene(t)
	s.Open("Build it")
	s.Calls(scenario.Builder, scenario.BoardWrite("k", event.Note, strings.Repeat("bulk ", 5000))) // Arguments have no stub.
	s.Calls(scenario.Builder, scenario.Delegate(scenario.Reviewer, "Review"))
	s.Replies(scenario.Builder, "Started.")
	s.Replies(scenario.Reviewer, "Reviewed.")
	text := flatten(s.overflow())
	wantIn(t, text, "Build it", "Reviewed.", trimNotice)
	wantOut(t, text, strings.Repeat("bulk ", 100))
}
