package intake

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/chat/history"
	"github.com/greenroom/greenroom/venues/internal/intake/address"
	"github.com/greenroom/greenroom/venues/internal/intake/chatcmd"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// Update stores another bot's post, an edit, a deletion or a reaction. A repeat changes nothing.
// Only an edit that gives a message its first address starts work.
func (in *Intake) Update(ctx context.Context, kind adapters.UpdateKind, m Message) error {
	switch {
	case in.engine.Draining():
		return ErrDraining
	case m.ByBot && in.isOwnAccount(m.Author.ID):
		return nil
	case kind == adapters.Reacted || kind == adapters.Unreacted:
		return in.rate(ctx, kind, m)
	case kind == adapters.BotPosted:
		return in.add(ctx, m, func(a *arrival) store.Content { return in.engine.History.ContentOf(a.venue, m.Message) })
	case kind == adapters.Deleted: // If it is not known yet, its id keeps a late copy out.
		m.At = time.Now()
		if err := in.add(ctx, m, func(*arrival) store.Content { return store.Content{Deleted: true} }); err != nil {
			return err
		}
	}
	addressed, err := in.change(ctx, kind, m)
	if addressed && err == nil {
		m.At, m.MovesCursor, m.readdressed = time.Now(), false, true
		_, err = in.Receive(ctx, m)
	}
	return err
}

func (in *Intake) isOwnAccount(id adapters.UserID) (own bool) {
	in.accounts.Range(func(_, account any) bool {
		own = account == id
		return !own
	})
	return own
}

// add stores a message that starts nothing, unless it is known or in no venue.
func (in *Intake) add(ctx context.Context, m Message, content func(*arrival) store.Content) error {
	a := in.fromChat(m.Location, m.Bot, m.Private)
	if a == nil {
		return nil
	}
	row := store.Message{Location: m.Location, ID: m.ID, Venue: string(a.venue.ID), At: m.At, Content: content(a)}
	return in.store.Write(ctx, func(tx *store.Tx) error { return tx.AddMessageOnce(row) })
}

// change applies an edit or a deletion, and reports whether the message has gained its first address.
func (in *Intake) change(ctx context.Context, kind adapters.UpdateKind, m Message) (addressed bool, _ error) {
	defer in.threads.Lock(m.Location)()
	old, err := in.store.Message(ctx, m.Location, m.ID)
	if err == nil && m.Location.Thread == "" && old.Location.Thread != "" { // A request is stored in the thread that it opens.
		defer in.threads.Lock(old.Location)()
		old, err = in.store.Message(ctx, m.Location, m.ID)
	}
	switch missing := errors.Is(err, store.ErrNotFound); {
	case missing:
		return false, nil
	case err != nil || old.Deleted:
		return false, err
	}

	r, now := in.engine.Roster(), old.Content
	v := r.ByID[old.Venue]
	if now.Deleted = kind == adapters.Deleted; !now.Deleted {
		// Each of a venue's bots gets every edit, so one may come after a later one.
		if v == nil || old.Agent != "" || old.Withheld || m.EditedAt.Before(old.EditedAt) {
			return false, nil
		}
		edited := in.engine.History.ContentOf(v, m.Message)
		now.Text, now.EditedAt, now.Attachments = edited.Text, edited.EditedAt, history.WithContent(edited.Attachments, old.Attachments)
		now.Deleted, now.Forwarded = edited.Withheld, edited.Forwarded
		addressed = !now.Deleted && !m.EditedAt.IsZero() && mayReaddress(old) && isRequest(in.room(r, v), m.Message)
	}
	if now.Deleted {
		now.Text, now.Attachments = "", nil
	} else if now.Text == old.Text && slices.Equal(now.Attachments, old.Attachments) {
		return addressed, nil
	}
	holders := old.Engagements
	if old.Rule == string(chatCommand) {
		holders = nil
	}
	defer in.posted.Notify(old.Venue)
	return addressed, in.engine.Reword(ctx, old, now, holders)
}

// isRequest reports whether a message names a member, and is no command.
func isRequest(room address.Room, m adapters.Message) bool {
	_, isCommand := chatcmd.Parse(address.AfterAddresses(room, m))
	return !isCommand && address.Route(room, m, address.Context{}).Rule == address.Addressed
}

// mayReaddress reports whether a stored message is a person's, and has never had an address.
func mayReaddress(m store.Message) bool {
	used := []address.Rule{address.Addressed, answersQuestion, chatCommand, notAllowed}
	return m.From != nil && !m.Addressed && !m.Deleted && m.Fetched.IsZero() && !slices.Contains(used, address.Rule(m.Rule))
}
