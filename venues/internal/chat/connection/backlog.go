package connection

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// The bounds of catching up on one thread.
const (
	backlogAge      = 24 * time.Hour
	backlogMessages = 200
	missedNotice    = "I was away, and caught up on only the last 200 messages within 24 hours. " +
		"If something earlier still needs me, please send it again."
)

// read receives a thread's backlog, oldest first. A thread with no cursor has none: a first start
// replays nothing.
func (c *catchUp) read(ctx context.Context, p adapters.Location) error {
	history, ok := c.chat.(adapters.HistoryReader)
	if !ok {
		return nil
	}
	cursor, err := c.Store.Cursor(ctx, p)
	if errors.Is(err, store.ErrNotFound) {
		cursor = store.Cursor{Location: p, At: time.Now()}
	} else if err != nil {
		return err
	}
	gap := adapters.Gap{Location: p, After: cursor.Last, Since: time.Now().Add(-backlogAge), Limit: backlogMessages}
	backlog, err := history.Missed(ctx, gap)
	if err != nil {
		return err
	}
	start := store.Cursor{Location: p, Bot: cursor.Bot, Last: gap.After, At: gap.Since}
	if err := c.markUnread(ctx, start, backlog.Threads); err != nil || backlog.Latest == cursor.Last {
		return err
	}
	missed := slices.Concat(backlog.BotPosts, backlog.Messages)
	slices.SortStableFunc(missed, func(a, b adapters.Message) int { return a.At.Compare(b.At) })
	for _, m := range missed {
		next := input{Message: m}
		if m.ByBot {
			next.kind = adapters.BotPosted
		} else if m.At.After(cursor.At) {
			cursor.At = m.At
		}
		if err := c.receive(ctx, next, false); err != nil {
			return err
		}
	}
	notice := ""
	if backlog.Incomplete {
		notice = missedNotice
	}
	cursor.Last = backlog.Latest
	return c.Intake.CaughtUp(ctx, c.name, cursor, notice)
}

// markUnread queues a scene's threads for catch-up. One that is new to us is read from
// start, which is stored before the scene's own cursor moves, so that a crash loses no thread.
func (c *catchUp) markUnread(ctx context.Context, start store.Cursor, threads []adapters.ThreadID) error {
	var cursors []store.Cursor
	for _, thread := range threads {
		start.Location.Thread = thread
		if c.serves(start) && !slices.Contains(c.conversations, start.Location) {
			cursors = append(cursors, start)
		}
	}
	if len(cursors) == 0 {
		return nil
	}
	err := c.Store.Write(ctx, func(tx *store.Tx) error {
		for _, cursor := range cursors {
			if err := tx.StartCursor(cursor); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, cursor := range cursors {
		c.behind[cursor.Location], c.active = refusal{}, append(c.active, cursor.Location)
		c.unread.Store(cursor.Location, true)
	}
	return nil
}
