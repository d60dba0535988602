package main

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"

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

It needs the venues file and the database, but no chat token, model key or access to the repository. SIGTERM drains.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if jobs < 1 || jobs > maxWorkerJobs {
				return usageError(fmt.Sprintf("--jobs must be from 1 to %d", maxWorkerJobs))
			}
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
			built := venues.Options{Config: cfg, Logger: log}
			if err := buildCodingAgents(&built); err != nil {
				return err
			}
			files, copies := fileTools(cfg), newCopies(cfg, nil)
			if err := copies.RemoveAbandonedReplicas(); err != nil {
				log.Warn("an earlier worker's folders could not be removed", "error", err)
			}
			return venues.RunWorker(command.Context(), venues.WorkerOptions{
				Config: cfg, Jobs: jobs, Tools: []agents.Toolbox{files, copies, buildCommands(cfg)}, Files: files,
				CodingAgents: built.CodingAgents, NewReplica: copies.NewReplica, Logger: log,
			})
		},
	}
	command.Flags().IntVar(&jobs, "jobs", runtime.GOMAXPROCS(0), "run `N` commands at once, and as many coding agents")
	return command
}
