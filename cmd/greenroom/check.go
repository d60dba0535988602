package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/greenroom/greenroom/adapters/script"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/config/cron"
	"github.com/greenroom/greenroom/venues"
)

func newCheck(global *globals) *cobra.Command {
	var options config.Options
	var asJSON bool
	command := &cobra.Command{
		Use:   "check",
		Short: "Validate the venues file and its agents, offline",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			cfg, err := global.load(options)
			if err != nil {
				return err
			}
			_, scriptsErr := buildModels(cfg)
			if scriptsErr == nil {
				scriptsErr = checkScriptsAgents(cfg)
			}
			_, keyErr := buildTracker(cfg, global.logger())
			if err := errors.Join(scriptsErr, keyErr, buildCodingAgents(&venues.Options{Config: cfg})); err != nil {
				return err
			}
			out := command.OutOrStdout()
			if asJSON {
				encoder := json.NewEncoder(out)
				encoder.SetIndent("", "  ")
				encoder.SetEscapeHTML(false)
				return encoder.Encode(cfg)
			}
			fmt.Fprintf(out, "%s is valid.\n", global.file)
			describeTeams(out, cfg)
			return nil
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the effective configuration, with secrets masked")
	addModelFlag(command, &options)
	return command
}

// checkScriptsAgents is only check's, since serve can run such a script: the guard refuses its mail.
func checkScriptsAgents(cfg *config.Config) (err error) {
	for _, name := range slices.Sorted(maps.Keys(cfg.AI.Models)) {
		if cfg.AI.Models[name].API == config.Script && err == nil {
			_, err = script.New(script.Options{Dirs: foldersServedBy(cfg, name), Team: slices.Sorted(maps.Keys(cfg.Agents))})
		}
	}
	return err
}

func describeTeams(out io.Writer, cfg *config.Config) {
	for _, v := range cfg.AI.Venues {
		name := string(v.ID)
		if v.Label != "" {
			name += " (" + v.Label + ")"
		}
		fmt.Fprintf(out, "\n%s, on %s\n", name, v.Conversation.Platform)
		for _, m := range v.Members {
			fmt.Fprintf(out, "  %s speaks through %s, %s\n", m.Agent, m.BotEndpoint, describeModel(cfg, cfg.Agents[m.Agent]))
		}
		for _, s := range v.Schedules {
			times, _ := cron.Parse(s.Cron, v.TimeZone) // Load has checked it.
			fmt.Fprintf(out, "  the schedule %s asks %s next on %s\n", s.ID, s.Agent, cron.Format(times.Next(time.Now()), v.TimeZone))
		}
	}
	if exposed := cfg.A2A.Mailbox.Expose; len(exposed) > 0 {
		fmt.Fprintln(out, "\nExposed over A2A")
		for _, e := range exposed {
			fmt.Fprintf(out, "  %s answers %s at /a2a/%[1]s, %[3]s\n", e.Agent, e.Caller, describeModel(cfg, cfg.Agents[e.Agent]))
		}
	}
}

func describeModel(cfg *config.Config, agent *agents.Agent) string {
	switch m := cfg.AI.Models[agent.Model]; {
	case agent.Remote:
		return "as a remote agent"
	case m.API == config.ACP && m.Metered:
		return "as the coding agent " + agent.Model + ", on the model " + cfg.AI.Models[m.Via].Model
	case m.API == config.ACP:
		return "as the coding agent " + agent.Model + ", not metered, for admins only"
	case m.API == config.Script:
		return "with a script instead of a model"
	default:
		return "on the model " + m.Model
	}
}
