package usage

import (
	"strings"
	"testing"
	"time"
)

func TestParseQuery(t *testing.T) {
	now := time.Date(2026, 3, 14, 1, 0, 0, 0, time.UTC)
	for _, c := range []struct{ since, until, want string }{
		{"", "", "2026-03-01 2026-03-14"},
		{"7D", "", "2026-03-07 2026-03-14"},
		{"2h", "", "2026-03-13 2026-03-14"},
		{"", "2026-02", "2026-02-01 2026-02-28"},
		{"2026-01-05T23:00:00-05:00", "2026-01-06", "2026-01-06 2026-01-06"},
		{"2027-01-01", "", "2027-01-01 2027-01-01"},
		{"2026-03", "2026-02", "since (2026-03-01) is after until"},
		{"last week", "", "since must be a day"},
		{"", "2026-02-30", "until must be a day"},
	} {
		q, err := ParseQuery(c.since, c.until, "", "", now)
		got := q.Since + " " + q.Until
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("from %q to %q gives %q, want %q", c.since, c.until, got, c.want)
		}
	}
}
