package store

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

func daysAgo(days int) time.Time { return noon.AddDate(0, 0, -days) }

// engagement stores an engagement that ran in a thread. With a zero closed, it is open.
func (r testStore) engagement(id event.EngagementID, p adapters.Location, opened, closed time.Time, events ...event.Event) {
	r.t.Helper()
	first := event.Opened{Origin: event.Origin{Location: p, NewThread: true}}
	r.write(func(tx *Tx) error {
		return errors.Join(tx.Append(id, records(1, first)), tx.Append(id, records(2, events...)),
			tx.AddEngagement(Engagement{ID: id, OpenedAt: opened, ClosedAt: closed}, []event.BoardEntry{{Key: "k"}}))
	})
}

func (r testStore) enqueue(key string, id event.EngagementID, state OutboxState, created time.Time) {
	r.t.Helper()
	r.write(func(tx *Tx) error {
		return errors.Join(tx.Enqueue(OutboxItem{Key: key, Engagement: id, CreatedAt: created}),
			tx.db.Exec("UPDATE outbox SET state = ? WHERE send_key = ?", state, key).Error)
	})
}

func (r testStore) sweep(now, before time.Time) int {
	r.t.Helper()
	removed, err := r.sweepAt(r.t.Context(), now, before, nil)
	check(r.t, err)
	return removed
}

func TestSweepEngagements(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		old := daysAgo(40)
		for _, id := range []event.EngagementID{"waiting", "sending", "refused", "retried", "given_up"} {
			s.engagement(id, room, old, old)
		}
		for i := range 20 {
			s.engagement(event.EngagementID(fmt.Sprint("done", i)), room, old, old)
		}
		s.engagement("open", room, old, time.Time{})
		s.engagement("recent", room, old, daysAgo(30))
		for _, state := range []OutboxState{Waiting, Sending, GivenUp} {
			s.enqueue(string(state), event.EngagementID(state), state, old)
		}
		s.enqueue("of_open", "open", GivenUp, old)
		s.enqueue("old_notice", "", GivenUp, old)
		s.enqueue("new_notice", "", GivenUp, noon)
		s.enqueue("unsent_notice", "", Waiting, old)

		refusal := errors.New("refused")
		removed, err := s.sweepAt(t.Context(), noon, daysAgo(30), func(e Engagement) ([]OutboxItem, error) {
			switch e.ID {
			case "refused":
				return nil, refusal
			case "retried": // It gets something to send just before it would be deleted.
				s.enqueue("late", e.ID, Sending, old)
				return []OutboxItem{{Key: "never"}}, nil
			case "given_up":
				return []OutboxItem{{Key: "final", Engagement: e.ID}}, errorOf(s.Journal(t.Context(), e.ID))
			default:
				return nil, nil
			}
		})
		is(t, err, refusal)
		equal(t, removed, 21)
		for _, query := range []string{"id FROM engagements", "engagement_id FROM engagement_events", "engagement_id FROM boards"} {
			equal(t, s.column("SELECT "+query+" ORDER BY 1"), "open recent refused retried sending waiting")
		}
		equal(t, s.column("SELECT send_key FROM outbox ORDER BY seq"), "waiting sending of_open new_notice unsent_notice late final")
	})
}

func TestSweepThreads(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		addRows := func(name string, p adapters.Location, at time.Time) {
			s.write(func(tx *Tx) error {
				return errors.Join(addMessage(p, name, at)(tx), tx.SaveParticipant(p, adapters.UserID(name), at, Participant{}),
					tx.MoveCursor(Cursor{Location: p, Last: adapters.MessageID(name), At: at}), addTokens(tx, at, "venue", adapters.UserID(name), 1))
			})
		}
		left := func(spoken, cursors, usage string) {
			t.Helper()
			equal(t, s.column("SELECT id FROM messages ORDER BY 1"), spoken)
			equal(t, s.column("SELECT user_id FROM participants ORDER BY 1"), spoken)
			equal(t, s.column("SELECT last_id FROM threads ORDER BY 1"), cursors)
			equal(t, s.column("SELECT user_id FROM daily_usage ORDER BY 1"), usage)
		}
		s.engagement("open", room, daysAgo(40), time.Time{})
		addRows("expired", room, daysAgo(50))
		addRows("request", room, daysAgo(41))
		addRows("starter", adapters.Location{Platform: "slack", Scene: "C1"}, daysAgo(40))
		addRows("idle", adapters.Location{Platform: "slack", Scene: "C1", Thread: "t2"}, daysAgo(40))
		addRows("top", adapters.Location{Platform: "slack", Scene: "C2"}, daysAgo(40))
		addRows("recent", adapters.Location{Platform: "slack", Scene: "C1", Thread: "t3"}, daysAgo(30))
		addRows("yesterday", adapters.Location{Platform: "slack", Scene: "C1", Thread: "t4"}, daysAgo(1))
		addRows("today", adapters.Location{Platform: "slack", Scene: "C1", Thread: "t5"}, noon)

		s.sweep(noon, daysAgo(30))
		left("recent request starter today yesterday", "recent request starter today top yesterday", "recent today yesterday")

		s.write(func(tx *Tx) error { return tx.UpdateEngagement(Engagement{ID: "open", ClosedAt: noon}) })
		equal(t, s.sweep(noon, daysAgo(-9)), 1)
		left("today yesterday", "starter today top yesterday", "today yesterday") // The month's usage stays.
	})
}

func TestSweepPagesPastKeptRows(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		s.engagement("open", room, daysAgo(40), time.Time{})
		s.write(func(tx *Tx) (err error) {
			for i := range 6 * rowsPerSweep {
				p := room
				if i > 2*rowsPerSweep && i%2 == 1 {
					p.Thread = "other"
				}
				err = errors.Join(err, addMessage(p, fmt.Sprint(i), daysAgo(40).Add(time.Duration(i/100)*time.Second))(tx))
			}
			return err
		})
		s.sweep(noon, daysAgo(30))
		equal(t, s.column("SELECT DISTINCT thread FROM messages"), string(room.Thread))
		equal(t, s.column("SELECT COUNT(*) FROM messages"), fmt.Sprint(4*rowsPerSweep))
	})
}

func TestSweepBlobs(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		ctx, now := t.Context(), time.Now()
		files := map[string][]event.Attachment{}
		for _, name := range []string{"mail", "tool", "reply", "message", "shared", "closed", "old message", "quoted"} {
			files[name] = []event.Attachment{{Blob: must(s.PutBlob(ctx, []byte(name+awkwardText+awkwardText)))}}
		}
		left := func(want string) {
			t.Helper()
			var names []string
			for _, name := range slices.Sorted(maps.Keys(files)) {
				if errorOf(s.Blob(ctx, files[name][0].Blob)) == nil {
					names = append(names, name)
				}
			}
			equal(t, strings.Join(names, ", "), want)
			equal(t, s.column("SELECT COUNT(*) FROM blobs"), fmt.Sprint(2*len(names)))
		}
		later := now.AddDate(0, 0, 40)
		s.engagement("closed", room, now, now, event.ToolAnswered{Attachments: slices.Concat(files["closed"], files["shared"], files["shared"])})
		s.engagement("open", room, later, time.Time{},
			event.MailSent{Attachments: files["mail"], Text: fmt.Sprintf(`"blob":%q`, files["quoted"][0].Blob)},
			event.ToolAnswered{Attachments: slices.Concat(files["tool"], files["shared"])},
			event.MailFinished{Files: event.Files{Attached: files["reply"]}})
		s.write(addMessage(room, "old", now, files["old message"]...))
		s.write(addMessage(room, "new", later, files["message"]...))

		equal(t, must(s.Sweep(ctx, later, nil)), 1)
		left("closed, mail, message, old message, quoted, reply, shared, tool") // They have only just been put.
		s.sweep(later, later)
		left("mail, message, reply, shared, tool")
		equal(t, s.column("SELECT COUNT(*) FROM blob_owners"), "5")
	})
}
