package discord

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
)

// childThreads returns a channel's active threads and those archived last, the most recently used first.
func (c *chat) childThreads(ctx context.Context, in channel) ([]channel, error) {
	if in.GuildID == 0 || in.location().thread != 0 {
		return nil, nil
	}
	active, err := c.activeThreads(ctx, in.GuildID)
	if err != nil {
		return nil, err
	}
	archived, err := c.listThreads(ctx, fmt.Sprintf("channels/%s/threads/archived/public", in.ID), url.Values{"limit": {strconv.Itoa(pageSize)}})
	threads := slices.DeleteFunc(slices.Concat(active, archived), func(t channel) bool { return t.ParentID != in.ID })
	slices.SortFunc(threads, func(a, b channel) int { return cmp.Compare(b.LastMessage, a.LastMessage) })
	return threads, err
}

func (c *chat) activeThreads(ctx context.Context, guild snowflake) ([]channel, error) {
	return c.listThreads(ctx, fmt.Sprintf("guilds/%s/threads/active", guild), nil)
}

// listThreads takes a list that the bot may not see, or that is not served, for an empty one.
func (c *chat) listThreads(ctx context.Context, path string, query url.Values) ([]channel, error) {
	var list struct {
		Threads []channel `json:"threads"`
	}
	err := c.api.read(ctx, path, query, &list)
	return list.Threads, ignoreUnavailable(err)
}
