package e2e

import (
	"testing"

	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestSandboxAddresses(t *testing.T) {
	t.Parallel()
	l := openLobby(t)
	ann := l.as("ann")
	l.expect("!why at first", ann.notice("!why"), "no message from you")

	ann.reaches("@builder a page", "address", "builder")
	ann.reaches("a page, please, @REVIEWER", "address", "reviewer")
	ann.reaches("Builder: a page", "address", "builder")
	ann.reaches("pm, a page", "address", "planner")
	ann.reaches("@reviewer-bot a page", "address", "reviewer")
	ann.reaches("@builder @reviewer a page for @planner", "address", "builder", "reviewer")
	ann.reaches("a page by @reviewer and @builder", "address", "reviewer")
	for _, text := range []string{
		"see `@builder`", "```\n@builder\n```", "> @builder said\nso?",
		"see https://example.test/@builder", "write to ann@builder.test", "!frobnicate",
	} {
		ann.reaches(text, "entry", "planner")
	}

	post := l.lastPostOf(ann.request("@builder a page").ID)
	ann.replyingTo(post.ID).reaches("and another", "reply", "builder")
	l.as("bob").replyingTo(post.ID).reaches("@reviewer is this right?", "address", "reviewer")
	ann.replyingTo(l.as("bob").send("!help").ID).reaches("a reply to a person", "for_people")
	ann.reaches("@builders a page", "for_people")
	ann.replyingTo("no-such-post").reaches("a reply to nothing", "entry", "planner")
	ann.in(post.ID).reaches("under the post", "thread_root", "builder")
}

func TestTriggersPassOverAMemberThatTakesNoHumans(t *testing.T) {
	t.Parallel()
	l := planLobby(t, nil, "unaddressed: triggers")
	l.site.Agent("builder", `{"trigger_rules": {"keywords": ["build", "page"]}, "collaboration": {"accepts_from": ["planner"]}}`)
	l.site.Agent("reviewer", `{"trigger_rules": {"keywords": ["page"]}}`)
	ann := l.serve().as("ann")
	ann.reaches("build the page", "trigger", "reviewer")
	ann.reaches("build it", "no_trigger")
}

func TestSandboxTriggers(t *testing.T) {
	t.Parallel()
	l := planLobby(t, nil, "unaddressed: triggers")
	l.site.Agent("builder", `{"trigger_rules": {"keywords": ["build", "page"], "file_patterns": ["*.go"]}}`)
	l.site.Agent("reviewer", `{"trigger_rules": {"keywords": ["review", "page", "risk"]}}`)
	ann := l.serve().as("ann")

	ann.reaches("Build the page", "trigger", "builder")
	ann.reaches("review the page", "trigger", "reviewer")
	ann.reaches("what is in main.go?", "trigger", "builder")
	ann.reaches("lunch?", "no_trigger")
	l.equal("model calls", l.model.Count(), 3)
}

func TestRegressionThanksInAThreadGoesToTheMemberLastAddressed(t *testing.T) {
	t.Parallel()
	l := openLobby(t, "unaddressed: ignore")
	ann := l.as("ann").in("t")
	ann.reaches("@planner ask reviewer is it sound?", "address", "planner")
	ann.reaches("@builder a page", "address", "builder")
	ann.reaches("thanks", "last_addressed", "builder")

	ann.reaches("@bob what do you think?", "unaddressed")
	l.as("bob").in("t").reaches("thanks", "unaddressed")
	ann.in("other").reaches("thanks", "unaddressed")
	ann.in("").reaches("@builder a page", "address", "builder")
	ann.in("").reaches("thanks", "unaddressed")
}

func TestRegressionAPostThatNamesAMemberStartsNoTurn(t *testing.T) {
	t.Parallel()
	l := openLobby(t)
	e := l.as("ann").request("@planner pass this to @builder")
	l.expect("the room", l.script(e.ID), "planner-bot: planner heard: @planner pass this to @builder")
	var list struct{ Engagements []rig.Engagement }
	l.Get("/api/engagements", &list)
	l.Stop()
	l.equal("engagements", len(list.Engagements), 1)
	l.equal("model calls", l.model.Count(), 1)
}

func TestAMemberThatTakesNoHumans(t *testing.T) {
	t.Parallel()
	l := planLobby(t, nil)
	l.site.Agent("reviewer", `{"collaboration": {"accepts_from": ["planner"]}}`)
	ann := l.serve().as("ann").in("t")

	l.equal("the reply", ann.notice("@reviewer hello"), "reviewer takes work only from other agents. Ask planner instead.")
	l.expect("!why", ann.notice("!why"), "Nobody took", "takes work only from other agents")
	ann.reaches("hello, then", "entry", "planner")
	ann.reaches("@reviewer @builder hello", "address", "builder")
	ann.reaches("thanks", "last_addressed", "builder")
	l.expect("through the planner", l.script(ann.request("@pm ask reviewer hello").ID), "reviewer heard: hello")
}

func TestWhyNamesJoinedAndNewReceivers(t *testing.T) {
	t.Parallel()
	l := openLobby(t)
	ann := l.as("ann")
	ann.start("hold")
	l.equal("engagements", len(ann.send("@planner @builder go").Engagements), 2)
	l.expect("!why", ann.notice("!why"), "went to planner and builder")
}

func TestSandboxAccessLists(t *testing.T) {
	t.Parallel()
	l := openLobby(t, "access: {allow: [ann, bob, eve], deny: [eve], admins: [root]}")
	for _, outsider := range []string{"eve", "stranger"} {
		l.equal("the reply to "+outsider, l.as(outsider).notice("@planner words of "+outsider), "")
		l.equal("the reply to a command of "+outsider, l.as(outsider).notice("!help"), "")
	}
	l.as("bob").request("words of bob")
	l.as("root").request("words of root")
	l.as("ann").request("what was said?")
	l.expect("the prompt", l.lastPrompt(), "bob (person): words of bob", "words of root", "not: eve", "not: stranger")
	l.equal("model calls", l.model.Count(), 3)

	l.Stop()
	l.site.Configure(rig.SandboxYAML(l.model, "access: {deny: [root]}"))
	l.serve().as("ann").request("and now?")
	l.expect("the prompt once root is denied", l.lastPrompt(), "words of bob", "not: root (person)", "not: stranger")
}

func TestSandboxPrivateScenes(t *testing.T) {
	t.Parallel()
	l := planLobby(t, nil).reconfigure("sceneId: room}", `sceneType: private, sceneId: "*"}`).serve()
	ann, bob := l.as("ann"), l.as("bob")

	e := ann.request("ask builder a secret")
	l.equal("posts, as the scene is backstage", len(l.postsOf(e.ID)), 1)
	ann.reaches("@reviewer a page", "address", "reviewer")
	ann.reaches("thanks", "last_addressed", "reviewer")
	l.expect("ann's prompt", l.lastPrompt(), "a secret")
	bob.reaches("hello", "entry", "planner")
	l.expect("bob's prompt", l.lastPrompt(), "not: a secret", "not: <history")

	frozen := ann.request("@builder escalate Which colour?")
	l.expect("bob's !status", bob.notice("!status"), "Nothing is going on")
	ann.reaches("@reviewer meanwhile", "address", "reviewer")
	ann.reaches("blue", "frozen", "builder")
	l.equal("the outcome", l.Engagement(frozen.ID).Outcome, "Success")
}

func TestAVenueBoundToAThreadWinsOverItsChannels(t *testing.T) {
	t.Parallel()
	l := planLobby(t, nil)
	l.site.Configure(rig.SandboxYAML(l.model) +
		"    - {id: side, conversation: {platform: sandbox, sceneId: room, threadId: t}, members: [{agent: reviewer}]}\n")
	ann := l.serve().as("ann")
	l.equal("in the thread", ann.in("t").request("hello").Venue, "side")
	l.equal("in another", ann.in("u").request("hello").Venue, "room")
	l.AwaitIdle(l.Send("side", rig.Input{User: "ann", Text: "again"}).Engagements[0])
	for _, post := range l.Posts("side", 2) {
		l.equal("the post's place", post.Agent+" in "+post.ThreadID, "reviewer in t")
	}
}

func TestSandboxReplyInThread(t *testing.T) {
	t.Parallel()
	l := openLobby(t, "replyIn: thread", "unaddressed: ignore")
	ann := l.as("ann")
	ann.notice("earlier chatter")

	request := rig.Input{User: "ann", ID: "r1", Text: "@builder escalate Which colour?"}
	id := l.Send(rig.Room, request).Engagements[0]
	l.AwaitIdle(id)
	l.equal("a repeat's engagement", l.Send(rig.Room, request).Engagements[0], id)
	l.expect("the first prompt", l.lastPrompt(), "earlier chatter")
	if second := ann.request("@builder something else"); second.ID == id || l.lastPostOf(second.ID).ThreadID == "r1" {
		t.Error("a second request at the top level went to the first one's thread")
	}

	ann.in("r1").reaches("blue", "frozen", "builder")
	for _, post := range l.postsOf(id) {
		l.equal("the thread of "+post.Text, post.ThreadID, "r1")
	}
	ann.in("r1").reaches("thanks", "last_addressed", "builder")
	l.expect("the thread's prompt", l.lastPrompt(), "ann (person): "+request.Text, "earlier chatter", "not: something else")
}
