package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues"
)

// listChecks lists what doctor checks, in the order in which it reports.
func listChecks(cfg *config.Config, timeout time.Duration) ([]check, error) {
	built, _, err := buildAllButWorkspace(cfg, slog.New(slog.DiscardHandler), nil)
	if err != nil {
		return nil, err
	}

	var checks []check
	add := func(heading string, adapter any, required adapters.Requirements) {
		if diagnoser, ok := adapter.(adapters.Diagnoser); ok {
			checks = append(checks, check{heading: heading, run: func(ctx context.Context) []adapters.Finding { return diagnoser.Diagnose(ctx, required) }})
		}
	}
	addOne := func(heading string, run func(context.Context) adapters.Finding) {
		checks = append(checks, check{heading: heading, run: func(ctx context.Context) []adapters.Finding { return []adapters.Finding{run(ctx)} }})
	}

	for _, e := range cfg.Endpoints {
		add(fmt.Sprintf("Endpoint %s, on %s", e.Name, e.Platform), built.Chats[e.Name], adapters.Requirements{
			Scenes: scenesOf(cfg, e.Name), SlashCommand: cfg.SlashCommandBot(e.Platform) == e.Name,
		})
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.AI.Models)) {
		if agent := built.CodingAgents[name]; agent != nil {
			if !onlyOnWorkers(cfg) {
				add("Models", agent, adapters.Requirements{})
			}
			continue
		}
		addOne("Models", func(ctx context.Context) adapters.Finding {
			return checkModel(ctx, cfg, name, built.Models[name], timeout)
		})
	}
	for _, use := range workspacesInUse(cfg) {
		addOne("Tools", func(context.Context) adapters.Finding {
			return adapters.Finding{Subject: "workspace", Detail: use.Root, Err: checkWritable(use.Root), Minor: use.Repo == ""} // A read-only workspace may be intended.
		})
		if source := sourceOf(cfg, use, built.Tracker); source != nil {
			if cfg.Workers {
				source.Setup = nil // Only workers run it.
			}
			add("Tools", source, adapters.Requirements{})
		}
	}
	if confinesPrograms(cfg) {
		addOne("Tools", func(context.Context) adapters.Finding { return confine.Diagnose() })
	}
	for _, toolbox := range built.Tools {
		add("Tools", toolbox, adapters.Requirements{})
		for _, tool := range toolbox.Tools() {
			if !onlyOnWorkers(cfg) || !cfg.RunsOnWorkers(tool.Spec().Name) {
				add("Tools", tool, adapters.Requirements{})
			}
		}
	}
	checks = append(checks, check{heading: "Agents", waits: true, run: func(context.Context) []adapters.Finding { return checkAgentLimits(built, cfg) }})
	for _, remote := range cfg.A2A.Mailbox.Remotes {
		add("Remote "+string(remote.Agent), built.Remotes[remote.Agent], adapters.Requirements{})
	}
	add("GitHub", built.Tracker, adapters.Requirements{Repos: reposOf(cfg)})
	addOne("Database", func(ctx context.Context) adapters.Finding {
		f := venues.DiagnoseDatabase(ctx, cfg.Database)
		if file, isFile := strings.CutPrefix(cfg.Database, "sqlite:"); isFile && f.Err == nil {
			f.Err = cmp.Or(checkWritable(file), checkWritable(file+"-wal"))
		}
		return f
	})
	if cfg.Workers {
		addOne("Workers", func(ctx context.Context) adapters.Finding { return venues.DiagnoseWorkers(ctx, cfg.Database) })
	}
	return checks, nil
}

// listWorkerChecks lists what doctor checks on a worker's machine.
func listWorkerChecks(cfg *config.Config, _ time.Duration) (checks []check, err error) {
	built := venues.Options{Config: cfg, Logger: slog.New(slog.DiscardHandler)}
	if err := buildCodingAgents(&built); err != nil {
		return nil, err
	}
	add := func(heading string, adapter any) {
		if diagnoser, ok := adapter.(adapters.Diagnoser); ok {
			checks = append(checks, check{heading: heading, run: func(ctx context.Context) []adapters.Finding { return diagnoser.Diagnose(ctx, adapters.Requirements{}) }})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(built.CodingAgents)) {
		add("Coding agents", built.CodingAgents[name])
	}
	checks = append(checks, check{heading: "Tools", run: func(context.Context) []adapters.Finding {
		findings := []adapters.Finding{confine.Diagnose()}
		for _, use := range workspacesInUse(cfg) {
			findings = append(findings, adapters.Finding{Subject: "workspace", Detail: use.Root, Err: checkWritable(use.Root)})
			findings = append(findings, sourceOf(cfg, use, nil).DiagnoseSetup()...)
		}
		return findings
	}})
	for _, command := range buildCommands(cfg) {
		add("Tools", command)
	}
	return append(checks, check{heading: "Database", run: func(ctx context.Context) []adapters.Finding {
		return []adapters.Finding{venues.DiagnoseWorkersRole(ctx, cfg.Database)}
	}}), nil
}

// checkAgentLimits compares each agent with the limits of its models. It needs the MCP servers to have listed their tools.
func checkAgentLimits(built venues.Options, cfg *config.Config) (findings []adapters.Finding) {
	addWorkspaceTools(&built)
	for _, err := range built.CheckToolCounts() {
		findings = append(findings, adapters.Finding{Subject: "too many tools", Err: err})
	}
	return append(findings, checkContextSizes(cfg, built.Tools)...)
}

// scenesOf lists the conversations in which a bot posts for a member.
func scenesOf(cfg *config.Config, bot config.EndpointName) (required []adapters.SceneRequirement) {
	for _, v := range cfg.AI.Venues {
		need, serves := adapters.SceneRequirement{}, false
		for _, m := range v.Members {
			if e, _ := cfg.Endpoint(m.BotEndpoint); e.Bot() == bot {
				serves, need.Personas = true, need.Personas || e.Persona.Name != ""
			} else {
				need.SeveralBots = true
			}
		}
		if c := v.Conversation; c.SceneID != config.AnyScene {
			need.Location = adapters.Location{Scene: adapters.SceneID(c.SceneID), Thread: adapters.ThreadID(c.ThreadID)}
			need.StartsThreads = v.ReplyIn == config.InThread
		}
		if serves {
			required = append(required, need)
		}
	}
	return required
}

// reposOf lists the repositories that are written to, each once.
func reposOf(cfg *config.Config) (required []adapters.RepoRequirement) {
	fullContent := map[string]bool{}
	for _, v := range cfg.AI.Venues {
		content := cfg.GitHub.Content
		if v.Conversation.SceneType == config.Private {
			content = config.ContentDecisions
		}
		full := cmp.Or(v.GitHub.Content, content) == config.ContentFull
		if v.GitHub.Repo != "" && v.GitHub.Record != config.RecordOff {
			fullContent[v.GitHub.Repo] = fullContent[v.GitHub.Repo] || full
		}
		if v.ID == cfg.GitHub.Inbox.Venue {
			fullContent[cfg.GitHub.Repo] = fullContent[cfg.GitHub.Repo] || full
		}
	}
	if repo := cfg.ExposedRepo(); repo != "" {
		fullContent[repo] = fullContent[repo] || cfg.GitHub.Content == config.ContentFull
	}
	for _, peer := range cfg.GitHub.Peers {
		fullContent[peer] = true
	}
	for _, repo := range slices.Sorted(maps.Keys(fullContent)) {
		required = append(required, adapters.RepoRequirement{Repo: adapters.Repo(repo), Private: fullContent[repo] && !cfg.GitHub.AllowPublic})
	}
	return required
}
