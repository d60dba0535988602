package forget

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// rowsPerWrite keeps each write short, so that the chat goes on.
const rowsPerWrite = 64

// erasure is one attempt to erase a person.
type erasure struct {
	*Forgetter
	person store.Forgotten
	config *config.Config
	files  agents.Files
	report Report

	quotes *quotes
	names  map[string]bool
	// venues are those where their words may be quoted, and chats those that may have a folder of theirs.
	venues map[string]bool
	chats  map[adapters.Location]bool
	// engagements lists all, oldest first. own holds true for theirs, and false for the others.
	engagements []store.Engagement
	own         map[event.EngagementID]bool
	// lastSeq is that of the newest message when the engagements were listed.
	lastSeq int64
	// messages are the Seqs of theirs. changed holds what is left of each message that changes.
	messages []int64
	changed  map[messageKey]store.Content
	// began holds the threads that they began.
	began map[adapters.Location]bool
	notes []store.Note
}

type messageKey struct {
	scene adapters.Location
	id    adapters.MessageID
}

func newErasure(f *Forgetter, person store.Forgotten) *erasure {
	e := &erasure{
		Forgetter: f, person: person, quotes: newQuotes(), names: map[string]bool{}, venues: map[string]bool{}, chats: map[adapters.Location]bool{},
		own: map[event.EngagementID]bool{}, changed: map[messageKey]store.Content{}, began: map[adapters.Location]bool{},
	}
	e.config, e.files = f.Settings()
	return e
}

// venuesOfPlatform lists the configured venues where the person's id means them.
func (e *erasure) venuesOfPlatform() (ids []string) {
	for _, v := range e.config.AI.Venues {
		if e.person.Is(string(v.Conversation.Platform), e.person.Person) {
			ids = append(ids, string(v.ID))
		}
	}
	return ids
}

// writeInVenues commits a change to the person's rows in the venues of their platform. No venues means all,
// even those that have left the file.
func (e *erasure) writeInVenues(ctx context.Context, change func(tx *store.Tx, venues []string) error) error {
	var venues []string
	if e.person.Platform != "" {
		if venues = e.venuesOfPlatform(); venues == nil {
			return nil
		}
	}
	return e.Store.Write(ctx, func(tx *store.Tx) error { return change(tx, venues) })
}

// eraseName follows their engagements, whose last calls would store it again.
func (e *erasure) eraseName(ctx context.Context) error {
	return e.writeInVenues(ctx, func(tx *store.Tx, venues []string) error { return tx.EraseNameInTotals(e.person.Person, venues...) })
}

// eraseSchedules comes first, so that no run starts meanwhile.
func (e *erasure) eraseSchedules(ctx context.Context) error {
	for _, venue := range e.venuesOfPlatform() {
		schedules, err := e.Store.Schedules(ctx, venue)
		if err != nil {
			return err
		}
		for _, s := range schedules {
			if s.Creator != nil && s.Creator.Person.ID == e.person.Person {
				e.quotes.add(s.Prompt, time.Time{})
				e.venues[venue] = true
			}
		}
	}
	return e.writeInVenues(ctx, func(tx *store.Tx, venues []string) error {
		erased, err := tx.EraseSchedules(e.person.Person, venues...)
		e.report.Schedules = int(erased)
		return err
	})
}

func (e *erasure) readNotes(ctx context.Context) (err error) {
	e.notes, err = e.Store.NotesBetween(ctx, 0, math.MaxInt64)
	for _, n := range e.notes {
		if e.person.Is(n.Location.Platform, n.By.ID) {
			e.quotes.add(n.Text, n.At)
			e.venues[n.Venue], e.chats[n.Location.TopLevel()] = true, true
		}
	}
	return err
}

// eraseNotes also takes their words out of the notes that others have had kept.
func (e *erasure) eraseNotes(ctx context.Context) error {
	for _, n := range e.notes {
		change := func(tx *store.Tx) error { return tx.RemoveNote(n.ID) }
		if e.person.Is(n.Location.Platform, n.By.ID) {
			e.report.Notes++
		} else if text := e.quotes.erase(n.Text, n.At); text != n.Text && e.venues[n.Venue] {
			n.Text, change = text, func(tx *store.Tx) error { return tx.UpdateNote(n) }
			e.report.Quotations++
		} else {
			continue
		}
		if err := e.Store.Write(ctx, change); err != nil {
			return err
		}
	}
	return nil
}

func (e *erasure) eraseFolders(context.Context) (err error) {
	if folders, ok := e.files.(agents.ChatFolders); ok {
		e.report.Folders, err = folders.RemoveChatFolders(e.person.Platform, e.person.Person, slices.Collect(maps.Keys(e.chats)))
	}
	return err
}

// unquoteOutbox erases in what others' work has still to send.
func (e *erasure) unquoteOutbox(ctx context.Context) error {
	items, err := e.Store.OutboxItems(ctx)
	return cmp.Or(err, inWrites(ctx, e.Store, items, func(tx *store.Tx, item store.OutboxItem) error {
		return tx.ChangeItem(item.Seq, func(data []byte) []byte { return e.quotes.eraseInItem(data, item.CreatedAt) })
	}))
}

func inWrites[Row any](ctx context.Context, db *store.Store, rows []Row, change func(*store.Tx, Row) error) error {
	for some := range slices.Chunk(rows, rowsPerWrite) {
		if err := db.Write(ctx, func(tx *store.Tx) (err error) {
			for _, row := range some {
				err = cmp.Or(err, change(tx, row))
			}
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}
