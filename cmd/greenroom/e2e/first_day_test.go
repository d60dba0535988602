package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
	"github.com/greenroom/greenroom/config/catalog"
)

// playStockTeam plays the standard engagement for the team that init writes. The planner reasons, as reasoning says.
func playStockTeam(t *testing.T, reasoning string) func(fakemodel.Call) fakemodel.Reply {
	return func(call fakemodel.Call) fakemodel.Reply {
		if call.Offers("ping") {
			return callsPing(call)
		}
		_, name, _ := strings.Cut(call.System, `You are the agent "`)
		name, _, _ = strings.Cut(name, `"`)
		for _, m := range call.Messages {
			if m.Role == agents.RoleAssistant && m.Opaque != reasoning {
				t.Errorf("the reasoning came back as %q", m.Opaque)
			}
		}
		call.System = "You play " + name
		reply := rig.Standard(call)
		reply.Opaque = reasoning
		return reply
	}
}

func TestFromAnEmptyFolderToPostsAndAnIssue(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, []rig.Setup{rig.DiscordPersonas, rig.SlackPersonas}, func(t *testing.T, c *rig.Community) {
		site, bot, hub := emptySite(t), c.Bots["planner"], rig.NewGitHub(t)
		api, name, prefix, reasoning := fakemodel.Anthropic, catalog.DefaultAnthropic, "ANTHROPIC", signedThought
		site.Env = []string{"SLACK_BOT_TOKEN=" + bot.Token, "SLACK_APP_TOKEN=" + bot.AppToken, "SLACK_CHANNEL=" + string(c.Channel.Scene)}
		if c.Discord != nil {
			api, name, prefix, reasoning = fakemodel.Responses, catalog.DefaultOpenAI, "OPENAI", `[{"id":"rs_1","type":"reasoning","summary":[],"encrypted_content":"ZW5j"}]`
			site.Env = []string{"DISCORD_TOKEN=" + bot.Token, "DISCORD_CHANNEL=" + string(c.Channel.Scene)}
		}
		model := fakemodel.New(t, playStockTeam(t, reasoning), fakemodel.Serving(name))
		site.Env = append(site.Env, prefix+"_API_KEY="+fakemodel.Key, prefix+"_BASE_URL="+model.URL)

		wantRun(t, site.Run("init", "--platform", c.Setup.Platform, "--model", string(api)+":"+name), 0, prefix+"_API_KEY")
		const endpoint = "  - name: planner-bot\n"
		site.Configure(strings.Replace(site.Read("venues.yaml"), endpoint, endpoint+"    apiUrl: "+c.APIURL()+"\n", 1) + rig.GitHubYAML(hub.URL))
		wantRun(t, site.Run("doctor"), 0, name+" called a tool", " 0 failed")

		site.Serve()
		c.Write(c.Channel, "Plan a login page")
		var speakers []string
		for _, post := range c.AwaitPosts(5) {
			speakers = append(speakers, post.Name)
		}
		if got := strings.Join(speakers, " "); got != "Planner Builder Planner Reviewer Planner" || c.AwaitPosts(5)[4].Text != rig.Answer {
			t.Errorf("the room got %+v", c.AwaitPosts(5))
		}
		wantPhrases(t, "the issue", fmt.Sprint(hub.AwaitClosed(1)), "Plan a login page", rig.Draft, rig.Review, rig.Answer)
		for _, call := range model.Calls() {
			if call.API != api || !call.Stream {
				t.Errorf("a call went to %s, with stream %v", call.API, call.Stream)
			}
		}
	})
}

func TestOllamaSeesTheRequestBesideALongResult(t *testing.T) {
	t.Parallel()
	notes := strings.Repeat("a line of notes\n", 640) + "the last line"
	model := fakemodel.New(t, fakemodel.InOrder(useTool("read_file", "path", "notes.txt"), fakemodel.Say("It is about notes.")), fakemodel.Keyless)
	site := emptySite(t)
	site.Env = []string{"OLLAMA_HOST=" + strings.TrimPrefix(model.Root, "http://")}
	wantRun(t, site.Run("init"), 0)
	site.Configure(site.Read("venues.yaml") + "  tools: {" + openWorkspace + "}\n")
	site.Write("work/notes.txt", notes)
	wantRun(t, site.Run("chat", "--model", "ollama:"+catalog.DefaultOllama, "@dev what is notes.txt about?"), 0, "It is about notes.")
	if calls := model.Calls(); len(calls) != 2 || calls[1].API != fakemodel.Ollama || !calls[1].Mentions("what is notes.txt about?") || !calls[1].Mentions(notes) {
		t.Errorf("after %d calls, the model had %.3000s", len(calls), calls[len(calls)-1].Body)
	}
}

func TestInitWritesAnyModelsName(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"qwen3:8b", `hf.co/a b: "c" #${D}`} {
		site := emptySite(t)
		wantRun(t, site.Run("init", "--model", "ollama:"+name), 0, "ollama pull")
		wantRun(t, site.Run("check"), 0, "on the model "+name+"\n")
	}
	wantRun(t, emptySite(t).Run("init", "--model", "gpt"), 2, "openai-responses:NAME")
}

func TestDoctorOffersTheNearestToARetiredModel(t *testing.T) {
	t.Parallel()
	model := fakemodel.New(t, callsPing, fakemodel.Serving("whisper-1", "gpt-5-nano", "gpt-5.4-mini", catalog.DefaultOpenAI, "gpt-6-astra"))
	site := rig.NewSite(t, strings.Replace(teamOnModels(modelEntry("default", "openai-responses", model.URL)), "model: fake", "model: gpt-5-mini", 1))
	wantRun(t, site.Run("check"), 0, "gpt-5-mini was retired on 2026-12-11")
	wantRun(t, site.Run("doctor"), 1, "no such model", "the nearest: "+catalog.DefaultOpenAI+", gpt-5.4-mini, gpt-6-astra")
}

func TestTheFallbackAnswersWhenOnlyTheOperatorCanHelp(t *testing.T) {
	t.Parallel()
	for fix, refusal := range map[string]fakemodel.Reply{
		"add credit": {Status: http.StatusBadRequest, Text: "Your credit balance is too low to access the Anthropic API."},
		"check the model and baseUrl of ai.models.default": {Status: http.StatusNotFound, Text: "model: fake"},
	} {
		first, second := fakemodel.New(t, fakemodel.InOrder(refusal)), fakemodel.New(t, fakemodel.InOrder(fakemodel.Say("Done.")))
		site := rig.NewSite(t, teamOnModels(modelEntry("default", "anthropic", first.URL, "fallback: spare"), modelEntry("spare", "openai", second.URL)))
		g := site.Serve()
		e := g.AwaitIdle(g.Say("ann", "Plan it"))
		if e.Outcome != "Success" || first.Count() != 1 {
			t.Errorf("ended as %s, after %d refusals", e.Outcome, first.Count())
		}
		g.AwaitLog(fix, 1)
		wantPhrases(t, "the log", g.Log(), "level=ERROR")
		wantPhrases(t, "the metrics", g.AwaitStatus("/metrics", http.StatusOK), `greenroom_model_fallbacks_total{model="default"} 1`)
		wantRun(t, site.Run("trace", e.ID), 0, "uses the fallback spare, as default is unavailable")
	}
}

func TestALongThreadGoesOnWhateverTheServerCallsTooLong(t *testing.T) {
	t.Parallel()
	for settings, wantRefusals := range map[string]bool{"maxOutputTokens: 100": true, "contextTokens: 4096": false} {
		tooLong := func(call fakemodel.Call) bool { return len(call.Body) > 12_000 }
		model := fakemodel.New(t, func(call fakemodel.Call) fakemodel.Reply {
			if tooLong(call) {
				return fakemodel.Reply{Status: http.StatusBadRequest, Text: "E1042: that is more than we can take"}
			}
			return fakemodel.Say("Noted.")
		})
		g := rig.NewSite(t, teamOnModels(modelEntry("default", "openai", model.URL, settings))).Serve()
		for i := range 8 {
			text := fmt.Sprint("note ", i, strings.Repeat(" word", 350))
			if e := g.AwaitIdle(g.Say("ann", text)); e.Outcome != "Success" || !model.Calls()[model.Count()-1].Mentions(text) {
				t.Fatalf("with %s, message %d ended as %s", settings, i, e.Outcome)
			}
		}
		if refused := model.Count() > 8; refused != wantRefusals {
			t.Errorf("with %s, eight messages took %d calls", settings, model.Count())
		}
	}
}

func TestTheJournalHasWhatPricesACall(t *testing.T) {
	t.Parallel()
	usage := agents.Usage{InputTokens: 1000, OutputTokens: 90, CacheReadTokens: 600, CacheWriteTokens: 300, ReasoningTokens: 50}
	model := fakemodel.New(t, fakemodel.InOrder(fakemodel.Reply{Text: "Done.", Usage: usage}))
	site := rig.NewSite(t, teamOnModels(modelEntry("default", "anthropic", model.URL, "price: {input: 2, output: 10, cacheRead: 0.2}")))
	g := site.Serve()
	hashOf := func(text string) string {
		var journal struct {
			Events []struct {
				Type string
				Data struct {
					ModelID, PromptHash string
					Usage, Price        json.RawMessage
				}
			}
		}
		g.Get("/api/engagements/"+g.AwaitIdle(g.Say("ann", text)).ID, &journal)
		for _, e := range journal.Events {
			if e.Type == "model_answered" {
				wantPhrases(t, "the event", strings.Join(strings.Fields(e.Data.ModelID+string(e.Data.Usage)+string(e.Data.Price)), ""),
					`fake{"input":1000,"output":90,"cacheRead":600,"cacheWrite":300,"reasoning":50}{"input":2,"output":10,"cacheRead":0.2,"cacheWrite":2}`)
				return e.Data.PromptHash
			}
		}
		return ""
	}
	if first, second, other := hashOf("One"), hashOf("Two"), hashOf("@builder Three"); first == "" || first != second || first == other {
		t.Errorf("the planner's prompts have the hashes %q and %q, and the builder's %q", first, second, other)
	}
}

func TestAToolCallInMarkupIsMadeAndNotPosted(t *testing.T) {
	t.Parallel()
	l := planLobby(t, fakemodel.InOrder(
		fakemodel.Say(`<tool_call>{"name":"ask","arguments":{"agent":"builder","question":"Draft it."}}</tool_call>`),
		fakemodel.Say("<think>secret<final>A draft.</final>"),
		fakemodel.Say(`<tool_call>{"name":"ask","arguments":{"agent":`),
		fakemodel.Say("The plan.\n\nNO_REPLY"),
	)).serve()
	l.expect("the room", l.script(l.as("ann").request("Plan a page").ID), "Draft it.", "A draft.", "planner-bot: The plan.", "not: <", "not: secret", "not: NO_REPLY")
	l.expect("the result of the broken call", l.model.Calls()[3].Last().Text, "JSON")
}

func TestTooManyToolsFailDoctorAndTheStart(t *testing.T) {
	t.Parallel()
	server := sdk.NewServer(&sdk.Implementation{Name: "many", Version: "1"}, nil)
	for i := range 115 {
		server.AddTool(&sdk.Tool{Name: fmt.Sprint("tool", i), InputSchema: map[string]any{"type": "object"}},
			func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				return &sdk.CallToolResult{}, nil
			})
	}
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(web.Close)
	model := fakemodel.New(t, callsPing)
	site := rig.NewSite(t, rig.SandboxYAML(model)+fmt.Sprintf("  tools: {%s, mcp: {many: {url: %q, approval: never}}}\n", openWorkspace, web.URL))
	for _, command := range [][]string{{"doctor"}, {"serve", "--listen", "127.0.0.1:0"}} {
		wantRun(t, site.Run(command...), 1, "builder has 135 tools, 10 of them built in, and ai.models.default takes at most 128", `under "tools" in its agent.json`)
	}
	for _, agent := range []string{"planner", "builder", "reviewer"} {
		site.Agent(agent, `{"tools": ["many_*", "read_file", "list_files", "write_file"]}`)
	}
	wantRun(t, site.Run("doctor"), 0)
	site.Serve()
}
