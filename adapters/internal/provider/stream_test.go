package provider_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/agents"
)

const longAnswer = "The plan has three steps: draft, review, ship. 完成。"

// stream returns the answer, what a reader of the deltas ends up with, and the deltas.
func stream(t *testing.T, m agents.StreamingModel) (resp agents.Response, shown string, deltas []agents.Delta) {
	t.Helper()
	resp, err := m.Stream(t.Context(), hello, func(d agents.Delta) {
		if deltas = append(deltas, d); d.Restart {
			shown = ""
		}
		shown += d.Text
	})
	if err != nil {
		t.Fatal(err)
	}
	return resp, shown, deltas
}

func TestEveryCallStreamsAndPlainAnswersWork(t *testing.T) {
	eachAdapter(t, func(t *testing.T, open newModel) {
		usage := agents.Usage{InputTokens: 900, OutputTokens: 70, CacheReadTokens: 500, CacheWriteTokens: 300, ReasoningTokens: 40}
		if apiOf(t) == "ollama" {
			usage.CacheWriteTokens, usage.ReasoningTokens = 0, 0 // It reports neither.
		}
		want := agents.Response{Text: longAnswer, Model: "m", Usage: usage, ToolCalls: []agents.ToolCall{{Name: "ask", Arguments: `{"to":"builder"}`}}}
		for plain, pieces := range map[bool]int{false: 8, true: 1} {
			s := serve(t, fakemodel.Reply{Text: longAnswer, Usage: usage, Plain: plain, ToolCalls: []fakemodel.ToolCall{{Name: "ask", Arguments: `{"to":"builder"}`}}})
			resp, shown, deltas := stream(t, open.on(s))
			equal(t, resp, want)
			equal(t, shown, longAnswer)
			equal(t, len(deltas), pieces)
			equal(t, s.Calls()[0].Stream, true)
		}
	})
}

func TestABrokenStreamIsRetriedAndItsTextVoided(t *testing.T) {
	eachAdapter(t, func(t *testing.T, open newModel) {
		t.Parallel()
		for name, broken := range map[string]fakemodel.Reply{
			"cut":     {Cut: true},
			"stalled": {Stall: true},
			"error":   {Then: &fakemodel.Reply{Status: 529, Text: "Overloaded"}},
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				broken.Text = "Half of this answer never arrives."
				s := serve(t, broken, fakemodel.Say(longAnswer))
				resp, shown, deltas := stream(t, open(options{BaseURL: s.URL, APIKey: fakemodel.Key, Model: "m", IdleTimeout: 2 * time.Second}))
				equal(t, []string{resp.Text, shown}, []string{longAnswer, longAnswer})
				equal(t, s.Count(), 2)
				if slices.Index(deltas, agents.Delta{Restart: true}) < 1 {
					t.Errorf("no text was voided: %+v", deltas)
				}
			})
		}
	})
}

func TestSilenceEndsACall(t *testing.T) {
	eachAdapter(t, func(t *testing.T, open newModel) {
		t.Parallel()
		s := serve(t, fakemodel.Reply{Text: longAnswer, Stall: true})
		_, err := open(options{BaseURL: s.URL, APIKey: fakemodel.Key, Model: "m", IdleTimeout: 50 * time.Millisecond}).Complete(t.Context(), hello)
		if !errors.Is(err, agents.ErrUnavailable) || !strings.HasSuffix(err.Error(), "its server sent nothing for 50ms") {
			t.Errorf("got %v", err)
		}
	})
}

func TestAnErrorInAStreamChoosesTheNextStep(t *testing.T) {
	eachAdapter(t, func(t *testing.T, open newModel) {
		for message, want := range map[string]error{"prompt is too long": agents.ErrContextOverflow, "insufficient credit": agents.ErrOutOfCredit} {
			s := serve(t, fakemodel.Reply{Text: longAnswer, Then: &fakemodel.Reply{Status: 400, Text: message}})
			if resp, err := open.on(s).Complete(t.Context(), hello); !errors.Is(err, want) || resp.Text != "" || s.Count() != 1 {
				t.Errorf("%s: got %q, %v after %d calls", message, resp.Text, err, s.Count())
			}
		}
	})
}

func TestAFailedRepairShowsTheFirstCause(t *testing.T) {
	eachAdapter(t, func(t *testing.T, open newModel) {
		s := serve(t, fakemodel.Reply{Status: 400, Text: "this region is not served"}, fakemodel.Reply{Status: 503, RetryAfter: "0"})
		withImage := agents.Message{Role: agents.RoleUser, Text: "see", Images: []agents.Attachment{{Data: png}}}
		_, err := open.on(s).Complete(t.Context(), agents.Request{Messages: []agents.Message{withImage}})
		equal(t, err.Error(), "the model's server refused the request (HTTP 400): this region is not served; "+
			"with the request changed, the model is unavailable: its server is overloaded (HTTP 503)")
		equal(t, errors.Is(err, agents.ErrUnavailable), true)
	})
}

func TestAHeadersValueStaysOutOfErrors(t *testing.T) {
	eachAdapter(t, func(t *testing.T, open newModel) {
		s := serve(t, fakemodel.Reply{Status: 403, Text: "gateway-secret is barred"})
		o := options{BaseURL: s.URL, APIKey: fakemodel.Key, Model: "m", Headers: map[string]string{"X-Gateway": "Token gateway-secret"}}
		_, err := open(o).Complete(t.Context(), hello)
		equal(t, err.Error(), "the model's server refused the request (HTTP 403): [key] is barred")
	})
}

// Each list has what is sent at first, and then after each refusal. The last is remembered.
func TestReasoningIsAskedForInTheNearestWayThatTheModelTakes(t *testing.T) {
	const unset = "unset"
	levels := map[string]map[agents.Reasoning][]string{
		"openai":           {"none": {`"reasoning_effort":"none"`, `"reasoning_effort":"low"`, unset}, "high": {`"reasoning_effort":"high"`, unset}},
		"openai-responses": {"none": {`"reasoning":{"effort":"none"}`, `"reasoning":{"effort":"low"}`, unset}, "high": {`"reasoning":{"effort":"high"}`, unset}},
		"anthropic":        {"none": {`"disabled"`, `"between_tools"`, `"effort":"low"`, unset}, "high": {`"effort":"high"},"thinking":{"type":"adaptive"}`, `"budget_tokens":6144`, unset}},
		"ollama":           {"none": {`"think":false`, unset}, "high": {`"think":"high"`, `"think":true`, unset}},
	}
	eachAdapter(t, func(t *testing.T, open newModel) {
		for level, want := range levels[apiOf(t)] {
			refusals := slices.Repeat([]fakemodel.Reply{{Status: 400, Text: "this thinking or reasoning_effort is not supported"}}, len(want)-1)
			s := serve(t, append(refusals, fakemodel.Say("ok"))...)
			m := open(options{BaseURL: s.URL, APIKey: fakemodel.Key, Model: "m", Reasoning: level})
			for range 2 {
				complete(t, m, agents.Request{Messages: hello.Messages, Tools: []agents.ToolSpec{ask}})
			}
			equal(t, s.Count(), len(want)+1)
			for i, call := range s.Calls() {
				body, part := string(call.Body), want[min(i, len(want)-1)]
				asks := strings.Contains(body, "effort") || strings.Contains(body, `"think`)
				if part == unset && asks || part != unset && !strings.Contains(body, part) {
					t.Errorf("%s, request %d: want %s in %s", level, i, part, body)
				}
			}
		}
	})
}

func TestListModels(t *testing.T) {
	eachAdapter(t, func(t *testing.T, open newModel) {
		s := fakemodel.New(t, nil, fakemodel.Serving("one", "two"))
		names, err := open.on(s).(agents.ModelLister).ListModels(t.Context())
		equal(t, err, nil)
		equal(t, names, []string{"one", "two"})
	})
}
