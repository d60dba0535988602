package console

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/connection"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
	"github.com/greenroom/greenroom/venues/internal/roster"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/timeline"
	"github.com/greenroom/greenroom/venues/internal/web/api"
)

const rowsPerPage = 50

type listPage struct {
	store.Overview
	Endpoints []connection.Status
	Filter    store.Filter
	Venues    []venueChoice
	// HasChat is set if there is a sandbox venue to ask in.
	HasChat bool
	Rows    []row
	// Spent is the cost of the rows.
	Spent ledger.Amount
	// Older is the address of the next page, if there is one.
	Older string
}

// row is an engagement in the list.
type row struct {
	store.Engagement
	Badge     timeline.Status
	From, To  avatar
	VenueName string
	Feedback  store.Feedback
	// Platform is empty if the venue is an exposed agent's, or is no longer configured.
	Platform config.Platform
}

// venueChoice is a venue that the list can be narrowed to. That of an exposed agent has no platform.
type venueChoice struct {
	ID, Name string
	Platform config.Platform
}

func venueChoices(cfg *config.Config) (all []venueChoice) {
	for _, v := range cfg.AI.Venues {
		all = append(all, venueChoice{string(v.ID), v.DisplayName(), v.Conversation.Platform})
	}
	for _, e := range cfg.A2A.Mailbox.Expose {
		id := roster.ExposedVenue(e.Agent)
		if choice := (venueChoice{ID: id, Name: id}); !slices.Contains(all, choice) {
			all = append(all, choice)
		}
	}
	return all
}

func filterOf(r *http.Request) (store.Filter, error) {
	filter, err := api.FilterOf(r)
	if err != nil {
		return filter, pageError{http.StatusBadRequest, "That filter cannot be used", err.Error()}
	}
	filter.Limit = rowsPerPage + 1
	return filter, nil
}

func (c *Console) list(r *http.Request) (view, error) {
	filter, err := filterOf(r)
	if err != nil {
		return view{}, err
	}
	page, err := c.loadList(r.Context(), filter)
	return view{template: "list", Title: "Engagements", Section: "engagements", Stream: link("/console/live/workrooms", r.URL.Query()), Body: page}, err
}

func (c *Console) listFeed(r *http.Request) (feed, error) {
	filter, err := filterOf(r)
	return func(ctx context.Context) (update, error) {
		u := update{stepped: c.Engine.Stepped.Changed("")}
		page, err := c.loadList(ctx, filter)
		if err != nil {
			return u, err
		}
		if page.Waiting > 0 {
			u.due = time.After(outboxInterval)
		}
		u.html, err = render("list-update", page)
		return u, err
	}, err
}

func (c *Console) loadList(ctx context.Context, filter store.Filter) (page listPage, err error) {
	cfg := c.Engine.Settings()
	page = listPage{Endpoints: c.Endpoints(), Filter: filter, Venues: venueChoices(cfg), HasChat: len(sandboxes(cfg)) > 0}
	if page.Overview, err = c.Store.Overview(ctx, time.Now()); err != nil {
		return page, err
	}
	stored, err := c.Store.Engagements(ctx, filter)
	if len(stored) > rowsPerPage {
		stored = stored[:rowsPerPage]
		page.Older = link("/workrooms", url.Values{
			"venue": {filter.Venue}, "state": {filter.State}, "feedback": {string(filter.Rated)}, "prompt": {filter.PromptHash},
			"before": {strconv.FormatInt(stored[rowsPerPage-1].Seq, 10)},
		})
	}
	if err != nil {
		return page, err
	}
	ids := make([]event.EngagementID, len(stored))
	for i, e := range stored {
		ids[i] = e.ID
	}
	ratings, err := c.Store.Ratings(ctx, ids...)
	for _, e := range stored {
		r := row{Engagement: e, Badge: timeline.StatusOf(engagement.Phase(e.State), e.Outcome, e.Parked != ""), From: personAvatar(e.Principal), To: agentAvatar(cfg, e.Lead)}
		r.VenueName, r.Feedback = venueName(cfg, e.Venue), ratings[e.ID].Count()
		if venue := cfg.Venue(config.VenueID(e.Venue)); venue != nil {
			r.Platform = venue.Conversation.Platform
		}
		page.Rows, page.Spent = append(page.Rows, r), page.Spent.Plus(e.Spent)
	}
	return page, err
}

// tab is a choice of state.
type tab struct {
	Label, Link string
	Current     bool
}

// Tabs keep the choice of venue.
func (p listPage) Tabs() []tab {
	of := func(label string, state engagement.Phase) tab {
		return tab{label, p.Newest(string(state)), p.Filter.State == string(state)}
	}
	return []tab{of("All", ""), of("Running", engagement.Running), of("Frozen", engagement.Frozen), of("Closed", engagement.Closed)}
}

// Newest is the address of the first page of a state.
func (p listPage) Newest(state string) string {
	return link("/workrooms", url.Values{"venue": {p.Filter.Venue}, "state": {state}, "feedback": {string(p.Filter.Rated)}, "prompt": {p.Filter.PromptHash}})
}
