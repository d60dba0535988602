package turn

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

type modelFunc func(context.Context) (agents.Response, error)

func (f modelFunc) Complete(ctx context.Context, _ agents.Request) (agents.Response, error) {
	return f(ctx)
}

func (s scene) callModel() engagement.Command {
	return s.CallModel(s.t.Context(), s.State, s.Policy, *s.Member(scenario.Planner).Turn.ModelCall, func(engagement.Retry) bool { return true })
}

func TestReasoningIsRemoved(t *testing.T) {
	const unchanged = "="
	for text, want := range map[string]string{
		"<think>hm</think>\n\nYes.":                                 "Yes.",
		"<think></think>Yes.":                                       "Yes.",
		"<THINKING>hm</Thinking>Yes.":                               "Yes.",
		"A<think>hm</think> B<think>hm</think> C":                   "A B C",
		"<think>cut off":                                            "",
		"Yes. <think>cut off":                                       "Yes.",
		"the template opened it</think>Yes.":                        "Yes.",
		"<think>a <think>b</think> c</think>Yes.":                   "Yes.",
		"<think>try ```go</think>Yes:\n```go\nx\n```":               "Yes:\n```go\nx\n```",
		"<think>I end with `</think>`, so</think>Yes.":              "Yes.",
		"A lone ` <think>hm</think>":                                "A lone `",
		"Models write `<think>` and `</think>`.":                    unchanged,
		"Use `cut(\"<think>\")` here.":                              unchanged,
		"```go\nconst a, b = \"</think>\", \"<think>\"\n```\nDone.": unchanged,
		"a < b, says the <thinker>":                                 unchanged,
	} {
		if want == unchanged {
			want = text
		}
		if got := withoutReasoning(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestFallback(t *testing.T) {
	down := fmt.Errorf("%w: overloaded", agents.ErrUnavailable)
	names := []string{"default", "second", "third", ""}
	for name, c := range map[string]struct {
		failures []error
		want     string
	}{
		"is not needed":              {[]error{nil}, "default"},
		"follows the chain":          {[]error{down, down, nil}, "third"},
		"ends with the chain":        {[]error{down, down, down}, "error: the model is unavailable: overloaded"},
		"covers spent credit":        {[]error{agents.ErrOutOfCredit, agents.ErrUnknownModel, nil}, "third"},
		"is not for a lasting fault": {[]error{errors.New("bad key " + secret)}, "error: bad key " + masked},
		"can overflow":               {[]error{down, agents.ErrContextOverflow}, "context_overflow: " + down.Error() + "; with its fallback, " + agents.ErrContextOverflow.Error()},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.Models = map[string]Model{}
			var asked []string
			for i, name := range names[:3] {
				s.Models[name] = Model{Label: name, Fallback: names[i+1], Queue: NewQueue(1), Model: modelFunc(func(context.Context) (agents.Response, error) {
					asked = append(asked, name)
					return agents.Response{Text: "Yes."}, c.failures[i]
				})}
			}
			s.Open("Plan it")
			var got string
			switch command := s.callModel().(type) {
			case engagement.Respond:
				got = command.Model
			case engagement.Fail:
				got = fmt.Sprint(command.Failure, ": ", command.Error)
			}
			if got != c.want || !slices.Equal(asked, names[:len(c.failures)]) {
				t.Errorf("got %q after asking %q, want %q", got, asked, c.want)
			}
			if s.Models["second"].Queue.used+s.Models["third"].Queue.used > 0 {
				t.Error("a slot in a fallback's queue was not given back")
			}
		})
	}
}

func TestAFullFallbackIsAwaitedUntilTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene(t)
		full := NewQueue(1)
		full.TryEnter()
		down := modelFunc(func(context.Context) (agents.Response, error) { return agents.Response{}, agents.ErrUnavailable })
		s.Models = map[string]Model{"default": {Model: down, Fallback: "second"}, "second": {Queue: full}}
		s.Open("Plan it")
		if got, _ := s.callModel().(engagement.Fail); got.Failure != event.OutOfTime {
			t.Errorf("got %+v", got)
		}
	})
}

func TestOpaqueFieldsGoBackUnchanged(t *testing.T) {
	opaque := agents.Opaque{API: "openai", Data: []byte(`{"b": "<sig>", "a": 1.0}`)}
	s := newScene(t)
	s.Models = map[string]Model{"default": {Model: modelFunc(func(context.Context) (agents.Response, error) {
		return agents.Response{Opaque: opaque, ToolCalls: []agents.ToolCall{{Name: engagement.ToolAgents, Opaque: opaque}}}, nil
	})}}
	s.Open("Plan it")
	s.Do(s.callModel())
	if sent := s.prompt(scenario.Planner).Messages[2]; !reflect.DeepEqual(sent.Opaque, opaque) || !reflect.DeepEqual(sent.ToolCalls[0].Opaque, opaque) {
		t.Errorf("got %+v", sent)
	}
}
