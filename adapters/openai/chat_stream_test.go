package openai

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/agents"
)

// deltas is a stream with a chunk for each delta, in CRLF, after a comment.
func deltas(each ...string) fakemodel.Reply {
	const before, after = `data: {"choices":[{"delta":`, "}]}\r\n\r\n"
	body := ": processing\r\n\r\n" + before + strings.Join(each, after+before) + after
	return fakemodel.Reply{ContentType: "text/event-stream", Body: body + `data: {"choices":[{"finish_reason":"stop"}]}` + "\r\n\r\n"}
}

func TestStreamedCallsInEachDialect(t *testing.T) {
	call := func(fields string) string { return `{"tool_calls":[{` + fields + `}]}` }
	for name, stream := range map[string]fakemodel.Reply{
		"interleaved": deltas(call(`"index":0,"id":"a","function":{"name":"ask","arguments":"{\"n\""}`), call(`"index":1,"id":"b","function":{"name":"ask"}`),
			call(`"index":0,"function":{"arguments":":1}"}`), call(`"index":1,"function":{"arguments":"{\"n\":2}"}`)),
		"no index":   deltas(call(`"id":"a","function":{"name":"ask","arguments":"{\"n\":1}"}`), call(`"id":"b","function":{"name":"ask","arguments":"{\"n\":2}"}`)),
		"same index": deltas(call(`"index":0,"id":"","function":{"name":"ask","arguments":"{\"n\":1}"}`), call(`"index":0,"id":"","function":{"name":"ask","arguments":{"n":2}}`)),
		"repeated name": deltas(call(`"index":0,"id":"a","function":{"name":"ask","arguments":"{\"n\""}`), call(`"index":0,"id":"a","function":{"name":"ask","arguments":":1}"}`),
			call(`"index":1,"id":"b","function":{"name":"ask","arguments":"{\"n\":2}"}`), call(`"index":1,"id":"b","function":{"name":"ask","arguments":""}`)),
	} {
		_, o := serve(t, stream)
		got, err := New(o).Complete(t.Context(), hello)
		if want := []agents.ToolCall{{Name: "ask", Arguments: `{"n":1}`}, {Name: "ask", Arguments: `{"n":2}`}}; err != nil || !reflect.DeepEqual(got.ToolCalls, want) {
			t.Errorf("%s: got %+v, %v", name, got.ToolCalls, err)
		}
	}
}

// answered is the transcript after each response's one call has had its result.
func answered(responses ...agents.Response) agents.Request {
	req := agents.Request{Messages: []agents.Message{hello.Messages[0]}}
	for i, resp := range responses {
		call := resp.ToolCalls[0]
		call.ID = "c0000000" + string(rune('1'+i))
		req.Messages = append(req.Messages,
			agents.Message{Role: agents.RoleAssistant, Text: resp.Text, ToolCalls: []agents.ToolCall{call}, Opaque: resp.Opaque},
			agents.Message{Role: agents.RoleTool, CallID: call.ID, Text: "done"})
	}
	return req
}

func TestReasoningDetailsGoBackWholeBesideTheIDThatTheyName(t *testing.T) {
	s, o := serve(t, deltas(
		`{"reasoning_content":"H","reasoning_details":[{"type":"reasoning.text","index":0,"text":"H","signature":null}]}`,
		`{"reasoning_content":"m.","reasoning_details":[{"type":"reasoning.text","index":0,"text":"m."},{"type":"reasoning.text","index":0,"signature":"c2ln"}]}`,
		`{"reasoning_details":[{"type":"reasoning.encrypted","id":"tool_7","data":"ZW5j"}],"tool_calls":[{"index":0,"id":"tool_7","function":{"name":"ask"}}]}`,
	))
	m := New(o)
	resp, err := m.Complete(t.Context(), hello)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := m.Complete(t.Context(), answered(resp, resp)); err != nil {
		t.Fatal(err)
	}
	for i, id := range []string{"tool_7", "c00000002"} { // An id may be sent only once.
		sent, result := s.Calls()[1].Messages[1+2*i], s.Calls()[1].Messages[2+2*i]
		want := `{"reasoning_content":"Hm.","reasoning_details":[{"index":0,"signature":"c2ln","text":"Hm.","type":"reasoning.text"},` +
			`{"type":"reasoning.encrypted","id":"` + id + `","data":"ZW5j"}]}`
		if sent.ToolCalls[0].ID != id || result.CallID != id || sent.Opaque != want {
			t.Errorf("step %d was sent as %+v, and answered as %s", i, sent, result.CallID)
		}
	}
}

func TestAThinkingModelGetsTheReasoningThatItDemands(t *testing.T) {
	foreign := agents.Response{ToolCalls: []agents.ToolCall{{Name: "ask"}}, Opaque: agents.Opaque{API: "anthropic", Data: []byte("[]")}}
	own := agents.Response{ToolCalls: foreign.ToolCalls, Opaque: agents.Opaque{API: chatOpaqueAPI, Data: []byte(`{"reasoning_content":"Mine."}`)}}
	for _, demand := range []string{
		"Missing `reasoning_content` field in the assistant message at message index 1.",
		"The `reasoning_content` in the thinking mode must be passed back to the API.",
		"thinking is enabled but reasoning_content is missing in assistant tool call message at index 1",
	} {
		s := fakemodel.New(t, func(c fakemodel.Call) fakemodel.Reply {
			if !strings.Contains(c.Messages[1].Opaque, "reasoning_content") || !strings.Contains(c.Messages[3].Opaque, "Mine.") {
				return fakemodel.Reply{Status: 400, Text: demand}
			}
			return fakemodel.Say("ok")
		})
		if _, err := New(Options{BaseURL: s.URL, APIKey: fakemodel.Key, Model: "m"}).Complete(t.Context(), answered(foreign, own)); err != nil || s.Count() != 2 {
			t.Errorf("%s: got %v after %d calls", demand, err, s.Count())
		}
	}
}

func TestAServerThatRefusesStreamingFieldsStillAnswers(t *testing.T) {
	s, o := serve(t,
		fakemodel.Reply{Status: 422, Body: `{"message":{"detail":[{"type":"extra_forbidden","loc":["body","stream_options"],"msg":"Extra inputs are not permitted"}]}}`},
		fakemodel.Reply{Status: 500, Text: "Cannot use tools with stream"},
		fakemodel.Say("ok"))
	resp, err := New(o).Complete(t.Context(), hello)
	calls := s.Calls()
	if err != nil || resp.Text != "ok" || len(calls) != 3 || strings.Contains(string(calls[1].Body), "stream_options") || !calls[1].Stream || calls[2].Stream {
		t.Errorf("got %q, %v after %d calls", resp.Text, err, len(calls))
	}
}

func TestOnlyAnUnknownRefusalIsAnInvalidRequest(t *testing.T) {
	for status, want := range map[int]bool{400: true, 422: true, 403: false, 401: false} {
		_, o := serve(t, fakemodel.Reply{Status: status, Text: "No."})
		if _, err := New(o).Complete(t.Context(), hello); errors.Is(err, agents.ErrInvalidRequest) != want {
			t.Errorf("%d: got %v", status, err)
		}
	}
}
