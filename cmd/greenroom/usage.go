package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/greenroom/greenroom/venues"
)

func newUsage(global *globals) *cobra.Command {
	var o venues.UsageOptions
	command := &cobra.Command{
		Use:   "usage",
		Short: "Show what was used, and what it cost",
		Long:  "Show what was used, and what it cost. Days are UTC, and the first and the last are included.",
		Example: `  greenroom usage                         this month, by person
  greenroom usage --since 7d --by model
  greenroom usage --since 2026-03 --until 2026-03 --csv`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			archive, err := openArchive(command, global)
			if err != nil {
				return err
			}
			defer archive.Close()
			return asUsageError(archive.Usage(command.Context(), command.OutOrStdout(), o))
		},
	}
	flags := command.Flags()
	flags.StringVar(&o.Since, "since", "", "start at `WHEN`: 2026-03-14, 2026-03 or 7d (default the first of the month)")
	flags.StringVar(&o.Until, "until", "", "end with `WHEN` (default today)")
	flags.StringVar(&o.By, "by", "person", "a row for each person, venue, agent, model or day")
	flags.StringVar(&o.Venue, "venue", "", "count only the venue `ID`")
	flags.BoolVar(&o.JSON, "json", false, "print JSON")
	flags.BoolVar(&o.CSV, "csv", false, "print CSV")
	command.MarkFlagsMutuallyExclusive("json", "csv")
	complete(command, "by", oneOf("person", "venue", "agent", "model", "day"))
	return command
}

func asUsageError(err error) error {
	if wrong, ok := errors.AsType[venues.QueryError](err); ok {
		return usageError("--" + wrong)
	}
	return err
}
