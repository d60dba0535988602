package store

import (
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

func TestAnAnswerIsStoredOnceAndEachOfItsEventsCanBeRewritten(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		answers := func(text string) []event.Record {
			return records(1, event.ModelAnswered{Text: text}, event.TurnEnded{Agent: "a", Reply: text}, event.MailFinished{Mail: 1, Text: text})
		}
		old, other := answers(strings.Repeat("secret ", 100)), answers(strings.Repeat("other ", 100))
		for changed := range 8 { // Each bit is an event.
			id, now := event.EngagementID(rune('a'+changed)), slices.Clone(old)
			s.write(func(tx *Tx) error { return tx.Append(id, old) })
			stored := func() string {
				return s.column("SELECT data FROM engagement_events WHERE engagement_id = '" + string(id) + "'")
			}
			equal(t, strings.Count(stored(), "secret"), 100)
			equal(t, must(s.Journal(t.Context(), id)), old)
			for i := range now {
				if changed>>i&1 == 1 {
					now[i] = other[i]
				}
			}
			s.write(func(tx *Tx) error { return tx.RewriteJournal(id, old, now) })
			equal(t, must(s.Journal(t.Context(), id)), now)
			equal(t, strings.Contains(stored(), "secret"), changed != 7)
		}

		s.sql("DELETE FROM engagement_events WHERE engagement_id = 'a' AND seq = 1")
		errorContains(t, errorOf(s.Journal(t.Context(), "a")), "refers to the answer in event 1")
	})
}

func TestAHistoryIsStoredInAFewBytesForEachLine(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		history := []event.HistoryLine{{Text: "A title"}, {Text: "A note", Note: true}, {Text: "A note", Note: true}}
		for i := range int64(200) { // Fetched messages are out of order.
			history = append(history, event.HistoryLine{Message: 1e9 + i*7%50, Tokens: i % 40, Part: []event.Part{event.InChannel, ""}[i/100]})
		}
		journal := records(1, event.Opened{History: event.HistoryOf(append(history, event.HistoryLine{Message: 3, From: 5})...)})
		s.write(func(tx *Tx) error { return tx.Append("e", journal) })
		equal(t, must(s.Journal(t.Context(), "e")), journal)
		equal(t, journal[0].Event.(event.Opened).History.Lines()[:len(history)], history)
		if size := len(s.column("SELECT data FROM engagement_events")); size > 8*len(history) {
			t.Errorf("%d lines take %d bytes", len(history), size)
		}
	})
}
