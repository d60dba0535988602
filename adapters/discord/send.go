package discord

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/greenroom/greenroom/adapters"
)

// messageBody is the body of a new message, by the bot or by a webhook.
type messageBody struct {
	Content         string          `json:"content,omitempty"`
	AllowedMentions allowedMentions `json:"allowed_mentions"`
	Components      []buttonRow     `json:"components,omitempty"`
	Attachments     []upload        `json:"attachments,omitempty"`

	// Only the bot's own posts have a nonce, which makes Discord ignore a repeat for a few minutes.
	Nonce        string `json:"nonce,omitempty"`
	EnforceNonce bool   `json:"enforce_nonce,omitempty"`

	// Only a webhook's posts have a username and an avatar.
	Username  string `json:"username,omitempty"`
	AvatarURL string `json:"avatar_url,omitempty"`
}

type allowedMentions struct {
	// Parse is always the empty list: without it, Discord pings whomever the text names.
	Parse [0]string         `json:"parse"`
	Users []adapters.UserID `json:"users,omitempty"`
	Roles []adapters.UserID `json:"roles,omitempty"`
}

type upload struct {
	// ID is the file's index in the request.
	ID       snowflake `json:"id"`
	Filename string    `json:"filename"`
}

// Send makes a second request to post only after Discord has refused the first outright.
func (c *chat) Send(ctx context.Context, part adapters.Part) (adapters.Receipt, error) {
	where, err := locationOf(part.Location)
	if err != nil {
		return adapters.Receipt{}, err
	}
	if part.ThreadTitle != "" && where.thread != 0 {
		if where, err = c.startThread(ctx, where, part.ThreadTitle); err != nil {
			return adapters.Receipt{}, err
		}
	}
	id, err := c.postAsPersona(ctx, where, part)
	if errors.Is(err, errNoPersona) {
		to := request{path: fmt.Sprintf("channels/%s/messages", where.channel())}
		id, err = c.post(ctx, to, messageBody{Nonce: part.Key, EnforceNonce: part.Key != ""}, part, drafts(part, part.Persona.Name))
	}
	if err != nil {
		return adapters.Receipt{}, err
	}
	return where.receipt(id), nil
}

// post posts the first of the drafts that Discord accepts.
func (c *chat) post(ctx context.Context, to request, p messageBody, part adapters.Part, drafts []draft) (snowflake, error) {
	p.Components = rowsOf(part.Buttons)
	for _, ping := range part.Pings() {
		if ping.IsRole {
			p.AllowedMentions.Roles = append(p.AllowedMentions.Roles, ping.ID)
		} else {
			p.AllowedMentions.Users = append(p.AllowedMentions.Users, ping.ID)
		}
	}
	var posted struct {
		ID snowflake `json:"id"`
	}
	var err error
	for _, d := range drafts {
		p.Content, p.Attachments = d.content, nil
		for i, f := range d.files {
			p.Attachments = append(p.Attachments, upload{ID: snowflake(i), Filename: f.Name})
		}
		to.method, to.payload, to.files = http.MethodPost, p, d.files
		if err = c.api.do(ctx, to, &posted); !isRefused(err) || isWebhookGone(err) {
			break
		}
	}
	return posted.ID, err
}
