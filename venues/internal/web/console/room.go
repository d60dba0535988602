package console

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/roster"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/web/api"
)

const defaultPerson = "operator"

// room is one thread of a sandbox venue, as one person sees it.
type room struct {
	*config.Venue
	cfg    *config.Config
	rules  *roster.Venue
	Person string
	// top is the venue's own conversation. location is the same, or a thread below it.
	top, location adapters.Location
}

func sandboxes(cfg *config.Config) (found []*config.Venue) {
	for i := range cfg.AI.Venues {
		if v := &cfg.AI.Venues[i]; v.Conversation.Platform == config.Sandbox {
			found = append(found, v)
		}
	}
	return found
}

// venueName is what people call a stored engagement's venue, which may no longer be configured.
func venueName(cfg *config.Config, id string) string {
	if venue := cfg.Venue(config.VenueID(id)); venue != nil {
		return venue.DisplayName()
	}
	return id
}

func roomOf(all *roster.Roster, r *http.Request) (room, error) {
	cfg := all.Config
	query, known := r.URL.Query(), sandboxes(cfg)
	id := config.VenueID(query.Get("venue"))
	if id == "" && len(known) > 0 {
		id = known[0].ID
	}
	if !slices.ContainsFunc(known, func(v *config.Venue) bool { return v.ID == id }) {
		return room{}, pageError{http.StatusNotFound, "No such room", fmt.Sprintf("there is no sandbox venue %.64q", id)}
	}
	venue, person, thread := cfg.Venue(id), cmp.Or(query.Get("as"), defaultPerson), query.Get("thread")
	if !isName(thread) || !isName(person) {
		return room{}, pageError{http.StatusBadRequest, "No such thread", "a thread's or a person's name can hold no control characters"}
	}
	locationOf := func(thread string) adapters.Location {
		return api.SandboxThread(venue, person, cmp.Or(venue.Conversation.ThreadID, thread)).On(string(config.Sandbox))
	}
	return room{Venue: venue, cfg: cfg, rules: all.ByID[string(id)], Person: person, top: locationOf(""), location: locationOf(thread)}, nil
}

func isName(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// Thread is empty at the top of the venue.
func (r room) Thread() adapters.ThreadID {
	if r.location == r.top {
		return ""
	}
	return r.location.Thread
}

// IsDirect reports whether each person has a chat of their own here.
func (r room) IsDirect() bool { return r.Conversation.SceneID == config.AnyScene }

func (r room) isAdmin() bool { return slices.Contains(r.Access.Admins, r.Person) }

func (r room) speaker() event.Person {
	return event.Person{ID: adapters.UserID(r.Person), Name: r.Person}
}

// allowsThreads reports whether the messages shown can start threads.
func (r room) allowsThreads() bool { return r.location.Thread == "" }

// opensThreads reports whether a request here is stored in a thread of its own, and shown in both.
func (r room) opensThreads() bool { return r.allowsThreads() && r.ReplyIn == config.InThread }

func (r room) shows(m store.Message) bool {
	return m.Location == r.location || r.opensThreads() && m.Location == r.threadLocation(adapters.ThreadID(m.ID))
}

func (r room) threadLocation(thread adapters.ThreadID) adapters.Location {
	return adapters.Location{Platform: r.top.Platform, Scene: r.top.Scene, Thread: thread}
}

// Link is the page of one of the venue's threads.
func (r room) Link(thread adapters.ThreadID) string { return link("/", r.query(thread)) }

func (r room) query(thread adapters.ThreadID) url.Values {
	query := url.Values{"venue": {string(r.ID)}, "thread": {string(thread)}}
	if r.IsDirect() {
		query.Set("as", r.Person)
	}
	return query
}

// at returns a route's address for this thread, with a cursor into its messages.
func (r room) at(path, bound string, seq int64) string {
	query := r.query(r.Thread())
	query.Set("as", r.Person)
	query.Set(bound, fmt.Sprint(seq))
	return link(path, query)
}

// Avatar prefers the name that the member's endpoint posts under.
func (r room) Avatar(agent agents.Name) avatar {
	f := agentAvatar(r.cfg, agent)
	member, _ := r.Member(agent)
	endpoint, _ := r.cfg.Endpoint(member.BotEndpoint)
	f.Name = cmp.Or(endpoint.Persona.Name, f.Name)
	return f
}

// Describe says what an agent is for.
func (r room) Describe(agent agents.Name) string { return r.cfg.Agents[agent].Description }

// Scripted names the members whose model is a script.
func (r room) Scripted() (names []string) {
	for _, m := range r.Members {
		if r.cfg.AI.Models[r.cfg.Agents[m.Agent].Model].API == config.Script {
			names = append(names, r.Avatar(m.Agent).Name)
		}
	}
	return names
}
