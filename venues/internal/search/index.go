// Package search finds messages by their words. It needs nothing of a database but rows, so all give the same results.
//
// No message waits for the index. The newest chunk of messages is indexed in memory, and stored once it is
// complete. A chunk with a changed message is deleted, and made again.
package search

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// Index is the index of one store. It is safe for concurrent use.
type Index struct {
	store *store.Store

	mu sync.Mutex
	// missing holds the chunks before the newest that are not stored. It is nil until the first update.
	missing map[int64]bool
	// tail holds the lines of the chunk newest, in the order of their Seqs, up to the Seq read.
	tail         []line
	newest, read int64
	// periods holds those of the stored chunks that a search has read.
	periods map[int64]period
}

// period is the Unix times of a chunk's earliest and latest line.
type period struct{ first, last int64 }

// New returns an index that has read nothing yet.
func New(db *store.Store) *Index { return &Index{store: db} }

// Run keeps the index current until ctx ends. Without it, each search does a part of that work.
func (x *Index) Run(ctx context.Context, log *slog.Logger) {
	// gather lets a burst of changes, such as retention's, cost one update.
	const gather, afterFailure = time.Second, 10 * time.Second
	for ctx.Err() == nil {
		wait := gather
		if err := x.Complete(ctx); err != nil && ctx.Err() == nil {
			log.Warn("the search index is delayed", "error", err)
			wait = afterFailure
		} else {
			select {
			case <-x.store.IndexWork():
			case <-ctx.Done():
			}
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

// Complete indexes all that is missing, newest first. Searches run between its chunks.
func (x *Index) Complete(ctx context.Context) (err error) {
	for more := true; more && err == nil; {
		x.mu.Lock()
		err = cmp.Or(x.update(ctx, 1), ctx.Err())
		more = len(x.missing) > 0
		x.mu.Unlock()
	}
	return err
}

// Follow takes changed and removed messages out of the index now. It stores no chunk again.
func (x *Index) Follow(ctx context.Context) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.update(ctx, 0)
}

// update follows the changes and the new messages, and then stores a number of missing chunks.
func (x *Index) update(ctx context.Context, chunks int) (err error) {
	defer func() {
		if err != nil { // The next update starts from what is stored.
			x.missing = nil
		}
	}()
	oldest, last, err := x.store.SeqRange(ctx)
	if err == nil && x.missing == nil {
		err = x.load(ctx, oldest/chunkSize, last/chunkSize)
	}
	if err != nil {
		return err
	}
	for ; x.newest < last/chunkSize; x.newest++ {
		x.missing[x.newest], x.tail = true, nil
	}
	if err := x.followChanges(ctx); err != nil {
		return err
	}
	if last > x.read {
		added, err := x.readLines(ctx, max(x.read+1, x.newest*chunkSize), last)
		if err != nil {
			return err
		}
		x.tail, x.read = append(x.tail, added...), last
	}
	for ; chunks > 0 && len(x.missing) > 0 && err == nil; chunks-- {
		err = x.storeChunk(ctx, slices.Max(slices.Collect(maps.Keys(x.missing))))
	}
	return err
}

func (x *Index) load(ctx context.Context, oldest, newest int64) error {
	stored, err := x.store.IndexedChunks(ctx)
	x.missing, x.tail, x.newest, x.read = map[int64]bool{}, nil, newest, 0
	x.periods = map[int64]period{}
	for chunk := oldest; chunk < newest; chunk++ {
		x.missing[chunk] = true
	}
	for _, chunk := range stored {
		delete(x.missing, chunk)
		x.newest = max(x.newest, chunk+1) // The messages after it have all been removed.
	}
	return err
}

func (x *Index) followChanges(ctx context.Context) error {
	const perWrite = 256
	for {
		changes, err := x.store.MessageChanges(ctx, perWrite)
		if err != nil || len(changes) == 0 {
			return err
		}
		var stale []int64
		for _, c := range changes {
			if chunk := c.MessageSeq / chunkSize; chunk < x.newest && !x.missing[chunk] {
				stale, x.missing[chunk] = append(stale, chunk), true
			} else if chunk == x.newest && c.MessageSeq <= x.read {
				if err := x.readAgain(ctx, c.MessageSeq); err != nil {
					return err
				}
			}
		}
		if err := x.store.Write(ctx, func(tx *store.Tx) (err error) {
			for _, chunk := range stale {
				err = cmp.Or(err, tx.RemoveIndexChunk(chunk, buckets))
			}
			return cmp.Or(err, tx.RemoveMessageChanges(changes[len(changes)-1].ID))
		}); err != nil || len(changes) < perWrite {
			return err
		}
	}
}

func (x *Index) readAgain(ctx context.Context, seq int64) error {
	now, err := x.readLines(ctx, seq, seq)
	i, known := slices.BinarySearchFunc(x.tail, seq, func(l line, seq int64) int { return cmp.Compare(l.seq, seq) })
	if known {
		x.tail = slices.Delete(x.tail, i, i+1)
	}
	x.tail = slices.Insert(x.tail, i, now...)
	return err
}

// storeChunk may store a message that is changed meanwhile. The next update then finds that change.
func (x *Index) storeChunk(ctx context.Context, chunk int64) error {
	lines, err := x.readLines(ctx, chunk*chunkSize, (chunk+1)*chunkSize-1)
	if err == nil && len(lines) > 0 {
		rows := encode(lines, nil)
		err = x.store.Write(ctx, func(tx *store.Tx) error { return tx.AddIndexChunk(chunk, rows) })
	}
	delete(x.missing, chunk)
	delete(x.periods, chunk)
	return err
}

func (x *Index) readLines(ctx context.Context, first, last int64) (lines []line, _ error) {
	const perRead = 256
	audiences := map[adapters.Location]adapters.Location{}
	for ; first <= last; first += perRead {
		messages, err := x.store.MessagesBetween(ctx, first, min(first+perRead-1, last))
		if err != nil {
			return nil, err
		}
		for i := range messages {
			m := &messages[i]
			if !Searchable(m) {
				continue
			}
			readAt, known := audiences[m.Location]
			if !known {
				if readAt, err = Audience(ctx, x.store, m.Location); err != nil {
					return nil, err
				}
				audiences[m.Location] = readAt
			}
			lines = append(lines, lineOf(m, audienceOf(m.Venue, readAt)))
		}
	}
	return lines, nil
}
