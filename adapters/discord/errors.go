package discord

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/gorilla/websocket"

	"github.com/greenroom/greenroom/adapters"
)

// Discord's error codes.
const (
	codeUnknownChannel      = 10003
	codeUnknownMessage      = 10008
	codeUnknownUser         = 10013
	codeUnknownWebhook      = 10015
	codeMissingAccess       = 50001
	codeNotTheAuthor        = 50005
	codeCannotMessageUser   = 50007
	codeNotATextChannel     = 50008
	codeMissingPermissions  = 50013
	codeInvalidWebhookToken = 50027
	codeInvalidRecipient    = 50033
	codeThreadExists        = 160004
	codeThreadLocked        = 160005
	codeBlockedByAutoMod    = 200000
)

const fixUserID = "list a person's id in access.admins: a role cannot get a direct message"

var fixes = map[int]string{
	codeUnknownChannel:     "check the venue's sceneId and threadId, and that the channel still exists",
	codeUnknownUser:        fixUserID,
	codeInvalidRecipient:   fixUserID,
	codeMissingAccess:      "invite the bot to the server, and give it View Channel there",
	codeNotTheAuthor:       "only the bot or webhook that posted a message can edit it, so do not delete the Greenroom webhook",
	codeCannotMessageUser:  "the person must share a server with the bot, and accept direct messages",
	codeNotATextChannel:    "a forum takes messages only inside its posts",
	codeMissingPermissions: "give the bot Send Messages and Send Messages in Threads in that channel",
	codeThreadLocked:       "unlock the thread",
	codeBlockedByAutoMod:   "exempt the bot's role from the server's AutoMod rule",
}

// refusal is a response that says that nothing was done, and that the same request will fail again.
type refusal struct {
	code   int
	reason *adapters.PermanentError
}

func (r *refusal) Error() string { return r.reason.Error() }
func (r *refusal) Unwrap() error { return r.reason }

// isRefused reports whether Discord refused one request, with one of the codes if any are given.
// A wrong bot token does not count, since no fallback can succeed.
func isRefused(err error, codes ...int) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && (len(codes) == 0 || slices.Contains(codes, r.code))
}

// statusError is an HTTP error that is not a refusal by Discord, so a retry may succeed.
type statusError struct {
	route  string
	status int
}

func (e *statusError) Error() string {
	return fmt.Sprintf("discord: %s: %d %s", e.route, e.status, http.StatusText(e.status))
}

// isRouteMissing reports a status, without Discord's error body, that says that there is no such route.
// A proxy returns that for the routes that it does not pass on. Nothing was done.
func isRouteMissing(err error) bool {
	e, ok := errors.AsType[*statusError](err)
	return ok && (e.status == http.StatusNotFound || e.status == http.StatusMethodNotAllowed || e.status == http.StatusNotImplemented)
}

// isUnavailable reports whether an optional step should be skipped. Posts and history are
// not optional: they are retried after isRouteMissing, since a proxy may return that while it restarts.
func isUnavailable(err error) bool { return isRefused(err) || isRouteMissing(err) }

func isChannelMissing(err error) bool {
	return isRefused(err, codeUnknownChannel) || isRouteMissing(err)
}

func invalidTokenError() error {
	return &adapters.PermanentError{
		Cause: "Discord rejected the bot's token",
		Fix:   "press Reset Token on the application's Bot page in the developer portal, and use the new one",
	}
}

// asError is the error for a response that is neither a success nor a rate limit.
func (res response) asError(route, botToken, webhookToken string) error {
	var payload struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	}
	// An error page from a proxy says nothing about the request.
	fromDiscord := json.Unmarshal(res.body, &payload) == nil && payload.Message != ""
	switch {
	case res.status == http.StatusUnauthorized && webhookToken == "":
		return invalidTokenError()
	case res.status == http.StatusRequestEntityTooLarge:
		payload.Message = http.StatusText(res.status)
	case !fromDiscord || res.status/100 != 4 || res.status == http.StatusRequestTimeout:
		return &statusError{route, res.status}
	}
	return &refusal{code: payload.Code, reason: &adapters.PermanentError{
		Cause: fmt.Sprintf("Discord refused %s (%s, code %d)", route, redact(payload.Message, botToken, webhookToken), payload.Code),
		Fix:   fixes[payload.Code],
	}}
}

// closeError explains why the gateway's socket could not be read.
func closeError(err error) error {
	closed, ok := errors.AsType[*websocket.CloseError](err)
	if !ok {
		return fmt.Errorf("discord: connection lost: %w", err)
	}
	switch closed.Code {
	case 4004:
		return invalidTokenError()
	case 4007, 4009:
		return fmt.Errorf("%w: close code %d", errInvalidSession, closed.Code)
	case 4010, 4011:
		return &adapters.PermanentError{
			Cause: fmt.Sprintf("Discord wants this bot's connection sharded (close code %d)", closed.Code),
			Fix:   "use a bot that is in fewer than 2,500 servers",
		}
	case 4012, 4013:
		return &adapters.PermanentError{
			Cause: fmt.Sprintf("Discord does not accept this API version or its intents (close code %d)", closed.Code),
			Fix:   "upgrade Greenroom",
		}
	case 4014:
		return &adapters.PermanentError{
			Cause: "Discord does not let this bot read messages (close code 4014)",
			Fix:   "turn on Message Content Intent on the application's Bot page in the developer portal",
		}
	default:
		return fmt.Errorf("discord: connection lost: close code %d", closed.Code)
	}
}
