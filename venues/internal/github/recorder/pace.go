package recorder

import (
	"errors"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/greenroom/greenroom/adapters"
)

// GitHub allows 80 writes a minute and 500 an hour. The hour's are split into a burst and a steady
// refill, so that a busy spell never leaves a question waiting for the hour to turn.
const (
	writesPerMinute = 80
	hourlyRefill    = 10 * time.Second
	hourlyBurst     = 500 - int(time.Hour/hourlyRefill)
)

// pace says when GitHub may be called.
type pace struct {
	interval time.Duration
	// recent holds when the last writesPerMinute writes ended, oldest first.
	recent      []time.Time
	hourly      *rate.Limiter
	pausedUntil time.Time
}

func newPace(interval time.Duration) *pace {
	return &pace{
		interval: interval,
		recent:   make([]time.Time, writesPerMinute),
		hourly:   rate.NewLimiter(rate.Every(hourlyRefill), hourlyBurst),
	}
}

// next returns the earliest time for another write.
func (p *pace) next(now time.Time) time.Time {
	return latest(
		p.pausedUntil,
		p.recent[len(p.recent)-1].Add(p.interval),
		p.recent[0].Add(time.Minute),
		now.Add(p.refillTime(1, now)),
	)
}

// wrote counts a write, whatever came of it.
func (p *pace) wrote(now time.Time) {
	p.recent = append(p.recent[1:], now)
	p.hourly.ReserveN(now, 1)
}

// heed pauses all writes if err is a rate limit, which is the token's, and returns for how long.
func (p *pace) heed(err error) (wait time.Duration) {
	if limit, ok := errors.AsType[*adapters.RateLimitError](err); ok {
		wait = max(limit.RetryAfter, firstBackoff)
		p.pausedUntil = time.Now().Add(wait)
	}
	return wait
}

// timeFor estimates how long it takes to make so many writes.
func (p *pace) timeFor(writes int, now time.Time) time.Duration {
	return max(time.Duration(writes)*max(p.interval, time.Minute/writesPerMinute), p.refillTime(writes, now))
}

func (p *pace) refillTime(writes int, now time.Time) time.Duration {
	return time.Duration((float64(writes) - p.hourly.TokensAt(now)) * float64(hourlyRefill))
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
