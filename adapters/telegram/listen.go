package telegram

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/greenroom/greenroom/adapters"
)

const (
	pollSeconds = 25
	// maxUpdates is the most that one poll returns.
	maxUpdates = 100
	// busyInterval is the pause between polls while an update is not stored yet. Telegram answers those at once.
	busyInterval = 300 * time.Millisecond
	// albumWait is how long after its latest item an album counts as whole. Telegram does not mark the last.
	albumWait = time.Second
)

var updateTypes = []string{"message", "edited_message", "callback_query", "message_reaction", "my_chat_member"}

// update is one that Telegram still keeps.
type update struct {
	gotgbot.Update
	seen    time.Time
	started bool
	done    atomic.Bool
}

// session is one call of Listen.
type session struct {
	*chat
	to      adapters.Listener
	running sync.WaitGroup
	// queue holds, in order, what goes to the Listener one call at a time: an update, or an album's.
	queue    chan []*update
	finished chan struct{}
}

// Listen confirms an update only once it and all before it are stored. Telegram keeps the others, and
// so what was written while nobody listened comes like any other message.
func (c *chat) Listen(ctx context.Context, to adapters.Listener) error {
	defer c.http.CloseIdleConnections()
	if _, err := c.getMe(ctx); err != nil {
		return err
	}
	s := &session{chat: c, to: to, queue: make(chan []*update, maxUpdates), finished: make(chan struct{}, 1)}
	for scene := range s.served().Bots {
		if _, moved := c.supergroups.Load(chatIn(scene)); !moved && isBasicGroup(chatIn(scene)) {
			if _, err := c.findSupergroup(ctx, chatIn(scene)); err != nil && !adapters.IsPermanent(err) {
				return err
			}
		}
	}
	updates, err := s.poll(ctx, nil, 0)
	if err != nil {
		return err
	}
	to.Connected()

	ctx, stop := context.WithCancelCause(ctx)
	defer s.running.Wait()
	s.running.Go(func() { stop(s.deliverQueued(ctx)) })
	for err == nil {
		s.start(ctx, updates)
		s.awaitDone(ctx, updates)
		updates, err = s.poll(ctx, updates, pollSeconds)
	}
	stop(err)
	return context.Cause(ctx)
}

// served is empty if the Listener does not say.
func (s *session) served() adapters.Served {
	if l, ok := s.to.(adapters.ServingListener); ok {
		return l.Served()
	}
	return adapters.Served{}
}

// poll confirms the leading updates that are done, and returns those that Telegram then has. No offset is
// sent twice: after a quiet week the next id may be lower, and an old offset would confirm it unseen.
func (s *session) poll(ctx context.Context, known []*update, seconds int64) (updates []*update, _ error) {
	params := map[string]any{"timeout": seconds, "allowed_updates": updateTypes}
	for ; len(known) > 0 && known[0].done.Load(); known = known[1:] {
		params["offset"] = known[0].UpdateId + 1
	}
	got, err := s.getUpdates(ctx, params)
	for _, u := range got {
		if i := slices.IndexFunc(known, func(k *update) bool { return k.UpdateId == u.UpdateId }); i >= 0 {
			updates = append(updates, known[i])
		} else {
			updates = append(updates, &update{Update: u, seen: time.Now()})
		}
	}
	return updates, s.translateError(ctx, err)
}

// getUpdates keeps only the id of an update that the library cannot read, as after a change
// of the API. The library's own method would fail on it at every poll, and so hold up all others.
func (c *chat) getUpdates(ctx context.Context, params map[string]any) ([]gotgbot.Update, error) {
	result, err := c.bot.RequestWithContext(ctx, "getUpdates", params, &gotgbot.RequestOpts{Timeout: callTimeout + pollSeconds*time.Second})
	var raw []json.RawMessage
	if err == nil {
		err = json.Unmarshal(result, &raw)
	}
	updates := make([]gotgbot.Update, len(raw))
	for i, data := range raw {
		if unreadable := json.Unmarshal(data, &updates[i]); unreadable != nil {
			var only struct {
				ID int64 `json:"update_id"`
			}
			if err := json.Unmarshal(data, &only); err != nil {
				return nil, err
			}
			updates[i] = gotgbot.Update{UpdateId: only.ID}
			c.log.Warn("an update cannot be read, and is left out", "update", only.ID)
		}
	}
	return updates, err
}

// start handles the new updates. An album that may still grow holds back its chat's later ones, but no interaction.
func (s *session) start(ctx context.Context, updates []*update) {
	held := map[int64]bool{}
	for _, u := range updates {
		if u.started {
			continue
		}
		if u.CallbackQuery != nil || u.Message != nil && u.Message.EphemeralMessageId != 0 {
			u.started = true
			s.running.Go(func() {
				if s.interact(ctx, u.Update); ctx.Err() == nil {
					s.finish(u)
				}
			})
			continue
		}
		group := []*update{u}
		if id := albumOf(u.Message); id != "" {
			group = slices.DeleteFunc(slices.Clone(updates), func(other *update) bool { return other.started || albumOf(other.Message) != id })
			held[chatOf(u)] = held[chatOf(u)] || time.Since(group[len(group)-1].seen) < albumWait
		}
		if held[chatOf(u)] {
			continue
		}
		for _, item := range group {
			item.started = true
		}
		select {
		case s.queue <- group:
		case <-ctx.Done():
		}
	}
}

func chatOf(u *update) int64 {
	switch {
	case u.Message != nil:
		return u.Message.Chat.Id
	case u.EditedMessage != nil:
		return u.EditedMessage.Chat.Id
	}
	return 0
}

// albumOf returns "" for a message that is in none.
func albumOf(m *gotgbot.Message) string {
	if m == nil || m.MediaGroupId == "" {
		return ""
	}
	return decimal(m.Chat.Id) + "/" + m.MediaGroupId
}

func (s *session) finish(updates ...*update) {
	for _, u := range slices.Backward(updates) { // An album's first item is confirmed only with the others.
		u.done.Store(true)
	}
	select {
	case s.finished <- struct{}{}:
	default:
	}
}

// awaitDone waits for the updates, but only briefly, so that a slow one delays no click.
func (s *session) awaitDone(ctx context.Context, updates []*update) {
	timeout := time.After(busyInterval)
	for slices.ContainsFunc(updates, func(u *update) bool { return !u.done.Load() }) {
		select {
		case <-s.finished:
		case <-timeout:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (s *session) deliverQueued(ctx context.Context) error {
	for {
		select {
		case group := <-s.queue:
			if err := s.deliver(ctx, group, func() { s.finish(group...) }); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
