package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// a2aCaller writes the protocol's JSON by hand.
type a2aCaller struct {
	t            *testing.T
	g            *rig.Gateway
	agent, token string
}

type a2aTask struct {
	ID, ContextID string
	Status        struct{ State string }
}

type a2aResponse struct {
	status int
	body   string
	Result struct{ Task a2aTask }
	Error  struct{ Code int }
}

func (c a2aCaller) call(method, params string) (r a2aResponse) {
	c.t.Helper()
	r.status, r.body = c.g.Request(http.MethodPost, "/a2a/"+c.agent,
		fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": %q, "params": %s}`, method, params), "Authorization", "Bearer "+c.token)
	if r.status == http.StatusOK && !strings.HasPrefix(r.body, "id:") {
		if err := json.Unmarshal([]byte(r.body), &r); err != nil {
			c.t.Fatalf("%s: %v", r.body, err)
		}
	}
	return r
}

// send takes further members of the message, each with a comma before it.
func (c a2aCaller) send(id, text, more string) a2aResponse {
	c.t.Helper()
	return c.call("SendMessage", fmt.Sprintf(`{"message": {"messageId": %q, "role": "ROLE_USER", "parts": [{"text": %q}] %s}}`, id, text, more))
}

func (c a2aCaller) refused(r a2aResponse, code int, says string) {
	c.t.Helper()
	if r.Error.Code != code && r.status != code {
		c.t.Errorf("got %d %.300s, want %d", r.status, r.body, code)
	}
	a2aSays(c.t, r.body, says)
}

const (
	a2aInvalidParams = -32602
	a2aTaskNotFound  = -32001
	a2aUnsupported   = -32004
)

func TestACallerHasOnlyItsOwnTasks(t *testing.T) {
	t.Parallel()
	pair := newA2APair(t, a2aBuilder, "")
	g := pair.far.Serve()
	shop, other := a2aCaller{t, g, "builder", a2aToken}, a2aCaller{t, g, "builder", a2aOtherToken}

	first := shop.send("1", "the code is 4711", `, "contextId": "c"`)
	if again := shop.send("1", "something else", ""); again.body != first.body || pair.model.Count() != 1 {
		t.Errorf("a repeat got %s after %s, and there were %d calls", again.body, first.body, pair.model.Count())
	}
	a2aSays(t, other.send("1", "mine", `, "contextId": "c"`).body, "Heard: mine")
	if pair.model.Calls()[1].Mentions("4711") {
		t.Error("one caller's context reached another's task")
	}

	task := shop.send("2", "ask me", "").Result.Task
	byID, into := fmt.Sprintf(`{"id": %q}`, task.ID), fmt.Sprintf(`, "taskId": %q`, task.ID)
	for _, stranger := range []a2aCaller{other, {t, g, "planner", a2aToken}} {
		for _, r := range []a2aResponse{stranger.call("GetTask", byID), stranger.call("CancelTask", byID), stranger.send("3", "Red.", into)} {
			stranger.refused(r, a2aTaskNotFound, "no such task")
		}
		a2aSays(t, stranger.call("SubscribeToTask", byID).body, "no such task")
	}
	shop.refused(shop.call("GetTask", fmt.Sprintf(`{"id": %q}`, task.ID[:8])), a2aTaskNotFound, "")
	shop.refused(shop.call("GetTask", `{"id": "\u0000"}`), a2aTaskNotFound, "")

	g.Kill()
	shop.g = pair.far.Serve()
	a2aSays(t, shop.call("GetTask", byID).body, "TASK_STATE_INPUT_REQUIRED", "Which colour?")
	shop.refused(shop.send("3", "Blue.", into+`, "contextId": "c"`), a2aInvalidParams, "another context")
	for range 2 {
		a2aSays(t, shop.send("3", "Blue.", into).body, "TASK_STATE_COMPLETED", "answered: Blue.")
	}
	shop.refused(shop.send("4", "Green.", into), a2aUnsupported, "has ended")
}

func TestAnExposedAgentRefusesBadCalls(t *testing.T) {
	t.Parallel()
	pair := newA2APair(t, a2aBuilder, "")
	g := pair.far.Serve()
	shop := a2aCaller{t, g, "builder", a2aToken}
	for _, stranger := range []a2aCaller{{t, g, "builder", ""}, {t, g, "planner", a2aOtherToken}, {t, g, "reviewer", a2aToken}} {
		stranger.refused(stranger.send("1", "hello", ""), http.StatusUnauthorized, "bearer token")
	}
	if status, _ := g.Request(http.MethodGet, "/a2a/builder/.well-known/agent-card.json", ""); status != http.StatusUnauthorized {
		t.Errorf("the card answers %d with no token", status)
	}

	shop.refused(shop.send("", "hello", ""), a2aInvalidParams, "no id")
	shop.refused(shop.send("1", " ", ""), a2aInvalidParams, "no text")
	shop.refused(shop.send("1", strings.Repeat("x", 64<<10+1), ""), a2aInvalidParams, "64 KiB")
	shop.refused(shop.send("1", strings.Repeat("x", 1<<20), ""), http.StatusRequestEntityTooLarge, "1 MiB")
	shop.refused(shop.send("1", "hello", `, "contextId": "a\u0000"`), a2aInvalidParams, "control character")
	shop.refused(shop.send("1", "hello", `, "metadata": {"greenroom": {"depth": "deep"}}`), a2aInvalidParams, "metadata.greenroom")
	shop.refused(shop.send("1", "hello", `, "metadata": {"greenroom": {"files": [`+strings.Repeat(`"a",`, 256)+`"a"]}}`), a2aInvalidParams, "256")
	shop.refused(shop.call("SendMessage", `null`), a2aInvalidParams, "")
	shop.refused(shop.call("SendMessage", `{"message": {"messageId": "1", "parts": [null]}}`), a2aInvalidParams, "no text")
	shop.refused(shop.call("GetExtendedAgentCard", `{}`), a2aUnsupported, "")
	shop.refused(shop.call("Dance", `{}`), -32601, "")
	shop.refused(shop.call("GetTask", `{`), -32700, "")
	if opened := a2aEngagements(g); len(opened) > 0 {
		t.Errorf("a refused call opened %+v", opened)
	}

	file := base64.StdEncoding.EncodeToString(make([]byte, 2<<20))
	a2aSays(t, shop.call("SendMessage", `{"message": {"messageId": "1", "parts": [{"data": {"n": 1}}, {"raw": "`+file+`", "filename": "../big.bin"},
		{"url": "https://example.com/a.png", "filename": "a.png"}]}}`).body, "TASK_STATE_COMPLETED")
	a2aSays(t, pair.model.Calls()[0].Last().Text, `{"n":1}`, `name="big.bin"`, "https://example.com/a.png")

	pair.far.Configure(rig.ModelsYAML(pair.model) + a2aMailbox + strings.ReplaceAll(a2aExposures, a2aToken, "the-next-token"))
	g.Signal(syscall.SIGHUP)
	g.AwaitLog("reloaded", 1)
	shop.refused(shop.send("2", "hello", ""), http.StatusUnauthorized, "")
	shop.token = "the-next-token"
	a2aSays(t, shop.send("2", "hello", "").body, "Heard: hello")
}

func TestACallersDailyLimitIsItsOwn(t *testing.T) {
	t.Parallel()
	model := fakemodel.New(t, spending(a2aBuilder, 4900))
	g := rig.NewSite(t, rig.ModelsYAML(model)+a2aMailbox+"    expose: [{agent: builder, token: "+a2aToken+", tokensPerDay: 5000}, "+
		"{agent: builder, token: "+a2aOtherToken+", caller: other, tokensPerDay: 5000}]\n").Serve()
	for _, token := range []string{a2aToken, a2aOtherToken} {
		caller := a2aCaller{t, g, "builder", token}
		a2aSays(t, caller.send("1", "hello", "").body, "Heard: hello")
		caller.refused(caller.send("2", "again", ""), a2aInvalidParams, "your limit of 5,000 tokens a day")
		a2aSays(t, caller.send("1", "hello", "").body, "Heard: hello")
	}
	if model.Count() != 2 {
		t.Errorf("the model was called %d times, want once for each caller", model.Count())
	}
}

func TestWorkForACallerWritesToNoPeerOnGitHub(t *testing.T) {
	t.Parallel()
	model, hub := fakemodel.New(t, a2aBuilder), rig.NewGitHub(t)
	g := rig.NewSite(t, rig.SandboxYAML(model, "access: {admins: [ann]}")+rig.GitHubYAML(hub.URL, "peers: [acme/docs]", "approval: never")+a2aMailbox+a2aExposures).Serve()
	g.AwaitIdle(g.Say("ann", "@builder hello"))
	a2aCaller{t, g, "builder", a2aToken}.send("1", "hello", "")
	if calls := model.Calls(); !calls[0].Offers("github_message") || calls[1].Offers("github_message") {
		t.Errorf("it has %q for a person, and %q for a caller", calls[0].Tools, calls[1].Tools)
	}
}

func TestACallersBoundsOnlyNarrow(t *testing.T) {
	t.Parallel()
	model := fakemodel.New(t, a2aBuilder)
	site := rig.NewSite(t, rig.ModelsYAML(model)+a2aWorkspace+a2aMailbox+a2aExposures)
	site.Agent("builder", `{"tools": ["*"], "collaboration": {"budget": {"modelCalls": 5}, "authority": {"files": ["docs"]}}}`)
	site.Write("work/docs/open.txt", "for all to read")
	site.Write("work/private.txt", "for nobody")
	g := site.Serve()
	for i, c := range []struct {
		bounds, path, says string
		granted            int64
	}{
		{`{}`, "docs/open.txt", "for all to read", 5},
		{`{"budget": {"modelCalls": 3}, "files": ["./docs/"], "depth": -9}`, "docs/open.txt", "for all to read", 3},
		{`{"budget": {"modelCalls": 1000000}, "files": ["."]}`, "private.txt", "Refused (authority)", 5},
		{`{"files": ["docs/..", "..", "/", ""]}`, "private.txt", "Refused (authority)", 5},
		{`{"files": ["docs/../.."]}`, "docs/open.txt", "Refused (authority)", 5},
		{`{"files": []}`, "docs/open.txt", "Refused (authority)", 5},
		{`{"tools": [["["], null]}`, "docs/open.txt", "Refused (authority)", 5},
		{`{"budget": {"modelCalls": -1, "wallMs": -1}}`, "docs/open.txt", `"exhausted":true`, 0},
	} {
		r := a2aCaller{t, g, "builder", a2aToken}.send(fmt.Sprint(i), "read "+c.path, `, "metadata": {"greenroom": `+c.bounds+`}`)
		a2aSays(t, r.body, c.says)
		if granted := g.Engagement(r.Result.Task.ID).Budget.Granted; granted.ModelCalls != c.granted {
			t.Errorf("%s was granted %+v, want %d calls", c.bounds, granted, c.granted)
		}
	}
}
