// Package roster indexes a configuration's venues, and holds their access rules.
package roster

import (
	"maps"
	"slices"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/mask"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Roster is a configuration with its venues indexed. It never changes: a reload makes another.
type Roster struct {
	*config.Config
	// Mask takes secrets out of what people and other systems send.
	Mask    *mask.Masker
	remotes map[agents.Name]agents.Remote
	// ByID includes the venues of exposed agents.
	ByID map[string]*Venue
	// byLocation holds lists, because several venues may take direct chats.
	byLocation map[adapters.Location][]*Venue
}

// Venue is a configured venue.
type Venue struct {
	*config.Venue
	Location  adapters.Location
	Endpoints map[agents.Name]string
	// Bots holds, for each member, the endpoint whose token sends its posts.
	Bots []config.EndpointName
	// CallerTokensPerDay holds the limit of each caller of an exposed agent.
	CallerTokensPerDay map[adapters.UserID]int64
}

// New indexes a configuration.
func New(cfg *config.Config, remotes map[agents.Name]agents.Remote) *Roster {
	r := &Roster{Config: cfg, Mask: cfg.Masker(), remotes: remotes, ByID: map[string]*Venue{}, byLocation: map[adapters.Location][]*Venue{}}
	for i := range cfg.AI.Venues {
		v := r.add(&cfg.AI.Venues[i])
		r.byLocation[v.Location] = append(r.byLocation[v.Location], v)
	}
	for _, exposure := range cfg.A2A.Mailbox.Expose {
		id := ExposedVenue(exposure.Agent)
		if r.ByID[id] == nil {
			r.add(exposedVenue(cfg, exposure.Agent)).CallerTokensPerDay = map[adapters.UserID]int64{}
		}
		r.ByID[id].CallerTokensPerDay[adapters.UserID(exposure.Caller)] = exposure.TokensPerDay
	}
	return r
}

func exposedVenue(cfg *config.Config, agent agents.Name) *config.Venue {
	id := ExposedVenue(agent)
	return &config.Venue{
		ID:            config.VenueID(id),
		Conversation:  config.Conversation{Platform: config.Sandbox, SceneID: id},
		Visibility:    config.Backstage,
		Entry:         agent,
		TimeZone:      cfg.TimeZone,
		Members:       []config.Member{{Agent: agent, BotEndpoint: config.EndpointName(id)}},
		HistoryTokens: 8000, // A caller's follow-up builds on whole answers.
		Access:        config.Access{Tools: config.ToolAccess{Everyone: []string{"*"}}},
		GitHub:        config.VenueGitHub{Repo: cfg.GitHub.Repo, Record: cfg.GitHub.Record},
	}
}

// ExposedVenue is the id of the venue where an exposed agent works for its callers. Only external
// requests reach it, and no file can name it, since it has a slash.
func ExposedVenue(agent agents.Name) string { return "a2a/" + string(agent) }

func (r *Roster) add(settings *config.Venue) *Venue {
	c := settings.Conversation
	v := &Venue{
		Venue: settings, Endpoints: map[agents.Name]string{},
		Location: adapters.Location{Platform: string(c.Platform), Scene: adapters.SceneID(c.SceneID), Thread: adapters.ThreadID(c.ThreadID)},
	}
	for _, m := range v.Members {
		endpoint, _ := r.Endpoint(m.BotEndpoint)
		v.Endpoints[m.Agent], v.Bots = string(m.BotEndpoint), append(v.Bots, endpoint.Bot())
	}
	r.ByID[string(v.ID)] = v
	return v
}

// VenueAt returns the venue for what a bot receives at a location, or nil. One that is bound to
// a thread wins over its scene's, and that over one that takes every direct chat.
func (r *Roster) VenueAt(at adapters.Location, bot config.EndpointName, private bool) *Venue {
	bound := r.byLocation[at]
	if bound == nil {
		bound = r.byLocation[at.TopLevel()]
	}
	if bound == nil && private {
		bound = r.byLocation[adapters.Location{Platform: at.Platform, Scene: config.AnyScene}]
	}
	if i := slices.IndexFunc(bound, func(v *Venue) bool { return slices.Contains(v.Bots, bot) }); i >= 0 {
		return bound[i]
	}
	if bound != nil && at.Platform == string(config.Sandbox) {
		return bound[0] // In the sandbox, the bot does not matter.
	}
	return nil
}

// AdministeredBy returns the venues on a platform where a person is an admin, in the file's order.
func (r *Roster) AdministeredBy(p event.Person, platform string) (venues []*Venue) {
	for i := range r.AI.Venues {
		if v := r.ByID[string(r.AI.Venues[i].ID)]; v.Location.Platform == platform && v.IsAdmin(p) && !v.Denies(p) {
			venues = append(venues, v)
		}
	}
	return venues
}

// SandboxDirectChat is the scene of a person's own chat in a sandbox venue.
func SandboxDirectChat(venue config.VenueID, person string) adapters.SceneID {
	return adapters.SceneID("@" + string(venue) + "/" + person)
}

// Team returns the agents, with each remote one as its card describes it now.
func (r *Roster) Team() map[agents.Name]*agents.Agent {
	if len(r.remotes) == 0 {
		return r.Agents
	}
	team := maps.Clone(r.Agents)
	for name, remote := range r.remotes {
		described, card := *team[name], remote.Card()
		described.DisplayName, described.Version, described.Description = card.Name, card.Version, card.Description
		described.TriggerRules.Keywords = card.Keywords
		team[name] = &described
	}
	return team
}

// Allows reports whether a person may use the venue.
func (v *Venue) Allows(p event.Person) bool {
	return !v.Denies(p) && (len(v.Access.Allow) == 0 || listed(v.Access.Allow, p) || v.IsAdmin(p))
}

// IsAdmin reports whether a person is one of the venue's admins.
func (v *Venue) IsAdmin(p event.Person) bool { return listed(v.Access.Admins, p) }

// NamesAll reports whether allow or admins names each of some people.
func (v *Venue) NamesAll(people []event.Person) bool {
	return !slices.ContainsFunc(people, func(p event.Person) bool { return v.Denies(p) || !listed(v.Access.Allow, p) && !v.IsAdmin(p) })
}

// MayControl reports whether a person may stop a principal's engagement.
func (v *Venue) MayControl(p, principal event.Person) bool {
	return p.ID == principal.ID || v.IsAdmin(p)
}

// MayAnswer reports whether a person may answer a question of a principal's engagement.
func (v *Venue) MayAnswer(p, principal event.Person, q event.QuestionOpened) bool {
	return v.IsAdmin(p) || p.ID == principal.ID && !q.ForAdmins
}

// MayApprove reports whether a person may decide an engagement's approvals. Where there are admins, only
// they may. Otherwise its principal may, if allow names them or the venue is bound to their own direct chat.
func (v *Venue) MayApprove(p event.Person, o event.Opened) bool {
	switch {
	case v.Denies(p):
		return false
	case len(v.Access.Admins) > 0:
		return v.IsAdmin(p)
	case p.ID != o.Principal.ID || o.External || o.IsFileSchedule():
		return false
	}
	direct := o.Origin.Bot != "" || v.Conversation.Platform == config.Sandbox && v.Conversation.SceneType == config.Private
	return listed(v.Access.Allow, p) || direct && v.Location.Scene != config.AnyScene
}

// IsGuest reports whether a person who has a direct chat in the venue is neither an admin nor its one user.
func (v *Venue) IsGuest(p event.Person) bool {
	return !v.IsAdmin(p) && (len(v.Access.Admins) > 0 || v.Location.Scene == config.AnyScene)
}

// Denies reports whether deny names a person.
func (v *Venue) Denies(p event.Person) bool { return listed(v.Access.Deny, p) }

// ToolsFor returns the patterns of the tools that may be used for a principal.
// The allow list does not apply to an external request.
func (v *Venue) ToolsFor(p event.Person, external bool) []string {
	switch {
	case v.Denies(p):
	case v.IsAdmin(p):
		return slices.Concat(v.Access.Tools.Everyone, v.Access.Tools.Admins)
	case external || v.Allows(p):
		return v.Access.Tools.Everyone
	}
	return nil
}

func listed(ids []string, p event.Person) bool {
	return slices.ContainsFunc(ids, func(id string) bool { return id == string(p.ID) || slices.Contains(p.Roles, id) })
}
