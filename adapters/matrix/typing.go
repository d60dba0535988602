package matrix

import (
	"context"
	"sync"
	"time"

	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
)

const (
	typingLasts    = 30 * time.Second
	typingInterval = 20 * time.Second
	// typingStopTimeout bounds the request that removes the indicator.
	typingStopTimeout = 2 * time.Second
)

// typists counts the requests that are worked on in each room, whose threads share one indicator.
type typists struct {
	mu     sync.Mutex
	counts map[id.RoomID]int
}

func (t *typists) add(roomID id.RoomID, n int) (now int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[id.RoomID]int{}
	}
	now = t.counts[roomID] + n
	if t.counts[roomID] = now; now == 0 {
		delete(t.counts, roomID)
	}
	return now
}

func (c *chat) ShowTyping(ctx context.Context, in adapters.Location, _ adapters.MessageID) {
	roomID, err := c.roomID(ctx, in.Scene)
	if err != nil {
		return
	}
	c.typing.add(roomID, 1)
	for ctx.Err() == nil {
		_, _ = c.client.UserTyping(ctx, roomID, true, typingLasts)
		select {
		case <-time.After(typingInterval):
		case <-ctx.Done():
		}
	}
	if c.typing.add(roomID, -1) == 0 {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), typingStopTimeout)
		defer cancel()
		_, _ = c.client.UserTyping(ctx, roomID, false, 0)
	}
}
