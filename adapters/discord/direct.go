package discord

import (
	"context"
	"fmt"
	"net/http"

	"github.com/greenroom/greenroom/adapters"
)

func (c *chat) OpenDirectChat(ctx context.Context, with adapters.UserID) (adapters.SceneID, error) {
	recipient, err := parseID(with)
	if err != nil {
		return "", err
	}
	body := struct {
		Recipient snowflake `json:"recipient_id"`
	}{recipient}
	var opened channel
	err = c.api.do(ctx, request{method: http.MethodPost, path: "users/@me/channels", payload: body}, &opened)
	switch {
	case isRefused(err, codeUnknownUser, codeInvalidRecipient):
		return "", fmt.Errorf("%w: %w", adapters.ErrNotAPerson, err)
	case isRouteMissing(err):
		return "", &adapters.PermanentError{Cause: err.Error(), Fix: "let the proxy pass this route on"}
	case err != nil:
		return "", err
	}
	return adapters.SceneID(opened.ID.String()), nil
}
