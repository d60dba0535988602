package api

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/intake"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/timeline"
	"github.com/greenroom/greenroom/venues/internal/timeline/archive"
)

const defaultPage, largestPage = 50, 500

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
	Parked    string             `json:"parked,omitempty"`
}

type cost struct {
	ModelCalls  int64 `json:"modelCalls"`
	Tokens      int64 `json:"tokens"`
	SideEffects int64 `json:"sideEffects"`
}

// FilterOf reads which engagements a request lists.
func FilterOf(r *http.Request) (store.Filter, error) {
	limit, limitErr := number(r, "limit", defaultPage)
	before, beforeErr := number(r, "before", 0)
	f := store.Filter{
		Venue: r.URL.Query().Get("venue"), State: strings.ToLower(r.URL.Query().Get("state")),
		Before: before, Limit: int(min(limit, largestPage)),
	}
	switch {
	case limitErr != nil || beforeErr != nil:
		return f, errors.Join(limitErr, beforeErr)
	case limit == 0:
		return f, refuse(http.StatusBadRequest, "limit must be at least 1")
	case !slices.Contains([]engagement.Phase{"", engagement.Running, engagement.Frozen, engagement.Closed}, engagement.Phase(f.State)):
		return f, refuse(http.StatusBadRequest, "state must be running, frozen or closed, not %.40q", f.State)
	case strings.ContainsRune(f.Venue, 0) || strings.ToValidUTF8(f.Venue, "") != f.Venue:
		return f, refuse(http.StatusBadRequest, "venue is not a venue's id")
	default:
		return f, nil
	}
}

func (a *API) listEngagements(w http.ResponseWriter, r *http.Request) error {
	filter, err := FilterOf(r)
	if err != nil {
		return err
	}
	wanted := filter.Limit
	filter.Limit++
	lines, err := a.Store.Engagements(r.Context(), filter)
	if err != nil {
		return err
	}
	page := struct {
		Engagements []listedEngagement `json:"engagements"`
		// Next is the next page's before, if there is one.
		Next int64 `json:"next,omitzero"`
	}{Engagements: []listedEngagement{}}
	if len(lines) > wanted {
		lines, page.Next = lines[:wanted], lines[wanted-1].Seq
	}
	for _, e := range lines {
		page.Engagements = append(page.Engagements, listedEngagement{
			e.ID, e.Venue, e.Principal.ID, e.Lead, e.State, e.Outcome, e.Issue.URL, e.Title, e.OpenedAt, e.ClosedAt, cost(e.Spent), e.Parked,
		})
	}
	Reply(w, http.StatusOK, page)
	return nil
}

// showEngagement answers at once or, with wait, when the engagement has closed or frozen.
func (a *API) showEngagement(w http.ResponseWriter, r *http.Request) error {
	line, err := archive.Match(r.Context(), &a.Store.Reader, r.PathValue("id"))
	switch {
	case errors.Is(err, archive.ErrNoMatch):
		return refuse(http.StatusNotFound, "%v", err)
	case errors.Is(err, archive.ErrAmbiguous):
		return refuse(http.StatusConflict, "%v", err)
	case err != nil:
		return err
	}
	err = a.await(r, func() <-chan struct{} { return a.Engine.Stepped.Changed(line.Venue) }, func() (bool, error) {
		s := a.Engine.State(line.ID)
		return s == nil || s.Phase() != engagement.Running, nil
	})
	if err != nil {
		return err
	}
	subject, err := archive.Find(r.Context(), &a.Store.Reader, string(line.ID))
	if err == nil {
		Reply(w, http.StatusOK, timeline.JSON(subject))
	}
	return err
}

// decideApproval names its question, so a repeat cannot decide the next one.
func (a *API) decideApproval(w http.ResponseWriter, r *http.Request) error {
	decision := intake.ActionKind(r.PathValue("decision"))
	if decision != intake.Approve && decision != intake.Deny {
		return refuse(http.StatusNotFound, "the decision must be approve or deny")
	}
	approve := decision == intake.Approve
	err := a.Intake.Decide(r.Context(), event.EngagementID(r.PathValue("id")), event.QuestionID(r.PathValue("question")), approve)
	if errors.Is(err, intake.ErrNotWaiting) {
		return refuse(http.StatusConflict, "%v", err)
	}
	if err == nil {
		Reply(w, http.StatusOK, struct {
			Approved bool `json:"approved"`
		}{approve})
	}
	return err
}
