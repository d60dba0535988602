package matrix

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
)

const (
	pageSize = 100
	// relationsPageSize is the most that Dendrite on SQLite gives. Asked for more, it leaves out the newest of each page.
	relationsPageSize = 20
	// maxPages bounds one reading of a room or a thread.
	maxPages = 100
	// nearby is how many of a room's newest events are read for a message, before the homeserver is asked where it is.
	nearby = 3 * pageSize
	// beginning is the cursor of a thread with no messages. It is no event's id.
	beginning adapters.MessageID = "beginning"
)

type events = iter.Seq2[*event.Event, error]

// paged yields the events of one page after another.
func paged(from string, page func(from string) (chunk []*event.Event, next string, err error)) events {
	return func(yield func(*event.Event, error) bool) {
		for range maxPages {
			chunk, next, err := page(from)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, e := range chunk {
				if !yield(e, nil) {
					return
				}
			}
			if next == "" || next == from {
				return
			}
			from = next
		}
	}
}

// timeline yields a room's events before a token, or with none all of them, newest first.
func (c *chat) timeline(ctx context.Context, r room, from string) events {
	return paged(from, func(from string) ([]*event.Event, string, error) {
		page, err := c.client.Messages(ctx, r.id, from, "", mautrix.DirectionBackward, nil, pageSize)
		if err != nil {
			return nil, "", err
		}
		return page.Chunk, page.End, nil
	})
}

// thread yields a thread's events, newest first. They include no edits.
func (c *chat) thread(ctx context.Context, r room, root adapters.ThreadID) events {
	return paged("", func(from string) ([]*event.Event, string, error) {
		page, err := c.client.GetRelations(ctx, r.id, id.EventID(root), &mautrix.ReqGetRelations{
			RelationType: event.RelThread, Dir: mautrix.DirectionBackward, From: from, Limit: relationsPageSize,
		})
		if isRefused(err) {
			return nil, "", nil
		} else if err != nil {
			return nil, "", err
		}
		return page.Chunk, page.NextBatch, nil
	})
}

// reader turns events into messages as they are now.
type reader struct {
	*chat
	room room
	// await has a message whose key is missing delivered when that comes.
	await bool
	// edits holds those of each message, if a room is read from its newest event. Otherwise it is nil.
	edits map[id.EventID][]*event.Event
}

func (r *reader) noteEdit(e *event.Event) {
	if target := relationOf(e).GetReplaceID(); target != "" && r.edits != nil {
		r.edits[target] = append(r.edits[target], e)
	}
}

// message reports false for what is no message, or cannot be read.
func (r *reader) message(ctx context.Context, e *event.Event) (m adapters.Message, ok bool, err error) {
	var v version
	if r.edits != nil {
		v, ok, err = r.versionOf(ctx, r.room, e, r.await, r.edits[e.ID]...)
	} else {
		v, ok, err = r.currentVersion(ctx, r.room, e, r.await)
	}
	if ok {
		m, ok = r.messageOf(r.room, v)
	}
	if errors.Is(err, errUnreadable) {
		err = nil
	}
	return m, ok, err
}

func (c *chat) Missed(ctx context.Context, gap adapters.Gap) (b adapters.Backlog, err error) {
	defer c.translate(ctx, &err)
	r, err := c.roomOf(ctx, gap.Location.Scene)
	if err != nil {
		return b, err
	}
	read, all := reader{chat: c, room: r, await: true, edits: map[id.EventID][]*event.Event{}}, c.timeline(ctx, r, "")
	if gap.Location.Thread != "" {
		read.edits, all = nil, c.threadAfter(ctx, r, gap)
	}
	for e, err := range all {
		if err != nil {
			return b, err
		}
		if gap.After == "" {
			return adapters.Backlog{Latest: adapters.MessageID(e.ID)}, nil
		}
		old := timeOf(e).Before(gap.Since)
		if adapters.MessageID(e.ID) == gap.After || old && b.Incomplete {
			break
		}
		read.noteEdit(e)
		if !mayBeMessage(e) {
			continue
		}
		if thread := threadOf(e); thread != gap.Location.Thread {
			if !old && gap.Location.Thread == "" && len(b.Threads) < gap.Limit && !slices.Contains(b.Threads, thread) {
				b.Threads = append(b.Threads, thread)
			}
			continue
		}
		if b.Latest = cmp.Or(b.Latest, adapters.MessageID(e.ID)); e.Sender == c.client.UserID || b.Incomplete {
			continue
		}
		read.await = !old
		switch m, ok, err := read.message(ctx, e); {
		case err != nil:
			return b, err
		case !ok:
		case m.ByBot && !old && len(b.BotPosts) < gap.Limit:
			b.BotPosts = append(b.BotPosts, m)
		case m.ByBot:
		case old || len(b.Messages) == gap.Limit:
			b.Incomplete = true
		default:
			b.Messages = append(b.Messages, m)
		}
	}
	slices.Reverse(b.Messages)
	slices.Reverse(b.BotPosts)
	b.Latest = cmp.Or(b.Latest, gap.After, beginning)
	return b, nil
}

// threadAfter yields a gap's thread. If its After is outside the thread, that event's time ends it.
func (c *chat) threadAfter(ctx context.Context, r room, gap adapters.Gap) events {
	return func(yield func(*event.Event, error) bool) {
		var after *event.Event
		asked := gap.After == adapters.MessageID(gap.Location.Thread)
		for e, err := range c.thread(ctx, r, gap.Location.Thread) {
			if err == nil && !asked && adapters.MessageID(e.ID) != gap.After {
				after, err = c.event(ctx, r, id.EventID(gap.After))
				asked = true
			}
			if err == nil && after != nil && threadOf(after) != gap.Location.Thread && e.Timestamp < after.Timestamp || !yield(e, err) {
				return
			}
		}
	}
}

// FetchMessage fails on a message that it cannot decrypt, since one that is not found counts as deleted.
func (c *chat) FetchMessage(ctx context.Context, in adapters.Location, message adapters.MessageID) (m adapters.Message, found bool, err error) {
	defer c.translate(ctx, &err)
	r, err := c.roomOf(ctx, in.Scene)
	if err != nil {
		return m, false, err
	}
	e, err := c.event(ctx, r, id.EventID(message))
	if e == nil {
		return m, false, err
	}
	v, found, err := c.currentVersion(ctx, r, e, false)
	if found {
		m, found = c.messageOf(r, v)
	}
	return m, found, err
}

func (c *chat) FetchBefore(ctx context.Context, in adapters.Location, before adapters.MessageID, limit int) (messages []adapters.Message, more bool, err error) {
	defer c.translate(ctx, &err)
	r, err := c.roomOf(ctx, in.Scene)
	if err != nil {
		return nil, false, err
	}
	read := &reader{chat: c, room: r}
	for e, err := range read.before(ctx, in.Thread, id.EventID(before)) {
		if err != nil {
			return nil, false, err
		}
		if !mayBeMessage(e) || threadOf(e) != in.Thread {
			continue
		}
		if more = len(messages) == limit; more {
			break
		}
		m, ok, err := read.message(ctx, e)
		if err != nil {
			return nil, false, err
		} else if ok {
			messages = append(messages, m)
		}
	}
	slices.Reverse(messages)
	return messages, more, nil
}

// before yields the events of a thread or a room that come before one, newest first.
func (r *reader) before(ctx context.Context, thread adapters.ThreadID, last id.EventID) events {
	return func(yield func(*event.Event, error) bool) {
		mark, err := r.event(ctx, r.room, last)
		if err != nil {
			yield(nil, err)
			return
		}
		all := r.thread(ctx, r.room, thread)
		if thread == "" {
			all, r.edits = r.timeline(ctx, r.room, ""), map[id.EventID][]*event.Event{}
		}
		passed, seen := mark == nil, 0
		for e, err := range all {
			if err == nil {
				r.noteEdit(e)
				passed = passed || thread != "" && threadOf(mark) != thread && e.Timestamp < mark.Timestamp
			}
			if (passed || err != nil) && !yield(e, err) || err != nil {
				return
			}
			if seen++; e.ID == last {
				passed = true
			} else if !passed && thread == "" && seen == nearby {
				r.edits = nil
				r.beforeOld(ctx, last)(yield)
				return
			}
		}
	}
}

// beforeOld yields a room's events before one that is not among its newest.
func (r *reader) beforeOld(ctx context.Context, last id.EventID) events {
	return func(yield func(*event.Event, error) bool) {
		around, err := r.client.Context(ctx, r.room.id, last, nil, 2)
		if err != nil {
			yield(nil, err)
			return
		}
		for _, e := range around.EventsBefore {
			if !yield(e, nil) {
				return
			}
		}
		for e, err := range r.timeline(ctx, r.room, around.Start) {
			// Dendrite starts with the event at its token.
			repeat := err == nil && slices.ContainsFunc(around.EventsBefore, func(given *event.Event) bool { return given.ID == e.ID })
			if !repeat && !yield(e, err) {
				return
			}
		}
	}
}
