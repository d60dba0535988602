package recorder

import (
	"cmp"
	"slices"
	"time"

	"github.com/greenroom/greenroom/venues/internal/store"
)

const (
	firstBackoff = 500 * time.Millisecond
	// lookDelay parts the two looks for a marker, since GitHub's lists can lag behind a write.
	lookDelay = 2 * time.Second
	// maxBackoff keeps two writes, with the looks between them, within 30 seconds.
	maxBackoff = 30*time.Second - lookDelay
	// reportAfter failures in a row, which take about a minute, are an error for the operator to look at.
	reportAfter = 8
)

func backoff(failures int) time.Duration { return min(firstBackoff<<min(failures-1, 10), maxBackoff) }

// delay is the trouble that a line's first parcel is in. A restart forgets it, and so starts over.
type delay struct {
	until    time.Time
	failures int
	// missed is set when the marker has been looked for once since the last write, in vain.
	missed bool
}

// delays holds the delay of each line that has one.
type delays map[string]delay

// choose returns the line to serve next, and when that is due.
//
// A line that has failed takes its turn from the end of its delay, and has no priority: however many
// are stuck, they cannot use up the writes of those that are not.
func (d delays) choose(lines []store.Queue, now time.Time) (store.Queue, time.Time) {
	due := func(l store.Queue) time.Time { return latest(d[l.Name].until, now) }
	turn := func(l store.Queue) time.Time { return latest(d[l.Name].until, l.Since) }
	rank := func(l store.Queue) int {
		switch healthy := d[l.Name].failures == 0; {
		case healthy && isStateLine(l.Name):
			return 0
		case healthy && l.Urgent:
			return 1
		default:
			return 2
		}
	}
	first := slices.MinFunc(lines, func(a, b store.Queue) int {
		return cmp.Or(due(a).Compare(due(b)), cmp.Compare(rank(a), rank(b)), turn(a).Compare(turn(b)))
	})
	return first, due(first)
}

// ready counts the parcels that wait for nothing but their turn.
func (d delays) ready(lines []store.Queue, now time.Time) (parcels int) {
	for _, l := range lines {
		if !d[l.Name].until.After(now) {
			parcels += l.OutboxItems
		}
	}
	return parcels
}
