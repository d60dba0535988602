package main

import (
	"testing"
	"time"
)

func TestTheHeapGetsRoomOnlyUnderLoad(t *testing.T) {
	const mb = 1 << 20
	for _, c := range []struct {
		name            string
		live, allocated uint64
		took            time.Duration
		want            int
	}{
		{"a start", 3 * mb, 2 * mb, time.Millisecond, 100},
		{"light work", 8 * mb, 8 * mb, time.Minute, 100},
		{"the beginning of a load", 8 * mb, 8 * mb, time.Millisecond, 200},
		{"a steady load", 8 * mb, 24 * mb, busyInterval, 300},
		{"a heavy load", 8 * mb, 32 * mb, time.Millisecond, 400},
		{"the end of a load", 8 * mb, 32 * mb, time.Minute, 100},
		{"a large heap", 64 * mb, 32 * mb, time.Millisecond, 50},
		{"a very large heap", 512 * mb, 128 * mb, time.Millisecond, 25},
	} {
		if got := gcPercent(c.live, c.allocated, c.took); got != c.want {
			t.Errorf("%s: got %d%%, want %d%%", c.name, got, c.want)
		}
	}
}
