package router

import (
	"slices"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/guard"
	"github.com/greenroom/greenroom/venues/internal/turn"
)

// roster is a configuration, indexed, with its models and tools. Only its tails change.
type roster struct {
	*config.Config
	runner *turn.Runner
	byID   map[string]*venue
	// byPlace has a list for each conversation, because several venues may take direct chats.
	byPlace                     map[adapters.Location][]*venue
	promptTokens, contextTokens map[agents.Name]int64
	tails                       tails
}

type venue struct {
	*config.Venue
	place     adapters.Location
	endpoints map[agents.Name]string
	// bots are the endpoints whose tokens carry the members' posts.
	bots []config.EndpointName
}

func newRoster(cfg *config.Config, runner *turn.Runner) *roster {
	r := &roster{Config: cfg, runner: runner, byID: map[string]*venue{}, byPlace: map[adapters.Location][]*venue{}, promptTokens: map[agents.Name]int64{}, contextTokens: map[agents.Name]int64{}}
	for name, agent := range cfg.Agents {
		r.promptTokens[name] = turn.PromptTokens(agent)
		r.contextTokens[name] = runner.ContextTokens(agent.Model)
	}
	for i := range cfg.AI.Venues {
		v := r.add(&cfg.AI.Venues[i])
		r.byPlace[v.place] = append(r.byPlace[v.place], v)
	}
	for _, exposure := range cfg.A2A.Mailbox.Expose {
		r.add(exposedVenue(cfg, exposure.Agent))
	}
	return r
}

func (r *roster) add(settings *config.Venue) *venue {
	c := settings.Conversation
	v := &venue{
		Venue: settings, endpoints: map[agents.Name]string{},
		place: adapters.Location{Platform: string(c.Platform), Scene: adapters.SceneID(c.SceneID), Thread: adapters.ThreadID(c.ThreadID)},
	}
	for _, m := range v.Members {
		endpoint, _ := r.Endpoint(m.BotEndpoint)
		v.endpoints[m.Agent], v.bots = string(m.BotEndpoint), append(v.bots, endpoint.Bot())
	}
	r.byID[string(v.ID)] = v
	return v
}

// venueAt returns the venue that takes what a bot hears in a place, or nil. One that is bound to
// a thread wins over its scene's, and that over one that takes every direct chat.
func (r *roster) venueAt(p adapters.Location, bot config.EndpointName, private bool) *venue {
	candidates := []adapters.Location{p, {Platform: p.Platform, Scene: p.Scene}}
	if private {
		candidates = append(candidates, adapters.Location{Platform: p.Platform, Scene: config.AnyScene})
	}
	for _, place := range candidates {
		bound := r.byPlace[place]
		if i := slices.IndexFunc(bound, func(v *venue) bool { return slices.Contains(v.bots, bot) }); i >= 0 {
			return bound[i]
		}
		if len(bound) > 0 && p.Platform == string(config.Sandbox) {
			return bound[0] // The sandbox has no bots that might not hear it.
		}
		if len(bound) > 0 {
			return nil
		}
	}
	return nil
}

// policy is the configuration as it bears on one engagement.
func (r *roster) policy(o event.Opened) engagement.Policy {
	p := engagement.Policy{Agents: r.team(), PromptTokens: r.promptTokens, ContextTokens: r.contextTokens, Limits: guard.Limits(r.AI.Guard), Tools: r.runner.Specs()}
	v := r.byID[o.Venue]
	if v == nil {
		return p
	}
	switch {
	case listed(v.Access.Deny, o.Principal):
	case v.isAdmin(o.Principal):
		p.Allowed = slices.Concat(v.Access.Tools.Everyone, v.Access.Tools.Admins)
	case o.External || v.admits(o.Principal):
		p.Allowed = v.Access.Tools.Everyone
	}
	p.AdminsApprove = !v.mayApprove(o.Principal, o.Principal)
	return p
}

func (v *venue) admits(p event.Person) bool {
	return !listed(v.Access.Deny, p) && (len(v.Access.Allow) == 0 || listed(v.Access.Allow, p) || v.isAdmin(p))
}

func (v *venue) isAdmin(p event.Person) bool { return listed(v.Access.Admins, p) }

// mayApprove reports whether a person may decide the approvals of a principal's engagement.
func (v *venue) mayApprove(p, principal event.Person) bool {
	return v.isAdmin(p) || len(v.Access.Admins) == 0 && p.ID == principal.ID
}

func listed(ids []string, p event.Person) bool {
	return slices.ContainsFunc(ids, func(id string) bool { return id == string(p.ID) || slices.Contains(p.Roles, id) })
}
