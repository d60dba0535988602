// Package api serves the gateway's JSON routes, and guards every route.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/live"
	"github.com/greenroom/greenroom/venues/internal/engine"
	"github.com/greenroom/greenroom/venues/internal/forget"
	"github.com/greenroom/greenroom/venues/internal/intake"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/watch"
)

// maxWait bounds a request that waits for a change.
const maxWait = time.Minute

// API holds the routes' dependencies.
type API struct {
	Engine *engine.Engine
	Intake *intake.Intake
	// Posted is notified with the id of a venue that has a new message or post.
	Posted    *watch.Hub[string]
	Live      *live.Posts
	Store     *store.Store
	Forgetter *forget.Forgetter
	// Retry queues again the items that the outbox gave up, and returns their number.
	Retry func(context.Context) (int64, error)
	// Closing ends the requests that wait.
	Closing <-chan struct{}
	Logger  *slog.Logger
}

// Register adds the routes under /api/.
func (a *API) Register(mux *http.ServeMux) {
	for path, byMethod := range map[string]methods{
		"/api/venues":                                           {http.MethodGet: a.listVenues},
		"/api/venues/{id}/messages":                             {http.MethodGet: a.listMessages, http.MethodPost: a.postMessage},
		"/api/venues/{id}/messages/{message}":                   {http.MethodPatch: a.editMessage, http.MethodDelete: a.deleteMessage},
		"/api/venues/{id}/live":                                 {http.MethodGet: a.listLive},
		"/api/venues/{id}/search":                               {http.MethodGet: a.search},
		"/api/engagements":                                      {http.MethodGet: a.listEngagements},
		"/api/engagements/{id}":                                 {http.MethodGet: a.showEngagement},
		"/api/engagements/{id}/approvals/{question}/{decision}": {http.MethodPost: a.decideApproval},
		"/api/engagements/{id}/questions/{question}/answer":     {http.MethodPost: a.answerQuestion},
		"/api/attachments/{id}/{name}":                          {http.MethodGet: a.serveAttachment},
		"/api/engagements/{id}/feedback":                        {http.MethodPost: a.giveFeedback},
		"/api/usage":                                            {http.MethodGet: a.showUsage},
		"/api/forget":                                           {http.MethodPost: a.forget},
		"/api/outbox/retry":                                     {http.MethodPost: a.retryOutbox},
	} {
		mux.Handle(path, a.serve(byMethod))
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { Fail(w, http.StatusNotFound, "there is no such route") })
}

// methods holds a route's handlers. One that returns an error has written nothing.
type methods map[string]func(http.ResponseWriter, *http.Request) error

// refusal is an error that the caller can fix.
type refusal struct {
	status int
	reason string
}

func (r refusal) Error() string { return r.reason }

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Sprintf(format, args...)}
}

func (a *API) serve(byMethod methods) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		handle := byMethod[r.Method]
		if handle == nil {
			for method := range byMethod {
				w.Header().Add("Allow", method)
			}
			Fail(w, http.StatusMethodNotAllowed, "this route does not take "+r.Method)
			return
		}
		err := handle(w, r)
		refused, isRefusal := errors.AsType[refusal](err)
		switch {
		case err == nil || r.Context().Err() != nil:
		case isRefusal:
			Fail(w, refused.status, refused.reason)
		case errors.Is(err, intake.ErrDraining):
			Fail(w, http.StatusServiceUnavailable, err.Error())
		default:
			a.Logger.Error("a request failed", "route", r.Pattern, "error", err)
			Fail(w, http.StatusServiceUnavailable, "the database is unavailable, so nothing was done; try again")
		}
	}
}

// Fail answers with an error.
func Fail(w http.ResponseWriter, status int, reason string) {
	if status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	Reply(w, status, struct {
		Error string `json:"error"`
	}{reason})
}

// Reply answers with JSON.
func Reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only if the caller has gone.
}

// number reads a query's whole number, which may be absent.
func number(r *http.Request, name string, absent int64) (int64, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return absent, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 0 {
		return 0, refuse(http.StatusBadRequest, "%s must be a whole number, not %.40q", name, text)
	}
	return n, nil
}

// await calls look, and again after each change, until it is satisfied or the query's wait is over.
func (a *API) await(r *http.Request, changed func() <-chan struct{}, look func() (satisfied bool, err error)) error {
	var wait time.Duration
	if text := r.URL.Query().Get("wait"); text != "" {
		var err error
		if wait, err = time.ParseDuration(text); err != nil || wait < 0 {
			return refuse(http.StatusBadRequest, "wait must be a length of time such as 5s, not %.40q", text)
		}
	}
	ctx, cancel := context.WithTimeout(r.Context(), min(wait, maxWait))
	defer cancel()
	for {
		next := changed()
		if satisfied, err := look(); satisfied || err != nil {
			return err
		}
		select {
		case <-next:
		case <-ctx.Done():
			return nil
		case <-a.Closing:
			return nil
		}
	}
}

func (a *API) retryOutbox(w http.ResponseWriter, r *http.Request) error {
	retried, err := a.Retry(r.Context())
	if err == nil {
		Reply(w, http.StatusOK, struct {
			Retried int64 `json:"retried"`
		}{retried})
	}
	return err
}

func (a *API) listVenues(w http.ResponseWriter, _ *http.Request) error {
	type member struct {
		Agent    string   `json:"agent"`
		Endpoint string   `json:"endpoint"`
		Aliases  []string `json:"aliases"`
		// Scripted is set if a script stands in for its model.
		Scripted bool `json:"scripted"`
	}
	type venue struct {
		ID       string   `json:"id"`
		Label    string   `json:"label,omitempty"`
		Platform string   `json:"platform"`
		Entry    string   `json:"entry"`
		Members  []member `json:"members"`
	}
	var body struct {
		Venues []venue `json:"venues"`
	}
	cfg := a.Engine.Settings()
	for _, v := range cfg.AI.Venues {
		listed := venue{ID: string(v.ID), Label: v.Label, Platform: string(v.Conversation.Platform), Entry: string(v.Entry)}
		for _, m := range v.Members {
			scripted := cfg.AI.Models[cfg.Agents[m.Agent].Model].API == config.Script
			listed.Members = append(listed.Members, member{string(m.Agent), string(m.BotEndpoint), append([]string{}, m.Aliases...), scripted})
		}
		body.Venues = append(body.Venues, listed)
	}
	Reply(w, http.StatusOK, body)
	return nil
}
