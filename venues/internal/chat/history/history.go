// Package history chooses what agents are shown of a chat: what a colleague would know from reading that spot.
//
// The messages table is the one copy of the chat's text. This package returns references to its rows, and
// fetches into it what the gateway did not see.
package history

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/bots"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/roster"
	"github.com/greenroom/greenroom/venues/internal/search"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/turn"
)

const (
	// speakerTokens is what a line costs beside its text.
	speakerTokens = 12
	// minCutTokens is the least that is worth showing of a message.
	minCutTokens  = 50
	cachedThreads = 256
)

// Options are a History's dependencies.
type Options struct {
	Store *store.Store
	Bots  *bots.Set
	// Roster returns that of the current configuration.
	Roster func() *roster.Roster
	Logger *slog.Logger
}

// History reads chats. It is safe for concurrent use.
type History struct {
	Options
	Index *search.Index
	tails *lru.Cache[adapters.Location, tail]
	// fetched holds the locations whose earlier messages are known to have been fetched.
	fetched *lru.Cache[adapters.Location, bool]
	// failed holds when each recent fetch failed.
	failed   *lru.Cache[string, time.Time]
	fetching singleflight.Group
}

// New returns a History with empty caches.
func New(o Options) *History {
	h := &History{Options: o, Index: search.New(o.Store)}
	h.tails, _ = lru.New[adapters.Location, tail](cachedThreads) // Only a size below one fails.
	h.fetched, _ = lru.New[adapters.Location, bool](4 * cachedThreads)
	h.failed, _ = lru.New[string, time.Time](4 * cachedThreads)
	return h
}

// Spot is where in a chat a person wrote, and what they may have agents read there.
type Spot struct {
	Venue    *roster.Venue
	Location adapters.Location
	// Bot is an endpoint that can read there.
	Bot config.EndpointName
	// After is the Seq of the person's last !new, before which nothing is shown.
	After int64
}

// shows reports whether a message belongs in a history at the spot, if only as a gap.
func (s Spot) shows(m *store.Message) bool {
	return m != nil && m.Venue == string(s.Venue.ID) && !m.OutsideHistory && !m.Deleted && m.Seq > s.After && (s.After == 0 || m.Fetched.IsZero()) &&
		(m.Withheld || m.Text != "" || len(m.Attachments) > 0)
}

// isRoot reports whether the spot's thread starts from m.
func (s Spot) isRoot(m *store.Message) bool { return m.ID == adapters.MessageID(s.Location.Thread) }

// reaches reports whether a person at the spot can see a message without opening another thread.
func (s Spot) reaches(m *store.Message) bool {
	return m.Venue == string(s.Venue.ID) && m.Location.TopLevel() == s.Location.TopLevel() &&
		(m.Location == s.Location || IsAt(m, s.Location.TopLevel()) || m.StartsThread() && s.Location.Thread == "")
}

// IsAt reports whether people read a message at a location of its scene. A request that is answered in a new thread
// is stored there, and is at the top level too. The first message of a forum's post is only in its thread.
func IsAt(m *store.Message, at adapters.Location) bool {
	return m.Location == at || at.Thread == "" && m.StartsThread() && !m.InPublicThread
}

// withholds reports whether a message's author is kept out of the venue. allow is for people only.
func withholds(v *roster.Venue, c *store.Content) bool {
	return c.Withheld || c.From != nil && !v.Allows(*c.From) || c.OtherBot != nil && v.Denies(*c.OtherBot)
}

func tokensOf(v *roster.Venue, m *store.Message) int64 {
	if withholds(v, &m.Content) {
		return 2 * speakerTokens
	}
	tokens := speakerTokens + engagement.EstimateTokens(m.Text)
	for _, file := range m.Attachments {
		tokens += engagement.EstimateTokens(file.Name) + speakerTokens/2
	}
	return tokens
}

// fit returns references to the newest messages that fit in a number of tokens, oldest first. The one that
// does not fit is cut, so that a long answer leaves the next request some context.
func fit(v *roster.Venue, newestFirst []*store.Message, left int64, part event.Part) (lines []event.HistoryLine) {
	lines = make([]event.HistoryLine, 0, len(newestFirst))
	for i, m := range newestFirst {
		if i > 0 && withholds(v, &m.Content) && withholds(v, &newestFirst[i-1].Content) {
			continue // One line tells of the gap, so a flood pushes nothing out.
		}
		tokens := tokensOf(v, m)
		if tokens <= left || left >= speakerTokens+minCutTokens {
			lines = append(lines, event.HistoryLine{Message: m.Seq, Tokens: min(tokens, left), Part: part})
		}
		if left -= tokens; left <= 0 {
			break
		}
	}
	slices.Reverse(lines)
	return lines
}

// newestFirst orders messages as they were written. Those that we received are in the order of their
// Seqs, whatever the clocks say. Fetched ones go among them by their time.
func newestFirst(messages []*store.Message) []*store.Message {
	var received, fetched []*store.Message
	for _, m := range messages {
		if m.Fetched.IsZero() {
			received = append(received, m)
		} else {
			fetched = append(fetched, m)
		}
	}
	slices.SortFunc(received, func(a, b *store.Message) int { return cmp.Compare(b.Seq, a.Seq) })
	slices.SortFunc(fetched, func(a, b *store.Message) int { return cmp.Or(b.Fetched.Compare(a.Fetched), cmp.Compare(b.Seq, a.Seq)) })
	ordered := make([]*store.Message, 0, len(messages))
	for _, m := range received {
		for ; len(fetched) > 0 && fetched[0].Fetched.After(m.At); fetched = fetched[1:] {
			ordered = append(ordered, fetched[0])
		}
		ordered = append(ordered, m)
	}
	return append(ordered, fetched...)
}

// scan reads a location's messages with a Seq between after and before, from the last stored, until those
// that count make enough tokens. Fetched ones never count: they are stored later than newer messages.
func (h *History) scan(ctx context.Context, s Spot, after, before, enough int64, counts func(*store.Message) bool) (read []*store.Message, all bool, err error) {
	const firstPage, laterPages, mostRows = 32, 256, 4096
	for page := firstPage; enough > 0 && len(read) < mostRows; page = laterPages {
		recent, err := h.page(ctx, s, after, before, page)
		if read = append(read, recent...); err != nil || len(recent) < page {
			return read, true, err
		}
		for _, m := range recent {
			if before = m.Seq; m.Fetched.IsZero() && s.shows(m) && !withholds(s.Venue, &m.Content) && counts(m) {
				enough -= tokensOf(s.Venue, m)
			}
		}
	}
	return read, false, nil
}

// page returns up to limit of the messages at a spot, from the last stored. A channel's include the requests that opened threads.
func (h *History) page(ctx context.Context, s Spot, after, before int64, limit int) ([]*store.Message, error) {
	recent, err := h.Store.RecentCached(ctx, s.Location, after, before, limit)
	if err != nil || s.Location.Thread != "" || s.Venue.ReplyIn != config.InThread {
		return recent, err
	}
	requests, err := h.Store.ThreadStartsCached(ctx, string(s.Venue.ID), s.Location, after, before, limit)
	recent = slices.Concat(recent, slices.DeleteFunc(requests, func(m *store.Message) bool { return !IsAt(m, s.Location) }))
	slices.SortFunc(recent, func(a, b *store.Message) int { return cmp.Compare(b.Seq, a.Seq) })
	recent = slices.CompactFunc(recent, func(a, b *store.Message) bool { return a.Seq == b.Seq })
	return recent[:min(len(recent), limit)], err
}

// tail is as much of a location as a prompt can show, up to the message whose Seq is newest.
type tail struct {
	// venue is the settings that it was read under. A reload makes it stale.
	venue  *roster.Venue
	newest int64
	seqs   []int64
}

// tail returns a location's latest messages, newest first. It reads only those that are newer than the cached tail.
func (h *History) tail(ctx context.Context, s Spot) ([]*store.Message, error) {
	known, _ := h.tails.Get(s.Location)
	if known.venue != s.Venue {
		known = tail{}
	}
	// A little more than fits shows whether something is left out.
	everyone, budget := Spot{Venue: s.Venue, Location: s.Location}, int64(s.Venue.HistoryTokens)+3*minCutTokens
	messages, all, err := h.scan(ctx, everyone, known.newest, math.MaxInt64, budget, func(*store.Message) bool { return true })
	if err != nil {
		return nil, err
	}
	t := tail{venue: s.Venue, newest: known.newest}
	if len(messages) > 0 {
		t.newest = messages[0].Seq
	}
	if all {
		earlier, err := h.Store.Messages(ctx, known.seqs)
		if err != nil {
			return nil, err
		}
		messages = append(messages, earlier...)
	}
	messages = newestFirst(slices.DeleteFunc(messages, func(m *store.Message) bool { return !everyone.shows(m) || !IsAt(m, s.Location) }))
	for _, line := range fit(s.Venue, messages, budget, "") {
		t.seqs = append(t.seqs, line.Message)
	}
	h.tails.Add(s.Location, t)
	since := time.Now().Add(-h.Roster().Retention)
	return slices.DeleteFunc(messages, func(m *store.Message) bool { return !s.shows(m) || m.At.Before(since) }), nil
}

// Resolve reads what lines refer to, as it is now. It implements turn.Chat.
func (h *History) Resolve(ctx context.Context, venue string, lines []event.HistoryLine) ([]turn.ChatLine, error) {
	seqs := make([]int64, len(lines))
	for i, line := range lines {
		seqs[i] = line.Message
	}
	messages, err := h.Store.Messages(ctx, seqs)
	if err != nil {
		return nil, err
	}
	v, resolved := h.Roster().ByID[venue], make([]turn.ChatLine, len(lines))
	for i, m := range messages {
		line := turn.ChatLine{HistoryLine: lines[i]}
		switch {
		case line.Message == 0:
		case m == nil || m.Deleted || v == nil:
			line.Gone = true
		case withholds(v, &m.Content):
			line.Withheld = true
		default:
			line.Agent, line.Text, line.At, line.Edited, line.Files = m.Agent, m.Text, m.WrittenAt(), !m.EditedAt.IsZero(), m.Attachments
			if author := cmp.Or(m.From, m.OtherBot); author != nil {
				line.Person, line.ByBot = cmp.Or(author.Name, string(author.ID)), m.OtherBot != nil
			}
			line.Text, line.HasThread = cut(line), line.Part == event.InChannel && m.StartsThread()
		}
		resolved[i] = line
	}
	return resolved, h.resolveNotes(ctx, v, resolved)
}

// cut keeps a text to the tokens that were set aside for it. An edit may add a little.
func cut(line turn.ChatLine) string {
	const editBytes = 2 << 10
	limit := 4 * max(line.Tokens-speakerTokens, 0)
	if line.Edited {
		limit += editBytes
	}
	if line.From > 0 && line.From < len(line.Text) {
		line.Text = "…" + strings.ToValidUTF8(line.Text[line.From:], "")
	}
	if int64(len(line.Text)) <= limit {
		return line.Text
	}
	return strings.ToValidUTF8(line.Text[:limit], "") + "…"
}
