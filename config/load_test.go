package config_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/greenroom/greenroom/config"
)

func TestDefaults(t *testing.T) {
	dir := project(t, files{"venues.yaml": minimal + "  tools: {commands: {t: {argv: [./bin/t, ./x]}}, mcp: {s: {argv: [srv], network: false}}}\n"})
	t.Chdir(t.TempDir())
	c := mustLoad(t, filepath.Join(dir, "venues.yaml"), config.Options{})

	equal(t, c.Database, "sqlite:"+filepath.Join(dir, "greenroom.db"))
	equal(t, c.HTTP, config.HTTP{Listen: "127.0.0.1:8787"})
	equal(t, c.Retention, 720*time.Hour)
	equal(t, c.Endpoints, []config.Endpoint{{Name: "a-bot", Platform: config.Sandbox}})
	equal(t, c.GitHub, config.GitHub{
		Record: config.RecordCollaborations, Content: config.ContentFull, WriteInterval: time.Second,
		PollInterval: 30 * time.Second, Approval: config.ApprovalAlways,
	})
	confined := config.Confinement{Confine: true}
	equal(t, c.AI, config.AI{
		AgentsDir: filepath.Join(dir, "agents"),
		Models:    map[string]config.Model{"default": {API: config.Script, Concurrency: 16, Timeout: 10 * time.Minute, IdleTimeout: 3 * time.Minute, MaxOutputTokens: 8192}},
		Guard:     config.Guard{MaxDepth: 4, MaxFanout: 16, MaxPairRoundTrips: 6, MaxDuplicates: 2},
		Tools: config.Tools{
			Workspace: config.Workspace{Approval: "always"},
			Commands: map[string]config.Command{
				"t": {Argv: []string{filepath.Join(dir, "bin/t"), "./x"}, Evidence: "L1", Timeout: 2 * time.Minute, Approval: "always", Confinement: confined},
			},
			MCP: map[string]config.MCPServer{"s": {Argv: []string{"srv"}, Timeout: 2 * time.Minute, Approval: "always", Confinement: confined}},
		},
		Venues: []config.Venue{{
			ID: "room", Conversation: config.Conversation{Platform: config.Sandbox, SceneID: "room"},
			Entry: "a", Members: []config.Member{{Agent: "a", BotEndpoint: "a-bot"}},
			Unaddressed: config.ToEntry, HistoryTokens: 2000, ReplyIn: config.InChannel, Live: true, TimeZone: "UTC",
			Access:    config.Access{Tools: config.ToolAccess{Everyone: []string{"*"}, Admins: []string{"*"}}},
			Limits:    config.Limits{MessagesPerMinute: 30, TokensPerDay: 2_000_000},
			GitHub:    config.VenueGitHub{Record: config.RecordCollaborations},
			Workspace: config.Workspace{Approval: "always"},
		}},
	})
	equal(t, len(c.Agents), 1)
	wantLines(t, c.Warnings)
}

func TestZeroAndEmptyAreNotAbsent(t *testing.T) {
	c := load(t, files{"venues.yaml": "github: {writeInterval: 0}\n" + venue(sandbox, "members: [{agent: a}]",
		"historyTokens: 0", "limits: {messagesPerMinute: 0, tokensPerDay: 0}", "access: {tools: {everyone: []}}")})
	v := c.Venue("room")
	equal(t, c.GitHub.WriteInterval, 0)
	equal(t, v.HistoryTokens, 0)
	equal(t, v.Limits, config.Limits{})
	equal(t, v.Access.Tools, config.ToolAccess{Everyone: []string{}, Admins: []string{"*"}})
}

func TestSameResultHoweverItIsTyped(t *testing.T) {
	clean := "retention: 48h\ngithub: {allowPublic: true, record: \"off\"}\n" +
		venue(sandbox, "visibility: summary", "historyTokens: 1000", "entry: b", "members: [{agent: a, aliases: [chéf]}, {agent: b}]")
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	t.Setenv("HOURS", "48")
	t.Setenv("PUBLIC", "True\r\n")
	t.Setenv("EMPTY", "")

	want := load(t, files{"venues.yaml": clean})
	for name, text := range map[string]string{
		"BOM and CRLF":   "\ufeff" + with("\n", "\r\n"),
		"UTF-16LE":       utf16(unicode.LittleEndian),
		"UTF-16BE":       utf16(unicode.BigEndian),
		"document marks": "---\n" + clean + "---\n# end\n",
		"letter case":    with("sceneId", "SCENEID", "ai:", "AI:", "summary", "Summary", "sandbox", "SANDBOX", ": b", ": B"),
		"spellings":      with("48h", "2d", "true", "yes", `"off"`, "off", "1000", "1_000", "chéf", `"@chéf"`),
		"blank keys":     clean + "http:\nendpoints:\ndatabase: # later\n",
		"variables":      with("48h", "${HOURS}h", "true", `"${PUBLIC}"`, "1000", "${GREENROOM_UNSET:-1000}", "summary", "${EMPTY:-summary}"),
		"merge keys": "x-one: &one {visibility: summary, historyTokens: 5}\nx-two: &two {visibility: backstage}\n" +
			with("visibility: summary", "<<: [*one, *two]"),
	} {
		t.Run(name, func(t *testing.T) {
			if err := os.WriteFile("venues.yaml", []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			equal(t, mustLoad(t, "venues.yaml", config.Options{}), want)
		})
	}
}

func TestIDsKeepTheirDigits(t *testing.T) {
	v := load(t, files{"venues.yaml": venue(
		"conversation: {platform: sandbox, sceneId: 1234567890123456789, threadId: 1712345678.000200}",
		"members: [{agent: a}]", "access: {allow: [99999999999999999999, 007, 1e3, no]}")}).Venue("room")
	equal(t, v.Conversation.SceneID, "1234567890123456789")
	equal(t, v.Conversation.ThreadID, "1712345678.000200")
	equal(t, v.Access.Allow, []string{"99999999999999999999", "007", "1e3", "no"})
}

func TestVariablesStayText(t *testing.T) {
	t.Setenv("ODD", " a: [b # ${HOME}\n")
	c := load(t, files{"venues.yaml": minimal + `  tools: {commands: {t: {argv: [x, "${ODD}", "$${ODD}", "$ODD", ""]}}}`})
	equal(t, c.AI.Tools.Commands["t"].Argv, []string{"x", " a: [b # ${HOME}\n", "${ODD}", "$ODD", ""})
}

func TestPersonasAndDirectChats(t *testing.T) {
	const direct = `conversation: {platform: discord, sceneType: private, sceneId: "*"}`
	file := `endpoints:
  - {name: p, via: D}
  - {name: d, platform: discord, token: Bot t1}
  - {name: e, platform: discord, token: t2}
ai:
  models: {default: {api: script}}
  venues:
    - {id: one, ` + direct + `, members: [{agent: a, botEndpoint: d}]}
    - {id: two, ` + direct + `, members: [{agent: b, botEndpoint: e}]}
`
	c := load(t, files{"venues.yaml": file})
	equal(t, c.Endpoints[:2], []config.Endpoint{
		{Name: "p", Platform: config.Discord, Via: "d", Persona: config.Persona{Name: "p"}},
		{Name: "d", Platform: config.Discord, Token: "t1"},
	})
	equal(t, c.Venue("two").Visibility, config.Backstage)

	project(t, files{"venues.yaml": strings.Replace(file, "botEndpoint: e", "botEndpoint: p", 1)})
	_, err := config.Load("venues.yaml", config.Options{})
	wantErrors(t, err, `venues.yaml:9: …venue "one" already has`)
}

func TestModelFlag(t *testing.T) {
	project(t, files{"venues.yaml": minimal + `  models: {default: {model: m, apiKey: "${GREENROOM_UNSET}"}}`})
	for _, tc := range []struct {
		flag, variable, value string
		want                  config.Model
		error                 string
	}{
		{"openai:gpt", "OPENAI_API_KEY", "k", config.Model{API: "openai", Model: "gpt", MaxTools: 128, APIKey: "k"}, ""},
		{"openai:gpt", "OPENAI_BASE_URL", "http://h/v1", config.Model{API: "openai", Model: "gpt", MaxTools: 128, BaseURL: "http://h/v1"}, ""},
		{"openai-responses:gpt", "OPENAI_API_KEY", "k", config.Model{API: "openai-responses", Model: "gpt", MaxTools: 128, APIKey: "k"}, ""},
		{"Anthropic:c", "ANTHROPIC_API_KEY", "k", config.Model{API: "anthropic", Model: "c", APIKey: "k"}, ""},
		{"ollama:q:8b", "OLLAMA_HOST", "", config.Model{API: "ollama", Model: "q:8b", BaseURL: "http://127.0.0.1:11434", ContextTokens: 32768, IdleTimeout: 10 * time.Minute}, ""},
		{"ollama:q", "OLLAMA_HOST", "0.0.0.0:99", config.Model{API: "ollama", Model: "q", BaseURL: "http://127.0.0.1:99", ContextTokens: 32768, IdleTimeout: 10 * time.Minute}, ""},
		{"ollama:q", "OLLAMA_HOST", "box", config.Model{API: "ollama", Model: "q", BaseURL: "http://box:11434", ContextTokens: 32768, IdleTimeout: 10 * time.Minute}, ""},
		{"ollama:q", "OLLAMA_HOST", "https://box/", config.Model{API: "ollama", Model: "q", BaseURL: "https://box", ContextTokens: 32768, IdleTimeout: 10 * time.Minute}, ""},
		{"openai:gpt", "OPENAI_API_KEY", "", config.Model{}, "--model: set OPENAI_API_KEY"},
		{"openai:gpt", "OPENAI_BASE_URL", "h", config.Model{}, "--model: OPENAI_BASE_URL: must be a URL"},
		{"gpt", "OPENAI_API_KEY", "k", config.Model{}, `--model: "gpt" is not openai:NAME`},
	} {
		t.Run(tc.flag+" "+tc.value, func(t *testing.T) {
			for name := range strings.FieldsSeq("OPENAI_API_KEY OPENAI_BASE_URL ANTHROPIC_API_KEY ANTHROPIC_BASE_URL OLLAMA_API_KEY") {
				t.Setenv(name, "")
			}
			t.Setenv(tc.variable, tc.value)
			opts := config.Options{Model: tc.flag}
			if tc.error != "" {
				_, err := config.Load("venues.yaml", opts)
				wantErrors(t, err, tc.error)
				return
			}
			tc.want.Concurrency, tc.want.Timeout, tc.want.MaxOutputTokens = 16, 10*time.Minute, 8192
			tc.want.IdleTimeout = cmp.Or(tc.want.IdleTimeout, 3*time.Minute)
			equal(t, mustLoad(t, "venues.yaml", opts).AI.Models["default"], tc.want)
		})
	}
}

func TestListenFlag(t *testing.T) {
	project(t, files{"venues.yaml": "http: {listen: '0.0.0.0:1'}\n" + minimal})
	equal(t, mustLoad(t, "venues.yaml", config.Options{Listen: "[::1]:0"}).HTTP.Listen, "[::1]:0")
	_, err := config.Load("venues.yaml", config.Options{Listen: ":2"})
	wantErrors(t, err, "--listen: other machines can reach :2")
}

func TestDatabaseNeedsNothingElse(t *testing.T) {
	const broken = "github: {token: '${GREENROOM_UNSET}'}\nai: {venues: [{id: x, nonsense: 1}]}\n"
	dir := project(t, files{
		"default.yaml":  broken,
		"sub/file.yaml": broken + "database: SQLite:data/g.db",
		"server.yaml":   broken + "database: postgresql://u:p%2F@h/db?sslmode=disable",
		"unset.yaml":    broken + "database: ${GREENROOM_UNSET}",
	})
	for file, want := range map[string]string{
		"default.yaml":  "sqlite:" + filepath.Join(dir, "greenroom.db"),
		"sub/file.yaml": "sqlite:" + filepath.Join(dir, "sub/data/g.db"),
		"server.yaml":   "postgresql://u:p%2F@h/db?sslmode=disable",
	} {
		if got, err := config.Database(file); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", file, got, err, want)
		}
	}
	_, err := config.Database("unset.yaml")
	wantErrors(t, err, "unset.yaml:3: database…is not set")
}

func TestWarnings(t *testing.T) {
	c := load(t, files{
		"venues.yaml": venue("conversation: {platform: discord, sceneId: general}", "members: [{agent: a, botEndpoint: d}]",
			"access: {tools: {everyone: [read_fiel]}}") + "  tools: {workspace: {root: work}}\n" + realModel + bots,
		"agents/a/agent.json": `{"priority": 1,` + "\n" + `"collaboration": {"contacts": ["b"]}}`,
		"agents/b/agent.json": `{"collaboration": {"accepts_from": ["humans"]}}`,
	})
	wantLines(t, c.Warnings,
		"venues.yaml:4: …does not look like the id",
		`venues.yaml:6: …did you mean "read_file"`,
		`agents/a/agent.json:1: unknown key "priority"`,
		"agents/a/agent.json:2: …will refuse all mail",
		"agents/b/agent.json:1: …neither an agent nor")
}

func TestConfinementKeys(t *testing.T) {
	dir := project(t, files{"venues.yaml": token + minimal + `  tools:
    workspace: {root: work}
    commands:
      listed: {argv: [x], read: [agents], write: [missing]}
      wrapped: {argv: [x], wrapper: [./box, "{workspace}"]}
      free: {argv: [x], confine: false}
    mcp:
      disk: {argv: [x], write: [work]}
`})
	c := mustLoad(t, filepath.Join(dir, "venues.yaml"), config.Options{})
	in := func(name string) []string { return []string{filepath.Join(dir, name)} }
	tools := c.AI.Tools
	equal(t, tools.Commands["listed"].Confinement, config.Confinement{Confine: true, Read: in("agents"), Write: in("missing")})
	equal(t, tools.Commands["wrapped"].Confinement, config.Confinement{Confine: true, Network: true, Wrapper: append(in("box"), "{workspace}")})
	equal(t, tools.Commands["free"].Confinement, config.Confinement{Network: true})
	equal(t, tools.MCP["disk"].Confinement, config.Confinement{Confine: true, Network: true, Write: in("work")})
	wantLines(t, c.Warnings, "…listed.write[0]: ")
}

func TestALimitInDollarsNeedsEveryPrice(t *testing.T) {
	const models = `  models:
    default: {model: a, baseUrl: "http://a", price: {input: 1, output: 2}, fallback: spare}
    spare: {model: b, baseUrl: "http://a"%s}
`
	file := venue(sandbox, "members: [{agent: a}]", "limits: {usdPerDay: 2.50}") + models
	if _, err := config.Load(filepath.Join(project(t, files{"venues.yaml": fmt.Sprintf(file, "")}), "venues.yaml"), config.Options{}); err == nil || !strings.Contains(err.Error(), "ai.models.spare.price") {
		t.Errorf("got %v", err)
	}
	equal(t, load(t, files{"venues.yaml": fmt.Sprintf(file, ", price: {input: 0, output: 0}")}).Venue("room").Limits.USDPerDay, 2.5)
}
