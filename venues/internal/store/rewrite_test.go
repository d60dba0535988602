package store

import (
	"errors"
	"math"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

func TestAMessageAndItsJournalAreRewrittenWithTheirFiles(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		room := adapters.Location{Platform: "slack", Scene: "C1"}
		own, shared := event.Attachment{Blob: must(s.PutBlob(t.Context(), []byte("own")))}, event.Attachment{Blob: must(s.PutBlob(t.Context(), []byte("shared")))}
		old := records(1, event.Opened{}, event.MailSent{Text: "old", Attachments: []event.Attachment{own, shared}})
		s.write(func(tx *Tx) error {
			return errors.Join(addMessage(room, "1", noon, own, shared)(tx), addMessage(room, "2", noon, shared)(tx),
				tx.AddMessageOnce(Message{Location: room, ID: "1"}), tx.Append("e", old))
		})
		cached := must(s.RecentCached(t.Context(), room, 0, math.MaxInt64, 10))
		m := *cached[1]
		m.Location.Thread, m.Content = "1", Content{Text: "new"}
		s.write(func(tx *Tx) error {
			return errors.Join(tx.RewriteJournal("e", must(tx.Journal("e")), records(1, event.Opened{}, event.MailSent{Text: "new"})), tx.ReplaceMessage(m))
		})

		equal(t, must(s.Messages(t.Context(), []int64{m.Seq, m.Seq + 100, cached[0].Seq})), []*Message{&m, nil, cached[0]})
		equal(t, must(s.Journal(t.Context(), "e"))[1].Event, event.Event(event.MailSent{Text: "new"}))
		is(t, errorOf(s.Blob(t.Context(), own.Blob)), ErrNotFound)
		equal(t, string(must(s.Blob(t.Context(), shared.Blob))), "shared")
		equal(t, must(s.PostKey(t.Context(), m.Seq)), "")
		changed, version := s.ChangedSince(0)
		equal(t, changed, []int64{m.Seq})
		changed, _ = s.ChangedSince(version)
		equal(t, len(changed), 0)
	})
}
