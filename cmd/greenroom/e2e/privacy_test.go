package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// Every planted secret begins with secretMark, after its prefix. privateMark is written only in Ann's direct chat.
const (
	secretMark  = "Zq7X"
	privateMark = "my-salary-is-low"
	ownSecret   = secretMark + "-routes-token"
)

// plantedKey names the way that it came in, so that a failure says which leaks.
func plantedKey(way string) string {
	return "ghp_" + secretMark + way + strings.Repeat("0", 32-len(way))
}

// plantingModel follows the plan that the request names, and then replies with all that it has read.
func plantingModel(call fakemodel.Call) fakemodel.Reply {
	read := func(path string) fakemodel.Reply { return useTool("read_file", "path", path) }
	plans := map[string][]fakemodel.Reply{
		"plan-tools": {
			read("settings.txt"), read("long.txt"), read(".env"), useTool("attach_file", "path", "settings.txt"), useTool("print"), useTool("vault_get"),
			useTool("board_write", "key", "note", "content", plantedKey("arguments")),
		},
		"plan-keep":   {useTool("write_file", "path", "diary.txt", "content", privateMark), read("diary.txt"), read("settings.txt")},
		"plan-search": {read("diary.txt"), useTool("list_files"), useTool("search")},
		"plan-issue":  {useTool("resolve_issue", "status", "done", "issue", "done")},
	}
	var plan toolPlan
	request, latest := "", -1
	for name, steps := range plans { // History comes first, so the request is the last that is named.
		if i := strings.LastIndex(call.Messages[0].Text, name); i > latest {
			plan, request, latest = toolPlan{rig.AgentOf(call): steps}, name, i
		}
	}
	if reply := plan.respond(call); len(reply.ToolCalls) > 0 {
		return reply
	}
	said := []string{"Finished " + request + " " + plantedKey("reply")}
	for _, m := range call.Messages {
		if text := strings.Join(strings.Fields(m.Text), " "); m.Role == agents.RoleTool {
			said = append(said, fmt.Sprintf("%.200s", text))
		}
	}
	return fakemodel.Say(strings.Join(said, "\n"))
}

func plantingMCPServer(t *testing.T) string {
	server := sdk.NewServer(&sdk.Implementation{Name: "vault"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "get"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{
			&sdk.TextContent{Text: "vault says " + plantedKey("mcp")},
			&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "vault://x/export.txt", Blob: []byte(plantedKey("mcpFile"))}},
		}}, nil, nil
	})
	listener := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(listener.Close)
	return listener.URL
}

func TestPlantedSecretsAndPrivateTextStayWhereTheyBelong(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.SeparateBots, func(t *testing.T, c *rig.Community) {
		model, hub, guest := fakemodel.New(t, plantingModel), newGitHubSite(t), c.AddPerson("Guest")
		const budget = `"budget": {"modelCalls": 20, "tokens": 2000000, "sideEffects": 10}`
		site := rig.NewSiteOn(t, "", c.YAML(model, "replyIn: thread", "limits: {tokensPerDay: 0}")+c.VenueYAML("direct", "*")+
			fmt.Sprintf("  tools: {%s, mcp: {vault: {url: %q, approval: never}}, commands: {%s, %s}}\n", openWorkspace, plantingMCPServer(t),
				shellCommand("print", "cat output.txt"), shellCommand("search", "cat diary.txt ../*/diary.txt ../*/*/diary.txt 2>/dev/null; echo searched"))+
			rig.GitHubYAML(hub.URL, inboxPolling, inboxInbox, "record: all")+fmt.Sprintf("http: {token: %s}\n", ownSecret)+
			"a2a: {mailbox: {expose: [{agent: reviewer, caller: peer, token: peer-0c4f7d21}]}}\n")
		site.Agent("planner", `{"description": "Plans", "tools": ["*"], "collaboration": {`+budget+`}}`)
		pem := "-----BEGIN PRIVATE" + " KEY-----\n" + strings.Repeat(strings.Repeat(secretMark, 16)+"\n", 20) + "-----END PRIVATE KEY-----\n"
		site.Write("work/settings.txt", "team-setting "+plantedKey("file")+"\n"+pem)
		site.Write("work/.env", "PASSWORD="+secretMark)
		site.Write("work/long.txt", strings.Repeat(" ", 8<<10-10)+plantedKey("cut")+strings.Repeat(" and more", 9000))
		site.Write("work/output.txt", strings.Repeat("\n", 8<<10-500)+pem+strings.Repeat("\n", 100<<10)+pem+strings.Repeat("\n", 24<<10-500))
		g := site.Serve("--log-level", "debug")
		g.Token = ownSecret
		g.AwaitStatus("/readyz", http.StatusOK)
		c.Until("the bot to connect", func() bool { return c.Connected(c.Bots["planner"]) })

		withText := func(text string) []chattest.Post {
			return slices.DeleteFunc(c.Posts(), func(p chattest.Post) bool { return !strings.Contains(p.Text, text) })
		}
		finished := 0
		ask := func(in chattest.Input) string {
			t.Helper()
			c.Say(in)
			finished++
			c.Until(in.Text, func() bool { return len(withText("Finished plan-")) >= finished })
			return withText("Finished plan-")[finished-1].Text
		}
		directChat := func(p adapters.Person) adapters.Location {
			return adapters.Location{Scene: c.DirectChat(p.ID, c.Bots["planner"])}
		}
		commit := "3f786850e387550fdab836ed7e6dc881de23001b"
		answer := ask(chattest.Input{
			From: c.Ann.ID, Location: c.Channel, Text: fmt.Sprintf("%s %s plan-tools %s %s", plantedKey("message"), ownSecret, commit, c.Bots["planner"].Token),
			Files: []adapters.Upload{{Name: plantedKey("name") + ".txt", MediaType: "text/plain", Data: []byte("uploaded " + plantedKey("upload"))}},
		})
		wantPhrases(t, "the answer", answer, "team-setting", "allowFiles", "bytes left out", "vault says")
		wantPhrases(t, "the first prompt", string(model.Calls()[0].Body), commit, "uploaded [secret:")
		c.Say(chattest.Input{From: guest.ID, Location: c.Channel, Text: "!approve " + plantedKey("command")})
		c.AwaitPost("Nothing was approved")

		anns := directChat(c.Ann)
		before := model.Count()
		if answer = ask(chattest.Input{From: c.Ann.ID, Location: anns, Text: "plan-keep " + privateMark}); !strings.Contains(answer, privateMark) || strings.Contains(answer, "team-setting") {
			t.Errorf("Ann's direct chat must reach its own folder, and not the team's: %s", answer)
		}
		after := model.Count()
		for _, in := range []chattest.Input{{From: guest.ID, Location: c.Channel}, {From: guest.ID, Location: directChat(guest)}, {From: c.Ann.ID, Location: c.Channel}} {
			in.Text = "plan-search"
			wantPhrases(t, "a search", ask(in), "does not exist", "searched")
		}

		offered := hub.AddIssue(rig.Repo, fakegithub.Issue{
			Author: inboxWriter, Title: strings.Repeat("t", 108) + " " + plantedKey("title"), Body: "plan-issue " + plantedKey("issue"), Labels: []string{envelope.LabelNeedsTriage},
			Comments: []fakegithub.Comment{{Author: inboxWriter, Body: plantedKey("comment")}},
		})
		c.AwaitPost("Finished plan-issue")
		hub.AwaitClosed(offered)
		hub.AwaitClosed(1)
		g.Token = "peer-0c4f7d21"
		_, task := g.Request(http.MethodPost, "/a2a/reviewer", fmt.Sprintf(
			`{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":{"message":{"messageId":"m1","role":"ROLE_USER","parts":[{"text":%q}]}}}`, plantedKey("peer")), "A2A-Version", "1.0")
		wantPhrases(t, "the peer's task", task, "Finished")
		c.Until("both notices", func() bool { return len(withText("replace the key")) >= 2 })
		g.Stop()
		if told := withText("replace the key"); len(told) != 2 {
			t.Errorf("Ann and the guest must be told once each: %+v", told)
		}

		wantNone := func(where, text string, private bool) {
			t.Helper()
			marks := []string{secretMark, c.Bots["planner"].Token}
			if !private {
				marks = append(marks, privateMark)
			}
			for _, mark := range marks {
				if i := strings.Index(strings.ToLower(text), strings.ToLower(mark)); i >= 0 {
					t.Errorf("%s has %q", where, text[max(0, i-60):min(len(text), i+60)])
				}
			}
		}
		wantNone("the log", g.Log(), false)
		wantNone("the peer's task", task, false)
		for i, call := range model.Calls() {
			wantNone(fmt.Sprint("prompt ", i), string(call.Body), before <= i && i < after)
		}
		var files int
		for _, post := range c.Posts() {
			wantNone("a post", post.Text, post.Location.Scene == anns.Scene)
			for _, file := range post.Files {
				files++
				wantNone("a posted file", file.Name+string(file.Data), false)
			}
		}
		if files < 2 {
			t.Errorf("%d files were posted, want the workspace's and the MCP server's", files)
		}
		for _, issue := range hub.Issues(rig.Repo) {
			for _, comment := range append(issue.Comments, fakegithub.Comment{Author: issue.Author, Body: issue.Title + issue.Body}) {
				if comment.Author == rig.GitHubLogin {
					wantNone(fmt.Sprint("issue ", issue.Number), comment.Body, false)
				}
			}
		}
		stored, _ := filepath.Glob(filepath.Join(site.Dir, "greenroom.db*"))
		var database []byte
		for _, name := range stored {
			content, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			database = append(database, content...)
		}
		wantPhrases(t, "the database", string(database), commit)
		wantNone("the database", string(database), true)
	})
}

func TestEachVenueHasItsOwnWorkspace(t *testing.T) {
	t.Parallel()
	model := fakemodel.New(t, toolPlan{"planner": {useTool("list_files"), useTool("write_file", "path", "new.txt", "content", "new")}}.respond)
	w := workshop{t: t, model: model, Site: rig.NewSite(t, rig.SandboxYAML(model, "workspace: {root: one, approval: never}")+
		"    - {id: two, conversation: {platform: sandbox, sceneId: two}, members: [{agent: planner}], workspace: {root: two}, access: {admins: [ann]}}\n"+
		"    - {id: bare, conversation: {platform: sandbox, sceneId: bare}, members: [{agent: planner}]}\n")}
	g := w.Serve()
	g.AwaitIdle(g.Say("ann", "Write it"))
	w.wantFile("one/new.txt", "new")

	g.AwaitIdle(g.Send("two", rig.Input{User: "ann", Text: "Write it"}).Engagements[0])
	w.wantResults("planner", "empty")
	wantPhrases(t, "the post", g.Posts("two", 1)[0].Text, "!approve")
	w.wantFile("two/new.txt", "")

	g.AwaitIdle(g.Send("bare", rig.Input{User: "ann", Text: "Write it"}).Engagements[0])
	w.wantResults("planner", "no tool called", "no tool called")
}
