// Command greenroom puts a team of AI agents into a group chat.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

const (
	exitFailed = 1
	exitUsage  = 2
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	os.Exit(run(ctx, os.Args[1:]))
}

func run(ctx context.Context, args []string) int {
	root, global := newRoot()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	_, wrong := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return 0
	case wrong || !global.accepted:
		fmt.Fprintf(os.Stderr, "greenroom: %v\nSee %s --help.\n", err, command.CommandPath())
		return exitUsage
	default:
		global.report(err)
		return exitFailed
	}
}

func newRoot() (*cobra.Command, *globals) {
	global := new(globals)
	root := &cobra.Command{
		Use:           "greenroom",
		Short:         "Put a team of AI agents into a group chat",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			if err := command.ValidateFlagGroups(); err != nil {
				return err
			}
			return global.accept()
		},
	}
	global.addFlags(root)
	root.AddCommand(
		newServe(global), newChat(global), newCheck(global), newTrace(global), newOutbox(global), newEnvelope(), newVersion(),
		newInit(global), newDoctor(global), newForget(global), newUsage(global), newEval(global), newWorker(global),
	)
	addCompletions(root, global)
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.RunE = needsSubcommand // By default, it shows its help and succeeds.
	}
	return root, global
}

// usageError is an error in the command line itself.
type usageError string

func (w usageError) Error() string { return string(w) }

// group returns a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: needsSubcommand}
	parent.AddCommand(commands...)
	return parent
}

func needsSubcommand(command *cobra.Command, _ []string) error {
	return usageError(command.Name() + " needs a subcommand")
}
