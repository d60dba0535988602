package console

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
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
	"github.com/greenroom/greenroom/venues/internal/wording"
)

const (
	rowsPerPage = 50
	// rowsSearched bounds a search, which reads every row.
	rowsSearched = 10_000
	parkedState  = "parked"
)

type listPage struct {
	store.Overview
	Endpoints []connection.Status
	Failures  failures
	Filter    listFilter
	// Matches counts the rows of all pages. Searched is set if a search read only so many.
	Matches, Searched int64
	Venues            []venueChoice
	// HasChat is set if there is a sandbox venue to ask in.
	HasChat bool
	// NoWorker is set if the file has workers: true, and none is running.
	NoWorker bool
	Rows     []row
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
	ID, Name  string
	Platform  config.Platform
	IsRemoved bool
}

// venueChoices lists the configured venues, and then those of the others that are not.
func venueChoices(cfg *config.Config, others []string) (all []venueChoice) {
	for _, v := range cfg.AI.Venues {
		all = append(all, venueChoice{string(v.ID), v.DisplayName(), v.Conversation.Platform, false})
	}
	for _, e := range cfg.A2A.Mailbox.Expose {
		id := roster.ExposedVenue(e.Agent)
		if choice := (venueChoice{ID: id, Name: id}); !slices.Contains(all, choice) {
			all = append(all, choice)
		}
	}
	for _, id := range others {
		if id != "" && !slices.ContainsFunc(all, func(v venueChoice) bool { return v.ID == id }) {
			all = append(all, venueChoice{ID: id, Name: id, IsRemoved: true})
		}
	}
	return all
}

// listFilter is a store.Filter, with a text to search for.
type listFilter struct {
	store.Filter
	Text string
	// Tab is the state as the address has it, which may be parkedState.
	Tab string
}

func filterOf(r *http.Request) (f listFilter, err error) {
	query := r.URL.Query()
	f.Text, f.Tab = strings.TrimSpace(query.Get("q")), strings.ToLower(query.Get("state"))
	if f.Tab == parkedState {
		query.Del("state")
	}
	if f.Filter, err = api.FilterOf(&http.Request{URL: &url.URL{RawQuery: query.Encode()}}); err != nil {
		return f, pageError{http.StatusBadRequest, "That filter cannot be used", err.Error()}
	}
	if f.Limit = rowsPerPage + 1; f.Tab != "" {
		f.Parked = new(f.Tab == parkedState)
	}
	return f, nil
}

func (f listFilter) query() url.Values {
	return url.Values{"venue": {f.Venue}, "state": {f.Tab}, "feedback": {string(f.Rated)}, "prompt": {f.PromptHash}, "q": {f.Text}}
}

func (c *Console) list(r *http.Request) (view, error) {
	filter, err := filterOf(r)
	if err != nil {
		return view{}, err
	}
	page, err := c.loadList(r.Context(), filter)
	if err != nil {
		return view{}, err
	}
	stored, err := c.Store.EngagementVenues(r.Context())
	page.Venues = venueChoices(c.Engine.Settings(), append(stored, filter.Venue))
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
		if page.Waiting+page.GivenUp > 0 {
			u.due = time.After(outboxInterval)
		}
		u.html, err = render("list-update", page)
		return u, err
	}, err
}

// matches returns the engagements from the start of a page on, and counts those of all pages.
func (c *Console) matches(ctx context.Context, page *listPage) (found []store.Engagement, err error) {
	f := page.Filter
	if page.Matches, err = c.Store.CountEngagements(ctx, f.Filter); err != nil {
		return nil, err
	}
	if f.Text == "" {
		return c.Store.Engagements(ctx, f.Filter)
	}
	if page.Matches > rowsSearched {
		page.Searched = rowsSearched
	}
	latest, words := f.Filter, strings.Fields(strings.ToLower(f.Text))
	latest.Before, latest.Limit = 0, rowsSearched
	found, err = c.Store.Engagements(ctx, latest)
	found = slices.DeleteFunc(found, func(e store.Engagement) bool {
		text := strings.ToLower(e.Title + " " + wording.Person(e.Principal))
		return slices.ContainsFunc(words, func(word string) bool {
			return !strings.Contains(text, word) && word != string(e.ID) && word != e.ID.Short()
		})
	})
	page.Matches = int64(len(found))
	return slices.DeleteFunc(found, func(e store.Engagement) bool { return f.Before != 0 && e.Seq >= f.Before }), err
}

func (c *Console) loadList(ctx context.Context, filter listFilter) (page listPage, err error) {
	cfg := c.Engine.Settings()
	page = listPage{Endpoints: c.Endpoints(), Filter: filter, HasChat: len(sandboxes(cfg)) > 0}
	page.NoWorker = c.Engine.Workers != nil && c.Engine.Workers.Workers() == 0
	if page.Overview, err = c.Store.Overview(ctx, time.Now()); err != nil {
		return page, err
	}
	if page.Failures, err = c.failures(ctx, ""); err != nil {
		return page, err
	}
	stored, err := c.matches(ctx, &page)
	if err != nil {
		return page, err
	}
	if len(stored) > rowsPerPage {
		stored = stored[:rowsPerPage]
		query := filter.query()
		query.Set("before", strconv.FormatInt(stored[rowsPerPage-1].Seq, 10))
		page.Older = link("/workrooms", query)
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

// Tabs keep the rest of the filter. Parked is there only when it is of use.
func (p listPage) Tabs() (tabs []tab) {
	for _, label := range []string{"All", "Running", "Frozen", "Parked", "Closed"} {
		state := strings.TrimPrefix(strings.ToLower(label), "all")
		if current := p.Filter.Tab == state; state != parkedState || current || p.Parked > 0 {
			tabs = append(tabs, tab{label, p.Newest(state), current})
		}
	}
	return tabs
}

// Newest is the address of the first page of a state.
func (p listPage) Newest(state string) string {
	query := p.Filter.query()
	query.Set("state", state)
	return link("/workrooms", query)
}
