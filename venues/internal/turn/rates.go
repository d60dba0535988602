package turn

import (
	"cmp"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// imageTool is the one tool whose calls a provider bills.
const imageTool = "generate_image"

// Rate returns the highest price and output among a model and its fallbacks.
func (r *Runner) Rate(name string) (rate engagement.Rate) {
	rate.ModelID = r.Models[name].ID
	for ; name != ""; name = r.Models[name].Fallback {
		m := r.Models[name]
		rate.MaxOutputTokens = max(rate.MaxOutputTokens, m.MaxOutputTokens)
		if p, top := m.Price, &rate.Price; p != nil {
			top.Input, top.Output = max(top.Input, p.Input, p.CacheRead, p.CacheWrite), max(top.Output, p.Output)
		}
	}
	return rate
}

// ToolRates returns the rate of each tool that a provider bills.
func (r *Runner) ToolRates(cfg *config.Config) map[string]engagement.Rate {
	m, declared := r.Models[cfg.AI.Tools.Image.Model]
	if !declared {
		return nil
	}
	return map[string]engagement.Rate{imageTool: {Price: *cmp.Or(m.Price, new(event.Price)), MaxOutputTokens: m.MaxOutputTokens}}
}

func usageOf(u agents.Usage) event.Usage {
	return event.Usage{Input: u.InputTokens, Output: u.OutputTokens, CacheRead: u.CacheReadTokens, CacheWrite: u.CacheWriteTokens, Reasoning: u.ReasoningTokens}
}
