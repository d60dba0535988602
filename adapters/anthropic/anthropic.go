// Package anthropic talks to models through Anthropic's Messages API, with Anthropic's SDK.
package anthropic

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/greenroom/greenroom/adapters/internal/provider"
	"github.com/greenroom/greenroom/agents"
)

const (
	// opaqueAPI marks the opaque fields that are ours. It is stored.
	opaqueAPI      = "anthropic"
	defaultBaseURL = "https://api.anthropic.com"
)

// Options configure a model. BaseURL is the address with or without /v1.
type Options = provider.Options

// New returns the model. It makes no request.
func New(o Options) agents.StreamingModel {
	o.BaseURL = Address(o)
	return provider.NewModel(o, messagesAPI{client: provider.NewClient(o), model: o.Model}, settings{thinking: thinkingChoices(o.Reasoning)})
}

// Address returns the server's address, without /v1.
func Address(o Options) string {
	return strings.TrimSuffix(strings.TrimRight(cmp.Or(o.BaseURL, defaultBaseURL), "/"), "/v1")
}

type messagesAPI struct {
	client *provider.Client
	model  string
}

type call = provider.Request[settings]

// settings are what a model has been found to need.
type settings struct {
	// thinking lists the ways to ask for the configured reasoning that the model has not refused.
	thinking []thinkingMode
}

// sdkOptions are for a service, which unlike the SDK's client takes nothing from the environment.
func (a messagesAPI) sdkOptions() ([]option.RequestOption, error) {
	baseURL, err := a.client.BaseURL()
	return []option.RequestOption{
		option.WithBaseURL(baseURL), option.WithHTTPClient(a.client),
		option.WithMaxRetries(0), option.WithStreamIdleTimeout(0), option.WithoutOpenTelemetry(),
	}, err
}

func (a messagesAPI) Send(ctx context.Context, c *call, onText func(string)) (agents.Response, error) {
	options, err := a.sdkOptions()
	if err != nil {
		return agents.Response{}, err
	}
	var raw *http.Response
	service := sdk.NewMessageService(options...)
	stream := service.NewStreaming(ctx, newRequest(a.model, c), option.WithResponseInto(&raw))
	defer stream.Close()
	switch {
	case stream.Err() != nil:
		return agents.Response{}, provider.StreamError(stream.Err())
	case provider.IsEventStream(raw):
		return readStream(stream, onText)
	}
	return readAnswer(raw.Body, onText)
}

var (
	limitTooLarge      = regexp.MustCompile(`max_tokens: \d+ > (\d+)`)
	aboutThinkingBlock = regexp.MustCompile(`(?i)signature|thinking.? block|messages\.\d+.*thinking`)
	aboutThinking      = regexp.MustCompile(`(?i)thinking|effort|output_config`)
)

func (messagesAPI) Repair(c *call, f *provider.Failure) bool {
	switch match := limitTooLarge.FindStringSubmatch(f.Message); {
	case match != nil && f.Rejects(limitTooLarge):
		limit, _ := strconv.ParseInt(match[1], 10, 64) // Digits only.
		lower := limit > 0 && limit < c.MaxOutputTokens
		c.MaxOutputTokens = min(limit, c.MaxOutputTokens)
		return lower
	case len(c.Settings.thinking) > 0 && f.Rejects(aboutThinking) && !f.Rejects(aboutThinkingBlock):
		c.Settings.thinking = c.Settings.thinking[1:]
	case !c.WithoutOpaque && f.Rejects(aboutThinking):
		// A signature binds its block to the model, the tools and the messages before it,
		// which a fallback, a last call or a trimmed history changes.
		c.WithoutOpaque = true
	default:
		return false
	}
	return true
}

func (a messagesAPI) ListModels(ctx context.Context) ([]string, error) {
	options, err := a.sdkOptions()
	if err != nil {
		return nil, err
	}
	service := sdk.NewModelService(options...)
	page, err := service.List(ctx, sdk.ModelListParams{Limit: sdk.Int(1000)})
	if err != nil {
		return nil, provider.StreamError(err)
	}
	var names []string
	for _, model := range page.Data {
		names = append(names, model.ID)
	}
	return names, nil
}
