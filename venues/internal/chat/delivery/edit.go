package delivery

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// planEdit assigns the post's existing messages to its new parts, in order, and drops the files that
// are posted already. A message that is left over gets a part with no text.
func (a *attempt) planEdit(ctx context.Context, chat adapters.Chat, parts []part, files []event.Attachment) ([]part, []event.Attachment, error) {
	existing, err := a.Store.PostMessages(ctx, a.Item.Key)
	if err != nil {
		return nil, nil, err
	}
	_, canEdit := chat.(adapters.Editor)
	if a.OnlyEdits && (!canEdit || len(existing) == 0) {
		return nil, nil, nil
	}
	for i, m := range existing {
		files = without(files, m.Attachments)
		if !canEdit {
			continue
		}
		if i == len(parts) || parts[i].FullText { // An edit cannot add a file to a message.
			parts = slices.Insert(parts, i, part{})
		}
		parts[i].Replaces, parts[i].Files = m.ID, m.Attachments
	}
	// An earlier version that was given up must not overwrite this one when it is retried.
	return parts, files, a.Save(ctx, func(tx *store.Tx) error { return tx.RemoveEarlierItems(a.Item) })
}

// edit edits or deletes the message that a part replaces. Both are safe to repeat, so nothing is looked for.
func (a *attempt) edit(ctx context.Context, p part) error {
	defer a.editing.Lock(a.Item.Key)()
	m, err := a.Store.Message(ctx, a.Location, p.Replaces)
	if errors.Is(err, store.ErrNotFound) || m.Deleted { // Retention or a person has deleted it since the edit was planned.
		return a.finishPart(ctx, nil)
	} else if err != nil {
		return err
	}
	chat, out, err := a.outgoing(p, m.SentBy())
	if err != nil {
		return err
	}
	editor, ok := chat.(adapters.Editor)
	if !ok {
		return &adapters.PermanentError{Cause: "the endpoint " + m.SentBy() + " cannot edit messages"}
	}
	posted, deletes := adapters.Receipt{ID: m.ID, Location: m.Location}, p.Text == "" && len(p.Files) == 0
	if !a.shows(a.Item.Key, m.ID, p) {
		a.shown.Remove(shownKey{a.Item.Key, m.ID})
		if err := a.call(ctx, m.SentBy(), adapters.Edits, true, func() error {
			if deletes {
				return editor.Delete(ctx, posted, out)
			}
			return editor.Edit(ctx, posted, out)
		}); err != nil {
			return err
		}
		a.noteShown(m.ID, p)
	}
	content := a.contentOf(p, m.SentBy())
	return a.finishPart(ctx, func(tx *store.Tx) error {
		switch {
		case deletes:
			return tx.RemoveMessage(m.Seq)
		case m.OutsideHistory && !content.OutsideHistory: // The answer enters the history now, whenever its preview began.
			return cmp.Or(tx.RemoveMessage(m.Seq), tx.AddPostMessage(a.Item.Key, store.Message{Location: m.Location, ID: m.ID, Venue: m.Venue, At: time.Now(), Content: content}))
		default:
			return tx.UpdateMessage(m.Seq, content)
		}
	})
}

func (p Post) editInSandbox(tx *store.Tx, m store.Message) error {
	old, err := tx.Message(m.Location, m.ID)
	m.Attachments = slices.Concat(old.Attachments, without(m.Attachments, old.Attachments))
	switch blank, missing := strings.TrimSpace(m.Text) == "" && len(m.Attachments) == 0, errors.Is(err, store.ErrNotFound); {
	case missing && (blank || p.OnlyEdits):
		return nil
	case missing:
		return tx.AddMessage(m)
	case err != nil || old.Deleted:
		return err
	case p.OnlyButtons:
		old.Buttons, old.Decision = m.Buttons, m.Decision
		return tx.UpdateMessage(old.Seq, old.Content)
	case blank:
		return tx.RemoveMessage(old.Seq)
	default:
		return tx.UpdateMessage(old.Seq, m.Content)
	}
}

func without(files, posted []event.Attachment) []event.Attachment {
	return slices.DeleteFunc(slices.Clone(files), func(f event.Attachment) bool { return slices.Contains(posted, f) })
}
