package discord_test

import (
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakediscord"
	"github.com/greenroom/greenroom/adapters/discord"
)

func TestAMissingIntentStopsAfterOneLogin(t *testing.T) {
	r := newFixture(t)
	r.WithholdIntent(r.bot)
	listener := r.listen()
	r.wantPermanent(listener.Wait(), "Message Content Intent")
	equal(r, "calls of Connected", listener.Connections(), 0)
	equal(r, "logins", r.Identifies(r.bot), 1)
}

func TestAWrongTokenUsesNoLogin(t *testing.T) {
	r := newFixture(t)
	r.Revoke(r.bot)
	r.wantPermanent(r.listen().Wait(), "Reset Token")
	equal(r, "logins", r.Identifies(r.bot), 0)
}

func TestCloseCodes(t *testing.T) {
	r := newFixture(t)
	fixes := map[int]string{
		4004: "Reset Token", 4010: "servers", 4011: "servers", 4012: "upgrade", 4013: "upgrade", 4014: "Intent",
		1001: "", 4000: "", 4007: "", 4008: "", 4009: "",
	}
	for code, fix := range fixes {
		listener := r.listen()
		r.CloseWith(r.bot, code)
		if fix == "" {
			r.wantTransient(listener.Wait(), "close code")
		} else {
			r.wantPermanent(listener.Wait(), fix)
		}
	}
	equal(r, "logins, one for each call", r.Identifies(r.bot), len(fixes))
}

func TestTheLastLoginsOfTheDayAreReserved(t *testing.T) {
	r := newFixture(t)
	r.SetLoginsLeft(r.bot, 3)
	equal(r, "wait", r.wantLimited(r.listen().Wait()), time.Hour)
	equal(r, "logins", r.Identifies(r.bot), 0)
}

func TestResumeReplaysMessagesInUnknownThreads(t *testing.T) {
	r := newFixture(t)
	listener := r.listen()
	for range 2 {
		listener.Hear(r.say("before"))
		r.Reconnect(r.bot)
		r.wantTransient(listener.Wait(), "new connection")
		inNewThread := r.message("meanwhile")
		inNewThread.Location.Scene = r.AddForum("help")
		id := adapters.MessageID(r.StartForumPost("a question", inNewThread).Thread)

		listener = r.listen()
		equal(r, "replayed", ids(listener.Until(id)), []adapters.MessageID{id})
		equal(r, "calls of Connected", listener.Connections(), 1)
	}
	equal(r, "logins", r.Identifies(r.bot), 1)
}

func TestAnInvalidSessionIsLeftToTheCallersBackoff(t *testing.T) {
	r := newFixture(t)
	listener := r.listen()
	r.InvalidateSession(r.bot)
	r.wantTransient(listener.Wait(), "ended the session")
	equal(r, "logins", r.Identifies(r.bot), 1)

	listener = r.listen()
	listener.Hear(r.say("hello"))
	equal(r, "calls of Connected", listener.Connections(), 1)
	equal(r, "logins", r.Identifies(r.bot), 2)
}

func TestAMessageThatCannotBeStoredIsReplayedOnlyOnce(t *testing.T) {
	r := newFixture(t)
	full := errors.New("the disk is full")
	refuse := func(adapters.Message) error { return full }
	listener := chattest.Listen(t, r.chat, refuse)
	r.say("hello")
	equal(r, "live", listener.Wait(), full)
	equal(r, "replayed", chattest.Listen(t, r.chat, refuse).Wait(), full)

	listener = r.listen()
	next := r.say("next")
	equal(r, "delivered", ids(listener.Until(next)), []adapters.MessageID{next})
}

func TestBadHandshakesEndTheConnection(t *testing.T) {
	const hello = fakediscord.Hello
	for name, c := range map[string]struct {
		frames []string
		want   string
	}{
		"op 7 first":       {[]string{`{"op":7}`}, "new connection"},
		"op 7 after Hello": {[]string{hello, `{"op":7}`}, "new connection"},
		"op 9 after Hello": {[]string{hello, `{"op":9,"d":false}`}, "ended the session"},
		"no interval":      {[]string{`{"op":10,"d":{}}`}, "heartbeat interval"},
		"null":             {[]string{`null`}, "no opcode"},
		"another op first": {[]string{`{"op":42}`}, "expecting Op 10"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t)
			r.Greet(c.frames...)
			r.wantTransient(r.listen().Wait(), c.want)
		})
	}
}

func TestUnusualHandshakesConnect(t *testing.T) {
	for name, frames := range map[string][]string{
		"early acks":          {`{"op":11}`, fakediscord.Hello, `{"op":11}`},
		"a heartbeat request": {fakediscord.Hello, `{"op":1}`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t)
			r.Greet(frames...)
			r.listen().Hear(r.say("hello"))
		})
	}
}

func TestASilentGatewayTimesOut(t *testing.T) {
	r := newFixture(t)
	discord.SetHandshakeTimeout(r.chat, 200*time.Millisecond)
	r.Greet()
	// On a busy machine, the time may already run out while dialling.
	r.wantTransient(r.listen().Wait(), "the gateway")
}

func TestUnansweredHeartbeatsEndTheConnection(t *testing.T) {
	r := newFixture(t)
	r.SetHeartbeat(500 * time.Millisecond)
	r.IgnoreHeartbeats(true)
	r.wantTransient(r.listen().Wait(), "stopped answering")

	r.SetHeartbeat(time.Minute)
	r.listen().Hear(r.say("hello"))
}

func TestASlowListenerNeverBlocksTheReader(t *testing.T) {
	r := newFixture(t)
	stuck := make(chan struct{})
	release := sync.OnceFunc(func() { close(stuck) })
	defer release()
	listener := chattest.Listen(t, r.chat, func(adapters.Message) error { <-stuck; return nil })
	var said []adapters.MessageID
	for range discord.QueueSize + 2 {
		said = append(said, r.say("flood"))
	}
	r.must(r.Await(r.ctx, func() bool { return !r.Connected(r.bot) }))
	release()
	r.wantTransient(listener.Wait(), "faster than they are stored")
	queued := said[:discord.QueueSize-2] // READY and GUILD_CREATE may have been queued too.
	equal(r, "what was queued", ids(listener.Until(queued[len(queued)-1])), queued)
}

func TestAFailedLookupLosesNothing(t *testing.T) {
	r := newFixture(t)
	listener := r.listen()
	r.Intercept(respondWith(http.StatusInternalServerError, "", "/channels/"))
	id := r.say("hello")
	r.wantTransient(listener.Wait(), "500")
	r.Intercept(nil)
	r.listen().Hear(id)
}

func TestADeletedChannelDoesNotBlockOthers(t *testing.T) {
	r := newFixture(t)
	listener := r.listen()
	r.Intercept(respondWith(http.StatusNotFound, `{"code":10003,"message":"Unknown Channel"}`, string(r.room.Scene)))
	r.say("gone")
	r.room.Scene = r.AddChannel("other")
	id := r.say("hello")
	equal(r, "delivered", ids(listener.Until(id)), []adapters.MessageID{id})
}

// respondWith intercepts the requests whose path holds a piece of text.
func respondWith(status int, body, inPath string) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, req *http.Request) bool {
		if !strings.Contains(req.URL.Path, inPath) {
			return false
		}
		http.Error(w, body, status)
		return true
	}
}
