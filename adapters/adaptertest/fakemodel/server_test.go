package fakemodel

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// errorRecorder gets the failure that a Server reports.
type errorRecorder struct {
	testing.TB
	failures chan string
}

func (w errorRecorder) Errorf(format string, args ...any) { w.failures <- fmt.Sprintf(format, args...) }

func TestRejections(t *testing.T) {
	const (
		chat = `{"model":"m","tools":[{"type":"function","function":{"name":"ask","parameters":{"type":"object","properties":{}}}}],
			"messages":[{"role":"user","content":"hi"},
			{"role":"assistant","tool_calls":[{"id":"a","type":"function","function":{"name":"one","arguments":"{}"}},
				{"id":"b","type":"function","function":{"name":"two","arguments":"{}"}}]},
			{"role":"tool","tool_call_id":"a","content":"1"},{"role":"tool","tool_call_id":"b","content":"2"}]}`
		tools    = `"tools":[{"name":"ask","input_schema":{"type":"object","properties":{}}}],`
		messages = `{"model":"m","max_tokens":9,` + tools + `"messages":[{"role":"user","content":[{"type":"text","text":"hi"}]},
			{"role":"assistant","content":[{"type":"thinking","thinking":"","signature":"s"},
				{"type":"tool_use","id":"a","name":"one","input":{}},{"type":"tool_use","id":"b","name":"two","input":{}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"a"},{"type":"tool_result","tool_use_id":"b"}]}]}`
	)
	type edit struct{ from, to, want string }
	shared := []edit{
		{}, // Unedited, the request passes.
		{Key, "other", "wrong API key"},
		{`"model":"m"`, `"model":""`, "model is required"},
		{`"model"`, `"engine"`, "unknown field"},
		{`"hi"`, `" "`, "empty"},
		{`"id":"b"`, `"id":"a"`, "duplicate call id"},
		{`"id":"b"`, `"id":"b b"`, "bad call id"},
		{`_id":"b"`, `_id":"c"`, "answers no call"},
		{`"ask"`, `"a.sk"`, "bad tool name"},
		{`"two"`, `""`, "bad tool name"},
		{`"object"`, `"array"`, "schema"},
		{`"properties":{}`, `"properties":{},"anyOf":[]`, "schema"},
	}
	for path, api := range map[string]struct {
		body  string
		edits []edit
	}{
		"/chat/completions": {chat, []edit{
			{`,{"role":"tool","tool_call_id":"b","content":"2"}`, "", "not followed by their results"},
			{`{"role":"tool","tool_call_id":"a"`, `{"role":"user"`, "not followed by their results"},
			{`"arguments":"{}"`, `"arguments":"{"`, "not a JSON object"},
			{`"content":"2"`, `"content":null`, "empty content"},
		}},
		"/messages": {messages, []edit{
			{`,{"type":"tool_result","tool_use_id":"b"}`, "", "not followed by their results"},
			{`"tool_use_id":"a"},`, `"tool_use_id":"a"}]},{"role":"user","content":[`, "all results belong"},
			{`[{"type":"tool_result"`, `[{"type":"text","text":"x"},{"type":"tool_result"`, "misplaced"},
			{`"thinking":"",`, "", "misplaced"},
			{`"max_tokens":9,`, "", "max_tokens is required"},
			{tools, "", "must define tools"},
		}},
	} {
		w := errorRecorder{t, make(chan string, 1)}
		s := New(w, InOrder(Say("ok")))
		for _, e := range append(api.edits, shared...) {
			body := strings.NewReader(strings.Replace(api.body, e.from, e.to, 1))
			req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+path, body)
			req.Header.Set("Authorization", "Bearer "+strings.Replace(Key, e.from, e.to, 1))
			req.Header.Set("Content-Type", "application/json")
			req.Header.Set("Anthropic-Version", "2023-06-01")
			resp, err := http.DefaultClient.Do(req)
			if err != nil {
				t.Fatal(err)
			}
			resp.Body.Close()
			var failure string
			if len(w.failures) > 0 {
				failure, _, _ = strings.Cut(<-w.failures, "\n")
			}
			if passed := resp.StatusCode == http.StatusOK; passed != (e.want == "") || !strings.Contains(failure, e.want) {
				t.Errorf("%s with %s for %s: status %d, failure %q, want %q", path, e.to, e.from, resp.StatusCode, failure, e.want)
			}
		}
		if s.Count() != 1 {
			t.Errorf("%s: %d calls reached the handler, want 1", path, s.Count())
		}
	}
}
