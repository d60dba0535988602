package e2e

import (
	"cmp"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestABadModelEndsInAPlainSentence(t *testing.T) {
	t.Parallel()
	many := make([]fakemodel.ToolCall, 65)
	for i := range many {
		many[i] = fakemodel.Tool("agents", struct{}{})
	}
	plainly := map[string]string{
		"down": "is not available", "rate-limited": "is not available", "refusing the key": "is not set up correctly", "overflowing twice": "too much text",
	}
	for name, c := range map[string]struct {
		reply fakemodel.Reply
		says  string
		calls int
	}{
		"down":              {fakemodel.Reply{Status: 503, RetryAfter: "0"}, "503", 4},
		"rate-limited":      {fakemodel.Reply{Status: 429, RetryAfter: "86400"}, "429", 1},
		"refusing the key":  {fakemodel.Reply{Status: 401, Text: "bad key " + fakemodel.Key}, "refused the apiKey", 1},
		"empty":             {fakemodel.Reply{}, "an empty answer twice", 2},
		"malformed":         {fakemodel.Reply{Body: "<html>Welcome</html>"}, "not an answer", 1},
		"with no choices":   {fakemodel.Reply{Body: `{"choices": []}`}, "an empty answer twice", 2},
		"over 4 MiB":        {fakemodel.Say(strings.Repeat("x", 4<<20)), "4 MiB", 1},
		"making 65 calls":   {fakemodel.Use(many...), "the limit is 64", 1},
		"overflowing twice": {fakemodel.Reply{Status: 400, Text: "prompt is too long"}, "too long for the model", 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := planLobby(t, fakemodel.InOrder(c.reply)).serve()
			e := l.as("ann").request("Plan a page")
			l.equal("the outcome", e.Outcome, "Blocked")
			l.equal("posts", len(l.postsOf(e.ID)), 1)
			l.expect("the room", l.script(e.ID), "planner-bot: planner could not answer, because ", cmp.Or(plainly[name], "something went wrong"), "not: "+c.says)
			l.expect("the reason", e.Reason, "planner failed: ", c.says, "not: \n", "not: {", "not: "+fakemodel.Key, "not: 127.0.0.1")
			l.equal("requests", l.model.Count(), c.calls)
		})
	}
}

func TestASlowModelEndsInAPlainSentence(t *testing.T) {
	t.Parallel()
	l := planLobby(t, nil).reconfigure("model: fake", "model: fake, timeout: 200ms")
	l.site.Agent("builder", `{"collaboration": {"budget": {"wallMs": 100}}}`)
	ann := l.serve().as("ann")

	l.expect("past the model's timeout", ann.request("hold").Reason, "planner failed", "no answer within 200ms")
	l.equal("past the deadline", l.script(ann.request("@builder hold").ID), "builder-bot: I stopped because this request reached its time limit. Say `!continue` to go on.")
}

func TestAModelThatErrsIsToldHowToGoOn(t *testing.T) {
	t.Parallel()
	l := planLobby(t, fakemodel.InOrder(
		fakemodel.Reply{Status: 503, RetryAfter: "0"},
		fakemodel.Use(fakemodel.ToolCall{Name: "ask", Arguments: `{"agent": "buil`}, fakemodel.Tool("teleport", struct{}{}), rig.Ask("designer", "Hi")),
		fakemodel.Say("Done alone."),
	)).serve()
	e := l.as("ann").request("Plan a page")
	l.equal("the room", l.script(e.ID), "planner-bot: Done alone.")
	l.expect("the results", l.lastPrompt(), "JSON", "teleport", "designer")
	if len(e.Blocks) != 1 || e.Blocks[0].Rule != "unknown_agent" {
		t.Errorf("the blocks are %+v", e.Blocks)
	}
}

func TestSilenceIsNoOpAndPostsNothing(t *testing.T) {
	t.Parallel()
	l := planLobby(t, fakemodel.InOrder(fakemodel.Say("NO_REPLY"))).serve()
	l.equal("the outcome", l.as("ann").request("lunch?").Outcome, "No-op")
	l.equal("posts", len(l.Posts(rig.Room, 0)), 0)
}

func TestRegressionThinkTextIsNeverPosted(t *testing.T) {
	t.Parallel()
	l := planLobby(t, fakemodel.InOrder(
		fakemodel.Say("<think>secret</think>One."),
		fakemodel.Say("Two. <think>secret, and cut off"),
		fakemodel.Say("<think>secret</think>"), fakemodel.Say("Three."),
		fakemodel.Say("<think>secret"),
	)).serve()
	for _, want := range []string{"One.", "Two.", "Three.", "planner could not answer, because something went wrong. Try again, and tell an admin if it keeps happening."} {
		l.equal("the room", l.script(l.as("ann").request("Think").ID), "planner-bot: "+want)
	}
	l.equal("model calls", l.model.Count(), 6)
}

// The fake fails the test if a call is sent without its result, or a result without its call.
func TestRegressionTrimmingKeepsACallWithItsResult(t *testing.T) {
	t.Parallel()
	write := func(key string) fakemodel.Reply {
		return fakemodel.Use(
			fakemodel.Tool("board_write", map[string]string{"key": key, "kind": "note", "content": strings.Repeat("x", 4000)}),
			fakemodel.Tool("board_read", map[string]string{"key": key}))
	}
	l := planLobby(t, fakemodel.InOrder(
		write("first"), write("second"), write("third"), fakemodel.Reply{Status: 400, Text: "prompt is too long"}, fakemodel.Say("Done."),
	)).serve()
	l.equal("the outcome", l.as("ann").request("Take notes").Outcome, "Success")
	l.expect("the trimmed request", string(l.model.Calls()[4].Body), "Take notes", "third", `not: \"first\"`)
}

func TestRegressionOpaqueFieldsAreStoredAndSentBack(t *testing.T) {
	t.Parallel()
	const (
		extra    = `{"google":{"thought_signature":"c2lnbmVk"}}`
		thinking = `[{"type":"thinking","thinking":"Hm.","signature":"c2lnbmVk"}]`
	)
	for api, opaque := range map[string]struct{ call, message string }{"openai": {call: extra}, "anthropic": {message: thinking}} {
		t.Run(api, func(t *testing.T) {
			t.Parallel()
			question := fakemodel.Tool("escalate", map[string]string{"reason": "Which colour?"})
			question.Opaque = opaque.call
			l := planLobby(t, fakemodel.InOrder(fakemodel.Reply{ToolCalls: []fakemodel.ToolCall{question}, Opaque: opaque.message}, fakemodel.Say("Done.")))
			l.reconfigure("api: openai", "api: "+api).serve().as("ann").request("Plan a page")
			l.Stop()
			e := l.serve().as("ann").request("blue")
			l.expect("the request after a restart", string(l.model.Calls()[1].Body), opaque.call, strings.Trim(opaque.message, "[]"))
			l.expect("the room", l.script(e.ID), "Done.", "not: Hm.")
		})
	}
}

func TestRegressionToolCallsWithStopAndMissingOrEqualIDsAllRun(t *testing.T) {
	t.Parallel()
	call := func(id, key string) string {
		return `{` + id + `"type": "function", "function": {"name": "board_write", "arguments": "{\"key\":\"` + key + `\",\"kind\":\"note\",\"content\":\"x\"}"}}`
	}
	calls := strings.Join([]string{call("", "a"), call(`"id": "",`, "b"), call(`"id": "0",`, "c"), call(`"id": "0",`, "d")}, ",")
	l := planLobby(t, fakemodel.InOrder(
		fakemodel.Reply{Body: `{"choices": [{"finish_reason": "stop", "message": {"role": "assistant", "tool_calls": [` + calls + `]}}]}`},
		fakemodel.Say("Done."),
	)).serve()
	l.equal("entries written", len(l.as("ann").request("Take notes").Board), 4)
	l.equal("results", len(l.model.Calls()[1].Results()), 4)
}
