// Package ollama talks to models through Ollama's own API. Unlike Ollama's OpenAI endpoint, that
// can set the context size, and can forbid the server to drop messages from a long prompt.
package ollama

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/greenroom/greenroom/adapters/internal/provider"
	"github.com/greenroom/greenroom/agents"
)

const (
	// opaqueAPI marks the opaque fields that are ours. It is stored.
	opaqueAPI      = "ollama"
	defaultBaseURL = "http://127.0.0.1:11434"
)

// Options configure a model. BaseURL is the server's root. With no ContextTokens, the server's
// default holds, which may be only 4,096.
type Options = provider.Options

// New returns the model. It makes no request.
func New(o Options) agents.StreamingModel {
	o.BaseURL = cmp.Or(o.BaseURL, defaultBaseURL)
	api := chatAPI{client: provider.NewClient(o), model: o.Model, contextTokens: o.ContextTokens}
	return provider.NewModel(o, api, settings{think: thinkChoices(o.Reasoning)})
}

type chatAPI struct {
	client        *provider.Client
	model         string
	contextTokens int64
}

type call = provider.Request[settings]

// settings are what a model has been found to need.
type settings struct {
	// think lists the values for that field that the model has not refused.
	think []json.RawMessage
}

// thinkChoices lists the ways to ask for a level, the nearest first. Most models know only on and off.
func thinkChoices(level agents.Reasoning) []json.RawMessage {
	switch level {
	case "":
		return nil
	case agents.ReasoningNone:
		return []json.RawMessage{[]byte("false")}
	default:
		return []json.RawMessage{[]byte(`"` + level + `"`), []byte("true")}
	}
}

func (a chatAPI) Send(ctx context.Context, c *call, onText func(string)) (agents.Response, error) {
	c.DropPDFs() // The API has no field for them.
	resp, err := a.client.Post(ctx, "api/chat", a.request(c))
	if err != nil {
		return agents.Response{}, err
	}
	defer resp.Body.Close()
	return readAnswer(resp.Body, onText)
}

var aboutThink = regexp.MustCompile(`(?i)\bthink(ing)?\b`)

func (chatAPI) Repair(c *call, f *provider.Failure) bool {
	if len(c.Settings.think) == 0 || !f.Rejects(aboutThink) {
		return false
	}
	c.Settings.think = c.Settings.think[1:]
	return true
}

func (a chatAPI) ListModels(ctx context.Context) ([]string, error) {
	var list struct{ Models []struct{ Name string } }
	err := a.client.Get(ctx, "api/tags", &list)
	var names []string
	for _, model := range list.Models {
		names = append(names, strings.TrimSuffix(model.Name, ":latest"))
	}
	return names, err
}
