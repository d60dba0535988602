package venues

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/connection"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/github/recorder"
	"github.com/greenroom/greenroom/venues/internal/metrics"
	"github.com/greenroom/greenroom/venues/internal/router"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/turn"
	"github.com/greenroom/greenroom/venues/internal/watch"
	"github.com/greenroom/greenroom/venues/internal/web/api"
)

// How long draining waits for each stage. With the last write to GitHub, they stay under the
// ten seconds that Docker allows before it kills.
const (
	callsGrace    = 5 * time.Second
	deliveryGrace = 2 * time.Second
	requestsGrace = time.Second
)

// running is a gateway's parts, assembled around its database.
type running struct {
	Options
	store       *store.Store
	outbox      *delivery.Outbox
	router      *router.Router
	runner      *turn.Runner
	connections *connection.Supervisor
	// recorder is nil if there is no tracker.
	recorder *recorder.Recorder
	routes   *http.ServeMux
	a2a      http.Handler

	// intake brings work in, and stops first. recording outlasts the work that it records.
	intake, recording *service
}

func start(ctx context.Context, o Options) (*running, error) {
	if err := errors.Join(o.CheckToolCounts()...); err != nil {
		return nil, err
	}
	opening := []store.Option{store.WithLogger(o.Logger)}
	if o.SandboxOnly {
		opening = append(opening, store.WithoutStandby())
	}
	db, err := store.Open(ctx, o.Config.Database, opening...)
	if err != nil {
		return nil, err
	}
	r := assemble(o, db)
	if err := errors.Join(r.outbox.Resume(ctx), r.router.Recover(ctx)); err != nil {
		r.router.Drain(ended())
		r.outbox.Drain(ended())
		return nil, errors.Join(err, db.Close())
	}
	if r.recorder != nil {
		r.recording.start(r.recorder.Run)
	}
	r.intake.start(r.connections.Run)
	r.intake.start(r.sweep)
	r.startBus()
	return r, nil
}

func assemble(o Options, db *store.Store) *running {
	r := &running{Options: o, store: db, routes: http.NewServeMux(), intake: newService(), recording: newService()}
	if o.Tracker != nil {
		r.recorder = recorder.New(recorder.Options{
			Store: db, Tracker: o.Tracker, AllowPublic: o.Config.GitHub.AllowPublic, WriteInterval: o.Config.GitHub.WriteInterval,
			Addresses: addressesOf(o.Config.GitHub), Logger: o.Logger,
		})
	}
	posted := new(watch.Hub[string])
	r.outbox = delivery.New(delivery.Options{Store: db, Endpoints: o.Config.Endpoints, Chats: o.Chats, Posted: posted, Logger: o.Logger})
	r.runner = newRunner(o, db, nil)
	counts := metrics.New()
	r.router = router.New(o.Config, r.runner, router.Options{
		Store: db, Outbox: r.outbox, Chats: o.Chats, WakeRecorder: r.wakeRecorder,
		Posted: posted, Stepped: new(watch.Hub[string]), Metrics: counts, Logger: o.Logger,
	})
	connections := connection.Options{Endpoints: o.Config.Endpoints, Chats: o.Chats, Router: r.router, Store: db, Logger: o.Logger}
	if o.SandboxOnly {
		connections.Chats = nil
	}
	r.connections = connection.New(connections)
	(&api.API{Router: r.router, Store: db, Retry: r.retryOutbox, Closing: r.recording.ctx.Done(), Logger: o.Logger}).Register(r.routes)
	counts.Watch(metrics.Gauges{OpenEngagements: r.router.OpenCount, EndpointsUp: r.endpointsUp, Backlog: db.Backlog})
	r.routes.Handle("GET /metrics", counts.Handler())
	r.mountConsole()
	r.a2a = r.exposed()
	return r
}

func (r *running) endpointsUp() map[string]bool {
	up := map[string]bool{}
	for _, status := range r.connections.Statuses() {
		up[string(status.Endpoint)] = status.Up
	}
	return up
}

// newRunner keeps the queues of an earlier runner, if there is one, since calls in flight hold places in them.
func newRunner(o Options, db *store.Store, earlier *turn.Runner) *turn.Runner {
	if earlier == nil {
		earlier = &turn.Runner{Workspace: make(turn.Queue, 1)}
	}
	runner := &turn.Runner{
		Models: map[string]turn.Model{}, Remotes: o.Remotes, Toolboxes: append([]agents.Toolbox{busTools(o)}, o.Tools...), Files: o.Files, Blobs: db,
		Redact: o.Config.Redactor(), Workspace: earlier.Workspace, Logger: o.Logger,
	}
	for name, entry := range o.Config.AI.Models {
		model := turn.Model{
			Model: o.Models[name], Label: name, ID: entry.Model, Queue: earlier.Models[name].Queue, Fallback: entry.Fallback,
			ContextTokens: entry.ContextTokens, MaxTools: entry.MaxTools, MaxOutputTokens: entry.MaxOutputTokens, Price: (*event.Price)(entry.Price),
		}
		if cap(model.Queue) != entry.Concurrency {
			model.Queue = make(turn.Queue, entry.Concurrency)
		}
		if entry.API == config.Script {
			model.Label = string(config.Script)
		}
		runner.Models[name] = model
	}
	return runner
}

func (r *running) wakeRecorder() {
	if r.recorder != nil {
		r.recorder.Wake()
	}
}

func (r *running) retryOutbox(ctx context.Context) (int64, error) {
	retried, err := retryParcels(ctx, r.store)
	if err != nil {
		return 0, err
	}
	r.wakeRecorder()
	return retried, r.outbox.Resume(ctx)
}

func retryParcels(ctx context.Context, db *store.Store) (retried int64, err error) {
	err = db.Write(ctx, func(tx *store.Tx) (err error) {
		retried, err = tx.RetryItems()
		return err
	})
	return retried, err
}

// drain stops the parts in the order that work flows through them.
func (r *running) drain(server *http.Server) error {
	// A write that waits for a database that has vanished ends only when the store is closed.
	defer time.AfterFunc(callsGrace+deliveryGrace+requestsGrace, func() { _ = r.store.Close() }).Stop()
	r.intake.cancel()
	within(callsGrace, r.router.Drain)
	r.intake.running.Wait()
	r.recording.cancel()
	within(deliveryGrace, r.outbox.Drain)
	within(requestsGrace, func(ctx context.Context) { _ = server.Shutdown(ctx) }) // Run closes what is left.
	r.recording.running.Wait()
	return r.store.Close()
}

func within(d time.Duration, wait func(context.Context)) {
	ctx, cancel := context.WithTimeout(context.Background(), d)
	defer cancel()
	wait(ctx)
}

func ended() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// service is goroutines that stop together.
type service struct {
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func newService() *service {
	s := new(service)
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

func (s *service) start(run func(context.Context)) {
	s.running.Go(func() { run(s.ctx) })
}
