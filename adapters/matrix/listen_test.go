package matrix

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/dendrite"
)

var approval = []adapters.Button{{Label: "Approve", Value: "yes", Style: adapters.Primary}, {Label: "Deny", Value: "no", Style: adapters.Danger}}

func TestThePositionPassesOnlyWhatIsStored(t *testing.T) {
	w := newWorld(t)
	scene := w.AddChannel("general")
	w.serve(scene)
	w.say(scene, "before the first start")
	w.neverStored = "two"
	stop := w.listen(w.adapter())
	w.say(scene, "one")
	w.await("a second position", func() bool { return len(w.saves) > 1 })
	w.say(scene, "two")
	w.hear("two")
	last := w.say(scene, "three")
	equal(t, w.hear("three"), []string{"one", "two", "three"})
	must(t, w.Await(w.ctx, func() bool { return w.Passed(w.bot, last) }))
	stop()

	w.listen(w.adapter())
	equal(t, w.hear("three"), []string{"two", "three"})
}

func TestAllThatHappenedWhileAwayComes(t *testing.T) {
	w := newWorld(t)
	scene, c := w.AddChannel("general"), w.adapter()
	w.serve(scene)
	edited, deleted := w.say(scene, "helo"), w.say(scene, "oops")
	asked := w.send(c, scene, adapters.Part{Text: "Shall I?", Buttons: approval})
	w.say(w.AddChannel("elsewhere"), "the position is of no event in the room")
	w.listen(c)()

	w.Click(w.alice.ID, w.Posts()[0], "Approve")
	w.Edit(scene, edited, "hello")
	w.Delete(scene, deleted)
	w.React(w.alice.ID, scene, asked.ID, adapters.ThumbsUp, true)
	want := []string{"edited hello", "deleted", "reacted 👍"}
	for i := range pageSize + 5 { // More than one sync holds.
		want = append(want, fmt.Sprint("line ", i))
		w.say(scene, want[len(want)-1])
	}
	w.listen(w.adapter())
	w.hear("click yes")
	equal(t, slices.DeleteFunc(w.hear(want[len(want)-1]), func(line string) bool { return line == "click yes" }), want)

	w.React(w.alice.ID, scene, asked.ID, adapters.ThumbsUp, false)
	w.hear("unreacted 👍")
}

func TestOnlyVenuesAndWantedDirectChatsAreJoined(t *testing.T) {
	w := newWorld(t)
	invited := dendrite.Room{Name: "a room", Invited: true}
	venue, later, other, joined := w.AddRoom(invited), w.AddRoom(invited), w.AddRoom(invited), w.AddChannel("no venue")
	strangers := w.AddDirectChat(w.AddPerson("Mallory").ID, w.bot, invited)
	w.say(venue, "before the bot came")
	w.serve(w.Alias(venue))
	w.listen(w.adapter())

	direct := w.AddDirectChat(w.alice.ID, w.bot, invited)
	equal(t, w.message(w.say(direct, "between us")).Private, true)
	w.say(joined, "not for the bot")
	equal(t, w.message(w.say(venue, "hello")).Location.Scene, w.Alias(venue))
	equal(t, slices.Compact(w.hear("hello")), []string{"between us", "hello"})

	w.update(func() { w.heard = nil })
	w.serve(w.Alias(venue), later)
	w.hear("connected")
	w.message(w.say(later, "after a reload"))
	equal(t, []string{w.Membership(w.bot, other), w.Membership(w.bot, strangers)}, []string{"invite", "invite"})
}

func TestWhatWasWrittenWithAnInvitationIsDelivered(t *testing.T) {
	w := newWorld(t)
	w.say(w.AddDirectChat(w.alice.ID, w.bot, dendrite.Room{Invited: true}), "are you there?")
	w.listen(w.adapter())
	w.hear("are you there?")
}

func TestOthersCannotEditAMessageOrGiveAPostButtons(t *testing.T) {
	w := newWorld(t)
	scene, c := w.AddChannel("general"), w.adapter()
	forger := connect(t, w.Server, w.AddBot("forger")).(*chat)
	said, posted := w.say(scene, "mine"), w.send(c, scene, adapters.Part{Text: "Shall I?", Buttons: approval})
	w.serve(scene)
	asked := w.Posts()[0]
	w.listen(c)

	r, err := forger.roomOf(w.ctx, scene)
	must(t, err)
	for _, target := range []adapters.MessageID{said, posted.ID, "$unknown", "../nothing"} {
		forged := compose(r, adapters.Part{Text: "forged", Buttons: []adapters.Button{{Label: "Deny", Value: "forged", Style: adapters.Danger}}})
		edit := map[string]any{"msgtype": "m.text", "body": "* forged", "m.new_content": forged, "m.relates_to": (&event.RelatesTo{}).SetReplace(id.EventID(target))}
		_, err = forger.client.SendMessageEvent(w.ctx, r.id, event.EventMessage, edit)
		must(t, err)
	}
	w.Click(w.alice.ID, asked, "Deny")
	w.hear("click no")
	w.say(scene, "the end")
	equal(t, w.hear("the end"), []string{"click no", "the end"})
	m, _, err := c.FetchMessage(w.ctx, posted.Location, said)
	must(t, err)
	equal(t, m.Text, "mine")
}

func TestHistoryIsAsLastEdited(t *testing.T) {
	w := newWorld(t)
	scene, c := w.AddChannel("general"), w.adapter()
	root := w.say(scene, "a topic")
	for _, in := range []adapters.Location{{Scene: scene}, w.StartThread(scene, root)} {
		say := func(text string) adapters.MessageID {
			return w.Say(chattest.Input{From: w.alice.ID, Location: in, Text: text})
		}
		edited, last := say("helo"), say("last")
		w.Edit(scene, edited, "hallo")
		w.Edit(scene, edited, "hello")
		before, _, err := c.FetchBefore(w.ctx, in, last, 1)
		must(t, err)
		missed, err := c.Missed(w.ctx, adapters.Gap{Location: in, After: root, Limit: 10})
		must(t, err)
		equal(t, []string{before[0].Text, missed.Messages[0].Text}, []string{"hello", "hello"})
	}
}

func TestAMessageFarBackHasItsPredecessors(t *testing.T) {
	w := newWorld(t)
	scene := w.AddChannel("general")
	var said []adapters.MessageID
	for i := range nearby + 5 {
		said = append(said, w.say(scene, fmt.Sprint(i)))
	}
	before, more, err := w.adapter().FetchBefore(w.ctx, adapters.Location{Scene: scene}, said[3], 10)
	must(t, err)
	var texts []string
	for _, m := range before {
		texts = append(texts, m.Text)
	}
	equal(t, fmt.Sprint(texts, more), "[0 1 2] false")
}

func TestFilesOnAnOlderHomeserver(t *testing.T) {
	w := newWorld(t)
	in := adapters.Location{Scene: w.AddChannel("general")}
	c := w.through(w.bot, func(rw http.ResponseWriter, r *http.Request) bool {
		switch {
		case strings.Contains(r.URL.Path, "/client/v1/media/"):
			http.Error(rw, `{"errcode":"M_UNRECOGNIZED"}`, http.StatusNotFound)
		case strings.HasSuffix(r.URL.Path, "/upload"):
			http.Error(rw, "too large", http.StatusRequestEntityTooLarge)
		default:
			return false
		}
		return true
	})
	notes := []adapters.Upload{{Name: "notes.txt", MediaType: "text/plain", Data: []byte("first line")}}
	w.send(c, in.Scene, adapters.Part{Text: "here", Uploads: notes})
	equal(t, w.Posts()[1].Text, "Could not attach: notes.txt")

	m, _, err := c.FetchMessage(w.ctx, in, w.Say(chattest.Input{From: w.alice.ID, Location: in, Files: notes}))
	must(t, err)
	data, err := m.Files[0].Fetch(w.ctx, 100)
	must(t, err)
	equal(t, string(data), "first line")
}

func TestDoctor(t *testing.T) {
	w := newWorld(t)
	good, muted := w.AddChannel("general"), w.AddChannel("muted")
	invited, other := w.AddRoom(dendrite.Room{Name: "new", Invited: true}), w.AddRoom(dendrite.Room{Name: "other", Invited: true})
	w.Mute(w.bot, muted)
	w.say(good, "the homeserver has caught up")
	contains(t, w.diagnose(w.adapter(), w.Alias(good), muted, invited, "!", "#none:"+dendrite.ServerName),
		"token: signs in as "+string(w.bot.ID),
		fmt.Sprintf("room %s: the bot is in it, and may post", w.Alias(good)),
		fmt.Sprintf("room %s: WRONG: the bot may not post: give it the power level", muted),
		fmt.Sprintf("room %s: the bot is invited", invited),
		"room !: WRONG: the bot is neither in it nor invited: invite "+string(w.bot.ID),
		"WRONG: no room has the alias #none",
		`seen "other": an invitation from`, fmt.Sprintf("sceneId %q", other),
	)
	equal(t, w.Membership(w.bot, invited), "invite")
	w.Revoke(w.bot)
	contains(t, w.diagnose(w.adapter()), "token: WRONG", fixToken)
}
