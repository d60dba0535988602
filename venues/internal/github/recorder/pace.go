package recorder

import (
	"slices"
	"time"

	"golang.org/x/time/rate"
)

// GitHub allows 80 writes a minute and 500 an hour. The hour's are split into a burst and a steady
// refill, so that a busy period never leaves a question waiting for the hour to turn.
const (
	writesPerMinute = 80
	hourlyRefill    = 10 * time.Second
	hourlyBurst     = 500 - int(time.Hour/hourlyRefill)
)

// pace is GitHub's outbox.Pace.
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

func (p *pace) Next(now time.Time) time.Time {
	return latest(
		p.pausedUntil,
		p.recent[len(p.recent)-1].Add(p.interval),
		p.recent[0].Add(time.Minute),
		now.Add(p.refillTime(1, now)),
	)
}

func (p *pace) Wrote(now time.Time) {
	p.recent = append(p.recent[1:], now)
	p.hourly.ReserveN(now, 1)
}

// Pause stops all writes, since a rate limit is the token's.
func (p *pace) Pause(retryAfter time.Duration) time.Duration {
	wait := max(retryAfter, firstBackoff)
	p.pausedUntil = time.Now().Add(wait)
	return wait
}

func (p *pace) TimeFor(writes int, now time.Time) time.Duration {
	return max(time.Duration(writes)*max(p.interval, time.Minute/writesPerMinute), p.refillTime(writes, now))
}

func (p *pace) refillTime(writes int, now time.Time) time.Duration {
	return time.Duration((float64(writes) - p.hourly.TokensAt(now)) * float64(hourlyRefill))
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
