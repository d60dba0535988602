package e2e

import (
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestConsoleShowsWorkLive(t *testing.T) {
	t.Parallel()
	for _, visibility := range []string{"visible", "summary", "backstage"} {
		t.Run(visibility, func(t *testing.T) {
			const draft, answer = "The form has two fields, and locks after five wrong passwords.", "The login page is drafted. It has two fields and a lockout."
			drafted, answered := make(chan struct{}), make(chan struct{})
			todo := func(content, status string) fakemodel.ToolCall {
				return fakemodel.Tool("board_write", map[string]string{"key": content, "kind": "todo", "content": content, "status": status})
			}
			planner := fakemodel.InOrder(
				fakemodel.Use(fakemodel.Tool("escalate", map[string]any{"reason": "How do people sign in?", "options": []string{"With a password", "With a <b>link</b> by e-mail"}})),
				fakemodel.Use(todo("Choose how to sign in", "done"), todo("Draft the form", "in_progress"), todo("Review it", "pending"), rig.Ask("builder", "Draft the form.")),
				fakemodel.Say(answer),
			)
			g := rig.NewSite(t, rig.SandboxYAML(fakemodel.New(t, func(call fakemodel.Call) fakemodel.Reply {
				if rig.AgentOf(call) == "builder" {
					return heldHalfway(call, draft, drafted)
				}
				if reply := planner(call); reply.Text == "" {
					return reply
				}
				return heldHalfway(call, answer, answered)
			}), "visibility: "+visibility)).Serve()
			b := openBrowser(t)
			b.visit(g.URL)
			b.say("@planner Plan a login page")
			b.awaitText(".post .buttons button", "With a password", "With a <b>link</b> by e-mail")
			b.inspect("live-question-" + visibility)
			b.click(".post .buttons button")
			b.awaitText(".decision", "operator chose “With a password”.")

			switch visibility {
			case "visible":
				b.awaitText(".preview .name", "builder")
				b.awaitText("#live button", "Stop", "Details")
			case "summary":
				b.awaitText("#live button", "Stop", "Details")
				b.awaitText(".preview")
			default:
				b.awaitText("#live .prose", "Working…")
			}
			b.inspect("live-working-" + visibility)
			close(drafted)
			b.awaitText(".preview .name", "planner")
			if posts := g.Posts(rig.Room, 1); strings.Contains(posts[len(posts)-1].Text, "The login") {
				t.Errorf("the route gives a preview: %+v", posts)
			}
			close(answered)
			b.awaitText("#live > *")
			b.await(".status-message", "ariaLabel", "Status")
			if posts := g.Posts(rig.Room, 2); !strings.HasPrefix(posts[len(posts)-1].Text, answer) {
				t.Errorf("the route does not end with the answer: %+v", posts)
			}
			if visibility == "summary" {
				b.inspect("live-done-summary")
				b.click(".post .buttons button")
				b.awaitText("#reply small", "Only you see this")
			}
			b.inspect("live-last-" + visibility)
		})
	}
}
