package slack

import (
	"cmp"
	"context"
	"iter"
	"net/url"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

const (
	// maxScan ends a catch-up that finds page after page of bots' posts.
	maxScan = 5000
	// recentRoots is how many messages from before a backlog are looked at for new replies. Slack
	// has no list of threads: a reply shows only on its root.
	recentRoots = 200
)

func (c *chat) Missed(ctx context.Context, gap adapters.Gap) (adapters.Backlog, error) {
	me, err := c.self(ctx)
	if err != nil {
		return adapters.Backlog{}, err
	}
	after := cmp.Or(timestamp(gap.After), zeroTimestamp)
	oldest := after
	if gap.Location.Thread == "" {
		oldest = zeroTimestamp
	}
	var backlog adapters.Backlog
	var roots []message
	latest, scanned, older := after, 0, 0
	for m, err := range c.history(ctx, gap.Location, oldest) {
		if err != nil {
			return adapters.Backlog{}, err
		}
		latest = max(latest, m.TS)
		if gap.After == "" {
			latest = max(latest, m.LatestReply)
		} else if m.LatestReply > after && !m.LatestReply.time().Before(gap.Since) {
			roots = append(roots, m)
		}
		if gap.After == "" || m.TS <= after || backlog.Incomplete {
			if older++; older == recentRoots {
				break
			}
			continue
		}
		scanned++
		converted, ok := c.convert(ctx, m)
		if ok = ok && !me.isOwn(m); ok && converted.ByBot {
			if ok = false; len(backlog.BotPosts) < gap.Limit && !converted.At.Before(gap.Since) {
				backlog.BotPosts = append(backlog.BotPosts, converted)
			}
		}
		if scanned > maxScan || ok && (len(backlog.Messages) >= gap.Limit || converted.At.Before(gap.Since)) {
			backlog.Incomplete = true
		} else if ok {
			backlog.Messages = append(backlog.Messages, converted)
		}
	}
	if err := ctx.Err(); err != nil { // Names may be missing.
		return adapters.Backlog{}, err
	}
	slices.Reverse(backlog.Messages)
	slices.Reverse(backlog.BotPosts)
	backlog.Latest, backlog.Threads = adapters.MessageID(latest), latestThreads(roots, gap.Limit)
	return backlog, nil
}

func latestThreads(roots []message, limit int) (threads []adapters.ThreadID) {
	slices.SortFunc(roots, func(a, b message) int { return cmp.Compare(b.LatestReply, a.LatestReply) })
	for _, root := range roots[:min(len(roots), limit)] {
		threads = append(threads, adapters.ThreadID(root.TS))
	}
	return threads
}

// history yields a thread's messages that follow a timestamp, newest first.
func (c *chat) history(ctx context.Context, thread adapters.Location, after timestamp) iter.Seq2[message, error] {
	if thread.Thread == "" {
		return c.pages(ctx, "conversations.history", thread, after)
	}
	return func(yield func(message, error) bool) {
		var replies []message
		for m, err := range c.pages(ctx, "conversations.replies", thread, after) {
			if refusalCode(err) == "thread_not_found" { // Its root was deleted before anyone replied.
				return
			}
			if err != nil {
				yield(message{}, err)
				return
			}
			replies = append(replies, m)
		}
		slices.SortFunc(replies, func(a, b message) int { return cmp.Compare(b.TS, a.TS) })
		for _, m := range replies {
			if !yield(m, nil) {
				return
			}
		}
	}
}

// pages yields in Slack's order. It leaves out what Slack mixes in from outside the thread: a
// thread's root, and the replies that were also sent to the channel.
func (c *chat) pages(ctx context.Context, method string, thread adapters.Location, after timestamp) iter.Seq2[message, error] {
	return func(yield func(message, error) bool) {
		form := url.Values{"channel": {string(thread.Scene)}, "ts": {string(thread.Thread)}, "limit": {"200"}, "include_all_metadata": {"true"}}
		if after != zeroTimestamp {
			// With only a lower bound, Slack may start from that end.
			form.Set("oldest", string(after))
			form.Set("latest", string(timestampAt(time.Now().Add(24*time.Hour))))
		}
		for {
			var page page
			if err := c.call(ctx, method, form, &page); err != nil {
				yield(message{}, err)
				return
			}
			for _, m := range page.Messages {
				m.Channel = string(thread.Scene)
				if m.thread().On(thread.Platform) == thread && m.TS > after && !yield(m, nil) {
					return
				}
			}
			if page.ResponseMetadata.Cursor == "" {
				return
			}
			form.Set("cursor", page.ResponseMetadata.Cursor)
		}
	}
}
