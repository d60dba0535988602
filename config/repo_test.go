package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/config"
)

const repoAddress = `repo: "https://example.com/acme/shop.git"`

func loadRepo(t *testing.T, tools, venue string) (*config.Config, error) {
	dir := t.TempDir()
	write(t, dir, files{
		"venues.yaml": "http: {token: routes-token-1234}\nai:\n  tools: {" + tools + "}\n" +
			"  venues: [{id: room, conversation: {platform: sandbox, sceneId: room}, members: [{agent: dev}, {agent: qa}], " + venue + "}]\n",
		"agents/dev/agent.json": `{"tools": ["*"]}`, "agents/qa/agent.json": "{}",
	})
	if err := os.MkdirAll(filepath.Join(dir, "work", "local.git"), 0o777); err != nil {
		t.Fatal(err)
	}
	return config.Load(filepath.Join(dir, "venues.yaml"), config.Options{})
}

func TestOnlyWhatStaysInACopyIsContained(t *testing.T) {
	for tools, want := range map[string]string{
		"}, commands: {test: {argv: [x]}, fetch: {argv: [x], network: true}, asked: {argv: [x], approval: always}}": "write_file edit_file run test",
		"}, commands: {test: {argv: [x]}, open: {argv: [x], confine: false, approval: never}}":                      "",
		", network: true}": "",
		", write: [work]}": "",
		", approval: always}, commands: {test: {argv: [x]}}": "test",
	} {
		c, err := loadRepo(t, "workspace: {"+repoAddress+tools, "access: {admins: [ann]}")
		if err != nil {
			t.Fatal(err)
		}
		equal(t, strings.Join(c.WorkspaceOf("room", false).Contained, " "), want)
		equal(t, c.WorkspaceOf("room", true).Repo, "")
		if warnings := strings.Join(c.Warnings, "\n"); !strings.Contains(warnings, `"qa" cannot read the files that its team writes`) {
			t.Errorf("the warnings are %s", warnings)
		}
	}
}

func TestMistakesInARepositorysKeys(t *testing.T) {
	for _, c := range [][3]string{
		{"workspace: {" + repoAddress + ", root: work}", "", "keep one of them"},
		{"workspace: {root: work, base: main}", "", "goes with repo"},
		{"workspace: {repo: acme/shop}", "", "write https://github.com/acme/shop.git"},
		{`workspace: {repo: "https://u:hush@example.com/r"}`, "", "no password or token"},
		{"workspace: {" + repoAddress + ", base: --force}", "", "not the name of a branch"},
		{"workspace: {" + repoAddress + "}", "", "must name admins or allow"},
		{"workspace: {" + repoAddress + "}, commands: {run: {argv: [x]}}", "", "is a built-in tool"},
		{"workspace: {" + repoAddress + ", read: [greenroom-copies]}", "", "holds the working copies"},
		{"workspace: {root: work}", "workspace: {repo: work/local.git}", "a push could run their hooks"},
	} {
		if _, err := loadRepo(t, c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s gave %v, want %q", c[0], err, c[2])
		}
	}
}
