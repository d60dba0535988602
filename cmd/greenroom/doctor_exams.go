package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/workspace"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues"
)

// examsFor lists what doctor checks, in the order in which it reports.
func examsFor(cfg *config.Config) ([]exam, error) {
	withoutWorkspace := *cfg // Opening a workspace creates its folder.
	withoutWorkspace.AI.Tools.Workspace.Root = ""
	picked, _, err := pickAdapters(&withoutWorkspace, slog.New(slog.DiscardHandler), nil)
	if err != nil {
		return nil, err
	}

	var exams []exam
	ask := func(heading string, adapter any, duties adapters.Requirements) {
		if examiner, ok := adapter.(adapters.Diagnoser); ok {
			exams = append(exams, exam{heading: heading, run: func(ctx context.Context) []adapters.Finding { return examiner.Diagnose(ctx, duties) }})
		}
	}
	check := func(heading string, run func(context.Context) adapters.Finding) {
		exams = append(exams, exam{heading: heading, run: func(ctx context.Context) []adapters.Finding { return []adapters.Finding{run(ctx)} }})
	}

	for _, e := range cfg.Endpoints {
		ask(fmt.Sprintf("Endpoint %s, on %s", e.Name, e.Platform), picked.Chats[e.Name], adapters.Requirements{Scenes: scenesOf(cfg, e.Name)})
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.AI.Models)) {
		check("Models", func(ctx context.Context) adapters.Finding { return examineModel(ctx, cfg, name, picked.Models[name]) })
	}
	if root := cfg.AI.Tools.Workspace.Root; root != "" {
		check("Tools", func(context.Context) adapters.Finding {
			return adapters.Finding{Subject: "workspace", Detail: root, Fault: checkWritable(root), Minor: true} // Reading may be all that is wanted.
		})
	}
	for _, toolbox := range picked.Tools {
		ask("Tools", toolbox, adapters.Requirements{})
		for _, tool := range toolbox.Tools() {
			ask("Tools", tool, adapters.Requirements{})
		}
	}
	exams = append(exams, exam{heading: "Tools", waits: true, run: func(context.Context) []adapters.Finding { return examineToolCounts(picked, cfg) }})
	for _, remote := range cfg.A2A.Mailbox.Remotes {
		ask("Remote "+string(remote.Agent), picked.Remotes[remote.Agent], adapters.Requirements{})
	}
	ask("GitHub", picked.Tracker, adapters.Requirements{Repos: reposOf(cfg)})
	check("Database", func(ctx context.Context) adapters.Finding {
		f := venues.DiagnoseDatabase(ctx, cfg.Database)
		if file, isFile := strings.CutPrefix(cfg.Database, "sqlite:"); isFile && f.Fault == nil {
			f.Fault = cmp.Or(checkWritable(file), checkWritable(file+"-wal"))
		}
		return f
	})
	return exams, nil
}

// examineToolCounts needs the MCP servers to have listed their tools.
func examineToolCounts(picked venues.Options, cfg *config.Config) (findings []adapters.Finding) {
	if cfg.AI.Tools.Workspace.Root != "" {
		// Any folder that exists gives the same tools.
		files, err := workspace.New(workspace.Options{Root: filepath.Dir(cfg.Path)})
		if err == nil {
			picked.Tools = append(slices.Clip(picked.Tools), files)
		}
	}
	for _, fault := range picked.CheckToolCounts() {
		findings = append(findings, adapters.Finding{Subject: "too many tools", Fault: fault})
	}
	return findings
}

// scenesOf lists the conversations in which a bot carries a member's posts.
func scenesOf(cfg *config.Config, bot config.EndpointName) (duties []adapters.SceneRequirement) {
	for _, v := range cfg.AI.Venues {
		duty, serves := adapters.SceneRequirement{}, false
		for _, m := range v.Members {
			if e, _ := cfg.Endpoint(m.BotEndpoint); e.Bot() == bot {
				serves, duty.Personas = true, duty.Personas || e.Persona.Name != ""
			}
		}
		if c := v.Conversation; c.SceneID != config.AnyScene {
			duty.Location = adapters.Location{Scene: adapters.SceneID(c.SceneID), Thread: adapters.ThreadID(c.ThreadID)}
			duty.StartsThreads = v.ReplyIn == config.InThread
		}
		if serves {
			duties = append(duties, duty)
		}
	}
	return duties
}

// reposOf lists the repositories that are written to, each once.
func reposOf(cfg *config.Config) (duties []adapters.RepoRequirement) {
	sentWords := map[string]bool{}
	for _, v := range cfg.AI.Venues {
		usual := cfg.GitHub.Content
		if v.Conversation.SceneType == config.Private {
			usual = config.ContentDecisions
		}
		full := cmp.Or(v.GitHub.Content, usual) == config.ContentFull
		if v.GitHub.Repo != "" && v.GitHub.Record != config.RecordOff {
			sentWords[v.GitHub.Repo] = sentWords[v.GitHub.Repo] || full
		}
		if v.ID == cfg.GitHub.Inbox.Venue {
			sentWords[cfg.GitHub.Repo] = sentWords[cfg.GitHub.Repo] || full
		}
	}
	if g := cfg.GitHub; len(cfg.A2A.Mailbox.Expose) > 0 && g.Repo != "" && g.Record != config.RecordOff {
		sentWords[g.Repo] = sentWords[g.Repo] || g.Content == config.ContentFull
	}
	for _, peer := range cfg.GitHub.Peers {
		sentWords[peer] = true
	}
	for _, repo := range slices.Sorted(maps.Keys(sentWords)) {
		duties = append(duties, adapters.RepoRequirement{Repo: adapters.Repo(repo), Private: sentWords[repo] && !cfg.GitHub.AllowPublic})
	}
	return duties
}
