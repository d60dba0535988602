package main

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/adapters/repo"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
)

func usesRepos(cfg *config.Config) bool {
	return slices.ContainsFunc(workspacesInUse(cfg), func(use config.WorkspaceUse) bool { return use.Repo != "" })
}

func newCopies(cfg *config.Config, tracker adapters.Tracker) *repo.Copies {
	o := repo.Options{Mask: cfg.Masker(), SourceOf: func(owner agents.Owner) *repo.Source {
		return sourceOf(cfg, cfg.WorkspaceOf(config.VenueID(owner.Venue), owner.Direct), tracker)
	}}
	for _, use := range workspacesInUse(cfg) {
		if source := sourceOf(cfg, use, tracker); source != nil {
			o.Sources = append(o.Sources, source)
		}
	}
	return repo.New(o)
}

// sourceOf returns nil for a workspace that is no repository.
func sourceOf(cfg *config.Config, use config.WorkspaceUse, tracker adapters.Tracker) *repo.Source {
	if use.Repo == "" {
		return nil
	}
	source := &repo.Source{URL: use.Repo, Base: use.Base, Dir: use.Root, Setup: use.Setup, Programs: repo.Programs{
		Confinement: confine.Policy{Network: use.Network, Read: use.Read, Write: use.Write, Limits: limitsOf(use), Gateway: hiddenFromPrograms(cfg)},
		Env:         use.Env, Timeout: use.Timeout,
	}}
	if pulls, ok := tracker.(adapters.PullRequestTracker); ok && isOnGitHub(use.Repo, cfg.GitHub.APIURL) {
		source.Token = pulls.Token
	}
	return source
}

func limitsOf(use config.WorkspaceUse) confine.Limits {
	return confine.Limits{MemoryBytes: use.MemoryMB << 20, Processes: use.Processes}
}

// isOnGitHub reports whether a git address is on the server that GitHub's token is for.
func isOnGitHub(address, apiURL string) bool {
	git, gitErr := url.Parse(address)
	api, apiErr := url.Parse(cmp.Or(apiURL, "https://api.github.com"))
	return gitErr == nil && apiErr == nil && git.Scheme == api.Scheme && strings.EqualFold(git.Host, strings.TrimPrefix(api.Host, "api."))
}

// filesAndCopies gives a working copy where a venue has a repository, and a folder elsewhere.
type filesAndCopies struct {
	agents.Files
	copies *repo.Copies
}

func (f filesAndCopies) Folder(ctx context.Context, owner agents.Owner) (string, error) {
	if f.copies.SourceOf(owner) != nil {
		return f.copies.Folder(ctx, owner)
	}
	return f.Files.Folder(ctx, owner)
}
