package venues

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/greenroom/greenroom/venues/internal/web/api"
)

// startingGrace is how long a request waits for a gateway that is starting.
const startingGrace = 3 * time.Second

const notStarted = "the gateway is starting, or is a standby"

type probe struct {
	Status string `json:"status"`
}

// routes answers the probes from the first moment, and all else once the gateway is ready.
func (g *Gateway) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		api.Reply(w, http.StatusOK, probe{"alive"})
	})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if problems := g.problems(r.Context()); len(problems) > 0 {
			api.Fail(w, http.StatusServiceUnavailable, strings.Join(problems, "; "))
		} else {
			api.Reply(w, http.StatusOK, probe{"ready"})
		}
	})
	mux.Handle("/", g.whenReady(func(r *running) http.Handler { return g.guard.UntilSignOut(r.routes) }))

	outer := http.NewServeMux()
	outer.Handle("/", g.guard.Admit(mux))
	outer.Handle("/a2a/", g.whenReady(func(r *running) http.Handler { return r.a2a }))
	return outer
}

func (g *Gateway) whenReady(handler func(*running) http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-g.ready:
			handler(g.running).ServeHTTP(w, r)
		case <-time.After(startingGrace):
			api.Fail(w, http.StatusServiceUnavailable, notStarted)
		}
	}
}

// problems lists what keeps the gateway from serving all its venues.
func (g *Gateway) problems(ctx context.Context) []string {
	select {
	case <-g.ready:
	default:
		return []string{notStarted}
	}
	r := g.running
	if r.inputs.ctx.Err() != nil {
		return []string{"the gateway is shutting down"}
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	var problems []string
	if err := r.store.Healthy(ctx); err != nil {
		problems = append(problems, "the database is unavailable")
	}
	for _, status := range r.connections.Statuses() {
		if !status.Up {
			problems = append(problems, fmt.Sprintf("endpoint %s: %s", status.Endpoint, status.Problem))
		}
	}
	return problems
}
