package slack

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakeslack"
)

func TestText(t *testing.T) {
	withFixture(t, func(t *testing.T, w *fixture) {
		alice, room := string(w.alice.ID), string(w.room.Scene)
		odd := w.AddPerson("R&amp;D <@U1>").ID
		for _, tc := range []struct{ markup, want, mentions string }{
			{"if a &lt; b &amp;&amp; b &gt; c", "if a < b && b > c", ""},
			{"&amp;lt; &amp;amp; &quot;", "&lt; &amp; &quot;", ""},
			{"&lt;@" + alice + "&gt;", "<@" + alice + ">", ""},
			{"&amp; <@" + alice + "|old.name>", "& @Alice", alice + "=@Alice"},
			{w.Mention(odd), "@R&amp;D <@U1>", string(odd) + "=@R&amp;D <@U1>"},
			{"<@U404><@U405|bob>", "@U404@bob", "U404=@U404 U405=@bob"},
			{"<#" + room + "> <#" + room + "|> <#C404|a&amp;b> <#C404>", "#general #general #a&b #C404", ""},
			{"<!here> <!channel|channel> <!subteam^S1|@ops> <!subteam^S2>", "@here @channel @ops @group", "=@here =@channel =@ops =@group"},
			{"<!date^1^{date}|1 Jan 1970>", "1 Jan 1970", ""},
			{"<https://a.test/?x=1&amp;y=2>", "https://a.test/?x=1&y=2", ""},
			{"<http://a.test|a.test> <mailto:a@b.test|a@b.test>", "a.test a@b.test", ""},
			{"<https://a.test/x|the plan>", "the plan (https://a.test/x)", ""},
			{"<> < <|> <@", "<> < <|> <@", ""},
		} {
			text, mentions := w.chat.readText(t.Context(), tc.markup)
			var spans []string
			for _, m := range mentions {
				spans = append(spans, string(m.User)+"="+text[m.Start:m.End])
			}
			equal(t, text, tc.want)
			equal(t, strings.Join(spans, " "), tc.mentions)
		}
	})
}

func TestAFailedLookUpLosesNoMessage(t *testing.T) {
	for _, failure := range []fakeslack.Failure{outage, hang, rateLimited, {Code: "missing_scope"}} {
		withFixture(t, func(t *testing.T, w *fixture) {
			listener := w.listen()
			w.fail("users.info", failure)
			start := time.Now()
			m := listener.Hear(w.say("<@U1> <@U2> <@U3>"))
			equal(t, m.Author.Name+": "+m.Text, string(w.alice.ID)+": @U1 @U2 @U3")
			equal(t, time.Since(start) <= lookUpTimeout, true)
			w.OnCall(nil)
			time.Sleep(failureTTL)
			equal(t, listener.Hear(w.say("again")).Author.Name, "Alice")
		})
	}
}

func TestNamesAreCachedUntilTheyExpire(t *testing.T) {
	withFixture(t, func(t *testing.T, w *fixture) {
		name := func() string { return w.chat.profiles.lookUp(t.Context(), string(w.alice.ID)).name }
		equal(t, name(), "Alice")
		w.Rename(w.alice.ID, "Alicia")
		equal(t, name(), "Alice")
		time.Sleep(nameTTL)
		equal(t, name(), "Alicia")
		time.Sleep(nameTTL)
		w.fail("users.info", outage)
		equal(t, name(), "Alicia")
	})
}

func TestTheNameCacheIsBounded(t *testing.T) {
	d := newNameCache(func(_ context.Context, id string) (nameEntry, error) { return nameEntry{name: id}, nil })
	for i := range 2 * nameCacheSize {
		equal(t, d.lookUp(t.Context(), fmt.Sprint(i)).name, fmt.Sprint(i))
	}
	equal(t, d.entries.Len(), nameCacheSize)
}

func TestFetch(t *testing.T) {
	withFixture(t, func(t *testing.T, w *fixture) {
		page := adapters.Upload{Name: "page.html", MediaType: "text/html", Data: []byte("<html>ours</html>")}
		attach := func() adapters.File {
			return w.listen().Hear(w.Say(chattest.Input{From: w.alice.ID, Location: w.room, Files: []adapters.Upload{page}})).Files[0]
		}
		f := attach()
		data, err := f.Fetch(t.Context(), 100)
		must(t, err)
		equal(t, data, page.Data)

		w.fail("download", fakeslack.Failure{Status: 200, Body: "<!DOCTYPE html><title>Sign in</title>"})
		_, err = f.Fetch(t.Context(), 100)
		contains(t, err, "sign-in page")

		w.fail("download", fakeslack.Failure{Status: 200, Body: strings.Repeat("x", 101)})
		_, err = f.Fetch(t.Context(), 100)
		contains(t, err, "larger than 100 bytes")

		w.OnCall(nil)
		w.restartAs(w.AddApp("blind", "chat:write", "channels:history"))
		_, err = attach().Fetch(t.Context(), 100)
		contains(t, err, "sign-in page")
	})
}

func TestFetchOfAFileThatTheEventOnlyPointsTo(t *testing.T) {
	withFixture(t, func(t *testing.T, w *fixture) {
		w.Say(chattest.Input{From: w.alice.ID, Location: w.room, Files: []adapters.Upload{notes}})
		var id string
		for m, err := range w.chat.history(t.Context(), w.room, zeroTimestamp) {
			must(t, err)
			id = m.Files[0].ID
		}
		data, err := w.chat.attachment(file{ID: id}).Fetch(t.Context(), 100)
		must(t, err)
		equal(t, data, notes.Data)

		_, err = w.chat.attachment(file{URL: "https://elsewhere.test/doc"}).Fetch(t.Context(), 100)
		contains(t, err, "refusing to send the token")
	})
}

func TestMissed(t *testing.T) {
	missed := func(w *fixture, in adapters.Location, after adapters.MessageID) (adapters.Backlog, error) {
		return w.chat.Missed(w.t.Context(), adapters.Gap{Location: in, After: after, Limit: 200})
	}
	t.Run("reads past blocks that are new", func(t *testing.T) {
		withFixture(t, func(t *testing.T, w *fixture) {
			after := w.say("known")
			w.Webhook(w.room.Scene, "look", `[{"type":"actions","elements":[{"type":"not_invented_yet"}]}]`)
			w.Edit(w.room.Scene, w.say("helo"), "hello")
			join := w.Join(w.alice.ID, w.room.Scene)
			b, err := missed(w, w.room, after)
			must(t, err)
			equal(t, len(b.Messages), 1)
			equal(t, b.Messages[0].Text, "hello")
			equal(t, b.Latest, join)
		})
	})
	t.Run("gives nothing if a later page fails", func(t *testing.T) {
		withFixture(t, func(t *testing.T, w *fixture) {
			after := w.say("known")
			for range 150 {
				w.say("more")
			}
			var pages atomic.Int32
			w.OnCall(func(c fakeslack.Call) fakeslack.Failure {
				if c.Method == "conversations.history" && pages.Add(1) > 1 {
					return rateLimited
				}
				return fakeslack.Failure{}
			})
			b, err := missed(w, w.room, after)
			equal(t, errorKind(err), "wait 3s")
			equal(t, b, adapters.Backlog{})
		})
	})
	t.Run("gives up under a flood of bots", func(t *testing.T) {
		withFixture(t, func(t *testing.T, w *fixture) {
			after := w.say("known")
			w.say("buried")
			var last adapters.MessageID
			for range maxScan {
				last = w.Webhook(w.room.Scene, "beep", "")
			}
			b, err := missed(w, w.room, after)
			must(t, err)
			equal(t, b.BotPosts[len(b.BotPosts)-1].ID, last)
			b.BotPosts = nil
			equal(t, b, adapters.Backlog{Incomplete: true, Latest: last})
		})
	})
	t.Run("finds a deleted thread empty", func(t *testing.T) {
		withFixture(t, func(t *testing.T, w *fixture) {
			root := w.say("a topic")
			w.Delete(w.room.Scene, root)
			b, err := missed(w, w.StartThread(w.room.Scene, root), root)
			must(t, err)
			equal(t, b, adapters.Backlog{Latest: root})
		})
	})
	t.Run("names the scope that it lacks", func(t *testing.T) {
		withFixture(t, func(t *testing.T, w *fixture) {
			w.restartAs(w.AddApp("public", "chat:write", "channels:history"))
			_, err := missed(w, adapters.Location{Scene: w.AddPrivateChannel("secret")}, "")
			equal(t, errorKind(err), "permanent")
			contains(t, err, "add the scope groups:history")
		})
	})
}

func TestSystemAccountsAreIgnored(t *testing.T) {
	withFixture(t, func(t *testing.T, w *fixture) {
		root := w.say("a topic")
		threads := []adapters.Location{w.room, w.StartThread(w.room.Scene, root)}
		listener := w.listen()
		for _, in := range threads {
			for _, from := range []adapters.UserID{fakeslack.Slackbot, fakeslack.System, w.AddWorkflow("Standup")} {
				w.Say(chattest.Input{From: from, Location: in, Text: w.Mention(w.bot.ID) + " was added to a group"})
			}
			backlog, err := w.chat.Missed(t.Context(), adapters.Gap{Location: in, After: root, Limit: 10})
			must(t, err)
			equal(t, backlog.Messages, nil)
		}
		equal(t, w.delivered(listener), nil)
	})
}
