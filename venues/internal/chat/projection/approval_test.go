package projection_test

import (
	"strings"
	"testing"

	"github.com/greenroom/greenroom/venues/internal/chat/projection"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

func TestAnApprovalShowsWhatWouldHappen(t *testing.T) {
	const readIt = "`. Read that before you decide."
	longDiff, longText := strings.Repeat("+line\n", 100), strings.Repeat("word ", 300)+"end"
	for name, c := range map[string]struct {
		arguments string
		preview   *event.Preview
		shown     string
		file      projection.File
	}{
		"a diff": {
			preview: &event.Preview{Summary: "Change `a`.", Diff: "-thw\r\n+the ```\r-forged\u202e\n"},
			shown:   "Change `a`.\n\n````diff\n-thw\n+the ```\ufffd-forged\ufffd\n````",
		},
		"a command": {
			preview: &event.Preview{Summary: "Run `t`.", Argv: []string{"sh", "-c", "go test\n./...", ""}},
			shown:   "Run `t`.\n\n```\nsh -c \"go test\\n./...\" \"\"\n```",
		},
		"other arguments": {
			arguments: `{"to":"**all** @here","body":"one\n\"two\"","n":2,"tags":["a"],"":"","none":null}`,
			shown:     "- `to`: `**all** @here`\n- `body`:\n```\none\n\"two\"\n```\n- `n`: `2`\n- `tags`: `[\"a\"]`\n- `\"\"`: `\"\"`\n- `none`: `null`",
		},
		"a long diff": {
			preview: &event.Preview{Summary: "Create `a`.", Diff: longDiff},
			shown:   "Create `a`.\n\nThe change is too long to show here, so all of it is in `change.diff" + readIt,
			file:    projection.File{Name: "change.diff", Text: longDiff},
		},
		"a short diff below a long text": {
			preview: &event.Preview{Summary: "Push `a`.\n\n" + longText, Diff: "+line\n"},
			shown:   "Push `a`.\n\n```diff\n+line\n```\n\nThe rest is too long to show here, so all of it is in `approval.md" + readIt,
			file:    projection.File{Name: "approval.md", Text: "Push `a`.\n\n" + longText + "\n\n```diff\n+line\n```\n"},
		},
		"long arguments": {
			arguments: `{"body":"` + longText + `"}`,
			shown:     "What it would do is too long to show here, so all of it is in `approval.md" + readIt,
			file:      projection.File{Name: "approval.md", Text: "- `body`: `" + longText + "`\n"},
		},
	} {
		p := scenario.New(t)
		p.Open("Do it")
		got := projection.Approval(p.State, event.QuestionOpened{ID: "q-1", Agent: builder, Tool: "act", Text: c.arguments, Preview: c.preview}, "")
		want := "**Approval needed:** builder wants to use `act` for Ada.\n\n" + c.shown + "\n\nAnswer `!approve q-1` or `!deny q-1`."
		if got.Text != want || got.File != c.file {
			t.Errorf("%s: got\n%q with %q, want\n%q with %q", name, got.Text, got.File, want, c.file)
		}
	}
}
