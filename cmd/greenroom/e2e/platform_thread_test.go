package e2e

import (
	"testing"
	"time"

	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestWhileDiscordLimitsNewThreadsAnswersGoToTheChannel(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, []rig.Setup{rig.DiscordPersonas}, func(t *testing.T, c *rig.Community) {
		c.Discord.LimitNewThreads(240 * time.Second)
		r := newChatRoom(t, c, nameTheTopic, "replyIn: thread").serve()
		r.exchange(r.Channel, "builder: topicOne", "Builder: builder on topicOne")
		r.exchange(r.Channel, "builder: topicTwo", "Builder: builder on topicTwo")
		r.finish(2)
	})
}

func TestAConversationGoesOnInTheThreadThatDiscordReturns(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, []rig.Setup{rig.DiscordPersonas}, func(t *testing.T, c *rig.Community) {
		c.Discord.SeparateThreadIDs()
		r := newChatRoom(t, c, nameTheTopic, "replyIn: thread").serve()
		r.Write(r.Channel, "builder: topicOne")
		thread := r.next().Location
		if thread.Thread == "" {
			t.Fatal("the answer is at the top level")
		}
		r.exchange(thread, "builder: topicTwo", "Builder: builder on topicTwo")
		r.finish(2)
	})
}
