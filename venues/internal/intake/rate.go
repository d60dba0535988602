package intake

import (
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
)

// counter is one of a person's counts of inputs.
type counter int

const (
	requests counter = iota
	commands
	warnings
	secretNotices
)

type rateKey struct {
	venue   config.VenueID
	user    adapters.UserID
	counter counter
}

type stamp struct {
	id adapters.MessageID
	at time.Time
}

type window struct {
	stamps []stamp
	usedAt time.Time
}

// rateLimiter counts each person's inputs of the last minute. It uses the time when they were
// written, so a backlog that arrives all at once is not over the limit.
type rateLimiter struct {
	mu      sync.Mutex
	windows *simplelru.LRU[rateKey, window]
}

func newRateLimiter() *rateLimiter {
	windows, _ := simplelru.NewLRU[rateKey, window](100_000, nil) // Only a size below one fails.
	return &rateLimiter{windows: windows}
}

// allow counts an input, unless it is over the limit. One that comes again, because it could not be
// stored, counts once.
func (r *rateLimiter) allow(key rateKey, input stamp, limit int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	for _, w, ok := r.windows.GetOldest(); ok && now.Sub(w.usedAt) >= time.Minute; _, w, ok = r.windows.GetOldest() {
		r.windows.RemoveOldest()
	}
	w, _ := r.windows.Get(key)
	stamps := slices.DeleteFunc(w.stamps, func(s stamp) bool { return s.id == input.id || input.at.Sub(s.at).Abs() >= time.Minute })
	allowed := len(stamps) < limit
	if allowed {
		stamps = append(stamps, input)
	}
	r.windows.Add(key, window{stamps, now})
	return allowed
}
