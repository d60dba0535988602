package slack

import (
	"errors"
	"fmt"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakeslack"
)

func TestAckFollowsDeliver(t *testing.T) {
	withFixture(t, func(t *testing.T, w *fixture) {
		stored := make(chan error)
		chattest.Listen(t, w.chat, func(adapters.Message) error { return <-stored })
		w.say("hello")
		time.Sleep(2 * readTimeout) // Pings are answered meanwhile.
		equal(t, w.Unacked(w.bot), 1)
		stored <- nil
		synctest.Wait()
		equal(t, w.Unacked(w.bot), 0)
		equal(t, w.Connected(w.bot), true)
	})
}

func TestARetryMayBeTheOnlyDelivery(t *testing.T) {
	withFixture(t, func(t *testing.T, w *fixture) {
		listener := chattest.Listen(t, w.chat, func(adapters.Message) error { return errors.New("the disk is full") })
		id := w.say("hello")
		contains(t, listener.Wait(), "the disk is full")
		equal(t, w.Unacked(w.bot), 1)
		equal(t, w.listen().Hear(id).Text, "hello")
		synctest.Wait()
		equal(t, w.Unacked(w.bot), 0)
	})
}

func TestWhatIsIgnoredIsAcknowledged(t *testing.T) {
	withFixture(t, func(t *testing.T, w *fixture) {
		old := w.say("before we came")
		listener := w.listen()
		w.Touch(w.room.Scene, old)
		w.Edit(w.room.Scene, old, w.Mention(w.bot.ID)+" now for you")
		w.Delete(w.room.Scene, old)
		w.Join(w.alice.ID, w.room.Scene)
		w.Webhook(w.room.Scene, w.Mention(w.bot.ID)+" the build failed", "")
		w.Say(chattest.Input{From: slackbot, Location: w.room, Text: "a reminder"})
		for _, event := range []string{`{"type":"not_invented_yet"}`, `{"type":"user_change","user":{"id":"U1"}}`, `{"type":"message"}`, `null`, `7`} {
			w.SendEvent(w.bot, event)
		}
		for _, kind := range []string{"interactive", "slash_commands", "not_invented_yet", "events_api"} {
			w.SendEnvelope(w.bot, kind, `"nonsense"`)
		}
		for _, frame := range []string{"", "{", "[]", `{"type":7}`} {
			w.SendFrame(w.bot, frame)
		}
		equal(t, w.delivered(listener), nil)
		synctest.Wait()
		equal(t, w.Unacked(w.bot), 0)
	})
}

func TestAFieldOfTheWrongTypeLosesNoMessage(t *testing.T) {
	withFixture(t, func(t *testing.T, w *fixture) {
		listener := w.listen()
		w.SendEvent(w.bot, `{"type":"message","files":7,"metadata":[],"channel":"C1","user":"U1","ts":"1712345678.000200","text":"hello"}`)
		equal(t, listener.Hear("1712345678.000200").Text, "hello")
	})
}

func TestMessageAndAppMentionAreOneMessage(t *testing.T) {
	withFixture(t, func(t *testing.T, w *fixture) {
		thread := w.StartThread(w.room.Scene, w.say("a topic"))
		for _, mentionFirst := range []bool{false, true} {
			w.MentionFirst(mentionFirst)
			listener := w.listen()
			w.Say(chattest.Input{From: w.alice.ID, Location: thread, Text: w.Mention(w.bot.ID) + " hello"})
			delivered := w.delivered(listener)
			if len(delivered) != 2 {
				t.Fatalf("got %d copies, want 2", len(delivered))
			}
			equal(t, delivered[0], delivered[1])
			_ = listener.Stop()
			synctest.Wait()
		}
	})
}

func TestSubtypesThatPeopleWrite(t *testing.T) {
	withFixture(t, func(t *testing.T, w *fixture) {
		root := w.say("a topic")
		thread := w.StartThread(w.room.Scene, root)
		listener := w.listen()
		me := w.SayAs("me_message", chattest.Input{From: w.alice.ID, Location: w.room, Text: "waves"})
		equal(t, listener.Hear(me).Text, "waves")
		loud := w.SayAs("thread_broadcast", chattest.Input{From: w.alice.ID, Location: thread, Text: "for all"})
		equal(t, listener.Hear(loud).Location, thread)
		w.Repeat(w.room.Scene, root) // Now with a thread_ts of its own.
		equal(t, listener.Hear(root).Location, w.room)

		for in, want := range map[adapters.Location]adapters.MessageID{w.room: me, thread: loud} {
			b, err := w.chat.Missed(t.Context(), adapters.Gap{Location: in, After: root, Limit: 10})
			must(t, err)
			wanted := adapters.Backlog{Messages: []adapters.Message{listener.Hear(want)}, Latest: want}
			if in == w.room {
				wanted.Threads = []adapters.ThreadID{thread.Thread}
			}
			equal(t, b, wanted)
		}
	})
}

func TestAReadTimeoutEndsTheConnection(t *testing.T) {
	withFixture(t, func(t *testing.T, w *fixture) {
		listener := w.listen()
		time.Sleep(2 * readTimeout)
		listener.Hear(w.say("pings kept it alive"))
		w.Silence(w.bot)
		start := time.Now()
		equal(t, errorKind(listener.Wait()), "transient")
		equal(t, time.Since(start), readTimeout)
	})
}

func TestARefreshLosesNothing(t *testing.T) {
	for _, reason := range []string{"warning", "refresh_requested"} {
		withFixture(t, func(t *testing.T, w *fixture) {
			listener := w.listen()
			w.fail(connectionsOpen, fakeslack.Failure{Failure: chattest.Failure{Delay: time.Second}})
			disconnect := w.SendDisconnect(w.bot, reason)
			synctest.Wait()
			listener.Hear(w.say("while it dials"))
			synctest.Wait()
			equal(t, w.Connections(w.bot), 2)
			listener.Hear(w.say("on one socket"))
			listener.Hear(w.say("on the other"))
			synctest.Wait()
			equal(t, w.Unacked(w.bot), 0)
			disconnect()
			synctest.Wait()
			listener.Hear(w.say("afterwards"))
			equal(t, listener.Connections(), 2)
		})
	}
}

func TestAReplacedSocketIsClosed(t *testing.T) {
	withFixture(t, func(t *testing.T, w *fixture) {
		listener := w.listen()
		w.SendDisconnect(w.bot, "warning")
		time.Sleep(socketOverlap + time.Second)
		equal(t, w.Connections(w.bot), 1)
		w.SendDisconnect(w.bot, "warning")
		equal(t, errorKind(listener.Wait()), "transient") // A second refresh so soon is left to the caller's backoff.
	})
}

func TestDisconnectFrames(t *testing.T) {
	for reason, want := range map[string]string{"link_disabled": "permanent", "too_many_websockets": "transient"} {
		withFixture(t, func(t *testing.T, w *fixture) {
			listener := w.listen()
			w.SendDisconnect(w.bot, reason)
			equal(t, errorKind(listener.Wait()), want)
		})
	}
}

func TestFailuresToConnect(t *testing.T) {
	failing := func(method string, f fakeslack.Failure) func(*fixture) { return func(w *fixture) { w.fail(method, f) } }
	with := func(change func(*fixture, *chattest.Bot)) func(*fixture) {
		return func(w *fixture) {
			bot := w.bot
			change(w, &bot)
			w.restartAs(bot)
		}
	}
	for name, tc := range map[string]struct {
		arrange         func(*fixture)
		errorKind, says string
	}{
		"wrong token":      {with(func(_ *fixture, b *chattest.Bot) { b.Token += "x" }), "permanent", "Bot User OAuth Token"},
		"wrong app token":  {with(func(_ *fixture, b *chattest.Bot) { b.AppToken += "x" }), "permanent", "connections:write"},
		"tokens of two":    {with(func(w *fixture, b *chattest.Bot) { b.AppToken = w.AddBot("other").AppToken }), "permanent", "same app"},
		"deaf":             {with(func(w *fixture, b *chattest.Bot) { *b = w.AddApp("deaf", "chat:write") }), "permanent", "channels:history"},
		"mute":             {with(func(w *fixture, b *chattest.Bot) { *b = w.AddApp("mute", "im:history") }), "permanent", "chat:write"},
		"a person's token": {failing(authTest, fakeslack.Failure{Status: 200, Body: `{"ok":true,"user_id":"U1"}`}), "permanent", "a person's"},
		"wrong address":    {failing(authTest, fakeslack.Failure{Status: 404}), "permanent", "apiUrl"},
		"not Slack":        {failing(authTest, fakeslack.Failure{Status: 200, Body: "{}"}), "transient", "not Slack's"},
		"a new code":       {failing(connectionsOpen, fakeslack.Failure{Code: "not_invented_yet"}), "transient", "not_invented_yet"},
		"an outage":        {failing(connectionsOpen, outage), "transient", "503"},
		"no answer":        {failing(connectionsOpen, hang), "transient", "deadline"},
		"too often":        {failing(connectionsOpen, rateLimited), "wait 3s", ""},
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(t *testing.T, w *fixture) {
				tc.arrange(w)
				listener := w.listen()
				err := listener.Wait()
				equal(t, errorKind(err), tc.errorKind)
				contains(t, err, tc.says)
				noTokens(t, w.bot, fmt.Sprint(err))
				equal(t, listener.Connections(), 0)
			})
		})
	}
}

func TestWarnsOfAnotherProgramAndOfMissingScopes(t *testing.T) {
	withFixture(t, func(t *testing.T, w *fixture) {
		w.listen()
		equal(t, w.log.String(), "")
		w.listen()
		contains(t, w.log.String(), "other connections")
		w.restartAs(w.AddApp("bare", "chat:write", "channels:history"))
		w.listen()
		contains(t, w.log.String(), "files:write")
	})
}

// BenchmarkIdle reports what a connected bot holds, the fake's end of its connections included.
func BenchmarkIdle(b *testing.B) {
	held := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc + m.StackInuse)
	}
	s := fakeslack.New(b)
	before := held()
	for b.Loop() {
		bot := s.AddBot("idle")
		chat, err := New(Options{Token: bot.Token, AppToken: bot.AppToken, APIURL: s.APIURL()})
		if err != nil || chattest.Listen(b, chat, nil).Connections() == 0 {
			b.Fatal("no connection", err)
		}
	}
	b.ReportMetric((held()-before)/1024/float64(b.N), "KiB/bot")
}
