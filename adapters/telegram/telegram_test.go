package telegram

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/faketelegram"
)

// These keep the suite from skipping a capability unnoticed.
var _ interface {
	adapters.Editor
	adapters.Typer
	adapters.Linker
	adapters.DirectChatOpener
	adapters.CommandRegistrar
	adapters.Diagnoser
} = (*chat)(nil)

func plainFake(t *testing.T) *faketelegram.Server { return faketelegram.New(t) }

func TestConformance(t *testing.T) { conform(t, plainFake) }

func TestScenarios(t *testing.T) { runScenarios(t, plainFake) }

func conform(t *testing.T, newFake func(*testing.T) *faketelegram.Server) {
	chattest.Run(t, func(t *testing.T) chattest.Platform { return newFake(t) }, connect, adapters.PlatformNamed("telegram").Lacks...)
}

func connect(t *testing.T, p chattest.Platform, bot chattest.Bot) adapters.Chat {
	c, err := New(adapters.ChatOptions{Token: bot.Token, APIURL: p.APIURL()})
	must(t, err)
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type fixture struct {
	*faketelegram.Server
	t     *testing.T
	bot   chattest.Bot
	chat  *chat
	alice adapters.Person
	room  adapters.Location
}

func runScenarios(t *testing.T, newFake func(*testing.T) *faketelegram.Server) {
	for name, run := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newFake(t)
			w := &fixture{Server: s, t: t, bot: s.AddBot("planner"), alice: s.AddPerson("Alice"), room: adapters.Location{Scene: s.AddChannel("general")}}
			w.chat = connect(t, s, w.bot).(*chat)
			run(w)
		})
	}
}

func (w *fixture) equal(got, want any) {
	w.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.t.Errorf("got %v, want %v", got, want)
	}
}

func (w *fixture) say(text string, files ...adapters.Upload) adapters.MessageID {
	return w.Say(chattest.Input{From: w.alice.ID, Location: w.room, Text: text, Files: files})
}

func (w *fixture) listen() *chattest.Recorder { return chattest.Listen(w.t, w.chat, nil) }

func (w *fixture) await(done func() bool) { must(w.t, w.Await(w.t.Context(), done)) }

func (w *fixture) diagnose(need adapters.SceneRequirement, wants ...string) {
	w.t.Helper()
	got := fmt.Sprint(w.chat.Diagnose(w.t.Context(), adapters.Requirements{Scenes: []adapters.SceneRequirement{need}}))
	for _, want := range wants {
		if !strings.Contains(got, want) {
			w.t.Errorf("%q is missing from %s", want, got)
		}
	}
}

// lateListener leaves each ack to the test.
type lateListener struct {
	adapters.Listener
	acks chan func()
}

func (lateListener) Connected() {}

func (l lateListener) Deliver(_ context.Context, _ adapters.Message, ack func()) error {
	l.acks <- ack
	return nil
}

func file(name string) adapters.Upload { return adapters.Upload{Name: name, Data: []byte(name)} }

var scenarios = map[string]func(*fixture){
	"an update is confirmed only once it and all before it are stored": func(w *fixture) {
		w.say("first")
		w.say("second")
		l, ended := lateListener{acks: make(chan func(), 9)}, make(chan error)
		ctx, stop := context.WithCancel(w.t.Context())
		go func() { ended <- w.chat.Listen(ctx, l) }()
		first := <-l.acks
		(<-l.acks)()
		polls := len(w.Exchanges())
		w.await(func() bool { return len(w.Exchanges()) >= polls+2 })
		w.equal(w.Unconfirmed(w.bot), 2)
		first()
		w.await(func() bool { return w.Unconfirmed(w.bot) == 0 })
		stop()
		w.equal(<-ended, context.Canceled)
		w.equal(len(l.acks), 0)
	},
	"an update's id may be lower than the last": func(w *fixture) {
		l := w.listen()
		l.Hear(w.say("before"))
		w.await(func() bool { return w.Unconfirmed(w.bot) == 0 })
		w.LowerUpdateIDs(w.bot)
		w.equal(l.Hear(w.say("after")).Text, "after")
	},
	"an album is one message, also when it is edited": func(w *fixture) {
		l := w.listen()
		id := w.say("look", file("a"), file("b"), file("c"))
		w.Edit(w.room.Scene, id, "see")
		got := l.Until(w.say("the end"))
		w.equal([]any{len(got), got[0].Text, len(got[0].Files)}, "[2 look 3]")
		w.equal([]any{l.Updates()[0].Text, len(l.Updates()[0].Files)}, "[see 3]")
	},
	"entities count UTF-16 units, and a reply outside a topic has no thread": func(w *fixture) {
		parent := w.say("first")
		m := w.listen().Hear(w.Say(chattest.Input{
			From: w.alice.ID, Location: w.room, ReplyTo: parent, Text: `😀 @Planner_bot @builder <code>x</code> <a href="https://example.com">here</a>`,
		}))
		w.equal(m.Text, "😀 @planner @builder `x` here (https://example.com)")
		w.equal([]any{m.Mentions, m.ReplyTo, m.Location}, []any{[]adapters.Mention{{User: w.bot.ID, Start: 5, End: 13}}, parent, w.room})
	},
	"thumbs": func(w *fixture) {
		l, id := w.listen(), w.say("rate me")
		w.React(w.alice.ID, w.room.Scene, id, "🎉", true)
		w.React(w.alice.ID, w.room.Scene, id, adapters.ThumbsUp, true)
		w.React(w.alice.ID, w.room.Scene, id, adapters.ThumbsUp, false)
		l.Hear(w.say("the end"))
		var got []any
		for _, u := range l.Updates() {
			got = append(got, u.Kind, u.Text)
		}
		w.equal(got, "[reacted 👍 unreacted 👍]")
	},
	"the 21st post of a minute does not reach a group": func(w *fixture) {
		for range perMinuteInGroup {
			_, err := w.chat.Send(w.t.Context(), adapters.Part{Location: w.room, Text: "hello"})
			must(w.t, err)
		}
		w.OnPost(func(chattest.Post) chattest.Failure { return chattest.Failure{Unavailable: true} })
		_, err := w.chat.Send(w.t.Context(), adapters.Part{Location: w.room, Text: "hello"})
		limit, ok := errors.AsType[*adapters.RateLimitError](err)
		w.equal(ok && limit.RetryAfter <= limitPeriod, true)
	},
	"a file that fails repeats no text, and one that is refused is named": func(w *fixture) {
		part := adapters.Part{Key: "k", Location: w.room, Text: "here", Uploads: []adapters.Upload{file("a"), {Name: "empty"}}}
		w.OnPost(func(p chattest.Post) chattest.Failure {
			return chattest.Failure{RetryAfter: time.Duration(len(p.Files)) * time.Second}
		})
		_, err := w.chat.Send(w.t.Context(), part)
		w.equal(err, "rate limited for 1s")
		w.OnPost(nil)
		r, err := w.chat.Send(w.t.Context(), part)
		must(w.t, err)
		posts := w.Posts()
		w.equal([]any{len(posts), posts[0].ID, posts[1].Files[0].Name, posts[2].Text}, []any{3, r.ID, "a", "Could not attach: empty"})
	},
	"a post follows a group that has become a supergroup": func(w *fixture) {
		part := adapters.Part{Location: adapters.Location{Scene: w.AddBasicGroup("old")}, Text: "before"}
		before, err := w.chat.Send(w.t.Context(), part)
		must(w.t, err)
		supergroup := w.Upgrade(part.Location.Scene, w.alice.ID)
		after, err := w.chat.Send(w.t.Context(), part)
		must(w.t, err)
		must(w.t, w.chat.Edit(w.t.Context(), after, adapters.Part{Text: "after"}))
		must(w.t, w.chat.Edit(w.t.Context(), before, adapters.Part{Text: "too late"}))
		w.equal([]any{after.Location, w.Posts()[1].Location.Scene, w.Posts()[1].Text}, []any{part.Location, supergroup, "after"})
		w.equal(w.chat.Link(w.t.Context(), after.Location, after.ID), fmt.Sprintf("https://t.me/c/%d/2", supergroupBase-number(supergroup)))
		w.diagnose(adapters.SceneRequirement{Location: part.Location}, "now the supergroup "+string(supergroup))
	},
	"Markdown becomes HTML that pings nobody": func(w *fixture) {
		for source, want := range map[string]string{
			"**a _b_** `<c>` & [d](https://e.org/?f=\"&g)": `<b>a <i>b</i></b> <code>&lt;c&gt;</code> &amp; <a href="https://e.org/?f=%22&amp;g">d</a>`,
			"> one\n>\n> two\n\n\\> three":                 "<blockquote>one\n\ntwo</blockquote>\n\n&gt; three",
			"````go\n> a\n```\n@admin\n````\n\n    b":      "<pre><code class=\"language-go\">&gt; a\n&#96;&#96;&#96;\n@admin</code></pre>\n\n<pre>b</pre>",
			"@admin ann@example.com [x](tg://user?id=1)":   "@\u200badmin ann@example.com x (tg://user?id=1)",
		} {
			texts := w.chat.Render(source)
			w.equal(texts, []string{want})
			_, err := w.chat.Send(w.t.Context(), adapters.Part{Location: w.room, Text: texts[0]})
			must(w.t, err)
		}
		for _, text := range w.chat.Render("```\n" + strings.Repeat("a<b\n", 900) + "```\n> **" + strings.Repeat("😀@here ", 900) + "x** `" + strings.Repeat("&", 900) + "`") {
			_, err := w.chat.Send(w.t.Context(), adapters.Part{Location: w.room, Text: text})
			must(w.t, err)
		}
		for _, p := range w.Posts() {
			w.equal(p.Pings, "[]")
		}
	},
	"doctor lists ids, takes no update, and gives fixes": func(w *fixture) {
		w.say("hello")
		at := func(scene adapters.SceneID) adapters.SceneRequirement {
			return adapters.SceneRequirement{Location: adapters.Location{Scene: scene}, SeveralBots: true}
		}
		w.diagnose(at("0"), "no chat's id", "sceneId "+string(w.room.Scene), "a person, id "+string(w.alice.ID))
		w.equal(w.Unconfirmed(w.bot), 1)
		w.diagnose(at(w.room.Scene), "may read and post <nil>")
		w.diagnose(at("-1009999999999"), "add the bot")
		w.diagnose(at(adapters.SceneID(w.alice.ID)), "set sceneId to "+string(w.DirectChat(w.alice.ID, w.bot)))
		w.diagnose(at(w.AddBasicGroup("basic")), "make it a supergroup")
		w.SetPrivacy(w.bot)
		w.diagnose(at(w.room.Scene), "/setprivacy")
		w.Mute(w.bot, w.room.Scene)
		w.SetWebhook(w.bot)
		w.diagnose(at(w.room.Scene), "may not post", "deleteWebhook")
		w.equal(adapters.IsPermanent(w.listen().Wait()), true)
	},
	"a second poller is a transient error": func(w *fixture) {
		l := w.listen()
		w.await(func() bool { return w.Connected(w.bot) })
		chattest.Listen(w.t, connect(w.t, w, w.bot), nil)
		err := l.Wait()
		w.equal(!adapters.IsPermanent(err) && strings.Contains(err.Error(), "another program"), true)
	},
}

func TestNoErrorHoldsTheToken(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasSuffix(r.URL.Path, "/getFile"):
			fmt.Fprint(w, `{"ok":true,"result":{"file_path":"a"}}`)
		case strings.HasSuffix(r.URL.Path, "/getMe"):
			fmt.Fprintf(w, `{"ok":false,"error_code":404,"description":%q}`, r.URL.Path)
		default:
			panic(http.ErrAbortHandler)
		}
	}))
	defer server.Close()
	made, err := New(adapters.ChatOptions{Token: " bot1:hidden\r\n", APIURL: server.URL + "/"})
	must(t, err)
	c := made.(*chat)
	_, identify := c.Identify(t.Context())
	_, send := c.Send(t.Context(), adapters.Part{Text: "hello"})
	_, fetch := c.filesOf(&gotgbot.Message{Document: &gotgbot.Document{FileId: "a"}})[0].Fetch(t.Context(), 1)
	_, malformed := New(adapters.ChatOptions{Token: "hidden"})
	for _, err := range []error{identify, send, fetch, malformed} {
		if err == nil || strings.Contains(err.Error(), "hidden") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAnUnreadableUpdateHoldsUpNoOther(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"ok":true,"result":[{"update_id":1,"message":{"date":"today"}},{"update_id":2,"message":{"text":"hello"}}]}`)
	}))
	defer server.Close()
	c, err := New(adapters.ChatOptions{Token: "1:a", APIURL: server.URL})
	must(t, err)
	got, err := c.(*chat).getUpdates(t.Context(), nil)
	must(t, err)
	if len(got) != 2 || got[0] != (gotgbot.Update{UpdateId: 1}) || got[1].Message.Text != "hello" {
		t.Errorf("got %+v", got)
	}
}
