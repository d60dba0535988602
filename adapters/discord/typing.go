package discord

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

// typingInterval renews the typing indicator, which lasts ten seconds.
const typingInterval = 8 * time.Second

// ShowTyping shows the bot as typing. Discord has no call to stop that: the indicator ends with the
// bot's next post, or expires.
func (c *chat) ShowTyping(ctx context.Context, thread adapters.Location, _ adapters.MessageID) {
	where, err := locationOf(thread)
	// Refusals count towards an IP ban, so stop after the first.
	for !adapters.IsPermanent(err) {
		if err = c.showTyping(ctx, c.knownThread(where)); where.thread != 0 && isChannelMissing(err) {
			// The thread starts with our first post in it.
			err = c.showTyping(ctx, where.topLevel())
		}
		select {
		case <-time.After(typingInterval):
		case <-ctx.Done():
			return
		}
	}
	c.log.Debug("cannot show typing on Discord", "error", err)
	<-ctx.Done()
}

func (c *chat) showTyping(ctx context.Context, where location) error {
	return c.api.do(ctx, request{method: http.MethodPost, path: fmt.Sprintf("channels/%s/typing", where.channel())}, nil)
}
