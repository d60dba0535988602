package turn

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

func TestAPromptAndItsAnswerFitTheContext(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		filler := func() string { return strings.Repeat("word ", random.IntN(2)*random.IntN(8000)) }
		s := newLongScene(t)
		model := Model{ContextTokens: 4096 + random.Int64N(30_000), MaxOutputTokens: 8192}
		s.Models = map[string]Model{"default": model}
		s.Setting.History = event.HistoryOf(event.HistoryLine{Person: "Ada", Text: filler()}, event.HistoryLine{Person: "Bo", Text: filler()})
		s.Open("request " + filler() + "the question")
		for range random.IntN(6) {
			s.read(scenario.Builder, filler())
		}
		req := s.prompt(scenario.Builder)
		if total := requestTokens(req)*5/4 + req.MaxOutputTokens; total > model.ContextTokens || req.MaxOutputTokens < 1024 {
			t.Errorf("seed %d: %d tokens, %d of them for the answer, in a context of %d", seed, total, req.MaxOutputTokens, model.ContextTokens)
		}
		wantIn(t, flatten(req), "\nrequest ", "the question")
		checkWhole(t, req.Messages)
	}
}

func TestTheOldestHistoryMakesRoomFirst(t *testing.T) {
	s := newLongScene(t)
	s.Models = map[string]Model{"default": {ContextTokens: 8192}}
	for i := range 50 {
		s.Setting.History = append(s.Setting.History, event.HistoryOf(event.HistoryLine{Person: "Ada", Text: fmt.Sprintf("line %d %s end %[1]d.", i, strings.Repeat("word ", 100))})...)
	}
	s.Open("Build it")
	text := flatten(s.prompt(scenario.Builder))
	wantIn(t, text, "Build it", "line 40 ", "end 49.")
	wantOut(t, text, "line 0 ")
}

func TestARefusalOfALongPromptIsTrimmedOnceAndBothCausesShown(t *testing.T) {
	for request, want := range map[string]string{
		"Build it":                   "the model's server refused the request: cause 1",
		strings.Repeat("word ", 600): "the model's server refused the request: cause 1; with a shorter prompt, the model's server refused the request: cause 2",
	} {
		s, calls := newScene(t), 0
		s.Models = map[string]Model{"default": {Model: modelFunc(func(context.Context) (agents.Response, error) {
			calls++
			return agents.Response{}, fmt.Errorf("%w: cause %d", agents.ErrInvalidRequest, calls)
		})}}
		for s.Open(request); s.Phase() == engagement.Running; {
			s.Do(s.callModel())
		}
		if got := s.Root().Result.Error; got != want {
			t.Errorf("got %q", got)
		}
	}
}
