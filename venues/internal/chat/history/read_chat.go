package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// pageTokens is how much one call of read_chat returns.
const pageTokens = 4000

var (
	errNoChat = errors.New("there is no chat that you may read for this request")
	errNoFile = errors.New("this chat has no such file; give its name, or its id as the history shows it, such as 12.1")
)

// spotOf refuses work from outside the chat, whose sender cannot see the room.
func (h *History) spotOf(s *engagement.State) (Spot, error) {
	r := h.Roster()
	v := r.ByID[s.Venue]
	if v == nil || v.HistoryTokens == 0 || s.External {
		return Spot{}, errNoChat
	}
	entry, _ := r.Endpoint(config.EndpointName(v.Endpoints[v.Entry]))
	return Spot{Venue: v, Location: s.Origin.Location, Bot: cmp.Or(config.EndpointName(s.Origin.Bot), entry.Bot()), After: s.HistoryAfter}, nil
}

// ReadBefore returns the messages before the one with a Seq or, with zero, before the request. After a
// thread's own come those of its channel. It implements turn.Chat.
func (h *History) ReadBefore(ctx context.Context, s *engagement.State, seq int64) ([]event.HistoryLine, error) {
	spot, err := h.spotOf(s)
	if err != nil {
		return nil, err
	}
	from, err := h.startOf(ctx, s, seq)
	if from == nil {
		return nil, err
	}
	if from.Location == spot.Location && !spot.isRoot(from) {
		if lines, err := h.pageBefore(ctx, spot, from, ""); len(lines) > 0 || err != nil || spot.Location.Thread == "" {
			return lines, err
		}
		root, err := h.Store.Message(ctx, spot.Location, adapters.MessageID(spot.Location.Thread))
		if err != nil || !root.Fetched.IsZero() || !spot.reaches(&root) {
			return nil, ignoreNotFound(err)
		}
		from = &root
	}
	if spot.Venue.Location.Thread != "" { // The channel is not the venue's.
		return nil, nil
	}
	spot.Location = spot.Location.TopLevel()
	return h.pageBefore(ctx, spot, from, event.InChannel)
}

func ignoreNotFound(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

// startOf returns nil if retention has deleted the message.
func (h *History) startOf(ctx context.Context, s *engagement.State, seq int64) (*store.Message, error) {
	if seq != 0 {
		return h.messageAt(ctx, seq)
	}
	request, err := h.Store.Message(ctx, s.Origin.Location, s.Origin.Request)
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	return &request, nil
}

func (h *History) messageAt(ctx context.Context, seq int64) (*store.Message, error) {
	messages, err := h.Store.Messages(ctx, []int64{seq})
	if err != nil {
		return nil, err
	}
	return messages[0], nil
}

// pageBefore fetches once, if what is stored does not fill the page.
func (h *History) pageBefore(ctx context.Context, s Spot, from *store.Message, part event.Part) ([]event.HistoryLine, error) {
	lines, err := h.storedBefore(ctx, s, from, part)
	if err != nil || engagement.LineTokens(lines...) > pageTokens/2 || s.After != 0 || h.fetcher(s.Bot) == nil {
		return lines, err
	}
	progress, err := h.progress(ctx, s.Location)
	need := Need{s, further, progress.FetchBefore}
	if progress.Seq == 0 {
		need = Need{s, earlier, from.ID}
	}
	if err != nil || need.id == "" {
		return lines, err
	}
	h.Fetch(ctx, need)
	if lines, err = h.storedBefore(ctx, s, from, part); !h.mayFetch(need) {
		lines = slices.Insert(lines, 0, note(earlierMissing, part))
	}
	return lines, err
}

func (h *History) storedBefore(ctx context.Context, s Spot, from *store.Message, part event.Part) ([]event.HistoryLine, error) {
	isOlder := func(m *store.Message) bool { return m.Seq < from.Seq && m.At.Before(from.WrittenAt()) }
	messages, _, err := h.scan(ctx, s, s.After, math.MaxInt64, pageTokens, isOlder)
	messages = slices.DeleteFunc(messages, func(m *store.Message) bool { return !s.shows(m) || s.isRoot(m) || m.Seq == from.Seq })
	messages = newestFirst(append(messages, from))
	return fit(s.Venue, messages[slices.Index(messages, from)+1:], pageTokens, part), err
}

// OpenFile returns the file with an id that a history showed, or the latest with a name, and downloads it if
// need be. It implements turn.Chat.
func (h *History) OpenFile(ctx context.Context, s *engagement.State, id string) ([]event.HistoryLine, error) {
	spot, err := h.spotOf(s)
	if err != nil {
		return nil, err
	}
	var seq, n int64
	if _, err := fmt.Sscanf(id, "%d.%d", &seq, &n); err != nil || id != fmt.Sprintf("%d.%d", seq, n) {
		if seq, n, err = h.fileNamed(ctx, spot, s, id); err != nil {
			return nil, err
		}
	}
	for fetched := false; ; fetched = true {
		m, err := h.messageAt(ctx, seq)
		if !spot.shows(m) || !spot.reaches(m) || withholds(spot.Venue, &m.Content) || n < 1 || n > int64(len(m.Attachments)) {
			return nil, cmp.Or(err, errNoFile)
		}
		switch file := m.Attachments[n-1]; {
		case file.Blob != "":
			return []event.HistoryLine{fileLine(m, file, event.RecentFile)}, nil
		case fetched || !isOnPlatform(file):
			return nil, errors.New("that file could not be downloaded; ask for it to be sent again")
		}
		h.Fetch(ctx, filesOf(spot, m))
	}
}
