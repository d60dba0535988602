package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues"
)

// recordTimeout is how long chat waits for the GitHub record, whose writes are rate limited.
const recordTimeout = 15 * time.Second

func newChat(global *globals) *cobra.Command {
	var options config.Options
	var venue, url, user, thread string
	command := &cobra.Command{
		Use:   "chat [MESSAGE]",
		Short: "Talk to a sandbox venue in the terminal",
		Long: `Talk to a sandbox venue in the terminal.

With a message, chat shows the room until that engagement ends or asks a question, and fails
if no agent takes the message, or the work ends in anything but Success, No-op or a pull request.
To answer a question, run it again.
Without a message, it is a prompt; Ctrl-D exits once the agents are idle.

With --url, the token is $GREENROOM_TOKEN, else the venues file's http.token.`,
		RunE: func(command *cobra.Command, args []string) error {
			message := strings.Join(args, " ")
			talk := func(ctx context.Context, c client) error {
				sandbox, err := findVenue(ctx, c, user, venue)
				if err != nil {
					return err
				}
				t := &terminal{
					venueClient: sandbox, thread: thread, remote: url != "",
					screen: screen{out: command.OutOrStdout(), errOut: command.ErrOrStderr(), color: wantsColor(), width: terminalWidth()},
				}
				if len(args) > 0 {
					return t.sendOnce(ctx, message)
				}
				t.interactive = term.IsTerminal(int(os.Stdin.Fd()))
				return t.sendLines(ctx, command.InOrStdin())
			}
			switch {
			case len(args) > 0 && strings.TrimSpace(message) == "":
				return usageError("the message is empty; leave it out for a prompt")
			case strings.TrimSpace(user) == "":
				return usageError("--user needs a name")
			case url == "":
				return withOwnGateway(command.Context(), global, options, talk)
			case options.Model != "":
				return usageError("--model cannot change the gateway at --url")
			case !strings.HasPrefix(url, "http://") && !strings.HasPrefix(url, "https://"):
				return usageError("--url must begin with http:// or https://")
			default:
				token, err := remoteToken(command, global)
				if err != nil {
					return err
				}
				return talk(command.Context(), client{url, token})
			}
		},
	}
	flags := command.Flags()
	flags.StringVar(&venue, "venue", "", "the sandbox venue's `ID` (default the first)")
	flags.StringVar(&url, "url", "", "talk to the gateway at `URL`, instead of running one")
	flags.StringVar(&user, "user", "operator", "speak as `NAME`")
	flags.StringVar(&thread, "thread", "", "speak in the thread `ID`, instead of the top level")
	addModelFlag(command, &options)
	return command
}

// remoteToken is $GREENROOM_TOKEN, else the http.token of the venues file, which need not
// load unless -c names it: the gateway's other secrets may not be set here.
func remoteToken(command *cobra.Command, global *globals) (string, error) {
	if token := os.Getenv("GREENROOM_TOKEN"); token != "" {
		return token, nil
	}
	switch cfg, err := global.load(config.Options{}); {
	case err == nil:
		return cfg.HTTP.Token, nil
	case command.Flags().Changed("config"):
		return "", err
	default:
		return "", nil
	}
}

func withOwnGateway(ctx context.Context, global *globals, options config.Options, talk func(context.Context, client) error) error {
	if global.logLevel == "" {
		global.level.Set(slog.LevelWarn)
	}
	options.Listen = "127.0.0.1:0"
	cfg, err := global.load(options)
	if err != nil {
		return err
	}
	g, err := newGateway(global, cfg, true)
	if err != nil {
		return err
	}
	serving, stop := context.WithCancel(ctx)
	defer stop()
	stopped := make(chan error, 1)
	go func() { stopped <- g.run(serving) }()

	select {
	case err := <-stopped:
		if errors.Is(err, venues.ErrInUse) {
			return fmt.Errorf("%w; talk to it with --url", err)
		}
		return err
	case <-g.Ready():
	}
	err = talk(ctx, client{"http://" + g.listener.Addr().String(), cfg.HTTP.Token})
	recording, cancel := context.WithTimeout(ctx, recordTimeout)
	defer cancel()
	if g.Flush(recording) != nil && ctx.Err() == nil {
		global.logger().Warn("the GitHub record is not complete; the next gateway that starts writes the rest")
	}
	stop()
	return errors.Join(err, <-stopped)
}
