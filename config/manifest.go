package config

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config/internal/document"
)

const (
	manifestFile = "agent.json"
	promptFile   = "system.md"
	scriptFile   = "script.yaml"
)

// readManifest fills in an agent from its folder, dir, and checks all that needs no other file.
// It reports false if the manifest could not be read at all.
func readManifest(at *position, dir string, a *agents.Agent) bool {
	data, err := document.Read(os.Open, filepath.Join(dir, manifestFile))
	if err != nil {
		at.Errorf("%v", err)
		return false
	}
	if !document.Decode(at, data, a, document.Options{
		Syntax: document.JSON,
		Tag:    "json",
		// Other programs keep keys of their own in a manifest. But a mistyped limit would be no limit.
		Tolerate: func(path string) bool { return !strings.HasPrefix(path, "collaboration") },
	}) {
		return false
	}
	a.DisplayName = cmp.Or(a.DisplayName, string(a.ID))
	a.Model = cmp.Or(a.Model, defaultModel)
	readPrompt(at.Key("entry_points"), dir, a)
	between(at.Key("max_iterations"), &a.MaxIterations, 0, 0, maxCount)
	checkTriggers(at.Key("trigger_rules"), a.TriggerRules)
	checkBudget(at.Key("collaboration").Key("budget"), &a.Collaboration.Budget, localBudget)
	checkFileRoots(at.Key("collaboration").Key("authority").Key("files"), a.Collaboration.Authority.Files)
	return true
}

func readPrompt(at *position, dir string, a *agents.Agent) {
	if !at.Given() && isFile(filepath.Join(dir, promptFile)) {
		a.EntryPoints = []string{promptFile}
	}
	var parts []string
	size := 0
	for i, name := range a.EntryPoints {
		at := at.Index(i)
		if !required(at, name) {
			continue
		}
		if name = cleanPath(name); !filepath.IsLocal(name) {
			at.Errorf("%q is outside the agent's folder", name)
			continue
		}
		text, err := readText(dir, name)
		if err != nil {
			at.Errorf("%q %v", name, err)
			continue
		}
		if size += len(text); size > document.MaxBytes {
			at.Errorf("the prompt %v", document.ErrTooLarge)
			return
		}
		if text = strings.TrimSpace(text); text != "" {
			parts = append(parts, text)
		}
	}
	a.Prompt = strings.Join(parts, "\n\n")
}

// readText follows no link out of dir.
func readText(dir, name string) (string, error) {
	data, err := document.Read(func(name string) (*os.File, error) { return os.OpenInRoot(dir, name) }, name)
	if err != nil {
		return "", err
	}
	return document.Text(data)
}

func checkTriggers(at *position, rules agents.TriggerRules) {
	for i, keyword := range rules.Keywords {
		required(at.Key("keywords").Index(i), keyword)
	}
	for i, pattern := range rules.FilePatterns {
		validPattern(at.Key("file_patterns").Index(i), pattern)
	}
}

// The default budgets. A remote agent's is smaller, since all of it is reserved against the day's limits while it works.
var (
	localBudget  = agents.Budget{ModelCalls: 32, Tokens: 1_000_000, WallMs: 1_800_000, SideEffects: 16}
	remoteBudget = agents.Budget{ModelCalls: 32, Tokens: 200_000, WallMs: 600_000, SideEffects: 16}
)

func checkBudget(at *position, b *agents.Budget, usual agents.Budget) {
	between(at.Key("modelCalls"), &b.ModelCalls, usual.ModelCalls, 1, maxCount)
	between(at.Key("tokens"), &b.Tokens, usual.Tokens, 1, maxAmount)
	between(at.Key("wallMs"), &b.WallMs, usual.WallMs, 1, maxAmount)
	between(at.Key("sideEffects"), &b.SideEffects, usual.SideEffects, 0, maxCount)
}

func checkFileRoots(at *position, roots []string) {
	for i, root := range roots {
		roots[i] = cleanPath(root)
		if required(at.Index(i), root) && (!filepath.IsLocal(roots[i]) || strings.Contains(root, "*")) {
			at.Index(i).Errorf(`%q is not a folder below the workspace, such as "docs", or "." for all of it`, root)
		}
	}
}

// cleanPath cleans a relative path, which may have been typed on Windows.
func cleanPath(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}
