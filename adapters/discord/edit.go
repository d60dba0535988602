package discord

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/greenroom/greenroom/adapters"
)

// editBody is the body of an edit. It has no attachments, so Discord keeps the message's.
type editBody struct {
	Content string `json:"content"`
	// AllowedMentions is needed on every edit: without it, Discord parses all mentions again.
	AllowedMentions allowedMentions `json:"allowed_mentions"`
	Components      []buttonRow     `json:"components"`
}

func (c *chat) Edit(ctx context.Context, posted adapters.Receipt, part adapters.Part) error {
	return c.changeMessage(ctx, http.MethodPatch, posted, part.Persona, func(speaker string) any {
		return editBody{Content: joinNonEmpty("\n", heading(part, speaker), part.Text), Components: rowsOf(part.Buttons)}
	})
}

func (c *chat) Delete(ctx context.Context, posted adapters.Receipt, part adapters.Part) error {
	return c.changeMessage(ctx, http.MethodDelete, posted, part.Persona, func(string) any { return nil })
}

// changeMessage makes a request as the message's author. A persona's message is its webhook's,
// unless Send fell back to the bot, with the speaker's name in the text. So the webhook is tried first.
func (c *chat) changeMessage(ctx context.Context, method string, posted adapters.Receipt, as adapters.Persona, body func(speaker string) any) error {
	where, err := locationOf(posted.Location)
	if err != nil {
		return err
	}
	id, err := parseID(posted.ID)
	if err != nil {
		return err
	}
	var hook webhook
	if personaName(as) != "" {
		if hook, err = c.webhook(ctx, where.scene, 0); err != nil {
			return err
		}
	}
	if hook.ID != 0 {
		r := request{method: method, path: fmt.Sprintf("webhooks/%s", hook.ID), webhookToken: hook.Token, afterToken: fmt.Sprintf("/messages/%s", id), payload: body("")}
		if where.thread != 0 {
			r.query = url.Values{"thread_id": {where.thread.String()}}
		}
		if err := c.api.do(ctx, r, nil); !isRefused(err, codeUnknownMessage, codeNotTheAuthor) && !isWebhookGone(err) {
			return err
		}
	}
	err = c.api.do(ctx, request{method: method, path: fmt.Sprintf("channels/%s/messages/%s", where.channel(), id), payload: body(as.Name)}, nil)
	if isRefused(err, codeUnknownMessage) {
		return nil
	}
	return err
}
