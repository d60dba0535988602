package github

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/greenroom/greenroom/adapters"
)

const (
	fixAccess = "give the token's account write access to the repository, and the token permission to write issues"
	fixApp    = "check the app's id, its installation's id, its private key, and this machine's clock"
)

// explain converts a go-github error to one of the Tracker contract. The action completes "could not …".
func (t *tracker) explain(action string, err error) error {
	if err == nil {
		return nil
	}
	if wait, limited := rateLimit(err, t.transport.clockLag()); limited {
		if wait == 0 {
			wait = t.limitBackoff.next(time.Now())
		}
		return &adapters.RateLimitError{RetryAfter: wait}
	}
	refusal, ok := errors.AsType[*gh.ErrorResponse](err)
	if !ok {
		return fmt.Errorf("could not %s: %w", action, err)
	}
	status, message := refusal.Response.StatusCode, t.transport.redact(describe(refusal))
	cause := fmt.Sprintf("could not %s: GitHub answered %d (%.300s)", action, status, message)
	if strings.HasSuffix(refusal.Response.Request.URL.Path, "/access_tokens") && status/100 == 4 {
		return &adapters.PermanentError{Cause: cause, Fix: fixApp}
	}
	if isRedirect(status) || status/100 == 4 && status != http.StatusRequestTimeout && status != http.StatusConflict {
		return &adapters.PermanentError{Cause: cause, Fix: fixFor(status, strings.ToLower(message))}
	}
	return errors.New(cause)
}

func describe(refusal *gh.ErrorResponse) string {
	parts := []string{cmp.Or(refusal.Message, http.StatusText(refusal.Response.StatusCode))}
	for _, detail := range refusal.Errors {
		parts = append(parts, cmp.Or(detail.Message, detail.Field+" "+detail.Code))
	}
	return strings.Join(parts, "; ")
}

func fixFor(status int, message string) string {
	switch {
	case isRedirect(status):
		return "set the API address and the repository to where they are now; a redirect to another host is not followed"
	case status == http.StatusUnauthorized:
		return "replace the token, which is wrong, expired or revoked"
	case status == http.StatusNotFound:
		return "check the repository's name and the API address, and that the token may read the repository"
	case status == http.StatusGone && strings.Contains(message, "disabled"):
		return "turn on Issues in the repository's settings"
	case status != http.StatusForbidden:
		return ""
	case strings.Contains(message, "is locked"):
		return "unlock the issue, or give the token's account write access to the repository"
	case strings.Contains(message, "2500 comments"):
		return "go on in a new issue"
	case strings.Contains(message, "archived"):
		return "unarchive the repository"
	default:
		return fixAccess
	}
}

// statusOf returns the HTTP status behind the library's error, or zero.
func statusOf(err error) int {
	if refusal, ok := errors.AsType[*gh.ErrorResponse](err); ok {
		return refusal.Response.StatusCode
	}
	return 0
}
