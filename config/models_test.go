package config_test

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/config/catalog"
)

func withModel(entry string) files {
	return files{"venues.yaml": minimal + "  models: {default: {apiKey: key, " + entry + "}}\n"}
}

func TestAModelsKeys(t *testing.T) {
	c := load(t, withModel(`api: OpenAI-Responses, model: m, reasoning: HIGH, headers: {X-Key: very-secret}, contextTokens: 64_000, price: {input: $2.50, output: 10}`))
	m := c.AI.Models["default"]
	equal(t, []any{m.API, m.Reasoning, m.ContextTokens}, []any{config.OpenAIResponses, agents.ReasoningHigh, int64(64_000)})
	equal(t, m.Price, &catalog.Price{Input: 2.5, Output: 10, CacheRead: 2.5, CacheWrite: 2.5})
	if shown, err := json.Marshal(c); err != nil || strings.Contains(string(shown), "very-secret") {
		t.Errorf("got %s, %v", shown, err)
	}
}

func TestTheCatalogueFillsInWhatItKnows(t *testing.T) {
	for _, name := range []string{catalog.DefaultOpenAI, catalog.DefaultAnthropic} {
		known, m := catalog.Lookup(name), load(t, withModel("model: "+name)).AI.Models["default"]
		if known.Price == nil || known.ContextTokens == 0 {
			t.Fatalf("the catalog has only %+v for %s", known, name)
		}
		equal(t, []any{m.Price, m.ContextTokens}, []any{known.Price, known.ContextTokens})
	}
	for _, entry := range []string{"model: unheard-of", "api: ollama, model: " + catalog.DefaultOpenAI} {
		equal(t, load(t, withModel(entry)).AI.Models["default"].Price, nil)
	}
	equal(t, load(t, withModel("model: m, price: {input: 0, output: 0}")).AI.Models["default"].Price, &catalog.Price{})
}

func TestAModelsErrors(t *testing.T) {
	for entry, want := range map[string]string{
		"reasoning: max":                   `"max" is not one of none, low, medium, high`,
		"contextTokens: 128":               "at least 2048",
		"api: ollama, contextTokens: 0":    "at least 2048",
		"price: {input: 1}":                "price.output: is required",
		"price: {input: -1, output: 1}":    "at least 0",
		"price: {input: inf, output: 1}":   "at most 1000000",
		"price: {input: '2,5', output: 1}": "is not a number",
		"price: 3":                         "price: must be US dollars per million tokens, as in price: {input: 2, output: 8}",
		"fallback: [a, b]":                 "fallback: must be the name of one other entry of ai.models, as in fallback: backup",
		"fallback: {model: n}":             "as in fallback: backup",
		"fallback: 'openai:n'":             "add an entry, as in backup: {model: NAME}, and write fallback: backup",
		"fallback: defalt":                 `did you mean "default"?`,
		"headers: {'a b': c}":              "one word",
	} {
		project(t, withModel("model: m, "+entry))
		_, err := config.Load("venues.yaml", config.Options{})
		wantErrors(t, err, "venues.yaml:3: …"+want)
	}
}

func TestAModelsWarnings(t *testing.T) {
	wantLines(t, load(t, withModel("model: gpt-5-mini")).Warnings, "venues.yaml:3: …retired on 2026-12-11, so its provider refuses it: choose another model, such as "+catalog.DefaultOpenAI)
	wantLines(t, load(t, withModel("model: m, baseUrl: 'http://box:11434/v1'")).Warnings, "venues.yaml:3: …set api: ollama")
	t.Setenv("ANTHROPIC_API_KEY", "key")
	wantLines(t, mustLoad(t, "venues.yaml", config.Options{Model: "anthropic:claude-sonnet-4-5"}).Warnings, "--model: …"+catalog.DefaultAnthropic)
}

func TestNothingThatUsersCopyNamesARetiredModel(t *testing.T) {
	updated, err := time.Parse(time.DateOnly, catalog.All().Updated)
	if err != nil {
		t.Fatal(err)
	}
	docs, _ := filepath.Glob("../docs/*.*")
	starter, _ := filepath.Glob("../cmd/greenroom/starter/*.tmpl")
	if len(docs) == 0 || len(starter) == 0 {
		t.Fatal("the docs or init's templates have moved")
	}
	for _, path := range slices.Concat(docs, starter, []string{"../README.md", "../venues.example.yaml", "catalog/catalog.go"}) {
		for _, word := range regexp.MustCompile(`\w[\w.-]*\w`).FindAllString(readFile(t, path), -1) {
			if known := catalog.Lookup(word); known.RetiredAt(updated.AddDate(0, 2, 0)) {
				t.Errorf("%s names %s, whose shutdown date is %s", path, word, known.Shutdown)
			}
		}
	}
}
