package fakegithub

import (
	"cmp"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"
)

// Failure is a failure to inject into one request. The zero Failure injects none.
type Failure struct {
	// Delay holds the request back. It is then served even if the client has gone.
	Delay time.Duration
	// Status is answered in place of doing the work, such as 502.
	Status int
	// Limit refuses the request as rate limited, with Status or else 403.
	Limit Limit
	// RetryAfter is when the limit ends, rounded up to seconds. A secondary limit may have none.
	RetryAfter time.Duration
	// LoseAnswer does the work, then answers Status or, without one, drops the connection.
	LoseAnswer bool
	// EmptyList makes a list look empty.
	EmptyList bool
}

// Limit is a kind of rate limit.
type Limit int

// The kinds of rate limit.
const (
	Primary Limit = iota + 1
	Secondary
)

// SetFailures has hook choose the failure of each later request; nil ends the failures. Calls of hook may
// overlap, and may block.
func (s *Server) SetFailures(hook func(Request) Failure) {
	s.change(func() { s.hook = hook })
}

// Once returns a hook that gives failure to the first request with the method.
func Once(method string, failure Failure) func(Request) Failure {
	var spent atomic.Bool
	return func(r Request) Failure {
		if r.Method != method || spent.Swap(true) {
			return Failure{}
		}
		return failure
	}
}

// withFailure returns a reply with no status to drop the connection.
func (s *Server) withFailure(c *call, h handler) reply {
	failure := c.failure
	switch {
	case failure.Limit != 0:
		return s.limited(failure)
	case failure.LoseAnswer:
		h(c)
	case failure.Status == 0:
		return h(c)
	}
	return refusal(failure.Status, http.StatusText(failure.Status))
}

func (s *Server) limited(failure Failure) reply {
	wait := (failure.RetryAfter + time.Second - 1).Truncate(time.Second)
	header := http.Header{"X-Ratelimit-Limit": {"5000"}}
	remaining, reset := "0", s.now().Add(wait)
	problem := problemJSON{Message: "API rate limit exceeded", DocumentationURL: docsURL + "/rate-limits-for-the-rest-api"}
	if failure.Limit == Secondary {
		remaining, reset = "4000", s.now().Add(time.Hour) // The primary quota is reported all the same.
		problem.Message = "You have exceeded a secondary rate limit."
		problem.DocumentationURL += "#about-secondary-rate-limits"
		if wait > 0 {
			header.Set("Retry-After", strconv.Itoa(int(wait.Seconds())))
		}
	}
	header.Set("X-Ratelimit-Remaining", remaining)
	header.Set("X-Ratelimit-Reset", strconv.FormatInt(reset.Unix(), 10))
	return reply{status: cmp.Or(failure.Status, http.StatusForbidden), header: header, body: problem}
}

type contentLimit struct {
	count  int
	window time.Duration
}

// LimitContent lets each user create only count issues and comments in any window. Limits add up:
// GitHub has 80 a minute and 500 an hour.
func (s *Server) LimitContent(count int, window time.Duration) {
	s.change(func() { s.limits = append(s.limits, contentLimit{count, window}) })
}

// creating applies the limits of LimitContent to h.
func (s *Server) creating(h handler) handler {
	return func(c *call) reply {
		now := time.Now().Add(s.offset)
		for _, limit := range s.limits {
			if oldest := len(c.user.created) - limit.count; oldest >= 0 {
				if wait := c.user.created[oldest].Add(limit.window).Sub(now); wait > 0 {
					return s.limited(Failure{Limit: Secondary, RetryAfter: wait})
				}
			}
		}
		answer := h(c)
		if answer.status == http.StatusCreated {
			c.user.created = append(c.user.created, now)
		}
		return answer
	}
}
