package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/greenroom/greenroom/config"
)

// addCompletions completes the values of the flags that several commands share, and those
// that come from the venues file or its database. Where these cannot be read, it offers nothing.
func addCompletions(root *cobra.Command, global *globals) {
	complete(root, "log-format", oneOf("text", "json"))
	complete(root, "log-level", oneOf("debug", "info", "warn", "error"))
	complete(root, "config", cobra.FixedCompletions([]string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt))
	apis := cobra.FixedCompletions([]string{"openai:", "openai-responses:", "anthropic:", "ollama:"}, cobra.ShellCompDirectiveNoSpace|cobra.ShellCompDirectiveNoFileComp)
	for _, command := range root.Commands() {
		if command.Flag("model") != nil {
			complete(command, "model", apis)
		}
		switch command.Name() {
		case "chat":
			complete(command, "venue", global.sandboxVenues)
			command.ValidArgsFunction = cobra.NoFileCompletions
		case "trace":
			command.ValidArgsFunction = global.engagementIDs
		}
	}
}

// complete panics if the command has no such flag.
func complete(command *cobra.Command, flag string, values cobra.CompletionFunc) {
	if err := command.RegisterFlagCompletionFunc(flag, values); err != nil {
		panic(err)
	}
}

func oneOf(values ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
}

func (g *globals) sandboxVenues(command *cobra.Command, _ []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
	if cfg, err := config.Load(g.file, config.Options{Model: command.Flag("model").Value.String()}); err == nil {
		for _, v := range cfg.AI.Venues {
			if v.Conversation.Platform == config.Sandbox {
				ids = append(ids, string(v.ID))
			}
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

func (g *globals) engagementIDs(command *cobra.Command, args []string, prefix string) (ids []string, _ cobra.ShellCompDirective) {
	const offered = 20
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	if archive, err := openArchive(command, g); err == nil {
		defer archive.Close()
		ids, _ = archive.IDs(command.Context(), strings.ToLower(prefix), offered)
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
