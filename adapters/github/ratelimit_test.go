package github

import (
	"testing"
	"time"
)

func TestBackoffDoublesWhileLimitsFollowEachOther(t *testing.T) {
	var b limitBackoff
	start := time.Now()
	for _, step := range []struct{ minute, want time.Duration }{
		{0, 1}, {0, 1}, {1, 2}, {3, 4}, {7, 8}, {15, 16}, {31, 16}, {100, 1},
	} {
		if got := b.next(start.Add(step.minute * time.Minute)); got != step.want*time.Minute {
			t.Errorf("at minute %d: wait %s, want %d minutes", step.minute, got, step.want)
		}
	}
}
