package e2e

import (
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestMentionsAliasesAndRepliesAddressAMember(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.AllSetupsWithTelegram, func(t *testing.T, c *rig.Community) {
		r := newChatRoom(t, c, nameTheTopic, "unaddressed: ignore").serve()
		r.Write(r.Channel, "topicLunch, anyone?")
		r.exchange(r.Channel, "Dev: topicA", "Builder: builder on topicA")
		post := r.exchange(r.Channel, "could "+r.Address("reviewer")+" see to topicB?", "Reviewer: reviewer on topicB")
		r.exchange(r.Channel, r.Address("planner")+" topicC", "Planner: planner on topicC")
		r.expect(r.replyTo(post, c.Ann, "topicD"), "Reviewer: reviewer on topicD")

		prompt := r.promptOn("topicC")
		r.wantIn(prompt, "@Planner topicC", "Ann (person): Dev: topicA", "builder (agent): builder on topicA")
		r.wantNotIn(prompt, string(c.Bots["planner"].ID), string(c.Bots["reviewer"].ID), string(c.Ann.ID))
		r.finish(4)
	})
}

func TestDiscordRolesAddressAndAdmit(t *testing.T) {
	t.Parallel()
	c := rig.NewCommunity(t, rig.DiscordBots)
	d, outsider, banned := c.Discord, c.AddPerson("Bob"), c.AddPerson("Eve")
	staff, muted := d.AddRole("staff", c.Ann.ID, banned.ID, c.Bots["reviewer"].ID), d.AddRole("muted", banned.ID)
	r := newChatRoom(t, c, nameTheTopic, "unaddressed: ignore", "access: {allow: ["+staff+"], deny: ["+muted+"]}").serve()
	refused := func() {
		for _, person := range []adapters.Person{outsider, banned} {
			c.Say(chattest.Input{From: person.ID, Location: r.Channel, Text: r.Address("planner") + " topicRefused"})
		}
	}

	refused()
	r.Write(r.Channel, d.MentionRole(staff)+" topicStaff")
	r.exchange(r.Channel, d.MentionRole(d.ManagedRole(c.Bots["builder"]))+" topicRole", "Builder: builder on topicRole")
	r.exchange(r.Channel, "<@!"+string(c.Bots["reviewer"].ID)+"> topicNick", "Reviewer: reviewer on topicNick")

	r.gateway.Stop() // History shows no roles, so catching up has to ask for them.
	refused()
	r.Write(r.Channel, r.Address("planner")+" topicAway")
	r.serve().expect(r.Channel, "Planner: planner on topicAway")
	r.wantNotIn(r.promptOn("topicAway"), "topicRefused")
	r.finish(3)
}

func TestBotsStartNoTurn(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.AllSetups, func(t *testing.T, c *rig.Community) {
		call := "Over to " + c.Address("reviewer") + " and " + c.Address("planner")
		r := newChatRoom(t, c, fakemodel.InOrder(fakemodel.Say(call), fakemodel.Say("Done."))).serve()
		post := r.exchange(r.Channel, r.Address("builder")+" go", "Builder: Over to")
		switch {
		case c.Discord != nil:
			c.Say(chattest.Input{From: c.Bots["planner"].ID, Location: r.Channel, ReplyTo: post.ID, Text: call})
			c.Discord.SayByWebhook("Ann", chattest.Input{From: c.Ann.ID, Location: r.Channel, Text: call})
		case c.Slack != nil:
			c.Slack.Webhook(r.Channel.Scene, call, "")
		default:
			c.Alert(r.Channel, chattest.Alert{Bot: "Monitor", Text: "@reviewer " + call})
		}
		r.gateway.Stop()
		r.serve().exchange(r.Channel, "anything else?", "Planner: Done.")
		r.finish(2)
	})
}

func TestAThreadStaysWithTheMemberLastAddressed(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.AllSetupsWithTelegram, func(t *testing.T, c *rig.Community) {
		r := newChatRoom(t, c, nameTheTopic, "unaddressed: ignore").serve()
		thread := r.newThread()
		r.exchange(thread, r.Address("builder")+" topicA", "Builder: builder on topicA")
		r.exchange(thread, r.Address("reviewer")+" topicB", "Reviewer: reviewer on topicB")
		r.exchange(thread, "topicThanks", "Reviewer: reviewer on topicThanks")
		r.finish(3)
	})
}

func TestASlowThreadHoldsUpNoOtherAndSharesNothing(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.SeparateBots, func(t *testing.T, c *rig.Community) {
		r := newChatRoom(t, c, func(call fakemodel.Call) fakemodel.Reply {
			if call.Mentions("topicSlow") && c.Await(call.Context, func() bool { return len(c.Posts()) > 0 }) != nil {
				return fakemodel.Say("The other thread never moved.")
			}
			return nameTheTopic(call)
		}, "unaddressed: ignore").serve()
		slow, quick := r.newThread(), r.newThread()
		r.Write(slow, r.Address("builder")+" topicSlow")
		r.exchange(quick, r.Address("builder")+" topicQuick", "Builder: builder on topicQuick")
		r.expect(slow, "Builder: builder on topicSlow")
		r.wantNotIn(r.promptOn("topicSlow"), "topicQuick")
		r.wantNotIn(r.promptOn("topicQuick"), "topicSlow")
		r.finish(2)
	})
}

func TestAMessageIsOneTurnHoweverOftenItComes(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.SeparateBotsWithMatrix, func(t *testing.T, c *rig.Community) {
		r := newChatRoom(t, c, nameTheTopic).serve()
		var said []adapters.MessageID
		for _, mentionFirst := range []bool{false, true} {
			if c.Slack != nil {
				c.Slack.MentionFirst(mentionFirst)
			}
			id := r.Write(r.Channel, r.Address("builder")+" topicOnce")
			c.Repeat(r.Channel.Scene, id)
			r.expect(r.Channel, "Builder: builder on topicOnce")
			said = append(said, id)
		}
		awaitOutbox(t, r.site, emptyOutbox)
		r.gateway.Kill()
		r.serve()
		for _, id := range said {
			c.Repeat(r.Channel.Scene, id)
			if c.Slack != nil {
				c.Slack.Touch(r.Channel.Scene, id)
			}
			c.Edit(r.Channel.Scene, id, r.Address("reviewer")+" topicEdit")
		}
		r.exchange(r.Channel, "topicLast", "Planner: planner on topicLast")
		r.finish(3)
	})
}

func TestAgentsThatAlwaysAnswerEachOtherEndUnaidedOrWhenStopped(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.SeparateBots, func(t *testing.T, c *rig.Community) {
		r := newChatRoom(t, c, func(call fakemodel.Call) fakemodel.Reply {
			other := map[string]string{"planner": "builder", "builder": "planner"}[rig.AgentOf(call)]
			if len(call.Results()) > 0 {
				return fakemodel.Say("NO_REPLY")
			}
			if other == "planner" && call.Mentions("topicEndless") {
				<-call.Context.Done()
			}
			return fakemodel.Use(fakemodel.Tool("tell", map[string]string{"agent": other, "message": "And you?"}))
		}).serve()
		r.Write(r.Channel, "talk")
		c.AwaitPost("reached its spending limit")
		r.seen = len(c.Posts())
		r.exchange(r.Channel, "topicEndless", "Planner: Tells builder")
		r.Write(r.Channel, "!stop")
		r.gateway.AwaitLog("engagement closed", 2)
		r.gateway.Stop()
	})
}

func TestAForumPostIsAnsweredInThePost(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, []rig.Setup{rig.DiscordBots, rig.DiscordPersonas}, func(t *testing.T, c *rig.Community) {
		forum := adapters.Location{Scene: c.Discord.AddForum("help")}
		post := func(text string) adapters.Location {
			return c.Discord.StartForumPost("A title that names @reviewer", chattest.Input{From: c.Ann.ID, Location: forum, Text: text})
		}
		post("topicBefore")
		r := newChatRoom(t, c, nameTheTopic).withVenue(forum.Scene, "replyIn: thread").serve()
		r.expect(post("builder: topicLive"), "Builder: builder on topicLive")

		r.gateway.Stop()
		active, archived := post("topicActive"), post("builder: topicArchived")
		c.Discord.Archive(archived)
		r.serve().expectEach(map[adapters.Location]string{active: "Planner: planner on topicActive", archived: "Builder: builder on topicArchived"})
		r.finish(3)
	})
}

func TestTheLeadSeesAForumPostsTitle(t *testing.T) {
	t.Parallel()
	c := rig.NewCommunity(t, rig.DiscordBots)
	forum := adapters.Location{Scene: c.Discord.AddForum("help")}
	old := c.Discord.StartForumPost("Logout hangs", chattest.Input{From: c.Ann.ID, Location: forum, Text: "as it says"})
	r := newChatRoom(t, c, nameTheTopic).withVenue(forum.Scene).serve()
	r.expect(c.Discord.StartForumPost("Login fails", chattest.Input{From: c.Ann.ID, Location: forum, Text: "topicNew"}), "Planner")
	r.exchange(old, "topicOld", "Planner")
	r.wantIn(r.promptOn("topicNew"), "Login fails")
	r.wantIn(r.promptOn("topicOld"), "Logout hangs")
	r.finish(2)
}
