package store

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

func values(messages []*Message) []Message {
	return mapped(messages, func(m *Message) Message { return *m })
}

func TestCachedMessagesAreThoseThatAreStored(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		ctx, random, refused := t.Context(), rand.New(rand.NewPCG(1, 2)), errors.New("refused")
		places := []adapters.Location{room, room.TopLevel()}
		for i := range 120 {
			_, newest, err := s.SeqRange(ctx)
			check(t, err)
			m := Message{
				Location: places[random.IntN(2)], ID: adapters.MessageID(fmt.Sprint(i)), Venue: fmt.Sprint(random.IntN(2)), At: time.Now(),
				Content: Content{Text: fmt.Sprint("\xff", i), From: &event.Person{ID: "ann"}, EditedAt: time.Now().UTC()},
			}
			if random.IntN(3) == 0 {
				m.Location.Thread = adapters.ThreadID(m.ID)
			}
			earlier := newest - random.Int64N(4)
			_ = s.Write(ctx, func(tx *Tx) error { // Some fail.
				switch random.IntN(12) {
				case 0:
					return tx.RemoveMessage(earlier)
				case 1:
					m.Seq = earlier
					return tx.ReplaceMessage(m)
				case 2:
					return tx.UpdateMessage(earlier, m.Content)
				case 3:
					return errors.Join(tx.AddMessage(m), tx.flush(), refused)
				case 4:
					return errors.Join(tx.AddMessage(m), tx.AddMessage(m))
				default:
					return tx.AddMessage(m)
				}
			})
			m.From.Name = "changed afterwards"
			after, limit := newest-random.Int64N(8), 1+random.IntN(4)
			before := []int64{newest, math.MaxInt64}[random.IntN(2)]
			equal(t, values(must(s.TranscriptCached(ctx, m.Venue, after, limit))), must(s.Transcript(ctx, m.Venue, after, limit)))
			equal(t, values(must(s.RecentCached(ctx, m.Location, after, before, limit))), must(s.Recent(ctx, m.Location, after, before, limit)))
			equal(t, values(must(s.ThreadStartsCached(ctx, m.Venue, m.Location, after, before, limit))), must(s.ThreadStarts(ctx, m.Venue, m.Location, after, before, limit)))
		}
	})
}

func TestOnlyTheLatestMessagesComeFromMemory(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		const count = 2*latestListed + 1
		s.write(func(tx *Tx) (err error) {
			for i := range count {
				err = errors.Join(err, addMessage(room, fmt.Sprint(i), noon)(tx))
			}
			return err
		})
		equal(t, len(must(s.TranscriptCached(t.Context(), "venue", 0, 2*count))), count)
		equal(t, len(must(s.TranscriptCached(cancelledContext(), "venue", count-10, 2*count))), 10)
	})
}

func TestCachedRowsFollowWrites(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		ctx, kept := t.Context(), Participant{LastRule: "kept"}
		save := func(tx *Tx) error { return tx.SaveParticipant(room, "ann", noon, kept) }
		for _, remove := range []func(){
			func() {
				s.write(func(tx *Tx) error { return tx.EraseParticipation(Forgotten{Person: "ann"}, []string{"venue"}) })
			},
			func() { must(s.sweepAt(ctx, noon.AddDate(1, 0, 0), noon.AddDate(0, 1, 0), nil)) },
		} {
			errorContains(t, s.Write(ctx, func(tx *Tx) error { return errors.Join(save(tx), errors.New("refused")) }), "refused")
			equal(t, must(s.Participant(ctx, room, "ann")), Participant{})
			s.write(save)
			equal(t, must(s.Participant(cancelledContext(), room, "ann")), kept)
			remove()
			equal(t, must(s.Participant(ctx, room, "ann")), Participant{})
		}

		equal(t, len(must(s.Notes(ctx, "venue", room, "ann"))), 0)
		s.write(func(tx *Tx) error { return errorOf(tx.AddNote(Note{Venue: "venue", Location: room.TopLevel()})) })
		equal(t, len(must(s.Notes(ctx, "venue", room, "ann"))), 1)
		check(t, s.Close())
		equal(t, len(must(open(t, s.url).Notes(ctx, "venue", room, "ann"))), 1)
	})
}

func TestAReadThatAWriteOvertookIsNotCached(t *testing.T) {
	var c rowCache[int, string]
	must(c.get(1, func() (string, error) { c.clear(); return "old", nil }))
	equal(t, must(c.get(1, func() (string, error) { return "new", nil })), "new")
}
