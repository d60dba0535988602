package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// Rewrite runs write, which changes an engagement's stored journal as rewrite changes its state. If the
// engagement is open, it takes no step meanwhile, and goes on from the new state.
func (e *Engine) Rewrite(ctx context.Context, id event.EngagementID, rewrite func(*engagement.State) (*engagement.State, error), write func(*store.Tx) error) error {
	c := e.Begin(time.Now())
	defer c.Release()
	if s := c.Lock(id); s != nil {
		rewritten, err := rewrite(s)
		if err != nil {
			return err
		}
		st := c.step(id)
		st.before, st.after = rewritten, rewritten
		if err := c.plan(st, nil); err != nil {
			return err
		}
	}
	return c.Commit(ctx, write)
}

// StoreRewritten stores what differs in s from old: events, the board and the title.
func StoreRewritten(tx *store.Tx, old, s *engagement.State) error {
	row, err := tx.Engagement(s.ID)
	if err != nil {
		return err
	}
	row.Title = titleOf(s)
	return cmp.Or(tx.RewriteJournal(s.ID, old.Journal, s.Journal), tx.SetBoard(s.ID, s.Board), tx.UpdateEngagement(row))
}

// TitleErasure returns the post that takes the request out of the title of a thread that we started, if there is one.
func TitleErasure(s *engagement.State) []delivery.Post {
	if !s.Origin.NewThread || s.Origin.Platform == string(config.Sandbox) {
		return nil
	}
	post := delivery.Post{Cause: string(s.ID) + "/title", Route: routeOf(s), AnyTitle: true, Content: store.Content{Endpoint: s.Endpoints[s.Lead]}}
	post.ThreadTitle = engagement.DeletedText
	if posted := postsOf(s, 0, nil); len(posted) > 0 {
		post.Endpoint = posted[0].Endpoint // The first post's bot started the thread.
	}
	return []delivery.Post{post}
}
