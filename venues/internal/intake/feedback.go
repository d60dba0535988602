package intake

import (
	"context"
	"errors"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// rate keeps a reaction to one of an engagement's posts. On a question, a thumb is no rating.
func (in *Intake) rate(ctx context.Context, kind adapters.UpdateKind, m Message) error {
	post, err := in.store.Message(ctx, m.Location, m.ID)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	v := in.engine.Roster().ByID[post.Venue]
	if v == nil || post.Engagement == "" || post.Question != "" || kind == adapters.Reacted && !v.Allows(event.Person(m.Author)) {
		return nil
	}
	rating := store.Up
	if m.Text == adapters.ThumbsDown {
		rating = store.Down
	}
	defer in.engine.Stepped.Notify("")
	return in.store.Write(ctx, func(tx *store.Tx) error {
		if kind == adapters.Unreacted {
			return tx.Unrate(post.Engagement, m.Author.ID, rating)
		}
		return tx.Rate(post.Engagement, m.Author.ID, rating)
	})
}
