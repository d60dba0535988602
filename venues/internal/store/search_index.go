package store

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/greenroom/greenroom/adapters"
)

// addedPerWake is how many new messages wake the search index. A search reads fewer than that by itself.
const addedPerWake = 128

// IndexWork gets a value after a message has been changed or removed, and after every so many new ones.
func (s *Store) IndexWork() <-chan struct{} { return s.writer.indexWork }

// noteChanges lists the changed messages for the search index, in the commit that changes them.
func (tx *Tx) noteChanges() (err error) {
	for _, seq := range tx.changed {
		err = cmp.Or(err, tx.exec("INSERT INTO search_changes (message_seq) VALUES (?)", seq))
	}
	return err
}

func (w *writer) wakeIndex(after *Tx) {
	if w.added += len(after.added); w.added < addedPerWake && len(after.changed) == 0 {
		return
	}
	w.added = 0
	select {
	case w.indexWork <- struct{}{}:
	default:
	}
}

// MessageChange says that a message has been changed or removed.
type MessageChange struct{ ID, MessageSeq int64 }

// MessageChanges returns the oldest changes that the search index has yet to follow.
func (r *Reader) MessageChanges(ctx context.Context, limit int) (changes []MessageChange, err error) {
	err = r.db.WithContext(ctx).Table("search_changes").Where("id > 0").Order("id").Limit(limit).Find(&changes).Error
	return changes, err
}

// RemoveMessageChanges deletes the changes up to the one with an id.
func (tx *Tx) RemoveMessageChanges(last int64) error {
	return tx.db.Exec("DELETE FROM search_changes WHERE id <= ?", last).Error
}

// indexID keeps a bucket's rows together, since a search reads one bucket of every chunk.
func indexID(bucket int, chunk int64) int64 { return int64(bucket)<<32 | chunk }

// AddIndexChunk stores a row for each bucket of a chunk that has none.
func (tx *Tx) AddIndexChunk(chunk int64, buckets [][]byte) (err error) {
	for bucket, data := range buckets {
		if len(data) > 0 {
			err = cmp.Or(err, tx.exec("INSERT INTO search_index (id, data) VALUES (?, ?)", indexID(bucket, chunk), data))
		}
	}
	return err
}

// RemoveIndexChunk deletes the rows of a chunk that has that many buckets.
func (tx *Tx) RemoveIndexChunk(chunk int64, buckets int) (err error) {
	for bucket := range buckets {
		err = cmp.Or(err, tx.exec("DELETE FROM search_index WHERE id = ?", indexID(bucket, chunk)))
	}
	return err
}

// IndexedChunks lists the chunks that have a row for the bucket zero.
func (r *Reader) IndexedChunks(ctx context.Context) (chunks []int64, err error) {
	err = r.db.WithContext(ctx).Table("search_index").Where("id >= 0 AND id < ?", indexID(1, 0)).Pluck("id", &chunks).Error
	return chunks, err
}

// ReadIndex calls each with a bucket's row of the chunks from first to last. data is valid only during the call.
func (r *Reader) ReadIndex(ctx context.Context, bucket int, first, last int64, each func(chunk int64, data []byte)) error {
	rows, err := r.db.WithContext(ctx).Raw("SELECT id, data FROM search_index WHERE id >= ? AND id <= ?", indexID(bucket, first), indexID(bucket, last)).Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var id int64
		var data sql.RawBytes
		if err := rows.Scan(&id, &data); err != nil {
			return err
		}
		each(id-indexID(bucket, 0), data)
	}
	return rows.Err()
}

// SeqRange returns the Seqs of the oldest and the newest message, or zeros.
func (r *Reader) SeqRange(ctx context.Context) (oldest, newest int64, err error) {
	var row struct{ Oldest, Newest int64 }
	err = r.db.WithContext(ctx).Raw("SELECT COALESCE((SELECT MIN(seq) FROM messages), 0) AS oldest, COALESCE((SELECT MAX(seq) FROM messages), 0) AS newest").Scan(&row).Error
	return row.Oldest, row.Newest, err
}

// MessagesBetween returns the messages of all venues with a Seq from first to last, in that order.
func (r *Reader) MessagesBetween(ctx context.Context, first, last int64) ([]Message, error) {
	var rows []messageRow
	err := r.db.WithContext(ctx).Where("seq >= ? AND seq <= ?", first, last).Order("seq").Find(&rows).Error
	return mapped(rows, messageRow.message), err
}

// Following returns up to limit of a thread's messages that follow the Seq after, oldest first.
func (r *Reader) Following(ctx context.Context, l adapters.Location, after int64, limit int) ([]Message, error) {
	var rows []messageRow
	err := atLocation(l)(r.db.WithContext(ctx)).Where("seq > ?", after).Order("seq").Limit(limit).Find(&rows).Error
	return mapped(rows, messageRow.message), err
}
