package discord

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

// maxOptionalWait is the longest that a post waits for a new thread or a new webhook.
const maxOptionalWait = 10 * time.Second

// limitKey names one rate limit. The zero key is the bot's global limit.
type limitKey struct {
	// name is a route with its ids left out, or the X-RateLimit-Bucket that several routes may share.
	name string
	// resource is the channel, server or webhook. Each has a separate limit.
	resource string
}

// limitKeyOf returns the key of a request's route.
func limitKeyOf(r request) limitKey {
	var key limitKey
	segments := strings.Split(r.path, "/")
	for i, segment := range segments {
		if _, err := strconv.ParseUint(segment, 10, 64); err != nil {
			continue
		}
		if i == 1 {
			key.resource = segment
		}
		segments[i] = "{id}"
	}
	key.name = r.method + " /" + strings.Join(segments, "/")
	return key
}

// rateLimits remembers which rate limits are used up. Requests that would be refused are not made,
// since enough refusals get the IP address banned.
type rateLimits struct {
	mu           sync.Mutex
	blockedUntil map[limitKey]time.Time
	// buckets holds the bucket that Discord last named for each route.
	buckets map[string]string
}

// wait is how long the route stays blocked; it is not positive if a request may be made.
func (l *rateLimits) wait(route limitKey) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return max(time.Until(l.blockedUntil[route]), time.Until(l.blockedUntil[l.bucketOf(route)]), time.Until(l.blockedUntil[limitKey{}]))
}

// update records a response's rate limit headers, and returns a *RateLimitError for a 429.
func (l *rateLimits) update(route limitKey, res response) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.blockedUntil == nil {
		l.blockedUntil, l.buckets = map[limitKey]time.Time{}, map[string]string{}
	}
	if bucket := res.header.Get("X-RateLimit-Bucket"); bucket != "" {
		l.buckets[route.name] = bucket
	}
	remaining, reset := res.header.Get("X-RateLimit-Remaining"), seconds(res.header.Get("X-RateLimit-Reset-After"))
	if remaining == "0" {
		l.block(l.bucketOf(route), reset)
	}
	if res.status != http.StatusTooManyRequests {
		return nil
	}

	var payload struct {
		RetryAfter json.Number `json:"retry_after"`
		Global     bool        `json:"global"`
	}
	// A 429 that is not JSON comes from Cloudflare, and applies to every route.
	global := json.Unmarshal(res.body, &payload) != nil || payload.Global || res.header.Get("X-RateLimit-Global") == "true"
	wait := cmp.Or(seconds(payload.RetryAfter.String()), seconds(res.header.Get("Retry-After")), time.Second)
	switch {
	case global:
		l.block(limitKey{}, wait)
	case remaining == "" || reset == 0:
		l.block(l.bucketOf(route), wait)
	default:
		// The headers gave the bucket's state. A route may have a stricter limit of its own.
		l.block(route, wait)
	}
	return &adapters.RateLimitError{RetryAfter: wait}
}

// bucketOf returns the route itself until Discord has named its bucket. The caller holds mu.
func (l *rateLimits) bucketOf(route limitKey) limitKey {
	return limitKey{cmp.Or(l.buckets[route.name], route.name), route.resource}
}

// block is called with mu held.
func (l *rateLimits) block(key limitKey, wait time.Duration) {
	now := time.Now()
	maps.DeleteFunc(l.blockedUntil, func(_ limitKey, until time.Time) bool { return until.Before(now) })
	if until := now.Add(wait); until.After(l.blockedUntil[key]) {
		l.blockedUntil[key] = until
	}
}

// isLongRateLimit reports a rate limit that is too long to wait out for an optional step.
func isLongRateLimit(err error) bool {
	limit, ok := errors.AsType[*adapters.RateLimitError](err)
	return ok && limit.RetryAfter > maxOptionalWait
}

// seconds reads a decimal number of seconds. Anything else is zero.
func seconds(text string) time.Duration {
	n, _ := strconv.ParseFloat(text, 64)
	return max(0, time.Duration(n*float64(time.Second)).Round(time.Millisecond))
}
