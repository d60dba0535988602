package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/roster"
	"github.com/greenroom/greenroom/venues/internal/search"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/turn"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// Every request pays for its notes.
const (
	noteRunes                 = 300
	venueNotes, personalNotes = 30, 10
	// noteTokens is what a note costs beside its text.
	noteTokens = 20
)

// Notes returns those that a person's request at a spot gets.
func (h *History) Notes(ctx context.Context, s Spot, person event.Person) ([]store.Note, error) {
	notes, err := h.Store.Notes(ctx, string(s.Venue.ID), s.Location, person.ID)
	return slices.DeleteFunc(notes, func(n store.Note) bool { return !s.Venue.Allows(n.By) }), err
}

// NoteLines returns references to Notes.
func (h *History) NoteLines(ctx context.Context, s Spot, person event.Person) (lines []event.HistoryLine, _ error) {
	notes, err := h.Notes(ctx, s, person)
	for _, n := range notes {
		lines = append(lines, event.HistoryLine{KeptNote: n.ID, Tokens: noteTokens + engagement.EstimateTokens(n.Text), Part: event.Remembered})
	}
	return lines, err
}

// resolveNotes fills in the lines that refer to notes.
func (h *History) resolveNotes(ctx context.Context, v *roster.Venue, lines []turn.ChatLine) error {
	var ids []int64
	for _, line := range lines {
		if line.KeptNote != 0 {
			ids = append(ids, line.KeptNote)
		}
	}
	if ids == nil {
		return nil
	}
	notes, err := h.Store.NotesByID(ctx, ids)
	for i := range lines {
		line := &lines[i]
		j := slices.IndexFunc(notes, func(n store.Note) bool { return n.ID == line.KeptNote })
		if j >= 0 && v != nil && v.Allows(notes[j].By) {
			line.Text, line.Person, line.At, line.Personal = notes[j].Text, wording.Person(notes[j].By), notes[j].At, notes[j].Personal
		} else if line.KeptNote != 0 {
			line.Gone = true
		}
	}
	return err
}

// speakers returns all whose words the work follows. The last of them is the one who is speaking.
func speakers(s *engagement.State) []event.Person {
	all := []event.Person{s.Principal}
	for _, r := range s.Journal {
		if c, ok := r.Event.(event.Corrected); ok {
			all = append(all, c.By)
		} else if a, ok := r.Event.(event.QuestionAnswered); ok && a.Text != "" {
			all = append(all, a.By)
		}
	}
	return all
}

// Remember implements turn.Recall. Repeating a call changes nothing.
func (h *History) Remember(ctx context.Context, s *engagement.State, args engagement.RememberArguments) (none turn.Recalled, _ error) {
	v, people := h.Roster().ByID[s.Venue], speakers(s)
	if v == nil || s.External || s.IsFileSchedule() {
		return none, errors.New("only a person's request in the chat can keep a note")
	}
	forGuest := slices.ContainsFunc(people, v.IsGuest)
	n := store.Note{
		Venue: s.Venue, Text: wording.Line(h.Roster().Mask.Text(args.Text)), By: people[len(people)-1], At: time.Now(),
		Personal: args.About == "person" || args.About == "" && forGuest,
	}
	switch length := utf8.RuneCountInString(n.Text); {
	case length == 0 || length > noteRunes:
		return none, fmt.Errorf("a note has from 1 to %d characters, and this has %d", noteRunes, length)
	case !slices.Contains([]string{"", "venue", "person"}, args.About):
		return none, errors.New(`about is "venue" or "person"`)
	}
	var err error
	if n.Location, err = search.Audience(ctx, h.Store, s.Origin.Location); err != nil {
		return none, h.unavailable(err)
	}
	var refusal error
	if err := h.Store.Write(ctx, func(tx *store.Tx) error {
		notes, err := tx.Notes(s.Venue, s.Origin.Location, n.By.ID)
		if err != nil {
			return err
		}
		if refusal = fitNote(&n, notes, args, forGuest); refusal != nil || slices.ContainsFunc(notes, func(o store.Note) bool { return o.ID == n.ID }) {
			return nil
		}
		n.ID, err = tx.AddNote(n)
		return cmp.Or(err, tx.RemoveNote(args.Replaces))
	}); err != nil {
		return none, h.unavailable(err)
	}
	if n.Personal {
		return turn.Recalled{Text: fmt.Sprintf("Kept as note %d, only for this person's requests.", n.ID)}, refusal
	}
	return turn.Recalled{Text: fmt.Sprintf("Kept as note %d, for everyone's requests here.", n.ID)}, refusal
}

// fitNote returns why a note may not join those that its author has here. It gives n the id of one that is the same.
func fitNote(n *store.Note, notes []store.Note, args engagement.RememberArguments, forGuest bool) error {
	replaced := slices.IndexFunc(notes, func(o store.Note) bool { return o.ID == args.Replaces })
	if replaced >= 0 && args.About == "" {
		n.Personal = notes[replaced].Personal
	}
	if forGuest && (!n.Personal || replaced >= 0 && !notes[replaced].Personal) {
		return errors.New("only an admin's request can write or change a note for the whole venue; this one can keep a note about the person")
	}
	others, most := 0, venueNotes
	if n.ID = 0; n.Personal {
		most = personalNotes
	}
	for _, o := range notes {
		if o.Personal == n.Personal && o.Text == n.Text && (replaced < 0 || o.ID == args.Replaces) {
			n.ID = o.ID
			return nil
		} else if o.Personal == n.Personal && o.ID != args.Replaces {
			others++
		}
	}
	switch {
	case args.Replaces != 0 && replaced < 0:
		return fmt.Errorf("there is no note %d that this request can replace", args.Replaces)
	case others >= most:
		return fmt.Errorf("there are %d such notes already, which is the limit; give the number of one that this replaces", most)
	default:
		return nil
	}
}
