package intake_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/enginetest"
	"github.com/greenroom/greenroom/venues/internal/intake"
)

// writer is a tool that needs approval, and counts its runs.
type writer struct{ runs atomic.Int32 }

func (*writer) Spec() agents.ToolSpec {
	return agents.ToolSpec{Name: "write_file", Description: "Writes.", SideEffect: true}
}

func (w *writer) Run(context.Context, agents.Invocation) (agents.Result, error) {
	w.runs.Add(1)
	return agents.Result{Text: "Wrote."}, nil
}

// writing calls the tool, and replies with its result.
func writing(_ context.Context, req agents.Request) (agents.Response, error) {
	if last := req.Messages[len(req.Messages)-1]; last.Mail == nil {
		return agents.Response{Text: last.Text}, nil
	}
	return enginetest.Call("write_file", `{"content":"salary"}`), nil
}

const (
	groupScene = "{platform: sandbox, sceneId: room}"
	ownScene   = "{platform: sandbox, sceneId: room, sceneType: private}"
	anyScene   = `{platform: sandbox, sceneId: "*", sceneType: private}`
)

// withWriter runs the venue "room", and the group venues "staff" and "lobby". Only staff has the admin root.
func withWriter(t *testing.T, conversation, settings string, model enginetest.Model, test func(*enginetest.Gateway, *writer)) {
	t.Parallel()
	tool := new(writer)
	enginetest.Run(t, enginetest.Options{Model: model, Tools: agents.Tools{tool}, YAML: fmt.Sprintf(`
ai:
  venues:
    - {id: room, conversation: %s, members: [{agent: builder}], %s}
    - {id: staff, conversation: {platform: sandbox, sceneId: staff}, members: [{agent: builder}], access: {admins: [root, other]}}
    - {id: lobby, conversation: {platform: sandbox, sceneId: lobby}, members: [{agent: builder}], access: {admins: [other]}}
`, conversation, settings)}, func(g *enginetest.Gateway) { test(g, tool) })
}

// sayIn writes in a scene. One that begins with "@" is a direct chat.
func sayIn(g *enginetest.Gateway, scene adapters.SceneID, user, text string) event.EngagementID {
	m := g.Message(user, text)
	m.Location, m.Private, m.Bot = enginetest.Location(scene), scene[0] == '@', "builder-bot"
	return g.Receive(m)
}

func TestWhoDecidesAnApproval(t *testing.T) {
	for name, c := range map[string]struct {
		conversation, access string
		scene                adapters.SceneID
		asks, runs           bool
	}{
		"a stranger":                 {anyScene, "{}", "@room/ann", false, false},
		"someone in allow":           {anyScene, "{allow: [ann]}", "@room/ann", true, true},
		"the person of a bound chat": {ownScene, "{}", "room", true, true},
		"a guest":                    {anyScene, "{allow: [ann], admins: [root]}", "@room/ann", true, false},
		"a guest in a bound chat":    {ownScene, "{admins: [root]}", "room", true, false},
	} {
		t.Run(name, func(t *testing.T) {
			withWriter(t, c.conversation, "access: "+c.access, writing, func(g *enginetest.Gateway, tool *writer) {
				s := g.State(sayIn(g, c.scene, "ann", "write"))
				if asks := s.Asking() != nil; asks != c.asks {
					g.Fatalf("asks is %v, after %v", asks, g.Posts("room"))
				} else if asks {
					sayIn(g, c.scene, "ann", "!approve "+string(s.Asking().ID))
				} else if g.WantLastPost("was refused"); !strings.Contains(g.Posts("room")[0].Text, "nobody may give it") {
					g.Errorf("the agent was told %q", g.Posts("room")[0].Text)
				}
				if runs := tool.runs.Load() == 1; runs != c.runs {
					g.Errorf("runs is %v", runs)
				}
			})
		})
	}
}

func TestAnAdminDecidesAGuestsApprovalFromTheirOwnChats(t *testing.T) {
	withWriter(t, anyScene, "access: {admins: [root]}", writing, func(g *enginetest.Gateway, tool *writer) {
		for i, scene := range []adapters.SceneID{"@room/root", "staff"} {
			q := string(g.State(sayIn(g, "@room/ann", "ann", "write")).Asking().ID)
			posts := g.Posts("room")
			if told := posts[len(posts)-1]; told.Location.Scene != "@room/root" || !strings.Contains(told.Text, "for ann") || !strings.Contains(told.Text, "salary") {
				g.Fatalf("the admin was told %+v", told)
			}
			sayIn(g, "lobby", "root", "!approve "+q)
			sayIn(g, "staff", "other", "!approve "+q)
			sayIn(g, "@room/bob", "bob", "!approve "+q)
			before := tool.runs.Load()
			if sayIn(g, scene, "root", "!approve "+q); int(before) != i || tool.runs.Load() != before+1 {
				g.Errorf("%d runs before the admin's approval in %s, and %d after", before, scene, tool.runs.Load())
			}
		}
		if posts := g.Posts("staff"); !strings.HasPrefix(posts[len(posts)-1].Text, "Approved") || strings.Contains(fmt.Sprint(posts), "salary") {
			g.Errorf("the staff room has %v", posts)
		}
	})
}

func TestAReplyToAnAdminsNoticeOnlyDecides(t *testing.T) {
	withWriter(t, anyScene, "access: {admins: [root]}", writing, func(g *enginetest.Gateway, _ *writer) {
		guests := sayIn(g, "@room/ann", "ann", "write")
		told := g.Posts("room")[1]
		reply := func(text string) event.EngagementID {
			m := g.Message("root", text)
			m.Location, m.Private, m.Bot, m.ReplyTo = told.Location, true, "builder-bot", told.ID
			return g.Receive(m)
		}
		if reply("what is this?") == guests || reply("!approve") != guests {
			g.Errorf("the posts are %v", g.Posts("room"))
		}
	})
}

func TestTheOperatorDecidesAnApprovalOnce(t *testing.T) {
	withWriter(t, anyScene, "access: {admins: [root]}", writing, func(g *enginetest.Gateway, tool *writer) {
		s := g.State(sayIn(g, "@room/ann", "ann", "write"))
		g.Must(g.Intake.Decide(g.Context(), s.ID, s.Asking().ID, true))
		err := g.Intake.Decide(g.Context(), s.ID, s.Asking().ID, true)
		if g.State(s.ID).Ending == nil || !errors.Is(err, intake.ErrNotWaiting) || tool.runs.Load() != 1 {
			g.Errorf("%d runs, and the repeat gave %v", tool.runs.Load(), err)
		}
	})
}

func TestAnAnswerFromGitHubNarrowsTheWork(t *testing.T) {
	afterAnswer := func(_ context.Context, req agents.Request) (agents.Response, error) {
		switch last := req.Messages[len(req.Messages)-1]; {
		case last.Mail != nil:
			return enginetest.Call("escalate", `{"reason":"Which?"}`), nil
		case strings.Contains(last.Text, "answered"):
			return enginetest.Call("write_file", "{}"), nil
		default:
			return agents.Response{Text: last.Text}, nil
		}
	}
	withWriter(t, groupScene, "access: {admins: [root], tools: {everyone: []}}", afterAnswer, func(g *enginetest.Gateway, _ *writer) {
		id := g.Say("root", "go")
		_, err := g.Intake.Request(g.Context(), intake.ExternalRequest{
			Venue: "room", ID: "comment", From: event.Person{ID: "github:wanda"}, Text: "payroll.txt", Rule: intake.FromComment, Into: id,
		})
		g.Must(err)
		if s := g.State(id); s.Ending == nil || len(s.AuthorityNow(engagement.Policy{Allowed: []string{"*"}}, 1).Tools) > 0 {
			g.Errorf("the admin's tool is left, after %v", g.Posts("room"))
		}
		g.Say("root", "go")
		g.Say("root", "@builder this one")
		g.WantLastPost("Approval needed")
	})
}

func TestABystandersStatusBackstageHasNoText(t *testing.T) {
	withWriter(t, groupScene, "visibility: backstage, access: {admins: [root]}", echo, func(g *enginetest.Gateway, _ *writer) {
		g.Say("ann", "ask")
		for user, seesText := range map[string]bool{"bob": false, "ann": true, "root": true} {
			g.Say(user, "!status")
			g.WantLastPost("**builder** is waiting for an answer")
			if posts := g.Posts("room"); strings.Contains(posts[len(posts)-1].Text, "Which") != seesText {
				g.Errorf("%s was told %q", user, posts[len(posts)-1].Text)
			}
		}
	})
}

func TestNothingThatAnOutsiderWritesIsStored(t *testing.T) {
	withWriter(t, groupScene, "access: {allow: [ann]}", echo, func(g *enginetest.Gateway, _ *writer) {
		m := g.Message("bob", "my diagnosis")
		m.Files = []adapters.File{{Name: "diagnosis.pdf"}}
		g.Receive(m)
		stored, err := g.Store.Transcript(g.Context(), "room", 0, 10)
		if g.Must(err); len(stored) != 1 || strings.Contains(fmt.Sprint(stored), "diagnosis") {
			g.Errorf("stored %v", stored)
		}
	})
}
