package github

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	gh "github.com/google/go-github/v62/github"
)

const headerReset = "X-Ratelimit-Reset"

// rateLimit reports whether err is a rate limit, and how long it lasts, or zero if it does not say.
// The library recognises only some of GitHub's limits, and once it has seen one refuses calls
// itself, with no headers.
func rateLimit(err error, clockLag time.Duration) (wait time.Duration, limited bool) {
	var header http.Header
	if primary, ok := errors.AsType[*gh.RateLimitError](err); ok {
		header = primary.Response.Header
		if reset := primary.Rate.Reset; !reset.IsZero() {
			wait = atLeastASecond(time.Until(reset.Time))
		}
	} else if secondary, ok := errors.AsType[*gh.AbuseRateLimitError](err); ok {
		header = secondary.Response.Header
		if secondary.RetryAfter != nil {
			wait = atLeastASecond(*secondary.RetryAfter)
		}
	} else if refusal, ok := errors.AsType[*gh.ErrorResponse](err); ok && isLimit(refusal) {
		header = refusal.Response.Header
	} else {
		return 0, false
	}

	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		wait = atLeastASecond(time.Duration(seconds) * time.Second)
	} else if reset, err := strconv.ParseInt(header.Get(headerReset), 10, 64); err == nil && quotaSpent(header) {
		wait = atLeastASecond(time.Until(time.Unix(reset, 0)) + clockLag)
	}
	return wait, true
}

// atLeastASecond keeps a wait that has already expired from causing a busy loop.
func atLeastASecond(wait time.Duration) time.Duration { return max(wait, time.Second) }

func isLimit(refusal *gh.ErrorResponse) bool {
	switch refusal.Response.StatusCode {
	case http.StatusTooManyRequests:
		return true
	case http.StatusForbidden, http.StatusUnprocessableEntity:
		message := describe(refusal)
		return refusal.Response.Header.Get("Retry-After") != "" ||
			strings.Contains(message, "rate limit") || strings.Contains(message, "submitted too quickly")
	default:
		return false
	}
}

func quotaSpent(header http.Header) bool { return header.Get("X-Ratelimit-Remaining") == "0" }

// limitBackoff is the wait that GitHub asks for after a rate limit with no stated end: a minute,
// doubled while such limits follow each other. Requests that fail during one wait share it.
type limitBackoff struct {
	mu        sync.Mutex
	wait      time.Duration
	expiresAt time.Time
}

func (b *limitBackoff) next(now time.Time) time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case now.Before(b.expiresAt):
		return b.wait
	case now.Before(b.expiresAt.Add(b.wait)):
		b.wait = min(2*b.wait, 16*time.Minute)
	default:
		b.wait = time.Minute
	}
	b.expiresAt = now.Add(b.wait)
	return b.wait
}
