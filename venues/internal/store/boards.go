package store

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// SetBoard stores an engagement's board, so that the next engagement can start from it.
func (tx *Tx) SetBoard(id event.EngagementID, board []event.BoardEntry) error {
	removed := tx.db.Exec("DELETE FROM boards WHERE engagement_id = ?", id)
	if removed.Error != nil || removed.RowsAffected == 0 { // Every engagement has a board.
		return removed.Error
	}
	return tx.addBoard(id, board)
}

func (tx *Tx) addBoard(id event.EngagementID, board []event.BoardEntry) error {
	data, err := json.Marshal(board)
	if err != nil {
		return err
	}
	for part, data := range partsOf(data) {
		if err := tx.db.Exec("INSERT INTO boards (engagement_id, part, data) VALUES (?, ?, ?)", id, part, data).Error; err != nil {
			return err
		}
	}
	return nil
}

// Board returns an engagement's current board, or ErrNotFound.
func (r *Reader) Board(ctx context.Context, id event.EngagementID) (board []event.BoardEntry, err error) {
	var parts [][]byte
	if err := r.db.WithContext(ctx).Table("boards").Where("engagement_id = ?", id).Order("part").Pluck("data", &parts).Error; err != nil {
		return nil, err
	}
	if len(parts) == 0 {
		return nil, ErrNotFound
	}
	err = json.Unmarshal(bytes.Join(parts, nil), &board)
	return board, err
}
