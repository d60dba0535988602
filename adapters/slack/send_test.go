package slack

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakeslack"
)

func TestErrorClassification(t *testing.T) {
	for want, failures := range map[string][]fakeslack.Failure{
		"permanent": {{Code: "not_in_channel"}, {Code: "is_archived"}, {Code: "missing_scope"}, {Code: "token_revoked"}, {Code: "not_invented_yet"}},
		"transient": {
			{Code: "internal_error"},
			{Code: "fatal_error"},
			outage, hang, lostResponse,
			{Status: 502},
			{Status: 200, Body: "<html>"},
			{Status: 200, Body: "{}"},
		},
		"wait 3s": {rateLimited},
		"wait 1s": {{Status: 429}, {Code: "ratelimited"}},
	} {
		for _, failure := range failures {
			withFixture(t, func(t *testing.T, w *fixture) {
				w.fail("chat.postMessage", failure)
				_, sendErr := w.chat.Send(t.Context(), w.part("hello"))
				w.fail("conversations.history", failure)
				_, _, findErr := w.chat.Find(t.Context(), w.part("hello"), adapters.Attempt{})
				if errorKind(sendErr) != want || errorKind(findErr) != want {
					t.Errorf("%+v gave %v and %v, want %s", failure, sendErr, findErr, want)
				}
			})
		}
	}
}

func TestAnEchoedTokenIsHidden(t *testing.T) {
	withFixture(t, func(t *testing.T, w *fixture) {
		echo := w.bot.Token + w.bot.AppToken
		for _, failure := range []fakeslack.Failure{{Code: echo}, {Status: 200, Body: `{"errors":[{"got":"` + echo + `"}]}`}} {
			for _, method := range []string{authTest, connectionsOpen} {
				w.fail(method, failure)
				err := w.listen().Wait()
				contains(t, err, "[token][appToken]")
			}
			w.fail("files.getUploadURLExternal", failure)
			_, err := w.chat.Send(t.Context(), w.part("hello", notes))
			noTokens(t, w.bot, fmt.Sprint(err))
		}
	})
}

func TestCodeArrivesWholeAndInOrderUnderTheRateLimit(t *testing.T) {
	withFixture(t, func(t *testing.T, w *fixture) {
		w.LimitPosts()
		var code []string
		for i := range 300 {
			code = append(code, fmt.Sprintf("| if a < b && b > c { line(%d) } | <!channel> |", i))
		}
		waits := 0
		for _, text := range w.chat.Render("```go\n" + strings.Join(code, "\n") + "\n```") {
			part := w.part(text)
			if _, err := w.chat.Send(t.Context(), part); err != nil {
				equal(t, errorKind(err), "wait 1s")
				waits++
				time.Sleep(time.Second)
				w.send(part)
			}
		}
		equal(t, waits > 0, true)
		var shown []string
		for _, p := range w.Posts() {
			equal(t, p.Pings, nil)
			lines := strings.Split(entities.Replace(p.Text), "\n")
			equal(t, lines[0]+lines[len(lines)-1], "``````")
			shown = append(shown, lines[1:len(lines)-1]...)
		}
		equal(t, shown, code)
	})
}

func TestNothingUnfurls(t *testing.T) {
	withFixture(t, func(t *testing.T, w *fixture) {
		flags := make(chan string, 1)
		w.OnCall(func(c fakeslack.Call) fakeslack.Failure {
			if c.Method == "chat.postMessage" {
				flags <- c.Form.Get("unfurl_links") + " " + c.Form.Get("unfurl_media")
			}
			return fakeslack.Failure{}
		})
		w.send(w.part("<https://example.com>"))
		equal(t, <-flags, "false false")
	})
}

func TestAPersonaWithoutTheScopeBecomesANamePrefix(t *testing.T) {
	withFixture(t, func(t *testing.T, w *fixture) {
		w.restartAs(w.AddApp("plain", "chat:write"))
		part := w.part("> a quote")
		part.Persona.Name, part.Label, part.Ping = "R&D\n<team>", "Builder", w.alice.ID
		w.send(part)
		equal(t, w.shown(), []string{"*R&amp;D &lt;team&gt;:* *Builder:* " + w.Mention(w.alice.ID) + "\n> a quote"})
	})
}

func TestTheLongestPartIsOnePost(t *testing.T) {
	withFixture(t, func(t *testing.T, w *fixture) {
		w.restartAs(w.AddApp("plain", "chat:write"))
		long := strings.Repeat("n", 5000)
		part := w.part(w.chat.Render(long)[0], slices.Repeat([]adapters.Upload{{Name: long}}, 8)...)
		part.Persona.Name, part.Label, part.Ping = long, strings.Repeat("&", 5000), w.alice.ID
		w.send(part)
		equal(t, len(w.Posts()), 1)
	})
}

func TestARefusedThreadFallsBackToTheTopLevel(t *testing.T) {
	for name, arrange := range map[string]func(*fixture, adapters.MessageID){
		"the root is deleted": func(w *fixture, root adapters.MessageID) { w.Delete(w.room.Scene, root) },
		"the channel has none": func(w *fixture, _ adapters.MessageID) {
			w.OnCall(func(c fakeslack.Call) (f fakeslack.Failure) {
				if c.Form.Has("thread_ts") {
					f.Code = "restricted_action_non_threadable_channel"
				}
				return f
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(t *testing.T, w *fixture) {
				root := w.say("a request")
				arrange(w, root)
				part := w.part("hello", notes)
				part.Location, part.ThreadTitle = w.StartThread(w.room.Scene, root), "a request"
				sent := w.send(part)
				equal(t, sent.Location, w.room)
				found, _, err := w.chat.Find(t.Context(), part, adapters.Attempt{At: time.Now()})
				must(t, err)
				equal(t, found, sent)
				equal(t, w.shown(), []string{"hello", "[notes.txt]"})
			})
		})
	}
}

func TestFindAllowsForAClockThatRunsAhead(t *testing.T) {
	withFixture(t, func(t *testing.T, w *fixture) {
		part := w.part("hello")
		w.send(part)
		_, found, err := w.chat.Find(t.Context(), part, adapters.Attempt{At: time.Now().Add(10 * time.Minute)})
		must(t, err)
		equal(t, found, true)
	})
}

func TestTheWorkingReaction(t *testing.T) {
	withFixture(t, func(t *testing.T, w *fixture) {
		request := w.say("a request")
		work := func() (finish func()) {
			ctx, cancel := context.WithCancel(t.Context())
			var wg sync.WaitGroup
			wg.Go(func() { w.chat.ShowTyping(ctx, w.room, request) })
			synctest.Wait()
			return func() { cancel(); wg.Wait() }
		}
		want := func(names ...string) {
			t.Helper()
			equal(t, w.Reactions(w.room.Scene, request), names)
		}

		first, second := work(), work()
		first()
		want("eyes")
		second()
		want()

		var slow fakeslack.Failure
		slow.Delay = time.Second
		w.fail("reactions.add", slow)
		work()()
		time.Sleep(time.Minute)
		want()

		w.fail("reactions.remove", rateLimited)
		time.AfterFunc(time.Second, func() { w.OnCall(nil) })
		work()()
		want()
		equal(t, len(w.chat.reactionCounts), 0)
	})
}
