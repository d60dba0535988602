package slack

import (
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

func TestAGroupChatIsRecognisedLiveAndInHistory(t *testing.T) {
	withFixture(t, func(t *testing.T, w *fixture) {
		group := adapters.Location{Scene: w.AddGroupChat()}
		listener := w.listen()
		for in, want := range map[adapters.Location]bool{group: true, w.room: false} {
			equal(t, listener.Hear(w.Say(chattest.Input{From: w.alice.ID, Location: in, Text: "hello"})).GroupChat, want)
		}
		// History has no type, and the manifest has no scope to look a group chat up.
		for _, bot := range []chattest.Bot{w.bot, w.AddApp("less", "channels:history", "channels:read", "mpim:history")} {
			w.restartAs(bot)
			for in, want := range map[adapters.Location]bool{group: true, w.room: false} {
				backlog, err := w.chat.Missed(t.Context(), adapters.Gap{Location: in, After: adapters.MessageID(zeroTimestamp), Limit: 1})
				must(t, err)
				equal(t, backlog.Messages[0].GroupChat, want)
			}
		}
	})
}
