package discord

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

// typingEvery renews the sign before its ten seconds are over.
const typingEvery = 8 * time.Second

// ShowWork shows the bot as typing. Discord has no call to stop that: the sign goes with the
// bot's next post, or lapses.
func (c *chat) ShowWork(ctx context.Context, thread adapters.Thread, _ adapters.MessageID) {
	where, err := placeOf(thread)
	// Refusals count towards a ban of the address, so the first is the last.
	for !isPermanent(err) {
		if err = c.showTyping(ctx, c.knownThread(where)); where.thread != 0 && noChannel(err) {
			// The thread starts with our first post in it.
			err = c.showTyping(ctx, where.top())
		}
		select {
		case <-time.After(typingEvery):
		case <-ctx.Done():
			return
		}
	}
	c.log.Debug("cannot show typing on Discord", "error", err)
	<-ctx.Done()
}

func (c *chat) showTyping(ctx context.Context, where place) error {
	return c.api.do(ctx, request{method: http.MethodPost, path: fmt.Sprintf("channels/%s/typing", where.channel())}, nil)
}
