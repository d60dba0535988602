package main

import (
	"context"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/greenroom/greenroom/adapters/command"
	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/adapters/mcp"
	"github.com/greenroom/greenroom/adapters/openai"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues"
)

// buildTools adds all tools but the file tools. An MCP server of earlier is kept if its settings are unchanged.
func buildTools(o *venues.Options, earlier toolServers) toolServers {
	declared, dir, hidden := o.Config.AI.Tools, filepath.Dir(o.Config.Path), hiddenFromPrograms(o.Config)

	fixed := buildCommands(o.Config)
	if model := declared.Image.Model; model != "" {
		fixed = append(fixed, openai.NewImageTool(providerOptions(o.Config.AI.Models[model])))
	}
	o.Tools = append(o.Tools, fixed)

	servers := toolServers{}
	for _, name := range slices.Sorted(maps.Keys(declared.MCP)) {
		entry := declared.MCP[name]
		options := mcp.Options{
			Name: name, Argv: entry.Argv, Dir: dir, Env: entry.Env, URL: entry.URL, Headers: entry.Headers,
			Timeout: entry.Timeout, SkipApproval: entry.Approval == config.ApprovalNever,
		}
		if entry.URL == "" {
			options.Confinement = policyOf(entry.Confinement, hidden)
		}
		if servers[name] = earlier[name]; servers[name] == nil || !reflect.DeepEqual(servers[name].options, options) {
			servers[name] = &toolServer{options: options}
			options.Logger = o.Logger
			servers[name].Server = mcp.New(options)
		}
		o.Tools = append(o.Tools, servers[name])
	}
	return servers
}

// buildCommands returns the declared commands. They run in the workspace of their call or, without one, beside the file.
func buildCommands(cfg *config.Config) (commands agents.Tools) {
	limits := func(owner agents.Owner) confine.Limits {
		return limitsOf(cfg.WorkspaceOf(config.VenueID(owner.Venue), owner.Direct))
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.AI.Tools.Commands)) {
		c := cfg.AI.Tools.Commands[name]
		commands = append(commands, command.New(command.Options{
			Name: name, Description: c.Description, Argv: c.Argv, Dir: filepath.Dir(cfg.Path), Env: c.Env,
			Workspace: teamWorkspace(cfg), Confinement: policyOf(c.Confinement, hiddenFromPrograms(cfg)), LimitsOf: limits,
			Timeout: c.Timeout, Evidence: c.Evidence, SkipApproval: c.Approval == config.ApprovalNever,
		}))
	}
	return commands
}

// toolServers are the MCP servers by name. They outlive the calls that the gateway drains.
type toolServers map[string]*toolServer

type toolServer struct {
	*mcp.Server
	options mcp.Options
	// cancel is nil until it is started.
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// start connects the servers that are new, and waits a while for their tools, so that the first
// requests and recovered engagements have them.
func (t toolServers) start(ctx context.Context) {
	for _, server := range t {
		if server.cancel == nil {
			var serving context.Context
			serving, server.cancel = context.WithCancel(context.WithoutCancel(ctx))
			server.running.Go(func() { server.Run(serving) })
		}
	}
	waiting, done := context.WithTimeout(ctx, 10*time.Second)
	defer done()
	for _, server := range t {
		select {
		case <-server.Ready():
		case <-waiting.Done():
		}
	}
}

func (t toolServers) stopAllBut(kept toolServers) {
	for name, server := range t {
		if kept[name] != server {
			server.cancel()
			defer server.running.Wait()
		}
	}
}
