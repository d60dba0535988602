package router

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
)

const (
	// speakerTokens is what a line of history costs beside its text.
	speakerTokens = 8
	// shortestCut is the fewest tokens that are worth showing of a message.
	shortestCut = 50
)

// history returns the thread's latest messages that fit in the venue's historyTokens, oldest first.
// The one that does not fit is cut, so that a long answer leaves the next request some context.
func (a *admission) history(ctx context.Context) ([]event.HistoryLine, error) {
	t, err := a.tail(ctx)
	if err != nil {
		return nil, err
	}
	lines := make([]event.HistoryLine, 0, len(t.lines))
	room, expired := int64(a.venue.HistoryTokens), a.now.Add(-a.roster.Retention)
	for _, line := range t.lines {
		if line.seq <= a.memory.HistoryAfter || line.at.Before(expired) {
			break
		}
		if line.tokens() > room {
			if room -= speakerTokens; room >= shortestCut {
				line.Text = strings.ToValidUTF8(line.Text[:4*room], "") + "…"
				lines = append(lines, line.HistoryLine)
			}
			break
		}
		lines, room = append(lines, line.HistoryLine), room-line.tokens()
	}
	slices.Reverse(lines)
	return lines, nil
}

// tail is as much of a thread as a prompt can show, newest first, as of the message with the Seq newest.
type tail struct {
	newest int64
	lines  []tailLine
}

type tailLine struct {
	event.HistoryLine
	seq int64
	at  time.Time
}

func (l tailLine) tokens() int64 { return speakerTokens + engagement.EstimateTokens(l.Text) }

// tail reads only what has been written since the thread's last request.
func (a *admission) tail(ctx context.Context) (tail, error) {
	const page, mostPages = 32, 16
	known := a.roster.tails.get(a.place)
	t, room := tail{newest: known.newest}, int64(a.venue.HistoryTokens)
	add := func(line tailLine) {
		if room > 0 {
			t.lines, room = append(t.lines, line), room-line.tokens()
		}
	}
	for before, pages := int64(math.MaxInt64), 0; room > 0 && pages < mostPages; pages++ {
		recent, err := a.Store.Recent(ctx, a.place, known.newest, before, page)
		if err != nil {
			return t, err
		}
		for _, m := range recent {
			before, t.newest = m.Seq, max(t.newest, m.Seq)
			if line, shown := a.lineOf(m); shown {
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
	a.roster.tails.put(a.place, t)
	return t, nil
}

func (a *admission) lineOf(m store.Message) (line event.HistoryLine, shown bool) {
	if m.OutsideHistory || m.Venue != string(a.venue.ID) || m.From != nil && !a.venue.admits(*m.From) {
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

// tails keeps the tails of some threads that were used lately. It belongs to one roster, since
// what a tail shows depends on the venue's settings. Its zero value is empty.
type tails struct {
	mu      sync.Mutex
	byPlace map[adapters.Location]tail
}

const mostTails = 256

func (t *tails) get(p adapters.Location) tail {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byPlace[p]
}

func (t *tails) put(p adapters.Location, latest tail) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byPlace == nil {
		t.byPlace = map[adapters.Location]tail{}
	}
	if _, known := t.byPlace[p]; !known && len(t.byPlace) >= mostTails {
		for victim := range t.byPlace { // Any will do.
			delete(t.byPlace, victim)
			break
		}
	}
	t.byPlace[p] = latest
}
