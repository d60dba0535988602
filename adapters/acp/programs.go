package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/greenroom/greenroom/agents"
)

// Program is a coding agent whose settings we know. The zero Program is any other.
type Program struct {
	// Name is the word for it in init --builder.
	Name, Title string
	Argv        []string
	// Package is what npm installs.
	Package string

	// refuses says why it cannot be metered on an API, if it cannot.
	refuses func(API) string
	setup   func(endpoint, *setup)
	// needless is in the calls that it makes only for a title.
	needless string
	// warns is set if its own warnings come as text that belongs to no message.
	warns bool
}

// Programs returns the known ones.
func Programs() []Program {
	return []Program{
		{
			Name: "claude", Title: "Claude Code", Argv: []string{"claude-agent-acp"}, Package: "@agentclientprotocol/claude-agent-acp", setup: setUpClaude,
			refuses: func(api API) string { return unless(api == Messages, "needs a via with api: anthropic") },
		},
		{
			Name: "codex", Title: "Codex", Argv: []string{"codex-acp"}, Package: "@agentclientprotocol/codex-acp", setup: setUpCodex,
			refuses:  func(api API) string { return unless(api == Responses, "needs a via with api: openai-responses") },
			needless: "generate a very short title for a conversation", warns: true,
		},
		{
			Name: "gemini", Title: "Gemini CLI", Argv: []string{"gemini", "--acp"}, Package: "@google/gemini-cli", setup: setUpGemini,
			refuses: func(API) string {
				return "speaks an API that the gateway cannot meter: replace via with metered: false"
			},
		},
		{Name: "opencode", Title: "opencode", Argv: []string{"opencode", "acp"}, Package: "opencode-ai", setup: setUpOpencode},
	}
}

func unless(fine bool, why string) string {
	if fine {
		return ""
	}
	return why
}

// programOf knows a program by its own name or its package's, also behind node or npx.
func programOf(argv []string) Program {
	for _, arg := range argv {
		for _, p := range Programs() {
			if strings.TrimSuffix(filepath.Base(arg), ".cmd") == p.Argv[0] || strings.Contains(filepath.ToSlash(arg), p.Package) {
				return p
			}
		}
	}
	return Program{}
}

func (p Program) isWarning(chunk *sdk.SessionUpdateAgentMessageChunk) bool {
	return p.warns && chunk.MessageId == nil && strings.HasPrefix(chunk.Content.Text.Text, "Warning: ")
}

// endpoint is a run's server. via is nil if the program's model calls do not go there.
type endpoint struct {
	url, token string
	via        *agents.Via
}

// setup is what a program is given: variables, and files in its home.
type setup struct{ env, files map[string]string }

// setupFor gives any program the variables that its provider's SDK reads, and a known one its own settings.
func (p Program) setupFor(e endpoint) setup {
	s := setup{env: map[string]string{"NO_BROWSER": "1"}, files: map[string]string{}}
	if e.via != nil && API(e.via.API) == Messages {
		maps.Copy(s.env, map[string]string{"ANTHROPIC_BASE_URL": e.url, "ANTHROPIC_API_KEY": e.token, "ANTHROPIC_MODEL": e.via.Model})
	} else if e.via != nil {
		maps.Copy(s.env, map[string]string{"OPENAI_BASE_URL": e.url + "/v1", "OPENAI_API_KEY": e.token, "OPENAI_MODEL": e.via.Model})
	}
	if p.setup != nil {
		p.setup(e, &s)
	}
	return s
}

// write follows no link out of the home, where the program may have left one.
func (s setup) write(home string) error {
	root, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer root.Close()
	errs := []error{root.MkdirAll("work", 0o700)}
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		errs = append(errs, root.MkdirAll(path.Dir(name), 0o700), root.RemoveAll(name), root.WriteFile(name, []byte(s.files[name]), 0o600))
	}
	return errors.Join(errs...)
}

// quote writes a string for JSON or TOML.
func quote(text string) string {
	data, _ := json.Marshal(text) // A string cannot fail.
	return string(data)
}

func setUpClaude(e endpoint, s *setup) {
	s.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
	if e.via != nil {
		s.env["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] = fmt.Sprint(e.via.MaxOutputTokens)
		s.env["CLAUDE_CODE_MAX_RETRIES"] = "3" // Each is a call of the budget.
	}
}

func setUpCodex(e endpoint, s *setup) {
	s.env["INITIAL_AGENT_MODE"] = "read-only" // It then asks before it changes anything.
	var settings string
	if e.via != nil {
		settings = fmt.Sprintf(`model = %s
model_provider = "greenroom"
web_search = "disabled"
model_providers.greenroom = {name = "Greenroom", base_url = %s, wire_api = "responses", env_key = "OPENAI_API_KEY"}
`, quote(e.via.Model), quote(e.url+"/v1"))
	}
	s.files[".codex/config.toml"] = settings + `check_for_update_on_startup = false
analytics.enabled = false
features = {plugins = false, apps = false}
`
}

func setUpGemini(_ endpoint, s *setup) {
	s.env["METADATA_SERVER_DETECTION"] = "none"
	s.files[".gemini/settings.json"] = `{
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": false}}
}`
}

func setUpOpencode(e endpoint, s *setup) {
	for _, name := range []string{"AUTOUPDATE", "LSP_DOWNLOAD"} {
		s.env["OPENCODE_DISABLE_"+name] = "1"
	}
	var model string
	if via := e.via; via != nil {
		s.env["OPENCODE_DISABLE_MODELS_FETCH"], s.env["OPENCODE_DISABLE_DEFAULT_PLUGINS"] = "1", "1"
		library := map[API]string{Messages: "@ai-sdk/anthropic", Responses: "@ai-sdk/openai", Chat: "@ai-sdk/openai-compatible"}[API(via.API)]
		model = fmt.Sprintf(`"model": %s, "enabled_providers": ["gateway"], "provider": {"gateway": {"npm": %q,
  "options": {"baseURL": %s, "apiKey": %s}, "models": {%s: {"limit": {"context": %d, "output": %d}}}}},`,
			quote("gateway/"+via.Model), library, quote(e.url+"/v1"), quote(e.token), quote(via.Model), cmp.Or(via.ContextTokens, 128_000), via.MaxOutputTokens)
	}
	s.env["OPENCODE_CONFIG_CONTENT"] = "{" + model + `"share": "disabled", "snapshot": false, "agent": {"title": {"disable": true}},
  "experimental": {"continue_loop_on_deny": true}, "permission": {"bash": "ask", "edit": "ask", "webfetch": "ask", "external_directory": "allow"}}`
}
