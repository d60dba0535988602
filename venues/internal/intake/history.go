package intake

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/roster"
	"github.com/greenroom/greenroom/venues/internal/store"
)

const (
	// speakerTokens is what a line of history costs beside its text.
	speakerTokens = 8
	// minCutTokens is the least that is worth showing of a message.
	minCutTokens  = 50
	cachedThreads = 256
)

// history reads the recent messages of threads, for prompts.
type history struct {
	store *store.Store
	tails *lru.Cache[adapters.Location, tail]
}

// tail is as much of a thread as a prompt can show, newest first, up to the message whose Seq is newest.
type tail struct {
	// venue is the settings that it was read under. A reload makes it stale.
	venue  *roster.Venue
	newest int64
	lines  []tailLine
}

type tailLine struct {
	event.HistoryLine
	seq int64
	at  time.Time
}

func (l tailLine) tokens() int64 { return speakerTokens + engagement.EstimateTokens(l.Text) }

func newHistory(db *store.Store) history {
	tails, _ := lru.New[adapters.Location, tail](cachedThreads) // Only a size below one fails.
	return history{db, tails}
}

// lines returns the latest messages after a Seq and a time that fit in the venue's historyTokens, oldest first.
// The one that does not fit is cut, so that a long answer leaves the next request some context.
func (h history) lines(ctx context.Context, v *roster.Venue, at adapters.Location, after int64, since time.Time) ([]event.HistoryLine, error) {
	t, err := h.tail(ctx, v, at)
	if err != nil {
		return nil, err
	}
	lines, left := make([]event.HistoryLine, 0, len(t.lines)), int64(v.HistoryTokens)
	for _, line := range t.lines {
		if line.seq <= after || line.at.Before(since) {
			break
		}
		if line.tokens() > left {
			if left -= speakerTokens; left >= minCutTokens {
				line.Text = strings.ToValidUTF8(line.Text[:4*left], "") + "…"
				lines = append(lines, line.HistoryLine)
			}
			break
		}
		lines, left = append(lines, line.HistoryLine), left-line.tokens()
	}
	slices.Reverse(lines)
	return lines, nil
}

// tail reads only the messages that are newer than the cached tail.
func (h history) tail(ctx context.Context, v *roster.Venue, at adapters.Location) (tail, error) {
	const page, maxPages = 32, 16
	known, _ := h.tails.Get(at)
	if known.venue != v {
		known = tail{}
	}
	t, left := tail{venue: v, newest: known.newest}, int64(v.HistoryTokens)
	add := func(line tailLine) {
		if left > 0 {
			t.lines, left = append(t.lines, line), left-line.tokens()
		}
	}
	for before, pages := int64(math.MaxInt64), 0; left > 0 && pages < maxPages; pages++ {
		recent, err := h.store.Recent(ctx, at, known.newest, before, page)
		if err != nil {
			return t, err
		}
		for _, m := range recent {
			before, t.newest = m.Seq, max(t.newest, m.Seq)
			if line, shown := lineOf(v, m); shown {
				add(tailLine{line, m.Seq, m.At})
			}
		}
		if len(recent) < page {
			t.lines = slices.Grow(t.lines, len(known.lines))
			for _, line := range known.lines {
				add(line)
			}
			break
		}
	}
	h.tails.Add(at, t)
	return t, nil
}

func lineOf(v *roster.Venue, m store.Message) (line event.HistoryLine, shown bool) {
	if m.OutsideHistory || m.Venue != string(v.ID) || m.From != nil && !v.Allows(*m.From) {
		return line, false
	}
	line = event.HistoryLine{Agent: m.Agent, Text: m.Text}
	if m.From != nil {
		line.Person = m.From.Name
	}
	for _, file := range m.Attachments {
		line.Text += fmt.Sprintf(" [attached %q]", file.Name)
	}
	return line, line.Text != ""
}
