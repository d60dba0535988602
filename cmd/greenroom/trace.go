package main

import (
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues"
)

func newTrace(global *globals) *cobra.Command {
	var engagements, list, asJSON, asMermaid, asGitHub, asCase bool
	var listing venues.ListOptions
	command := &cobra.Command{
		Use:   "trace {ID | --engagements [--list]}",
		Short: "Show what the agents did",
		Example: `  greenroom trace --engagements --list   the latest engagements
  greenroom trace --engagements          the latest one's collaboration graph
  greenroom trace k3f9                   hops, board, guard blocks and budget; a unique prefix is enough`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case len(args) == 1 && (list || args[0] == ""):
				return usageError("give an ID, or --engagements --list")
			case len(args) == 0 && !engagements && !list:
				return usageError("give an ID, or --engagements for the latest")
			case !list && listing.Venue+listing.Since != "":
				return usageError("--venue and --since need --list")
			case listing.Limit < 1:
				return usageError("--limit must be at least 1")
			}
			archive, err := openArchive(command, global)
			if err != nil {
				return err
			}
			defer archive.Close()
			if list {
				listing.JSON = asJSON
				return asUsageError(archive.List(command.Context(), command.OutOrStdout(), listing))
			}

			prefix, view := "", venues.ViewGraph
			if len(args) == 1 {
				prefix, view = args[0], venues.ViewDetails
			}
			switch {
			case asJSON:
				view = venues.ViewJSON
			case asMermaid:
				view = venues.ViewMermaid
			case asCase:
				view = venues.ViewCase
			case asGitHub:
				view = venues.ViewGitHub
			}
			return archive.Show(command.Context(), command.OutOrStdout(), prefix, view)
		},
	}
	flags := command.Flags()
	flags.BoolVar(&engagements, "engagements", false, "show the latest engagement's graph")
	flags.BoolVar(&list, "list", false, "list the latest engagements")
	flags.IntVar(&listing.Limit, "limit", 20, "list at most `N`")
	flags.StringVar(&listing.Venue, "venue", "", "list only those of the venue `ID`")
	flags.StringVar(&listing.Since, "since", "", "list only those since `WHEN`: 2026-03-14, 2026-03, 7d or 12h")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	flags.BoolVar(&asMermaid, "mermaid", false, "print a Mermaid diagram")
	flags.BoolVar(&asGitHub, "github", false, "print the issue that records it, or that would")
	flags.BoolVar(&asCase, "case", false, "print it as a case for greenroom eval")
	command.MarkFlagsMutuallyExclusive("list", "mermaid", "github", "case")
	command.MarkFlagsMutuallyExclusive("json", "mermaid", "github", "case")
	return command
}

// openArchive needs only the file's database to be right, so it works without the gateway's secrets.
func openArchive(command *cobra.Command, global *globals) (*venues.Archive, error) {
	database, err := config.Database(global.file)
	if err != nil {
		return nil, err
	}
	archive, err := venues.OpenArchive(command.Context(), database)
	if err != nil {
		return nil, err
	}
	archive.Color, archive.Width = wantsColor(), terminalWidth()
	return archive, nil
}

// terminalWidth is zero if standard output is not a terminal.
func terminalWidth() int {
	width, _, _ := term.GetSize(int(os.Stdout.Fd()))
	return max(width, 0)
}

func wantsColor() bool {
	return term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
