package store

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	cachedMessageBytes = 8 << 20
	// messageBytes is about what a message takes beside its text.
	messageBytes   = 600
	changesListed  = 256
	seqsPerRequest = 64
)

// messageCache holds the messages that prompts show. A write that changes one evicts it before Write returns.
// Otherwise the first in is the first out, since keeping them in the order of use costs more than the reads that it saves.
type messageCache struct {
	mu    sync.Mutex
	bySeq *simplelru.LRU[int64, *Message]
	bytes int
	// version counts the changes, and changed holds the Seqs of the latest.
	version int
	changed []int64
	// latest lists every message from its first on, by Seq.
	latest []listing
}

func newMessageCache() *messageCache {
	c := new(messageCache)
	c.bySeq, _ = simplelru.NewLRU(math.MaxInt, func(_ int64, m *Message) { c.bytes -= messageBytes + len(m.Text) }) // Only a size below one fails.
	return c
}

func (c *messageCache) evict(seqs []int64) {
	if len(seqs) == 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, seq := range seqs {
		c.bySeq.Remove(seq)
	}
	c.latest = slices.Delete(c.latest, 0, c.firstAfter(slices.Max(seqs))) // A message may have moved, or gone.
	c.version, c.changed = c.version+len(seqs), append(c.changed, seqs...)
	c.changed = c.changed[max(len(c.changed)-changesListed, 0):]
}

// fill caches what read returns, unless a write may have changed it meanwhile.
func (c *messageCache) fill(read func() ([]Message, error)) ([]*Message, error) {
	c.mu.Lock()
	version := c.version
	c.mu.Unlock()
	rows, err := read()
	messages := mapped(rows, func(m Message) *Message { return &m })

	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range messages {
		if c.version == version {
			c.keep(m)
		}
	}
	return messages, err
}

// keep caches a message. The caller holds mu.
func (c *messageCache) keep(m *Message) {
	if !c.bySeq.Contains(m.Seq) {
		c.bySeq.Add(m.Seq, m)
		c.bytes += messageBytes + len(m.Text)
	}
	for c.bytes > cachedMessageBytes {
		c.bySeq.RemoveOldest()
	}
}

// Messages returns the message of each Seq, or nil where retention has deleted it. Do not change them.
func (s *Store) Messages(ctx context.Context, seqs []int64) ([]*Message, error) {
	messages := make([]*Message, len(seqs))
	var missing []int64
	s.writer.messages.mu.Lock()
	for i, seq := range seqs {
		if messages[i], _ = s.writer.messages.bySeq.Peek(seq); messages[i] == nil && seq != 0 {
			missing = append(missing, seq)
		}
	}
	s.writer.messages.mu.Unlock()

	for some := range slices.Chunk(missing, seqsPerRequest) {
		some = append(some, make([]int64, seqsPerRequest-len(some))...) // One prepared statement serves all.
		read, err := s.writer.messages.fill(func() ([]Message, error) {
			var rows []messageRow
			err := s.db.WithContext(ctx).Where("seq IN ?", some).Find(&rows).Error
			return mapped(rows, messageRow.message), err
		})
		if err != nil {
			return nil, err
		}
		for i, seq := range seqs {
			if j := slices.IndexFunc(read, func(m *Message) bool { return m.Seq == seq }); j >= 0 {
				messages[i] = read[j]
			}
		}
	}
	return messages, nil
}

// ChangedSince returns the Seqs of the latest messages that this process has changed or removed since
// an earlier call gave version, and the next call's version.
func (s *Store) ChangedSince(version int) (seqs []int64, next int) {
	c := s.writer.messages
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.changed[max(len(c.changed)-(c.version-version), 0):]), c.version
}
