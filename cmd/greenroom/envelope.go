package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/greenroom/greenroom/adapters/envelope"
)

// maxMessageBytes is far past what GitHub takes, which envelope.Read then says.
const maxMessageBytes = 1 << 20

func newEnvelope() *cobra.Command {
	check := &cobra.Command{
		Use:   "check [FILE]",
		Short: "Validate a message, from a file or standard input, against the agents' protocol",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			in := command.InOrStdin()
			if len(args) == 1 && args[0] != "-" {
				file, err := os.Open(args[0])
				if err != nil {
					return err
				}
				defer file.Close()
				in = file
			}
			body, err := io.ReadAll(transform.NewReader(io.LimitReader(in, maxMessageBytes), unicode.BOMOverride(unicode.UTF8.NewDecoder())))
			if err != nil {
				return err
			}
			message, err := envelope.Read(string(body))
			if err != nil {
				return err
			}
			out := command.OutOrStdout()
			fmt.Fprintf(out, "A valid %s from %s, with status %s.\n", message.Kind, message.From, message.Status)
			for _, advice := range message.Advice {
				fmt.Fprintf(out, "Advice: %s.\n", advice)
			}
			return nil
		},
	}
	return group("envelope", "Work with the messages that agents leave on GitHub", check)
}
