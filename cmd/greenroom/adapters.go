package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/a2a"
	"github.com/greenroom/greenroom/adapters/anthropic"
	"github.com/greenroom/greenroom/adapters/github"
	"github.com/greenroom/greenroom/adapters/ollama"
	"github.com/greenroom/greenroom/adapters/openai"
	"github.com/greenroom/greenroom/adapters/script"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues"
)

// buildAdapters builds all that a configuration calls for. Nothing connects yet.
func buildAdapters(cfg *config.Config, log *slog.Logger, earlier toolServers) (venues.Options, toolServers, error) {
	o, servers, err := buildAllButWorkspace(cfg, log, earlier)
	err = errors.Join(err, openWorkspaces(&o))
	return o, servers, err
}

// buildAllButWorkspace creates no file or folder.
func buildAllButWorkspace(cfg *config.Config, log *slog.Logger, earlier toolServers) (venues.Options, toolServers, error) {
	o := venues.Options{Config: cfg, Logger: log}
	var modelsErr, chatsErr, trackerErr error
	o.Models, modelsErr = buildModels(cfg)
	o.Chats, chatsErr = buildChats(cfg, log)
	o.Tracker, trackerErr = buildTracker(cfg, log)
	a2aErr := buildA2A(&o)
	codingErr := buildCodingAgents(&o)
	servers := buildTools(&o, earlier)
	return o, servers, errors.Join(modelsErr, chatsErr, trackerErr, a2aErr, codingErr)
}

func buildModels(cfg *config.Config) (map[string]agents.Model, error) {
	models := map[string]agents.Model{}
	for name, entry := range cfg.AI.Models {
		switch entry.API {
		case config.OpenAI:
			models[name] = openai.New(providerOptions(entry))
		case config.OpenAIResponses:
			models[name] = openai.NewResponses(providerOptions(entry))
		case config.Anthropic:
			models[name] = anthropic.New(providerOptions(entry))
		case config.Ollama:
			models[name] = ollama.New(providerOptions(entry))
		case config.ACP: // See buildCodingAgents.
		case config.Script:
			var err error
			if models[name], err = script.New(script.Options{Dirs: foldersServedBy(cfg, name)}); err != nil {
				return nil, err
			}
		}
	}
	return models, nil
}

func providerOptions(m config.Model) openai.Options {
	return openai.Options{
		BaseURL: m.BaseURL, APIKey: m.APIKey, Headers: m.Headers, Model: m.Model, Reasoning: m.Reasoning,
		Timeout: m.Timeout, IdleTimeout: m.IdleTimeout, MaxOutputTokens: m.MaxOutputTokens, ContextTokens: m.ContextTokens,
	}
}

// foldersServedBy returns the folders of the agents that a model answers for, as their own or as a fallback.
func foldersServedBy(cfg *config.Config, model string) map[agents.Name]string {
	folders := map[agents.Name]string{}
	for name, agent := range cfg.Agents {
		for entry := agent.Model; entry != ""; entry = cfg.AI.Models[entry].Fallback {
			if entry == model {
				folders[name] = agent.Dir
			}
		}
	}
	return folders
}

func buildChats(cfg *config.Config, log *slog.Logger) (map[config.EndpointName]adapters.Chat, error) {
	chats := map[config.EndpointName]adapters.Chat{}
	for _, e := range cfg.Endpoints {
		if e.Via != "" || e.Platform == config.Sandbox {
			continue
		}
		chat, err := e.Platform.Describe().New(adapters.ChatOptions{
			Token: e.Token, AppToken: e.AppToken, APIURL: e.APIURL, StateDir: e.StateDir, Logger: log.With("endpoint", e.Name),
		})
		if err != nil {
			return nil, fmt.Errorf("endpoint %s: %w", e.Name, err)
		}
		chats[e.Name] = chat
	}
	return chats, nil
}

// buildTracker returns nil if the file has no way into GitHub.
func buildTracker(cfg *config.Config, log *slog.Logger) (adapters.Tracker, error) {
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

// buildA2A fills in o.Remotes and o.Expose.
func buildA2A(o *venues.Options) error {
	o.Expose, o.Remotes = a2a.NewHandler, map[agents.Name]agents.Remote{}
	for _, entry := range o.Config.A2A.Mailbox.Remotes {
		remote, err := a2a.New(a2a.Options{URL: entry.URL, Token: entry.Token})
		if err != nil {
			return fmt.Errorf("remote %s: %w", entry.Agent, err)
		}
		remote.Card() // It is read in the background, to be there for the first message.
		o.Remotes[entry.Agent] = remote
	}
	return nil
}
