package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/slack-go/slack/socketmode"

	"github.com/greenroom/greenroom/adapters"
)

const (
	// readAhead is how many frames may wait for Deliver while pings are still answered.
	readAhead = 64
	// socketOverlap is how long a replaced socket is still read. Slack gives about ten seconds' notice.
	socketOverlap = 15 * time.Second
	// minRefreshGap is the least time between refreshes. A sooner one ends Listen, so that the caller backs off.
	minRefreshGap = time.Minute
)

// frame is what a socket read, or why it can read no more.
type frame struct {
	socketmode.Request
	from *socket
	err  error
}

// session is one call of Listen: a socket, and those that replace it when Slack asks.
type session struct {
	*chat
	// listening outlasts the sockets, so that losing one does not cut a click off.
	listening context.Context
	me        *account
	to        adapters.Listener
	frames    chan frame
	readers   sync.WaitGroup

	current   *socket
	refreshed time.Time
}

func (c *chat) Listen(ctx context.Context, to adapters.Listener) error {
	// The socket needs only the app-level token, so nothing else would notice a bad bot token.
	me, err := c.authenticate(ctx)
	if err != nil {
		return err
	}
	if err := c.checkScopes(me); err != nil {
		return err
	}
	s := &session{chat: c, listening: ctx, me: me, to: to, frames: make(chan frame, readAhead)}
	defer s.readers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	for err = s.connect(ctx); err == nil; {
		select {
		case f := <-s.frames:
			err = s.handle(ctx, f)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return cmp.Or(ctx.Err(), err)
}

// connect opens a socket before it closes the previous one, so that Slack always has one to send to.
func (s *session) connect(ctx context.Context) error {
	appID := s.profiles.lookUp(ctx, s.me.userID).appID
	next, err := s.openSocket(ctx)
	if err != nil {
		return err
	}
	if other := next.hello.ConnectionInfo.AppID; appID != "" && other != "" && other != appID {
		return &adapters.PermanentError{
			Cause: fmt.Sprintf("token belongs to the Slack app %s, but appToken to %s", appID, other),
			Fix:   "take both from the same app",
		}
	}
	if s.current != nil {
		time.AfterFunc(socketOverlap, s.current.disconnect)
	} else if n := next.hello.NumConnections; n > 1 {
		s.log.Warn("the Slack app has other connections: a program that holds one takes a share of the messages", "connections", n)
	}
	s.current = next
	s.readers.Go(func() { s.readLoop(ctx, next) })
	// After a refresh too: the old socket may have closed sooner than Slack said.
	s.to.Connected()
	return nil
}

func (s *session) readLoop(ctx context.Context, from *socket) {
	for f := (frame{from: from}); f.err == nil; {
		if f.Request, f.err = from.next(); isInteraction(f.Request) { // Slack waits three seconds, and Deliver may take longer.
			from.ack(f.EnvelopeID)
			request := f.Request
			s.readers.Go(func() { s.interact(s.listening, request) })
			continue
		}
		select {
		case s.frames <- f:
		case <-ctx.Done():
			return
		}
	}
}

func (s *session) handle(ctx context.Context, f frame) error {
	switch {
	case f.EnvelopeID != "":
		return s.deliver(ctx, f.Request, func() { f.from.ack(f.EnvelopeID) })
	case f.from != s.current: // The end of a replaced socket is expected.
	case f.err != nil:
		return f.err
	case f.Type == socketmode.RequestTypeDisconnect:
		if planned := f.Reason == "warning" || f.Reason == "refresh_requested"; !planned || time.Since(s.refreshed) < minRefreshGap {
			return disconnectError(f.Reason)
		}
		s.refreshed = time.Now()
		return s.connect(ctx)
	}
	return nil
}

// deliver passes on an envelope that holds a message, or a change to one. A retry is passed on like any
// other, since it may be the only copy.
func (s *session) deliver(ctx context.Context, r socketmode.Request, ack func()) error {
	if r.Type != socketmode.RequestTypeEventsAPI {
		ack()
		return nil
	}
	if kind, m := thumbOf(r.Payload); kind != "" {
		return s.to.Update(ctx, kind, m, ack)
	}
	var payload struct {
		Event message `json:"event"`
	}
	// A field of an unexpected type stays empty: the message is still delivered.
	_ = json.Unmarshal(r.Payload, &payload)
	e, edited := payload.Event, payload.Event.Subtype == "message_changed" && payload.Event.Changed != nil
	if edited {
		if e.Changed.Channel, e.Changed.ChannelType = e.Channel, e.ChannelType; e.Changed.Edited != nil {
			e.Changed.Edited.TS = e.TS // It is in whole seconds, which cannot order two quick edits.
		}
		e = *e.Changed
	}
	if e.Subtype == "message_deleted" || e.Subtype == "tombstone" { // A root with replies leaves a tombstone.
		deleted := adapters.Message{ID: adapters.MessageID(cmp.Or(e.DeletedTS, e.TS)), Location: e.thread(), Private: e.isPrivate()}
		return s.to.Update(ctx, adapters.Deleted, deleted, ack)
	}
	var m adapters.Message
	ok := !s.me.isOwn(e)
	if ok {
		m, ok = s.convert(ctx, e)
	}
	switch {
	case !ok:
		ack()
		return nil
	case ctx.Err() != nil: // The names in m may be missing.
		return ctx.Err()
	case edited:
		return s.to.Update(ctx, adapters.Edited, m, ack)
	case m.ByBot:
		return s.to.Update(ctx, adapters.BotPosted, m, ack)
	default:
		return s.to.Deliver(ctx, m, ack)
	}
}

func disconnectError(reason string) error {
	if reason == "link_disabled" {
		return &adapters.PermanentError{Cause: "Socket Mode is off for the Slack app", Fix: "turn it on in the app's settings, under Socket Mode"}
	}
	return fmt.Errorf("the connection was ended by Slack (%s)", reason)
}
