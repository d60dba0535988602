package store

import (
	"context"
	"encoding/json"
	"slices"
	"sort"

	"github.com/greenroom/greenroom/adapters"
)

const latestListed = 2048

// addedMessage is a message as a write has stored it. data stands for its Content.
type addedMessage struct {
	Message
	data []byte
}

// listing is where a message is.
type listing struct {
	seq      int64
	venue    string
	location adapters.Location
	// startsThread is set if its thread has its id.
	startsThread bool
}

// add caches the messages that a write has stored, and lists them as the latest.
func (c *messageCache) add(added []*addedMessage) {
	for _, a := range added {
		m := a.Message
		err := json.Unmarshal(a.data, &m.Content) // So it is what a read would return, and shares nothing with the caller.
		c.mu.Lock()
		if len(c.latest) == 2*latestListed {
			c.latest = slices.Delete(c.latest, 0, latestListed)
		}
		if c.latest = append(c.latest, listing{m.Seq, m.Venue, m.Location, m.StartsThread()}); err == nil {
			c.keep(&m)
		}
		c.mu.Unlock()
	}
}

// listedAfter returns the Seqs of the chosen messages that follow after, oldest first. It reports whether the list goes back that far.
func (c *messageCache) listedAfter(after int64, chosen func(listing) bool) (seqs []int64, whole bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.latest) == 0 || c.latest[0].seq-1 > after {
		return nil, false
	}
	for _, l := range c.latest[c.firstAfter(after):] {
		if chosen(l) {
			seqs = append(seqs, l.seq)
		}
	}
	return seqs, true
}

func (c *messageCache) firstAfter(seq int64) int {
	return sort.Search(len(c.latest), func(i int) bool { return c.latest[i].seq > seq })
}

// listedOrRead returns the messages with the Seqs if the list is whole, and none has gone since. Otherwise it reads.
func (s *Store) listedOrRead(ctx context.Context, seqs []int64, whole bool, read func() ([]Message, error)) ([]*Message, error) {
	if whole {
		if messages, err := s.Messages(ctx, seqs); err != nil || !slices.Contains(messages, nil) {
			return messages, err
		}
	}
	return s.writer.messages.fill(read)
}

// RecentCached is Recent, from memory if it can be. It keeps the messages for Messages. Do not change them.
func (s *Store) RecentCached(ctx context.Context, p adapters.Location, after, before int64, limit int) ([]*Message, error) {
	seqs, whole := s.writer.messages.listedAfter(after, func(l listing) bool { return l.seq < before && l.location == p })
	slices.Reverse(seqs)
	return s.listedOrRead(ctx, seqs[:min(len(seqs), limit)], whole, func() ([]Message, error) { return s.Recent(ctx, p, after, before, limit) })
}

// ThreadStartsCached is ThreadStarts, from memory if it can be. Do not change the messages.
func (s *Store) ThreadStartsCached(ctx context.Context, venue string, p adapters.Location, after, before int64, limit int) ([]*Message, error) {
	seqs, whole := s.writer.messages.listedAfter(after, func(l listing) bool {
		return l.startsThread && l.seq < before && l.venue == venue && l.location.Scene == p.Scene
	})
	slices.Reverse(seqs)
	return s.listedOrRead(ctx, seqs[:min(len(seqs), limit)], whole, func() ([]Message, error) { return s.ThreadStarts(ctx, venue, p, after, before, limit) })
}

// TranscriptCached is Transcript, from memory if it can be. Do not change the messages.
func (s *Store) TranscriptCached(ctx context.Context, venue string, after int64, limit int) ([]*Message, error) {
	seqs, whole := s.writer.messages.listedAfter(after, func(l listing) bool { return l.venue == venue })
	return s.listedOrRead(ctx, seqs[:min(len(seqs), limit)], whole, func() ([]Message, error) { return s.Transcript(ctx, venue, after, limit) })
}
