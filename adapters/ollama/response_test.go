package ollama

import (
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/agents"
)

// outcome is all that a caller learns from an answer.
type outcome struct {
	agents.Response
	shown, err string
}

func outcomeOf(body io.Reader) (o outcome) {
	var err error
	if o.Response, err = readAnswer(body, func(text string) { o.shown += text }); err != nil {
		o.err = err.Error()
	}
	return o
}

func FuzzAnyLinesReadTheSameInAnyPackets(f *testing.F) {
	f.Add(`{"message":{"content":"é","thinking":"b"}}`+"\r\n"+`{"done":true,"done_reason":"length","eval_count":2}`, []byte{0})
	f.Add(`{"message":{"tool_calls":[{"function":{"name":"ask","arguments":null}}]},"done":true}`, []byte{2})
	f.Add(`{"message":{"content":"a"}}`+"\n"+`{"error":"out of memory"}`, []byte{5})
	f.Fuzz(func(t *testing.T, body string, sizes []byte) {
		want, got := outcomeOf(strings.NewReader(body)), outcomeOf(fakemodel.Packets(body, sizes))
		if !reflect.DeepEqual(got, want) || got.err == "" && got.shown != got.Text {
			t.Errorf("in packets it is %+v, and whole %+v", got, want)
		}
	})
}

func FuzzLinesGiveTheAnswerThatWasCutUp(f *testing.F) {
	f.Add("Héllo\n{\"done\":true}", "Let me think.", "Why?", []byte{0, 3}, uint16(90))
	f.Fuzz(func(t *testing.T, text, thinking, question string, sizes []byte, lost uint16) {
		if !utf8.ValidString(text + " " + thinking) {
			t.Skip()
		}
		quoted := func(s string) []byte { data, _ := json.Marshal(s); return data }
		calls := fmt.Sprintf(`"tool_calls":[{"function":{"name":"ask","arguments":{"question":%s}}}]`, quoted(question))
		const end = `"done":true,"model":"m","prompt_eval_count":3,"eval_count":2}`
		var lines strings.Builder
		for _, piece := range fakemodel.Pieces(thinking, sizes) {
			fmt.Fprintf(&lines, `{"message":{"thinking":%s}}`+"\n", quoted(piece))
		}
		for _, piece := range fakemodel.Pieces(text, sizes) {
			fmt.Fprintf(&lines, `{"message":{"content":%s}}`+"\n", quoted(piece))
		}
		body := lines.String() + `{"message":{` + calls + "}}\n{" + end
		whole := fmt.Sprintf(`{"message":{"content":%s,"thinking":%s,%s},%s`, quoted(text), quoted(thinking), calls, end)

		want, got := outcomeOf(strings.NewReader(whole)), outcomeOf(fakemodel.Packets(body, sizes))
		if !reflect.DeepEqual(got, want) || got.Text != text || len(got.ToolCalls) != 1 {
			t.Errorf("streamed it is %+v, and whole %+v", got, want)
		}
		if cut := outcomeOf(strings.NewReader(body[:len(body)-1-int(lost)%len(body)])); !strings.Contains(cut.err, "before the answer was complete") {
			t.Errorf("without its end it is %+v", cut)
		}
	})
}
