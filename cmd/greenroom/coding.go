package main

import (
	"fmt"
	"path/filepath"

	"github.com/greenroom/greenroom/adapters/acp"
	"github.com/greenroom/greenroom/adapters/anthropic"
	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/adapters/openai"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues"
)

// buildCodingAgents fills in o.CodingAgents. It starts no program.
func buildCodingAgents(o *venues.Options) error {
	o.CodingAgents = map[string]agents.CodingAgent{}
	for name, entry := range o.Config.AI.Models {
		if entry.API != config.ACP {
			continue
		}
		options := acp.Options{
			Name: name, Argv: entry.Argv, Dir: filepath.Dir(o.Config.Path), Env: entry.Env, IdleTimeout: entry.IdleTimeout, Mask: o.Config.Masker(),
			Confinement: policyOf(entry.Confinement, hiddenFromPrograms(o.Config)), Logger: o.Logger, LimitsOf: codingLimits(o.Config),
		}
		if entry.Metered {
			options.Via = upstreamOf(o.Config.AI.Models[entry.Via])
		}
		var err error
		if o.CodingAgents[name], err = acp.New(options); err != nil {
			return fmt.Errorf("ai.models.%s: %w", name, err)
		}
	}
	return nil
}

// codingLimits are those of a working copy's programs, with room for the agent itself.
func codingLimits(cfg *config.Config) func(agents.Owner) confine.Limits {
	const ownMemory = 1 << 30
	return func(owner agents.Owner) confine.Limits {
		limits := limitsOf(cfg.WorkspaceOf(config.VenueID(owner.Venue), owner.Direct))
		if limits.MemoryBytes > 0 {
			limits.MemoryBytes += ownMemory
		}
		return limits
	}
}

func upstreamOf(m config.Model) *acp.Upstream {
	u, own := &acp.Upstream{Options: providerOptions(m), API: acp.Chat}, false
	if m.API == config.Anthropic {
		u.API, u.BaseURL = acp.Messages, anthropic.Address(u.Options)+"/v1"
	} else if u.BaseURL, own = openai.Address(u.Options); own || m.API == config.OpenAIResponses {
		u.API = acp.Responses
	}
	return u
}
