package main

import (
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/greenroom/greenroom/adapters/acp"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/config/catalog"
)

// starterBuilder is the coding agent that init makes the builder.
type starterBuilder struct {
	acp.Program
	// Via is nil if it is not metered.
	Via *starterModel
}

func builderNames() (names []string) {
	for _, p := range acp.Programs() {
		names = append(names, p.Name)
	}
	return names
}

// useBuilder meters the coding agent on the team's model if it can use that. A team with no model gets the agent's.
func (s *starter) useBuilder(name string) error {
	for _, p := range acp.Programs() {
		if p.Name == strings.ToLower(name) {
			s.Builder = &starterBuilder{Program: p}
		}
	}
	switch {
	case s.Builder == nil:
		return usageError(fmt.Sprintf("--builder must be one of %s, not %q", strings.Join(builderNames(), ", "), name))
	case s.Support:
		return usageError("--builder goes with the product team")
	}
	via, api := s.Model, s.Model.API
	switch s.Builder.Name {
	case "gemini":
		return nil
	case "claude":
		if api != config.Anthropic {
			via = newStarterModel("anthropic:" + catalog.DefaultAnthropic)
		}
	case "codex":
		if !via.Chosen || api != config.OpenAI && api != config.OpenAIResponses {
			via = newStarterModel("openai:" + catalog.DefaultOpenAI)
		}
		via.API = config.OpenAIResponses
	default:
		if !via.Chosen || api == config.Ollama {
			via = newStarterModel("openai:" + catalog.DefaultOpenAI)
		}
	}
	if s.Builder.Via = &via; !s.Model.Chosen {
		s.Model = via
	}
	return nil
}

var manifestBudget = regexp.MustCompile(`"budget": \{[^}]*\}`)

// codingBudgets fit an agent whose every call has 10,000 to 20,000 tokens before any work. The planner's pays for the builder's.
var codingBudgets = map[string]string{
	"builder": `"budget": {"modelCalls": 100, "tokens": 6000000, "wallMs": 2700000, "sideEffects": 12}`,
	"planner": `"budget": {"modelCalls": 160, "tokens": 9000000, "wallMs": 3600000, "sideEffects": 16}`,
}

// manifest returns an agent's agent.json for a team with a coding agent, or nil if that is the usual one.
func (b *starterBuilder) manifest(agent string, folder fs.FS) ([]byte, error) {
	if b == nil || codingBudgets[agent] == "" {
		return nil, nil
	}
	usual, err := fs.ReadFile(folder, "agent.json")
	text := manifestBudget.ReplaceAllLiteralString(string(usual), codingBudgets[agent])
	if agent == "builder" {
		text = strings.Replace(text, `  "role":`, fmt.Sprintf("  \"model\": %q,\n  \"role\":", b.Name), 1)
	}
	return []byte(text), err
}
