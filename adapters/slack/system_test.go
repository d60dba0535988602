package slack

import (
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/internal/chattest"
	"github.com/greenroom/greenroom/adapters/internal/fakeslack"
)

func TestSystemAccountsAreIgnored(t *testing.T) {
	withFixture(t, func(t *testing.T, w *fixture) {
		root := w.say("a topic")
		threads := []adapters.Thread{w.room, w.StartThread(w.room.Scene, root)}
		listener := w.listen()
		for _, in := range threads {
			for _, from := range []adapters.UserID{fakeslack.Slackbot, fakeslack.System, w.AddWorkflow("Standup")} {
				w.Say(chattest.Speech{From: from, Thread: in, Text: w.Mention(w.bot.ID) + " was added to a group"})
			}
			backlog, err := w.chat.Missed(t.Context(), adapters.Gap{Thread: in, After: root, Limit: 10})
			must(t, err)
			equal(t, backlog.Messages, nil)
		}
		equal(t, w.delivered(listener), nil)
	})
}
