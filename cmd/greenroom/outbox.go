package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues"
)

func newOutbox(global *globals) *cobra.Command {
	list := &cobra.Command{
		Use:   "list",
		Short: "List the posts and records that are queued, or were given up",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			archive, err := openArchive(command, global)
			if err != nil {
				return err
			}
			defer archive.Close()
			return archive.ListOutbox(command.Context(), command.OutOrStdout())
		},
	}

	var url string
	retry := &cobra.Command{
		Use:   "retry",
		Short: "Send again what was given up",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			cfg, err := global.load(config.Options{})
			if err != nil {
				return err
			}
			retried, by, err := retryOutbox(command.Context(), cfg, url)
			if err == nil {
				fmt.Fprintf(command.OutOrStdout(), "%d taken up again, to be sent by %s.\n", retried, by)
			}
			return err
		},
	}
	retry.Flags().StringVar(&url, "url", "", "the running gateway's `URL`, if it is not at http.listen")
	return group("outbox", "See and retry what is still to be sent", list, retry)
}

// retryOutbox changes the database itself if it is free, and otherwise asks the gateway that has it.
func retryOutbox(ctx context.Context, cfg *config.Config, url string) (retried int64, by string, err error) {
	if url == "" {
		if retried, err = venues.RetryOutbox(ctx, cfg.Database); !errors.Is(err, venues.ErrInUse) {
			return retried, "the next gateway that starts", err
		}
		url = localURL(cfg.HTTP.Listen)
	}
	var answer struct {
		Retried int64 `json:"retried"`
	}
	if err := (client{url, cfg.HTTP.Token}).call(ctx, http.MethodPost, "/api/outbox/retry", nil, &answer); err != nil {
		return 0, "", fmt.Errorf("%w; --url says where the running gateway is", err)
	}
	return answer.Retried, "the running gateway", nil
}

// localURL is where a gateway that listens on an address can be reached from its own machine.
func localURL(listen string) string {
	host, port, _ := net.SplitHostPort(listen) // The configuration has checked it.
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}
