package matrix

import (
	"cmp"
	"context"
	"errors"
	"time"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
)

// maxFailures is how often the homeserver may fail on one event, which holds up all others, before it is left out.
const maxFailures = 5

// input is what an event gives the Listener: a person's message or, with a kind, an update.
type input struct {
	kind adapters.UpdateKind
	adapters.Message
}

// queue has an event handled in its turn, and sees that ack is called.
func (s *session) queue(ctx context.Context, roomID id.RoomID, e *event.Event, ack func()) {
	queue := s.deliveries
	if mayBeClick(e) {
		queue = s.clicks
	}
	put(ctx, queue, func(ctx context.Context) error {
		in, err := s.handle(ctx, roomID, e)
		switch {
		case err != nil && !s.givesUp(ctx, e, err):
			return err
		case in == nil:
			ack()
			return nil
		case in.kind != "":
			return s.to.Update(ctx, in.kind, in.Message, ack)
		}
		return s.to.Deliver(ctx, in.Message, ack)
	})
}

func (s *session) givesUp(ctx context.Context, e *event.Event, err error) bool {
	if errors.Is(err, errUnreadable) {
		return true
	} else if homeserverSays(err) < 500 {
		return false
	}
	failures, _ := s.failures.Get(e.ID)
	if s.failures.Add(e.ID, failures+1); failures+1 < maxFailures {
		return false
	}
	s.log.Warn("an event is left out, since the homeserver keeps failing on it", "event", e.ID, "error", s.translated(ctx, err))
	return true
}

// handle returns nil for an event that gives the Listener nothing more.
func (s *session) handle(ctx context.Context, roomID id.RoomID, e *event.Event) (*input, error) {
	r, served, err := s.servedRoom(ctx, roomID)
	if !served {
		return nil, err
	}
	plain, err := s.decrypted(ctx, r, e, true)
	if err != nil {
		s.checkReadable(r)
		return nil, err
	}
	switch relation := relationOf(plain); {
	case e.Type.Type == event.EventRedaction.Type:
		return s.redaction(ctx, r, e)
	case plain.Type.Type == event.EventReaction.Type && mayBeClick(plain):
		return nil, s.click(ctx, r, plain)
	case plain.Type.Type == event.EventReaction.Type:
		return s.thumb(r, plain), nil
	case relation.Type == event.RelReplace:
		original, err := s.event(ctx, r, relation.EventID)
		if original == nil {
			return nil, err
		}
		v, ok, err := s.versionOf(ctx, r, original, false, e)
		if !ok || v.editedAt.IsZero() {
			return nil, err
		}
		m, _ := s.messageOf(r, v)
		return &input{adapters.Edited, m}, nil
	}
	v, ok, err := s.versionOf(ctx, r, plain, false)
	if !ok || time.Since(timeOf(e)) > maxAge {
		return nil, err
	}
	switch m, ok := s.messageOf(r, v); {
	case !ok:
		return nil, nil
	case m.ByBot:
		return &input{adapters.BotPosted, m}, nil
	default:
		return &input{Message: m}, nil
	}
}

// about returns what an update says of a message that it does not repeat.
func about(r room, message id.EventID) adapters.Message {
	return adapters.Message{ID: adapters.MessageID(message), Location: adapters.Location{Scene: r.scene}, Private: r.isDirect()}
}

func (s *session) thumb(r room, e *event.Event) *input {
	m := about(r, relationOf(e).EventID)
	if m.Author, m.Text = r.person(e.Sender), bare(relationOf(e).GetAnnotationKey()); m.Text != adapters.ThumbsUp && m.Text != adapters.ThumbsDown {
		return nil
	}
	s.thumbs.Add(e.ID, m)
	return &input{adapters.Reacted, m}
}

func (s *session) redaction(ctx context.Context, r room, e *event.Event) (*input, error) {
	target := cmp.Or(e.Redacts, read[event.RedactionEventContent](&e.Content).Redacts)
	if m, ok := s.thumbs.Get(target); ok && m.Location.Scene == r.scene {
		return &input{adapters.Unreacted, m}, nil
	}
	redacted, err := s.event(ctx, r, target)
	if redacted == nil || !hasMessageType(redacted) {
		return nil, err
	}
	return &input{adapters.Deleted, about(r, target)}, nil
}

// lateEvent is an encrypted event whose key had not come when it did.
type lateEvent struct {
	room  id.RoomID
	event id.EventID
}

// queueLate queues the events whose keys have come by now.
func (s *session) queueLate(ctx context.Context) error {
	if s.keys == nil {
		return nil
	}
	readable, err := s.keys.readable(ctx)
	for _, late := range readable {
		if _, queued := s.late.LoadOrStore(late.event, true); queued {
			continue
		}
		e, err := s.event(ctx, room{id: late.room}, late.event)
		if err != nil {
			return err
		}
		ack := func() {
			s.keys.stopWaiting(ctx, late.event)
			s.late.Delete(late.event)
		}
		if e == nil {
			ack()
		} else {
			s.queue(ctx, late.room, e, ack)
		}
	}
	return err
}
