package venues

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/jobs"
	"github.com/greenroom/greenroom/venues/internal/worker"
)

// WorkerOptions are a worker's configuration, from config.LoadWorker, and the adapters that it calls for.
type WorkerOptions struct {
	Config *config.Config
	// Jobs is how many commands it runs at once, and likewise how many coding agents.
	Jobs int
	// Tools are the file tools, run, and the declared commands.
	Tools        []agents.Toolbox
	Files        agents.Files
	CodingAgents map[string]agents.CodingAgent
	NewReplica   func(agents.Owner) (agents.Replica, error)
	Logger       *slog.Logger
	// Reloads, if set, brings the options for later jobs. Their database, Jobs and Logger are not used.
	Reloads <-chan WorkerOptions
}

func (o WorkerOptions) settings() worker.Settings {
	return worker.Settings{Config: o.Config, Tools: o.Tools, CodingAgents: o.CodingAgents, Files: o.Files, NewReplica: o.NewReplica, Mask: o.Config.Masker()}
}

// RunWorker does the gateway's jobs until ctx ends. Those in flight then get some seconds to finish.
func RunWorker(ctx context.Context, o WorkerOptions) error {
	w := &worker.Worker{Logger: o.Logger}
	w.Configure(o.settings())
	stopped := make(chan error, 1)
	go func() { stopped <- jobs.Serve(ctx, o.Config.Database, o.Jobs, w, o.Logger) }()
	for {
		select {
		case err := <-stopped:
			return err
		case reloaded := <-o.Reloads:
			w.Configure(reloaded.settings())
			o.Logger.Info("reloaded")
		}
	}
}

// DiagnoseWorkers says which workers are running. It only reads.
func DiagnoseWorkers(ctx context.Context, database string) adapters.Finding {
	return jobs.Diagnose(ctx, database)
}

// DiagnoseWorkersRole says whether a worker could use the database at a URL, and warns if it could read the chat there. It changes nothing.
func DiagnoseWorkersRole(ctx context.Context, database string) adapters.Finding {
	return jobs.DiagnoseRole(ctx, database)
}

func (o Options) checkWorkers() (err error) {
	if !o.Config.Workers {
		return nil
	}
	if _, ok := o.Copies.(agents.StorableCopies); !ok && o.Copies != nil {
		err = errors.New("the working copies that are given cannot be stored for workers")
	}
	for name, agent := range o.CodingAgents {
		if _, ok := agent.(agents.RelayedAgent); !ok {
			err = errors.Join(err, fmt.Errorf("the coding agent that is given for ai.models.%s cannot run on workers", name))
		}
	}
	return err
}

func (r *running) watchWorkers() {
	if r.workers == nil {
		return
	}
	if r.workers.Workers() == 0 {
		r.Logger.Warn("no worker is running; work in a repository waits for greenroom worker")
	}
	r.recording.start(func(ctx context.Context) {
		r.workers.Watch(ctx, func() {
			r.live.Refresh()
			r.engine.Stepped.Notify("") // The console's list says whether there is one.
			for venue := range r.engine.Roster().ByID {
				r.engine.Stepped.Notify(venue) // An engagement's page says which of its jobs wait.
			}
		})
	})
}
