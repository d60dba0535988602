package store

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/greenroom/greenroom/adapters"
)

// AddPostMessage stores m as the next message of the post with the key. With a Seq, it replaces that message.
func (tx *Tx) AddPostMessage(key string, m Message) error {
	write := tx.AddMessage
	if m.Seq != 0 {
		write = tx.ReplaceMessage
	}
	if err := write(m); err != nil {
		return err
	}
	return tx.exec(`INSERT INTO post_messages (message_seq, post_key)
		VALUES ((SELECT seq FROM messages WHERE `+hasMessageID+` ORDER BY id LIMIT 1), ?)`, m.Location.Platform, m.Location.Scene, m.ID, m.ID, key)
}

// PostMessages returns the messages of the post with the key, in order.
func (r *Reader) PostMessages(ctx context.Context, key string) ([]Message, error) {
	var rows []messageRow
	err := r.db.WithContext(ctx).Raw(`SELECT messages.* FROM post_messages JOIN messages ON messages.seq = message_seq
		WHERE post_key = ? ORDER BY message_seq`, key).Scan(&rows).Error
	return mapped(rows, messageRow.message), err
}

// Message returns a message from any thread in the scene of l, or ErrNotFound.
func (tx *Tx) Message(l adapters.Location, id adapters.MessageID) (Message, error) {
	row, err := one[messageRow](withMessageID(tx.db, l, id))
	return row.message(), err
}

// UpdateMessage replaces a message's content. Its place in the thread stays.
func (tx *Tx) UpdateMessage(seq int64, c Content) error {
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	tx.changed = append(tx.changed, seq)
	return cmp.Or(tx.db.Exec("UPDATE messages SET data = ? WHERE seq = ?", jsonColumn[Content]{c}, seq).Error, tx.retainBlobs(messageOwner(seq), data))
}

// RemoveMessage deletes a message, and releases its files.
func (tx *Tx) RemoveMessage(seq int64) error {
	tx.changed = append(tx.changed, seq)
	return cmp.Or(
		tx.db.Exec("DELETE FROM messages WHERE seq = ?", seq).Error,
		tx.db.Exec("DELETE FROM post_messages WHERE message_seq = ?", seq).Error,
		tx.releaseBlobs(messageOwner(seq)),
	)
}
