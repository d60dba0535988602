package venues

import "github.com/greenroom/greenroom/venues/internal/web/console"

// mountConsole adds the pages to the routes. Their streams outlast the calls that draining waits for.
func (r *running) mountConsole() {
	(&console.Console{
		Router: r.router, Store: r.store, Endpoints: r.connections.Statuses, Token: r.Config.HTTP.Token,
		Closing: r.recording.ctx.Done(), Logger: r.Logger,
	}).Register(r.routes)
}
