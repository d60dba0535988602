package discord

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"slices"
	"strconv"

	"github.com/greenroom/greenroom/adapters"
)

const (
	pageSize = 100
	// maxPages limits one history read, in case other bots flood the channel.
	maxPages = 50
)

var errHistoryLimit = errors.New("discord: too much history to read")

// history yields the messages of a channel that follow after, newest first. An error ends it.
func (c *chat) history(ctx context.Context, channel, after snowflake) iter.Seq2[message, error] {
	return func(yield func(message, error) bool) {
		query := url.Values{"limit": {strconv.Itoa(pageSize)}}
		for range maxPages {
			var page []message
			if err := c.api.read(ctx, fmt.Sprintf("channels/%s/messages", channel), query, &page); err != nil {
				yield(message{}, err)
				return
			}
			for _, m := range page {
				if m.ID <= after || !yield(m, nil) {
					return
				}
			}
			if len(page) < pageSize {
				return
			}
			query.Set("before", page[len(page)-1].ID.String())
		}
		yield(message{}, errHistoryLimit)
	}
}

func (c *chat) Missed(ctx context.Context, gap adapters.Gap) (adapters.Backlog, error) {
	where, err := locationOf(gap.Location)
	if err != nil {
		return adapters.Backlog{}, err
	}
	after, err := parseID(gap.After)
	if err != nil {
		return adapters.Backlog{}, err
	}
	in, err := c.channel(ctx, where.channel())
	if err != nil {
		return adapters.Backlog{}, err
	}
	var backlog adapters.Backlog
	latest := after
	if !in.isForum() {
		if backlog, latest, err = c.missedIn(ctx, in, after, gap); err != nil {
			return adapters.Backlog{}, err
		}
	}
	// Threads are listed last, so that the list covers all that comes before latest.
	threads, err := c.childThreads(ctx, in)
	if err != nil {
		return adapters.Backlog{}, err
	}
	if gap.After == "" {
		latest = max(latest, in.LastMessage)
	}
	for _, t := range threads {
		if gap.After == "" || in.isForum() {
			latest = max(latest, t.LastMessage)
		}
		if gap.After != "" && t.LastMessage > after && !t.LastMessage.before(gap.Since) && len(backlog.Threads) < gap.Limit {
			backlog.Threads = append(backlog.Threads, t.location().asThread().Thread)
		}
	}
	backlog.Latest = adapters.MessageID(latest.String())
	return backlog, nil
}

// missedIn reads one channel's own messages, and returns the id of the newest too.
func (c *chat) missedIn(ctx context.Context, in channel, after snowflake, gap adapters.Gap) (backlog adapters.Backlog, latest snowflake, _ error) {
	latest = after
	for m, err := range c.history(ctx, in.ID, after) {
		if errors.Is(err, errHistoryLimit) {
			backlog.Incomplete = true
			break
		} else if err != nil {
			return backlog, 0, err
		}
		latest = max(latest, m.ID)
		if gap.After == "" {
			break
		}
		own, err := c.isOwn(ctx, m)
		if err != nil {
			return backlog, 0, err
		}
		list := &backlog.Messages
		if m.byBot() {
			list = &backlog.BotPosts
		}
		outside := len(*list) >= gap.Limit || m.ID.before(gap.Since)
		if own || !m.isWritten() || outside && m.byBot() {
			continue
		}
		if outside {
			backlog.Incomplete = true
			break
		}
		missed, err := c.convert(ctx, m, in)
		if err != nil {
			return backlog, 0, err
		}
		*list = append(*list, missed)
	}
	slices.Reverse(backlog.Messages)
	slices.Reverse(backlog.BotPosts)
	return backlog, latest, nil
}
