package openai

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

func outcomeOf(read func(io.Reader, func(string)) (agents.Response, error), body io.Reader) (o outcome) {
	var err error
	if o.Response, err = read(body, func(text string) { o.shown += text }); err != nil {
		o.err = err.Error()
	}
	return o
}

func FuzzAnyStreamReadsTheSameInAnyPackets(f *testing.F) {
	for _, body := range []string{
		deltas(`{"content":"é"}`, `{"content":[{"type":"text","text":"b"}],"reasoning_content":"c"}`).Body + "data: [DONE]\n\n",
		deltas(`{"tool_calls":[{"index":0,"id":1,"function":{"name":"ask","arguments":{"n":2}}}]}`).Body,
		deltas(`{"reasoning_details":[{"type":"reasoning.text","text":"a"},{"type":"reasoning.text","signature":"s"},null]}`).Body,
		"\ufeff" + strings.ReplaceAll(deltas(`{"refusal":"No"}`).Body, "\r\n", "\r"),
		"data: {\"choices\":\r\ndata: [{\"finish_reason\":\"length\"}]}\r\n\r\nevent: ping\ndata: x\n\n",
		"event: error\ndata: {\"error\":{\"message\":\"overloaded\"}}\n\n",
	} {
		f.Add(body, []byte{0})
	}
	f.Fuzz(func(t *testing.T, body string, sizes []byte) {
		want, got := outcomeOf(readChatStream, strings.NewReader(body)), outcomeOf(readChatStream, fakemodel.Packets(body, sizes))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("in packets it is %+v, and whole %+v", got, want)
		}
	})
}

// callHeads are the ways in which servers mark the first part of a call, and its further parts. # is the call's number.
var callHeads = [][2]string{
	{`"index":#,"id":"id#","function":{"name":"ask",`, `"index":#,"function":{`},
	{`"index":#,"id":"id#","function":{"name":"ask",`, `"index":#,"id":"id#","function":{"name":"ask",`},
	{`"index":#,"id":"id#","function":{"name":"ask",`, `"index":#,"id":"","function":{"name":"",`},
	{`"id":"id#","function":{"name":"ask",`, `"function":{`},
	{`"index":0,"id":"","function":{"name":"ask",`, `"index":0,"function":{`},
}

func FuzzAStreamGivesTheAnswerThatWasCutUp(f *testing.F) {
	for dialect := range uint8(len(callHeads)) {
		f.Add("Héllo\r\n\r\ndata: [DONE]", "Let me think.", `{"a":{"b":"}"}}`, `{}`, dialect, []byte{0, 3})
		f.Add("", "", "{} \n", " {}\n", dialect, []byte{0})
	}
	f.Fuzz(func(t *testing.T, text, reasoning, first, second string, dialect uint8, sizes []byte) {
		isObject := func(s string) bool { return strings.HasPrefix(strings.TrimSpace(s), "{") && json.Valid([]byte(s)) }
		if !utf8.ValidString(text+" "+reasoning+" "+first+" "+second) || !isObject(first) || !isObject(second) {
			t.Skip()
		}
		parts := []string{`{"role":"assistant","reasoning_content":""}`}
		for _, piece := range fakemodel.Pieces(reasoning, sizes) {
			parts = append(parts, fmt.Sprintf(`{"reasoning_content":%s}`, quoted(piece)))
		}
		for _, piece := range fakemodel.Pieces(text, sizes) {
			parts = append(parts, fmt.Sprintf(`{"content":%s}`, quoted(piece)))
		}
		for n, arguments := range []string{first, second} {
			for i, piece := range fakemodel.Pieces(arguments, sizes) {
				head := strings.ReplaceAll(callHeads[int(dialect)%len(callHeads)][min(i, 1)], "#", fmt.Sprint(n))
				parts = append(parts, fmt.Sprintf(`{"tool_calls":[{%s"arguments":%s}}]}`, head, quoted(piece)))
			}
		}
		const call = `{"function":{"name":"ask","arguments":%s}}`
		whole := fmt.Sprintf(`{"choices":[{"message":{"content":%s,"reasoning_content":%s,"tool_calls":[`+call+","+call+`]}}]}`,
			quoted(text), quoted(reasoning), quoted(first), quoted(second))

		want, got := outcomeOf(readChatAnswer, strings.NewReader(whole)), outcomeOf(readChatStream, fakemodel.Packets(deltas(parts...).Body, sizes))
		if !reflect.DeepEqual(got, want) || got.Text != text || got.shown != text {
			t.Errorf("streamed it is %+v, and whole %+v", got, want)
		}
	})
}
