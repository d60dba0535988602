package mcp_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/mcp"
)

func TestEveryPartOfAResultReachesTheModelOnce(t *testing.T) {
	text := func(texts ...string) string {
		var blocks []string
		for _, text := range texts {
			quoted, _ := json.Marshal(text)
			blocks = append(blocks, `{"type":"text","text":`+string(quoted)+`}`)
		}
		return strings.Join(blocks, ",")
	}
	picture := strings.Repeat("aGkh", 20)
	b := start(t, mcp.Options{Argv: argv("server")})
	for name, c := range map[string]struct{ content, structured, want string }{
		"a sentence and rows": {text("Found 1."), `{"rows":[{"a":"x<y"}]}`, "Found 1.\n" + `{"rows":[{"a":"x<y"}]}`},
		"the same JSON":       {text("Found.", `{ "b": 1.0, "a": 2 }`), `{"a":2,"b":1}`, "Found.\n" + `{ "b": 1.0, "a": 2 }`},
		"other JSON":          {text(`{"a":2}`), `{"a":2,"b":1}`, `{"a":2}` + "\n" + `{"a":2,"b":1}`},
		"a wrapped text":      {text("hello\n"), `{"content":"hello\n"}`, "hello\n"},
		"a wrapped list":      {text("a", `{"b":1}`), `{"result":["a",{"b":1}]}`, "a\n" + `{"b":1}`},
		"a longer list":       {text("a"), `{"result":["a","b"]}`, "a\n" + `{"result":["a","b"]}`},
		"an empty list":       {``, `{"result":[]}`, `{"result":[]}`},
		"a named number":      {text("3"), `{"errors":3}`, "3\n" + `{"errors":3}`},
		"a copy of a file": {
			`{"type":"image","mimeType":"image/png","data":"` + picture + `"}`, `{"png":["` + picture + `"],"width":2}`,
			`{"png":["[a file of this result]"],"width":2}`,
		},
		"a long number": {``, `{"id":1234567890123456789}`, `{"id":1234567890123456800}` + "\n[Numbers of 16 digits or more in this JSON may have been rounded.]"},
		"resources": {
			`{"type":"resource","resource":{"uri":"file:///work/a.txt","text":"A"}},` +
				`{"type":"resource_link","name":"b","uri":"file:///work/b.txt","description":"The log"},` +
				`{"type":"resource_link","name":"c","uri":"db://c","title":"Sales"}`, `null`,
			"<a.txt>\nA\nb.txt: The log\nc <db://c> Sales",
		},
	} {
		if got := b.says("s_answer", `{"content":[`+c.content+`],"structuredContent":`+c.structured+`}`, "").Text; got != c.want {
			t.Errorf("%s:\ngot  %q\nwant %q", name, got, c.want)
		}
	}

	got, err := b.call("s_answer", `{"isError":true,"structuredContent":{"code":7},"content":[`+text("No.")+`,{"type":"image","mimeType":"image/png","data":"aGk="}]}`)
	if err == nil || !strings.HasSuffix(err.Error(), "No.\n"+`{"code":7}`) || len(got.Attachments) != 1 {
		t.Errorf("a failure gave %+v, %v", got, err)
	}
}
