// Package provider is what the model adapters share: the HTTP client, limits, retries, the wording
// of failures, and the repairs that make any transcript acceptable to a strict server.
package provider

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/greenroom/greenroom/agents"
)

// Options configure a model. Nothing is taken from the environment.
type Options struct {
	// BaseURL is the server's address. Empty is the provider's own.
	BaseURL string
	// APIKey may be empty for a local server.
	APIKey string
	// Headers are sent with every request, and replace those of the same name.
	Headers map[string]string
	Model   string
	// Reasoning is asked for. A model that refuses the level gets the nearest setting that it takes.
	Reasoning agents.Reasoning
	// Timeout bounds one attempt. Zero is ten minutes.
	Timeout time.Duration
	// IdleTimeout bounds the time in which the server sends nothing. Zero leaves that to Timeout.
	IdleTimeout time.Duration
	// MaxOutputTokens bounds one answer, reasoning included. Zero is 8,192.
	MaxOutputTokens int64
	// ContextTokens is the context size to ask for, where the API lets the client choose it.
	ContextTokens int64
}

// secrets returns the values that must stay out of errors.
func (o Options) secrets() []string {
	secrets := []string{strings.TrimSpace(o.APIKey)}
	for _, value := range o.Headers {
		for word := range strings.FieldsSeq(value) {
			if len(word) >= 8 {
				secrets = append(secrets, word)
			}
		}
	}
	return secrets
}

// API is one way to talk to a model. S holds the settings that this model is found to need.
type API[S any] interface {
	// Send makes one request, and calls onText with each piece of the answer's text.
	// A failure of the server, or of the connection to it, is a *Failure.
	Send(ctx context.Context, req *Request[S], onText func(string)) (agents.Response, error)
	// Repair changes the request to avoid what the server rejected, and reports whether it did.
	// It must run out of changes to make.
	Repair(req *Request[S], rejection *Failure) bool
	agents.ModelLister
}

// Request is one call, with the repairs made to it so far.
type Request[S any] struct {
	agents.Request
	// Settings are kept for later calls, if this one succeeds.
	Settings S
	// WithoutOpaque is set once the server has refused what an earlier response wanted back.
	WithoutOpaque bool

	// unread names the PDFs that were dropped.
	unread []string
}

// NewModel returns a model that talks through api, with retries and repairs. It makes no request.
func NewModel[S any](o Options, api API[S], settings S) agents.StreamingModel {
	m := &model[S]{API: api, options: o}
	m.settings.Store(&settings)
	return m
}

type model[S any] struct {
	API[S]
	options  Options
	settings atomic.Pointer[S]
}

func (m *model[S]) Complete(ctx context.Context, req agents.Request) (agents.Response, error) {
	return m.Stream(ctx, req, func(agents.Delta) {})
}

func (m *model[S]) Stream(ctx context.Context, original agents.Request, onDelta func(agents.Delta)) (agents.Response, error) {
	req := &Request[S]{Request: original, Settings: *m.settings.Load()}
	req.Messages = transcript(req.Messages)
	req.MaxOutputTokens = outputTokens(m.options.MaxOutputTokens, req.MaxOutputTokens)

	var wroteText, repaired bool
	send := func(ctx context.Context) (agents.Response, error) {
		if wroteText {
			wroteText = false
			onDelta(agents.Delta{Restart: true})
		}
		return m.Send(ctx, req, func(text string) {
			if text != "" {
				wroteText = true
				onDelta(agents.Delta{Text: text})
			}
		})
	}
	repair := func(f *Failure) bool {
		if m.Repair(req, f) {
			repaired = true
			return true
		}
		return req.dropFiles(f)
	}
	var billed agents.Billing
	x := Exchange[agents.Response]{Send: send, Repair: repair, Failed: func(b agents.Billing) { billed = b }}
	if req.BeforeRetry != nil {
		x.BeforeRetry = func(cause error) error { return req.BeforeRetry(billed, cause) }
	}
	resp, err := Call(ctx, m.options, x)
	resp.Unread = req.unread
	switch {
	case err != nil && resp.Usage == (agents.Usage{}):
		resp.Billed = billed
	case err != nil:
	case sizeOf(resp) >= MaxResponseBytes:
		return agents.Response{Model: resp.Model, Usage: resp.Usage}, ErrTooLarge
	case repaired:
		m.settings.Store(&req.Settings)
	}
	return resp, err
}

func sizeOf(resp agents.Response) int {
	size := len(resp.Text) + len(resp.Opaque.Data)
	for _, call := range resp.ToolCalls {
		size += len(call.Name) + len(call.Arguments) + len(call.Opaque.Data)
	}
	return size
}
