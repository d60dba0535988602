package acp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters/internal/provider"
	"github.com/greenroom/greenroom/agents"
)

// API is a way to call a model. Its value is the path below /v1.
type API string

// The APIs that calls can be metered on.
const (
	Messages  API = "messages"
	Responses API = "responses"
	Chat      API = "chat/completions"
)

// Upstream is the model that a program's calls go to. Its BaseURL ends in /v1, or what stands for that.
type Upstream struct {
	provider.Options
	API API
}

// forwardedHeaders choose a version of an API. No other header of the program's is passed on.
var forwardedHeaders = []string{"Anthropic-Version", "Anthropic-Beta", "Openai-Beta"}

// proxy passes a program's model calls on with the real key, each within a reservation.
type proxy struct {
	Upstream
	upstream *provider.Client
	program  Program
}

// callable lists the APIs that a program may call, if its model has this one.
func (api API) callable() []API {
	if api == Messages {
		return []API{Messages}
	}
	return []API{Responses, Chat}
}

// Via is that of agents.RelayedAgent.
func (a *Agent) Via() *agents.Via {
	u := a.opts.Via
	if u == nil {
		return nil
	}
	return &agents.Via{API: string(u.API), Model: u.Model, MaxOutputTokens: u.MaxOutputTokens, ContextTokens: u.ContextTokens}
}

// relayFor returns where a run's model calls go, or nil if the program makes them itself.
func (a *Agent) relayFor(run agents.CodingRun, s agents.Supervisor) *agents.ModelRelay {
	if run.Relay != nil || a.opts.Via == nil {
		return run.Relay
	}
	return &agents.ModelRelay{Via: *a.Via(), Call: func(ctx context.Context, call agents.ModelCall, w http.ResponseWriter) error {
		return a.CallModel(ctx, s, call, w)
	}}
}

func addModelRoutes(routes *http.ServeMux, relay *agents.ModelRelay, c *client) {
	if API(relay.API) == Messages {
		routes.HandleFunc("POST /v1/messages/count_tokens", func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body) // It is an estimate.
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"input_tokens":%d}`, estimateTokens(body))
		})
	}
	for _, api := range API(relay.API).callable() {
		routes.HandleFunc("POST /v1/"+string(api), func(w http.ResponseWriter, r *http.Request) {
			body, err := io.ReadAll(r.Body)
			if err != nil {
				writeError(w, http.StatusBadRequest, err.Error())
			} else if !c.handle(r.Context(), func(ctx context.Context) error {
				return relay.Call(ctx, agents.ModelCall{API: string(api), Header: forwarded(r.Header), Body: body, Said: c.said()}, w)
			}) {
				writeError(w, http.StatusBadRequest, "this turn may make no more model calls")
			}
		})
	}
}

func forwarded(header http.Header) http.Header {
	kept := http.Header{}
	for _, name := range forwardedHeaders {
		for _, value := range header.Values(name) {
			kept.Add(name, value)
		}
	}
	return kept
}

// CallModel is that of agents.RelayedAgent.
func (a *Agent) CallModel(ctx context.Context, s agents.Supervisor, request agents.ModelCall, w http.ResponseWriter) error {
	api, body := API(request.API), request.Body
	if a.opts.Via == nil || !slices.Contains(a.opts.Via.API.callable(), api) {
		writeError(w, http.StatusNotFound, "its model does not have that API")
		return nil
	}
	p := proxy{Upstream: *a.opts.Via, upstream: provider.NewClient(a.opts.Via.Options), program: a.program}
	call, err := parseCall(api, body)
	if err == nil && p.program.needless != "" && bytes.Contains(body, []byte(p.program.needless)) && call.hasSchema() {
		err = errors.New("the gateway does not pay for titles")
	}
	if err != nil {
		writeError(w, http.StatusBadRequest, err.Error())
		return nil
	}
	output, settle, err := s.Reserve(ctx, estimateTokens(body), request.Said)
	if err == nil {
		settle(p.forward(ctx, w, request.Header, api, call.limited(p.Model, output)))
	}
	return err
}

// forward makes one attempt, since the program retries, and copies the answer while it comes.
func (p *proxy) forward(ctx context.Context, w http.ResponseWriter, header http.Header, api API, body []byte) (agents.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(p.Timeout, 10*time.Minute))
	defer cancel()
	began := time.Now()
	resp, err := p.send(ctx, header, api, body)
	if err != nil {
		status, message, billed := provider.Relayed(p.Options, err, time.Since(began))
		if f, ok := errors.AsType[*provider.Failure](err); ok && f.RetryAfter() != nil {
			w.Header().Set("Retry-After", fmt.Sprintf("%.0f", f.RetryAfter().Seconds()))
		}
		writeError(w, status, message)
		return agents.Response{Billed: billed}, errors.New(message)
	}
	defer resp.Body.Close()
	w.Header().Set("Content-Type", resp.Header.Get("Content-Type"))

	meter := meter{api: api}
	if provider.IsEventStream(resp) {
		err = copyEvents(w, resp.Body, &meter)
	} else if body, err = provider.ReadAll(resp.Body, provider.MaxResponseBytes); err == nil {
		meter.read(body)
		meter.ended = true
		_, _ = w.Write(body) // It is paid for, whether or not the program still listens.
	}
	if !meter.ended {
		return agents.Response{Billed: agents.BilledAll}, provider.StreamError(err)
	}
	return agents.Response{Usage: meter.usage()}, nil
}

func (p *proxy) send(ctx context.Context, header http.Header, api API, body []byte) (*http.Response, error) {
	base, err := p.upstream.BaseURL()
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, base+string(api), bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the model's baseUrl is not a valid address")
	}
	req.Header = forwarded(header)
	req.Header.Set("Content-Type", "application/json")
	return p.upstream.Do(req)
}

// copyEvents reads each event before it passes it on, so a program that has its answer has been metered.
func copyEvents(w http.ResponseWriter, events io.Reader, m *meter) error {
	lines, out := bufio.NewScanner(events), http.NewResponseController(w)
	lines.Buffer(nil, provider.MaxResponseBytes)
	for lines.Scan() {
		if data, isData := bytes.CutPrefix(lines.Bytes(), []byte("data:")); isData {
			m.read(bytes.TrimSpace(data))
		}
		if _, err := fmt.Fprintf(w, "%s\n", lines.Bytes()); err != nil {
			return err
		}
		if len(lines.Bytes()) == 0 {
			_ = out.Flush() // The next write fails too.
		}
	}
	return lines.Err()
}

// writeError answers in a shape that the clients of all three APIs read.
func writeError(w http.ResponseWriter, status int, message string) {
	type detail struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	}
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
		kind = "api_error"
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(struct { // The program may have given up.
		Type  string `json:"type"`
		Error detail `json:"error"`
	}{"error", detail{kind, message}})
}
