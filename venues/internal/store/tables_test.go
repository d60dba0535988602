package store

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

func TestJournal(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		ctx := t.Context()
		var events []event.Event
		for i := range 3 * partsPerInsert {
			events = append(events, event.MailSent{ID: event.MailID(i)})
		}
		events[7] = event.MailSent{Text: awkwardText}
		want := records(1, events...)
		s.write(func(tx *Tx) error { return errors.Join(tx.Append("e", want), tx.Append("e", nil)) })
		equal(t, must(s.Journal(ctx, "e")), want)
		is(t, errorOf(s.Journal(ctx, "other")), ErrNotFound)

		if s.Write(ctx, func(tx *Tx) error { return tx.Append("e", want[:1]) }) == nil {
			t.Fatal("a place in the journal was taken twice")
		}

		s.sql("UPDATE engagement_events SET version = 99 WHERE seq = 9")
		before, err := s.Journal(ctx, "e")
		if unreadable, ok := errors.AsType[*UnreadableError](err); !ok || unreadable.Seq != 9 {
			t.Fatalf("got the error %v", err)
		}
		equal(t, before, want[:8])
	})
}

func TestEngagements(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		ctx := t.Context()
		e := Engagement{Seq: 1, ID: "ab1", Venue: "one", State: "running", OpenedAt: noon, Summary: Summary{Title: awkwardText}}
		board := []event.BoardEntry{{Key: "k", Content: awkwardText}}
		s.write(func(tx *Tx) error {
			return errors.Join(
				tx.AddEngagement(e, board),
				tx.AddEngagement(Engagement{ID: "abz", Venue: "two", State: "running"}, nil),
				tx.AddEngagement(Engagement{ID: "ac1", Venue: "one", State: "frozen"}, nil))
		})
		equal(t, must(s.Engagement(ctx, e.ID)), e)
		equal(t, must(s.Board(ctx, e.ID)), board)
		equal(t, must(s.Board(ctx, "abz")), nil)

		e.Spent = ledger.Amount{Tokens: 7}
		s.write(func(tx *Tx) error { return tx.UpdateSummary(e.ID, e.Summary) })
		equal(t, must(s.Engagement(ctx, e.ID)), e)

		e.State, e.ClosedAt, e.Outcome = "closed", noon.Add(time.Hour), event.Success
		e.Issue, e.Parked, board = adapters.Issue{Repo: "o/r", Number: 3, URL: "u"}, awkwardText, []event.BoardEntry{{Key: "new"}}
		s.write(func(tx *Tx) error {
			return errors.Join(tx.UpdateEngagement(e), tx.SetIssue(e.ID, e.Issue), tx.SetParked(e.ID, e.Parked),
				tx.SetBoard(e.ID, board), tx.SetBoard("abz", board))
		})
		equal(t, must(s.Engagement(ctx, e.ID)), e)
		equal(t, must(s.Board(ctx, e.ID)), board)
		is(t, errorOf(s.Engagement(ctx, "none")), ErrNotFound)
		equal(t, must(s.Board(ctx, "abz")), board)
		equal(t, must(s.Board(ctx, "none")), nil)

		s.write(func(tx *Tx) error { return tx.SetParked(e.ID, "") })
		equal(t, must(s.Engagement(ctx, e.ID)).Parked, "")

		for filter, want := range map[Filter]string{
			{}:                               "[ac1 abz ab1]",
			{Venue: "one"}:                   "[ac1 ab1]",
			{Venue: "one", State: "closed"}:  "[ab1]",
			{IDPrefix: "ab"}:                 "[abz ab1]",
			{Before: 3, Limit: 1}:            "[abz]",
			{State: "running", Venue: "one"}: "[]",
		} {
			ids := mapped(must(s.Engagements(ctx, filter)), func(e Engagement) event.EngagementID { return e.ID })
			equal(t, fmt.Sprint(ids), want)
		}
	})
}

func TestMessages(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		ctx, top := t.Context(), adapters.Location{Platform: "slack", Scene: "C1"}
		equal(t, must(s.LastSeq(ctx, "venue")), 0)
		all := []Message{
			{Location: room, ID: "1", Venue: "venue", At: noon, Content: Content{Text: awkwardText, From: &event.Person{ID: "ann"}}},
			{Location: top, ID: "2", Venue: "venue", At: noon},
			{Location: room, ID: "3", Venue: "venue", Content: Content{Attachments: []event.Attachment{{Name: "a", Blob: blobID(nil)}}}},
			{Location: adapters.Location{Platform: "slack", Scene: "C2", Thread: "t1"}, ID: "1", Venue: "other"},
		}
		s.write(func(tx *Tx) (err error) {
			for i := 0; i < len(all) && err == nil; i++ {
				if err = tx.AddMessage(all[i]); err == nil {
					all[i].Seq, err = tx.SeqOf(all[i].Location, all[i].ID)
				}
			}
			return err
		})
		equal(t, must(s.Message(ctx, top, "1")), all[0])
		is(t, errorOf(s.Message(ctx, room, "4")), ErrNotFound)
		equal(t, must(s.Recent(ctx, room, 0, math.MaxInt64, 9)), []Message{all[2], all[0]})
		equal(t, must(s.Recent(ctx, room, 0, math.MaxInt64, 1)), all[2:3])
		equal(t, must(s.Recent(ctx, room, all[0].Seq, all[2].Seq, 9)), []Message{})
		equal(t, must(s.Recent(ctx, top, 0, math.MaxInt64, 9)), all[1:2])
		equal(t, must(s.Transcript(ctx, "venue", 0, 2)), all[:2])
		equal(t, must(s.Transcript(ctx, "venue", all[0].Seq, 9)), all[1:3])
		equal(t, must(s.LastSeq(ctx, "venue")), all[2].Seq)

		if err := s.Write(ctx, addMessage(top, "1", noon)); err == nil || errors.Is(err, ErrUnavailable) {
			t.Fatalf("a repeated id gave %v", err)
		}

		s.sql("DELETE FROM messages")
		s.write(addMessage(room, "5", noon))
		if seq := must(s.LastSeq(ctx, "venue")); seq <= all[3].Seq {
			t.Fatalf("the Seq %d was used again", seq)
		}
	})
}

func TestCursors(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		ctx := t.Context()
		for _, p := range []adapters.Location{room, {Platform: "slack", Scene: "C1"}} {
			is(t, errorOf(s.Cursor(ctx, p)), ErrNotFound)
			first, later := Cursor{p, "bot", "1", noon}, Cursor{p, "bot", "2", noon.Add(time.Minute)}
			for _, step := range []struct {
				do       func(*Tx, Cursor) error
				to, want Cursor
			}{
				{(*Tx).MoveCursor, first, first},
				{(*Tx).MoveCursor, first, first},
				{(*Tx).StartCursor, later, first},
				{(*Tx).MoveCursor, later, later},
				{(*Tx).MoveCursor, first, later},
			} {
				s.write(func(tx *Tx) error { return step.do(tx, step.to) })
				equal(t, must(s.Cursor(ctx, p)), step.want)
			}
		}
		newest := Cursor{adapters.Location{Platform: "slack", Scene: "C2"}, "", "9", noon.Add(time.Hour)}
		s.write(func(tx *Tx) error { return tx.StartCursor(newest) })
		all := must(s.Cursors(ctx, "slack", time.Time{}))
		equal(t, len(all), 3)
		equal(t, all[0], newest)
		equal(t, must(s.Cursors(ctx, "slack", newest.At)), []Cursor{newest})
		equal(t, must(s.Cursors(ctx, "discord", time.Time{})), []Cursor{})
	})
}

func TestParticipants(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		equal(t, must(s.Participant(t.Context(), room, "ann")), Participant{})
		for _, memory := range []Participant{{LastRule: "mention", LastReceivers: []agents.Name{"a"}, Fresh: true}, {HistoryAfter: 4}} {
			s.write(func(tx *Tx) error { return tx.SaveParticipant(room, "ann", noon, memory) })
			equal(t, must(s.Participant(t.Context(), room, "ann")), memory)
		}
	})
}

func TestUsage(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		lateInUTC := noon.Add(11 * time.Hour).In(time.FixedZone("east", 5*3600))
		s.write(func(tx *Tx) error {
			return errors.Join(
				addTokens(tx, noon, "venue", "ann", 1<<40), addTokens(tx, lateInUTC, "venue", "ann", -1), addTokens(tx, noon, "venue", "bob", 5),
				addTokens(tx, noon, "other", "ann", 100), addTokens(tx, noon.Add(12*time.Hour), "venue", "ann", 100))
		})
		equal(t, tokensUsed(t.Context(), s.MonthUsage, noon, "venue", "ann"), tokens{Person: 1<<40 - 1, Venue: 1<<40 + 4})
		equal(t, tokensUsed(t.Context(), s.MonthUsage, noon, "none", "ann"), tokens{})
	})
}

func TestOutbox(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		ctx := t.Context()
		var all []OutboxItem
		for i, line := range []string{"b", "a", "b", "b"} {
			all = append(all, OutboxItem{
				Seq: int64(i + 1), Destination: Chat, Queue: line, Key: fmt.Sprint("k", i), Engagement: "e", State: Waiting,
				Urgent: i == 2, CreatedAt: noon.Add(time.Duration(i) * time.Second), Data: []byte(awkwardText),
			})
		}
		s.write(func(tx *Tx) error {
			return errors.Join(tx.Enqueue(all...), tx.Enqueue(OutboxItem{Destination: GitHub, Queue: "b"}), tx.DelayQueue(Chat, "b"))
		})
		equal(t, must(s.Queues(ctx, Chat)), []Queue{{"b", 1, noon, 3, true}, {"a", 2, all[1].CreatedAt, 1, false}})
		equal(t, must(s.NextItems(ctx, Chat, "b", 2)), []OutboxItem{all[0], all[2]})

		failed := &all[2]
		failed.State, failed.Attempts, failed.AttemptedAt, failed.LastError = GivenUp, 3, noon, awkwardText
		failed.Key, failed.Urgent, failed.Data = "new", false, []byte("{}")
		s.write(func(tx *Tx) error { return errors.Join(tx.RemoveItem(1), tx.UpdateItem(*failed)) })
		equal(t, must(s.NextItems(ctx, Chat, "b", 9)), all[3:])

		s.write(func(tx *Tx) error { return tx.DelayQueue(Chat, "b") })
		all[3].State, all[3].LastError = GivenUp, awkwardText
		equal(t, must(s.WholeQueue(ctx, Chat, "b", 9)), all[2:])
		equal(t, len(must(s.Queues(ctx, Chat))), 1)

		var retried int64
		s.write(func(tx *Tx) (err error) { retried, err = tx.RetryItems(); return err })
		equal(t, retried, 2)
		summary := func() string {
			return fmt.Sprint(mapped(must(s.OutboxItems(ctx)), func(p OutboxItem) string { return fmt.Sprint(p.Seq, p.State, len(p.Data)) }))
		}
		equal(t, summary(), "[2waiting0 3sending0 4sending0 5waiting0]")
		s.write(func(tx *Tx) error { return tx.ClearQueue(Chat, "b") })
		equal(t, summary(), "[2waiting0 5waiting0]")
	})
}

func TestBlobs(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		ctx, noise := t.Context(), make([]byte, 25<<20)
		must(rand.NewChaCha8([32]byte{}).Read(noise))
		var id event.BlobID
		for _, data := range [][]byte{nil, {0}, {0}, noise[:partBytes], noise[:partBytes+1], noise} {
			id = must(s.PutBlob(ctx, data))
			if !bytes.Equal(must(s.Blob(ctx, id)), data) {
				t.Fatalf("a blob of %d bytes came back changed", len(data))
			}
		}
		s.sql("DELETE FROM blobs WHERE part = 100")
		is(t, errorOf(s.Blob(ctx, id)), ErrNotFound)
		is(t, errorOf(s.Blob(ctx, "none")), ErrNotFound)
	})
}

func TestFullBoard(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		board := make([]event.BoardEntry, 256)
		for i := range board {
			board[i] = event.BoardEntry{Key: fmt.Sprint(i), Content: strings.Repeat("x", len(awkwardText))}
		}
		board[0].Content = awkwardText
		journal := records(1, event.Opened{InitialBoard: board})
		s.write(func(tx *Tx) error {
			return errors.Join(tx.Append("e", journal), tx.AddEngagement(Engagement{ID: "e"}, board))
		})
		equal(t, must(s.Board(t.Context(), "e")), board)
		equal(t, must(s.Journal(t.Context(), "e")), journal)
	})
}

// Each id is tried in each column of a key, together with the other ids.
func TestIDsAreComparedByteForByte(t *testing.T) {
	long := strings.Repeat("🎭", 49)
	ids := []string{"e", "E", "e ", "e  ", " e", "é", "e\u0301", "🎭", "🎬", "%", "?", "1", "01", "1.0", `\x65`, "'", long + "abcd", long + "abce"}
	eachStore(t, func(t *testing.T, s testStore) {
		ctx := t.Context()
		type key struct {
			place adapters.Location
			user  string
		}
		var keys []key
		for _, id := range ids {
			keys = append(keys, key{adapters.Location{Platform: "slack", Scene: adapters.SceneID(id), Thread: "t"}, "u"}, key{adapters.Location{Platform: "slack", Scene: "s", Thread: adapters.ThreadID(id)}, "u"},
				key{adapters.Location{Platform: "slack", Scene: "s", Thread: "t"}, id}, key{adapters.Location{Platform: "slack", Scene: adapters.SceneID(id), Thread: adapters.ThreadID(id)}, id})
		}
		s.write(func(tx *Tx) (err error) {
			for i, k := range keys {
				err = errors.Join(err, tx.SaveParticipant(k.place, adapters.UserID(k.user), noon, Participant{HistoryAfter: int64(i)}))
			}
			for i, id := range ids {
				p := adapters.Location{Platform: "slack", Scene: adapters.SceneID(id), Thread: adapters.ThreadID(id)}
				err = errors.Join(err, addMessage(room, id, noon)(tx), tx.StartCursor(Cursor{p, id, adapters.MessageID(id), noon}),
					addTokens(tx, noon, id, adapters.UserID(id), int64(i)), addTokens(tx, noon, "v", adapters.UserID(id), int64(i)),
					tx.AddEngagement(Engagement{ID: event.EngagementID(id), Venue: id}, nil),
					tx.Enqueue(OutboxItem{Destination: Chat, Queue: p.String() + "/" + id, Data: []byte(id)}))
			}
			return err
		})
		for i, k := range keys {
			equal(t, must(s.Participant(ctx, k.place, adapters.UserID(k.user))).HistoryAfter, int64(i))
		}
		lines := must(s.Queues(ctx, Chat))
		equal(t, len(lines), len(ids))
		for i, id := range ids {
			p := adapters.Location{Platform: "slack", Scene: adapters.SceneID(id), Thread: adapters.ThreadID(id)}
			equal(t, must(s.Message(ctx, room, adapters.MessageID(id))).ID, adapters.MessageID(id))
			equal(t, must(s.Cursor(ctx, p)), Cursor{p, id, adapters.MessageID(id), noon})
			equal(t, tokensUsed(ctx, s.MonthUsage, noon, id, adapters.UserID(id)), tokens{int64(i), int64(i)})
			equal(t, tokensUsed(ctx, s.MonthUsage, noon, "v", adapters.UserID(id)).Person, int64(i))
			equal(t, len(must(s.Engagements(ctx, Filter{Venue: id}))), 1)
			equal(t, string(must(s.NextItems(ctx, Chat, lines[i].Name, 9))[0].Data), id)
		}
		for _, id := range []string{"e\x00", "\xff"} { // These can come in a URL.
			is(t, errorOf(s.Engagement(ctx, event.EngagementID(id))), ErrNotFound)
			is(t, errorOf(s.Journal(ctx, event.EngagementID(id))), ErrNotFound)
			is(t, errorOf(s.Blob(ctx, event.BlobID(id))), ErrNotFound)
		}
	})
}

func TestDollarsAddUpOverAMonth(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		u := Usage{Day: "2026-03-01", Venue: "venue", UserID: "ann", Charge: event.Charge{Tokens: 1, MicroUSD: 1 << 40}}
		s.write(func(tx *Tx) error {
			return errors.Join(tx.AddUsage(u), tx.AddUsage(u), tx.AddUsage(Usage{Day: "2026-02-28", Charge: u.Charge}))
		})
		u.Charge = u.Plus(u.Charge)
		equal(t, must(s.MonthUsage(t.Context(), noon)), []Usage{u})
	})
}
