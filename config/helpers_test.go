package config_test

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	_ "github.com/greenroom/greenroom/adapters/discord"
	_ "github.com/greenroom/greenroom/adapters/slack"
	"github.com/greenroom/greenroom/config"
)

// files are a project's, by path.
type files map[string]string

// Fragments of a venues file. Each is one line, so that an error's line is easy to count.
const (
	sandbox   = "conversation: {platform: sandbox, sceneId: room}"
	room      = "  venues: [{id: room, " + sandbox + ", members: [{agent: a}]}]\n"
	minimal   = "ai:\n" + room
	token     = "http: {token: hush-routes}\n"
	realModel = "  models: {default: {model: m, apiKey: key}}\n"
	bots      = "endpoints: [{name: d, platform: discord, token: t1}, {name: p, via: d, persona: {name: Pat}}]\n"
)

// venue returns a file whose only venue has these lines, from line 4.
func venue(lines ...string) string {
	return "ai:\n  venues:\n    - id: room\n      " + strings.Join(lines, "\n      ") + "\n"
}

// project makes the working folder one with the scripted agents a and b, and then the given files.
func project(t *testing.T, given files) string {
	t.Helper()
	dir := t.TempDir()
	write(t, dir, given)
	t.Chdir(dir)
	return dir
}

func write(t testing.TB, dir string, given files) {
	t.Helper()
	all := files{
		"venues.yaml":         minimal,
		"agents/a/agent.json": "{}", "agents/a/script.yaml": "- reply: hi",
		"agents/b/agent.json": "{}", "agents/b/script.yaml": "- reply: hi",
	}
	maps.Copy(all, given)
	for name, content := range all {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func load(t *testing.T, given files) *config.Config {
	t.Helper()
	project(t, given)
	return mustLoad(t, "venues.yaml", config.Options{})
}

func mustLoad(t *testing.T, path string, opts config.Options) *config.Config {
	t.Helper()
	c, err := config.Load(path, opts)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// wantErrors checks that there are just these errors, in order.
func wantErrors(t *testing.T, err error, want ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %q", want)
	}
	wantLines(t, strings.Split(err.Error(), "\n"), want...)
}

// wantLines checks each line against "START…PART".
func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	for i, line := range got {
		start, part, _ := strings.Cut(want[i], "…")
		if line = filepath.ToSlash(line); !strings.HasPrefix(line, start) || !strings.Contains(line, part) {
			t.Errorf("got  %s\nwant %s", line, want[i])
		}
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
