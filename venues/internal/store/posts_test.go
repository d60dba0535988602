package store

import (
	"errors"
	"testing"

	"github.com/greenroom/greenroom/adapters"
)

func TestAPostsMessagesAreKeptInOrderUntilRemoved(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		room := adapters.Location{Platform: "slack", Scene: "C1"}
		texts := func(key string) []string {
			return mapped(must(s.PostMessages(t.Context(), key)), func(m Message) string { return string(m.ID) + ":" + m.Text })
		}
		s.write(func(tx *Tx) error {
			add := func(key string, id adapters.MessageID) error {
				return tx.AddPostMessage(key, Message{Location: room, ID: id, At: daysAgo(40)})
			}
			return errors.Join(add("a", "9"), add("b", "5"), add("a", "3"), add("a", "1"),
				tx.Enqueue(OutboxItem{Key: "a"}, OutboxItem{Key: "b"}, OutboxItem{Key: "a"}, OutboxItem{Key: "a"}))
		})
		s.write(func(tx *Tx) error {
			return errors.Join(tx.UpdateMessage(must(tx.Message(room, "9")).Seq, Content{Text: "new"}), tx.RemoveMessage(must(tx.Message(room, "3")).Seq),
				tx.RemoveEarlierItems(OutboxItem{Seq: 3, Key: "a"}))
		})
		equal(t, texts("a"), []string{"9:new", "1:"})
		equal(t, texts("b"), []string{"5:"})
		equal(t, s.column("SELECT send_key FROM outbox ORDER BY seq"), "b a a")

		must(s.sweepAt(t.Context(), noon, daysAgo(30), nil))
		equal(t, s.column("SELECT post_key FROM post_messages"), "")
	})
}
