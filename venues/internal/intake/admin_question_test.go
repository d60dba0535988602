package intake_test

import (
	"context"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/enginetest"
)

// handsOver puts one question to the admins, and then repeats what came of it.
func handsOver(_ context.Context, req agents.Request) (agents.Response, error) {
	for _, m := range req.Messages {
		if m.Role == agents.RoleTool {
			return agents.Response{Text: m.Text}, nil
		}
	}
	return enginetest.Call("escalate", `{"reason":"May Ann have a refund?","to":"Admins","options":["yes"]}`), nil
}

func TestOnlyAnAdminAnswersAQuestionForAdmins(t *testing.T) {
	yaml := strings.Replace(team, "messagesPerMinute: 3", "messagesPerMinute: 30", 1)
	for _, replies := range []bool{true, false} {
		enginetest.Run(t, enginetest.Options{YAML: yaml, Model: handsOver}, func(g *enginetest.Gateway) {
			id := g.Say("ann", "@planner refund me")
			g.WantLastPost("**Question for an admin, about ann's request:** May Ann have a refund?")
			question := g.Posts("room")[0]
			reply := func(user, text string) {
				m := g.Message(user, text)
				m.ReplyTo = question.ID
				g.Receive(m)
			}

			reply("ann", "yes")
			g.Say("ann", "@planner yes")
			g.Say("ann", "yes")
			g.Click("ann", question, "yes")
			if g.Crash(); g.State(id).Phase() != engagement.Frozen {
				g.Fatal("Ann answered the question herself")
			}

			if replies {
				reply("admin", "no")
			} else {
				g.Say("admin", "@planner no")
			}
			if s := g.State(id); s.Ending == nil || !strings.HasPrefix(s.Root().Result.Text, "admin (admin) answered: ") {
				g.Fatalf("ended as %+v, with the posts %+v", s.Ending, g.Posts("room"))
			}
		})
	}
}

func TestAnAgentIsToldWhenNoAdminCanBeAsked(t *testing.T) {
	for _, yaml := range []string{
		strings.Replace(team, "admins: [admin], ", "", 1),
		strings.Replace(team, "sceneId: room", "sceneId: room, sceneType: private", 1),
	} {
		enginetest.Run(t, enginetest.Options{YAML: yaml, Model: handsOver}, func(g *enginetest.Gateway) {
			g.Say("ann", "@planner refund me")
			g.WantLastPost("no admin can read this chat")
		})
	}
}

func TestAnAdminMustSayWhichOfSeveralQuestionsTheyAnswer(t *testing.T) {
	enginetest.Run(t, enginetest.Options{YAML: team, Model: handsOver}, func(g *enginetest.Gateway) {
		ann, bob, cy := g.Say("ann", "@planner refund me"), g.Say("bob", "@planner me too"), g.Say("cy", "@planner and me")
		reply := g.Message("admin", "no")
		reply.ReplyTo = g.Posts("room")[2].ID
		if id := g.Say("admin", "@planner yes"); id != "" {
			g.Errorf("it went to %s", id)
		}
		g.WantLastPost("Reply to the question's post")
		if g.Receive(reply) != cy || g.Say("admin", "@planner Bob: yes") != bob || g.Say("admin", "@planner no") != ann {
			g.Errorf("an answer went astray: %+v", g.Posts("room"))
		}
	})
}
