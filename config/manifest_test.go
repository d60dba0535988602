package config_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
)

func TestFilesInTheFormOfZhin(t *testing.T) {
	c := load(t, files{
		"venues.yaml": `ai:
  venues:
    - id: studio
      conversation:
        platform: sandbox
        sceneType: group
        sceneId: studio
      label: " The\nStudio "
      visibility: visible
      entry: a
      members:
        - agent: a
          botEndpoint: first-bot
        - agent: b
          botEndpoint: second-bot
`,
		"agents/a/agent.json": "\ufeff" + `{
	"name": "Ada \ud83d\ude00",
	"version": "2.1.0",
	"description": "Leads \/ decides ${NOT_EXPANDED}",
	"role": "orchestrator",
	"max_iterations": 6,
	"entry_points": ["system.md", "notes\\rules.md"],
	"trigger_rules": {"file_patterns": [], "keywords": ["sketch"]},
	"collaboration": {
		"contacts": ["b"],
		"accepts_from": ["human", "b"],
		"budget": {"modelCalls": 12, "tokens": 5e4, "wallMs": 90000, "sideEffects": 0}
	}
}`,
		"agents/a/system.md":      "\ufeffOne\r\ntwo\r\n",
		"agents/a/notes/rules.md": "Three\n",
	})
	equal(t, c.Agents["a"], &agents.Agent{
		ID: "a", Dir: filepath.Join(c.AI.AgentsDir, "a"), Prompt: "One\ntwo\n\nThree",
		DisplayName: "Ada 😀", Version: "2.1.0", Description: "Leads / decides ${NOT_EXPANDED}", Role: "orchestrator",
		EntryPoints:  []string{"system.md", `notes\rules.md`},
		TriggerRules: agents.TriggerRules{Keywords: []string{"sketch"}, FilePatterns: []string{}},
		Collaboration: agents.Collaboration{
			Contacts: []agents.Name{"b"}, AcceptsFrom: []agents.Name{"human", "b"},
			Budget: agents.Budget{ModelCalls: 12, Tokens: 50_000, WallMs: 90_000},
		},
		Model: "default", MaxIterations: 6,
	})
	equal(t, c.Venue("studio").Members, []config.Member{{Agent: "a", BotEndpoint: "first-bot"}, {Agent: "b", BotEndpoint: "second-bot"}})
	equal(t, c.Venue("studio").DisplayName(), "The Studio")
	wantLines(t, c.Warnings)
}

func TestManifestDefaultsAndEmptyLists(t *testing.T) {
	c := load(t, files{
		"agents/a/agent.json":      `{"collaboration": {"contacts": ["B"], "authority": {"files": ["./docs/", "."]}}}`,
		"agents/a/system.md":       "Be brief.",
		"agents/b/agent.json":      `{"entry_points": [], "collaboration": {"contacts": ["a"], "accepts_from": [], "authority": {"tools": [], "files": []}}}`,
		"agents/b/system.md":       "Unused.",
		"agents/unused/agent.json": "broken",
	})
	a, b := c.Agents["a"], c.Agents["b"]
	budget := agents.Budget{ModelCalls: 32, Tokens: 1_000_000, WallMs: 1_800_000, SideEffects: 16}
	equal(t, []string{a.DisplayName, a.Prompt, b.Prompt}, []string{"a", "Be brief.", ""})
	equal(t, a.Collaboration, agents.Collaboration{
		Contacts: []agents.Name{"b"}, Budget: budget, Authority: agents.Authority{Files: []string{"docs", "."}},
	})
	equal(t, b.Collaboration, agents.Collaboration{
		Contacts: []agents.Name{"a"}, AcceptsFrom: []agents.Name{}, Budget: budget,
		Authority: agents.Authority{Tools: []string{}, Files: []string{}},
	})
}

func TestAnUndeclaredToolIsAWarning(t *testing.T) {
	for tool, want := range map[string]string{
		"read_file":      "needs ai.tools.workspace",
		"generate_image": "needs ai.tools.image",
		"docs_*":         "not declared",
		"web_search":     "not declared",
	} {
		c := load(t, files{"agents/a/agent.json": `{"tools": ["` + tool + `"]}`})
		wantLines(t, c.Warnings, "agents/a/agent.json:1: tools[0]…"+want)
	}
}

func TestManifestErrors(t *testing.T) {
	for manifest, want := range map[string]string{
		``:                            "1: not valid JSON",
		`[]`:                          "1: must be keys with values",
		"{\n\"role\": \"x\",\n}":      "2: not valid JSON: remove the comma",
		"{\n// note\n}":               "2: not valid JSON: JSON has no comments",
		"{\"role\": 1,\n\"role\": 2}": "2: …given twice",
		`{"model": "defalt1"}`:        `1: model…did you mean "default"`,
		`{"tools": ["[a"]}`:           "1: tools[0]…not a valid pattern",
		`{"max_iterations": -1}`:      "1: max_iterations…at least 0",
		`{"entry_points": ["no.md"]}`: "1: entry_points[0]…cannot be read",

		`{"entry_points": ["../b/script.yaml"]}`:                "1: …outside the agent's folder",
		`{"trigger_rules": {"file_patterns": ["[a"]}}`:          "1: …not a valid pattern",
		"{\"collaboration\": {\n\"contact\": []}}":              `2: collaboration: unknown key "contact"; did you mean "contacts"?`,
		`{"collaboration": {"budget": {"calls": 1}}}`:           "1: collaboration.budget: unknown key",
		`{"collaboration": {"budget": {"modelCalls": 0}}}`:      "1: …at least 1",
		"{\"collaboration\": {\"contacts\": [\"b\",\n\"cc\"]}}": `2: collaboration.contacts[1]: "cc" is not an agent`,
		`{"collaboration": {"contacts": ["human"]}}`:            "1: …escalate",
		`{"collaboration": {"authority": {"files": ["../x"]}}}`: "1: …below the workspace",
	} {
		t.Run(want, func(t *testing.T) {
			project(t, files{"agents/a/agent.json": manifest})
			_, err := config.Load("venues.yaml", config.Options{})
			wantErrors(t, err, "agents/a/agent.json:"+want)
		})
	}
}

func TestFailuresBetweenFileAndManifest(t *testing.T) {
	for want, given := range map[string]files{
		`venues.yaml:2: …accepts_from must have "human"`: {"agents/a/agent.json": `{"collaboration": {"accepts_from": ["b"]}}`},
		`agents/a/agent.json:1: …has no "default"`:       {"venues.yaml": minimal + "  models: {other: {api: script}}"},
	} {
		project(t, given)
		_, err := config.Load("venues.yaml", config.Options{})
		wantErrors(t, err, want)
	}
}

func TestPromptFollowsNoLinkOutOfItsFolder(t *testing.T) {
	project(t, files{"agents/a/agent.json": `{"entry_points": ["link.md"]}`})
	if err := os.Symlink("../../venues.yaml", "agents/a/link.md"); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	_, err := config.Load("venues.yaml", config.Options{})
	wantErrors(t, err, "agents/a/agent.json:1: entry_points[0]…escapes")
}
