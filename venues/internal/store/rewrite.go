package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Journal is Reader.Journal within a write.
func (tx *Tx) Journal(id event.EngagementID) ([]event.Record, error) {
	return readJournal(tx.db.Where("engagement_id = ?", id))
}

// RewriteJournal stores the events that differ between two versions of a journal, and releases the
// files that it no longer refers to. It is only for words that a person has edited or deleted, or that are forgotten.
func (tx *Tx) RewriteJournal(id event.EngagementID, old, now []event.Record) error {
	if err := tx.releaseBlobs(engagementOwner(id)); err != nil {
		return err
	}
	rewritten := map[string]bool{} // The answers of the events that were, to which later rows may refer.
	for i, r := range now {
		was, oldErr := event.Encode(old[i].Event)
		data, err := event.Encode(r.Event)
		answer := event.SharedAnswer(old[i].Event)
		if err = cmp.Or(oldErr, err); err == nil && bytes.Equal(was, data) && !rewritten[answer] {
			err = tx.retainBlobs(engagementOwner(id), data)
		} else if err == nil {
			rewritten[answer] = answer != ""
			err = cmp.Or(tx.db.Exec("DELETE FROM engagement_events WHERE engagement_id = ? AND seq = ?", id, r.Seq).Error, tx.Append(id, now[i:i+1]))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ReplaceMessage stores m in place of the message with its Seq. Files that only that message had are deleted.
func (tx *Tx) ReplaceMessage(m Message) error {
	old, err := one[messageRow](tx.db.Where("seq = ?", m.Seq))
	if err != nil {
		return err
	}
	files, err := json.Marshal(m.Attachments)
	if err != nil {
		return err
	}
	tx.changed = append(tx.changed, m.Seq)
	err = cmp.Or(
		tx.db.Exec("UPDATE messages SET thread = ?, venue = ?, at = ?, data = ? WHERE seq = ?",
			m.Location.Thread, m.Venue, millisOf(m.At), jsonColumn[Content]{m.Content}, m.Seq).Error,
		tx.releaseBlobs(messageOwner(m.Seq)),
		tx.retainBlobs(messageOwner(m.Seq), files),
	)
	for _, file := range old.Data.value.Attachments {
		if file.Blob != "" && !slices.Contains(m.Attachments, file) {
			err = cmp.Or(err, tx.removeUnownedBlob(file.Blob))
		}
	}
	return err
}

func (tx *Tx) removeUnownedBlob(id event.BlobID) error {
	return tx.db.Exec("DELETE FROM blobs WHERE id = ? AND NOT EXISTS (SELECT 1 FROM blob_owners WHERE blob_id = ?)", id, id).Error
}

// PostKey returns the key of the post that a message is part of, or "".
func (r *Reader) PostKey(ctx context.Context, seq int64) (key string, err error) {
	err = r.db.WithContext(ctx).Raw("SELECT post_key FROM post_messages WHERE message_seq = ?", seq).Scan(&key).Error
	return key, err
}
