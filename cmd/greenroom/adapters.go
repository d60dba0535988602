package main

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/anthropic"
	"github.com/greenroom/greenroom/adapters/discord"
	"github.com/greenroom/greenroom/adapters/ollama"
	"github.com/greenroom/greenroom/adapters/openai"
	"github.com/greenroom/greenroom/adapters/script"
	"github.com/greenroom/greenroom/adapters/slack"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues"
)

// pickAdapters builds all that a configuration calls for. Nothing connects yet.
func pickAdapters(cfg *config.Config, log *slog.Logger, earlier toolServers) (venues.Options, toolServers, error) {
	o := venues.Options{Config: cfg, Logger: log}
	var modelsErr, chatsErr, trackerErr error
	o.Models, modelsErr = pickModels(cfg)
	o.Chats, chatsErr = pickChats(cfg, log)
	o.Tracker, trackerErr = pickTracker(cfg, log)
	a2aErr := pickA2A(&o)
	servers, toolsErr := pickTools(&o, earlier)
	return o, servers, errors.Join(modelsErr, chatsErr, trackerErr, a2aErr, toolsErr)
}

func pickModels(cfg *config.Config) (map[string]agents.Model, error) {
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

func pickChats(cfg *config.Config, log *slog.Logger) (map[config.EndpointName]adapters.Chat, error) {
	chats := map[config.EndpointName]adapters.Chat{}
	for _, e := range cfg.Endpoints {
		var err error
		switch log := log.With("endpoint", e.Name); {
		case e.Via != "":
		case e.Platform == config.Discord:
			chats[e.Name], err = discord.New(discord.Options{Token: e.Token, APIURL: e.APIURL, Logger: log})
		case e.Platform == config.Slack:
			chats[e.Name], err = slack.New(slack.Options{Token: e.Token, AppToken: e.AppToken, APIURL: e.APIURL, Logger: log})
		}
		if err != nil {
			return nil, fmt.Errorf("endpoint %s: %w", e.Name, err)
		}
	}
	return chats, nil
}
