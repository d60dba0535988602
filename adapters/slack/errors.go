package slack

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/greenroom/greenroom/adapters"
)

const (
	authTest        = "auth.test"
	connectionsOpen = "apps.connections.open"

	fixToken    = "install the app, and set token to its Bot User OAuth Token (xoxb-…), under OAuth & Permissions"
	fixAppToken = "set appToken to an app-level token (xapp-…) with the scope connections:write, under Basic Information"
	fixScope    = "add the scope %s under OAuth & Permissions, and reinstall the app"
	fixInvite   = "check that sceneId is the channel's id, and /invite the bot there"
	fixPosting  = "let the bot post there, in the channel's posting permissions"
)

// fixes holds the fix for each error code that a person can resolve.
var fixes = map[string]string{
	"invalid_auth":           fixToken,
	"not_authed":             fixToken,
	"token_revoked":          fixToken,
	"account_inactive":       fixToken,
	"not_allowed_token_type": fixToken,
	"token_expired":          "use an app without token rotation, and its new token",
	"missing_scope":          fixScope,

	"channel_not_found":                        fixInvite,
	"not_in_channel":                           fixInvite,
	"is_archived":                              "unarchive the channel",
	"messages_tab_disabled":                    "turn on the Messages Tab, under App Home",
	"posting_to_channel_denied":                fixPosting,
	"restricted_action":                        fixPosting,
	"restricted_action_read_only_channel":      fixPosting,
	"restricted_action_thread_only_channel":    "set replyIn: thread",
	"restricted_action_non_threadable_channel": "set replyIn: channel",
}

// refusal is a PermanentError with Slack's error code.
type refusal struct {
	code string
	err  *adapters.PermanentError
}

func (r refusal) Error() string { return r.err.Error() }
func (r refusal) Unwrap() error { return r.err }

// refusalCode returns Slack's error code for a refusal, or "" for any other error.
func refusalCode(err error) string {
	r, _ := errors.AsType[refusal](err)
	return r.code
}

// translateError converts a call's error to the error types of package adapters, and redacts tokens.
func (c *chat) translateError(method string, err error) error {
	if err == nil {
		return nil
	}
	if limit, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		return rateLimit(limit.RetryAfter)
	}
	if response, ok := errors.AsType[slack.SlackErrorResponse](err); ok {
		return errorForCode(method, c.redact(response.Err), c.redact(response.Needed))
	}
	if status, ok := errors.AsType[slack.StatusCodeError](err); ok {
		switch status.Code {
		case http.StatusTooManyRequests:
			return rateLimit(0)
		case http.StatusNotFound:
			return newRefusal(method, "HTTP 404", "check that apiUrl is the API's root, such as "+slack.APIURL)
		}
	}
	if safe := c.redact(err.Error()); safe != err.Error() {
		err = errors.New(safe)
	}
	return fmt.Errorf("slack %s: %w", method, err)
}

func errorForCode(method, code, needed string) error {
	fix, known := fixes[code]
	connecting := method == authTest || method == connectionsOpen
	switch {
	case code == "ratelimited" || code == "rate_limited":
		return rateLimit(0)
	case isTransient(code), connecting && !known: // An unknown code must not stop a bot permanently.
		return fmt.Errorf("slack %s: %s", method, code)
	case method == connectionsOpen:
		fix = fixAppToken
	case fix == fixScope:
		fix = fmt.Sprintf(fixScope, cmp.Or(needed, "that it needs"))
	case !known:
		fix = "see https://docs.slack.dev/reference/methods/" + method
	}
	return newRefusal(method, code, fix)
}

// isTransient reports whether a code is a failure on Slack's side, after which the call may have taken effect.
func isTransient(code string) bool {
	switch code {
	case "internal_error", "fatal_error", "service_unavailable", "request_timeout", "team_added_to_org", "org_login_required":
		return true
	}
	return false
}

func newRefusal(method, code, fix string) error {
	return refusal{code, &adapters.PermanentError{Cause: fmt.Sprintf("Slack refused %s (%s)", method, code), Fix: fix}}
}

func rateLimit(wait time.Duration) error {
	return &adapters.RateLimitError{RetryAfter: max(wait, time.Second)}
}

func (c *chat) redact(s string) string {
	return strings.NewReplacer(c.token, "[token]", c.appToken, "[appToken]").Replace(s)
}
