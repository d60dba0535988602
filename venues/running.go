package venues

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/a2a"
	"github.com/greenroom/greenroom/venues/internal/chat/bots"
	"github.com/greenroom/greenroom/venues/internal/chat/connection"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/chat/live"
	"github.com/greenroom/greenroom/venues/internal/chat/typing"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engine"
	"github.com/greenroom/greenroom/venues/internal/forget"
	"github.com/greenroom/greenroom/venues/internal/github/recorder"
	"github.com/greenroom/greenroom/venues/internal/intake"
	"github.com/greenroom/greenroom/venues/internal/jobs"
	"github.com/greenroom/greenroom/venues/internal/metrics"
	"github.com/greenroom/greenroom/venues/internal/otlp"
	"github.com/greenroom/greenroom/venues/internal/schedule"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/turn"
	"github.com/greenroom/greenroom/venues/internal/watch"
	"github.com/greenroom/greenroom/venues/internal/web/api"
	"github.com/greenroom/greenroom/venues/internal/web/console"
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
	bots        *bots.Set
	outbox      *delivery.Outbox
	engine      *engine.Engine
	intake      *intake.Intake
	typing      *typing.Indicators
	live        *live.Posts
	posted      watch.Hub[string]
	runner      *turn.Runner
	scheduler   schedule.Scheduler
	connections *connection.Supervisor
	forgetter   *forget.Forgetter
	// workers is nil unless the file has them.
	workers *jobs.Queue
	// recorder is nil if there is no tracker.
	recorder *recorder.Recorder
	// exporter is nil unless traces are exported.
	exporter *otlp.Exporter
	routes   *http.ServeMux
	a2a      http.Handler

	// inputs bring work in, and stop first. recording stops after the work that it records.
	inputs, recording *service
}

func start(ctx context.Context, o Options, guard *api.Guard) (*running, error) {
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
	var workers *jobs.Queue
	if o.Config.Workers {
		if workers, err = jobs.Open(ctx, o.Config.Database, db, o.Logger); err != nil {
			return nil, errors.Join(err, db.Close())
		}
	}
	r := assemble(o, db, workers, guard)
	if err := errors.Join(guard.Load(ctx, db), r.outbox.Resume(ctx), r.engine.Recover(ctx)); err != nil {
		r.engine.Drain(ended())
		r.live.Close()
		r.typing.Close()
		r.outbox.Drain(ended())
		return nil, errors.Join(err, r.close())
	}
	if r.recorder != nil {
		r.recording.start(r.recorder.Run)
	}
	r.inputs.start(r.connections.Run)
	r.inputs.start(r.sweep)
	r.inputs.start(r.scheduler.Run)
	r.inputs.start(func(ctx context.Context) { r.engine.History.Index.Run(ctx, r.Logger) })
	r.inputs.start(func(ctx context.Context) { r.forgetter.Run(ctx, r.Logger) })
	r.startInbox()
	r.watchWorkers()
	r.startExporter()
	return r, nil
}

func assemble(o Options, db *store.Store, workers *jobs.Queue, guard *api.Guard) *running {
	r := &running{Options: o, store: db, workers: workers, bots: bots.New(o.Config.Endpoints, o.Chats), routes: http.NewServeMux(), inputs: newService(), recording: newService()}
	if o.Tracker != nil {
		r.recorder = recorder.New(recorder.Options{
			Store: db, Tracker: o.Tracker, AllowPublic: o.Config.GitHub.AllowPublic, WriteInterval: o.Config.GitHub.WriteInterval,
			Addresses: addressesOf(o.Config.GitHub), Logger: o.Logger,
		})
	}
	r.outbox = delivery.New(delivery.Options{
		Store: db, Bots: r.bots, Posted: &r.posted, Logger: o.Logger,
		TellAdmins: func(venue, topic, text string) { r.engine.TellAdmins(venue, topic, text) },
	})
	r.runner = r.newRunner(o)
	r.exporter = newExporter(o)
	counts := metrics.New()
	r.typing, r.live = typing.New(r.bots), live.New(o.Logger)
	r.engine = engine.New(o.Config, r.runner, engine.Options{
		Store: db, Outbox: r.outbox, Bots: r.bots, Workers: workers, WakeRecorder: r.wakeRecorder, Observe: r.observe, OnDelta: r.live.OnDelta, Metrics: counts, Logger: o.Logger,
	})
	r.live.Engine = r.engine
	r.intake = intake.New(r.engine, &r.posted)
	r.forgetter = &forget.Forgetter{Store: db, Index: r.engine.History.Index, Engine: r.engine, Settings: r.engine.Workspaces}
	r.scheduler = schedule.Scheduler{Engine: r.engine, Intake: r.intake, SandboxOnly: o.SandboxOnly}
	connections := connection.Options{Bots: r.bots, Engine: r.engine, Intake: r.intake, Store: db, Logger: o.Logger}
	if o.SandboxOnly {
		connections.Bots = nil
	}
	r.connections = connection.New(connections)
	(&api.API{
		Engine: r.engine, Intake: r.intake, Posted: &r.posted, Live: r.live, Store: db, Forgetter: r.forgetter, Retry: r.retryOutbox, Closing: r.recording.ctx.Done(), Logger: o.Logger,
	}).Register(r.routes)
	gauges := metrics.Gauges{OpenEngagements: r.engine.OpenCount, EndpointsUp: r.endpointsUp, Backlog: db.Backlog}
	if workers != nil {
		gauges.Workers = workers.Workers
	}
	counts.Watch(gauges)
	r.routes.Handle("GET /metrics", counts.Handler())
	(&console.Console{
		Engine: r.engine, Intake: r.intake, Posted: &r.posted, Live: r.live, Store: db, Endpoints: r.connections.Statuses, Guard: guard,
		Closing: r.recording.ctx.Done(), Logger: o.Logger,
	}).Register(r.routes)
	if r.a2a = http.NotFoundHandler(); o.Expose != nil {
		host := &a2a.Host{Engine: r.engine, Intake: r.intake, Store: db, Closing: r.recording.ctx.Done(), Logger: o.Logger}
		r.a2a = api.NewGuesses().Slow(host.KnowsToken, o.Expose(host))
	}
	return r
}

func (r *running) endpointsUp() map[string]bool {
	up := map[string]bool{}
	for _, status := range r.connections.Statuses() {
		up[string(status.Endpoint)] = status.Up
	}
	return up
}

func (r *running) newRunner(o Options) *turn.Runner {
	runner := &turn.Runner{
		Remotes: o.Remotes, CodingAgents: o.CodingAgents, Toolboxes: append([]agents.Toolbox{gitHubTools(o, r), r.scheduler.Tools(o.Config)}, o.Tools...),
		Files: o.Files, Copies: o.Copies, Confined: o.Confined, Workers: r.workers, Blobs: r.store, Logger: o.Logger,
	}
	if copies, ok := o.Copies.(agents.StorableCopies); ok && r.workers != nil {
		copies.StoreIn(r.workers)
	}
	runner.Configure(o.Config, o.Models, r.runner)
	return runner
}

func (r *running) observe(s *engagement.State, open bool) {
	r.typing.Observe(s, open)
	r.live.Observe(s, open)
	r.exporter.Observe(s)
}

func (r *running) wakeRecorder() {
	if r.recorder != nil {
		r.recorder.Wake()
	}
}

func (r *running) retryOutbox(ctx context.Context) (int64, error) {
	retried, err := retryItems(ctx, r.store)
	if err != nil {
		return 0, err
	}
	r.wakeRecorder()
	return retried, r.outbox.Resume(ctx)
}

func retryItems(ctx context.Context, db *store.Store) (retried int64, err error) {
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
	r.inputs.cancel()
	r.live.Close()
	within(callsGrace, r.engine.Drain)
	r.inputs.running.Wait()
	r.typing.Close()
	r.recording.cancel()
	within(deliveryGrace, r.outbox.Drain)
	within(requestsGrace, func(ctx context.Context) { _ = server.Shutdown(ctx) }) // Run closes what is left.
	r.recording.running.Wait()
	return r.close()
}

func (r *running) close() error {
	if r.workers != nil {
		r.workers.Close()
	}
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
