package turn

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/mask"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// streamOf is a model that writes these pieces.
type streamOf []string

func (s streamOf) Complete(context.Context, agents.Request) (agents.Response, error) {
	return agents.Response{Text: strings.Join(s, "")}, nil
}

func (s streamOf) Stream(ctx context.Context, req agents.Request, onDelta func(agents.Delta)) (agents.Response, error) {
	for _, piece := range s {
		onDelta(agents.Delta{Text: piece})
	}
	return s.Complete(ctx, req)
}

// previewsOf returns what people are shown after each piece, from a model that may begin in its reasoning.
func previewsOf(t *testing.T, pieces []string, m *mask.Masker) (previews []string) {
	var written string
	c := modelCall{state: engagement.New("e"), Runner: &Runner{OnDelta: func(_ event.EngagementID, _ event.AttemptID, d agents.Delta) {
		written += d.Text
		previews = append(previews, PreviewOf(written, m))
	}}}
	if _, err := c.stream(t.Context(), Model{Model: streamOf(pieces), ID: "qwq"}, agents.Request{}); err != nil {
		t.Fatal(err)
	}
	return previews
}

// hidden is in the reasoning and the secret, and nowhere else.
const hidden = "Ж"

func FuzzReasoningAndSecretsNeverShow(f *testing.F) {
	marks := [][2]string{
		{"<think>", "</think>"},
		{"", "</think>"},
		{"[THINK]", "[/THINK]"},
		{"◁think▷", "◁/think▷"},
		{"<seed:think>", "</seed:think>"},
		{"<|begin_of_thought|>", "<|end_of_thought|>"},
		{"<|channel>thought", "<channel|>"},
	}
	for i := range uint8(len(marks)) {
		f.Add("Is a < b? Use `x", "It is `b`, so [1] holds.", i, []byte{0})
		f.Add("```go\nx := 1", "Like so:\n```go\nx\n```", i, []byte{4, 1})
	}
	const secret = hidden + "open " + hidden + "sesame"
	m, markup := mask.New(secret), regexp.MustCompile(`(?i)`+reasoningOpen+`|`+reasoningClose+`|final|<\|`)
	f.Fuzz(func(t *testing.T, thought, answer string, which uint8, sizes []byte) {
		if both := thought + " " + answer; len(both) > 300 || !utf8.ValidString(both) || strings.Contains(both, hidden) || markup.MatchString(both) {
			t.Skip()
		}
		mark := marks[int(which)%len(marks)]
		if mark[0] == "" && (strings.Contains(thought, "```") || strings.Contains(thought, "\n\n")) {
			t.Skip("with no opening mark, one that closes inside a code block is taken for a quotation")
		}
		answer = "\n\nSo " + answer + " " + secret + " "
		text := mark[0] + hidden + thought + hidden + mark[1] + answer
		if got := withoutReasoning(text); got != strings.TrimSpace(answer) {
			t.Fatalf("%q became %q", text, got)
		}
		previews, whole := previewsOf(t, fakemodel.Pieces(text, sizes), m), previewsOf(t, []string{text}, m)
		if strings.Contains(strings.Join(previews, ""), hidden) || previews[len(previews)-1] != whole[len(whole)-1] {
			t.Errorf("%q is shown as %q, and in one piece as %q", text, previews, whole)
		}
	})
}

func FuzzAWrittenCallKeepsItsArguments(f *testing.F) {
	// JSON stands for the arguments as an object, and TEXT for the question as it is.
	markups := []string{
		`<tool_call>{"name":"ask","arguments":JSON}</tool_call>`, `<|python_tag|>{"name":"ask","parameters":JSON}<|eom_id|>`,
		"[TOOL_CALLS]ask[ARGS]JSON", "<function=ask>JSON</function>", "<|channel|>commentary to=functions.ask <|constrain|>json<|message|>JSON<|call|>",
		"<|tool_calls_section_begin|><|tool_call_begin|>functions.ask:0<|tool_call_argument_begin|>JSON<|tool_calls_section_end|>",
		"<tool_call>\n<function=ask>\n<parameter=question>\nTEXT\n</parameter>\n</function>\n</tool_call>",
		`<function_calls><invoke name="ask"><parameter name="question">` + "\nTEXT\n</parameter></invoke></function_calls>",
		"<tool_call>ask\n<arg_key>question</arg_key><arg_value>\nTEXT\n</arg_value></tool_call>",
	}
	for i := range uint8(len(markups)) {
		for _, question := range []string{"7", "Is `a < b` in {\"x\": [1]}?\n```\ncode\n```", "Read functions.md, then call:me", "<p>é</p>"} {
			f.Add(question, i, uint8(1))
		}
	}
	tools := []agents.ToolSpec{{Name: "ask", Parameters: []byte(`{"properties":{"question":{"type":"string"}}}`)}}
	// No markup has a way to escape its own marks.
	ownMarks := regexp.MustCompile(`</(\w+:)?(tool_|function|invoke|arg_)|parameter>|<\|`)
	f.Fuzz(func(t *testing.T, question string, which, more uint8) {
		if !utf8.ValidString(question) || ownMarks.MatchString(question) {
			t.Skip()
		}
		var object strings.Builder
		encoder := json.NewEncoder(&object)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(struct{ Question string }{question}); err != nil {
			t.Fatal(err)
		}
		markup, times := strings.NewReplacer("JSON", object.String(), "TEXT", question).Replace(markups[int(which)%len(markups)]), 1+int(more%3)
		rest, calls := cutToolCalls("I will ask."+strings.Repeat("\n"+markup, times), tools)
		if rest != "I will ask." || len(calls) != times {
			t.Fatalf("%d of %q became %q and %+v", times, markup, rest, calls)
		}
		for _, call := range calls {
			var got struct{ Question string }
			if err := json.Unmarshal([]byte(call.Arguments), &got); err != nil || call.Name != "ask" || got.Question != question {
				t.Errorf("%q became %+v", markup, call)
			}
		}
	})
}
