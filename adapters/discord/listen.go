package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

// reservedLogins are left unused of the daily limit, since Discord resets the token of a bot that exceeds it.
const reservedLogins = 10

// session is where to connect and, if it has an ID, what to resume there.
type session struct {
	ID  string `json:"session_id"`
	URL string `json:"resume_gateway_url"`
	// handled is the sequence number of the last event that was handled.
	handled int64
}

// Listen resumes the last connection's session if it can. That does not count as a login,
// and replays messages in threads and direct chats that catching up does not know of.
func (c *chat) Listen(ctx context.Context, to adapters.Listener) error {
	if last := c.resumable.Load(); last != nil {
		connected, err := c.runSession(ctx, *last, to)
		if connected || ctx.Err() != nil {
			return err
		}
		c.log.Debug("could not resume the Discord session", "error", err)
	}
	fresh, err := c.newSession(ctx)
	if err == nil {
		_, err = c.runSession(ctx, fresh, to)
	}
	return err
}

// newSession asks where to start a session. It fails if the daily login limit is nearly used up.
func (c *chat) newSession(ctx context.Context) (session, error) {
	var gateway struct {
		URL    string `json:"url"`
		Logins struct {
			Total      int   `json:"total"`
			Remaining  int   `json:"remaining"`
			ResetAfter int64 `json:"reset_after"`
		} `json:"session_start_limit"`
	}
	if err := c.api.do(ctx, request{method: http.MethodGet, path: "gateway/bot"}, &gateway); err != nil {
		return session{}, err
	}
	if logins := gateway.Logins; logins.Total > 0 && logins.Remaining <= reservedLogins {
		limit := &adapters.RateLimitError{RetryAfter: time.Duration(logins.ResetAfter) * time.Millisecond}
		return session{}, fmt.Errorf("discord: the bot has only %d of today's %d logins left: %w", logins.Remaining, logins.Total, limit)
	}
	return session{URL: gateway.URL}, nil
}

// runSession passes one connection's events to the Listener. It reports whether there were any.
func (c *chat) runSession(ctx context.Context, current session, to adapters.Listener) (connected bool, err error) {
	var interactions sync.WaitGroup
	conn, err := c.connect(ctx, current, func(data []byte) {
		if listener, ok := to.(adapters.InteractionListener); ok {
			interactions.Go(func() {
				if err := c.interact(ctx, data, listener); err != nil && ctx.Err() == nil {
					c.log.Warn("could not answer a click or a slash command", "error", err)
				}
			})
		}
	})
	if err != nil {
		return false, cmp.Or(ctx.Err(), err)
	}
	// A session is resumed again only if its replay completed, so one bad event cannot recur for ever.
	c.resumable.Store(nil)
	established := false
	defer func() {
		conn.close()
		for range conn.events { // The reader may yet start an interaction.
			continue
		}
		interactions.Wait()
		if established && ctx.Err() == nil && !errors.Is(err, errInvalidSession) {
			c.resumable.Store(&current)
		}
	}()

	for e := range conn.events {
		if err := ctx.Err(); err != nil {
			return connected, err
		}
		if !connected || e.Type == "READY" {
			connected = true
			to.Connected()
		}
		switch e.Type {
		case "READY":
			established = json.Unmarshal(e.Data, &current) == nil
		case "RESUMED":
			established = true
		case "CHANNEL_CREATE", "CHANNEL_UPDATE", "THREAD_CREATE", "THREAD_UPDATE":
			var changed channel
			if json.Unmarshal(e.Data, &changed) == nil {
				c.names.Remove(changed.GuildID)
				c.channels.Remove(changed.ID)
			}
		case "MESSAGE_REACTION_ADD", "MESSAGE_REACTION_REMOVE":
			kind := adapters.Reacted
			if e.Type == "MESSAGE_REACTION_REMOVE" {
				kind = adapters.Unreacted
			}
			if err := c.deliverThumb(ctx, kind, e.Data, to); err != nil {
				return connected, err
			}
		case "MESSAGE_CREATE", "MESSAGE_UPDATE", "MESSAGE_DELETE", "MESSAGE_DELETE_BULK":
			if err := c.deliver(ctx, e.Type, e.Data, to); err != nil {
				return connected, err
			}
		}
		current.handled = max(current.handled, e.Sequence)
	}
	return connected, cmp.Or(ctx.Err(), conn.err)
}

func (c *chat) deliver(ctx context.Context, event string, data []byte, to adapters.Listener) error {
	var m struct {
		message
		// IDs is set by MESSAGE_DELETE_BULK.
		IDs []snowflake `json:"ids"`
	}
	if err := json.Unmarshal(data, &m); err != nil {
		c.log.Warn("skipped a Discord message that could not be decoded", "error", err)
		return nil
	}
	deleted := strings.HasPrefix(event, "MESSAGE_DELETE")
	if !deleted && !m.isWritten() {
		return nil
	}
	if own, err := c.isOwn(ctx, m.message); own || err != nil {
		return err
	}
	in := channel{ID: m.ChannelID}
	if m.GuildID != 0 {
		var err error
		if in, err = c.channel(ctx, m.ChannelID); isRefused(err) {
			c.log.Warn("skipped a Discord message whose channel is gone or hidden", "message", m.ID, "error", err)
			return nil
		} else if err != nil {
			return fmt.Errorf("reading the channel of message %s: %w", m.ID, err)
		}
	}
	ack := func() {} // Discord takes no acknowledgement.
	if deleted {
		if m.ID != 0 {
			m.IDs = []snowflake{m.ID}
		}
		for _, id := range m.IDs {
			gone := adapters.Message{ID: adapters.MessageID(id.String()), Location: in.location().asThread(), Private: in.GuildID == 0}
			if err := to.Update(ctx, adapters.Deleted, gone, ack); err != nil {
				return err
			}
		}
		return nil
	}
	switch converted, err := c.convert(ctx, m.message, in); {
	case err != nil:
		return err
	case event == "MESSAGE_UPDATE":
		return to.Update(ctx, adapters.Edited, converted, ack)
	case converted.ByBot:
		return to.Update(ctx, adapters.BotPosted, converted, ack)
	default:
		return to.Deliver(ctx, converted, ack)
	}
}

// isOwn reports whether the bot, or one of its personas, posted m.
func (c *chat) isOwn(ctx context.Context, m message) (bool, error) {
	if !m.byBot() {
		return false, nil
	}
	self, err := c.selfID(ctx)
	return m.account() == self, err
}
