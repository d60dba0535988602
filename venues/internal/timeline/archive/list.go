package archive

import (
	"context"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// Page is a list of engagements as scripts see it.
type Page struct {
	Engagements []listedEngagement `json:"engagements"`
	// Next is the next page's before, if there is one.
	Next int64 `json:"next,omitzero"`
}

type listedEngagement struct {
	ID        event.EngagementID `json:"id"`
	Venue     string             `json:"venue"`
	Principal adapters.UserID    `json:"principal"`
	Lead      agents.Name        `json:"lead"`
	State     string             `json:"state"`
	Outcome   event.Outcome      `json:"outcome"`
	Issue     string             `json:"issue"`
	Title     string             `json:"title"`
	OpenedAt  time.Time          `json:"openedAt"`
	ClosedAt  time.Time          `json:"closedAt,omitzero"`
	Spent     cost               `json:"spent"`
	USD       *float64           `json:"usd"`
	Parked    string             `json:"parked,omitempty"`
}

type cost struct {
	ModelCalls  int64 `json:"modelCalls"`
	Tokens      int64 `json:"tokens"`
	SideEffects int64 `json:"sideEffects"`
}

// List returns up to filter.Limit engagements, newest first. db is nil if there is no database yet.
func List(ctx context.Context, db *store.Reader, filter store.Filter) (Page, error) {
	page, wanted := Page{Engagements: []listedEngagement{}}, filter.Limit
	if db == nil {
		return page, nil
	}
	filter.Limit++
	lines, err := db.Engagements(ctx, filter)
	if len(lines) > wanted {
		lines, page.Next = lines[:wanted], lines[wanted-1].Seq
	}
	for _, e := range lines {
		page.Engagements = append(page.Engagements, listedEngagement{
			e.ID, e.Venue, e.Principal.ID, e.Lead, e.State, e.Outcome, e.Issue.URL, e.Title, e.OpenedAt, e.ClosedAt, cost(e.Spent), e.Money().USD(), e.Parked,
		})
	}
	return page, err
}
