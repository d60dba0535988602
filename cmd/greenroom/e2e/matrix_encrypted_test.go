package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/dendrite"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// In these tests the platform itself fails any post or file that is not encrypted, or that its people cannot read.

func TestMatrixAnEncryptedRoomOutlivesAKill(t *testing.T) {
	t.Parallel()
	c := rig.NewCommunity(t, rig.Setup{Platform: "matrix", Encrypted: true})
	r := newChatRoom(t, c, func(call fakemodel.Call) fakemodel.Reply {
		if call.Mentions("topicFile") && len(call.Results()) == 0 {
			return useTool("attach_file", "path", "report.txt")
		} else if call.Mentions("topicFile") {
			return fakemodel.Say("Here it is.")
		}
		return nameTheTopic(call)
	}, openWorkspace, "unaddressed: ignore")
	r.site.Write("work/report.txt", "All is well")
	r.serve()
	thread := r.newThread()
	failPostOnce(c, "topicBefore", chattest.Failure{LoseAnswer: true})
	r.exchange(thread, c.Address("builder")+" topicBefore", "Builder: builder on topicBefore")
	awaitOutbox(t, r.site, emptyOutbox)
	r.gateway.Kill()

	// Bob's key reaches the bots only while they are down, and he does not send it again.
	c.Say(chattest.Input{From: c.AddPerson("Bob").ID, Location: thread, Text: c.Address("reviewer") + " topicAway"})
	r.serve().expect(thread, "Reviewer: reviewer on topicAway")
	r.wantIn(r.promptOn("topicAway"), "by the way", "builder on topicBefore", "Bob")

	c.Say(chattest.Input{From: c.Ann.ID, Location: thread, Text: c.Address("builder") + " topicFile", Files: []adapters.Upload{logFile}})
	r.expect(thread, "Builder: Here it is.")
	if files := r.next().Files; len(files) != 1 || files[0].Name != "report.txt" || string(files[0].Data) != "All is well" {
		t.Errorf("the room got %q", files)
	}
	r.wantIn(r.promptOn("topicFile"), "panic: nil map")
	r.finish(4)
	r.wantNotIn(r.gateway.Log(), "topic", "WARN", "ERROR")
}

func TestMatrixAnEncryptedRoomIsRecordedAsDecisions(t *testing.T) {
	t.Parallel()
	hub, c := newGitHubSite(t), rig.NewCommunity(t, rig.MatrixPersonas)
	encrypted := adapters.Location{Scene: c.Matrix.AddRoom(dendrite.Room{Name: "secret", Encrypted: true})}
	var stopped atomic.Bool
	r := newChatRoom(t, c, func(call fakemodel.Call) fakemodel.Reply {
		switch mail := rig.MailOf(call); {
		case !stopped.Load():
			<-call.Context.Done()
			return fakemodel.Reply{Drop: true}
		case len(call.Results()) > 0:
			return fakemodel.Say("I will see to topicSalary.")
		case strings.Contains(mail, "topicBonus") || strings.Contains(mail, "topicLunch"):
			return nameTheTopic(call)
		}
		return useTool("schedule", "prompt", "topicBonus", "at", "1s")
	})
	r.site.Configure(c.YAML(r.model) + c.VenueYAML("second", encrypted.Scene) + rig.GitHubYAML(hub.URL, "record: all"))

	// A request, its continuation by a reaction, and the reminder that this leaves.
	r.serve().Write(encrypted, "topicSalary")
	awaitCalls(t, r.model, 1)
	ending := r.exchange(encrypted, "!stop", "Planner: ")
	awaitOutbox(t, r.site, emptyOutbox)
	stopped.Store(true)
	c.Click(c.Ann.ID, ending, "Continue")
	c.AwaitPost("I will see to topicSalary.")
	c.AwaitPost("planner on topicBonus")
	for issue := 1; issue <= 3; issue++ {
		r.wantNotIn(fmt.Sprintf("%+v", hub.AwaitClosed(issue)), "topicSalary", "topicBonus")
	}
	c.Write(c.Channel, "topicLunch")
	r.wantIn(fmt.Sprintf("%+v", hub.AwaitClosed(4)), "topicLunch")
}

func TestMatrixABinaryWithoutEncryptionSaysSoAndPostsNoPlainText(t *testing.T) {
	t.Parallel()
	c := rig.NewCommunity(t, rig.MatrixPersonas)
	encrypted := adapters.Location{Scene: c.Matrix.AddRoom(dendrite.Room{Name: "secret", Encrypted: true})}
	finish := make(chan struct{})
	r := newChatRoom(t, c, func(call fakemodel.Call) fakemodel.Reply { return heldHalfway(call, nameTheTopic(call).Text, finish) }).withVenue(encrypted.Scene)

	// A binary with encryption leaves work, whose answer is then due in the encrypted room.
	r.serve().Write(encrypted, "topicSecret")
	r.awaitStored("topicSecret")
	r.gateway.Kill()
	close(finish)

	r.site.Program = rig.BinaryWithoutTags(t)
	wantRun(t, r.site.Run("doctor"), 1, "FAIL  room "+string(encrypted.Scene)+": it is encrypted", "built without encryption", "-tags goolm")
	r.serve().wantIn(r.gateway.Log(), "built without encryption", "-tags goolm", "neither reads nor posts")
	awaitOutbox(t, r.site, "given", "built without encryption")
	c.Write(encrypted, "topicUnread")
	r.exchange(c.Channel, "topicPlain", "Planner: planner on topicPlain")
	r.gateway.Stop()
	if posts := c.Matrix.Stored(encrypted.Scene); len(posts) > 0 || len(c.Posts()) != 1 {
		t.Errorf("the encrypted room has %+v, and the posts are %+v", posts, c.Posts())
	}
}

func TestMatrixAnAnswerIsEncryptedIfItsRoomHasBecomeSo(t *testing.T) {
	t.Parallel()
	dendrite.NeedsEncryption(t)
	c := rig.NewCommunity(t, rig.MatrixPersonas)
	finish := make(chan struct{})
	r := newChatRoom(t, c, func(call fakemodel.Call) fakemodel.Reply { return heldHalfway(call, nameTheTopic(call).Text, finish) }).serve()
	c.Write(c.Channel, "topicPlain")
	r.awaitStored("topicPlain")
	c.Matrix.Encrypt(c.Channel.Scene)
	close(finish)
	r.expect(c.Channel, "Planner: planner on topicPlain")
	r.exchange(c.Channel, "topicSecret", "Planner: planner on topicSecret")
	r.finish(2)
}
