package turn

import (
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/mask"
)

// Each reply is cut at every character, as a stream may be.
func TestNoPreviewShowsWhatTheReplyHides(t *testing.T) {
	m := mask.New("ZZ open ZZsesame")
	for written, last := range map[string]string{
		"Use Postgres, since it lasts. ":                                    "Use Postgres, since it lasts.",
		"<think>ZZ ZZ</think>Use Postgres. ":                                "Use Postgres.",
		"◁think▷ZZ ZZ◁/think▷用 Postgres 吧":                                  "用 Postgres 吧",
		"<|channel|>analysis<|message|>ZZ ZZ<|end|>Yes it is. ":             "Yes it is.",
		"<reasoning>ZZ ZZ</reasoning><answer>Yes it is. ":                   "Yes it is.",
		"The key is sk-ant-api03-" + strings.Repeat("Z", 40) + " for now. ": " for now.",
		"Say ZZ open ZZsesame twice. ":                                      " twice.",
		"NO_REPLY \n":                                                       "",
		"**no_reply** as it is not for me ":                                 "",
		`{"name": "ZZ", "arguments": {"to": "ZZ ZZ"}}`:                      "",
		"I will look.\n<invoke name=\"ZZ\">ZZ ZZ</invoke>":                  "I will",
	} {
		shown := ""
		for end := range written + "." {
			shown = PreviewOf(written[:end], m)
			if strings.ContainsAny(shown, "Z<◁{_") || strings.Contains(shown, "sk-") {
				t.Errorf("%q is shown as %q", written[:end], shown)
			}
		}
		if !strings.HasSuffix(shown, last) || last == "" && shown != "" {
			t.Errorf("%q ends as %q, want %q", written, shown, last)
		}
	}
}
