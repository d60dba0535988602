package main

import (
	"context"
	"fmt"
	"maps"
	"net"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues"
)

func newServe(global *globals) *cobra.Command {
	var options config.Options
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the gateway",
		Long:  "Run the gateway. SIGHUP reloads the file and its agents; SIGTERM drains.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			tuneGC()
			reloads := make(chan os.Signal, 1)
			signal.Notify(reloads, syscall.SIGHUP)
			cfg, err := global.load(options)
			if err != nil {
				return err
			}
			for _, name := range slices.Sorted(maps.Keys(cfg.Agents)) {
				if cfg.AI.Models[cfg.Agents[name].Model].API == config.Script {
					global.logger().Warn("a script stands in for a model; pass --model or set ai.models for real answers", "agent", name)
				}
			}
			g, err := newGateway(global, cfg, false)
			if err != nil {
				return err
			}
			g.reloads, g.flags = reloads, options
			return g.run(command.Context())
		},
	}
	command.Flags().Var(validatedFlag{&options.Listen, hasPort, "HOST:PORT"}, "listen", "serve the routes on `ADDR`, instead of http.listen")
	addModelFlag(command, &options)
	return command
}

// gateway is a venues.Gateway with its listener and its tool servers.
type gateway struct {
	*venues.Gateway
	global   *globals
	listener net.Listener
	servers  toolServers
	// At each SIGHUP, the file is loaded again with flags.
	reloads <-chan os.Signal
	flags   config.Options
}

func newGateway(global *globals, cfg *config.Config, sandboxOnly bool) (*gateway, error) {
	options, servers, err := buildAdapters(cfg, global.logger(), nil)
	if err != nil {
		return nil, err
	}
	logConfinement(cfg, global.logger())
	options.SandboxOnly, options.Getenv = sandboxOnly, os.Getenv
	g := &gateway{global: global, servers: servers}
	if g.Gateway, err = venues.New(options); err != nil {
		return nil, err
	}
	if g.listener, err = net.Listen("tcp", cfg.HTTP.Listen); err != nil {
		return nil, fmt.Errorf("%w; is a gateway running already? --listen chooses another address", err)
	}
	return g, nil
}

func (g *gateway) run(ctx context.Context) error {
	if err := hideFromTools(); err != nil {
		g.global.logger().Warn("programs that are not confined can read the gateway's environment", "error", err)
	}
	g.servers.start(ctx)
	defer func() { g.servers.stopAllBut(nil) }()
	stopped := make(chan error, 1)
	go func() { stopped <- g.Run(ctx, g.listener) }()
	select {
	case err := <-stopped:
		return err
	case <-g.Ready(): // A standby defers a SIGHUP until it takes over.
	}
	for {
		select {
		case err := <-stopped:
			return err
		case <-g.reloads:
			if err := g.reload(ctx); err != nil {
				g.global.logger().Error("reload refused; the old settings stay", "error", err)
			} else {
				g.global.logger().Info("reloaded")
			}
		}
	}
}

func (g *gateway) reload(ctx context.Context) error {
	cfg, err := g.global.load(g.flags)
	if err != nil {
		return err
	}
	options, servers, err := buildAdapters(cfg, g.global.logger(), g.servers)
	if err != nil {
		return err
	}
	logConfinement(cfg, g.global.logger())
	servers.start(ctx)
	if err := g.Reload(options); err != nil {
		servers.stopAllBut(g.servers)
		return err
	}
	g.servers.stopAllBut(servers)
	g.servers = servers
	return nil
}
