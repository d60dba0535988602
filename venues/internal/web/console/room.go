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
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/web/api"
)

const (
	defaultPerson = "operator"
	// personCookie is set by the page. It is a convenience, and proves nothing.
	personCookie = "greenroom_person"
)

// room is one thread of a sandbox venue, as one person sees it.
type room struct {
	*config.Venue
	cfg    *config.Config
	Person string
	// top is the venue's own conversation. place is the same, or a thread below it.
	top, place adapters.Location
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

func roomOf(cfg *config.Config, r *http.Request) (room, error) {
	query, known := r.URL.Query(), sandboxes(cfg)
	id := config.VenueID(query.Get("venue"))
	if id == "" && len(known) > 0 {
		id = known[0].ID
	}
	if !slices.ContainsFunc(known, func(v *config.Venue) bool { return v.ID == id }) {
		return room{}, refusal{http.StatusNotFound, "No such room", fmt.Sprintf("there is no sandbox venue %.64q", id)}
	}
	venue, person, thread := cfg.Venue(id), personOf(r), query.Get("thread")
	if !isName(thread) || !isName(person) {
		return room{}, refusal{http.StatusBadRequest, "No such thread", "a thread's or a person's name can hold no control characters"}
	}
	placeOf := func(thread string) adapters.Location {
		return api.SandboxThread(venue, person, cmp.Or(venue.Conversation.ThreadID, thread)).On(string(config.Sandbox))
	}
	return room{Venue: venue, cfg: cfg, Person: person, top: placeOf(""), place: placeOf(thread)}, nil
}

func personOf(r *http.Request) string {
	var remembered string
	if cookie, err := r.Cookie(personCookie); err == nil {
		if name, err := url.PathUnescape(cookie.Value); err == nil && isName(name) {
			remembered = name
		}
	}
	return cmp.Or(r.URL.Query().Get("as"), remembered, defaultPerson)
}

func isName(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// Thread is empty at the top of the venue.
func (r room) Thread() adapters.ThreadID {
	if r.place == r.top {
		return ""
	}
	return r.place.Thread
}

// IsDirect reports whether each person has a chat of their own here.
func (r room) IsDirect() bool { return r.Conversation.SceneID == config.AnyScene }

// branches reports whether threads can hang under the messages that are shown.
func (r room) branches() bool { return r.place.Thread == "" }

// opensThreads reports whether a request here is stored in a thread of its own, and shown in both.
func (r room) opensThreads() bool { return r.branches() && r.ReplyIn == config.InThread }

func (r room) shows(m store.Message) bool {
	return m.Location == r.place || r.opensThreads() && m.Location == r.below(adapters.ThreadID(m.ID))
}

func (r room) below(thread adapters.ThreadID) adapters.Location {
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

// at returns a route's address for this thread, with a place in its messages.
func (r room) at(path, bound string, seq int64) string {
	query := r.query(r.Thread())
	query.Set(bound, fmt.Sprint(seq))
	return link(path, query)
}

// Face prefers the name that the member's endpoint posts under.
func (r room) Face(agent agents.Name) face {
	f := agentFace(r.cfg, agent)
	member, _ := r.Member(agent)
	endpoint, _ := r.cfg.Endpoint(member.BotEndpoint)
	f.Name = cmp.Or(endpoint.Persona.Name, f.Name)
	return f
}

// Describe says what an agent is for.
func (r room) Describe(agent agents.Name) string { return r.cfg.Agents[agent].Description }

// Scripted names the members for whose model a script stands in.
func (r room) Scripted() (names []string) {
	for _, m := range r.Members {
		if r.cfg.AI.Models[r.cfg.Agents[m.Agent].Model].API == config.Script {
			names = append(names, r.Face(m.Agent).Name)
		}
	}
	return names
}
