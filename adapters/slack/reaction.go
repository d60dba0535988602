package slack

import (
	"context"
	"errors"
	"time"

	"github.com/slack-go/slack"

	"github.com/greenroom/greenroom/adapters"
)

const (
	workingEmoji = "eyes"
	// reactionTimeout limits adding the reaction, and removing it.
	reactionTimeout = 10 * time.Second
)

func (c *chat) ShowTyping(ctx context.Context, thread adapters.Location, request adapters.MessageID) {
	if ctx.Err() != nil {
		return
	}
	on := slack.NewRefToMessage(string(thread.Scene), string(request))
	// Personas share one reaction, which stays until the last of them is done.
	if c.countReaction(on, +1) == 1 {
		c.react(ctx, "reactions.add", c.api.AddReactionContext, on)
	}
	<-ctx.Done()
	if c.countReaction(on, -1) == 0 {
		c.react(ctx, "reactions.remove", c.api.RemoveReactionContext, on)
	}
}

func (c *chat) countReaction(on slack.ItemRef, change int) int {
	c.reactionMu.Lock()
	defer c.reactionMu.Unlock()
	n := c.reactionCounts[on] + change
	c.reactionCounts[on] = n
	if n == 0 {
		delete(c.reactionCounts, on)
	}
	return n
}

// react outlives ctx, since a cancelled add could take effect after the remove.
func (c *chat) react(ctx context.Context, method string, call func(context.Context, string, slack.ItemRef) error, on slack.ItemRef) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reactionTimeout)
	defer cancel()
	err := c.translateError(method, call(ctx, workingEmoji, on))
	if limit, ok := errors.AsType[*adapters.RateLimitError](err); ok && limit.RetryAfter < reactionTimeout {
		time.Sleep(limit.RetryAfter)
		err = c.translateError(method, call(ctx, workingEmoji, on))
	}
	if err != nil {
		c.log.Debug("the working reaction did not change", "error", err)
	}
}
