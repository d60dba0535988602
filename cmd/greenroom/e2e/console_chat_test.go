package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func wantEngagements(t *testing.T, g *rig.Gateway, want int) {
	t.Helper()
	var list struct{ Engagements []struct{ ID string } }
	if g.Get("/api/engagements", &list); len(list.Engagements) != want {
		t.Errorf("there are %d engagements, want %d", len(list.Engagements), want)
	}
}

func TestConsoleAnswersOldQuestions(t *testing.T) {
	t.Parallel()
	g := rig.NewSite(t, rig.SandboxYAML(fakemodel.New(t, askThePerson), "unaddressed: ignore", "access: {admins: [grace]}")).Serve()
	g.Send(rig.Room, rig.Input{User: "cat", ID: "first", Text: "Good morning"})
	anns, bobs := g.AwaitIdle(g.Say("ann", "@planner Plan it")).ID, g.AwaitIdle(g.Say("bob", "@planner Plan it")).ID
	for i := range 110 {
		g.Send(rig.Room, rig.Input{User: fmt.Sprint("user", i), Text: fmt.Sprint("Line ", i)})
	}
	g.Send(rig.Room, rig.Input{User: "dan", Text: "Morning", ReplyTo: "first"})
	g.Send(rig.Room, rig.Input{User: "dan", Text: "Morning again", ReplyTo: "first", ThreadID: "aside"})
	b := openBrowser(t)

	b.visit(g.URL)
	b.click(".quoted")
	b.awaitText(".revealed .prose", "Good morning")
	b.visit(g.URL + "/?thread=aside")
	b.click(".quoted")
	b.awaitText(".revealed .prose", "Good morning")

	b.visit(g.URL)
	b.awaitLive()
	b.awaitText(".question")
	b.speakAs("ann")
	b.awaitText(".question p", "planner has a question for ann")
	b.speakAs("grace")
	b.awaitText(".question q", "Which colour?", "Which colour?")
	b.click("[data-answer]")
	b.awaitText("#chips button", "Replying to planner")
	b.inspect("chat-question")
	b.say("Blue")
	b.awaitText(".question p", "planner has a question for bob")
	wantSuccess(t, g, anns)

	b.visit(g.URL + "/workrooms/" + bobs)
	b.awaitText(".answer .prose", "Which colour?")
	b.inspect("engagement-question")
	b.click(".answer textarea")
	b.press("Green")
	b.click(".answer button")
	b.awaitText(".facts .badge", "Success")
	b.awaitContains("#timeline", "the gateway's operator", "Green")
	wantEngagements(t, g, 2)
}

func TestConsoleKeepsDraftsAndNames(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t, rig.SandboxYAML(fakemodel.New(t, rig.Standard), "access: {allow: [operator, guest]}"))
	site.Write("notes.txt", "Keep it short.")
	g := site.Serve()
	b := openBrowser(t)
	b.loadsMayFail.Store(true)

	b.visit(g.URL + "/?thread=none")
	b.awaitText("h1", "No such thread")
	b.inspect("no-such-thread")
	b.visit(g.URL)
	b.click(`[data-insert="!agents"]`)
	b.click(`[data-insert="!help"]`)
	b.await("#text", "value", "!help")
	b.awaitTrue(`document.getElementById("text").select() === undefined`)
	const code = `@builder __init__.py 2*3*4 C:\Users\_me`
	b.press(code, kb.Enter)
	b.awaitText(".post .prose", code, rig.Draft)
	b.click(".engagement-link")
	b.awaitText("h1, .step .prose", code, code, rig.Draft)

	t.Log("The whole draft returns.")
	b.visit(g.URL)
	b.click(".post:last-child [data-reply]")
	inTab(b, chromedp.SetUploadFiles(chromedp.CSS("#picker"), []string{filepath.Join(site.Dir, "notes.txt")}))
	b.awaitText("#chips button", "Replying to builder", "notes.txt")
	b.press("Use these")
	b.visit(g.URL + "/workrooms")
	b.visit(g.URL)
	b.awaitText("#chips button", "Replying to builder", "notes.txt")
	b.await("#text", "value", "Use these")

	t.Log("It is sent once, though the first response is lost.")
	b.awaitTrue(`{ const real = fetch; window.fetch = (...request) => real(...request).then(() => new Promise(() => {})); true }`)
	b.click("#send")
	b.awaitText(".post .name", "operator", "builder", "operator", "builder")
	inTab(b, chromedp.Reload())
	b.await("#text", "value", "Use these")
	b.click("#send")
	b.await("#text", "value", "")
	b.awaitText(".file", "notes.txt\n14 bytes")
	wantEngagements(t, g, 2)

	t.Log("Each tab keeps its name.")
	b.speakAs("guest")
	other := openTab(b.ctx, t)
	other.visit(g.URL)
	other.await("#person", "value", "operator")
	other.speakAs("stranger")
	other.awaitContains("#excluded", "stranger may not use this venue", "access.allow")
	other.press("Hello", kb.Enter)
	other.awaitText("#error", "Not sent: stranger may not use this venue.")
	other.await("#text", "value", "Hello")
	other.inspect("chat-excluded")
	other.speakAs("operator")
	other.awaitText("#excluded")
	inTab(b, devtools(page.BringToFront, cdp.Empty{}))
	b.visit(g.URL + "/workrooms")
	b.click(".topbar nav a")
	b.await("#person", "value", "guest")
	b.say("@builder Again")
	b.awaitText(".post .name", "operator", "builder", "operator", "builder", "guest", "builder")
}

func TestConsoleFitsLongNames(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("Wolfeschlegelstein", 2)
	site := rig.NewSite(t, rig.SandboxYAML(fakemodel.New(t, rig.Standard), "label: "+long+long))
	site.Agent("builder", fmt.Sprintf(`{"description": "Builds", "name": %q}`, long))
	g := site.Serve()
	request := g.Send(rig.Room, rig.Input{User: long, Text: "Plan " + long + long})
	g.AwaitIdle(request.Engagements[0])
	b := openBrowser(t)

	for name, path := range map[string]string{
		"chat": "/", "thread": "/?thread=" + request.ID, "workrooms": "/workrooms", "engagement": "/workrooms/" + request.Engagements[0], "usage": "/usage",
	} {
		b.visit(g.URL + path)
		b.inspect("long-" + name)
	}
	inTab(b, chromedp.EmulateViewport(360, 760))
	b.visit(g.URL)
	b.awaitText(".post .name", long, "planner", long, "planner", "reviewer", "planner")
	b.awaitTrue(`[...document.querySelectorAll(".post .name")].every(e => e.scrollWidth <= e.clientWidth)`)
}
