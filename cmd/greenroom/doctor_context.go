package main

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues"
)

// checkContextSizes finds each model or fallback whose context cannot hold an agent's system prompt, tools and answer.
func checkContextSizes(cfg *config.Config, toolboxes []agents.Toolbox) (findings []adapters.Finding) {
	var allowed []string
	for _, v := range cfg.AI.Venues {
		allowed = slices.Concat(allowed, v.Access.Tools.Everyone, v.Access.Tools.Admins)
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Agents)) {
		agent := cfg.Agents[name]
		bytes, authority := 0, agent.Collaboration.Authority.Tools
		for _, toolbox := range toolboxes {
			for _, tool := range toolbox.Tools() {
				t := tool.Spec()
				matches := func(pattern string) bool { ok, _ := path.Match(pattern, t.Name); return ok }
				if slices.ContainsFunc(agent.Tools, matches) && (authority == nil || slices.ContainsFunc(authority, matches)) &&
					(len(cfg.A2A.Mailbox.Expose) > 0 || slices.ContainsFunc(allowed, matches)) {
					bytes += len(t.Name) + len(t.Description) + len(t.Parameters)
				}
			}
		}
		prompt := venues.PromptTokens(cfg, agent) + int64(bytes/4)
		for model := agent.Model; model != ""; model = cfg.AI.Models[model].Fallback {
			if m := cfg.AI.Models[model]; m.API != config.Script && m.ContextTokens > 0 && prompt+m.MaxOutputTokens > m.ContextTokens {
				findings = append(findings, adapters.Finding{Subject: model, Err: &adapters.PermanentError{
					Cause: fmt.Sprintf("contextTokens is %d, but %s needs about %d for its system prompt and tools, plus maxOutputTokens of %d", m.ContextTokens, name, prompt, m.MaxOutputTokens),
					Fix:   "under ai.models." + model + ", raise contextTokens or lower maxOutputTokens; or give the agent a shorter prompt or fewer tools",
				}})
			}
		}
	}
	return findings
}
