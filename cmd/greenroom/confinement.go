package main

import (
	"log/slog"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/config"
)

func hiddenFromPrograms(cfg *config.Config) confine.Gateway {
	hidden := confine.Gateway{Files: []string{cfg.Path}, Folders: []string{cfg.AI.AgentsDir}, Workspaces: cfg.WorkspaceRoots()}
	if file, isFile := strings.CutPrefix(cfg.Database, "sqlite:"); isFile {
		hidden.Files = append(hidden.Files, file)
	}
	if key := cfg.GitHub.App.PrivateKeyFile; key != "" {
		hidden.Files = append(hidden.Files, key)
	}
	for _, e := range cfg.Endpoints {
		if e.StateDir != "" {
			hidden.Folders = append(hidden.Folders, e.StateDir)
		}
	}
	return hidden
}

func policyOf(c config.Confinement, hidden confine.Gateway) confine.Policy {
	return confine.Policy{Unconfined: !c.Confine, Network: c.Network, Read: c.Read, Write: c.Write, Wrapper: c.Wrapper, Gateway: hidden}
}

// onlyOnWorkers reports whether every venue's commands and coding agents are left to workers.
func onlyOnWorkers(cfg *config.Config) bool {
	lacksRepo := func(v config.Venue) bool { return cfg.WorkspaceOf(v.ID, false).Repo == "" }
	return cfg.Workers && !cfg.ForWorker && !slices.ContainsFunc(cfg.AI.Venues, lacksRepo) && (len(cfg.A2A.Mailbox.Expose) == 0 || !lacksRepo(config.Venue{}))
}

// confinesPrograms reports whether any program needs one of the gateway's own methods of confinement.
func confinesPrograms(cfg *config.Config) bool {
	builtIn := func(c config.Confinement) bool { return policyOf(c, confine.Gateway{}).BuiltIn() }
	for _, server := range cfg.AI.Tools.MCP {
		if builtIn(server.Confinement) {
			return true
		}
	}
	if onlyOnWorkers(cfg) {
		return false
	}
	for _, command := range cfg.AI.Tools.Commands {
		if builtIn(command.Confinement) {
			return true
		}
	}
	for _, m := range cfg.AI.Models {
		if builtIn(m.Confinement) {
			return true
		}
	}
	return usesRepos(cfg)
}

// logConfinement names the method in force. Under a service manager it may differ from the one that doctor finds.
func logConfinement(cfg *config.Config, log *slog.Logger) {
	if !confinesPrograms(cfg) {
		return
	}
	if support, err := confine.Detect(); err != nil {
		log.Error("commands and MCP programs will not run", "error", err)
	} else {
		log.Info("commands and MCP programs are confined", "method", support.String())
	}
}
