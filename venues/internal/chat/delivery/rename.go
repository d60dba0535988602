package delivery

import (
	"context"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/store"
)

const titleQueue = "/title"

// rename gives a thread its new title. The item first waits in the thread's queue, behind the post that
// starts the thread. It then moves to a queue of its own, since Discord allows two renamings in ten minutes.
func (a *attempt) rename(ctx context.Context) error {
	endpoint, _ := a.endpoint(a.Platform, a.Endpoint)
	renamer, ok := endpoint.Chat.(adapters.Renamer)
	if !ok {
		return a.Done(ctx, nil)
	}
	if !strings.HasSuffix(a.Item.Queue, titleQueue) {
		moved := a.Item
		moved.Queue, moved.CreatedAt = moved.Queue+titleQueue, time.Now()
		defer a.worker.Wake(moved.Queue)
		return a.Done(ctx, func(tx *store.Tx) error { return tx.Enqueue(moved) })
	}
	if err := a.Call(ctx, true, func() error { return renamer.RenameThread(ctx, a.Location, a.OldTitle, a.ThreadTitle) }); err != nil {
		return err
	}
	return a.Done(ctx, nil)
}
