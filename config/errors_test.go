package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/config"
)

// Each file has one error, and must get one line: nothing that merely follows from it.
func TestOneErrorOneLine(t *testing.T) {
	const a = "members: [{agent: a}]"
	top := func(line string) string { return line + "\n" + minimal }
	ai := func(line string) string { return "ai:\n  " + line + "\n" + room }
	endpoint := func(e string) string {
		return top("endpoints:\n  - {name: d, platform: discord, token: t1}\n  - " + e)
	}
	discord := func(lines ...string) string { return venue(lines...) + realModel + bots }
	const channel = "conversation: {platform: discord, sceneId: 1}"
	t.Setenv("EMPTY", "")

	for _, tc := range []struct{ name, file, want string }{
		{"empty file", "", "1: ai.venues: is required"},
		{"a list for a file", "- a\n", "1: must be keys with values"},
		{"not UTF-8", minimal + "# caf\xe9\n", "3: is not UTF-8"},
		{"tab", "http:\n  listen: localhost:1\n\n  # note\n\n\n\ttoken: x\n" + minimal, "7: a tab indents"},
		{"no-break space", top("retention:\u00a01h"), "1: this line has a no-break space"},
		{"no-break space, then a gap", top("retention:\u00a0 1h\n\n"), "1: this line has a no-break space"},
		{"fence", "```yaml\n" + minimal + "```\n", "1: remove the Markdown fence"},
		{"bad indent", "ai:\n  guard:\n    maxDepth: 1\n    maxFanout: 2\n   maxDuplicates: 3\n" + room, "5: not valid YAML"},
		{"second document", minimal + "---\nretention: 1h\n", "3: a second document"},
		{"repeated key", top("retention: 1h\nRetention: 2h"), "2: …twice; the first is on line 1"},
		{"unknown key", top("retension: 1h"), `1: unknown key "retension"; did you mean "retention"?`},
		{"far unknown key", ai("guard: {zzzzzzzz: 1}"), "2: ai.guard: unknown key…maxDepth, maxFanout"},
		{"channel name as comment", venue(a, "conversation:", "  platform: sandbox", "  sceneId: #general"), `7: …"#" starts a comment`},
		{"comment in braces", venue("conversation: {platform: sandbox, sceneId: #general}", a), `4: "#" starts a comment`},
		{"optional value as comment", venue(a, "conversation:", "  platform: sandbox", "  sceneId: x", "  threadId: #12"), `8: …"#" starts`},
		{"bare star", venue(a, "conversation:", "  sceneId: *"), "6: …needs quotes"},
		{"bare at", venue(sandbox, "members: [{agent: a, aliases: [@pm]}]"), "5: …needs quotes"},
		{"bare variable in braces", minimal + "http: {token: ${X}}\n", "3: …${NAME} needs quotes"},
		{"no space in braces", top("http: {token:abc}"), `1: http: put a space after "token:"`},
		{"tag", top("http:\n  token: !abc def"), "2: http.token…needs quotes"},
		{"unknown alias", minimal + "retention: *x\n", "3: …no anchor"},
		{"alias in its anchor", top("http: &h {<<: *h}"), "1: an alias is inside"},
		{"merge of a word", top("http: {<<: x}"), "1: http…can merge only"},
		{"unset variable", top("github:\n  repo: a/b\n  token: ${GREENROOM_UNSET}"), "3: github.token…GREENROOM_UNSET is not set"},
		{"broken variable", top("http:\n  token: ${A"), "2: http.token…must begin ${NAME}"},
		{"word for a list", venue(sandbox, "members: [{agent: a, aliases: pm}]"), "5: …must be a list"},
		{"word for a member", venue(sandbox, "members: [a]", "entry: a"), "5: ai.venues[0].members[0]: must be keys with values"},
		{"list for a word", top("retention: [1h]"), "1: retention: must be a single value"},
		{"no unit", top("retention: 30"), "1: retention…with its unit"},
		{"time zone", top("timeZone: Berlin"), `1: timeZone: "Berlin" is not a time zone`},
		{"the machine's time zone", venue(sandbox, a, "timeZone: Local"), "6: …is not a time zone"},
		{"zero retention", top("retention: 0"), "1: retention: must be longer"},
		{"boolean", top("github: {allowPublic: maybe}"), "1: …true or false"},
		{"thousands point", ai("guard: {maxDepth: 64.000}"), "2: …whole number"},
		{"zero guard", ai("guard: {maxDepth: 0}"), "2: ai.guard.maxDepth: must be at least 1"},
		{"huge number", venue(sandbox, a, "historyTokens: 99999999999"), "6: …at most"},
		{"closed word", venue(sandbox, a, "visibility: loud"), "6: …not one of visible, summary, backstage"},

		{"database form", top("database: greenroom.db"), "1: database: must start with"},
		{"database emptied", top("database: ${EMPTY}"), "1: database: must start with"},
		{"database in memory", top(`database: "sqlite::memory:"`), "1: database: must name a file"},
		{"database password", top("database: postgres://u:12/x@h/db"), "1: database…percent-encoded"},
		{"mysql parameter", top("database: mysql://u:p@h/db?tls=true&parseTime=true"), "1: database: takes only the parameters tls and socket"},
		{"mysql without a name", top("database: mysql://u:p@h/"), "1: database: must look like mysql://USER:PASSWORD@HOST/NAME"},
		{"port alone", top("http: {listen: 8787}"), "1: http.listen…host and a port"},
		{"open listen", top(`http: {listen: ":8787"}`), "1: http.listen…set http.token"},
		{"open listen, empty token", top("http:\n  listen: 0.0.0.0:1\n  token: ${EMPTY}"), "3: http.token: must not be empty"},
		{"repo without token", top("github: {repo: a/b}"), "1: github.repo: needs github.token"},
		{"venue repo without token", venue(sandbox, a, "github: {repo: a/b}"), "6: …needs github.token"},
		{"repo as URL", top("github: {repo: 'https://github.com/a/b', token: t}"), "1: …owner/name"},
		{"URL", top("github: {apiUrl: example.test/api}"), "1: github.apiUrl: must be a URL"},
		{"zero polling", top("github: {pollInterval: 0s}"), "1: github.pollInterval: must be longer"},
		{"app and token", top("github: {token: t, app: {id: 1, installationId: 2, privateKeyFile: k}}"), "1: github.app: cannot be used with"},
		{"half an app", top("github: {repo: a/b, app: {id: 1, privateKeyFile: k}}"), "1: github.app.installationId: is required"},
		{"key for its file", top("github: {app: {id: 1, installationId: 2, privateKeyFile: BEGIN PRIVATE KEY}}"), "1: …not the key"},
		{"peers without repo", top("github: {peers: [a/b]}"), "1: github.peers: needs github.repo"},
		{"peer without owner", top("github: {repo: a/b, token: t, peers: [c]}"), "1: github.peers[0]: must be owner/name"},
		{"peer with our name", top("github: {repo: a/b, token: t, peers: [c/B]}"), "1: …envelopes do not include the owner"},
		{"inbox in no venue", top("github: {repo: a/b, token: t, inbox: {venue: nowhere}}"), "1: github.inbox.venue…is not in ai.venues"},
		{"board without inbox", top("github: {inbox: {project: 1}}"), "1: …needs github.inbox.venue"},
		{"trusted team", top("github: {inbox: {trusted: ['@acme/all']}}"), "1: …not the login of one account"},
		{"negative interval", top("github: {writeInterval: -1s}"), "1: …negative"},

		{"endpoint twice", endpoint("{name: D, platform: sandbox}"), "3: …already called"},
		{"no platform", endpoint("{name: e, token: t2}"), "3: endpoints[1].platform: is required"},
		{"no token", endpoint("{name: e, platform: discord}"), "3: endpoints[1].token: is required"},
		{"broken token", endpoint("{name: e, platform: discord, token: a b}"), "3: …copy it again"},
		{"shared token", endpoint("{name: e, platform: discord, token: Bot t1}"), "3: …via: d"},
		{"no appToken", endpoint("{name: e, platform: slack, token: xoxb-1}"), "3: endpoints[1].appToken…xapp-"},
		{"swapped tokens", endpoint("{name: e, platform: slack, token: xapp-1, appToken: xoxb-1}"), "3: …swapped"},
		{"appToken on Discord", endpoint("{name: e, platform: discord, token: t2, appToken: x}"), "3: endpoints[1].appToken: Discord takes no appToken"},
		{"sandbox token", endpoint("{name: e, platform: sandbox, token: t2}"), "3: …takes no token"},
		{"via nobody", endpoint("{name: e, via: dd}"), `3: …did you mean "d"`},
		{"via itself", endpoint("{name: e, via: e}"), "3: …no token of its own"},
		{"via with token", endpoint("{name: e, via: d, token: t2}"), "3: …takes no token"},
		{"via another platform", endpoint("{name: e, via: d, platform: slack}"), "3: …is on discord"},
		{"webhook name", endpoint("{name: discord-e, via: d}"), "3: endpoints[1].persona.name: Discord refuses"},

		{"no model name", ai("models: {default: {apiKey: k}}"), "2: ai.models.default.model: is required"},
		{"unknown fallback", ai("models: {default: {api: script, fallback: x}}"), "2: …not in ai.models"},
		{"fallback cycle", ai("models: {default: {api: script, fallback: x}, x: {api: script, fallback: default}}"), "2: …cycle"},
		{"own fallback", ai("models: {default: {api: script, fallback: default}}"), "2: …cycle"},
		{"script on Discord", venue(channel, "members: [{agent: a, botEndpoint: d}]") + bots, "4: …needs a real model"},

		{"command named ask", ai("tools: {commands: {ask: {argv: [x]}}}"), "2: …built-in"},
		{"server over a built-in", ai("tools: {mcp: {board: {argv: [x], network: false}}}"), "2: …also matches board_read"},
		{"server over a command", ai("tools: {mcp: {docs: {argv: [x], network: false}}, commands: {docs_publish: {argv: [x]}}}"), "2: …also matches docs_publish"},
		{"server over a server", ai("tools: {mcp: {docs: {argv: [x], network: false}, docs_admin: {argv: [x], network: false}}}"), "2: …also matches docs_admin"},
		{"command name", ai("tools: {commands: {run tests: {argv: [x]}}}"), "2: …at most 64"},
		{"line break in a name", ai(`tools: {commands: {"a\nb": {argv: [x]}}}`), `2: ai.tools.commands.a\nb: `},
		{"no argv", ai("tools: {commands: {t: {timeout: 1s}}}"), "2: …argv: is required"},
		{"shell line", ai("tools: {commands: {t: {argv: [go test ./...]}}}"), "2: …no shell"},
		{"evidence", ai("tools: {commands: {t: {argv: [x], evidence: L5}}}"), "2: …L1, L2, L3"},
		{"server named board", ai("tools: {mcp: {board: {argv: [x], network: false}}}"), "2: …board_read"},
		{"argv and url", ai("tools: {mcp: {s: {argv: [x], url: 'http://h'}}}"), "2: …either argv or url"},
		{"headers for a program", ai("tools: {mcp: {s: {argv: [x], network: false, headers: {A: b}}}}"), "2: …go with url"},
		{"a server has network", ai("tools: {mcp: {s: {argv: [x]}}}"), "2: ai.tools.mcp.s: …set http.token"},
		{"several have network", ai("tools: {mcp: {s: {argv: [x]}}, commands: {t: {argv: [x], network: true}}}"), "2: ai.tools.commands.t: …(t, s)"},
		{"a wrapper may have network", ai("tools: {commands: {t: {argv: [x], wrapper: [w]}}}"), "2: …set http.token"},
		{"not confined, and no token", ai("tools: {commands: {t: {argv: [x], confine: false}}}"), "2: …set http.token"},
		{"confine is no boolean", ai("tools: {commands: {t: {argv: [x], confine: never}}}"), "2: …true or false"},
		{"a confined url", ai("tools: {mcp: {s: {url: 'http://h', network: false}}}"), "2: …network: goes with argv"},
		{"an empty path", ai("tools: {commands: {t: {argv: [x], read: ['']}}}"), "2: …read[0]: is required"},
		{"no network, not confined", ai("tools: {commands: {t: {argv: [x], confine: false, network: false}}}") + token, "2: …network: has no effect"},
		{"a wrapper, not confined", ai("tools: {commands: {t: {argv: [x], confine: false, wrapper: [w]}}}") + token, "2: …wrapper: has no effect"},
		{"a wrapper and paths", ai("tools: {commands: {t: {argv: [x], wrapper: [w], write: [.]}}}") + token, "2: …write: has no effect"},
		{"a wrapper's shell line", ai("tools: {commands: {t: {argv: [x], wrapper: [docker run]}}}") + token, "2: …wrapper: no shell"},
		{"image by script", ai("tools: {image: {model: default}}"), "2: …need api: openai"},
		{"workspace is a file", ai("tools: {workspace: {root: venues.yaml}}"), "2: …not a folder"},
		{"agentsDir", ai("agentsDir: nowhere"), "2: ai.agentsDir…nowhere"},

		{"venue twice", minimal[:len(minimal)-2] + ",\n    {id: ROOM, conversation: {platform: sandbox, sceneId: x}, " + a + "}]", "3: …already called"},
		{"conversation twice", minimal[:len(minimal)-2] + ",\n    {id: x, " + sandbox + ", " + a + "}]", `3: …venue "room" already has`},
		{"no scene", venue("conversation: {platform: sandbox}", a), "4: …sceneId: is required"},
		{"star in a group", venue(`conversation: {platform: sandbox, sceneId: "*"}`, a), "4: …sceneType: private"},
		{"channel name", discord(`conversation: {platform: discord, sceneId: "#x"}`, "members: [{agent: a, botEndpoint: d}]"), "4: …give its id"},
		{"no members", venue(sandbox), "3: ai.venues[0].members: is required"},
		{"unknown agent", venue(sandbox, "members: [{agent: zed}]"), "5: …there is no agents/zed/agent.json"},
		{"agent human", venue(sandbox, "members: [{agent: Human}]"), "5: …reserved for people"},
		{"member twice", venue(sandbox, "members: [{agent: a}, {agent: A}]"), "5: …already a member"},
		{"entry no member", venue(sandbox, a, "entry: b"), `6: ai.venues[0].entry: "b" is not a member`},
		{"no endpoint", discord(channel, a), "5: …botEndpoint: is required"},
		{"unknown endpoint", discord(channel, "members: [{agent: a, botEndpoint: x}]"), "5: …not in endpoints"},
		{"other platform", discord(sandbox, "members: [{agent: a, botEndpoint: p}]"), "5: …is a discord endpoint"},
		{"shared endpoint", discord(channel, "members: [{agent: a, botEndpoint: p}, {agent: b, botEndpoint: p}]"), "5: …would address both"},
		{"alias is an agent", venue(sandbox, "members: [{agent: a}, {agent: b, aliases: [A]}]"), "5: …would address both"},
		{"alias is an endpoint", venue(sandbox, "members: [{agent: a, aliases: [b-bot]}, {agent: b}]"), "5: …would address both"},
		{"alias is a persona", discord(channel, "members: [{agent: a, botEndpoint: p}, {agent: b, botEndpoint: d, aliases: [pat]}]"), "5: …would address both"},
		{"aliases fold", venue(sandbox, "members: [{agent: a, aliases: [Straße]}, {agent: b, aliases: [STRASSE]}]"), "5: …would address both"},
		{"aliases look alike", venue(sandbox, "members: [{agent: a, aliases: [ＱＡ  İ]}, {agent: b, aliases: [qa i]}]"), "5: …would address both"},
		{"name for an id", discord(channel, "members: [{agent: a, botEndpoint: d}]", `access: {deny: ["@eve"]}`), "6: …not an id"},
		{"emptied id", venue(sandbox, a, `access: {allow: ["${EMPTY}"]}`), "6: …allow[0]: is required"},
		{"empty allow", venue(sandbox, a, "access: {allow: []}"), "6: …everyone or nobody"},
		{"blank allow", venue(sandbox, a, "access:", "  allow:"), "7: …everyone or nobody"},
		{"GitHub admin", venue(sandbox, a, `access: {admins: ["github:ann"]}`), "6: …only deny takes"},
		{"mention for a login", venue(sandbox, a, `access: {deny: ["github:@eve"]}`), "6: …not a GitHub login"},
		{"blank tool list", venue(sandbox, a, "access:", "  tools:", "    everyone:"), "8: …write [] for no tools"},
		{"bad pattern", venue(sandbox, a, `access: {tools: {admins: ["["]}}`), "6: …not a valid pattern"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			project(t, files{"venues.yaml": tc.file})
			_, err := config.Load("venues.yaml", config.Options{})
			wantErrors(t, err, "venues.yaml:"+tc.want)
		})
	}
}

func TestAllErrorsComeAtOnceInOrder(t *testing.T) {
	project(t, files{
		"venues.yaml":         venue(sandbox, "members: [{agent: a}]", "replyIn: dm", "colour: red") + "retention: soon\n",
		"agents/a/agent.json": "{\n\"model\": \"x\",\n\"collaboration\": {\"contacts\": [\"b\"]}}",
		"agents/b/agent.json": "{\n\n\n,}",
	})
	_, err := config.Load("venues.yaml", config.Options{})
	wantErrors(t, err, "venues.yaml:6:", "venues.yaml:7:", "venues.yaml:8:", "agents/a/agent.json:2:", "agents/b/agent.json:4:")
}

func TestMissingFile(t *testing.T) {
	project(t, nil)
	_, err := config.Load("other.yaml", config.Options{})
	wantErrors(t, err, "other.yaml: cannot be read")
}

func TestSizeLimit(t *testing.T) {
	bomb := []byte("x-0: &n0 [aaaaaaaa]\n")
	for i := 1; i < 40; i++ {
		bomb = fmt.Appendf(bomb, "x-%d: &n%d [*n%d, *n%[3]d, *n%[3]d]\n", i, i, i-1)
	}
	t.Setenv("BIG", strings.Repeat("a", 100_000))
	for name, file := range map[string]string{
		"bytes":     minimal + strings.Repeat("#", 4<<20),
		"aliases":   minimal + string(bomb),
		"variables": minimal + "http:\n  token: " + strings.Repeat("${BIG}", 50),
	} {
		t.Run(name, func(t *testing.T) {
			project(t, files{"venues.yaml": file})
			_, err := config.Load("venues.yaml", config.Options{})
			wantErrors(t, err, "venues.yaml:…limit of 4 MiB")
		})
	}
}

func TestApprovalNeedsNamedPeople(t *testing.T) {
	const tools = "  tools:\n    workspace: {root: work}\n    mcp: {docs: {argv: [x], network: false}}\n" +
		"    commands: {build: {argv: [x]}, lint: {argv: [x], approval: never}}\n"
	for _, tc := range []struct {
		tool, sceneType, access string
		refused                 bool
	}{
		{"write_file", "group", "{}", true},
		{"build", "", "{}", true},
		{"docs_search", "channel", "{deny: [eve]}", true},
		{"d*", "group", "{}", true},
		{"read_file", "group", "{}", false},
		{"lint", "group", "{}", false},
		{"*", "private", "{}", false},
		{"*", "group", "{admins: [ann]}", false},
		{"*", "group", "{allow: [ann]}", false},
	} {
		t.Run(fmt.Sprint(tc), func(t *testing.T) {
			project(t, files{
				"venues.yaml": venue("conversation: {platform: sandbox, sceneId: r, sceneType: '"+tc.sceneType+"'}",
					"members: [{agent: a}]", "access: "+tc.access) + tools,
				"agents/a/agent.json": `{"collaboration": {"contacts": ["b"]}}`,
				"agents/b/agent.json": `{"tools": ["` + tc.tool + `"]}`,
			})
			if _, err := config.Load("venues.yaml", config.Options{}); tc.refused {
				wantErrors(t, err, `venues.yaml:6: …must name admins or allow: "b"`)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAnInboxNeedsAdminsToApprove(t *testing.T) {
	project(t, files{
		"venues.yaml": "github: {repo: a/b, token: t, peers: [a/c], inbox: {venue: r}}\n" +
			"ai: {venues: [{id: r, conversation: {platform: sandbox, sceneId: r}, members: [{agent: a}], access: {allow: [ann]}}]}\n",
		"agents/a/agent.json": `{"tools": ["github_message"]}`,
	})
	_, err := config.Load("venues.yaml", config.Options{})
	wantErrors(t, err, "venues.yaml:1: …must name access.admins")
}
