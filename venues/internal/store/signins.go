package store

import (
	"context"
	"time"
)

// RevokeSignIn remembers a sign-in until its end, and forgets those that have ended. It is safe to repeat.
func (tx *Tx) RevokeSignIn(id string, end time.Time) error {
	if err := tx.db.Exec("DELETE FROM revoked_sign_ins WHERE ends_at < ? OR id = ?", millisOf(time.Now()), id).Error; err != nil {
		return err
	}
	return tx.db.Exec("INSERT INTO revoked_sign_ins (id, ends_at) VALUES (?, ?)", id, millisOf(end)).Error
}

// RevokedSignIns returns the ids of the revoked sign-ins that have not ended.
func (r *Reader) RevokedSignIns(ctx context.Context) (ids []string, err error) {
	err = r.db.WithContext(ctx).Raw("SELECT id FROM revoked_sign_ins WHERE ends_at >= ?", millisOf(time.Now())).Scan(&ids).Error
	return ids, err
}
