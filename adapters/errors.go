package adapters

import (
	"errors"
	"fmt"
	"time"
)

// ErrNotAPerson means that an id from an access list may be a role's.
var ErrNotAPerson = errors.New("no person has this id")

// RateLimitError means that nothing was done, and that the same call may be made after a wait.
type RateLimitError struct {
	RetryAfter time.Duration
}

func (e *RateLimitError) Error() string {
	return fmt.Sprintf("rate limited for %s", e.RetryAfter)
}

// IsPermanent reports whether err is or wraps a *PermanentError.
func IsPermanent(err error) bool {
	_, ok := errors.AsType[*PermanentError](err)
	return ok
}

// PermanentError means that nothing was done, and that trying again will not help until a person
// fixes the cause.
type PermanentError struct {
	// Cause says what the service refused.
	Cause string
	// Fix says what to do about it, where that is known.
	Fix string
}

func (e *PermanentError) Error() string {
	if e.Fix == "" {
		return e.Cause
	}
	return e.Cause + ": " + e.Fix
}
