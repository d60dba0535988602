package e2e

import (
	"fmt"
	"net/http"
	"syscall"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestAMentionDuringDowntimeIsAnsweredOnce(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.AllSetups, func(t *testing.T, c *rig.Community) {
		r := newChatRoom(t, c, nameTheTopic, "unaddressed: ignore")
		r.Write(r.Channel, r.Address("planner")+" topicBefore")
		old := r.newThread()
		r.Write(old, r.Address("planner")+" topicBefore")
		r.serve().gateway.Stop()

		r.serve()
		known := r.newThread()
		r.exchange(known, r.Address("builder")+" topicLive", "Builder: builder on topicLive")
		answer := r.exchange(r.Channel, r.Address("reviewer")+" topicLive", "Reviewer: reviewer on topicLive")
		r.gateway.Stop()

		fresh, under := r.newThread(), c.StartThread(r.Channel.Scene, answer.ID)
		r.Write(r.Channel, r.Address("planner")+" topicTop")
		r.Write(known, "topicKnown")
		r.Write(old, r.Address("planner")+" topicOld")
		r.Write(fresh, r.Address("builder")+" topicFresh")
		r.Write(under, "topicUnder")
		r.serve().expectEach(map[adapters.Location]string{
			r.Channel: "Planner: planner on topicTop", known: "Builder: builder on topicKnown", old: "Planner: planner on topicOld",
			fresh: "Builder: builder on topicFresh", under: "Reviewer: reviewer on topicUnder",
		})
		r.gateway.Stop()
		r.serve().exchange(fresh, "topicLast", "Builder: builder on topicLast")
		r.finish(8)
	})
}

func TestCatchingUpIsBoundedAndSaysSoOnce(t *testing.T) {
	t.Parallel()
	for name, leaveOut := range map[string]func(r *chatRoom){
		"24 hours": func(r *chatRoom) {
			r.Say(chattest.Input{From: r.Ann.ID, Location: r.Channel, Text: "builder: topicLost", At: time.Now().Add(-25 * time.Hour)})
		},
		"200 messages": func(r *chatRoom) {
			r.Write(r.Channel, "builder: topicLost")
			for i := range 199 {
				r.Write(r.Channel, fmt.Sprint("chatter ", i))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rig.InCommunities(t, rig.SeparateBotsWithMatrix, func(t *testing.T, c *rig.Community) {
				r := newChatRoom(t, c, nameTheTopic, "unaddressed: ignore").serve()
				r.gateway.Stop()
				for _, bot := range c.Bots { // What a socket is sent and does not acknowledge, Slack sends again.
					c.Until("the bots' leaving", func() bool { return !c.Connected(bot) })
				}
				leaveOut(r)
				r.Write(r.Channel, "reviewer: topicKept")
				r.serve()
				r.wantIn(chatLine(r.next())+chatLine(r.next()), "Reviewer: reviewer on topicKept", "Planner: I was away")
				r.gateway.Stop()
				r.serve().finish(1)
			})
		})
	}
}

func TestALostConnectionComesBackAndCatchesUp(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.OneBot, func(t *testing.T, c *rig.Community) {
		r := newChatRoom(t, c, nameTheTopic, "unaddressed: ignore").serve()
		c.Disconnect(c.Bots["planner"])
		thread := r.newThread()
		r.exchange(thread, "builder: topicGap", "Builder: builder on topicGap")
		r.gateway.AwaitStatus("/readyz", http.StatusOK)
		r.finish(1)
	})
}

func TestADiscordThatIgnoresHeartbeatsIsLeftAndRejoined(t *testing.T) {
	t.Parallel()
	c := rig.NewCommunity(t, rig.DiscordPersonas)
	r := newChatRoom(t, c, nameTheTopic).serve()
	c.Discord.SetHeartbeat(20 * time.Millisecond)
	c.Discord.IgnoreHeartbeats(true)
	c.Disconnect(c.Bots["planner"])
	r.gateway.AwaitLog("stopped answering", 1)
	r.wantIn(r.gateway.AwaitStatus("/readyz", http.StatusServiceUnavailable), "planner-bot")
	c.Discord.SetHeartbeat(time.Minute)
	c.Discord.IgnoreHeartbeats(false)
	r.exchange(r.Channel, "topicBack", "Planner: planner on topicBack")
	r.gateway.AwaitStatus("/readyz", http.StatusOK)
	r.finish(1)
}

func TestAFatalErrorStopsOnlyItsEndpoint(t *testing.T) {
	t.Parallel()
	revoke := func(c *rig.Community) { c.Revoke(c.Bots["builder"]) }
	for name, test := range map[string]struct {
		setup      rig.Setup
		spoil      func(*rig.Community)
		cause, fix string
		logins     int
	}{
		"discord token": {rig.DiscordBots, revoke, "rejected the bot's token", "Reset Token", 0},
		"discord intent": {
			rig.DiscordBots, func(c *rig.Community) { c.Discord.WithholdIntent(c.Bots["builder"]) }, "4014", "Message Content Intent", 1,
		},
		"slack token":  {rig.SlackBots, revoke, "auth.test", "OAuth", 0},
		"matrix token": {rig.MatrixBots, revoke, "token", "token", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := rig.NewCommunity(t, test.setup)
			test.spoil(c)
			r := newChatRoom(t, c, nameTheTopic)
			r.gateway = r.site.Start()
			r.gateway.AwaitServing()
			r.gateway.AwaitLog("the endpoint has stopped", 1)
			r.gateway.AwaitLog("the endpoint is connected", 2)
			r.exchange(r.Channel, r.Address("reviewer")+" topicA", "Reviewer: reviewer on topicA")

			failures := r.gateway.AwaitStatus("/readyz", http.StatusServiceUnavailable)
			r.wantIn(failures, "builder-bot", test.cause, test.fix)
			r.wantNotIn(failures, "planner-bot", "reviewer-bot", c.Bots["builder"].Token)
			r.gateway.AwaitStatus("/healthz", http.StatusOK)
			r.finish(1)
			r.wantNotIn(r.gateway.Log(), "retryIn")
			if c.Discord != nil && c.Discord.Identifies(c.Bots["builder"]) != test.logins {
				t.Errorf("%d logins, want %d", c.Discord.Identifies(c.Bots["builder"]), test.logins)
			}
		})
	}
}

func TestAVenueThatAReloadAddsIsCaughtUpOn(t *testing.T) {
	t.Parallel()
	c := rig.NewCommunity(t, rig.SlackPersonas)
	added := adapters.Location{Scene: c.AddChannel("added")}
	r := newChatRoom(t, c, nameTheTopic).serve().withVenue(added.Scene)
	r.gateway.Signal(syscall.SIGHUP)
	r.gateway.AwaitLog("the endpoint is connected", 2)
	r.gateway.Stop()
	r.Write(added, "topicAway")
	r.serve().expect(added, "Planner: planner on topicAway")
	r.finish(1)
}
