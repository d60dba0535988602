package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/dendrite"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// plainAndEncrypted has both ways to put the team in a room, and both kinds of room.
var plainAndEncrypted = []rig.Setup{rig.MatrixPersonas, {Platform: "matrix", Encrypted: true}}

// awaitStored waits until the database holds a text. A sync that has passed a message does not say so.
func (r *chatRoom) awaitStored(text string) {
	r.t.Helper()
	for deadline, tick := time.Now().Add(rig.Timeout), time.Tick(20*time.Millisecond); !strings.Contains(r.site.Stored(), text); <-tick {
		if time.Now().After(deadline) {
			r.t.Fatalf("%q was never stored", text)
		}
	}
}

func (r *chatRoom) awaitJoined(bot chattest.Bot, scene adapters.SceneID) {
	r.t.Helper()
	r.Until(bot.Name+" to join", func() bool { return r.Matrix.Membership(bot, scene) == "join" })
}

func TestMatrixApprovalByReaction(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, plainAndEncrypted, func(t *testing.T, c *rig.Community) {
		admin := c.AddPerson("Root")
		r := newChatRoom(t, c, toolPlan{"builder": {writeDraft}}.respond, fmt.Sprintf("access: {admins: [%q]}", admin.ID), guardedWorkspace, "replyIn: thread").serve()
		request := c.Write(c.Channel, c.Address("builder")+" write it")
		question := c.AwaitPost("!approve")
		if r.wantIn(question.Text, "a.txt", "✅ Approve"); question.Location.Thread != adapters.ThreadID(request) || !slices.Equal(question.Pings, []string{string(admin.ID)}) {
			t.Errorf("want a ping of the admin in the request's thread: %+v", question)
		}
		awaitOutbox(t, r.site, emptyOutbox)
		r.wantIn(r.awaitReply(c.Click(c.Ann.ID, question, "Approve")), "admin")
		if r.model.Count() != 1 {
			t.Error("a guest has approved")
		}
		c.Click(admin.ID, question, "Approve")
		r.wantNotIn(c.AwaitPost("Approved by Root").Text, "React with")
		c.AwaitPost("Done.")
		r.wantIn(r.site.Read("work/a.txt"), "draft")
	})
}

func TestMatrixAReactionDuringDowntimeCountsOnce(t *testing.T) {
	t.Parallel()
	c := rig.NewCommunity(t, rig.MatrixPersonas)
	r := newChatRoom(t, c, toolPlan{"planner": {writeDraft}}.respond, fmt.Sprintf("access: {admins: [%q]}", c.Ann.ID), guardedWorkspace).serve()
	question := r.exchange(c.Channel, "write it", "Planner: ")
	awaitOutbox(t, r.site, emptyOutbox)
	r.gateway.Kill()
	response := c.Click(c.Ann.ID, question, "Approve")
	r.serve().expect(c.Channel, "Planner: Done.")
	r.gateway.Stop()
	r.serve().exchange(c.Channel, "!status", "Planner: Nothing is going on")
	if r.finish(2); len(response().Replies) > 0 {
		t.Errorf("Ann was told %q", response().Replies)
	}
}

func TestMatrixACorrectionAndAnEditReachTheWork(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, plainAndEncrypted, func(t *testing.T, c *rig.Community) {
		finish := make(chan struct{})
		r := newChatRoom(t, c, func(call fakemodel.Call) fakemodel.Reply {
			if call.Mentions("in red") {
				return fakemodel.Say("Red it is.")
			}
			return heldHalfway(call, "First words @room Ann "+strings.Repeat("and more words ", 40), finish)
		}, rig.Live, "replyIn: thread").serve()
		request := c.Write(c.Channel, c.Address("builder")+" paint the door")
		status := c.AwaitPost("is thinking")
		c.AwaitPost("First words")
		r.wantIn(r.awaitReply(c.Click(c.Ann.ID, status, "Details")), "paint the door")
		c.Edit(c.Channel.Scene, request, c.Address("builder")+" paint the fence")
		c.Write(status.Location, "and in red")
		r.awaitStored("and in red")
		close(finish)
		c.AwaitPost("Red it is.")
		c.AwaitPost("Done ·")
		r.gateway.Stop()

		calls := r.model.Calls()
		prompt := string(calls[len(calls)-1].Body)
		r.wantIn(prompt, "paint the fence", "and in red")
		r.wantNotIn(prompt, "paint the door", "* @", "matrix.to", dendrite.ServerName)
		for _, post := range c.Matrix.Stored(c.Channel.Scene) {
			if _, live := post.Button("Stop"); live || len(post.Pings) > 0 || post.Location.Thread != adapters.ThreadID(request) || strings.Contains(post.Text, "First words") {
				t.Errorf("a post is %+v", post)
			}
		}
	})
}

func TestMatrixEditsAndRedactionsDuringDowntimeReachThePrompt(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, plainAndEncrypted, func(t *testing.T, c *rig.Community) {
		r := newChatRoom(t, c, nameTheTopic, "unaddressed: ignore").serve()
		typo, oops := c.Write(c.Channel, "port 80"), c.Write(c.Channel, "my address")
		r.awaitStored("my address")
		r.gateway.Kill()
		c.Edit(c.Channel.Scene, typo, "port 443")
		c.Delete(c.Channel.Scene, oops)
		c.Delete(c.Channel.Scene, c.Write(c.Channel, "reviewer: topicWithdrawn"))
		c.Edit(c.Channel.Scene, c.Write(c.Channel, "builder: topicTypo"), "builder: topicAway")
		r.serve().expect(c.Channel, "Builder: builder on topicAway")
		r.wantIn(r.promptOn("topicAway"), "Ann (person, edited): port 443")
		r.wantNotIn(r.promptOn("topicAway"), "port 80", "my address", "topicWithdrawn", "topicTypo")
		r.finish(1)
	})
}

func TestMatrixFilesGoBothWays(t *testing.T) {
	t.Parallel()
	c := rig.NewCommunity(t, rig.MatrixPersonas)
	r := newChatRoom(t, c, toolPlan{"builder": {useTool("attach_file", "path", "report.txt"), fakemodel.Say("Here it is.")}}.respond, openWorkspace, "unaddressed: ignore")
	r.site.Write("work/report.txt", "All is well")
	r.serve().Say(chattest.Input{From: c.Ann.ID, Location: c.Channel, Files: personsFiles})
	r.exchange(c.Channel, c.Address("builder")+" look", "Builder: Here it is.")
	if files := r.next().Files; len(files) != 1 || files[0].Name != "report.txt" || string(files[0].Data) != "All is well" {
		t.Errorf("the room got %q", files)
	}
	r.finish(2)
	wantPersonsFiles(t, r.model.Calls()[0])
}

func TestMatrixGoesOnAfterARestartOfTheHomeserver(t *testing.T) {
	t.Parallel()
	c := rig.NewCommunity(t, rig.Setup{Platform: "matrix", OwnServer: true})
	restarting, answer := make(chan struct{}), make(chan struct{})
	r := newChatRoom(t, c, func(call fakemodel.Call) fakemodel.Reply {
		if strings.Contains(rig.MailOf(call), "topicSlow") {
			close(restarting)
			select {
			case <-answer:
			case <-call.Context.Done():
			}
		}
		return nameTheTopic(call)
	}, "unaddressed: ignore").serve()
	slow := r.newThread()
	c.Write(slow, c.Address("reviewer")+" topicSlow")
	<-restarting
	c.Matrix.Restart(func() {
		close(answer)
		awaitOutbox(t, r.site, "Matrix: ", string(c.Channel.Scene))
		r.wantIn(r.gateway.AwaitStatus("/readyz", http.StatusServiceUnavailable), "-bot")
	})
	c.Write(c.Channel, c.Address("builder")+" topicBack")
	r.expectEach(map[adapters.Location]string{slow: "Reviewer: reviewer on topicSlow", c.Channel: "Builder: builder on topicBack"})
	r.gateway.AwaitStatus("/readyz", http.StatusOK)

	// The homeserver forgets the transaction of a post whose answer was lost, so only the gateway can prevent a repeat.
	c.OnPost(func(chattest.Post) chattest.Failure { return chattest.Failure{LoseAnswer: true} })
	r.exchange(c.Channel, c.Address("planner")+" topicInDoubt", "Planner: planner on topicInDoubt")
	r.gateway.Kill()
	c.OnPost(nil)
	c.Matrix.Restart(nil)
	r.serve().exchange(c.Channel, c.Address("planner")+" topicLast", "Planner: planner on topicLast")
	if r.finish(4); len(c.Matrix.Stored(c.Channel.Scene)) != 4 {
		t.Errorf("the homeserver has %+v", c.Matrix.Stored(c.Channel.Scene))
	}
}

func TestMatrixBotsJoinOnlyTheRoomsOfTheirVenues(t *testing.T) {
	t.Parallel()
	c := rig.NewCommunity(t, rig.MatrixBots)
	foreign := c.Matrix.AddRoom(dendrite.Room{Name: "foreign", Invited: true})
	c.Channel.Scene = c.Matrix.AddRoom(dendrite.Room{Name: "by id", Invited: true})
	aliased := adapters.Location{Scene: c.Matrix.AddRoom(dendrite.Room{Name: "by alias", Invited: true})}
	r := newChatRoom(t, c, nameTheTopic).withVenue(c.Matrix.Alias(aliased.Scene), "entry: reviewer").serve()
	later := c.Matrix.AddRoom(dendrite.Room{Name: "later", Invited: true})
	direct := c.Matrix.AddDirectChat(c.Ann.ID, c.Bots["planner"], dendrite.Room{Invited: true})
	for _, bot := range c.Bots {
		r.awaitJoined(bot, c.Channel.Scene)
		r.awaitJoined(bot, aliased.Scene)
	}
	r.exchange(c.Channel, "topicA", "Planner: planner on topicA")
	r.exchange(aliased, "topicB", "Reviewer: reviewer on topicB")
	r.gateway.Stop()
	c.Write(aliased, c.Address("builder")+" topicAway")
	r.serve().expect(aliased, "Builder: builder on topicAway")
	r.wantIn(r.promptOn("topicAway"), "topicB", `channel="by alias"`)
	wantNotJoined := func(scenes ...adapters.SceneID) {
		for _, scene := range scenes {
			if c.Matrix.Membership(c.Bots["planner"], scene) == "join" {
				t.Errorf("the bot has joined %s", scene)
			}
		}
	}
	wantNotJoined(later)

	r.withVenue(later).gateway.Signal(syscall.SIGHUP)
	r.awaitJoined(c.Bots["planner"], later)
	r.exchange(adapters.Location{Scene: later}, "topicLater", "Planner: planner on topicLater")
	r.finish(4)
	wantNotJoined(foreign, direct)
}

func TestMatrixDirectChatsNeedAllow(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, plainAndEncrypted, func(t *testing.T, c *rig.Community) {
		bot, options := c.Bots["planner"], dendrite.Room{Invited: true, Encrypted: c.Setup.Encrypted}
		r := newChatRoom(t, c, nameTheTopic).withVenue("*")
		wantRun(t, r.site.Run("check"), 1, "anyone on Matrix can write to a bot")
		r.withVenue("*", fmt.Sprintf("access: {allow: [%q]}", c.Ann.ID)).serve()
		eves := c.Matrix.AddDirectChat(c.AddPerson("Eve").ID, bot, options)
		anns := adapters.Location{Scene: c.Matrix.AddDirectChat(c.Ann.ID, bot, options)}
		r.exchange(anns, "topicFirst", "Planner: planner on topicFirst") // She does not wait for the bot to join.
		r.gateway.Stop()
		c.Write(anns, "topicAway")
		r.serve().expect(anns, "Planner: planner on topicAway")
		if r.finish(2); c.Matrix.Membership(bot, eves) == "join" {
			t.Error("the bot has joined a stranger's chat")
		}
	})
}

func TestMatrixStatusAndPreviewsKeepToSynapsesRateLimit(t *testing.T) {
	t.Parallel()
	c := rig.NewCommunity(t, rig.MatrixPersonas)
	c.Matrix.EnforceRateLimit()
	finish := make(chan struct{})
	r := newChatRoom(t, c, func(call fakemodel.Call) fakemodel.Reply {
		return heldHalfway(call, "First words "+strings.Repeat("and more words ", 40)+"and the last.", finish)
	}, rig.Live).serve()
	c.Write(c.Channel, "paint it")
	c.AwaitPost("is thinking")
	c.AwaitPost("First words")
	close(finish)
	c.AwaitPost("the last.")
	c.AwaitPost("Done ·")
	if r.gateway.Stop(); c.EditsRefused() > 0 || len(c.Posts()) != 2 {
		t.Errorf("%d edits were refused, and the posts are %+v", c.EditsRefused(), c.Posts())
	}
}

func TestMatrixFromInitToAnAnswer(t *testing.T) {
	t.Parallel()
	c := rig.NewCommunity(t, rig.MatrixPersonas)
	bot, room := c.Bots["planner"], adapters.Location{Scene: c.Matrix.AddRoom(dendrite.Room{Name: "Our team", Invited: true})}
	model, site := fakemodel.New(t, func(call fakemodel.Call) fakemodel.Reply {
		if call.Offers("ping") {
			return callsPing(call)
		}
		return fakemodel.Say("Hello, Ann.")
	}), emptySite(t)
	wantRun(t, site.Run("init", "--platform", "matrix"), 0, "MATRIX_HOMESERVER", "MATRIX_TOKEN", "MATRIX_ROOM")
	site.Env = []string{"OPENAI_API_KEY=" + fakemodel.Key, "OPENAI_BASE_URL=" + model.URL, "MATRIX_HOMESERVER=" + c.APIURL()}
	doctor := func(token, room string, exit int, texts ...string) {
		t.Helper()
		site.Env = append(site.Env, "MATRIX_TOKEN="+token, "MATRIX_ROOM="+room)
		result := site.Run("doctor")
		if wantRun(t, result, exit, texts...); strings.Contains(result.Stdout+result.Stderr, token) {
			t.Errorf("doctor shows the token: %+v", result)
		}
	}
	doctor("mistyped-token", "!", 1, "log in as the bot again")
	doctor(bot.Token, "!", 1, "Our team", "an invitation", string(room.Scene))
	doctor(bot.Token, "#nowhere:"+dendrite.ServerName, 1, "no room has the alias")
	doctor(bot.Token, string(c.Matrix.Alias(room.Scene)), 0, "the bot is invited")
	site.Serve()
	c.Write(room, c.Mention(bot.ID)+" hello")
	c.AwaitPost("Hello, Ann.")
	c.Mute(bot, room.Scene)
	doctor(bot.Token, string(room.Scene), 1, "the bot may not post", "power level")
}
