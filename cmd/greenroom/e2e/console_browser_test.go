package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestConsoleShowsThreeAgentsAnswering(t *testing.T) {
	t.Parallel()
	proceed := make(chan struct{})
	model := fakemodel.New(t, func(call fakemodel.Call) fakemodel.Reply {
		if rig.AgentOf(call) != "planner" {
			select {
			case <-proceed:
			case <-call.Context.Done():
			}
		}
		return rig.Standard(call)
	})
	g := rig.NewSite(t, rig.SandboxYAML(model)).Serve()
	b := openBrowser(t)

	b.visit(g.URL + "/workrooms")
	b.awaitText(".empty h2", "No engagements yet")
	b.inspect("workrooms-empty")
	b.click(`.empty a`)
	b.awaitText(".welcome h2", "The team is here")
	b.awaitLive()
	b.awaitText("#scripted")

	b.click("#text")
	b.press("@P")
	b.awaitText("#completions b", "@planner", "@pm")
	b.inspect("chat-empty")
	b.press(kb.ArrowDown, kb.Tab, "Plan a login page")
	b.await("#text", "value", "@pm Plan a login page")
	b.press(kb.Enter)
	b.awaitText("#typing", "builder is typing")
	b.awaitText(".welcome")
	proceed <- struct{}{}
	b.awaitText("#typing", "reviewer is typing")
	b.awaitText(".post .name", "operator", "planner", "builder", "planner")

	b.click(".post .engagement-link")
	b.awaitLive()
	b.awaitText(".facts .badge", "Running")
	b.awaitText(".step.active .verb", "is waiting for reviewer", "is thinking")
	b.inspect("engagement-running")
	b.click("#record summary")
	proceed <- struct{}{}
	b.awaitText(".facts .badge", "Success")
	b.awaitText(".lane b", "operator", "planner", "builder", "reviewer")
	b.awaitText(".arrow b", "asks", "asks", "answers", "asks", "answers", "answers")
	b.awaitText(".step .prose", "@pm Plan a login page", "Please draft it.", rig.Draft, "Please review it.", rig.Review, rig.Answer)
	b.awaitText("#budget tbody td:first-of-type", "3", "1", "1")
	b.await("#record details", "open", "true") // An update leaves alone what the reader has opened.

	b.click(".heading .plain")
	b.awaitText(".request a", "@pm Plan a login page")
	b.awaitLive()
	g.Say("ann", "@builder And a logout page")
	b.awaitText("#listing .badge", "Running", "Success")
	proceed <- struct{}{}
	b.awaitText("#listing .badge", "Success", "Success")

	b.click(".topbar nav a")
	b.awaitText(".post .name", "operator", "planner", "builder", "planner", "reviewer", "planner", "ann", "builder")
}

func TestConsoleWithTheExampleTeam(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t, fmt.Sprintf(`
http: {token: %s}
ai:
  agentsDir: %q
  venues:
    - id: product-room
      conversation: {platform: sandbox, sceneId: product-room}
      members: [{agent: planner, aliases: [pm]}, {agent: builder, aliases: [dev]}, {agent: reviewer, aliases: [qa]}]
    - id: support
      conversation: {platform: sandbox, sceneId: support}
      replyIn: thread
      members: [{agent: planner}]
    - id: direct
      conversation: {platform: sandbox, sceneType: private, sceneId: "*"}
      members: [{agent: planner}]
`, consoleToken, filepath.Join(rig.Root(), "agents")))
	g := site.Serve()
	b := openBrowser(t)

	b.visit(g.URL + "/?venue=product-room")
	b.inspect("signin")
	b.click("#token")
	b.press(consoleToken, kb.Enter)
	b.awaitText("#scripted b", "A script stands in for the model.")
	b.await("html", "baseURI", g.URL+"/?venue=product-room")
	b.inspect("chat-welcome")
	b.say("Plan a login page")
	b.awaitText(".post .name", "operator", "Planner", "Builder", "Planner", "Reviewer", "Planner")
	b.inspect("chat")
	b.click(".post .engagement-link")
	b.awaitText(".facts .badge", "Success")
	b.inspect("engagement")

	b.visit(g.URL + "/?venue=support")
	b.say("Plan a help page")
	b.awaitText(".replies", "3 messages in thread")
	b.awaitText(".post .name", "operator")
	b.click("#threads a")
	b.awaitText(".post .name", "operator", "Planner", "Planner", "Planner")

	b.visit(g.URL + "/?venue=direct")
	b.say("Plan my day")
	b.awaitText(".post .name", "operator", "Planner")
	b.speakAs("Zoë")
	b.awaitText(".welcome h2", "The team is here")
	b.say("Plan my week")
	b.awaitText(".post .name", "Zoë", "Planner")

	b.visit(g.URL + "/workrooms")
	b.awaitText(".request a", "Plan my week", "Plan my day", "Plan a help page", "Plan a login page")
	b.inspect("workrooms")
	b.click("#signout")
	b.awaitText("h1", "Sign in to Greenroom")
	b.visit(g.URL + "/workrooms")
	b.awaitText("h1", "Sign in to Greenroom")
}

func TestConsoleApprovalsRepliesAndFiles(t *testing.T) {
	t.Parallel()
	const answer = "## Saved\n\n| File | Lines |\n|---|--:|\n| `plan.md` | 1 |\n\n- [x] written\n- [ ] reviewed\n\n" +
		"<script>console.error('ran')</script> ![chart](https://example.invalid/chart.png) [run](javascript:console.error('ran'))"
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 120, 40))); err != nil {
		t.Fatal(err)
	}
	model := fakemodel.New(t, func(call fakemodel.Call) fakemodel.Reply {
		switch {
		case call.API == fakemodel.Images:
			return fakemodel.Reply{Image: agents.Attachment{Data: picture.Bytes()}}
		case rig.AgentOf(call) == "builder" && len(call.Results()) == 0:
			return fakemodel.Use(fakemodel.Tool("generate_image", map[string]string{"prompt": "A login page"}))
		case rig.AgentOf(call) == "builder":
			return fakemodel.Say(rig.Draft)
		case len(call.Results()) > 0:
			return fakemodel.Say(answer)
		default:
			return fakemodel.Use(
				fakemodel.Tool("board_write", map[string]string{"key": "plan", "kind": "todo", "content": "Save the plan"}),
				rig.Ask("designer", "Which colour?"),
				fakemodel.Tool("write_file", map[string]string{"path": "plan.md", "content": "One form."}))
		}
	})
	site := rig.NewSite(t, rig.SandboxYAML(model, "access: {admins: [grace]}")+"  tools: {workspace: {root: work}, image: {model: default}}\n")
	site.Write("work/sketch.png", picture.String())
	site.Write("work/notes.txt", "Keep it short.")
	site.Write("work/large.txt", strings.Repeat("x", 1<<20))
	g := site.Serve()
	b := openBrowser(t)
	attach := func(name string) {
		inTab(b, chromedp.SetUploadFiles(chromedp.CSS("#picker"), []string{filepath.Join(site.Dir, "work", name)}))
	}

	b.visit(g.URL)
	b.awaitLive()
	attach("large.txt")
	b.awaitText("#chips button", "large.txt")
	b.press("Save the plan", kb.Enter)
	b.awaitText("#error", "Not sent: the files of one message can be at most 700 KiB here.")
	b.click("#chips button")
	attach("sketch.png")
	attach("notes.txt")
	b.awaitText("#chips button", "sketch.png", "notes.txt")
	b.press(kb.Enter)
	b.awaitText(".file", "notes.txt\n14 bytes")
	b.await(".picture img", "naturalWidth", "120")

	b.click(".post .buttons .primary")
	b.awaitText("#reply .prose", "Only an admin of this room can decide that.")
	b.awaitText(".question p")
	b.speakAs("grace")
	b.awaitText(".question p", "planner wants to run write_file for operator")
	b.inspect("chat-approval")
	b.click(".question .primary")
	b.awaitText(".question p")
	b.awaitText(".post:last-child td", "plan.md", "1")
	b.awaitText(".post:last-child .prose > p", "<script>console.error('ran')</script> chart [run](javascript:console.error('ran'))")

	b.click(".post:last-child [data-reply]")
	b.awaitText("#chips button", "Replying to planner")
	b.say("@builder thanks")
	b.awaitText(".quoted b", "planner")
	b.awaitText(".post:last-child .prose", rig.Draft)
	b.await(".post:last-child img", "naturalWidth", "120")
	b.inspect("chat-markdown")

	b.click(".post:last-child [data-open-thread]")
	b.awaitText(".post .prose", rig.Draft)
	b.say("And in blue?")
	b.awaitText(".post .name", "builder", "grace", "builder")
	b.inspect("chat-thread")
	b.click("#leave-thread")
	b.awaitText(".replies", "2 messages in thread")

	b.click(".post .engagement-link")
	b.awaitText(".block > a", "planner may not write to designer")
	b.awaitText("#board .prose", "Save the plan")
	b.inspect("engagement-busy")
}

func TestConsoleDoubleClickIsOneApproval(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, toolPlan{"planner": {writeDraft}}, guardedWorkspace, "access: {admins: [operator]}")
	g := w.Serve()
	awaitApproval(t, g, g.Say("ann", "Write it"))
	bobs := g.Say("bob", "Write it")
	waiting := awaitApproval(t, g, bobs)
	b := openBrowser(t)
	b.visit(g.URL)
	b.awaitLive()
	b.awaitText(".question p", "planner wants to run write_file for ann", "planner wants to run write_file for bob")
	b.awaitText(".question:last-child pre", `{"content":"draft","path":"a.txt"}`)

	b.click(".question .primary")
	b.awaitText(".question p", "planner wants to run write_file for bob")
	inTab(b, chromedp.Evaluate[bool](`document.querySelector(".question .primary").dispatchEvent(new MouseEvent("click", {bubbles: true, detail: 2}))`))
	b.say("!status")
	if still := awaitApproval(t, g, bobs); still != waiting {
		t.Errorf("the approval %s became %s", waiting, still)
	}

	b.visit(g.URL + "/workrooms/" + bobs)
	b.awaitLive()
	b.awaitText(".approval p", "Run write_file for bob?")
	b.inspect("engagement-approval")
	b.click(".approval .primary")
	b.awaitText(".approval p")
	if e := g.AwaitIdle(bobs); e.Budget.Spent.SideEffects != 1 {
		t.Errorf("ended as %s, after %d side effects", e.Outcome, e.Budget.Spent.SideEffects)
	}
}

func TestConsoleLoadsOlderMessagesOnAPhone(t *testing.T) {
	t.Parallel()
	g := rig.NewSite(t, rig.SandboxYAML(fakemodel.New(t, rig.Standard), "unaddressed: ignore")).Serve()
	b := openBrowser(t)
	var said []string
	for i := range 60 {
		said = append(said, fmt.Sprint("Line ", i))
		g.Send(rig.Room, rig.Input{User: "ann", Text: said[i]})
	}

	inTab(b, chromedp.EmulateViewport(375, 760))
	b.visit(g.URL)
	b.awaitText(".prose", said[10:]...)
	b.click("#older")
	b.awaitText(".prose", said...)
	b.awaitText("#older")
	for _, text := range []string{"Before the tab is shown again", "After it"} {
		said = append(said, text)
		g.Send(rig.Room, rig.Input{User: "ann", Text: text})
		inTab(b, chromedp.Evaluate[bool](`document.dispatchEvent(new Event("visibilitychange"))`)) // The page connects afresh.
		b.awaitText(".prose", said...)
	}

	b.awaitText(".team b")
	b.click("#open-drawer")
	b.click(".team button:last-child")
	b.awaitText(".team b")
	b.await("#text", "value", "@reviewer ")
	inTab(b, chromedp.Reload())
	b.await("#text", "value", "@reviewer ")
}

func TestConsoleEditsAndDeletes(t *testing.T) {
	t.Parallel()
	g := rig.NewSite(t, rig.SandboxYAML(fakemodel.New(t, rig.Standard), "unaddressed: ignore")).Serve()
	g.Send(rig.Room, rig.Input{User: "ann", ID: "first", Text: "port 8"})
	g.Send(rig.Room, rig.Input{User: "bob", Text: "sure?", ReplyTo: "first"})
	b := openBrowser(t)
	b.visit(g.URL)
	b.awaitLive()

	b.click(`[data-id="first"] [data-edit]`)
	b.await("#text", "value", "port 8")
	b.press("0", kb.Enter)
	b.awaitText(".post .prose", "port 80", "sure?")
	b.awaitText(".body > small", "(edited)")
	b.awaitText(".quoted span", "port 80")
	b.await("#text", "value", "")

	pollTab(b, "(window.confirm = () => true)()", func(done bool) bool { return done })
	b.click(`[data-id="first"] [data-delete]`)
	b.awaitText(".post .prose", "This message was deleted.", "sure?")
	b.awaitText(".quoted span", "This message was deleted.")
	b.inspect("chat-deleted")
}
