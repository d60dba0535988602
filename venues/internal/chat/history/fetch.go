package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
)

const (
	messagesPerFetch = 100
	// fetchTimeout is for all the needs of one call of Fetch.
	fetchTimeout = 20 * time.Second
	// failureTTL is how long a fetch that failed is not tried again.
	failureTTL = time.Minute
)

// Need is something to fetch.
type Need struct {
	Spot
	kind needKind
	id   adapters.MessageID
}

type needKind int

const (
	// earlier is the messages before one, if none have been fetched at the location.
	earlier needKind = iota
	// further is those before the oldest that has been.
	further
	oneMessage
	files
)

func filesOf(s Spot, m *store.Message) Need {
	s.Location = m.Location
	return Need{s, files, m.ID}
}

// key is the same for needs that one fetch meets.
func (n Need) key() string {
	if n.kind == earlier {
		n.id = ""
	}
	return fmt.Sprint(n.Location, " ", n.kind, " ", n.id)
}

func (h *History) fetcher(bot config.EndpointName) adapters.Fetcher {
	fetcher, _ := h.Bots.Chat(bot).(adapters.Fetcher)
	return fetcher
}

func (h *History) mayFetch(n Need) bool {
	failedAt, _ := h.failed.Get(n.key())
	_, isCached := h.cached(n)
	return (h.fetcher(n.Bot) != nil || isCached) && time.Since(failedAt) >= failureTTL
}

func (h *History) cached(n Need) (m adapters.Message, found bool) {
	cache, ok := h.Bots.Chat(n.Bot).(adapters.MessageCache)
	if !ok || n.kind != oneMessage && n.kind != files {
		return m, false
	}
	return cache.CachedMessage(n.Location.Scene, n.id)
}

func (h *History) fetchMessage(ctx context.Context, n Need) (m adapters.Message, found bool, _ error) {
	if fetcher := h.fetcher(n.Bot); fetcher != nil {
		return fetcher.FetchMessage(ctx, n.Location, n.id)
	}
	if m, found = h.cached(n); !found {
		return m, false, errors.New("the bot no longer has that message")
	}
	return m, true, nil
}

// Fetch stores what the platform has for each need, or remembers that it failed. Call it with no lock held.
func (h *History) Fetch(ctx context.Context, needs ...Need) {
	bounded, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	for _, n := range needs {
		_, _, _ = h.fetching.Do(n.key(), func() (any, error) { // Each of a venue's bots receives the same request.
			if !h.mayFetch(n) {
				return nil, nil
			}
			if err := h.fetch(bounded, n); err != nil && ctx.Err() == nil {
				h.Logger.Warn("earlier messages or files could not be fetched", "venue", n.Venue.ID, "thread", n.Location, "error", h.Roster().Mask.Text(err.Error()))
				h.failed.Add(n.key(), time.Now())
			}
			return nil, nil
		})
	}
}

func (h *History) fetch(ctx context.Context, n Need) error {
	if n.kind == earlier || n.kind == further {
		return h.fetchEarlier(ctx, n)
	}
	known, err := h.Store.Message(ctx, n.Location, n.id)
	if err == nil && (n.kind == oneMessage || !slices.ContainsFunc(known.Attachments, isOnPlatform)) || err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	m, found, err := h.fetchMessage(ctx, n)
	switch {
	case err != nil:
		return err
	case n.kind == files:
		return h.download(ctx, n, m)
	}
	row := store.Message{Location: n.Location, ID: n.id, Venue: string(n.Venue.ID), At: time.Now(), Content: store.Content{Deleted: true}}
	if found {
		row = h.fetchedRow(n.Spot, m)
	}
	return h.Store.Write(ctx, func(tx *store.Tx) error { return tx.AddMessageOnce(row) })
}

func (h *History) fetchedRow(s Spot, m adapters.Message) store.Message {
	content := h.ContentOf(s.Venue, m)
	content.Fetched = m.At
	return store.Message{Location: m.Location.On(s.Location.Platform), ID: m.ID, Venue: string(s.Venue.ID), At: time.Now(), Content: content}
}

// progress returns the row that says how far back a location has been fetched. It has no Seq if nothing has been.
// Retention deletes it together with the messages that were fetched first.
func (h *History) progress(ctx context.Context, at adapters.Location) (store.Message, error) {
	id := adapters.MessageID("fetched/" + at.Thread)
	row, err := h.Store.Message(ctx, at, id)
	if errors.Is(err, store.ErrNotFound) {
		return store.Message{Location: at, ID: id, At: time.Now(), Content: store.Content{OutsideHistory: true}}, nil
	}
	return row, err
}

func (h *History) hasFetched(ctx context.Context, at adapters.Location) (bool, error) {
	if h.fetched.Contains(at) {
		return true, nil
	}
	row, err := h.progress(ctx, at)
	if row.Seq != 0 {
		h.fetched.Add(at, true)
	}
	return row.Seq != 0, err
}

func (h *History) fetchEarlier(ctx context.Context, n Need) error {
	progress, err := h.progress(ctx, n.Location)
	if err != nil || progress.Seq != 0 && (n.kind == earlier || progress.FetchBefore != n.id) {
		return err
	}
	messages, more, err := h.fetcher(n.Bot).FetchBefore(ctx, n.Location, n.id, messagesPerFetch)
	if err != nil {
		return err
	}
	var rows []store.Message
	since := time.Now().Add(-h.Roster().Retention)
	for _, m := range messages {
		if n.Location.Thread == "" && m.At.Before(since) { // Retention has deleted those that we saw.
			more = false
		} else {
			rows = append(rows, h.fetchedRow(n.Spot, m))
		}
	}
	if progress.Venue, progress.FetchBefore = string(n.Venue.ID), ""; more && len(rows) > 0 {
		progress.FetchBefore = rows[0].ID
	}
	return h.Store.Write(ctx, func(tx *store.Tx) (err error) {
		for _, row := range rows {
			err = cmp.Or(err, tx.AddMessageOnce(row))
		}
		if progress.Seq != 0 {
			return cmp.Or(err, tx.UpdateMessage(progress.Seq, progress.Content))
		}
		return cmp.Or(err, tx.AddMessageOnce(progress))
	})
}

// download stores the files of a message that is known only by their names. It fails if any is left.
func (h *History) download(ctx context.Context, n Need, m adapters.Message) error {
	var (
		stored  []event.Attachment
		failure error
	)
	for _, f := range FilesOf(n.Venue, m) {
		if len(stored) < MaxFiles && isOnPlatform(event.Attachment{Size: f.Size}) {
			file, err := h.storeFile(ctx, f)
			if failure = cmp.Or(failure, err); err == nil {
				stored = append(stored, file)
			}
		}
	}
	complete := false
	err := h.Store.Write(context.WithoutCancel(ctx), func(tx *store.Tx) error {
		row, err := tx.Message(n.Location, n.id) // It may have been edited or deleted meanwhile.
		if err != nil {
			return err
		}
		row.Attachments = WithContent(row.Attachments, stored)
		complete = !slices.ContainsFunc(row.Attachments, isOnPlatform)
		return tx.UpdateMessage(row.Seq, row.Content)
	})
	if err == nil && !complete {
		return cmp.Or(failure, errors.New("a file is no longer in its message"))
	}
	return err
}
