// Package venues runs the gateway: it binds conversations to teams of agents, and keeps every step
// of their work on disk.
package venues

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/web/api"
)

// ErrInUse means that another gateway is serving the database.
var ErrInUse = store.ErrInUse

// Options are a configuration, and the adapters that it calls for.
type Options struct {
	Config *config.Config
	// Models has a model for each entry of Config.AI.Models, but for those with api: acp, which are CodingAgents.
	Models       map[string]agents.Model
	CodingAgents map[string]agents.CodingAgent
	// Chats has a connection for each endpoint that has a token.
	Chats map[config.EndpointName]adapters.Chat
	// Tracker is needed if a venue or an exposed agent has a repository.
	Tracker adapters.Tracker
	// Tools are the declared tools. Of two with one name, the first counts.
	Tools []agents.Toolbox
	// Files reads the local files that tools attach. Without it, those are dropped.
	Files agents.Files
	// Copies is needed if a workspace is a repository. Confined says that programs in a copy are known to reach nothing else.
	Copies   agents.Copies
	Confined bool
	// Remotes has a client for each entry of a2a.mailbox.remotes.
	Remotes map[agents.Name]agents.Remote
	// Expose makes the handler of the routes below /a2a/. It is needed if an agent is exposed.
	Expose func(agents.Host) http.Handler
	// SandboxOnly listens to no chat platform. What is said there waits for the next gateway that does.
	// Such a gateway is never a standby: beside another, Run fails with ErrInUse.
	SandboxOnly bool
	// Getenv, if set, is asked for the standard OTEL_ variables, which turn the export of traces on.
	Getenv func(name string) string
	// Logger defaults to slog's.
	Logger *slog.Logger
}

// Gateway serves one configuration's venues.
type Gateway struct {
	options Options
	guard   *api.Guard
	ready   chan struct{}
	// running is set before ready is closed.
	running *running
}

// New returns a gateway that has opened nothing yet.
func New(o Options) (*Gateway, error) {
	if o.Logger == nil {
		o.Logger = slog.Default()
	}
	if err := o.check(); err != nil {
		return nil, err
	}
	return &Gateway{options: o, guard: api.NewGuard(o.Config.HTTP.Token), ready: make(chan struct{})}, nil
}

// check names each adapter that the configuration calls for and that is missing.
func (o Options) check() error {
	var errs []error
	for name, entry := range o.Config.AI.Models {
		if coding := entry.API == config.ACP; coding && o.CodingAgents[name] == nil || !coding && o.Models[name] == nil {
			errs = append(errs, fmt.Errorf("no model is given for ai.models.%s", name))
		}
	}
	for _, e := range o.Config.Endpoints {
		if e.Platform != config.Sandbox && o.Chats[e.Bot()] == nil {
			errs = append(errs, fmt.Errorf("no chat is given for the endpoint %s", e.Bot()))
		}
	}
	for _, v := range o.Config.AI.Venues {
		if v.GitHub.Repo != "" && v.GitHub.Record != config.RecordOff && o.Tracker == nil {
			errs = append(errs, fmt.Errorf("no tracker is given for the repository of venue %s", v.ID))
		}
	}
	if o.Copies == nil && slices.ContainsFunc(o.Config.AI.Venues, func(v config.Venue) bool { return o.Config.WorkspaceOf(v.ID, false).Repo != "" }) {
		errs = append(errs, errors.New("no working copies are given for workspace.repo"))
	}
	errs = append(errs, o.checkWorkers())
	if len(o.Config.A2A.Mailbox.Expose) > 0 {
		if o.Expose == nil {
			errs = append(errs, errors.New("no handler is given for a2a.mailbox.expose"))
		}
		if g := o.Config.GitHub; g.Repo != "" && g.Record != config.RecordOff && o.Tracker == nil {
			errs = append(errs, errors.New("no tracker is given for the repository of the exposed agents"))
		}
	}
	for _, remote := range o.Config.A2A.Mailbox.Remotes {
		if o.Remotes[remote.Agent] == nil {
			errs = append(errs, fmt.Errorf("no client is given for the remote %s", remote.Agent))
		}
	}
	return errors.Join(errs...)
}

// Ready is closed once the gateway has the database, has recovered its open engagements, and takes
// messages. Its bots may still be connecting.
func (g *Gateway) Ready() <-chan struct{} { return g.ready }

// Flush waits until all that can be written to GitHub has been, or ctx ends. Call it after Ready.
func (g *Gateway) Flush(ctx context.Context) error {
	if g.running.recorder == nil {
		return nil
	}
	return g.running.recorder.Flush(ctx)
}

// Run serves the routes on listener, and the venues, until ctx ends. It then drains: calls in flight
// and posts that are due get some seconds to finish, and the rest continues at the next start.
// Call it once.
func (g *Gateway) Run(ctx context.Context, listener net.Listener) error {
	token, log := g.options.Config.HTTP.Token, g.options.Logger
	if tcp, ok := listener.Addr().(*net.TCPAddr); ok && !tcp.IP.IsLoopback() && token == "" {
		return errors.Join(fmt.Errorf("%s is not a loopback address, so http.token is required", tcp), listener.Close())
	}
	server := &http.Server{
		Handler:           g.routes(),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       2 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	defer server.Close()

	r, err := start(ctx, g.options, g.guard)
	if err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return err
	}
	g.running = r
	close(g.ready)
	log.Info("serving", "address", "http://"+listener.Addr().String(), "venues", len(g.options.Config.AI.Venues))

	select {
	case <-ctx.Done():
		log.Info("draining")
	case err = <-served:
	case <-r.store.Lost():
		err = errors.New("another gateway has taken over the database")
	}
	return errors.Join(err, r.drain(server))
}
