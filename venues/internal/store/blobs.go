package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"time"

	"gorm.io/gorm/clause"

	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

type blobRow struct {
	ID     event.BlobID `gorm:"primaryKey"`
	Part   int          `gorm:"primaryKey;autoIncrement:false"`
	UsedAt millis
	Data   []byte
}

func (blobRow) TableName() string { return "blobs" }

func blobID(data []byte) event.BlobID {
	sum := sha256.Sum256(data)
	return event.BlobID(hex.EncodeToString(sum[:]))
}

// PutBlob stores a file, once however often it is put. Each part is a write of its own, so that a
// large file does not delay other writes.
func (s *Store) PutBlob(ctx context.Context, data []byte) (event.BlobID, error) {
	id, now := blobID(data), millisOf(time.Now())
	for part, data := range partsOf(data) {
		if err := s.Write(ctx, func(tx *Tx) error { return tx.putPart(blobRow{id, part, now, data}) }); err != nil {
			return "", err
		}
	}
	return id, nil
}

// PutBlob stores a small file with the write that refers to it.
func (tx *Tx) PutBlob(data []byte) (event.BlobID, error) {
	id, now := blobID(data), millisOf(time.Now())
	for part, data := range partsOf(data) {
		if err := tx.putPart(blobRow{id, part, now, data}); err != nil {
			return "", err
		}
	}
	return id, nil
}

func (tx *Tx) putPart(row blobRow) error {
	touch := clause.OnConflict{Columns: columns("id", "part"), DoUpdates: clause.AssignmentColumns([]string{"used_at"})}
	return tx.db.Clauses(touch).Create(&row).Error
}

func (tx *Tx) removePart(row blobRow) error {
	return tx.db.Exec("DELETE FROM blobs WHERE id = ? AND part = ?", row.ID, row.Part).Error
}

// Blob returns a stored file, or ErrNotFound.
func (r *Reader) Blob(ctx context.Context, id event.BlobID) ([]byte, error) {
	var rows []blobRow
	if err := r.db.WithContext(ctx).Where("id = ?", id).Order("part").Find(&rows).Error; err != nil && !isInvalidText(err) {
		return nil, err
	}
	data := make([]byte, 0, len(rows)*partBytes)
	for _, row := range rows {
		data = append(data, row.Data...)
	}
	if len(rows) == 0 || blobID(data) != id {
		return nil, fmt.Errorf("file %.12s: %w", id, ErrNotFound)
	}
	return data, nil
}

// blobOwner is a stored record whose blobs retention must keep. An outbox item need not be one: its
// files are in its engagement's journal, which is kept longer.
type blobOwner string

func engagementOwner(id event.EngagementID) blobOwner { return blobOwner("engagement/" + id) }

func messageOwner(seq int64) blobOwner { return blobOwner(fmt.Sprint("message/", seq)) }

type blobOwnerRow struct {
	Owner  blobOwner
	BlobID event.BlobID
}

func (blobOwnerRow) TableName() string { return "blob_owners" }

// blobField finds an event.Attachment's blob in any JSON, so that no new event can be overlooked.
// It cannot match inside a text, where quotes are escaped.
var blobField = regexp.MustCompile(`"blob":"([0-9a-f]{64})"`)

// retainBlobs keeps the blobs that data refers to, until releaseBlobs.
func (tx *Tx) retainBlobs(owner blobOwner, data []byte) error {
	for _, match := range blobField.FindAllSubmatch(data, -1) {
		once := clause.OnConflict{Columns: columns("owner", "blob_id"), DoUpdates: clause.AssignmentColumns([]string{"owner"})}
		if err := tx.db.Clauses(once).Create(&blobOwnerRow{owner, event.BlobID(match[1])}).Error; err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) releaseBlobs(owner blobOwner) error {
	return tx.db.Exec("DELETE FROM blob_owners WHERE owner = ?", owner).Error
}
