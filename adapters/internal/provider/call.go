package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/greenroom/greenroom/agents"
)

const (
	defaultTimeout = 10 * time.Minute
	maxAttempts    = 4
	// An attempt that timed out is slow, and may be paid for, so it is repeated less.
	maxTimeouts  = 2
	firstBackoff = 500 * time.Millisecond
	maxWait      = 5 * time.Minute
)

// Exchange is a request that may be made more than once.
type Exchange[T any] struct {
	// Send makes one attempt. Only a *Failure leads to another.
	Send func(context.Context) (T, error)
	// Repair, if set, changes the request to avoid what the server rejected, and reports whether it did.
	Repair func(*Failure) bool
	// SideEffect forbids repeating a request that the server may have taken.
	SideEffect bool
	// Failed is told what each failed attempt may have cost. BeforeRetry can end the retries with an error.
	Failed      func(agents.Billing)
	BeforeRetry func(cause error) error
}

// Call carries out the exchange: it repairs what the server rejects, and retries temporary failures.
// If a repaired request fails too, the error begins with the first rejection.
func Call[T any](ctx context.Context, o Options, x Exchange[T]) (T, error) {
	var failures, timeouts int
	var firstRejection *Failure
	var failure *Failure
	for {
		if failure != nil && x.BeforeRetry != nil {
			if err := x.BeforeRetry(failure); err != nil {
				return *new(T), err
			}
		}
		began := time.Now()
		result, err := attempt(ctx, cmp.Or(o.Timeout, defaultTimeout), x.Send)
		if err == nil {
			return result, nil
		}
		if x.Failed != nil {
			x.Failed(billingOf(err, time.Since(began)))
		}
		if ctx.Err() != nil {
			return result, ctx.Err()
		}
		var ok bool
		if failure, ok = errors.AsType[*Failure](err); !ok {
			return result, after(firstRejection, err, o)
		}
		if x.Repair != nil && !failure.needsOperator() && x.Repair(failure) {
			firstRejection = cmp.Or(firstRejection, failure)
			continue
		}
		if x.SideEffect && failure.maybeTaken() {
			return result, fmt.Errorf("%s, and the request may have been carried out: do not repeat it unasked", failure.cause())
		}

		failures++
		if failure.timedOut {
			timeouts++
		}
		wait := backoff(failures)
		if failure.retryAfter != nil {
			wait = *failure.retryAfter
		}
		if !failure.temporary() || failure.final || failures == maxAttempts || timeouts == maxTimeouts || tooLongToWait(ctx, wait) {
			return result, after(firstRejection, failure.explain(o.secrets()), o)
		}
		select {
		case <-ctx.Done():
			return result, ctx.Err()
		case <-time.After(wait):
		}
	}
}

// after puts the rejection that led to a repair before the last error, which still chooses the next step.
func after(rejection *Failure, last error, o Options) error {
	if rejection == nil {
		return last
	}
	if first := rejection.quote(o.secrets()).Error(); first != last.Error() {
		return fmt.Errorf("%s; with the request changed, %w", first, last)
	}
	return last
}

func attempt[T any](ctx context.Context, timeout time.Duration, send func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	result, err := send(ctx)
	if err != nil && ctx.Err() != nil {
		return result, &Failure{Message: "no answer within " + timeout.String(), timedOut: true}
	}
	return result, err
}

// backoff doubles, less up to a quarter, so that calls which failed together do not retry together.
func backoff(failures int) time.Duration {
	wait := firstBackoff << (failures - 1)
	return wait - rand.N(wait/4)
}

func tooLongToWait(ctx context.Context, wait time.Duration) bool {
	deadline, ok := ctx.Deadline()
	return wait > maxWait || ok && wait >= time.Until(deadline)
}
