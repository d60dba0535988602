package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/config/catalog"
)

// testRequest asks for one tool call, since agents need tools to reach each other.
var testRequest = agents.Request{
	Agent:    "doctor",
	System:   "This is a test of your tools. Answer only by calling one.",
	Messages: []agents.Message{{Role: agents.RoleUser, Text: `Call the tool ping with the word "hello".`}},
	Tools: []agents.ToolSpec{{
		Name:        "ping",
		Description: "Send one word.",
		Parameters:  json.RawMessage(`{"type":"object","properties":{"word":{"type":"string"}},"required":["word"]}`),
	}},
	MaxOutputTokens: 4096, // A model may reason first.
}

func checkModel(ctx context.Context, cfg *config.Config, name string, model agents.Model, timeout time.Duration) adapters.Finding {
	entry := cfg.AI.Models[name]
	f := adapters.Finding{Subject: name}
	switch {
	case entry.API == config.Script:
		f.Minor, f.Err = true, &adapters.PermanentError{Cause: "a script stands in for a model", Fix: "for real answers, pass --model or set ai.models"}
	case name == cfg.AI.Tools.Image.Model && len(foldersServedBy(cfg, name)) == 0:
		f.Minor, f.Err = true, &adapters.PermanentError{Cause: entry.Model + " was not tried, since every image is paid for"}
	default:
		f.Detail, f.Err = entry.Model+" called a tool", tryModel(ctx, model, entry, "ai.models."+name, timeout)
	}
	return f
}

func tryModel(ctx context.Context, model agents.Model, entry config.Model, key string, timeout time.Duration) error {
	stallFix := "check " + key + ".baseUrl; if the model is only slow, raise " + key + ".idleTimeout"
	response, err := model.Complete(ctx, testRequest)
	switch {
	case err != nil && ctx.Err() != nil:
		return &adapters.PermanentError{Cause: fmt.Sprintf("no answer within %s", timeout), Fix: stallFix + " and --timeout"}
	case errors.Is(err, agents.ErrOutOfCredit):
		return &adapters.PermanentError{Cause: err.Error(), Fix: "add credit to the provider's account, or raise the key's limit"}
	case errors.Is(err, agents.ErrUnknownModel):
		return &adapters.PermanentError{Cause: err.Error(), Fix: unknownModelFix(ctx, model, entry, key)}
	case errors.Is(err, agents.ErrUnavailable) && strings.Contains(err.Error(), "sent nothing for"):
		return &adapters.PermanentError{Cause: err.Error(), Fix: stallFix}
	case errors.Is(err, agents.ErrUnavailable):
		return &adapters.PermanentError{Cause: err.Error(), Fix: "check " + key + ".baseUrl, that its server is running, and the account's quota"}
	case err != nil:
		return &adapters.PermanentError{Cause: err.Error(), Fix: "check apiKey, model and baseUrl under " + key}
	case slices.ContainsFunc(response.ToolCalls, func(c agents.ToolCall) bool {
		return c.Name == testRequest.Tools[0].Name && json.Valid([]byte(c.Arguments))
	}):
		return nil
	case response.Truncated:
		return &adapters.PermanentError{Cause: "it reached its output limit before it called a tool", Fix: "raise " + key + ".maxOutputTokens, or choose a model that reasons less"}
	default:
		return &adapters.PermanentError{
			Cause: "it answered without calling the tool, so its agents could not work together",
			Fix:   "choose a model that calls tools; a local server may need that turned on",
		}
	}
}

// unknownModelFix tells a wrong model from a wrong baseUrl. Both give a 404, but only the right address lists models.
func unknownModelFix(ctx context.Context, model agents.Model, entry config.Model, key string) string {
	var listed []string
	if lister, ok := model.(agents.ModelLister); ok {
		var err error
		if listed, err = lister.ListModels(ctx); err != nil {
			return "check " + key + ".baseUrl, where no models are listed: it must be the API's root, which usually ends in /v1 for api: openai, and has no /v1 for anthropic; then check model"
		}
	}
	fix := "check model and baseUrl under " + key
	if nearest := nearestModels(entry.Model, listed); len(nearest) > 0 {
		fix = fmt.Sprintf("set %s.model to one that the provider lists; the nearest: %s", key, strings.Join(nearest, ", "))
	}
	if entry.API == config.Ollama {
		return fmt.Sprintf(`run "ollama pull %s", or %s`, shellWord(entry.Model), fix)
	}
	return fix
}

// nearestModels returns up to three of the listed models that are not retired: the replacement
// of a retired one first, and then those whose names are most like name.
func nearestModels(name string, listed []string) []string {
	now, replacement := time.Now(), ""
	if known := catalog.Lookup(name); known.RetiredAt(now) {
		replacement = known.Replacement()
	}
	distance := map[string]int{}
	listed = slices.DeleteFunc(listed, func(other string) bool {
		return other == name || len(other) > 200 || catalog.Lookup(other).RetiredAt(now)
	})
	for _, other := range listed {
		if other != replacement {
			distance[other] = 1 + levenshtein.ComputeDistance(strings.ToLower(catalog.Alias(name)), strings.ToLower(other))
		}
	}
	slices.SortFunc(listed, func(a, b string) int { return cmp.Or(distance[a]-distance[b], strings.Compare(b, a)) })
	return listed[:min(len(listed), 3)]
}
