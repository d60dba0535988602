package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakeslack"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

const tinyPNG = "\x89PNG\r\n\x1a\npixels"

// downloadAll returns the content of each file in a sandbox's posts, or the address of one that lies elsewhere.
func downloadAll(t *testing.T, g *rig.Gateway, posts []rig.Message) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, post := range posts {
		for _, a := range post.Attachments {
			if _, twice := files[a.Name]; twice {
				t.Errorf("%s reached the room twice", a.Name)
			}
			if files[a.Name] = a.URL; strings.HasPrefix(a.URL, "/") {
				files[a.Name] = g.AwaitStatus(a.URL, http.StatusOK)
			}
		}
	}
	return files
}

func TestOnlyAToolAttaches(t *testing.T) {
	t.Parallel()
	plan := toolPlan{}
	w := newWorkshop(t, plan, openWorkspace)
	w.Write("work/a.txt", "private")
	mention := fakemodel.Say(fmt.Sprintf("See a.txt, ![it](work/a.txt), file://%s and [attachment 1] a.txt", filepath.Join(w.Dir, "work", "a.txt")))
	plan["planner"], plan["builder"] = []fakemodel.Reply{useAsk("builder"), mention}, []fakemodel.Reply{mention}
	g := w.Serve()

	g.AwaitIdle(g.Say("ann", "Show me"))
	if files := downloadAll(t, g, g.Posts(rig.Room, 3)); len(files) > 0 {
		t.Errorf("the room got %q", files)
	}
}

func TestTenAttachmentsBecomeEightAndANote(t *testing.T) {
	t.Parallel()
	var images []sdk.Content
	want := map[string]string{}
	for i := 1; i <= 10; i++ {
		data := fmt.Sprint(tinyPNG, i)
		if images = append(images, &sdk.ImageContent{MIMEType: "image/png", Data: []byte(data)}); i <= 8 {
			want[fmt.Sprintf("image-%d.png", i)] = data
		}
	}
	w := newWorkshop(t, toolPlan{"planner": {useAsk("builder")}, "builder": {useTool("files_get")}}, serveMCP(t, images...))
	g := w.Serve()

	g.AwaitIdle(g.Say("ann", "Show me"))
	posts := g.Posts(rig.Room, 3)
	if got := downloadAll(t, g, posts); !maps.Equal(got, want) {
		t.Errorf("the room got %q", got)
	}
	wantPhrases(t, "the answer", posts[2].Text, "Left out", "image-9.png, image-10.png")
	w.wantResults("planner", "[attachment 8] image-8.png. Left out, as a reply takes at most 8: image-9.png, image-10.png")
	if body := string(w.lastCall("planner").Body); strings.Contains(body, "pixels") || strings.Contains(body, "base64") {
		t.Errorf("the asker's model got more than a note:\n%s", body)
	}
}

func TestAFileIsJudgedUnderItsProducersAuthority(t *testing.T) {
	t.Parallel()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a link was fetched") }))
	t.Cleanup(elsewhere.Close)
	w := newWorkshop(t, toolPlan{
		"planner": {useTool("delegate", "agent", "builder", "brief", "Go"), useTool("read_file", "path", "plans/secret.txt")},
		"builder": {useTool("files_get"), useTool("attach_file", "path", "plans/secret.txt"), useTool("attach_file", "path", "site/empty.txt")},
	}, "", "visibility: summary")
	link := func(name string) sdk.Content {
		w.Write("work/"+name, "content of "+name)
		return &sdk.ResourceLink{Name: name, URI: "file://" + filepath.Join(w.Dir, "work", name)}
	}
	server := serveMCP(t, link("plans/secret.txt"), link("site/page.txt"), &sdk.ResourceLink{Name: "chart.png", URI: elsewhere.URL + "/chart.png"})
	w.equip(openWorkspace+", "+server, "visibility: summary")
	w.Write("work/site/empty.txt", "")
	w.Agent("builder", `{"tools": ["*"], "collaboration": {"authority": {"files": ["site"]}}}`)
	g := w.Serve()

	e := g.AwaitIdle(g.Say("ann", "Show me"))
	w.wantResults("planner", "mailId", "content of plans/secret.txt")
	w.wantResults("builder", "Refused (authority)", "Refused (authority)", "Attached")
	want := map[string]string{"page.txt": "content of site/page.txt", "empty.txt": "", "chart.png": elsewhere.URL + "/chart.png"}
	if got := downloadAll(t, g, g.Posts(rig.Room, 1)); !maps.Equal(got, want) || len(e.Blocks) != 2 {
		t.Errorf("the room got %q, and the refusals are %+v", got, e.Blocks)
	}
}

func TestAGeneratedImageReachesTheRoomUnasked(t *testing.T) {
	t.Parallel()
	painter := fakemodel.New(t, fakemodel.InOrder(fakemodel.Reply{Image: agents.Attachment{Data: []byte(tinyPNG)}}))
	model := fakemodel.New(t, toolPlan{"planner": {useAsk("builder")}, "builder": {useTool("generate_image", "prompt", "a cat")}}.respond)
	g := rig.NewSite(t, teamOnModels(modelEntry("default", "openai", model.URL), modelEntry("painter", "openai", painter.URL))+
		"  tools: {image: {model: painter}}\n").Serve()

	e := g.AwaitIdle(g.Say("ann", "Draw a cat"))
	if e.Outcome != "Success" || e.Budget.Spent.SideEffects != 1 || painter.Count() != 1 || !painter.Calls()[0].Mentions("a cat") {
		t.Fatalf("ended as %s %s, after %d images and %d side effects", e.State, e.Outcome, painter.Count(), e.Budget.Spent.SideEffects)
	}
	if got := downloadAll(t, g, g.Posts(rig.Room, 3)); !maps.Equal(got, map[string]string{"image.png": tinyPNG}) {
		t.Errorf("the room got %q", got)
	}
}

var personsFiles = []adapters.Upload{
	{Name: "shot.png", MediaType: "image/png", Data: []byte(tinyPNG)},
	{Name: "notes.txt", MediaType: "text/plain", Data: []byte("Buy milk")},
	{Name: "paper.pdf", MediaType: "application/pdf", Data: []byte("%PDF- pages")},
}

func wantPersonsFiles(t *testing.T, call fakemodel.Call) {
	t.Helper()
	mail := call.Last()
	wantPhrases(t, "the lead's mail", mail.Text, "Buy milk", "paper.pdf")
	if len(mail.Images) != 1 || string(mail.Images[0].Data) != tinyPNG || len(mail.PDFs) != 1 || string(mail.PDFs[0].Data) != "%PDF- pages" {
		t.Errorf("the lead got %q, with %d images and %d PDFs", mail.Text, len(mail.Images), len(mail.PDFs))
	}
}

func TestAPersonsFilesReachTheLeadInTheSandbox(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, nil, "")
	g := w.Serve()
	speech := rig.Input{User: "ann", Text: "Look"}
	for _, file := range personsFiles {
		speech.Attachments = append(speech.Attachments, rig.Upload(file))
	}
	g.AwaitIdle(g.Send(rig.Room, speech).Engagements[0])
	wantPersonsFiles(t, w.lastCall("planner"))
}

// On Matrix each file is a message of its own, which has a test of its own.
func TestFilesGoBothWaysOnThePlatforms(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, []rig.Setup{rig.DiscordBots, rig.DiscordPersonas, rig.SlackBots, rig.SlackPersonas}, func(t *testing.T, c *rig.Community) {
		model := fakemodel.New(t, toolPlan{"builder": {useAsk("reviewer"), fakemodel.Say("Here it is.")}, "reviewer": {useTool("attach_file", "path", "report.txt")}}.respond)
		site := rig.NewSite(t, c.YAML(model)+"  tools: {"+openWorkspace+"}\n")
		site.Write("work/report.txt", "All is well")
		g := site.Serve()

		c.Say(chattest.Input{From: c.Ann.ID, Location: c.Channel, Text: c.Address("builder") + " look", Files: personsFiles})
		c.AwaitPost("Here it is.")
		wantPersonsFiles(t, model.Calls()[0])
		uploads := func() (all []adapters.Upload) {
			for _, post := range c.Posts() {
				all = append(all, post.Files...)
			}
			return all
		}
		c.Until("an upload", func() bool { return len(uploads()) > 0 })
		g.Stop()
		if got := uploads(); len(got) != 1 || got[0].Name != "report.txt" || string(got[0].Data) != "All is well" {
			t.Errorf("the room got %q", got)
		}
	})
}

func TestAFileTooLargeIsNamed(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.SeparateBots, func(t *testing.T, c *rig.Community) {
		model := fakemodel.New(t, toolPlan{"planner": {useTool("attach_file", "path", "dump.bin"), fakemodel.Say("Here it is.")}}.respond)
		site := rig.NewSite(t, c.YAML(model)+"  tools: {"+openWorkspace+"}\n")
		site.Write("work/dump.bin", "more than the platform takes")
		if c.Discord != nil {
			c.Discord.SetUploadLimit(1)
		} else {
			c.Slack.OnCall(func(call fakeslack.Call) (f fakeslack.Failure) {
				if call.Method == "upload" {
					f.Status = http.StatusRequestEntityTooLarge
				}
				return f
			})
		}
		site.Serve()

		huge := adapters.Upload{Name: "film.mov", MediaType: "video/quicktime", Data: make([]byte, agents.MaxAttachmentBytes+1)}
		c.Say(chattest.Input{From: c.Ann.ID, Location: c.Channel, Text: "Swap", Files: []adapters.Upload{huge}})
		wantPhrases(t, "the notice", c.AwaitPost("film.mov").Text, "25 MiB")
		c.AwaitPost("Here it is.")
		c.AwaitPost("dump.bin")
		if !model.Calls()[0].Mentions("film.mov") || slices.ContainsFunc(c.Posts(), func(p chattest.Post) bool { return len(p.Files) > 0 }) {
			t.Errorf("the lead read %q, and the posts are %+v", model.Calls()[0].Last().Text, c.Posts())
		}
	})
}
