package openai

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/internal/provider"
	"github.com/greenroom/greenroom/agents"
)

// What this adapter shares with the others is tested in adapters/internal/provider.

var hello = agents.Request{Messages: []agents.Message{{Role: agents.RoleUser, Text: "hello"}}}

func serve(t *testing.T, replies ...fakemodel.Reply) (*fakemodel.Server, Options) {
	s := fakemodel.New(t, fakemodel.InOrder(replies...))
	return s, Options{BaseURL: s.URL, APIKey: fakemodel.Key, Model: "m"}
}

func TestDialects(t *testing.T) {
	type response = agents.Response
	message := func(m string) string { return `{"choices":[{"finish_reason":"stop","message":` + m + `}]}` }
	for name, tc := range map[string]struct {
		body string
		want response
		err  error
	}{
		"nulls": {body: `{"error":null,"usage":null,"choices":[{"message":{"content":null,"tool_calls":null,"reasoning_content":null}}]}`},
		"parts": {
			body: message(`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"text","text":"a"},{"type":"text","text":"b"}]}`),
			want: response{Text: "ab"},
		},
		"reasoning alone": {body: message(`{"content":"","reasoning":"hm"}`)},
		"refusal":         {body: message(`{"content":null,"refusal":"No."}`), want: response{Text: "No."}},
		"calls without ids, in any form": {
			body: message(`{"tool_calls":[{"function":{"name":"a","arguments":{"n":1}}},{"id":"","function":{"name":"b","arguments":""}},` +
				`{"id":7,"function":{"name":"c","arguments":null}},{"function":{"name":"d","arguments":"{broken"}}]}`),
			want: response{ToolCalls: []agents.ToolCall{
				{Name: "a", Arguments: `{"n":1}`}, {Name: "b", Arguments: "{}"}, {Name: "c", Arguments: "{}"}, {Name: "d", Arguments: "{broken"},
			}},
		},
		"thinking only in the total": {
			body: `{"choices":[],"usage":{"prompt_tokens":10,"completion_tokens":2,"total_tokens":50}}`,
			want: response{Usage: agents.Usage{InputTokens: 10, OutputTokens: 40, ReasoningTokens: 38}},
		},
		"negative usage":           {body: `{"choices":[],"usage":{"prompt_tokens":-1,"completion_tokens":-1,"total_tokens":-2}}`},
		"filtered after some text": {body: `{"choices":[{"message":{"content":"Step one"},"finish_reason":"content_filter"}]}`, err: provider.ErrWithheld},
		"filtered":                 {body: `{"choices":[{"finish_reason":"content_filter"}]}`, err: provider.ErrWithheld},
		"content of a kind":        {body: message(`{"content":7}`), err: provider.ErrMalformed},
		"error in a choice": {
			body: `{"choices":[{"message":{"content":"Half"},"error":{"code":400,"message":"context length exceeded"}}]}`,
			err:  agents.ErrContextOverflow,
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, o := serve(t, fakemodel.Reply{Body: tc.body})
			got, err := New(o).Complete(t.Context(), hello)
			if errors.Is(tc.err, agents.ErrContextOverflow) {
				tc.want.Billed = agents.BilledNothing
			} else if tc.err != nil {
				tc.want.Billed = agents.BilledAll
			}
			if !errors.Is(err, tc.err) || !reflect.DeepEqual(got, tc.want) {
				t.Errorf("got %+v, %v\nwant %+v, %v", got, err, tc.want, tc.err)
			}
		})
	}
}

func TestObjectionsAreMetOnce(t *testing.T) {
	req := agents.Request{Messages: []agents.Message{
		hello.Messages[0],
		{
			Role:      agents.RoleAssistant,
			ToolCalls: []agents.ToolCall{{ID: "abcdefghi", Name: "ask"}},
			Opaque:    agents.Opaque{API: chatOpaqueAPI, Data: []byte(`{"reasoning_content":"hm"}`)},
		},
		{Role: agents.RoleTool, CallID: "abcdefghi", Text: "done"},
	}}
	for rejection, change := range map[string]struct{ gone, added string }{
		"Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.":             {`"max_tokens"`, `"max_completion_tokens":8192`},
		"max_tokens is too large: 8192. This model supports at most 4096 completion tokens":                                      {gone: `"max_`},
		"maximum context length is 4096 tokens. However, you requested 8212 tokens (20 in the messages, 8192 in the completion)": {gone: `"max_`},
		"Function call is missing a thought_signature in functionCall parts.":                                                    {added: "skip_thought_signature_validator"},
		"property 'reasoning_content' is unsupported":                                                                            {gone: "reasoning_content"},
	} {
		s, o := serve(t, fakemodel.Reply{Status: 400, Text: rejection})
		if _, err := New(o).Complete(t.Context(), req); err == nil || s.Count() != 2 {
			t.Fatalf("%s: got %v after %d calls", rejection, err, s.Count())
		}
		before, after := string(s.Calls()[0].Body), string(s.Calls()[1].Body)
		differs := func(has, lacks, text string) bool {
			return text == "" || strings.Contains(has, text) && !strings.Contains(lacks, text)
		}
		if !differs(before, after, change.gone) || !differs(after, before, change.added) {
			t.Errorf("%s:\nfirst %s\nthen  %s", rejection, before, after)
		}
	}
}

func TestWhatAModelAlwaysWantsIsRemembered(t *testing.T) {
	s, o := serve(t,
		fakemodel.Reply{Status: 400, Text: "'max_tokens' is not supported. Use 'max_completion_tokens'."},
		fakemodel.Reply{Status: 400, Text: "To use function tools, use /v1/responses or set reasoning_effort to 'none'."},
		fakemodel.Say("ok"))
	m := New(o)
	for range 2 {
		if _, err := m.Complete(t.Context(), hello); err != nil {
			t.Fatal(err)
		}
	}
	if body := string(s.Calls()[3].Body); !strings.Contains(body, `"max_completion_tokens":8192,"reasoning_effort":"none"`) {
		t.Errorf("the next call sent %s", body)
	}
}
