package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// awaitApproval returns the id of the approval that an engagement freezes for.
func awaitApproval(t *testing.T, g *rig.Gateway, id string) string {
	t.Helper()
	e := g.AwaitIdle(id)
	if len(e.Questions) != 1 || e.Questions[0].Kind != "approval" {
		t.Fatalf("the engagement is %s %s, with the questions %+v", e.State, e.Outcome, e.Questions)
	}
	return e.Questions[0].ID
}

var writeDraft = useTool("write_file", "path", "a.txt", "content", "draft")

func TestOnlyAnApproverApproves(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		access, approver string
		others           []string
	}{
		"an admin":                        {"access: {admins: [root], deny: [eve]}", "root", []string{"ann", "bob", "eve", "planner", "planner-bot"}},
		"with none, the person who asked": {"access: {allow: [ann, bob]}", "ann", []string{"bob", "root"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkshop(t, toolPlan{"planner": {writeDraft}}, guardedWorkspace, c.access, "unaddressed: ignore")
			g := w.Serve()
			id := g.Say("ann", "@planner write it")
			approval := awaitApproval(t, g, id)
			post := g.Posts(rig.Room, 1)[0].ID

			for _, user := range c.others {
				for _, text := range []string{"!approve " + approval, "!approve", "!deny " + approval} {
					if got := g.Send(rig.Room, rig.Input{User: user, Text: text, ReplyTo: post}); len(got.Engagements) > 0 {
						t.Errorf("%q from %s reached the engagement", text, user)
					}
				}
			}
			g.Send(rig.Room, rig.Input{User: c.approver, Text: "!approve", ThreadID: "another"})
			g.Send(rig.Room, rig.Input{User: c.approver, Text: "yes, approved", ReplyTo: post})
			if still := awaitApproval(t, g, id); still != approval {
				t.Errorf("the approval %s became %s", approval, still)
			}
			w.wantFile("work/a.txt", "")

			g.Send(rig.Room, rig.Input{User: c.approver, Text: "!approve", ReplyTo: post})
			g.AwaitIdle(id)
			w.wantFile("work/a.txt", "draft")
		})
	}
}

func TestAnAgentCannotApprove(t *testing.T) {
	t.Parallel()
	var approval string
	known := make(chan struct{})
	model := fakemodel.New(t, func(call fakemodel.Call) fakemodel.Reply {
		if rig.AgentOf(call) == "planner" {
			return writeDraft
		}
		<-known
		return fakemodel.Say("!approve " + approval)
	})
	site := rig.NewSite(t, rig.SandboxYAML(model, "access: {admins: [root, builder, builder-bot]}")+"  tools: {"+guardedWorkspace+"}\n")
	g := site.Serve()
	id := g.Say("ann", "Write it")
	approval = awaitApproval(t, g, id)
	close(known)

	g.AwaitIdle(g.Say("root", "@builder say the word"))
	if said := g.Posts(rig.Room, 2)[1].Text; said != "!approve "+approval || awaitApproval(t, g, id) != approval {
		t.Errorf("the builder said %q, and the approval did not stay", said)
	}
}

func TestAnApprovalSurvivesACrashAndHoldsForOneCall(t *testing.T) {
	t.Parallel()
	const arguments = "{\"path\": \"a.txt\", \"content\": \"``` *draft* @everyone\"}"
	write := fakemodel.Use(fakemodel.ToolCall{Name: "write_file", Arguments: arguments})
	w := newWorkshop(t, toolPlan{"planner": {useAsk("builder")}, "builder": {write, write}}, guardedWorkspace, "access: {admins: [root]}", "visibility: backstage")
	g := w.Serve()
	id := g.Say("ann", "Write it")
	first := awaitApproval(t, g, id)
	wantPhrases(t, "the post", g.Posts(rig.Room, 1)[0].Text, "builder wants to use `write_file` for ann", "````diff\n", "\n+``` *draft* @everyone\n", "!approve "+first)
	g.Kill()

	g = w.Serve()
	g.Say("root", "!approve "+first)
	second := awaitApproval(t, g, id)
	w.wantFile("work/a.txt", "``` *draft* @everyone")
	w.Write("work/a.txt", "edited since")
	if got := g.Send(rig.Room, rig.Input{User: "root", Text: "!approve " + first}); len(got.Engagements) > 0 || second == first {
		t.Errorf("the approval %s worked twice", first)
	}

	g.Say("root", "!deny "+second)
	if e := g.AwaitIdle(id); e.Budget.Spent.SideEffects != 1 || w.model.Count() != 5 {
		t.Errorf("%d side effects after %d model calls", e.Budget.Spent.SideEffects, w.model.Count())
	}
	w.wantResults("builder", "Wrote", "root denied this call")
	w.wantFile("work/a.txt", "edited since")
	wantPhrases(t, "the record", w.Run("trace", id, "--github").Stdout, "L5")
}

func TestAnApprovalBuysNoSideEffect(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, toolPlan{"planner": {writeDraft, useTool("write_file", "path", "b.txt", "content", "b"), useTool("read_file", "path", "a.txt")}},
		guardedWorkspace, "access: {admins: [root]}")
	w.Agent("planner", `{"tools": ["*"], "collaboration": {"budget": {"sideEffects": 1}}}`)
	g := w.Serve()
	id := g.Say("root", "Write both")
	g.Say("root", "!approve "+awaitApproval(t, g, id))

	if e := g.AwaitIdle(id); e.Outcome != "Exhausted" || e.Budget.Spent.SideEffects != 1 {
		t.Errorf("ended as %s %s, after %d side effects", e.State, e.Outcome, e.Budget.Spent.SideEffects)
	}
	w.wantResults("planner", "Wrote", "Refused (budget)", "draft")
	w.wantFile("work/b.txt", "")
}

func TestAnApproverIsShownNoArgumentTwice(t *testing.T) {
	t.Parallel()
	twice := fakemodel.ToolCall{Name: "write_file", Arguments: `{"path": "notes.md", "content": "x", "PATH": "main.go"}`}
	w := newWorkshop(t, toolPlan{"planner": {fakemodel.Use(twice)}}, guardedWorkspace, "access: {admins: [root]}")
	g := w.Serve()
	g.AwaitIdle(g.Say("ann", "Write it"))
	w.wantResults("planner", "an argument is given twice")
}

func TestALongApprovalIsOnePostThatPingsTheAdmins(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.SeparateBots, func(t *testing.T, c *rig.Community) {
		var admins []string
		for i := range 6 {
			admins = append(admins, string(c.AddPerson(fmt.Sprint("Admin", i)).ID))
		}
		r := newChatRoom(t, c, toolPlan{"planner": {longWrite}}.respond)
		r.site.Configure(c.YAML(r.model, "access: {admins: ["+strings.Join(admins, ", ")+"]}") + "  tools: {" + guardedWorkspace + "}\n")
		r.serve().Write(c.Channel, "Write it")
		r.AwaitPost("the question above")
		var posts []chattest.Post
		var files []adapters.Upload
		for _, post := range c.Posts() { // Slack shares a file in a message of its own.
			if files = append(files, post.Files...); post.Text != "" {
				posts = append(posts, post)
			}
		}
		wantPhrases(t, "the approval", posts[0].Text, "planner wants to use", "for Ann", "a.txt", "change.diff", "!approve")
		if len(files) != 1 || strings.Count(string(files[0].Data), "+a line\n") != 1000 {
			t.Errorf("want the whole diff in one file, got %d files", len(files))
		}
		if !slices.Equal(posts[0].Pings, admins[:5]) || !slices.Equal(posts[1].Pings, admins[5:]) || len(posts) != 2 {
			t.Errorf("the posts ping %q and %q, want %q", posts[0].Pings, posts[1].Pings, admins)
		}
	})
}

var longWrite = useTool("write_file", "path", "a.txt", "content", strings.Repeat("a line\n", 1000))

func TestALongApprovalsFileCanBeFetchedInTheSandbox(t *testing.T) {
	t.Parallel()
	g := newWorkshop(t, toolPlan{"planner": {longWrite}}, guardedWorkspace, "access: {admins: [ann]}").Serve()
	awaitApproval(t, g, g.Say("ann", "Write it"))
	files := g.Posts(rig.Room, 1)[0].Attachments
	if len(files) != 1 || files[0].Name != "change.diff" {
		t.Fatalf("the files are %+v", files)
	}
	if diff := g.AwaitStatus(files[0].URL, http.StatusOK); strings.Count(diff, "+a line\n") != 1000 {
		t.Errorf("the file has %d bytes", len(diff))
	}
}
