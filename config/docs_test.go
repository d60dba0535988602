package config_test

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
)

func TestExampleWorksAsItIs(t *testing.T) {
	c := mustLoad(t, "../venues.example.yaml", config.Options{})
	equal(t, c.AI.Models["default"].API, config.Script)
	equal(t, len(c.Venue("product-room").Members), 3)
	wantLines(t, c.Warnings)
}

func TestExampleWorksOnceUncommented(t *testing.T) {
	text := regexp.MustCompile(`(?m)^( *)# `).ReplaceAllString(readFile(t, "../venues.example.yaml"), "$1")
	for _, variable := range regexp.MustCompile(`\$\{(\w+)\}`).FindAllStringSubmatch(text, -1) {
		t.Setenv(variable[1], "value-of-"+variable[1])
	}
	dir := t.TempDir()
	write(t, dir, files{"venues.yaml": text})
	for _, agent := range []string{"planner", "builder", "reviewer"} {
		if err := os.CopyFS(filepath.Join(dir, "agents", agent), os.DirFS("../agents/"+agent)); err != nil {
			t.Fatal(err)
		}
	}
	c := mustLoad(t, filepath.Join(dir, "venues.yaml"), config.Options{})
	equal(t, c.Venue("discord-room").Conversation.Platform, config.Discord)
	equal(t, c.Venue("slack-room").GitHub.Repo, "your-org/your-repo")
	equal(t, c.AI.Models["default"].API, config.OpenAI)
	equal(t, len(c.AI.Tools.Commands), 1)
	wantLines(t, c.Warnings)
}

func TestTheManualsFirstExampleLoads(t *testing.T) {
	_, example, _ := strings.Cut(readFile(t, "../docs/configuration.md"), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	for _, variable := range []string{"DISCORD_TOKEN", "DISCORD_CHANNEL", "MODEL"} {
		t.Setenv(variable, "123")
	}
	c := load(t, files{"venues.yaml": example, "agents/planner/agent.json": "{}", "agents/builder/agent.json": "{}"})
	equal(t, len(c.Venue("product-room").Members), 2)
	wantLines(t, c.Warnings)
}

// A key's full name is the code in its section's heading, if there is any, then its row's first cell.
func TestEveryKeyIsDocumented(t *testing.T) {
	page := readFile(t, "../docs/configuration.md")
	file, rest, _ := strings.Cut(page, "\n## agent.json")
	manifest, _, _ := strings.Cut(rest, "\n## ")
	_, file, _ = strings.Cut(file, "\n## Keys")

	compareKeys(t, documentedKeys(file), keysOf(reflect.TypeFor[config.Config](), "koanf", ""))
	compareKeys(t, documentedKeys(manifest), keysOf(reflect.TypeFor[agents.Agent](), "json", ""))
}

func compareKeys(t *testing.T, documented, actual []string) {
	t.Helper()
	for _, key := range actual {
		if !slices.Contains(documented, key) {
			t.Errorf("docs/configuration.md has no row for %s", key)
		}
	}
	for _, key := range documented {
		if !slices.Contains(actual, key) {
			t.Errorf("docs/configuration.md has a row for %s, which is no key", key)
		}
	}
}

func documentedKeys(text string) []string {
	var keys []string
	prefix := ""
	for line := range strings.Lines(text) {
		_, code, _ := strings.Cut(line, "`")
		code, _, _ = strings.Cut(code, "`")
		if strings.HasPrefix(line, "#") {
			prefix = code
		} else if strings.HasPrefix(line, "| `") {
			keys = append(keys, strings.TrimPrefix(prefix+"."+code, "."))
		}
	}
	return keys
}

func keysOf(t reflect.Type, tag, path string) []string {
	switch {
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct:
		return keysOf(t.Elem(), tag, path+"[]")
	case t.Kind() == reflect.Map && t.Elem().Kind() == reflect.Struct:
		return keysOf(t.Elem(), tag, path+".NAME")
	case t.Kind() != reflect.Struct:
		return []string{strings.TrimPrefix(path, ".")}
	}
	var keys []string
	for _, field := range reflect.VisibleFields(t) {
		if key := field.Tag.Get(tag); key != "" && key != "-" && !field.Anonymous {
			keys = append(keys, keysOf(field.Type, tag, path+"."+key)...)
		}
	}
	return keys
}
