package script_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/script"
	"github.com/greenroom/greenroom/agents"
)

var someTools = []agents.ToolSpec{{Name: "ask"}}

func folder(t *testing.T, text string) map[agents.Name]string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "script.yaml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return map[agents.Name]string{"a": dir}
}

// transcript plays turns as the gateway would, but with a new model for every call, as after a restart.
type transcript struct {
	*testing.T
	dirs     map[agents.Name]string
	agent    agents.Name
	tools    []agents.ToolSpec
	messages []agents.Message
}

func play(t *testing.T, text string) *transcript {
	return &transcript{T: t, dirs: folder(t, text), agent: "a", tools: someTools}
}

func (t *transcript) complete() (agents.Response, error) {
	model, err := script.New(script.Options{Dirs: t.dirs})
	if err != nil {
		t.Fatal(err)
	}
	return model.Complete(t.Context(), agents.Request{Agent: t.agent, Messages: t.messages, Tools: t.tools})
}

func (t *transcript) mail(kind, text string) {
	t.messages = append(t.messages,
		agents.Message{Role: agents.RoleUser, Text: "Mail: " + text, Mail: &agents.Mail{Kind: kind, From: "boss", Text: text}},
		agents.Message{Role: agents.RoleUser, Text: "A note that opens no turn."})
}

// turn returns the reply, and the calls made on the way. A result that starts with "!" is an error.
func (t *transcript) turn(kind, text string, run func(agents.ToolCall) string) (reply string, calls []string) {
	t.Helper()
	t.mail(kind, text)
	for {
		resp, err := t.complete()
		if err != nil || resp.Usage != (agents.Usage{}) {
			t.Fatalf("got %+v, %v", resp, err)
		}
		t.messages = append(t.messages, agents.Message{Role: agents.RoleAssistant, Text: resp.Text, ToolCalls: resp.ToolCalls})
		if len(resp.ToolCalls) == 0 {
			return resp.Text, calls
		}
		var step []string
		for i := range resp.ToolCalls {
			call := &resp.ToolCalls[i]
			call.ID = fmt.Sprint("call", len(t.messages))
			step = append(step, call.Name+call.Arguments)
			result, refused := strings.CutPrefix(run(*call), "!")
			t.messages = append(t.messages, agents.Message{Role: agents.RoleTool, CallID: call.ID, Text: result, IsError: refused})
		}
		calls = append(calls, strings.Join(step, " & "))
	}
}

func (t *transcript) want(kind, text string, results map[string]string, wantReply string, wantCalls ...string) {
	t.Helper()
	reply, calls := t.turn(kind, text, func(c agents.ToolCall) string { return results[c.Name] })
	if reply != wantReply || !slices.Equal(calls, wantCalls) {
		t.Errorf("got  %q after %q\nwant %q after %q", reply, calls, wantReply, wantCalls)
	}
}

func TestStepsResultsAndKinds(t *testing.T) {
	s := play(t, "\ufeff"+strings.ReplaceAll(`
Human:
  - together:
      - {ask: {agent: b, question: "{{request}}?"}, as: one}
      - {delegate: {agent: c, brief: 2026-01-02, budget: {modelCalls: 3}, tools: ["{{from}}"]}, as: two}
  - agents:
  - Reply: "{{one}} {{one.status}} {{ two.mailId }}; {{last}} {{last.status}}"
result:
  - follow_up: {mailId: "{{two.mailId}}", message: "{{mail}} for {{request}}"}
  - reply: "{{last.status}}: {{last.reply}}"
default:
  - reply: noted
`, "\n", "\r\n"))
	results := map[string]string{
		"ask":       `{"mailId":"m2","status":"answered","reply":"yes"}`,
		"delegate":  `{"mailId":"m3"}`,
		"follow_up": `!{"mailId":"m5","status":"failed","error":"no"}`,
		"agents":    "!refused",
	}
	s.want("human", "go", results, "yes answered m3; refused error",
		`ask{"agent":"b","question":"go?"} & delegate{"agent":"c","brief":"2026-01-02","budget":{"modelCalls":3},"tools":["boss"]}`, "agents{}")
	s.want("result", "done", results, "failed: no", `follow_up{"mailId":"m3","message":"done for go"}`)
	s.want("tell", "psst", nil, "noted")
}

func TestFilledTextStaysText(t *testing.T) {
	const odd = "\"}, \"agent\": \"z\" \\ \n\x00 {{from}} <b> $1"
	s := play(t, `[{read_file: {path: "{{request}}"}}, {reply: "{{last}}"}]`)
	const fileLikeMail = `{"mailId":"m2","reply":"{{request}}"}`
	reply, _ := s.turn("human", odd, func(c agents.ToolCall) string {
		var got map[string]string
		if err := json.Unmarshal([]byte(c.Arguments), &got); err != nil || len(got) != 1 || got["path"] != odd {
			t.Errorf("arguments %s: %v", c.Arguments, err)
		}
		return fileLikeMail
	})
	if reply != fileLikeMail {
		t.Errorf("got %q", reply)
	}
}

func TestWithNoToolsItReplies(t *testing.T) {
	s := play(t, `[{board_read: {}, as: board}, {reply: "saw {{board}}"}]`)
	s.want("human", "first", map[string]string{"board_read": "it"}, "saw it", "board_read{}")
	s.tools = nil
	s.want("human", "second", nil, "saw (no result)")
}

func TestNothingToPlay(t *testing.T) {
	s := play(t, "human: [{reply: hi}]")
	wantError := func(want string) {
		t.Helper()
		if _, err := s.complete(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	wantError("no mail")
	s.mail("ask", "?")
	wantError("no steps for ask mail")
	s.agent = "b"
	wantError("b has no script")
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      "1: is empty",
		"hello":                                 "1: a script is a list",
		"- reply: a\n---\n- reply: b":           "2: a second document",
		"- agents:\n\t- reply: a":               "2: found character that cannot start any token: indent with spaces",
		"- reply: a\n  reply: b":                `2: mapping key "reply" already defined`,
		"- &a {together: [*a]}":                 "1: anchor 'a' value contains itself",
		"humans: [{reply: a}]":                  `1: "humans" is not one of`,
		"human: []":                             "1: expected a list of steps",
		"- agents:":                             "1: the last step, and only the last",
		"- reply: a\n- reply: b":                "1: the last step, and only the last",
		"- agents:\n  reply: a":                 "1: reply and together each need a step",
		"- agents:\n  tell: {}\n- reply: a":     "1: a call names one tool",
		"- replay: a\n- reply: a":               "1: the arguments of replay",
		"- tell: {n: .nan}\n- reply: a":         "1: the arguments of tell",
		"- agents:\n  as: last\n- reply: a":     "2: as takes one word",
		"- agents:\n- reply: {{request}}":       "2: text that starts with {{ needs quotes",
		"- agents:\n- reply: a {{draft}}":       "2: {{draft}} is not one of",
		"- agents:\n- reply: a {{last.id}}":     "2: {{last.id}}: only a call's result",
		"- agents:\n- reply: a {{from.mailId}}": "2: {{from.mailId}}: only a call's result",
	} {
		_, err := script.New(script.Options{Dirs: folder(t, text)})
		if err == nil || !strings.Contains(err.Error(), "script.yaml:"+want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q: got %v, want only %q", text, err, want)
		}
	}
}

func TestExampleTeamTakesFiveCalls(t *testing.T) {
	dirs := map[agents.Name]string{}
	for _, name := range []agents.Name{"planner", "builder", "reviewer"} {
		dirs[name] = filepath.Join("../../agents", string(name))
	}
	var order []agents.Name
	var replies []string
	modelCalls := 0
	var answer func(agent agents.Name, kind, text string) string
	answer = func(agent agents.Name, kind, text string) string {
		s := &transcript{T: t, dirs: dirs, agent: agent, tools: someTools}
		reply, steps := s.turn(kind, text, func(c agents.ToolCall) string {
			var ask struct{ Agent, Question string }
			if err := json.Unmarshal([]byte(c.Arguments), &ask); err != nil || c.Name != "ask" {
				t.Fatalf("%+v: %v", c, err)
			}
			result, _ := json.Marshal(map[string]string{"mailId": "m2", "reply": answer(agents.Name(ask.Agent), "ask", ask.Question)})
			return string(result)
		})
		order, replies, modelCalls = append(order, agent), append(replies, reply), modelCalls+len(steps)+1
		return reply
	}
	final := answer("planner", "human", "Plan a login page")

	if modelCalls != 5 || !slices.Equal(order, []agents.Name{"builder", "reviewer", "planner"}) {
		t.Fatalf("%d calls; replies from %v", modelCalls, order)
	}
	for _, part := range []string{"Plan a login page", replies[0], replies[1], "script stood in"} {
		if !strings.Contains(final, part) {
			t.Errorf("no %q in %q", part, final)
		}
	}
}

func TestDocumentedScriptLoads(t *testing.T) {
	page, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "\n## script.yaml")
	_, example, _ := strings.Cut(section, "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	if _, err := script.New(script.Options{Dirs: folder(t, example)}); err != nil {
		t.Error(err)
	}
}

func TestStepsWithToolsNeedThemAll(t *testing.T) {
	const text = `
ask: [reply: Words.]
with_tools: [ask: {}, paint: {}, reply: "Made {{last}}."]`
	play(t, text).want("ask", "go", nil, "Words.")

	s := play(t, text)
	s.tools = []agents.ToolSpec{{Name: "paint"}, {Name: "ask"}}
	s.want("ask", "go", map[string]string{"paint": "a cat"}, "Made a cat.", "ask{}", "paint{}")
}
