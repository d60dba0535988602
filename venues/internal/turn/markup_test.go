package turn

import (
	"context"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
)

// answerTo returns what the core is told when the model writes text, with each call as "name arguments".
func answerTo(t *testing.T, text string) (kept, calls string) {
	s := newScene(t)
	s.Models = map[string]Model{"default": {Model: modelFunc(func(context.Context) (agents.Response, error) { return agents.Response{Text: text}, nil })}}
	s.Open("Plan it")
	answer := s.callModel().(engagement.Respond)
	var made []string
	for _, call := range answer.Calls {
		made = append(made, call.Name+" "+call.Arguments)
	}
	return answer.Text, strings.Join(made, "; ")
}

func TestMarkupIsRemovedAndTheAnswerKept(t *testing.T) {
	const unchanged = "="
	for text, want := range map[string]string{
		"<think>x<final>y</final>":                             "y",
		"<think>x<final>y</final></think>":                     "y",
		"<think>x</think><final>y</final>":                     "y",
		"<think>I use <final> later</think>y":                  "y",
		"<think>x<final>y":                                     "y",
		"<thought>x</thought><answer>y</answer>":               "y",
		"[THINK]x[/THINK]y":                                    "y",
		"<seed:think>x</seed:think>y<|im_end|>":                "y",
		"<|channel>thought x<channel|>y":                       "y",
		"y<｜end▁of▁sentence｜>":                                 "y",
		"Done.\n</tool_call>":                                  "Done.",
		"Here it is.\n\nNO_REPLY":                              "Here it is.",
		"Here it is. **NO_REPLY**":                             "Here it is.",
		"NO_REPLY\nHere it is.":                                "Here it is.",
		"NO_REPLY Here it is.":                                 "Here it is.",
		"[no_reply]":                                           engagement.Silence,
		`{"action": "NO_REPLY"}`:                               engagement.Silence,
		"NO_REPLY NO_REPLY":                                    engagement.Silence,
		"<think>x</think>NO_REPLY.":                            engagement.Silence,
		"NO_REPLY is the word, and the field is NO_REPLY":      unchanged,
		"Qwen writes <tool_call> tags, and `<|im_end|>`.":      unchanged,
		"```\n<tool_call>{\"name\":\"ask\"}</tool_call>\n```":  unchanged,
		`{"name": "Ada", "parameters": {"age": 36}}`:           unchanged,
		"Qwen wraps its reasoning in <think> tags, as a rule.": unchanged,
		"Ask for <thinking> first. It ends at </thinking>, and the answer follows.":               unchanged,
		"Put <think> and </think> around it.":                                                     unchanged,
		"Each turn ends with <|im_end|> in ChatML, and f <|x|> g is Haskell.":                     unchanged,
		"<review>\n  <reasoning>Short.</reasoning>\n  <answer>Yes</answer>\n</review>":            unchanged,
		"Like so:\n\n    <think>x</think>\n    <tool_call>{\"name\":\"ask\"}</tool_call>\n\nSee?": unchanged,
		`It writes <tool_call>{"name":"ask"}</tool_call> to call a tool.`:                         unchanged,
		"<reasoning>cut off":                     "",
		"I see <think>x</think>that.":            "I see that.",
		"a <|> b, and [TOOL_CALLS] is Mistral's": unchanged,
		"<|channel|>analysis<|message|>x<|end|><|start|>assistant<|channel|>final<|message|>y<|return|>": "y",
	} {
		if want == unchanged {
			want = text
		}
		if got, calls := answerTo(t, text); got != want || calls != "" {
			t.Errorf("%q became %q and the calls %q, want %q", text, got, calls, want)
		}
	}
}

func TestAToolCallWrittenAsTextIsMade(t *testing.T) {
	const arguments = `{"agent":"builder","question":"7"}`
	const object, call = `{"name":"ask","arguments":` + arguments + `}`, "ask " + arguments
	for markup, want := range map[string]string{
		"<tool_call>" + object + "</tool_call>": call,
		"<tool_call>\n" + object:                call,
		"<tool_call>" + object + "</tool_call>\n<tool_call>```json\n" + object + "\n```</tool_call>": call + "; " + call,
		`<tool_call>{"name":"ask","arguments":"{}"}</tool_call>`:                                     "ask {}",
		"[TOOL_CALLS][" + object + "," + object + "]":                                                call + "; " + call,
		"[TOOL_CALLS]ask[ARGS]" + arguments:                                                          call,
		`<|python_tag|>{"name":"ask","parameters":` + arguments + `}<|eom_id|>`:                      call,
		"<function=ask>" + arguments + "</function>":                                                 call,
		"<tool_call>\n<function=ask>\n<parameter=agent>\nbuilder\n</parameter>\n<parameter=question>\n7\n</parameter>\n</function>\n</tool_call>":          call,
		`<function_calls><invoke name="ask"><parameter name="agent">builder</parameter><parameter name="question">7</parameter></invoke></function_calls>`: call,
		"<tool_call>ask\n<arg_key>agent</arg_key><arg_value>builder</arg_value><arg_key>question</arg_key><arg_value>7</arg_value></tool_call>":            call,
		"<|tool_calls_section_begin|><|tool_call_begin|>functions.ask:0<|tool_call_argument_begin|>" + arguments + "<|tool_calls_section_end|>":            call,
		"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>ask\n```json\n" + arguments + "\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>":               call,
		"<|channel|>commentary to=functions.ask <|constrain|>json<|message|>" + arguments + "<|call|>":                                                     call,
		`<tool_call>{"name":"ask","arguments":{"agent":`: `ask <tool_call>{"name":"ask","arguments":{"agent":`,
	} {
		if text, calls := answerTo(t, "I will ask.\n"+markup); text != "I will ask." || calls != want {
			t.Errorf("%q became %q and the calls %q", markup, text, calls)
		}
	}
	if text, calls := answerTo(t, object); text != "" || calls != call {
		t.Errorf("a bare object became %q and the calls %q", text, calls)
	}
}

// BenchmarkMarkup shows that the cost stays linear for the marks that begin a search.
func BenchmarkMarkup(b *testing.B) {
	for _, unit := range []string{"<think><final>", "<tool_call>{", "<function=a>{", "NO_REPLY. a", "`<"} {
		text := strings.Repeat(unit, 1<<20/len(unit))
		b.Run(unit, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				withoutMarkup(text)
			}
		})
	}
}
