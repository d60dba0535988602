package openai

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/internal/provider"
	"github.com/greenroom/greenroom/agents"
)

func TestOpenAIsOwnAddressSpeaksResponses(t *testing.T) {
	for baseURL, want := range map[string]string{
		"":                                  defaultBaseURL,
		"https://api.openai.com":            defaultBaseURL,
		"https://API.openai.com:443/v1/":    "https://API.openai.com:443/v1/",
		"https://eu.api.openai.com/v1":      "https://eu.api.openai.com/v1",
		"https://api.openai.com.example/v1": "",
		"https://notapi.openai.com/v1":      "",
		"http://127.0.0.1:8000/v1":          "",
	} {
		got, own := Address(Options{BaseURL: baseURL})
		speaksResponses := strings.Contains(fmt.Sprintf("%T", New(Options{BaseURL: baseURL})), "responsesSettings")
		if own != (want != "") || own && got != want || speaksResponses != own {
			t.Errorf("%q: got %q, own %v, Responses %v", baseURL, got, own, speaksResponses)
		}
	}
}

func reasoningItem(id string) string {
	return `{"id":"` + id + `","type":"reasoning","summary":[],"encrypted_content":"ZW5j"}`
}

func messageItem(phase, text string) string {
	return `{"type":"message","phase":"` + phase + `","content":[{"type":"output_text","text":"` + text + `"}]}`
}

func output(items ...string) fakemodel.Reply {
	return fakemodel.Reply{Body: `{"status":"completed","output":[` + strings.Join(items, ",") + `]}`}
}

func TestReasoningItemsReturnInPlace(t *testing.T) {
	s, o := serve(t, output(reasoningItem("rs_1"), messageItem("commentary", "Asking."), `{"id":"rs_2","type":"reasoning","summary":[]}`,
		reasoningItem("rs_3"), `{"type":"function_call","id":"fc_1","call_id":"theirs","name":"ask","arguments":"{}"}`, reasoningItem("rs_4")))
	m := NewResponses(o)
	resp, err := m.Complete(t.Context(), hello)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := m.Complete(t.Context(), answered(resp)); err != nil {
		t.Fatal(err)
	}
	var got, want struct{ Input any }
	err = errors.Join(json.Unmarshal(s.Calls()[1].Body, &got), json.Unmarshal([]byte(`{"input":[{"role":"user","content":"hello"},`+
		reasoningItem("rs_1")+`,{"role":"assistant","content":"Asking.","phase":"commentary"},`+
		reasoningItem("rs_3")+`,{"type":"function_call","call_id":"c00000001","name":"ask","arguments":"{}"},`+
		`{"type":"function_call_output","call_id":"c00000001","output":"done"}]}`), &want))
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("sent %s (%v)", s.Calls()[1].Body, err)
	}
}

func TestResponsesOfEachKind(t *testing.T) {
	events := func(each ...string) fakemodel.Reply {
		return fakemodel.Reply{ContentType: "text/event-stream", Body: "data: " + strings.Join(each, "\n\ndata: ") + "\n\n"}
	}
	for name, tc := range map[string]struct {
		reply fakemodel.Reply
		text  string
		err   error
	}{
		"commentary, then the answer": {reply: output(messageItem("commentary", "Looking."), messageItem("final_answer", "Yes.")), text: "Yes."},
		"a refusal":                   {reply: output(`{"type":"message","content":[{"type":"refusal","refusal":"No."}]}`), text: "No."},
		"filtered":                    {reply: fakemodel.Reply{Finish: "content_filter"}, err: provider.ErrWithheld},
		"items only in their events": {
			reply: events(`{"type":"response.output_item.done","item":`+messageItem("", "Yes.")+`}`, `{"type":"response.completed","response":{"output":[]}}`),
			text:  "Yes.",
		},
		"an error event":        {reply: events(`{"type":"error","code":"context_length_exceeded","message":"No."}`), err: agents.ErrContextOverflow},
		"a nested error object": {reply: events(`{"type":"error","error":{"code":"insufficient_quota","message":"No."}}`), err: agents.ErrOutOfCredit},
	} {
		_, o := serve(t, tc.reply)
		if got, err := NewResponses(o).Complete(t.Context(), hello); got.Text != tc.text || !errors.Is(err, tc.err) {
			t.Errorf("%s: got %q, %v", name, got.Text, err)
		}
	}
}

func TestResponsesObjectionsAreMetOnce(t *testing.T) {
	req := answered(agents.Response{
		ToolCalls: []agents.ToolCall{{Name: "ask"}},
		Opaque:    agents.Opaque{API: responsesOpaqueAPI, Data: []byte(`[{"reasoning":` + reasoningItem("rs_1") + `},{"call":true}]`)},
	})
	for rejection, gone := range map[string]string{
		"The encrypted content for item rs_1 could not be verified.": "rs_1",
		"Encrypted content is not supported with this model.":        `"include"`,
	} {
		s, o := serve(t, fakemodel.Reply{Status: 400, Text: rejection}, fakemodel.Say("ok"))
		_, err := NewResponses(o).Complete(t.Context(), req)
		if calls := s.Calls(); err != nil || !strings.Contains(string(calls[0].Body), gone) || strings.Contains(string(calls[1].Body), gone) {
			t.Errorf("%s: got %v, then sent %s", rejection, err, calls[len(calls)-1].Body)
		}
	}
}
