package discord_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

// receive returns a message as it came live, and checks that history gives the same.
func (r *fixture) receive(listener *chattest.Recorder, id adapters.MessageID) adapters.Message {
	r.Helper()
	live := listener.Hear(id)
	read := r.missed(live.Location, "0")
	equal(r, "from history", read[len(read)-1], live)
	return live
}

func TestMarkupReadsAsPeopleSeeIt(t *testing.T) {
	r := newFixture(t)
	bob, builder := r.AddPerson("Bob"), r.AddBot("builder")
	r.SetNickname(bob.ID, "Bobby é")
	thread := r.StartThread(r.room.Scene, r.say("a topic"))
	listener := r.listen()
	code := "`" + r.Mention(r.bot.ID) + "` ```\n<#1>\n```"
	for _, c := range []struct {
		typed, seen string
		mentions    []adapters.Mention
	}{
		{r.MentionRole(r.ManagedRole(r.bot)) + " hi", "@planner hi", []adapters.Mention{{User: r.bot.ID, End: 8}}},
		{r.MentionRole(r.ManagedRole(builder)), "@builder", []adapters.Mention{{User: builder.ID, End: 8}}},
		{r.MentionRole(r.AddRole("planner")), "@planner", []adapters.Mention{{End: 8}}},
		{"to <@!" + string(bob.ID) + ">", "to @Bobby é", []adapters.Mention{{User: bob.ID, Start: 3, End: 12}}},
		{"<@7><@&7>", "@unknown-user@unknown-role", []adapters.Mention{{User: "7", End: 13}, {Start: 13, End: 26}}},
		{fmt.Sprintf("<#%s> <#%s> <#7>", r.room.Scene, thread.Thread), "#general #thread #unknown", nil},
		{"<:tada:12> <a:abc:34> </deploy now:56> <t:1700000000:R>", ":tada: :abc: /deploy now 2023-11-14 22:13 UTC", nil},
		{code, code, nil},
		{"a < b <@> <#x> `", "a < b <@> <#x> `", nil},
	} {
		m := r.receive(listener, r.say(c.typed))
		equal(r, "text", m.Text, c.seen)
		equal(r, "mentions in "+c.seen, m.Mentions, c.mentions)
	}

	equal(r, "a new role", r.receive(listener, r.say(r.MentionRole(r.AddRole("ops")))).Text, "@ops")
	equal(r, "a new channel", r.receive(listener, r.say("<#"+string(r.AddChannel("news"))+">")).Text, "#news")
}

func TestAuthorsHaveTheirNicknameAndRoles(t *testing.T) {
	r := newFixture(t)
	listener := r.listen()
	r.SetNickname(r.alice.ID, "Ali")
	var roles []string
	for _, name := range []string{"guests", "admins"} {
		roles = append(roles, r.AddRole(name, r.alice.ID))
		equal(r, "author", r.receive(listener, r.say("hello")).Author, adapters.Person{ID: r.alice.ID, Name: "Ali", Roles: roles})
	}
}

func TestSomeoneWhoLeftHasNoRoles(t *testing.T) {
	r := newFixture(t)
	r.AddRole("admins", r.alice.ID)
	r.say("goodbye")
	r.Leave(r.alice.ID)
	equal(r, "author", r.missed(r.room, "0")[0].Author, r.alice)
}

func TestAPingingReplyMentionsNobody(t *testing.T) {
	r := newFixture(t)
	reply := r.message("thanks")
	reply.ReplyTo = r.post(r.part("done", adapters.Persona{})).ID
	m := r.receive(r.listen(), r.Say(reply))
	equal(r, "reply to", m.ReplyTo, reply.ReplyTo)
	equal(r, "mentions", m.Mentions, nil)
}

func TestAForwardIsQuotedWithoutItsMentions(t *testing.T) {
	r := newFixture(t)
	original := r.message(r.Mention(r.bot.ID) + " deploy\nnow")
	original.Files = []adapters.Upload{{Name: "plan.txt", Data: []byte("plan")}}
	id := r.Say(original)
	m := r.listen().Hear(r.Forward(r.message(""), r.room.Scene, id))
	equal(r, "text", m.Text, "> @planner deploy\n> now")
	equal(r, "mentions", m.Mentions, nil)
	equal(r, "reply to", m.ReplyTo, "")
	equal(r, "files", len(m.Files), 1)
}

func TestAForumPostIsAThreadOfTheForum(t *testing.T) {
	r := newFixture(t)
	r.room.Scene = r.AddForum("help")
	listener := r.listen()
	post := r.StartForumPost("a question", r.message("how?"))
	equal(r, "thread", r.receive(listener, adapters.MessageID(post.Thread)).Location, post)
	equal(r, "the forum's own messages", r.missed(r.room, "0"), nil)
	r.wantPermanent(r.try(r.part("like so", persona)), "inside its posts")

	r.room = post
	for _, as := range []adapters.Persona{{}, persona} {
		equal(r, "the answer's thread", r.post(r.part("like so", as)).Location, post)
	}
}

func TestOnlyNewUserMessagesAreDelivered(t *testing.T) {
	r := newFixture(t)
	listener := r.listen()
	first := r.say("first")
	listener.Hear(first)
	r.Edit(r.room.Scene, first, "edited")
	r.StartThread(r.room.Scene, first)
	r.SayNotice(r.message("joined"))
	r.SayByWebhook("Alice", r.message(r.Mention(r.bot.ID)))
	r.Say(chattest.Input{From: r.AddBot("other").ID, Location: r.room, Text: r.Mention(r.bot.ID), ReplyTo: first})
	novel := r.SayWithUnknownComponent(r.message("still here"))

	want := []adapters.MessageID{first, novel}
	equal(r, "live", ids(listener.Until(novel)), want)
	equal(r, "from history", ids(r.missed(r.room, "0")), want)
	equal(r, "text", r.receive(listener, novel).Text, "still here")
}

func TestEveryBotReceivesTheSameMessage(t *testing.T) {
	r := newFixture(t)
	ours, theirs := r.listen(), chattest.Listen(t, newChat(t, r.Server, r.AddBot("builder")), nil)
	id := r.say(r.MentionRole(r.ManagedRole(r.bot)) + " hello")
	equal(r, "message", theirs.Hear(id), ours.Hear(id))
}

func TestAnExpiredLinkIsSignedAgain(t *testing.T) {
	r := newFixture(t)
	message := r.message("")
	message.Files = []adapters.Upload{{Name: "a b.txt", Data: []byte("notes")}}
	m := r.listen().Hear(r.Say(message))
	r.ExpireLinks()
	data, err := m.Files[0].Fetch(r.ctx, 5)
	r.must(err)
	equal(r, "data", string(data), "notes")
}

func TestCatchingUpGetsThroughATightRateLimit(t *testing.T) {
	r := newFixture(t)
	for range 150 {
		r.say("hello")
	}
	r.Throttle(1, 100*time.Millisecond)
	equal(r, "messages", len(r.missed(r.room, "0")), 150)
}

func TestAPurgeDeletesEachMessage(t *testing.T) {
	r := newFixture(t)
	first, second := r.say("one"), r.say("two")
	listener := r.listen()
	r.Purge(r.room, first, second)
	listener.Hear(r.say("the end"))
	equal(r, "updates", fmt.Sprint(listener.Updates()), fmt.Sprint([]chattest.Update{
		{Kind: adapters.Deleted, Message: adapters.Message{ID: first, Location: r.room}},
		{Kind: adapters.Deleted, Message: adapters.Message{ID: second, Location: r.room}},
	}))
}
