package telegram

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/greenroom/greenroom/adapters"
)

const (
	fixWebhook = "remove the webhook with the Bot API's deleteWebhook, or give Greenroom a bot of its own"
	fixChat    = "check sceneId, and add the bot to the group; a person must first press Start in their chat with it"
)

// fixes go by words of Telegram's description, since its codes say little.
var fixes = []struct{ words, fix string }{
	{"webhook", fixWebhook},
	{"chat not found", fixChat},
	{"initiate conversation", "the person must press Start in their chat with the bot"},
	{"blocked", "the person must unblock the bot"},
	{"kicked", "add the bot to the group again"},
	{"not a member", "add the bot to the group"},
	{"rights", "let the bot send messages and files, in the group's permissions"},
	{"topic_closed", "reopen the topic"},
	{"thread not found", "check threadId, and that the topic still exists"},
	{"message can't be", "change or delete the message by hand"},
}

// translateError returns an error of the contract. It wraps nothing that may hold the token.
func (c *chat) translateError(ctx context.Context, err error) error {
	if err == nil {
		return nil
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	_, secret, _ := strings.Cut(c.bot.Token, ":")
	cause := "Telegram: " + strings.ReplaceAll(err.Error(), secret, "…")
	refusal, ok := errors.AsType[*gotgbot.TelegramError](err)
	switch {
	case !ok || refusal.Code < 400 || refusal.Code >= 500:
		return errors.New(cause)
	case refusal.Code == http.StatusTooManyRequests:
		wait := time.Second
		if refusal.ResponseParams != nil {
			wait *= time.Duration(max(refusal.ResponseParams.RetryAfter, 1))
		}
		return &adapters.RateLimitError{RetryAfter: wait}
	case refusal.Code == http.StatusUnauthorized || refusal.Code == http.StatusNotFound:
		return &adapters.PermanentError{Cause: cause, Fix: "set token to what @BotFather shows for /token, and check apiUrl if it is set"}
	case refusal.Code == http.StatusConflict && !says(err, "webhook is active"):
		return errors.New(cause + ": another program is using this bot's token")
	}
	for _, f := range fixes {
		if says(err, f.words) {
			return &adapters.PermanentError{Cause: cause, Fix: f.fix}
		}
	}
	return &adapters.PermanentError{Cause: cause, Fix: "run greenroom doctor"}
}

// says reports whether err is Telegram's refusal, with some words in its description.
func says(err error, words string) bool {
	refusal, ok := errors.AsType[*gotgbot.TelegramError](err)
	return ok && strings.Contains(strings.ToLower(refusal.Description), words)
}

// supergroupIn returns the new id that a refusal gives for a group, or 0.
func supergroupIn(err error) int64 {
	if refusal, ok := errors.AsType[*gotgbot.TelegramError](err); ok && refusal.ResponseParams != nil {
		return refusal.ResponseParams.MigrateToChatId
	}
	return 0
}
