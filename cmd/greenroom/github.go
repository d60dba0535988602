package main

import (
	"fmt"
	"log/slog"
	"os"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/github"
	"github.com/greenroom/greenroom/config"
)

// pickTracker returns nil if the file has no way into GitHub.
func pickTracker(cfg *config.Config, log *slog.Logger) (adapters.Tracker, error) {
	g := cfg.GitHub
	options := github.Options{Token: g.Token, AppID: g.App.ID, InstallationID: g.App.InstallationID, APIURL: g.APIURL, Logger: log}
	if g.Inbox.Project != 0 {
		options.Board = github.Board{Repo: adapters.Repo(g.Repo), Project: g.Inbox.Project}
	}
	switch {
	case g.App.ID != "":
		key, err := os.ReadFile(g.App.PrivateKeyFile)
		if err != nil {
			return nil, fmt.Errorf("github.app.privateKeyFile: %w", err)
		}
		options.PrivateKey = key
	case g.Token == "":
		return nil, nil
	}
	return github.New(options)
}
