package discord

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/internal/markdown"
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

// listThreads returns an empty list if the bot may not see it, or the route is missing.
func (c *chat) listThreads(ctx context.Context, path string, query url.Values) ([]channel, error) {
	var list struct {
		Threads []channel `json:"threads"`
	}
	err := c.api.read(ctx, path, query, &list)
	return list.Threads, ignoreUnavailable(err)
}

const maxThreadName = 100

// startThread returns the thread under the message where.thread once it exists, or the top level if
// it cannot be started soon. It looks first, because Discord's limit on starting threads lasts for minutes.
func (c *chat) startThread(ctx context.Context, where location, title string) (location, error) {
	known := c.knownThread(where)
	if err := c.api.do(ctx, request{method: http.MethodGet, path: fmt.Sprintf("channels/%s", known.thread)}, nil); !isUnavailable(err) {
		return known, err
	}
	named := struct {
		Name string `json:"name"`
	}{threadName(title)}
	var started channel
	switch err := c.api.do(ctx, request{method: http.MethodPost, path: rootPath(where) + "/threads", payload: named}, &started); {
	case err == nil:
		return c.rememberThread(where, started.ID), nil
	case isRefused(err, codeThreadExists):
		return c.lookUpThread(ctx, where)
	case isUnavailable(err) || isLongRateLimit(err):
		c.log.Info("posting at the top level, since no Discord thread can be started", "error", err)
		return where.topLevel(), nil
	default:
		return where, err
	}
}

func threadName(title string) string {
	return markdown.Shorten(cmp.Or(oneLine(title), "Thread"), maxThreadName)
}

func (c *chat) RenameThread(ctx context.Context, thread adapters.Location, from, to string) error {
	where, err := locationOf(thread)
	if err != nil {
		return err
	}
	path := fmt.Sprintf("channels/%s", c.knownThread(where).thread)
	var current channel
	if err := c.api.do(ctx, request{method: http.MethodGet, path: path}, &current); err != nil || from != "" && current.Name != threadName(from) {
		return ignoreUnavailable(err)
	}
	renamed := struct {
		Name string `json:"name"`
		// Archived is false, because an archived thread takes no other change.
		Archived bool `json:"archived"`
	}{Name: threadName(to)}
	return c.api.do(ctx, request{method: http.MethodPatch, path: path, payload: renamed}, nil)
}

// lookUpThread reads the id of the thread under the message where.thread. If Discord shows none, it is knownThread.
func (c *chat) lookUpThread(ctx context.Context, where location) (location, error) {
	var root struct {
		Thread channel `json:"thread"`
	}
	if err := c.api.do(ctx, request{method: http.MethodGet, path: rootPath(where)}, &root); err != nil || root.Thread.ID == 0 {
		return c.knownThread(where), ignoreUnavailable(err)
	}
	return c.rememberThread(where, root.Thread.ID), nil
}

// knownThread returns where, unless the thread under that message is known to have another id.
func (c *chat) knownThread(where location) location {
	id, _ := c.threads.Get(where)
	return location{where.scene, cmp.Or(id, where.thread)}
}

func (c *chat) rememberThread(where location, id snowflake) location {
	if id == 0 || id == where.thread {
		c.threads.Remove(where)
		return where
	}
	c.threads.Add(where, id)
	return location{where.scene, id}
}

// rootPath is the path of the message that a thread starts from.
func rootPath(where location) string {
	return fmt.Sprintf("channels/%s/messages/%s", where.scene, where.thread)
}
