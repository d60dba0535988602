package provider

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/greenroom/greenroom/agents"
)

// The times are those of synctest's clock.
func TestWaits(t *testing.T) {
	limited := func(header, value string) func() *Failure {
		return func() *Failure {
			return &Failure{Status: http.StatusTooManyRequests, retryAfter: retryAfter(http.Header{header: {value}})}
		}
	}
	inBody := func(body string) func() *Failure { return func() *Failure { return ParseFailure([]byte(body)) } }
	const gemini = `{"error":{"code":429,"message":"You exceeded your current quota, please check your plan and billing details.","status":"RESOURCE_EXHAUSTED",` +
		`"details":[{"@type":"type.googleapis.com/google.rpc.QuotaFailure"},{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"20s"}]}}`
	const s, ms, budget = time.Second, time.Millisecond, 10 * time.Minute
	for name, tc := range map[string]struct {
		failure     func() *Failure // nil: the server hangs
		deadline    time.Duration
		attempts    int
		least, most time.Duration
		want        error
	}{
		"backoff":             {func() *Failure { return &Failure{Status: 500} }, budget, 4, 2625 * ms, 3500 * ms, agents.ErrUnavailable},
		"seconds":             {limited("Retry-After", "7"), budget, 4, 21 * s, 21 * s, agents.ErrUnavailable},
		"a fraction":          {limited("Retry-After", "0.25"), budget, 4, 750 * ms, 750 * ms, agents.ErrUnavailable},
		"milliseconds":        {limited("Retry-After-Ms", "20"), budget, 4, 60 * ms, 60 * ms, agents.ErrUnavailable},
		"a date":              {limited("Retry-After", "Sat, 01 Jan 2000 00:00:09 GMT"), budget, 4, 9 * s, 9 * s, agents.ErrUnavailable},
		"Gemini's retryDelay": {inBody(gemini), budget, 4, 60 * s, 60 * s, agents.ErrUnavailable},
		"the same in a list":  {inBody("[" + gemini + "]"), budget, 4, 60 * s, 60 * s, agents.ErrUnavailable},
		"too late to wait":    {inBody(gemini), 15 * s, 1, 0, 0, agents.ErrUnavailable},
		"in the message":      {inBody(`{"code":"rate_limit_exceeded","message":"Please try again in 1m2.5s."}`), budget, 4, 187500 * ms, 187500 * ms, agents.ErrUnavailable},
		"nonsense":            {limited("Retry-After", "NaN"), budget, 4, 2625 * ms, 3500 * ms, agents.ErrUnavailable},
		"past the deadline":   {limited("Retry-After", "30"), 20 * s, 1, 0, 0, agents.ErrUnavailable},
		"for ever":            {limited("Retry-After", "1e300"), 100 * time.Hour, 1, 0, 0, agents.ErrUnavailable},
		"a hung server":       {nil, budget, 2, 2 * time.Minute, 2*time.Minute + 500*ms, agents.ErrUnavailable},
		"the caller's ending": {nil, 20 * s, 1, 20 * s, 20 * s, context.DeadlineExceeded},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), tc.deadline)
				defer cancel()
				start, attempts := time.Now(), 0
				_, err := Call(ctx, Options{Timeout: time.Minute}, Exchange[any]{Send: func(ctx context.Context) (any, error) {
					if attempts++; tc.failure != nil {
						return nil, tc.failure()
					}
					<-ctx.Done()
					return nil, ctx.Err()
				}})
				if took := time.Since(start); attempts != tc.attempts || took < tc.least || took > tc.most {
					t.Errorf("%d attempts in %v, want %d in %v to %v", attempts, took, tc.attempts, tc.least, tc.most)
				}
				if !errors.Is(err, tc.want) || errors.Is(err, agents.ErrUnavailable) && errors.Is(err, context.DeadlineExceeded) {
					t.Errorf("got %v, want only %v", err, tc.want)
				}
			})
		})
	}
}

func TestStopEndsAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		start := time.Now()
		_, err := Call(ctx, Options{}, Exchange[any]{Send: func(context.Context) (any, error) {
			return nil, &Failure{Status: http.StatusTooManyRequests, retryAfter: new(time.Minute)}
		}})
		if !errors.Is(err, context.Canceled) || time.Since(start) != time.Second {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
	})
}

func TestSideEffectIsRepeatedOnlyIfUntaken(t *testing.T) {
	for failure, want := range map[*Failure]int{
		connectionFailure(&net.OpError{Op: "dial"}): maxAttempts,
		connectionFailure(&net.DNSError{}):          maxAttempts,
		{Status: 429}:                               maxAttempts,
		connectionFailure(&net.OpError{Op: "read"}): 1,
		connectionFailure(io.EOF):                   1,
		{timedOut: true}:                            1,
		{Status: 408}:                               1,
		{Status: 504}:                               1,
		{Status: 400}:                               1,
	} {
		synctest.Test(t, func(t *testing.T) {
			attempts := 0
			_, err := Call(t.Context(), Options{}, Exchange[any]{SideEffect: true, Send: func(context.Context) (any, error) {
				attempts++
				return nil, failure
			}})
			if err == nil || attempts != want {
				t.Errorf("%#v: %d attempts, want %d; error %v", failure, attempts, want, err)
			}
		})
	}
}
