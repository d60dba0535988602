package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestTelegramAddressingContextAndCatchUp(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.TelegramSetups, func(t *testing.T, c *rig.Community) {
		r := newChatRoom(t, c, nameTheTopic, "unaddressed: ignore").serve()
		topic := r.newThread()
		c.Write(topic, "the sky is green")
		c.Write(topic, c.Address("builder")+" topicA")
		first := c.AwaitPost("builder on topicA")
		if first.Location != topic || !strings.Contains(chatLine(first), "Builder:") {
			t.Errorf("the answer is %+v", first)
		}
		r.wantIn(r.promptOn("topicA"), "the sky is green")
		r.replyTo(first, c.Ann, "topicB")
		c.AwaitPost("builder on topicB")
		c.Write(c.Channel, "/agents")
		c.AwaitPost("reviewer")

		r.gateway.Stop()
		c.Write(c.Channel, c.Address("reviewer")+" topicC")
		r.serve()
		c.AwaitPost("reviewer on topicC")
		r.seen = 4
		r.finish(3)
	})
}

func TestTelegramAgentsReadWhatTheBotCannotFetch(t *testing.T) {
	t.Parallel()
	c := rig.NewCommunity(t, rig.TelegramPersonas)
	r := newChatRoom(t, c, nameTheTopic, "unaddressed: ignore").serve()
	ask := func(text string, replyTo adapters.MessageID) adapters.MessageID {
		return c.Say(chattest.Input{From: c.Ann.ID, Location: c.Channel, Text: text, ReplyTo: replyTo})
	}

	alert := c.Telegram.Unheard(chattest.Input{From: c.Telegram.AddBot("monitor").ID, Location: c.Channel, Text: "disk full on db-1"})
	ask("planner: topicAlert", alert)
	c.AwaitPost("planner on topicAlert")
	r.wantIn(r.promptOn("topicAlert"), "monitor (bot): disk full on db-1")

	c.Say(chattest.Input{From: c.Ann.ID, Location: c.Channel, Files: []adapters.Upload{logFile}})
	ask("planner: topicSent", "")
	c.AwaitPost("planner on topicSent")
	r.wantIn(r.promptOn("topicSent"), "panic: nil map")

	// After a restart, a reply still brings its file.
	log := c.Say(chattest.Input{From: c.Ann.ID, Location: c.Channel, Files: []adapters.Upload{{Name: "b.log", MediaType: "text/plain", Data: []byte("out of memory")}}})
	r.awaitStored("b.log")
	r.gateway.Stop()
	r.serve()
	ask("planner: topicReplied", log)
	c.AwaitPost("planner on topicReplied")
	r.wantIn(r.promptOn("topicReplied"), "out of memory")

	c.Telegram.Quote(chattest.Input{From: c.Ann.ID, Location: c.Channel, Text: "planner: topicQuoted", ReplyTo: alert}, "db-1")
	c.AwaitPost("planner on topicQuoted")
	r.wantIn(r.promptOn("topicQuoted"), "> Quoted from monitor", "> db-1")

	c.Say(chattest.Input{From: c.Ann.ID, Location: c.Channel, Text: "planner: topicLarge", Files: []adapters.Upload{{Name: "large.bin", Data: make([]byte, 21<<20)}}})
	c.AwaitPost("over the limit of 20 MiB")
}

func TestTelegramPassesOverACommandForAnotherBot(t *testing.T) {
	t.Parallel()
	c := rig.NewCommunity(t, rig.TelegramPersonas)
	r := newChatRoom(t, c, nameTheTopic).serve()
	c.Write(c.Channel, "/roll@dice_bot 2d6")
	r.exchange(c.Channel, c.Telegram.Mention(c.Bots["planner"].ID)+" builder: topicA", "Builder: builder on topicA")
	r.finish(1)
}

func TestTelegramLiveWorkAndSteering(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.TelegramSetups, func(t *testing.T, c *rig.Community) {
		finish := make(chan struct{})
		r := newChatRoom(t, c, func(call fakemodel.Call) fakemodel.Reply {
			if strings.Contains(call.Last().Text, "topicRed") {
				return fakemodel.Say("Red it is.")
			}
			return heldHalfway(call, "First words @everyone "+strings.Repeat("and more words ", 40), finish)
		}, rig.Live).serve()
		c.Write(c.Channel, c.Address("builder")+" paint it")
		status := c.AwaitPost("is thinking")
		c.AwaitPost("First words")
		r.wantIn(r.awaitReply(c.Click(c.Ann.ID, status, "Details")), "paint it")
		c.Until("the commands", func() bool { return c.Telegram.HasCommand(c.Bots["planner"], "status") })
		r.wantIn(r.awaitReply(c.Command(c.Ann.ID, c.Bots["planner"], c.Channel, "status")), "Ann's request")
		c.Write(c.Channel, c.Address("builder")+" no, topicRed")
		c.Until("the correction is stored", func() bool { return c.Telegram.Unconfirmed(c.Bots["planner"]) == 0 })
		close(finish)
		c.AwaitPost("Red it is.")
		c.AwaitPost("Done ·")
		for _, post := range c.Posts() {
			if len(post.Pings) > 0 || c.EditsRefused() > 0 {
				t.Errorf("%d edits were refused, and a post is %+v", c.EditsRefused(), post)
			}
		}
	})
}

func TestTelegramApproval(t *testing.T) {
	t.Parallel()
	c := rig.NewCommunity(t, rig.TelegramPersonas)
	admin := c.AddPerson("Root")
	r := newChatRoom(t, c, fakemodel.InOrder(fakemodel.Use(fakemodel.Tool("write_file", map[string]any{"path": "a.txt", "content": "draft"})), fakemodel.Say("Written.")),
		`access: {admins: ["`+string(admin.ID)+`"]}`, "workspace: {root: work}").serve()
	c.Write(c.Channel, "builder: write it")
	question := c.AwaitPost("!approve")
	// The admin has never started the bot, and so is pinged in the group.
	if ping := c.AwaitPost("Root"); len(ping.Pings) != 1 || ping.Pings[0] != string(admin.ID) {
		t.Errorf("the notice is %+v", ping)
	}
	r.awaitReply(c.Click(c.Ann.ID, question, "Approve"))
	if r.model.Count() != 1 {
		t.Error("a guest has approved")
	}
	c.Click(admin.ID, question, "Approve")
	c.AwaitPost("Approved by Root")
	c.AwaitPost("Written.")
}

func TestTelegramRepeatsAPostInDoubt(t *testing.T) {
	t.Parallel()
	c := rig.NewCommunity(t, rig.TelegramPersonas)
	var attempts atomic.Int32
	c.OnPost(func(chattest.Post) chattest.Failure { return chattest.Failure{LoseAnswer: attempts.Add(1) == 1} })
	r := newChatRoom(t, c, nameTheTopic).serve()
	r.exchange(c.Channel, "topicA", "Planner: planner on topicA")
	r.expect(c.Channel, "Planner: planner on topicA")
	r.finish(1)
}

func TestTelegramFollowsAGroupThatBecomesASupergroup(t *testing.T) {
	t.Parallel()
	c := rig.NewCommunity(t, rig.TelegramPersonas)
	c.Channel.Scene = c.Telegram.AddBasicGroup("team")
	r := newChatRoom(t, c, nameTheTopic).serve()
	r.exchange(c.Channel, "topicA", "Planner: planner on topicA")
	supergroup := adapters.Location{Scene: c.Telegram.Upgrade(c.Channel.Scene, c.Ann.ID)}
	r.exchange(supergroup, "topicB", "Planner: planner on topicB") // It has the number of the first answer.
	c.Until("the updates are confirmed", func() bool { return c.Telegram.Unconfirmed(c.Bots["planner"]) == 0 })
	r.gateway.Stop()
	r.serve().exchange(supergroup, "topicC", "Planner: planner on topicC")
	r.wantIn(r.promptOn("topicC"), "topicA")
	r.finish(3)
}

func TestTelegramBotsIgnoreABasicGroupThatTheyShare(t *testing.T) {
	t.Parallel()
	c := rig.NewCommunity(t, rig.TelegramBots)
	c.Channel.Scene = c.Telegram.AddBasicGroup("team")
	r := newChatRoom(t, c, nameTheTopic).serve()
	c.Write(c.Channel, "topicA")
	r.gateway.AwaitLog("a message is ignored, since several bots cannot share a basic group", 3)
	r.finish(0)
}

func TestTelegramDirectChatsNeedAllow(t *testing.T) {
	t.Parallel()
	c := rig.NewCommunity(t, rig.TelegramBots)
	r := newChatRoom(t, c, nameTheTopic).withVenue("*", "replyIn: thread")
	wantRun(t, r.site.Run("check"), 1, "anyone on Telegram can write to a bot", "has no threads that start from a message")
	r.withVenue("*", `access: {allow: ["`+string(c.Ann.ID)+`"]}`).serve()
	stranger := c.AddPerson("Eve")
	c.Say(chattest.Input{From: stranger.ID, Location: adapters.Location{Scene: c.DirectChat(stranger.ID, c.Bots["planner"])}, Text: "topicE"})
	for agent, name := range map[string]string{"planner": "Planner", "builder": "Builder"} { // Both messages have the same number.
		r.exchange(adapters.Location{Scene: c.DirectChat(c.Ann.ID, c.Bots[agent])}, "topicA", name+": "+agent+" on topicA")
	}
	r.finish(2)
}

func TestTelegramFromInitToAnAnswer(t *testing.T) {
	t.Parallel()
	c := rig.NewCommunity(t, rig.TelegramPersonas)
	r := newChatRoom(t, c, func(fakemodel.Call) fakemodel.Reply { return fakemodel.Say("Hello, Ann.") })
	dir := t.TempDir()
	wantRun(t, r.site.Run("init", "--platform", "telegram", "-c", filepath.Join(dir, "venues.yaml")), 0, "@BotFather", "TELEGRAM_CHAT")
	written, err := os.ReadFile(filepath.Join(dir, "venues.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	r.site.Configure(strings.Replace(string(written), "    token: ${TELEGRAM_TOKEN}", "    token: ${TELEGRAM_TOKEN}\n    apiUrl: "+c.APIURL(), 1))
	r.site.Env = append(r.site.Env, "TELEGRAM_TOKEN="+c.Bots["planner"].Token, "OPENAI_API_KEY="+fakemodel.Key, "OPENAI_BASE_URL="+r.model.URL, "TELEGRAM_CHAT=0")
	c.Write(c.Channel, "hello")
	wantRun(t, r.site.Run("doctor"), 1, "no chat's id", "sceneId "+string(c.Channel.Scene))
	r.site.Env = append(r.site.Env, "TELEGRAM_CHAT="+string(c.Channel.Scene))
	r.serve()
	c.AwaitPost("Hello, Ann.")
}
