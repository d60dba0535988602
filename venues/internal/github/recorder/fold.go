package recorder

import (
	"context"
	"encoding/json"
	"time"

	"github.com/greenroom/greenroom/venues/internal/github/record"
	"github.com/greenroom/greenroom/venues/internal/store"
)

const (
	// foldAfter is the backlog from which decisions share a comment.
	foldAfter = time.Minute
	maxFolded = 100
)

// fold moves into p the decisions that wait behind it, as far as they fit. Only a line's first parcel
// can have been attempted, and then it stays as it is.
func (r *Recorder) fold(ctx context.Context, p *parcel, behind []store.OutboxItem) error {
	if !p.row.AttemptedAt.IsZero() {
		return nil
	}
	queue := []record.Message{p.message()}
	for _, row := range behind {
		next, err := unpack(row)
		if err != nil {
			break // It is given up when its own turn comes.
		}
		queue = append(queue, next.message())
	}
	digest, n := record.Fold(queue)
	if n == 1 {
		return nil
	}
	folded := parcel{p.row, p.with(digest)}
	data, err := json.Marshal(folded.contents)
	if err != nil {
		return err
	}
	folded.row.Data = data
	if err := r.commit(ctx, func(tx *store.Tx) error {
		for _, row := range behind[:n-1] {
			if err := tx.RemoveItem(row.Seq); err != nil {
				return err
			}
		}
		return tx.UpdateItem(folded.row)
	}); err != nil {
		return err
	}
	*p = folded
	return nil
}
