package config_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/config"
)

// Every secret here holds "hush".
const withSecrets = `database: postgres://u:hush%2Fdb@h/db?sslmode=disable&sslpassword=hush-ssl
http: {token: hush-http}
github: {repo: a/b, token: hush-github, apiUrl: "https://hush-user@h/api"}
endpoints:
  - {name: d, platform: discord, token: Bot hush-discord}
  - {name: s, platform: slack, token: xoxb-hush, appToken: xapp-hush}
ai:
  models: {default: {model: m, apiKey: hush, baseUrl: "http://h/v1?key=hush-query"}}
  tools:
    commands: {t: {argv: [x, "--token=${DEPLOY_TOKEN}"], env: {PASS: hush-command, DEBUG: 1}}}
    mcp: {s: {url: "http://h/mcp", headers: {Authorization: Bearer hush-header}}}
` + room

func TestSecrets(t *testing.T) {
	t.Setenv("DEPLOY_TOKEN", "hush-argv")
	secrets := load(t, files{"venues.yaml": withSecrets}).Secrets()
	if !slices.IsSortedFunc(secrets, func(a, b string) int { return len(b) - len(a) }) {
		t.Errorf("not longest first: %q", secrets)
	}
	equal(t, slices.Sorted(slices.Values(secrets)), []string{
		"Bearer hush-header", "hush", "hush%2Fdb", "hush-argv", "hush-command", "hush-discord", "hush-github", "hush-header",
		"hush-http", "hush-query", "hush-ssl", "hush-user", "hush/db", "xapp-hush", "xoxb-hush",
	})
}

func TestJSONMasksSecrets(t *testing.T) {
	t.Setenv("DEPLOY_TOKEN", "hush-argv")
	text := marshal(t, load(t, files{"venues.yaml": withSecrets}))
	if strings.Contains(text, "hush") {
		t.Errorf("a secret shows in %s", text)
	}
	for _, want := range []string{
		`"database":"postgres://u:***@h/db?sslmode=disable`, `"Authorization":"***"`, `"--token=***"`,
		`"retention":"720h0m0s"`, `"appToken":""`, `"maxDepth":4`,
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %s in %s", want, text)
		}
	}
}

func TestJSONLoadsAsTheSameConfiguration(t *testing.T) {
	first := marshal(t, load(t, nil))
	write(t, ".", files{"venues.yaml": first})
	equal(t, marshal(t, mustLoad(t, "venues.yaml", config.Options{})), first)
}

func TestFailuresShowNoSecret(t *testing.T) {
	t.Setenv("A_TOKEN", "hush-from-env")
	for _, lines := range []string{
		"database: postgres://u:hush@h:port/db",
		"database: postgres://u:hush#1@h/db",
		"database: u:hush@tcp(h)/db",
		"database: host=h password=hush",
		"http: {token:hush}",
		"http:\n  token:hush",
		"http: {token: *hush}",
		"http: {token: !hush x}",
		"http: {token: [hush]}",
		"http: {token: hush hush}",
		"http: {token: 'hush${'}",
		"http: {tokn: hush}",
		"http: {token: hush, token: hush}",
		"http: {xoxb-0000000000-0000000000-hush}",
		"http: {token: hush-literal, listen: hush-literal}",
		"github: {apiUrl: 'ftp://u:hush@h', repo: 'https://hush@github.com/a/b'}",
		"github: {record: '${A_TOKEN}', writeInterval: '${A_TOKEN}'}",
		"endpoints: [hush]",
		"endpoints: [{name: s, platform: slack, token: xapp-hush, appToken: xoxb-hush}]",
		"endpoints: [{name: d, platform: discord, token: hush}, {name: e, platform: discord, token: hush}]",
		"  tools: {mcp: {s: {url: 'http://h', headers: {Authorization:Bearer hush}}}}",
		"  tools: {mcp: {s: {argv: [x], env: {KEY=hush}}}}",
	} {
		project(t, files{"venues.yaml": minimal + lines})
		if _, err := config.Load("venues.yaml", config.Options{}); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: got %v", lines, err)
		}
	}
}

func marshal(t *testing.T, c *config.Config) string {
	t.Helper()
	data, err := json.Marshal(c)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
