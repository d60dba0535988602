package discord

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/internal/markdown"
)

const (
	webhookName    = "Greenroom"
	maxPersonaName = 80
)

// reservedName matches the names that Discord lets no webhook post under.
var reservedName = regexp.MustCompile(`(?i)clyde|discord|^(everyone|here)$`)

// errNoPersona means that nothing was posted, and that the bot should post under its own name.
var errNoPersona = errors.New("discord: no persona can be shown")

// webhook carries all of one bot's personas in a channel and its threads.
// The zero webhook means that the bot can have none there.
type webhook struct {
	ID      snowflake `json:"id"`
	Token   string    `json:"token"`
	Creator user      `json:"user"`
}

// personaName is the name for a webhook to post under, or empty if it can have none.
func personaName(p adapters.Persona) string {
	name := markdown.Shorten(oneLine(p.Name), maxPersonaName)
	if reservedName.MatchString(name) {
		return ""
	}
	return name
}

func isWebhookGone(err error) bool {
	return isRefused(err, codeUnknownWebhook, codeInvalidWebhookToken) || isRouteMissing(err)
}

func (c *chat) postAsPersona(ctx context.Context, where location, part adapters.Part) (snowflake, error) {
	name := personaName(part.Persona)
	if name == "" {
		return 0, errNoPersona
	}
	query := url.Values{"wait": {"true"}}
	if where.thread != 0 {
		query.Set("thread_id", where.thread.String())
	}
	// The second attempt is for a webhook that someone has deleted.
	var deleted snowflake
	for range 2 {
		hook, err := c.webhook(ctx, where.scene, deleted)
		if isLongRateLimit(err) {
			c.log.Info("posting under the bot's name, since Discord limits requests for webhooks", "channel", where.scene, "error", err)
			break
		}
		if err != nil {
			return 0, err
		}
		if hook.ID == 0 {
			break
		}
		to := request{path: fmt.Sprintf("webhooks/%s", hook.ID), webhookToken: hook.Token, query: query}
		id, err := c.post(ctx, to, messageBody{Username: name, AvatarURL: part.Persona.AvatarURL}, part, drafts(part, ""))
		if !isUnavailable(err) {
			return id, err
		}
		if !isWebhookGone(err) {
			c.log.Warn("posting under the bot's name, since Discord refused the persona", "persona", name, "error", err)
			break
		}
		deleted = hook.ID
	}
	return 0, errNoPersona
}

// webhook returns the bot's webhook in a channel, which it creates if there is none.
// A cached webhook whose id is deleted is looked up again.
func (c *chat) webhook(ctx context.Context, scene, deleted snowflake) (webhook, error) {
	isStale := func(w webhook) bool { return deleted != 0 && w.ID == deleted }
	return c.webhooks.get(ctx, scene, isStale, func() (webhook, error) {
		hook, err := c.findWebhook(ctx, scene)
		if err == nil && hook.ID == 0 {
			named := struct {
				Name string `json:"name"`
			}{webhookName}
			err = c.api.do(ctx, request{method: http.MethodPost, path: webhooksPath(scene), payload: named}, &hook)
		}
		if isUnavailable(err) {
			c.log.Info("personas need a server's channel and Manage Webhooks; here their names are prefixed to the text", "channel", scene, "error", err)
		}
		return hook, ignoreUnavailable(err)
	})
}

// findWebhook returns the zero webhook if the bot has made none in the channel.
func (c *chat) findWebhook(ctx context.Context, scene snowflake) (webhook, error) {
	self, err := c.selfID(ctx)
	if err != nil {
		return webhook{}, err
	}
	var all []webhook
	if err := c.api.do(ctx, request{method: http.MethodGet, path: webhooksPath(scene)}, &all); err != nil {
		return webhook{}, err
	}
	for _, hook := range all {
		if hook.Creator.ID == self && hook.Token != "" {
			return hook, nil
		}
	}
	return webhook{}, nil
}

func webhooksPath(scene snowflake) string { return fmt.Sprintf("channels/%s/webhooks", scene) }
