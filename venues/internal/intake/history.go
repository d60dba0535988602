package intake

import (
	"context"
	"errors"
	"slices"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/history"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/intake/address"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// ErrMustFetch is returned for a Hurried message that needs something from its platform. Nothing was stored.
var ErrMustFetch = errors.New("the message's context must first be fetched")

// opensThread reports whether work for the input goes into a new thread under it.
func (a *arrival) opensThread() bool {
	noThreads := a.privateBot != "" && adapters.PlatformNamed(a.location.Platform).NoDirectThreads
	return a.venue.ReplyIn == config.InThread && a.location.Thread == "" && !noThreads && a.external == nil && !a.scheduled
}

func (a *arrival) spot() history.Spot {
	return history.Spot{Venue: a.venue, Location: a.location, Bot: a.bot, After: a.participant.HistoryAfter}
}

// forOthers reports whether an earlier message was for other people than the input's sender.
func (a *arrival) forOthers(ctx context.Context, m *store.Message) (_ bool, err error) {
	if m.Addressed || m.From == nil || a.private() {
		return false, nil
	}
	var people []string
	if address.MayOpenWithName(m.Text) {
		people, err = a.otherPeople(ctx)
	}
	return address.ForOthers(a.room(a.roster, a.venue), m.Text, a.sender.Name, people), err
}

// readChat sets the input's chat, once. It reads the database, so call it before locking any engagement.
// If the platform may have more, it returns ErrMustFetch, which unlocks the thread.
func (a *arrival) readChat(ctx context.Context) error {
	if a.chat != nil {
		return nil
	}
	chat, err := a.engine.History.Read(ctx, history.Request{
		Spot: a.spot(),
		ID:   a.id, ReplyTo: a.content.ReplyTo, Title: a.title, OpensThread: a.opensThread(),
		Fresh: a.participant.Fresh, Sender: a.sender.ID, ForOthers: a.forOthers,
	})
	if err == nil && a.external == nil {
		var notes []event.HistoryLine
		notes, err = a.engine.History.NoteLines(ctx, a.spot(), a.sender)
		chat.Refs = append(notes, chat.Refs...)
	}
	if a.chat = &chat; err != nil || !a.mayFetch {
		return err
	}
	unchecked, err := a.unchecked(ctx)
	if err == nil && len(chat.Missing)+len(unchecked) > 0 {
		return ErrMustFetch
	}
	return err
}

// repliedTo returns the references to the message that the input replies to. Work under way has the others.
func (a *arrival) repliedTo() []event.HistoryLine {
	if a.chat == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(a.chat.Refs), func(line event.HistoryLine) bool { return line.Part != event.RepliedTo })
}
