package main

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues"
)

func newEval(global *globals) *cobra.Command {
	options := config.Options{Offline: true}
	var e venues.Evaluation
	var against, only string
	command := &cobra.Command{
		Use:   "eval FILE",
		Short: "Play cases through the team, and check what it does",
		Long: `Play cases through the team, and check what it does.

Each run has a throwaway database and workspace. Nothing is posted or pushed, and no tool
that reaches outside is run. The models are called, and that costs money.
It fails unless every run passes.`,
		Example: `  greenroom eval eval.yaml --model anthropic:NAME
  greenroom eval eval.yaml --against ../before/venues.yaml --runs 5`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			switch {
			case e.Runs < 1 || e.Runs > 1000:
				return usageError("--runs must be from 1 to 1000")
			case !(e.MaxUSD > 0 && e.MaxUSD <= 1e6) || e.MaxTokens < 1:
				return usageError("--max-usd must be above 0 and at most 1000000, and --max-tokens above 0")
			}
			if global.logLevel == "" {
				global.level.Set(slog.LevelWarn)
			}
			e.Logger, e.Progress, e.Color, e.Width = global.logger(), command.ErrOrStderr(), wantsColor(), terminalWidth()
			for _, file := range slices.DeleteFunc([]string{global.file, against}, func(file string) bool { return file == "" }) {
				side, err := loadSide(global, file, options)
				if err != nil {
					return err
				}
				e.Sides = append(e.Sides, side)
			}
			if e.Suite, err = config.LoadSuite(args[0], e.Sides[0].Config); err != nil {
				return err
			}
			e.Suite.Cases = slices.DeleteFunc(e.Suite.Cases, func(c config.Case) bool { return !strings.Contains(strings.ToLower(c.Name), strings.ToLower(only)) })
			if len(e.Suite.Cases) == 0 {
				return usageError(fmt.Sprintf("no case has %q in its name", only))
			}
			if err := hideFromTools(); err != nil {
				e.Logger.Warn("the gateway's environment could not be hidden", "error", err)
			}
			return e.Run(command.Context(), command.OutOrStdout())
		},
	}
	flags := command.Flags()
	flags.StringVar(&against, "against", "", "also play them with the venues `FILE`, and compare")
	flags.StringVar(&only, "case", "", "play only the cases whose name has `TEXT`")
	flags.IntVar(&e.Runs, "runs", 1, "play each case `N` times")
	flags.Float64Var(&e.MaxUSD, "max-usd", 5, "stop at `N` US dollars in all")
	flags.Int64Var(&e.MaxTokens, "max-tokens", 2_000_000, "stop at `N` tokens in all")
	flags.BoolVar(&e.JSON, "json", false, "print JSON")
	addModelFlag(command, &options)
	return command
}

func loadSide(global *globals, file string, options config.Options) (side venues.EvalSide, err error) {
	cfg, err := global.loadFile(file, options)
	if err != nil {
		return side, err
	}
	side = venues.EvalSide{File: file, Config: cfg}
	if side.Models, err = buildModels(cfg); err != nil {
		return side, err
	}
	// They are built from the real configuration, so that its files are hidden from commands. No MCP server is started.
	declared := venues.Options{Config: new(*cfg), Logger: global.logger()}
	declared.Config.AI.Tools.MCP = nil
	buildTools(&declared, nil)
	side.Tools = func(throwaway *config.Config) (safe []agents.Tool, withheld []agents.ToolSpec, files agents.Files) {
		hasWorkspace := len(throwaway.WorkspaceRoots()) > 0
		if hasWorkspace {
			workspace := fileTools(throwaway)
			safe, files = slices.Clone(workspace.Tools()), workspace
		}
		for _, box := range declared.Tools {
			for _, tool := range box.Tools() {
				if c, isCommand := cfg.AI.Tools.Commands[tool.Spec().Name]; isCommand && hasWorkspace && c.Confine && !c.Network && len(c.Write) == 0 {
					safe = append(safe, tool)
				} else {
					withheld = append(withheld, tool.Spec())
				}
			}
		}
		return safe, withheld, files
	}
	return side, nil
}
