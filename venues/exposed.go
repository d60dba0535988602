package venues

import (
	"net/http"

	"github.com/greenroom/greenroom/venues/internal/a2a"
)

// exposed serves the agents of a2a.mailbox.expose, which have tokens of their own.
func (r *running) exposed() http.Handler {
	if r.Expose == nil {
		return http.NotFoundHandler()
	}
	return r.Expose(&a2a.Host{Router: r.router, Store: r.store, Closing: r.recording.ctx.Done(), Logger: r.Logger})
}
