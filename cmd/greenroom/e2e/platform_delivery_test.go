package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakediscord"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakeslack"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// failPostOnce gives a failure to the first attempt at a post that holds a text, and reports whether it has.
func failPostOnce(c *rig.Community, text string, failure chattest.Failure) *atomic.Bool {
	failed := new(atomic.Bool)
	c.OnPost(func(p chattest.Post) chattest.Failure {
		if strings.Contains(p.Text, text) && failed.CompareAndSwap(false, true) {
			return failure
		}
		return chattest.Failure{}
	})
	return failed
}

func TestAFailureInPartTwoCostsNoPartAndRepeatsNone(t *testing.T) {
	t.Parallel()
	for name, failure := range map[string]chattest.Failure{
		"429": {RetryAfter: 300 * time.Millisecond}, "503": {Unavailable: true}, "lost answer": {LoseAnswer: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// A persona's post has no nonce on Discord, so only the gateway can prevent a repeat.
			rig.InCommunities(t, rig.OneBot, func(t *testing.T, c *rig.Community) {
				filler := strings.Repeat(" word", 320) // One such paragraph fits a post, and two do not.
				if c.Matrix != nil {
					filler = strings.Repeat(" word", 2000)
				}
				answer := fakemodel.Say("one" + filler + "\n\ntwo" + filler + "\n\nthree" + filler)
				r := newChatRoom(t, c, fakemodel.InOrder(answer)).serve()
				failed := failPostOnce(c, "two", failure)
				r.exchange(r.Channel, "builder: write", "Builder: one")
				r.expect(r.Channel, "Builder: two")
				r.expect(r.Channel, "Builder: three")
				if !failed.Load() {
					t.Error("the failure never struck")
				}
				r.finish(1)
			})
		})
	}
}

func TestARateLimitHoldsUpNoOtherThread(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.SeparateBotsWithMatrix, func(t *testing.T, c *rig.Community) {
		r := newChatRoom(t, c, nameTheTopic, "unaddressed: ignore").serve()
		failPostOnce(c, "topicLimited", chattest.Failure{RetryAfter: time.Hour})
		r.Write(r.newThread(), "builder: topicLimited")
		awaitOutbox(t, r.site, "rate limited", "waiting")
		r.exchange(r.newThread(), "builder: topicFree", "Builder: builder on topicFree")
		r.gateway.Kill()
	})
}

func TestTheEntrySpeaksForABotThatCannotPost(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.SeparateBotsWithMatrix, func(t *testing.T, c *rig.Community) {
		c.Mute(c.Bots["builder"], c.Channel.Scene)
		r := newChatRoom(t, c, nameTheTopic).serve()
		carried := r.exchange(r.Channel, "builder: topicA", "Planner: builder")
		r.wantIn(carried.Text, "builder on topicA")
		r.expect(r.Channel, "Planner: The bot of builder cannot post here")
		r.wantIn(r.expect(r.replyTo(carried, c.Ann, "topicB"), "Planner: builder").Text, "builder on topicB")
		r.finish(2)
	})
}

// refusePosts has the platform refuse every post permanently, until restore is called.
// Discord's refusal quotes the request's credentials, as a careless proxy might.
func refusePosts(c *rig.Community) (restore func()) {
	if c.Matrix != nil {
		for _, bot := range c.Bots {
			c.Mute(bot, c.Channel.Scene)
		}
		return func() { c.Matrix.Unmute(c.Channel.Scene) }
	}
	if c.Slack != nil {
		c.Slack.OnCall(func(call fakeslack.Call) fakeslack.Failure {
			if call.Method == "chat.postMessage" {
				return fakeslack.Failure{Code: "not_in_channel"}
			}
			return fakeslack.Failure{}
		})
		return func() { c.Slack.OnCall(nil) }
	}
	c.Discord.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		isPost := r.Method == http.MethodPost && (strings.HasSuffix(r.URL.Path, "/messages") || strings.Contains(r.URL.Path, "/webhooks/"))
		if isPost {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusForbidden)
			_, _ = w.Write(fmt.Appendf(nil, `{"code": 50013, "message": %q}`, r.URL.Path+" "+r.Header.Get("Authorization")))
		}
		return isPost
	})
	return func() { c.Discord.Intercept(nil) }
}

func TestAGivenUpPostIsListedAndRetried(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.AllSetups, func(t *testing.T, c *rig.Community) {
		r := newChatRoom(t, c, nameTheTopic).serve()
		restore := refusePosts(c)
		r.Write(r.Channel, "builder: topicA")
		awaitOutbox(t, r.site, "given", string(r.Channel.Scene), map[string]string{"discord": "Send Messages", "slack": "invite", "matrix": "power level"}[c.Setup.Platform])
		restore()
		r.wantIn(r.site.Run("outbox", "retry", "--url", r.gateway.URL).Stdout, "1 taken up")
		r.expect(r.Channel, "Builder: builder on topicA")
		awaitOutbox(t, r.site, emptyOutbox)
		r.finish(1)
	})
}

func TestNoBotTokenIsShownOrStored(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.OneBot, func(t *testing.T, c *rig.Community) {
		bot := c.Bots["planner"]
		r := newChatRoom(t, c, rig.Standard)
		r.gateway = r.site.Serve("--log-level", "debug")
		failPostOnce(c, rig.Review, chattest.Failure{LoseAnswer: true})
		r.Write(r.Channel, "plan it")
		c.AwaitPost(rig.Answer)
		refusePosts(c)
		r.Write(r.Channel, "builder: again")
		awaitOutbox(t, r.site, "given")
		shown := r.site.Run("outbox", "list").Stdout
		c.Revoke(bot)
		r.gateway.AwaitLog("the endpoint has stopped", 1)
		shown += r.gateway.AwaitStatus("/readyz", http.StatusServiceUnavailable) + r.gateway.AwaitStatus("/metrics", http.StatusOK)
		r.gateway.Kill()
		shown += r.gateway.Log()

		var listed struct{ Engagements []rig.Engagement }
		r.gateway = r.site.Start()
		r.gateway.AwaitServing()
		r.gateway.Get("/api/engagements", &listed)
		for _, e := range listed.Engagements {
			shown += fmt.Sprint(r.site.Run("trace", e.ID), r.site.Run("trace", e.ID, "--json"))
		}
		shown += fmt.Sprint(r.site.Run("check", "--json")) + r.gateway.Log()
		r.wantIn(shown, rig.Draft)

		stored := r.site.Stored()
		r.wantIn(stored, rig.Draft)
		shown += stored
		r.wantNotIn(shown, slices.DeleteFunc([]string{bot.Token, bot.AppToken, fakediscord.WebhookTokenPrefix}, func(s string) bool { return s == "" })...)
	})
}

func TestThePersonHearsOfADelegationThatFailsOrOutlivesTheGateway(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.SeparateBots, func(t *testing.T, c *rig.Community) {
		var restarted atomic.Bool
		r := newChatRoom(t, c, func(call fakemodel.Call) fakemodel.Reply {
			switch last := call.Last().Text; {
			case rig.AgentOf(call) == "builder" && !restarted.Load():
				<-call.Context.Done()
				return fakemodel.Reply{Drop: true}
			case rig.AgentOf(call) == "builder":
				return fakemodel.Reply{Status: http.StatusBadRequest, Text: "no such model"}
			case strings.Contains(last, `status="failed"`):
				return fakemodel.Say("The builder failed.")
			case len(call.Results()) > 0:
				return fakemodel.Say("On its way.")
			default:
				return fakemodel.Use(fakemodel.Tool("delegate", map[string]string{"agent": "builder", "brief": "Build it."}))
			}
		}, "replyIn: thread").serve()
		thread := adapters.Location{Scene: r.Channel.Scene, Thread: adapters.ThreadID(r.Write(r.Channel, "get it built"))}
		r.expect(thread, "Planner: Delegates to builder")
		r.expect(thread, "Planner: On its way.")
		r.gateway.Kill()
		restarted.Store(true)
		r.serve().expect(thread, "Builder: To planner: I could not answer")
		r.expect(thread, "Planner: The builder failed.")
	})
}
