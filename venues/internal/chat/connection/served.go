package connection

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/intake/chatcmd"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// Served implements adapters.ServingListener.
func (l *listener) Served() adapters.Served {
	l.mu.Lock()
	served := adapters.Served{Bots: map[adapters.SceneID]int{}, Commands: chatcmd.Subcommands(), TakesDirectChat: l.takesDirectChat, Outdated: l.outdated}
	l.mu.Unlock()
	for _, v := range l.Engine.Roster().ByID {
		if scene := v.Location.Scene; scene != config.AnyScene && slices.Contains(v.Bots, l.name) {
			served.Bots[scene] = max(served.Bots[scene], len(slices.Compact(slices.Sorted(slices.Values(v.Bots)))))
		}
	}
	return served
}

func (b *bot) takesDirectChat(with adapters.UserID) bool {
	person := event.Person{ID: with}
	for _, v := range b.Engine.Roster().ByID {
		if slices.Contains(v.Bots, b.name) && v.Allows(person) && (v.Location.Scene == config.AnyScene || v.IsAdmin(person)) {
			return true
		}
	}
	return false
}

// Position implements adapters.PositionListener.
func (l *listener) Position(ctx context.Context, stream string) (string, error) {
	cursor, err := l.Store.Cursor(ctx, l.streamLocation(stream))
	if errors.Is(err, store.ErrNotFound) {
		return "", nil
	}
	return string(cursor.Last), err
}

// SavePosition implements adapters.PositionListener.
func (l *listener) SavePosition(ctx context.Context, stream, position string) error {
	return l.Store.Write(ctx, func(tx *store.Tx) error {
		return tx.MoveCursor(store.Cursor{Location: l.streamLocation(stream), Last: adapters.MessageID(position), At: time.Now()})
	})
}

// streamLocation is where a stream's cursor is stored. No thread has its platform.
func (b *bot) streamLocation(stream string) adapters.Location {
	return adapters.Location{Platform: string(b.platform) + "/stream", Scene: adapters.SceneID(stream)}
}
