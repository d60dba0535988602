package forget

import (
	"testing"
	"time"
)

func TestWhatCountsAsAQuotation(t *testing.T) {
	q, written := newQuotes(), time.Date(2026, 3, 14, 12, 0, 0, 0, time.UTC)
	for _, text := range []string{
		"yes please", "@planner @qa my salary is too low", "我们决定使用数据库迁移，下周六凌晨两点开始执行",
		"The first half says nothing, and the second names my illness\n> what somebody else has written",
	} {
		q.add(text, written)
	}
	for text, want := range map[string]string{
		"yes please":                                 "yes please",
		"He said my salary is too low, twice":        "He said [deleted], twice",
		"Asked: The first half says…":                "Asked: [deleted]…",
		"The first half says a lot":                  "The first half says a lot",
		"(nothing, and the second names my illness)": "([deleted])",
		"what somebody else has written":             "what somebody else has written",
		"他说决定使用数据库迁移，下周六凌晨三点":                        "他说[deleted]三点",
	} {
		if got := q.erase(text, written); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	if older := "my salary is too low"; q.erase(older, written.Add(-time.Hour)) != older {
		t.Error("a text from before the message was taken for a quotation")
	}
}
