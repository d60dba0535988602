package store

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// SetBoard stores an engagement's board, so that the next engagement can start from it.
func (tx *Tx) SetBoard(id event.EngagementID, board []event.BoardEntry) error {
	if err := tx.exec("DELETE FROM boards WHERE engagement_id = ?", id); err != nil {
		return err
	}
	return tx.addBoard(id, board)
}

// addBoard stores no row for an empty board.
func (tx *Tx) addBoard(id event.EngagementID, board []event.BoardEntry) error {
	tx.onCommit(func() { tx.caches.mayHaveBoard.set(id, len(board) > 0) })
	if len(board) == 0 {
		return nil
	}
	data, err := json.Marshal(board)
	if err != nil {
		return err
	}
	for part, data := range partsOf(data) {
		if err := tx.exec("INSERT INTO boards (engagement_id, part, data) VALUES (?, ?, ?)", id, part, data); err != nil {
			return err
		}
	}
	return nil
}

// Board returns an engagement's current board. That of an unknown engagement is empty.
func (s *Store) Board(ctx context.Context, id event.EngagementID) (board []event.BoardEntry, _ error) {
	if may, _ := s.writer.mayHaveBoard.get(id, func() (bool, error) { return true, nil }); !may {
		return nil, nil
	}
	var parts [][]byte
	if err := s.db.WithContext(ctx).Table("boards").Where("engagement_id = ?", id).Order("part").Pluck("data", &parts).Error; err != nil || len(parts) == 0 {
		return nil, err
	}
	err := json.Unmarshal(bytes.Join(parts, nil), &board)
	return board, err
}
