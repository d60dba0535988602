package recorder

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/greenroom/greenroom/venues/internal/github/record"
	"github.com/greenroom/greenroom/venues/internal/outbox"
	"github.com/greenroom/greenroom/venues/internal/store"
)

const (
	// foldAfter is the backlog from which decisions share a comment.
	foldAfter = time.Minute
	maxFolded = 100
)

// fold moves into p the decisions that wait behind it, as far as they fit. Only a queue's first item
// can have been attempted, and then it stays as it is.
func (r *Recorder) fold(ctx context.Context, p *item) error {
	if p.Backlog <= foldAfter || !p.Item.AttemptedAt.IsZero() {
		return nil
	}
	rows, err := r.Store.WholeQueue(ctx, store.GitHub, p.Item.Queue, maxFolded)
	var queue []record.Message
	for _, row := range rows {
		next := item{Attempt: &outbox.Attempt{Item: row}}
		if next.decode() != nil {
			break // It is given up when its own turn comes.
		}
		queue = append(queue, next.message())
	}
	if len(queue) < 2 {
		return err
	}
	digest, n := record.Fold(queue)
	if n == 1 {
		return nil
	}
	data, err := json.Marshal(p.with(digest))
	if err != nil {
		return err
	}
	p.contents, p.Item.Data = p.with(digest), data
	return p.Save(ctx, func(tx *store.Tx) (err error) {
		for _, row := range rows[1:n] {
			err = cmp.Or(err, tx.RemoveItem(row.Seq))
		}
		return err
	})
}
