package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/search"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/turn"
)

const (
	hitsPerCall = 10
	// hitTokens and neighbourTokens are how much is shown of each.
	hitTokens, neighbourTokens = 300, 80
	linesBefore, linesAfter    = 1, 2
	// linesRead allows for commands, and others that are not shown, among a hit's neighbours.
	linesRead = 6
)

// Hit is a message that a search found.
type Hit struct {
	*store.Message
	// Before and After are its neighbours in its conversation, oldest first.
	Before, After []*store.Message
	// Link is empty if the platform gave none.
	Link string
}

// recalls reports whether a message of the spot's audience may be recalled.
func (h *History) recalls(s Spot, m *store.Message) bool {
	return search.Searchable(m) && m.Venue == string(s.Venue.ID) && !withholds(s.Venue, &m.Content) && time.Since(m.At) < h.Roster().Retention
}

// Search finds what may be read at a spot. It fills in the query's Venue and Location.
func (h *History) Search(ctx context.Context, s Spot, q search.Query) (hits []Hit, incomplete bool, _ error) {
	admits := q.Admits
	q.Venue, q.Location = string(s.Venue.ID), s.Location
	q.Admits = func(m *store.Message) bool { return h.recalls(s, m) && (admits == nil || admits(m)) }
	found, err := h.Index.Search(ctx, q)
	if err != nil {
		return nil, false, err
	}
	for _, m := range found.Hits {
		hit := Hit{Message: m, Link: h.link(ctx, s, m)}
		if hit.Before, hit.After, err = h.neighbours(ctx, m, q.Admits); err != nil {
			return nil, false, err
		}
		hits = append(hits, hit)
	}
	return hits, found.Incomplete, nil
}

// neighbours counts a thread's root as its first line. Both have one audience, since a private thread has no root.
func (h *History) neighbours(ctx context.Context, m *store.Message, admits func(*store.Message) bool) (before, after []*store.Message, _ error) {
	earlier, err := h.Store.Recent(ctx, m.Location, 0, m.Seq, linesRead)
	var later []store.Message
	switch below := m.Location; {
	case err != nil:
	case below.Thread == "":
		below.Thread = adapters.ThreadID(m.ID)
		later, err = h.Store.Following(ctx, below, 0, linesRead)
	case len(earlier) == 0 && m.ID != adapters.MessageID(below.Thread):
		var root store.Message
		root, err = h.Store.Message(ctx, below, adapters.MessageID(below.Thread))
		earlier, err = append(earlier, root), ignoreNotFound(err)
	}
	if err == nil && len(later) == 0 {
		later, err = h.Store.Following(ctx, m.Location, m.Seq, linesRead)
	}
	nearest := func(messages []store.Message, most, order int) (kept []*store.Message) {
		for i := range messages {
			// A fetched message is stored after newer ones.
			if n := &messages[i]; len(kept) < most && admits(n) && (n.Fetched.IsZero() && m.Fetched.IsZero() || n.WrittenAt().Compare(m.WrittenAt()) == order) {
				kept = append(kept, n)
			}
		}
		return kept
	}
	before = nearest(earlier, linesBefore, -1)
	slices.Reverse(before)
	return before, nearest(later, linesAfter, 1), err
}

// link gives the console's page for a message in the sandbox.
func (h *History) link(ctx context.Context, s Spot, m *store.Message) string {
	if m.Location.Platform == string(config.Sandbox) {
		query := url.Values{"venue": {m.Venue}}
		if m.Location.Thread != "" {
			query.Set("thread", string(m.Location.Thread))
		}
		return "/?" + query.Encode()
	}
	linker, ok := h.Bots.Chat(s.Bot).(adapters.Linker)
	if !ok {
		return ""
	}
	return linker.Link(ctx, m.Location, m.ID)
}

// SearchHistory implements turn.Recall.
func (h *History) SearchHistory(ctx context.Context, s *engagement.State, args engagement.SearchArguments) (none turn.Recalled, _ error) {
	spot, err := h.spotOf(s)
	if err != nil {
		return none, err
	}
	q := search.Query{
		Text: args.Query, Person: strings.TrimPrefix(strings.TrimSpace(args.Person), "@"), Limit: hitsPerCall,
		Admits: func(m *store.Message) bool { return m.Engagement != s.ID && !slices.Contains(m.Engagements, s.ID) }, // It has those already.
	}
	if strings.TrimSpace(q.Text) == "" && q.Person == "" {
		return none, errors.New("give a query, or a person")
	}
	if q.Since, err = parseTime(args.Since, turn.ZoneOf(s), false); err != nil {
		return none, err
	}
	if q.Until, err = parseTime(args.Until, turn.ZoneOf(s), true); err != nil {
		return none, err
	}
	hits, incomplete, err := h.Search(ctx, spot, q)
	if err != nil {
		return none, h.unavailable(err)
	}
	got := turn.Recalled{Text: "These match best. Each hit comes with the lines around it."}
	if len(hits) == 0 {
		got.Text = "Nothing that you can read here matches. Try other words."
	}
	if incomplete {
		got.Text += " Older messages are still being indexed, so some may be missing."
	}
	shown := map[int64]bool{}
	for _, hit := range hits {
		if shown[hit.Seq] && tokensOf(spot.Venue, hit.Message) <= neighbourTokens {
			continue
		}
		got.Lines = append(got.Lines, note(strings.TrimSuffix("Hit, at "+hit.Link, ", at "), event.Found))
		for _, m := range slices.Concat(hit.Before, []*store.Message{hit.Message}, hit.After) {
			line := found(spot, m, neighbourTokens)
			if shown[m.Seq] = true; m == hit.Message {
				line = found(spot, m, hitTokens)
				line.From = search.Passage(m.Text, q.Text, 4*(hitTokens-speakerTokens))
			}
			got.Lines = append(got.Lines, line)
		}
	}
	return got, nil
}

func found(s Spot, m *store.Message, tokens int64) event.HistoryLine {
	return event.HistoryLine{Message: m.Seq, Tokens: min(tokensOf(s.Venue, m), tokens), Part: event.Found}
}

// unavailable keeps the database's own words from the model.
func (h *History) unavailable(cause error) error {
	h.Logger.Warn("a recall tool failed", "error", h.Roster().Mask.Text(cause.Error()))
	return errors.New("that cannot be done just now; say so in your reply")
}

// parseTime reads a date, a time, or a length of time ago. As an end, a date includes its day.
func parseTime(text string, zone *time.Location, isEnd bool) (time.Time, error) {
	if text = strings.TrimSpace(text); text == "" {
		return time.Time{}, nil
	}
	now := time.Now().In(zone)
	date := cmp.Or(map[string]string{"today": now.Format(time.DateOnly), "yesterday": now.AddDate(0, 0, -1).Format(time.DateOnly)}[strings.ToLower(text)], text)
	if day, err := time.ParseInLocation(time.DateOnly, date, zone); err == nil && isEnd {
		return day.AddDate(0, 0, 1), nil
	} else if err == nil {
		return day, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04"} {
		if at, err := time.ParseInLocation(layout, text, zone); err == nil {
			return at, nil
		}
	}
	if ago, err := time.ParseDuration(text); err == nil {
		return now.Add(-ago.Abs()), nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		return now.AddDate(0, 0, -int(days)), nil
	}
	return time.Time{}, fmt.Errorf("%.40q is not a time; give one such as 2026-03-14, 2026-03-14 09:30, 24h or 7d", text)
}
