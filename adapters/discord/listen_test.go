package discord_test

import (
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/discord"
	"github.com/greenroom/greenroom/adapters/internal/chattest"
	"github.com/greenroom/greenroom/adapters/internal/fakediscord"
)

func TestAMissingIntentStopsAfterOneLogin(t *testing.T) {
	r := newRig(t)
	r.WithholdIntent(r.bot)
	ear := r.listen()
	r.wantPermanent(ear.Wait(), "Message Content Intent")
	equal(r, "calls of Connected", ear.Connections(), 0)
	equal(r, "logins", r.Identifies(r.bot), 1)
}

func TestAWrongTokenSpendsNoLogin(t *testing.T) {
	r := newRig(t)
	r.Revoke(r.bot)
	r.wantPermanent(r.listen().Wait(), "Reset Token")
	equal(r, "logins", r.Identifies(r.bot), 0)
}

func TestCloseCodes(t *testing.T) {
	r := newRig(t)
	cures := map[int]string{
		4004: "Reset Token", 4010: "servers", 4011: "servers", 4012: "upgrade", 4013: "upgrade", 4014: "Intent",
		1001: "", 4000: "", 4007: "", 4008: "", 4009: "",
	}
	for code, cure := range cures {
		ear := r.listen()
		r.CloseWith(r.bot, code)
		if cure == "" {
			r.wantPassing(ear.Wait(), "close code")
		} else {
			r.wantPermanent(ear.Wait(), cure)
		}
	}
	equal(r, "logins, one for each call", r.Identifies(r.bot), len(cures))
}

func TestTheLastLoginsOfTheDayAreNotSpent(t *testing.T) {
	r := newRig(t)
	r.SetLoginsLeft(r.bot, 3)
	equal(r, "wait", r.wantLimited(r.listen().Wait()), time.Hour)
	equal(r, "logins", r.Identifies(r.bot), 0)
}

func TestReconnectingReplaysWhatCatchingUpCannotKnowOf(t *testing.T) {
	r := newRig(t)
	ear := r.listen()
	for range 2 {
		ear.Hear(r.say("before"))
		r.Reconnect(r.bot)
		r.wantPassing(ear.Wait(), "new connection")
		inNewThread := r.speech("meanwhile")
		inNewThread.Thread.Scene = r.AddForum("help")
		id := adapters.MessageID(r.StartForumPost("a question", inNewThread).ID)

		ear = r.listen()
		equal(r, "replayed", ids(ear.Until(id)), []adapters.MessageID{id})
		equal(r, "calls of Connected", ear.Connections(), 1)
	}
	equal(r, "logins", r.Identifies(r.bot), 1)
}

func TestAnInvalidSessionIsLeftToTheCallersBackoff(t *testing.T) {
	r := newRig(t)
	ear := r.listen()
	r.InvalidateSession(r.bot)
	r.wantPassing(ear.Wait(), "ended the session")
	equal(r, "logins", r.Identifies(r.bot), 1)

	ear = r.listen()
	ear.Hear(r.say("hello"))
	equal(r, "calls of Connected", ear.Connections(), 1)
	equal(r, "logins", r.Identifies(r.bot), 2)
}

func TestAMessageThatCannotBeStoredIsReplayedOnlyOnce(t *testing.T) {
	r := newRig(t)
	full := errors.New("the disk is full")
	refuse := func(adapters.Message) error { return full }
	ear := chattest.Listen(t, r.chat, refuse)
	r.say("hello")
	equal(r, "live", ear.Wait(), full)
	equal(r, "replayed", chattest.Listen(t, r.chat, refuse).Wait(), full)

	ear = r.listen()
	next := r.say("next")
	equal(r, "heard", ids(ear.Until(next)), []adapters.MessageID{next})
}

func TestBadGreetingsEndTheConnection(t *testing.T) {
	const hello = fakediscord.Hello
	for name, c := range map[string]struct {
		frames []string
		want   string
	}{
		"op 7 first":         {[]string{`{"op":7}`}, "new connection"},
		"op 7 after Hello":   {[]string{hello, `{"op":7}`}, "new connection"},
		"op 9 after Hello":   {[]string{hello, `{"op":9,"d":false}`}, "ended the session"},
		"no interval":        {[]string{`{"op":10,"d":{}}`}, "heartbeat interval"},
		"null":               {[]string{`null`}, "no opcode"},
		"something else now": {[]string{`{"op":42}`}, "expecting Op 10"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Greet(c.frames...)
			r.wantPassing(r.listen().Wait(), c.want)
		})
	}
}

func TestOddGreetingsConnect(t *testing.T) {
	for name, frames := range map[string][]string{
		"early acks":          {`{"op":11}`, fakediscord.Hello, `{"op":11}`},
		"a heartbeat request": {fakediscord.Hello, `{"op":1}`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Greet(frames...)
			r.listen().Hear(r.say("hello"))
		})
	}
}

func TestASilentGatewayTimesOut(t *testing.T) {
	r := newRig(t)
	discord.SetHandshakeTimeout(r.chat, 200*time.Millisecond)
	r.Greet()
	// On a busy machine, the time may already run out while dialling.
	r.wantPassing(r.listen().Wait(), "the gateway")
}

func TestUnansweredHeartbeatsEndTheConnection(t *testing.T) {
	r := newRig(t)
	r.SetHeartbeat(500 * time.Millisecond)
	r.IgnoreHeartbeats(true)
	r.wantPassing(r.listen().Wait(), "stopped answering")

	r.SetHeartbeat(time.Minute)
	r.listen().Hear(r.say("hello"))
}

func TestASlowListenerNeverBlocksTheReader(t *testing.T) {
	r := newRig(t)
	stuck := make(chan struct{})
	release := sync.OnceFunc(func() { close(stuck) })
	defer release()
	ear := chattest.Listen(t, r.chat, func(adapters.Message) error { <-stuck; return nil })
	var said []adapters.MessageID
	for range discord.QueueSize + 2 {
		said = append(said, r.say("flood"))
	}
	r.must(r.Await(r.ctx, func() bool { return !r.Connected(r.bot) }))
	release()
	r.wantPassing(ear.Wait(), "faster than they are stored")
	queued := said[:discord.QueueSize-2] // READY and GUILD_CREATE may have had places too.
	equal(r, "what was queued", ids(ear.Until(queued[len(queued)-1])), queued)
}

func TestAFailedLookupLosesNothing(t *testing.T) {
	r := newRig(t)
	ear := r.listen()
	r.Intercept(answering(http.StatusInternalServerError, "", "/channels/"))
	id := r.say("hello")
	r.wantPassing(ear.Wait(), "500")
	r.Intercept(nil)
	r.listen().Hear(id)
}

func TestAVanishedChannelStopsNoOther(t *testing.T) {
	r := newRig(t)
	ear := r.listen()
	r.Intercept(answering(http.StatusNotFound, `{"code":10003,"message":"Unknown Channel"}`, string(r.room.Scene)))
	r.say("gone")
	r.room.Scene = r.AddChannel("other")
	id := r.say("hello")
	equal(r, "heard", ids(ear.Until(id)), []adapters.MessageID{id})
}

// answering intercepts the requests whose path holds a piece of text.
func answering(status int, body, inPath string) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, req *http.Request) bool {
		if !strings.Contains(req.URL.Path, inPath) {
			return false
		}
		http.Error(w, body, status)
		return true
	}
}
