package engine_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/workspace"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/enginetest"
)

// addLine reads todo.txt, and writes it back with the request as a further line. After an error it starts again.
func addLine(_ context.Context, req agents.Request) (agents.Response, error) {
	last := req.Messages[len(req.Messages)-1]
	wasRead := last.Role == agents.RoleTool && req.Messages[len(req.Messages)-2].ToolCalls[0].Name == "read_file"
	switch {
	case wasRead && last.IsError:
		last.Text = ""
	case wasRead:
	case last.Role == agents.RoleTool && !last.IsError:
		return agents.Response{Text: "Added."}, nil
	default:
		return enginetest.Call("read_file", `{"path":"todo.txt"}`), nil
	}
	request := req.Messages[slices.IndexFunc(req.Messages, func(m agents.Message) bool { return m.Mail != nil })].Mail
	arguments, err := json.Marshal(map[string]string{"path": "todo.txt", "content": last.Text + strings.TrimPrefix(request.Text, "@builder ") + "\n"})
	return enginetest.Call("write_file", string(arguments)), err
}

func TestTwoEditsOfOneFileBothLast(t *testing.T) {
	const yaml = "ai:\n  venues: [{id: room, conversation: {platform: sandbox, sceneId: room}, members: [{agent: builder}], historyTokens: 0, access: {allow: [ann, bob]}}]\n"
	for name, before := range map[string]string{"a new file": "", "a file with a key": "ghp_" + strings.Repeat("Zq7X", 9) + "\n"} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			files, err := workspace.New(workspace.Options{Root: dir})
			if err == nil && before != "" {
				err = os.WriteFile(filepath.Join(dir, "todo.txt"), []byte(before), 0o600)
			}
			if err != nil {
				t.Fatal(err)
			}
			enginetest.Run(t, enginetest.Options{YAML: yaml, Model: addLine, Tools: files.Tools()}, func(g *enginetest.Gateway) {
				ann, bob := g.Say("ann", "@builder milk"), g.Say("bob", "@builder eggs")
				approve := func(user string, id event.EngagementID) {
					g.Helper()
					question := g.State(id).Asking()
					if question == nil {
						g.Fatalf("no write waits for %s: %+v", user, g.Posts("room"))
					}
					g.Say(user, "!approve "+string(question.ID))
				}
				approve("ann", ann)
				g.Crash()
				approve("bob", bob) // The file has changed, so the agent reads it and asks again.
				approve("bob", bob)

				if got, err := os.ReadFile(filepath.Join(dir, "todo.txt")); string(got) != before+"milk\neggs\n" {
					t.Errorf("the file holds %q (%v)", got, err)
				}
				for _, id := range []event.EngagementID{ann, bob} {
					if end := g.State(id).Ending; end == nil || end.Outcome != event.Success {
						t.Errorf("got the ending %+v", end)
					}
				}
			})
		})
	}
}

func TestAFollowUpCannotWriteAStaleFileFromMemory(t *testing.T) {
	const yaml = "ai:\n  venues: [{id: room, conversation: {platform: sandbox, sceneId: room}, members: [{agent: builder}]}]\n"
	dir := t.TempDir()
	files, err := workspace.New(workspace.Options{Root: dir, SkipApproval: true})
	if err != nil {
		t.Fatal(err)
	}
	next := enginetest.Call("read_file", `{"path":"todo.txt"}`)
	model := func(_ context.Context, req agents.Request) (agents.Response, error) {
		if last := req.Messages[len(req.Messages)-1]; last.Role == agents.RoleTool {
			return agents.Response{Text: last.Text}, nil
		}
		return next, nil
	}
	enginetest.Run(t, enginetest.Options{YAML: yaml, Model: model, Tools: files.Tools()}, func(g *enginetest.Gateway) {
		todo := filepath.Join(dir, "todo.txt")
		g.Must(os.WriteFile(todo, []byte("milk"), 0o600))
		g.Say("ann", "@builder read it")
		g.Must(os.WriteFile(todo, []byte("milk, eggs"), 0o600))
		next = enginetest.Call("write_file", `{"path":"todo.txt","content":"milk, tea"}`)
		reply := g.Message("ann", "add tea")
		reply.ReplyTo = g.Posts("room")[0].ID
		if g.State(g.Receive(reply)).Follows == nil {
			t.Fatal("that was no follow-up")
		}
		if got, err := os.ReadFile(todo); string(got) != "milk, eggs" {
			t.Errorf("the file holds %q (%v)", got, err)
		}
	})
}
