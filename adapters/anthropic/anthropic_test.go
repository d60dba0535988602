package anthropic

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/internal/provider"
	"github.com/greenroom/greenroom/agents"
)

// What this adapter shares with the others is tested in adapters/internal/provider.

const (
	thinking = `{"type":"thinking","thinking":"Who?","signature":"c2ln"}`
	redacted = `{"type":"redacted_thinking","data":"ZW5j"}`
	cached   = `"cache_control":{"type":"ephemeral"}`
)

var (
	hello = agents.Message{Role: agents.RoleUser, Text: "hello"}
	ask   = []agents.ToolSpec{{Name: "ask"}}
)

func serve(t *testing.T, replies ...fakemodel.Reply) (*fakemodel.Server, agents.Model) {
	s := fakemodel.New(t, fakemodel.InOrder(replies...))
	return s, New(Options{BaseURL: strings.TrimSuffix(s.URL, "/v1"), APIKey: fakemodel.Key, Model: "m"})
}

func complete(t *testing.T, m agents.Model, req agents.Request) agents.Response {
	t.Helper()
	resp, err := m.Complete(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return resp
}

func wantJSON(t *testing.T, got []byte, want string) {
	t.Helper()
	var a, b any
	if err := errors.Join(json.Unmarshal(got, &a), json.Unmarshal([]byte(want), &b)); err != nil || !reflect.DeepEqual(a, b) {
		t.Errorf("got  %s\nwant %s (%v)", got, want, err)
	}
}

func TestThinkingReturnsInPlace(t *testing.T) {
	say := func(text string) string { return `{"type":"text","text":"` + text + `"}` }
	use := func(id string) string { return `{"type":"tool_use","id":"` + id + `","name":"ask","input":{"n":1}}` }
	list := func(blocks ...string) string { return "[" + strings.Join(blocks, ",") + "]" }
	written := list(thinking, say("One. "), use("x"), redacted, say("Two."), use("x"))
	for text, want := range map[string]string{
		"One. Two.": list(thinking, say("One. "), use("a"), redacted, say("Two."), use("b")),
		"Edited.":   list(thinking, say("Edited."), use("a"), redacted, use("b")),
		"":          list(thinking, use("a"), redacted, use("b")),
	} {
		s, m := serve(t, fakemodel.Reply{Body: `{"type":"message","content":` + written + `}`})
		resp := complete(t, m, agents.Request{Messages: []agents.Message{hello}, Tools: ask})
		if resp.Text != "One. Two." {
			t.Errorf("text %q", resp.Text)
		}
		resp.ToolCalls[0].ID, resp.ToolCalls[1].ID = "a", "b"
		complete(t, m, agents.Request{Tools: ask, Messages: []agents.Message{
			hello,
			{Role: agents.RoleAssistant, Text: text, ToolCalls: resp.ToolCalls, Opaque: resp.Opaque},
			{Role: agents.RoleTool, CallID: "a", Text: "1"},
			{Role: agents.RoleTool, CallID: "b", Text: "2"},
		}})
		var sent struct {
			Messages []struct{ Content json.RawMessage }
		}
		if err := json.Unmarshal(s.Calls()[1].Body, &sent); err != nil {
			t.Fatal(err)
		}
		wantJSON(t, sent.Messages[1].Content, want)
	}
}

func TestALastCallOnTheWire(t *testing.T) {
	s, m := serve(t, fakemodel.Say("ok"))
	complete(t, m, agents.Request{System: "Lead.", Messages: []agents.Message{
		hello,
		{Role: agents.RoleAssistant, ToolCalls: []agents.ToolCall{{ID: "a", Name: "ask"}}},
		{Role: agents.RoleTool, CallID: "a", Text: "refused", IsError: true},
		hello,
	}})
	wantJSON(t, s.Calls()[0].Body, `{"model":"m","max_tokens":8192,"stream":true,
		"tools":[{"name":"ask","input_schema":{"type":"object","properties":{}}}],"tool_choice":{"type":"none"},
		"system":[{"type":"text","text":"Lead.",`+cached+`}],
		"messages":[
			{"role":"user","content":[{"type":"text","text":"hello"}]},
			{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"ask","input":{}}]},
			{"role":"user","content":[
				{"type":"tool_result","tool_use_id":"a","is_error":true,"content":[{"type":"text","text":"refused"}]},
				{"type":"text","text":"hello",`+cached+`}]}]}`)
}

func TestToolsAreCachedWithoutASystemPrompt(t *testing.T) {
	s, m := serve(t, fakemodel.Say("ok"))
	complete(t, m, agents.Request{Messages: []agents.Message{hello}, Tools: ask})
	wantJSON(t, s.Calls()[0].Body, `{"model":"m","max_tokens":8192,"stream":true,
		"tools":[{"name":"ask","input_schema":{"type":"object","properties":{}},`+cached+`}],
		"messages":[{"role":"user","content":[{"type":"text","text":"hello",`+cached+`}]}]}`)
}

func TestObjectionsAreMetOnce(t *testing.T) {
	req := agents.Request{Messages: []agents.Message{
		hello, {Role: agents.RoleAssistant, Text: "hi", Opaque: agents.Opaque{API: opaqueAPI, Data: []byte("[" + thinking + "]")}}, hello,
	}}
	for rejection, met := range map[string]func(fakemodel.Call) bool{
		"max_tokens: 8192 > 4096, which is the maximum allowed number of output tokens": func(c fakemodel.Call) bool { return c.MaxTokens == 4096 },
		"messages.1.content.0: Invalid `signature` in `thinking` block":                 func(c fakemodel.Call) bool { return c.Messages[1].Opaque == "" },
	} {
		s, m := serve(t, fakemodel.Reply{Status: 400, Text: rejection})
		_, err := m.Complete(t.Context(), req)
		if calls := s.Calls(); err == nil || len(calls) != 2 || met(calls[0]) || !met(calls[1]) {
			t.Errorf("%s: got %v after %d calls", rejection, err, len(calls))
		}
	}
}

func TestUsageAndStopReasons(t *testing.T) {
	usage := agents.Usage{InputTokens: 321, OutputTokens: 4, CacheReadTokens: 300, CacheWriteTokens: 20}
	for reason, tc := range map[string]struct {
		want agents.Response
		err  error
	}{
		"end_turn":                      {want: agents.Response{Text: "So", Usage: usage}},
		"model_context_window_exceeded": {want: agents.Response{Text: "So", Usage: usage, Truncated: true}},
		"refusal":                       {agents.Response{Usage: usage}, provider.ErrWithheld},
	} {
		_, m := serve(t, fakemodel.Reply{Body: `{"type":"message","content":[{"type":"text","text":"So"}],"stop_reason":"` + reason +
			`","usage":{"input_tokens":1,"cache_creation_input_tokens":20,"cache_read_input_tokens":300,"output_tokens":4}}`})
		got, err := m.Complete(t.Context(), agents.Request{Messages: []agents.Message{hello}})
		if !errors.Is(err, tc.err) || !reflect.DeepEqual(got, tc.want) {
			t.Errorf("%s: got %+v, %v", reason, got, err)
		}
	}
}
