package matrix

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"go.mau.fi/util/retryafter"
	"maunium.net/go/mautrix"

	"github.com/greenroom/greenroom/adapters"
)

const (
	fixAddress = "check that apiUrl is the homeserver's own address"
	fixToken   = "log in as the bot again, and set token to the new access token"
	fixRoom    = "check sceneId, invite the bot to the room, and give it the power level to post"
	// defaultWait is for a rate limit that names none.
	defaultWait = 5 * time.Second
)

// translate replaces *err with an error of the contract. It wraps nothing that may hold the token.
func (c *chat) translate(ctx context.Context, err *error) { *err = c.translated(ctx, *err) }

func (c *chat) translated(ctx context.Context, err error) error {
	if err == nil {
		return nil
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	failure, ok := errors.AsType[mautrix.HTTPError](err)
	if !ok {
		return err
	}
	cause := "Matrix: " + strings.ReplaceAll(err.Error(), c.client.AccessToken, "…")
	switch status := statusOf(err); {
	case status == http.StatusTooManyRequests:
		wait := defaultWait
		if failure.RespError != nil {
			if ms, ok := failure.RespError.ExtraData["retry_after_ms"].(float64); ok && ms > 0 {
				wait = time.Duration(ms) * time.Millisecond
			}
		}
		return &adapters.RateLimitError{RetryAfter: retryafter.Parse(failure.Response.Header.Get("Retry-After"), wait)}
	case status == http.StatusRequestEntityTooLarge:
		return &adapters.PermanentError{Cause: cause, Fix: "raise the size limit of the homeserver, or of its proxy"}
	case status < http.StatusMultipleChoices && !isNoJSON(err) || status >= http.StatusInternalServerError:
		return errors.New(cause)
	case failure.RespError == nil: // A proxy may answer so while the homeserver restarts.
		return errors.New(cause + ": " + fixAddress)
	case status == http.StatusUnauthorized:
		return &adapters.PermanentError{Cause: cause, Fix: fixToken}
	case errors.Is(err, mautrix.MUnrecognized):
		return &adapters.PermanentError{Cause: cause, Fix: fixAddress}
	case isRefused(err):
		return &adapters.PermanentError{Cause: cause, Fix: fixRoom}
	}
	return &adapters.PermanentError{Cause: cause, Fix: "run greenroom doctor"}
}

// isNoJSON reports whether a response was whole, but something else, such as a web page.
func isNoJSON(err error) bool {
	_, ok := errors.AsType[*json.SyntaxError](err)
	return ok
}

// statusOf returns 0 unless err is a response.
func statusOf(err error) int {
	if failure, ok := errors.AsType[mautrix.HTTPError](err); ok && failure.Response != nil {
		return failure.Response.StatusCode
	}
	return 0
}

// homeserverSays returns the status of an error that comes from the homeserver itself, or else 0.
func homeserverSays(err error) int {
	if _, ok := errors.AsType[mautrix.RespError](err); ok {
		return statusOf(err)
	}
	return 0
}

// isRefused reports whether the homeserver says that something does not exist, or is not for this account.
func isRefused(err error) bool {
	return homeserverSays(err) == http.StatusForbidden || homeserverSays(err) == http.StatusNotFound
}
