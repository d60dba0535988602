package delivery

import (
	"context"
	"errors"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
)

// openDirectChat gives a post to one person its scene.
func (a *attempt) openDirectChat(ctx context.Context) (err error) {
	opener, ok := a.Bots.Chat(config.EndpointName(a.Bot)).(adapters.DirectChatOpener)
	if !ok {
		return &adapters.PermanentError{Cause: "the endpoint " + a.Bot + " cannot open a direct chat"}
	}
	a.Scene, err = opener.OpenDirectChat(ctx, a.To)
	return err
}

// isRole reports whether an id is a role's: only a person has a direct chat. Its error is transient.
func isRole(ctx context.Context, chat adapters.Chat, id adapters.UserID) (bool, error) {
	opener, ok := chat.(adapters.DirectChatOpener)
	if _, hasRoles := chat.(adapters.RoleReader); !ok || !hasRoles { // On Matrix, opening one invites the person.
		return false, nil
	}
	_, err := opener.OpenDirectChat(ctx, id)
	if adapters.IsPermanent(err) {
		return errors.Is(err, adapters.ErrNotAPerson), nil
	}
	return false, err
}

// postFallback replaces the item with its Fallback, which pings the person or role that it was for.
func (a *attempt) postFallback(ctx context.Context, cause error) error {
	post := *a.Fallback
	post.Cause, post.Ping, post.PingsRole = "fallback/"+a.Item.Key, a.To, errors.Is(cause, adapters.ErrNotAPerson)
	if !post.PingsRole {
		a.Logger.Warn("an admin cannot get a direct message, and is pinged in a shared chat", "admin", a.To, "venue", post.Venue, "error", cause)
	}
	batch, err := a.Pack(time.Now(), post)
	if err == nil {
		err = a.Done(ctx, batch.Store)
	}
	if err == nil {
		a.Dispatch(batch)
	}
	return err
}
