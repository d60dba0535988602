package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues"
)

const maxWorkerJobs = 1024

func newWorker(global *globals) *cobra.Command {
	var jobs int
	command := &cobra.Command{
		Use:   "worker",
		Short: "Run the working copies of a gateway that has workers: true",
		Long: `Run the file tools, commands and coding agents of a gateway that has workers: true.

It needs the venues file and the database, but no chat token, model key or access to the repository.
SIGHUP reloads the file; SIGTERM drains.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if jobs < 1 || jobs > maxWorkerJobs {
				return usageError(fmt.Sprintf("--jobs must be from 1 to %d", maxWorkerJobs))
			}
			hangups := make(chan os.Signal, 1)
			signal.Notify(hangups, syscall.SIGHUP)
			cfg, err := global.loadWith(global.file, config.LoadWorker)
			if err != nil {
				return err
			}
			if _, err := confine.Detect(); !confine.Contains() { // The gateway counts on it when it lets a command run with no approval.
				return fmt.Errorf("a worker needs Linux, with bubblewrap or Landlock: %w", cmp.Or(err, errors.New("this system cannot limit a program")))
			}
			log := global.logger()
			logConfinement(cfg, log)
			if err := hideFromTools(); err != nil {
				log.Warn("programs that are not confined can read the worker's environment", "error", err)
			}
			options, err := buildWorker(cfg, log)
			if err != nil {
				return err
			}
			if err := newCopies(cfg, nil).RemoveAbandonedReplicas(); err != nil {
				log.Warn("an earlier worker's folders could not be removed", "error", err)
			}
			reloads := make(chan venues.WorkerOptions)
			go reloadWorker(command.Context(), global, cfg.Database, hangups, reloads)
			options.Jobs, options.Reloads = jobs, reloads
			return venues.RunWorker(command.Context(), options)
		},
	}
	command.Flags().IntVar(&jobs, "jobs", runtime.GOMAXPROCS(0), "run `N` commands at once, and as many coding agents")
	return command
}

func buildWorker(cfg *config.Config, log *slog.Logger) (venues.WorkerOptions, error) {
	built := venues.Options{Config: cfg, Logger: log}
	if err := buildCodingAgents(&built); err != nil {
		return venues.WorkerOptions{}, err
	}
	warnOfMissingPrograms(cfg, log)
	files, copies := fileTools(cfg), newCopies(cfg, nil)
	return venues.WorkerOptions{
		Config: cfg, Tools: []agents.Toolbox{files, copies, buildCommands(cfg)}, Files: files,
		CodingAgents: built.CodingAgents, NewReplica: copies.NewReplica, Logger: log,
	}, nil
}

// warnOfMissingPrograms starts none of them. The worker runs all the same, since its other jobs can be done.
func warnOfMissingPrograms(cfg *config.Config, log *slog.Logger) {
	find := func(setting string, argv []string) {
		if len(argv) == 0 {
			return
		}
		if _, err := exec.LookPath(argv[0]); err != nil {
			log.Warn("a program is missing, so the jobs that need it will fail", "setting", setting, "error", err, "fix", "install it on this machine")
		}
	}
	for name, c := range cfg.AI.Tools.Commands {
		find("ai.tools.commands."+name, slices.Concat(c.Wrapper, c.Argv))
	}
	for name, m := range cfg.AI.Models {
		find("ai.models."+name, slices.Concat(m.Wrapper, m.Argv))
	}
	for _, use := range workspacesInUse(cfg) {
		find("workspace.setup", use.Setup)
	}
}

// reloadWorker sends the file's options at each signal, until ctx ends.
func reloadWorker(ctx context.Context, global *globals, database string, signals <-chan os.Signal, to chan<- venues.WorkerOptions) {
	log := global.logger()
	for {
		select {
		case <-signals:
		case <-ctx.Done():
			return
		}
		var options venues.WorkerOptions
		cfg, err := global.loadWith(global.file, config.LoadWorker)
		if err == nil && cfg.Database != database {
			err = errors.New("a change to database takes a restart")
		}
		if err == nil {
			options, err = buildWorker(cfg, log)
		}
		if err != nil {
			log.Error("reload refused; the old settings stay", "error", err)
			continue
		}
		select {
		case to <- options:
		case <-ctx.Done():
		}
	}
}
