package venues

import (
	"fmt"
	"maps"
	"slices"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/authority"
	"github.com/greenroom/greenroom/venues/internal/schedule"
	"github.com/greenroom/greenroom/venues/internal/turn"
)

// CheckToolCounts returns an *adapters.PermanentError for each agent that has more tools than its
// model, or a fallback, takes. It counts the tools that the toolboxes have now. Run and Reload call it.
func (o Options) CheckToolCounts() (errs []error) {
	declared := slices.Clone(config.RecallTools)
	for _, spec := range (&turn.Runner{Toolboxes: append([]agents.Toolbox{gitHubTools(o, new(running)), new(schedule.Scheduler).Tools(o.Config)}, o.Tools...)}).Specs() {
		declared = append(declared, spec.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(o.Config.Agents)) {
		agent := o.Config.Agents[name]
		builtIn := len(engagement.CollaborationTools(agent, o.Config.Agents))
		count := builtIn + mostTools(o.Config, agent, declared)
		for model := agent.Model; model != "" && !agent.Remote; model = o.Config.AI.Models[model].Fallback {
			if most := o.Config.AI.Models[model].MaxTools; most > 0 && count > most {
				errs = append(errs, &adapters.PermanentError{
					Cause: fmt.Sprintf("%s has %d tools, %d of them built in, and ai.models.%s takes at most %d", name, count, builtIn, model, most),
					Fix:   fmt.Sprintf(`list only those that it needs under "tools" in its agent.json; if the server takes more, raise ai.models.%s.maxTools`, model),
				})
				break
			}
		}
	}
	return errs
}

// PromptTokens estimates the part of an agent's prompt that every call has, without its declared tools.
func PromptTokens(cfg *config.Config, agent *agents.Agent) int64 {
	return turn.PromptTokens(agent, cfg.Agents)
}

// mostTools counts the declared tools that an agent is offered for the person who may use the most.
func mostTools(cfg *config.Config, agent *agents.Agent, declared []string) (most int) {
	own := authority.Over(declared).WithTools(agent.Tools).Under(agent.Collaboration.Authority)
	for _, v := range cfg.AI.Venues {
		most = max(most, len(own.WithTools(slices.Concat(v.Access.Tools.Everyone, v.Access.Tools.Admins)).Tools))
	}
	if len(cfg.A2A.Mailbox.Expose) > 0 {
		return len(own.Tools)
	}
	return most
}
