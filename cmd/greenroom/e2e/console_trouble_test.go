package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestConsoleSaysWhyGitHubIsBehind(t *testing.T) {
	t.Parallel()
	for cause, failure := range map[string]fakegithub.Failure{
		"503":        {Status: http.StatusServiceUnavailable},
		"rate limit": {Limit: fakegithub.Secondary, Status: http.StatusForbidden, RetryAfter: time.Hour},
	} {
		t.Run(cause, func(t *testing.T) {
			site, hub := recordingSite(t, rig.Standard)
			hub.SetFailures(func(fakegithub.Request) fakegithub.Failure { return failure })
			g := site.Serve()
			b := openBrowser(t)
			b.visit(g.URL + "/workrooms")
			b.awaitLive()
			g.Say("ann", recordedRequest)
			b.awaitContains(".failures li", "Waiting", "to GitHub", cause)
			b.awaitText(".unsent", "Record delayed")
			b.awaitText("#retry")
			awaitOutbox(t, site, cause)
		})
	}
}

func TestConsoleListsEachFailedWrite(t *testing.T) {
	t.Parallel()
	site, hub := recordingSite(t, rig.Standard)
	hub.SetFailures(func(r fakegithub.Request) fakegithub.Failure {
		switch {
		case r.IsWrite() && strings.HasSuffix(r.Path, "/issues/1/comments"):
			return fakegithub.Failure{Status: http.StatusServiceUnavailable}
		case r.IsWrite() && strings.HasSuffix(r.Path, "/issues/2/comments"):
			return fakegithub.Failure{Status: http.StatusGone}
		}
		return fakegithub.Failure{}
	})
	g := site.Serve()
	b := openBrowser(t)
	waiting := g.AwaitIdle(g.Say("ann", recordedRequest)).ID
	hub.AwaitIssue(1, func(fakegithub.Issue) bool { return true })
	givenUp := g.AwaitIdle(g.Say("bob", recordedRequest)).ID
	failureOf := func(id string) string { return fmt.Sprintf(`.failures li:has(a[href$="%s"])`, id) }

	b.visit(g.URL + "/workrooms")
	b.awaitContains(failureOf(waiting), "Waiting", "to GitHub", "503", "keeps trying")
	b.awaitContains(failureOf(givenUp), "Given up", "5 writes to GitHub", "Fix the cause")
	b.awaitTrue(fmt.Sprintf(`!document.querySelector(%q).innerText.includes("503")`, failureOf(givenUp)+" .cause"))
	b.awaitText(".unsent", "Record incomplete", "Record delayed")
	b.inspect("workrooms-outbox")
	b.click(".request a")
	b.awaitContains("#issue", "Open the issue", "The issue is incomplete")
	b.awaitText(".failures .badge", "Given up")
	b.inspect("engagement-outbox")

	hub.SetFailures(nil)
	hub.AwaitClosed(1)
	b.visit(g.URL + "/workrooms")
	b.awaitLive()
	b.awaitText("#backlog b", "0")
	b.awaitText(".failures .badge", "Given up")
	if retry := site.Run("outbox", "retry", "--url", g.URL); retry.Exit != 0 {
		t.Fatalf("outbox retry ended as %+v", retry)
	}
	b.awaitText("#backlog small", "everything is delivered")
	b.awaitText(".failures, .unsent")
}

func TestConsoleGivesTheNextStep(t *testing.T) {
	t.Parallel()
	var hasHung atomic.Bool
	hung := make(chan struct{})
	site := rig.NewSite(t, rig.SandboxYAML(fakemodel.New(t, func(call fakemodel.Call) fakemodel.Reply {
		switch mail := rig.MailOf(call); {
		case rig.AgentOf(call) == "builder":
			return fakemodel.Say(rig.Draft)
		case rig.AgentOf(call) == "reviewer":
			return fakemodel.Use(rig.Ask("builder", "Again?"))
		case strings.Contains(mail, "Fail"):
			return fakemodel.Reply{Status: http.StatusUnauthorized, Text: "no such key"}
		case strings.Contains(mail, "Go on for ever"):
			return fakemodel.Reply{Text: "Half a draft", Finish: "length"}
		case strings.Contains(mail, "Hang"):
			if !hasHung.Swap(true) {
				close(hung)
				<-call.Context.Done()
			}
			return fakemodel.Say(rig.Answer)
		default:
			return askThePerson(call)
		}
	})))
	g := site.Serve()
	ask := func(user, text string) string {
		return g.Send(rig.Room, rig.Input{User: user, Text: text, ThreadID: user}).Engagements[0]
	}
	failed, exhausted, looping, parked := ask("ann", "Fail"), ask("bob", "Go on for ever"), ask("cat", "@reviewer Loop"), ask("dan", "Plan it")
	for _, id := range []string{failed, exhausted, looping, parked} {
		g.AwaitIdle(id)
	}
	cutOff := ask("eve", "Hang")
	<-hung
	g.Kill()
	site.Exec(fmt.Sprintf("UPDATE engagement_events SET version = 99 WHERE engagement_id = '%s' AND type = 'question_put'", parked))
	site.Exec(fmt.Sprintf("UPDATE engagements SET state = 'running' WHERE id = '%s'", parked))
	g = site.Serve()
	wantSuccess(t, g, cutOff)
	b := openBrowser(t)

	for _, c := range []struct{ name, id, cause, next string }{
		{"failed", failed, "refused the apiKey", "Ask an admin to fix that"},
		{"exhausted", exhausted, "cut off", "Say !continue"},
		{"looping", looping, "This looks like a loop", "Say below how to go on"},
		{"parked", parked, "version 99", "Restart the gateway"},
	} {
		b.visit(g.URL + "/workrooms/" + c.id)
		b.awaitContains("#heading #next-step", c.cause, c.next)
		b.inspect("engagement-" + c.name)
	}
	b.visit(g.URL + "/workrooms/" + cutOff)
	b.awaitContains("#timeline", "loses a model call to a restart")

	b.visit(g.URL + "/workrooms?state=running")
	b.awaitText(".stats a b", "0", "1")
	b.awaitText("#matches", "0 engagements")
	b.click("#parked a")
	b.awaitText("#listing .badge", "Parked")
	b.inspect("workrooms-parked")
}

func TestConsoleListKeepsItsPosition(t *testing.T) {
	t.Parallel()
	yaml := rig.SandboxYAML(fakemodel.New(t, func(fakemodel.Call) fakemodel.Reply { return fakemodel.Say(rig.Answer) }))
	site := rig.NewSite(t, yaml)
	g := site.Serve()
	ask := func(user, text string) { g.AwaitIdle(g.Say(user, text)) }
	ask("ann", "## Fix **the** `logout` in __init__.py")
	for i := range 52 {
		ask(fmt.Sprint("user", i), fmt.Sprint("Login page ", i))
	}
	g.Stop()
	site.Configure(strings.Replace(yaml, "id: room", "id: renamed", 1))
	g = site.Serve()
	b := openBrowser(t)

	b.visit(g.URL + "/workrooms/")
	b.awaitText("#matches", "53 engagements")
	b.awaitTrue(`[...document.querySelectorAll("a[href], button, select, input:not([type=hidden])")].findIndex(e => e.rel === "next") < 20`)
	b.awaitTrue(`{ const e = document.querySelector("[name=venue]"); e.value = "room"; e.selectedOptions[0].text === "room (removed)" }`)
	b.click(`[name="q"]`)
	b.press("LOGIN")
	b.click(".filters button")
	b.awaitText("#matches", "52 engagements")
	b.click(`[rel="next"]`)
	b.awaitText(".request a", "Login page 1", "Login page 0")
	b.click("tr:last-child .request a")
	b.awaitText("h1", "Login page 0")
	b.click("#back")
	b.awaitText(".request a", "Login page 1", "Login page 0")
	b.awaitText("tr:target .request a", "Login page 0")
	b.await(`[name="q"], [name="venue"]`, "value", "LOGIN", "room")
	b.inspect("workrooms-search")

	b.visit(g.URL + "/workrooms?q=logout")
	b.awaitText(".request a", "Fix the logout in __init__.py")
}
