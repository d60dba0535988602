// Package openai talks to models through OpenAI's two APIs: Responses, with OpenAI's SDK, and chat
// completions, with a lenient client for the many servers that imitate it.
package openai

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/greenroom/greenroom/adapters/internal/provider"
	"github.com/greenroom/greenroom/agents"
)

const (
	ownHost        = "api.openai.com"
	defaultBaseURL = "https://" + ownHost + "/v1"
)

// Options configure a model. BaseURL is the address up to and including /v1.
type Options = provider.Options

// New returns a model that speaks Responses at OpenAI's own address, and chat completions at any other.
// It makes no request.
func New(o Options) agents.StreamingModel {
	if _, own := Address(o); own {
		return NewResponses(o)
	}
	return provider.NewModel(o, chatAPI{newServer(o)}, chatSettings{effort: o.Reasoning})
}

// NewResponses returns a model that speaks Responses at any address. It makes no request.
func NewResponses(o Options) agents.StreamingModel {
	return provider.NewModel(o, responsesAPI{newServer(o)}, responsesSettings{effort: o.Reasoning})
}

// Address returns the base URL to use, and whether it is OpenAI's own, in any region.
func Address(o Options) (baseURL string, own bool) {
	baseURL = cmp.Or(o.BaseURL, defaultBaseURL)
	u, err := url.Parse(baseURL)
	if err != nil || !strings.HasSuffix("."+strings.ToLower(u.Hostname()), "."+ownHost) {
		return baseURL, false
	}
	if strings.Trim(u.Path, "/") == "" {
		u.Path = "/v1"
	}
	return u.String(), true
}

// server is what both APIs, and image generation, need of their options.
type server struct {
	client *provider.Client
	model  string
}

func newServer(o Options) server {
	o.BaseURL, _ = Address(o)
	return server{client: provider.NewClient(o), model: o.Model}
}

func (s server) ListModels(ctx context.Context) ([]string, error) {
	var list struct{ Data []struct{ ID string } }
	err := s.client.Get(ctx, "models", &list)
	var names []string
	for _, model := range list.Data {
		names = append(names, strings.TrimPrefix(model.ID, "models/")) // Gemini adds that.
	}
	return names, err
}

// nearestEffort is what to ask of a model that has refused an effort: some cannot stop reasoning,
// and others take no such setting.
func nearestEffort(refused agents.Reasoning) agents.Reasoning {
	if refused == agents.ReasoningNone {
		return agents.ReasoningLow
	}
	return ""
}
