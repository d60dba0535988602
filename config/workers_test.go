package config_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/config"
)

func TestAWorkerReadsOnlyItsOwnVariables(t *testing.T) {
	path := filepath.Join(t.TempDir(), "venues.yaml")
	const file = `
database: postgres://worker@localhost/greenroom
workers: true
http: {token: "${UNSET_HTTP}"}
endpoints: [{name: bot, platform: slack, token: "${UNSET_CHAT}"}]
github: {repo: acme/shop, token: "${UNSET_GITHUB}"}
a2a: {mailbox: {remotes: [{agent: far, url: "${UNSET_URL}", token: "${UNSET_REMOTE}"}]}}
ai:
  models:
    gpt-4.1: {baseUrl: "${UNSET_URL}", apiKey: "${UNSET_KEY}", headers: {X-Key: "${UNSET_KEY}"}, model: "${UNSET_MODEL}"}
    coder: {api: acp, argv: [coder], via: gpt-4.1, env: {model: "${WORKERS_OWN}"}}
  tools:
    workspace: {repo: only/on/the/gateway.git, setup: [make]}
    commands: {test: {argv: [make, test]}}
    mcp: {notes: {url: "${UNSET_URL}"}}
  venues:
    - {id: room, conversation: {sceneId: "${UNSET_CHANNEL}"}, members: [{agent: absent}]}
    - {id: other, workspace: {repo: "https://example.com/other.git", setup: [npm, ci]}}
    - {id: folder, workspace: {root: work}}
`
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := config.LoadWorker(path); err == nil || !strings.Contains(err.Error(), "WORKERS_OWN") || strings.Contains(err.Error(), "UNSET") {
		t.Fatalf("without the coding agent's variable: %v", err)
	}
	t.Setenv("WORKERS_OWN", "set")
	cfg, err := config.LoadWorker(path)
	if err != nil {
		t.Fatal(err)
	}
	for venue, setup := range map[config.VenueID][]string{"room": {"make"}, "other": {"npm", "ci"}, "folder": nil} {
		if use := cfg.WorkspaceOf(venue, false); !slices.Equal(use.Setup, setup) || (use.Root == "") != (setup == nil) {
			t.Errorf("the workspace of %s is %+v", venue, use)
		}
	}
	if coder := cfg.AI.Models["coder"]; coder.Env["model"] != "set" || !coder.Metered || !cfg.RunsOnWorkers("test") || cfg.RunsOnWorkers("show_diff") {
		t.Errorf("the coding agent is %+v, or the wrong tools run on workers", coder)
	}
}

func TestFingerprintsAreOfTheWordsAsWritten(t *testing.T) {
	const file = `
database: postgres://worker@localhost/greenroom
workers: true
ai:
  tools:
    workspace: {repo: "https://example.com/shop.git", setup: [./prepare, "${TOOLS}"]}
    commands: {test: {argv: ["${TOOLS}/make", test], read: [/opt/a], env: {CACHE: /opt/b}}}
  venues:
    - {id: own, workspace: {repo: "https://example.com/other.git", setup: [./install, ci]}}
`
	load := func(tools string, edits ...string) [3]string {
		t.Setenv("TOOLS", tools)
		path := filepath.Join(t.TempDir(), "venues.yaml")
		if err := os.WriteFile(path, []byte(strings.NewReplacer(edits...).Replace(file)), 0o600); err != nil {
			t.Fatal(err)
		}
		cfg, err := config.LoadWorker(path)
		if err != nil {
			t.Fatal(err)
		}
		return [3]string{cfg.AI.Tools.Commands["test"].Fingerprint, cfg.WorkspaceOf("", false).SetupFingerprint, cfg.WorkspaceOf("own", false).SetupFingerprint}
	}
	first := load("/usr/bin")
	if elsewhere := load("/usr/local/bin", "/opt/", "/srv/"); elsewhere != first {
		t.Errorf("another machine has %q, want %q", elsewhere, first)
	}
	for i, word := range []string{"test]", "./prepare", "ci]"} {
		for j, got := range load("/usr/bin", word, "x"+word) {
			if (got != first[j]) != (i == j) {
				t.Errorf("after an edit of %q, fingerprint %d is %q, and was %q", word, j, got, first[j])
			}
		}
	}
}

func TestAnUnsetDatabaseIsTheOnlyError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "venues.yaml")
	const file = `{database: "${UNSET_DATABASE}", workers: true, ai: {tools: {workspace: {repo: "https://example.com/shop.git"}}}}`
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := config.LoadWorker(path); err == nil || !strings.Contains(err.Error(), "UNSET_DATABASE") || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v", err)
	}
}
