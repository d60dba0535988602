package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestTheLimitOnMessagesAMinute(t *testing.T) {
	t.Parallel()
	l := openLobby(t, "limits: {messagesPerMinute: 2}")
	ann := l.as("ann")
	id := ann.start("hold")
	l.held()
	ann.start("a detail")
	l.expect("the third", ann.in("t").notice("@planner three"), "You are sending too fast")
	l.equal("the fourth, as one reply is enough", ann.notice("@planner four"), "")
	l.expect("!why", ann.notice("!why"), "Nobody took", "sending too fast")
	l.equal("!stop still works", ann.start("!stop"), id)
	l.as("bob").request("mine")
	l.expect("another person's prompt", l.lastPrompt(), "a detail", "not: four")
}

func TestTheLimitsOnTokensADay(t *testing.T) {
	t.Parallel()
	day := time.Now().UTC().YearDay()
	l := planLobby(t, fakemodel.InOrder(fakemodel.Reply{Text: "Done.", Usage: agents.Usage{InputTokens: 900, OutputTokens: 100}}),
		"limits: {tokensPerPersonPerDay: 2200, tokensPerDay: 3200}").serve()
	l.equal("tokens", l.as("ann").request("one").Budget.Spent.Tokens, int64(1000))
	l.as("ann").request("two")
	l.Stop()
	l.serve()
	personal := l.as("ann").notice("@planner three")
	l.as("bob").request("one")
	shared := l.as("cat").notice("@planner one")
	if time.Now().UTC().YearDay() != day {
		t.Skip("midnight has reset the counts")
	}
	l.expect("past one's own limit, after a restart", personal, "your limit of 2,200 tokens a day,")
	l.expect("past the room's", shared, "its limit of 3,200 tokens a day,")
	l.expect("!why", l.as("cat").notice("!why"), "this room had used its tokens for the day")
	l.equal("model calls", l.model.Count(), 3)
}

func TestEveryAttemptThatMayHaveBeenBilledCounts(t *testing.T) {
	t.Parallel()
	l := planLobby(t, fakemodel.InOrder(
		fakemodel.Reply{Status: 500}, fakemodel.Reply{Status: 429}, fakemodel.Reply{Status: 504},
		fakemodel.Reply{Text: "Done.", Usage: agents.Usage{InputTokens: 1000, CacheReadTokens: 900, OutputTokens: 10}},
	)).serve()
	var charged []int64
	var input int64
	for _, e := range l.as("ann").request("one").Events {
		var data struct {
			InputTokens int64
			Charged     struct{ Tokens int64 }
		}
		if err := json.Unmarshal(e.Data, &data); err != nil {
			t.Fatal(err)
		}
		if input = max(input, data.InputTokens); e.Type == "model_retried" {
			charged = append(charged, data.Charged.Tokens)
		}
	}
	l.equal("the failed attempts", fmt.Sprint(charged), fmt.Sprint([]int64{input, input + 8192}))
	total := 2*input + 8192 + 100 + 900/10 + 10
	l.expect("the day's total", l.AwaitStatus("/workrooms", 200), fmt.Sprintf("%d,%03d", total/1000, total%1000))
}

func TestTheLimitOnCallsAtOnce(t *testing.T) {
	t.Parallel()
	l := planLobby(t, nil).reconfigure("model: fake", "model: fake, concurrency: 2").serve()
	var ids []string
	for i := range 5 {
		ids = append(ids, l.as(fmt.Sprint("user", i)).start("hold"))
	}
	// A call that has a place is journaled with its request, so this needs no waiting.
	l.equal("calls in flight", strings.Count(l.as("ann").notice("!status"), "is thinking"), 2)
	kept := l.held()
	for released := range 4 {
		next := l.held()
		l.equal("calls so far", l.model.Count(), released+2)
		next.release()
	}
	kept.release()
	for _, id := range ids {
		l.equal("the outcome", l.AwaitIdle(id).Outcome, "Success")
	}
}

func TestABudgetThatRunsOutHandsBackWhatThereIs(t *testing.T) {
	t.Parallel()
	for budget, want := range map[string]struct {
		calls      int64
		room, lack string
	}{
		`{"modelCalls": 3}`: {3, "planner-bot: So far.\n", "model calls (modelCalls"},
		`{"tokens": 12000}`: {3, "planner-bot: So far.\n", "tokens (tokens"},
		`{"tokens": 10}`:    {0, "", "tokens (tokens"},
	} {
		t.Run(budget, func(t *testing.T) {
			t.Parallel()
			l := planLobby(t, func(call fakemodel.Call) fakemodel.Reply {
				reply := fakemodel.Use(fakemodel.Tool("agents", struct{}{}))
				if len(call.Tools) == 0 {
					reply = fakemodel.Say("So far.")
				}
				reply.Usage = agents.Usage{InputTokens: 3000, OutputTokens: 10}
				return reply
			})
			l.site.Agent("planner", `{"collaboration": {"budget": `+budget+`}}`)
			e := l.serve().as("ann").request("Go on for ever")
			l.equal("the outcome", e.Outcome, "Exhausted")
			l.equal("the room", l.script(e.ID), want.room+"planner-bot: I stopped because this request reached its spending limit. Say `!continue` to go on.")
			l.equal("the reason", e.Reason, "planner ran out of "+want.lack+" in its budget)")
			l.equal("calls charged", e.Budget.Spent.ModelCalls, want.calls)
			l.equal("calls made", int64(l.model.Count()), want.calls)
		})
	}
}

func TestTheLimitsOfTheBoardAndOfAResult(t *testing.T) {
	t.Parallel()
	written := 0
	write := func(n, bytes int) (reply fakemodel.Reply) {
		for range n {
			written++
			reply.ToolCalls = append(reply.ToolCalls, fakemodel.Tool("board_write",
				map[string]string{"key": fmt.Sprint("k", written), "kind": "note", "content": strings.Repeat("x", bytes)}))
		}
		return reply
	}
	l := planLobby(t, fakemodel.InOrder(
		write(1, 64<<10+1), write(1, 64<<10), write(64, 1), write(64, 1), write(64, 1), write(64, 1),
		fakemodel.Use(rig.Ask("builder", "At length")), fakemodel.Say(strings.Repeat("y", 300<<10)), fakemodel.Say("Done."),
	), "visibility: backstage")
	const budget = `"budget": {"tokens": 9000000}`
	l.site.Agent("planner", `{"collaboration": {"contacts": ["builder"], `+budget+`}}`)
	l.site.Agent("builder", `{"collaboration": {`+budget+`}}`)
	e := l.serve().as("ann").request("Take notes")

	calls := l.model.Calls()
	l.equal("entries", len(e.Board), 256)
	l.expect("an entry that is too long", calls[1].Last().Text, "64 KiB")
	l.expect("the 257th entry", calls[6].Last().Text, "limit of 256 entries")
	result := calls[8].Last().Text
	if l.expect("a long result's end", result[len(result)-100:], "at most 256 KiB"); len(result) > 257<<10 {
		t.Errorf("the result has %d bytes", len(result))
	}
}

func TestTheLimitOnOpenEngagements(t *testing.T) {
	t.Parallel()
	info, _ := debug.ReadBuildInfo()
	if os.Getenv("GREENROOM_TEST_ALL") != "1" || slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("opens 10,000 engagements: set GREENROOM_TEST_ALL=1, and leave out -race, under which it takes minutes")
	}
	const members, most = 100, 10_000
	l := planLobby(t, nil)
	var team, everyone string
	for i := range members {
		l.site.Agent(fmt.Sprint("a", i), "{}")
		team, everyone = team+fmt.Sprintf(", {agent: a%d}", i), everyone+fmt.Sprintf("@a%d ", i)
	}
	l.reconfigure(", {agent: builder}", team, "model: fake", "model: fake, concurrency: 1").serve()
	for i := range most / members {
		l.equal("engagements", len(l.as(fmt.Sprint("user", i)).in(fmt.Sprint(i)).send(everyone+"hold").Engagements), members)
	}
	l.expect("one more", l.as("ann").notice("@planner hold"), "Too many requests are open")
	l.as("user7").in("7").send("!stop")
	l.as("ann").start("hold")
}

// spending makes each of a model's replies report that many tokens.
func spending(play func(fakemodel.Call) fakemodel.Reply, tokens int64) func(fakemodel.Call) fakemodel.Reply {
	return func(call fakemodel.Call) fakemodel.Reply {
		reply := play(call)
		reply.Usage = agents.Usage{InputTokens: 100, OutputTokens: tokens - 100}
		return reply
	}
}
