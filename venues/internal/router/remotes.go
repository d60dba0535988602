package router

import (
	"maps"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// ExposedVenue is the id of the venue where an exposed agent works for its callers.
// No file can name it, since it has a slash.
func ExposedVenue(agent agents.Name) string { return "a2a/" + string(agent) }

// exposedVenue is a sandbox venue that only errands reach.
func exposedVenue(cfg *config.Config, agent agents.Name) *config.Venue {
	id := ExposedVenue(agent)
	return &config.Venue{
		ID:            config.VenueID(id),
		Conversation:  config.Conversation{Platform: config.Sandbox, SceneID: id},
		Visibility:    config.Backstage,
		Entry:         agent,
		Members:       []config.Member{{Agent: agent, BotEndpoint: config.EndpointName(id)}},
		HistoryTokens: 8000, // A caller's follow-up builds on whole answers.
		Access:        config.Access{Tools: config.ToolAccess{Everyone: []string{"*"}}},
		GitHub:        config.VenueGitHub{Repo: cfg.GitHub.Repo, Record: cfg.GitHub.Record},
	}
}

// team returns the agents, with each remote one as its card describes it now.
func (r *roster) team() map[agents.Name]*agents.Agent {
	if len(r.runner.Remotes) == 0 {
		return r.Agents
	}
	team := maps.Clone(r.Agents)
	for name, remote := range r.runner.Remotes {
		described, card := *team[name], remote.Card()
		described.DisplayName, described.Version, described.Description = card.Name, card.Version, card.Description
		described.TriggerRules.Keywords = card.Keywords
		team[name] = &described
	}
	return team
}

// accept stores that a remote agent has taken a call, and reports whether its work is still wanted.
func (r *Router) accept(l *live, c engagement.Accept) bool {
	r.submit(l, c)
	return l.state.Load().InFlight(c.Attempt)
}

// cancelRemoteTasks tells remote agents of the turns that a step ended while their tasks were open.
func (r *Router) cancelRemoteTasks(st *step) {
	returned := map[agents.Name]bool{}
	for _, record := range st.events() {
		switch e := record.Event.(type) {
		case event.ModelAnswered:
			returned[e.Agent] = len(e.Calls) == 0
		case event.TurnEnded:
			seat := st.before.Member(e.Agent)
			if seat == nil || seat.Turn == nil || seat.Turn.Mail != e.Mail || seat.Turn.Remote.Task == "" || returned[e.Agent] {
				continue
			}
			r.chores.start(func() {
				if err := st.runner.CancelRemote(e.Agent, seat.Turn.Remote.Task); err != nil {
					r.Logger.Warn("a remote task could not be cancelled", "engagement", st.live.id, "agent", e.Agent, "error", err)
				}
			})
		}
	}
}
