package a2a

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
)

// requestError is a failed request to an agent. Its text contains no address and no token.
type requestError struct {
	cause, fix string
	retryClass retryClass
}

func (f *requestError) Error() string { return f.cause }

// retryClass says whether a failed request may be retried.
type retryClass int

const (
	permanent retryClass = iota
	// notReceived is transient, and the agent has not acted on the request.
	notReceived
	// maybeReceived is transient, and the agent may have acted on it.
	maybeReceived
)

func retryClassOf(err error) retryClass {
	if f, ok := errors.AsType[*requestError](err); ok {
		return f.retryClass
	}
	return permanent
}

const (
	fixURL     = "check its url, below which " + cardPath + " must be"
	fixRunning = "check its url, and that it is running"
)

var (
	errMalformed      = &requestError{cause: "its answer is not valid A2A 1.0", fix: fixURL}
	errOversized      = &requestError{cause: "its answer is over the limit of 4 MiB and 25 MiB of files", fix: fixURL}
	errOtherOrigin    = &requestError{cause: "it redirects to another origin", fix: "set its url to the address where it is served"}
	errConnectionLost = &requestError{cause: "the connection to it broke", fix: fixRunning, retryClass: maybeReceived}
	errTimeout        = &requestError{cause: "it does not answer", fix: fixRunning, retryClass: maybeReceived}
	errNoTask         = &requestError{cause: "it no longer has the task"}
	errEnded          = &requestError{cause: "its task has ended"}
)

func statusError(status int) *requestError {
	f := &requestError{cause: strings.TrimSpace(fmt.Sprintf("it answered %d %s", status, http.StatusText(status))), fix: fixURL}
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		f.cause, f.fix = fmt.Sprintf("it does not accept our token (%d)", status), "set its token to one that it knows"
	case status == http.StatusRequestEntityTooLarge:
		f.cause = "the message and its files are too large for it"
	case status == http.StatusTooManyRequests:
		f.retryClass = notReceived
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout:
		f.retryClass, f.fix = maybeReceived, fixRunning
	}
	return f
}

// explain replaces an error of the SDK, which may quote the address or the whole response.
func (r *remote) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if f, ok := errors.AsType[*requestError](err); ok {
		return f
	}
	refusal, ok := errors.AsType[*a2a.Error](err)
	if !ok {
		return errMalformed
	}
	message := refusal.Message
	if r.token != "" {
		message = strings.ReplaceAll(message, r.token, "***")
	}
	f := &requestError{cause: "it refused: " + cmp.Or(clip(message, 200), refusal.Err.Error()), fix: "see its own log"}
	switch {
	case errors.Is(err, a2a.ErrTaskNotFound):
		return errNoTask
	case errors.Is(err, a2a.ErrTaskNotCancelable):
		return errEnded
	case errors.Is(err, a2a.ErrUnauthenticated), errors.Is(err, a2a.ErrUnauthorized):
		return statusError(http.StatusUnauthorized)
	case errors.Is(err, a2a.ErrInternalError), errors.Is(err, a2a.ErrServerError):
		f.retryClass = maybeReceived
	}
	return f
}

// clip returns text as one line of at most maxChars characters.
func clip(text string, maxChars int) string {
	return strings.Join(strings.Fields(fmt.Sprintf("%.*s", maxChars, text)), " ")
}
