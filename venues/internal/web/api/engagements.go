package api

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/intake"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/timeline"
	"github.com/greenroom/greenroom/venues/internal/timeline/archive"
)

const defaultPage, largestPage = 50, 500

// FilterOf reads which engagements a request lists.
func FilterOf(r *http.Request) (store.Filter, error) {
	limit, limitErr := number(r, "limit", defaultPage)
	before, beforeErr := number(r, "before", 0)
	f := store.Filter{
		Venue: r.URL.Query().Get("venue"), State: strings.ToLower(r.URL.Query().Get("state")),
		Rated: store.Rating(strings.ToLower(r.URL.Query().Get("feedback"))), PromptHash: strings.ToLower(r.URL.Query().Get("prompt")),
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
	case f.Rated != "" && f.Rated != store.Up && f.Rated != store.Down:
		return f, refuse(http.StatusBadRequest, "feedback must be up or down, not %.40q", f.Rated)
	case strings.Trim(f.PromptHash, "0123456789abcdef") != "":
		return f, refuse(http.StatusBadRequest, "prompt must be a prompt's hash, not %.40q", f.PromptHash)
	default:
		return f, nil
	}
}

func (a *API) listEngagements(w http.ResponseWriter, r *http.Request) error {
	filter, err := FilterOf(r)
	if err != nil {
		return err
	}
	page, err := archive.List(r.Context(), &a.Store.Reader, filter)
	if err == nil {
		Reply(w, http.StatusOK, page)
	}
	return err
}

// match returns the engagement whose id begins with the route's.
func (a *API) match(r *http.Request) (store.Engagement, error) {
	line, err := archive.Match(r.Context(), &a.Store.Reader, r.PathValue("id"))
	switch {
	case errors.Is(err, archive.ErrNoMatch):
		err = refuse(http.StatusNotFound, "%v", err)
	case errors.Is(err, archive.ErrAmbiguous):
		err = refuse(http.StatusConflict, "%v", err)
	}
	return line, err
}

// showEngagement answers at once or, with wait, when the engagement has closed or frozen.
func (a *API) showEngagement(w http.ResponseWriter, r *http.Request) error {
	line, err := a.match(r)
	if err != nil {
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

// answerQuestion names its question, as decideApproval does.
func (a *API) answerQuestion(w http.ResponseWriter, r *http.Request) error {
	var answer struct {
		Text string `json:"text"`
	}
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBodyBytes)).Decode(&answer)
	if err != nil || strings.TrimSpace(answer.Text) == "" || len(answer.Text) > maxTextBytes {
		return refuse(http.StatusBadRequest, `the body must be a JSON object with a "text" of at most 64 KiB`)
	}
	err = a.Intake.Answer(r.Context(), event.EngagementID(r.PathValue("id")), event.QuestionID(r.PathValue("question")), answer.Text)
	if errors.Is(err, intake.ErrNotWaiting) {
		return refuse(http.StatusConflict, "that question is not waiting")
	}
	if err == nil {
		Reply(w, http.StatusOK, struct {
			Answered bool `json:"answered"`
		}{true})
	}
	return err
}
