package intake

import (
	"context"
	"time"

	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// CaughtUp moves a thread's cursor past a backlog that has been received. The same commit posts
// text there, unless it is empty.
func (in *Intake) CaughtUp(ctx context.Context, bot config.EndpointName, c store.Cursor, text string) error {
	var posts []delivery.Post
	if v := in.engine.Roster().VenueAt(c.Location, bot, c.Bot != ""); v != nil && text != "" {
		posts = append(posts, notice(v, c.Location, c.Bot, text, "missed-before-"+c.Last, 0))
	}
	return in.engine.Begin(time.Now()).Commit(ctx, func(tx *store.Tx) error { return tx.MoveCursor(c) }, posts...)
}
