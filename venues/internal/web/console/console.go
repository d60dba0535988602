// Package console serves the pages for people: the sandbox as a group chat, the engagements of
// every venue, and each one's timeline.
//
// All markup is made here. A page's stream sends its changing parts again, and the browser only
// puts them in place. What people and models wrote stays text throughout.
package console

import (
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"
	"net/url"

	"github.com/greenroom/greenroom/venues/internal/chat/connection"
	"github.com/greenroom/greenroom/venues/internal/chat/live"
	"github.com/greenroom/greenroom/venues/internal/engine"
	"github.com/greenroom/greenroom/venues/internal/intake"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/watch"
	"github.com/greenroom/greenroom/venues/internal/web/api"
)

// Console is what the pages work with.
type Console struct {
	Engine *engine.Engine
	Intake *intake.Intake
	Live   *live.Posts
	// Posted is notified with the id of a venue that has a new message or post.
	Posted *watch.Hub[string]
	Store  *store.Store
	// Endpoints returns each bot's connection status.
	Endpoints func() []connection.Status
	// Guard signs browsers in and out.
	Guard *api.Guard
	// Closing ends the streams.
	Closing <-chan struct{}
	Logger  *slog.Logger

	// start differs each time the gateway starts, when its database and its pages may have changed.
	start string
}

// Register adds the pages, and all that they load.
func (c *Console) Register(mux *http.ServeMux) {
	c.start = rand.Text()
	mux.Handle("GET /{$}", c.page(c.chat))
	mux.Handle("GET /console/older", c.page(c.older))
	mux.Handle("POST /console/click", c.page(c.click))
	mux.Handle("GET /console/live/chat", c.stream(c.chatFeed))

	mux.Handle("GET /workrooms", c.page(c.list))
	mux.Handle("GET /console/live/workrooms", c.stream(c.listFeed))
	for _, path := range []string{"/features/ai/workrooms", "/workrooms/{$}"} {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, link("/workrooms", r.URL.Query()), http.StatusMovedPermanently)
		})
	}

	mux.Handle("GET /workrooms/{id}", c.page(c.engagement))
	mux.Handle("GET /console/live/workrooms/{id}", c.stream(c.engagementFeed))

	mux.Handle("GET /usage", c.page(c.usage))

	mux.HandleFunc("GET "+api.SignInPath, c.signIn)
	mux.HandleFunc("POST "+api.SignInPath, c.signIn)
	mux.HandleFunc("POST /signout", c.signOut)
	registerAssets(mux)
}

// view is a template and all that it shows.
type view struct {
	template string
	Title    string
	// Section is the part of the navigation that the page belongs to.
	Section string
	// Stream keeps the page current, for as long as the gateway has this Start.
	Stream, Start string
	SignedIn      bool
	Body          any
}

// pageError is an error that is shown to the visitor.
type pageError struct {
	status        int
	Title, Reason string
}

func (r pageError) Error() string { return r.Reason }

func (c *Console) page(read func(*http.Request) (view, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v, err := read(r)
		status := http.StatusOK
		if err != nil {
			failure := c.explain(r, err)
			v, status = view{template: "error", Title: failure.Title, Body: failure}, failure.status
		}
		v.SignedIn, v.Start = c.Guard.HasToken(), c.start
		c.show(w, status, v)
	}
}

// explain turns any error into a pageError, and logs those that the request did not cause.
func (c *Console) explain(r *http.Request, err error) pageError {
	if failure, ok := errors.AsType[pageError](err); ok {
		return failure
	}
	if r.Context().Err() == nil {
		c.Logger.Error("a request failed", "route", r.Pattern, "error", err)
	}
	return pageError{http.StatusServiceUnavailable, "The database is unavailable", "the gateway's log has the cause; try again in a moment"}
}

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func (c *Console) show(w http.ResponseWriter, status int, v view) {
	html, err := render(v.template, v)
	if err != nil {
		c.Logger.Error("a page could not be rendered", "error", err)
		api.Fail(w, http.StatusInternalServerError, "the page could not be rendered")
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", contentPolicy)
	w.Header().Set("Referrer-Policy", "same-origin") // Under no-referrer, a form's Origin would be "null".
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write([]byte(html)) // It fails only if the visitor has gone.
}

// link returns a path with those of a query's values that are not empty.
func link(path string, query url.Values) string {
	given := url.Values{}
	for name := range query {
		if value := query.Get(name); value != "" {
			given.Set(name, value)
		}
	}
	return (&url.URL{Path: path, RawQuery: given.Encode()}).String()
}
