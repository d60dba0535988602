package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/openai/openai-go/v3/responses"

	"github.com/greenroom/greenroom/adapters/internal/provider"
	"github.com/greenroom/greenroom/agents"
)

// responsesOpaqueAPI marks the opaque fields of Responses. It is stored.
const responsesOpaqueAPI = "openai-responses"

// responsesAPI keeps no state at the provider: each request holds the whole transcript.
type responsesAPI struct{ server }

type responsesCall = provider.Request[responsesSettings]

// responsesSettings are what a model has been found to need.
type responsesSettings struct {
	effort agents.Reasoning
	// noEncryptedContent is for a model that does not reason, and refuses to be asked for it.
	noEncryptedContent bool
}

func (a responsesAPI) Send(ctx context.Context, call *responsesCall, onText func(string)) (agents.Response, error) {
	baseURL, err := a.client.BaseURL()
	if err != nil {
		return agents.Response{}, err
	}
	// A service, unlike the SDK's client, takes nothing from the environment.
	service := responses.NewResponseService(option.WithBaseURL(baseURL), option.WithHTTPClient(a.client), option.WithMaxRetries(0))
	var raw *http.Response
	stream := service.NewStreaming(ctx, newResponsesRequest(a.model, call), option.WithResponseInto(&raw))
	defer stream.Close()
	switch {
	case stream.Err() != nil:
		return agents.Response{}, provider.StreamError(stream.Err())
	case provider.IsEventStream(raw):
		return readResponsesStream(stream, onText)
	}

	data, err := provider.ReadAll(raw.Body, provider.MaxResponseBytes)
	if err != nil {
		return agents.Response{}, err
	}
	var whole responses.Response
	if json.Unmarshal(data, &whole) != nil || !whole.JSON.Output.Valid() && !whole.JSON.Error.Valid() {
		return agents.Response{}, provider.ErrMalformed
	}
	resp, err := readResponse(whole)
	onText(resp.Text)
	return resp, err
}

func readResponsesStream(stream *ssestream.Stream[responses.ResponseStreamEventUnion], onText func(string)) (agents.Response, error) {
	var items []responses.ResponseOutputItemUnion
	for stream.Next() {
		switch event := stream.Current(); event.Type {
		case "response.output_text.delta", "response.refusal.delta":
			onText(event.Delta)
		case "response.output_item.done":
			items = append(items, event.Item)
		case "response.completed", "response.incomplete", "response.failed":
			if len(event.Response.Output) == 0 { // Some servers do not repeat the items here.
				event.Response.Output = items
			}
			return readResponse(event.Response)
		case "error":
			return agents.Response{}, provider.ParseFailure([]byte(event.RawJSON()))
		}
	}
	if failed, ok := errors.AsType[*ssestream.StreamError](stream.Err()); ok {
		return agents.Response{}, provider.ParseFailure(failed.Event.Data)
	}
	return agents.Response{}, provider.StreamError(stream.Err())
}

func readResponse(r responses.Response) (agents.Response, error) {
	u := r.Usage
	resp := agents.Response{Model: r.Model, Usage: agents.Usage{
		InputTokens: u.InputTokens, OutputTokens: u.OutputTokens, ReasoningTokens: u.OutputTokensDetails.ReasoningTokens,
		CacheReadTokens: u.InputTokensDetails.CachedTokens, CacheWriteTokens: u.InputTokensDetails.CacheWriteTokens,
	}}
	if r.JSON.Error.Valid() || r.Status == responses.ResponseStatusFailed {
		return resp, provider.ParseFailure([]byte(r.Error.RawJSON()))
	}
	var layout []outputPlace
	for _, item := range r.Output {
		switch item.Type {
		case "function_call":
			resp.ToolCalls = append(resp.ToolCalls, agents.ToolCall{Name: item.Name, Arguments: cmp.Or(item.Arguments.OfString, "{}")})
			layout = append(layout, outputPlace{Call: true})
		case "message":
			layout = append(layout, outputPlace{Text: true, Phase: responses.EasyInputMessagePhase(item.Phase)})
		case "reasoning":
			// With no content, an item only refers to what the provider has not stored.
			if item.EncryptedContent != "" || len(item.Content) > 0 {
				layout = append(layout, outputPlace{Reasoning: json.RawMessage(item.RawJSON())})
			}
		}
	}
	resp.Text = answerText(r.Output)
	if r.IncompleteDetails.Reason == "content_filter" {
		return agents.Response{Model: resp.Model, Usage: resp.Usage}, provider.ErrWithheld
	}
	resp.Truncated = r.Status == responses.ResponseStatusIncomplete
	if slices.ContainsFunc(layout, func(p outputPlace) bool { return p.Reasoning != nil || p.Phase != "" }) {
		data, _ := json.Marshal(layout) // Its parts were just read as JSON.
		resp.Opaque = agents.Opaque{API: responsesOpaqueAPI, Data: data}
	}
	return resp, nil
}

// answerText joins the messages. Commentary on the work is left out once there is a final answer.
func answerText(output []responses.ResponseOutputItemUnion) string {
	hasFinal := slices.ContainsFunc(output, func(item responses.ResponseOutputItemUnion) bool {
		return item.Phase == responses.ResponseOutputMessagePhaseFinalAnswer
	})
	var messages []string
	for _, item := range output {
		if item.Type != "message" || hasFinal && item.Phase == responses.ResponseOutputMessagePhaseCommentary {
			continue
		}
		var text strings.Builder
		for _, part := range item.Content {
			text.WriteString(part.Text + part.Refusal)
		}
		messages = append(messages, text.String())
	}
	return strings.Join(messages, "\n\n")
}

var (
	noEncryptedContent = regexp.MustCompile(`(?i)encrypted content is not supported|^"?include\b|"include(\[\d\])?"`)
	aboutReasoningItem = regexp.MustCompile(`(?i)encrypted.content|type .reasoning|reasoning item|'rs_`)
)

func (responsesAPI) Repair(call *responsesCall, f *provider.Failure) bool {
	switch s := &call.Settings; {
	case s.effort != "" && f.Rejects(aboutEffort):
		s.effort = nearestEffort(s.effort)
	case call.MaxOutputTokens > 0 && f.Rejects(limitTooLarge):
		call.MaxOutputTokens = 0 // The server's own limit is the lower, so the budget holds.
	case !s.noEncryptedContent && f.Rejects(noEncryptedContent):
		s.noEncryptedContent = true
	case !call.WithoutOpaque && f.Says(aboutReasoningItem):
		call.WithoutOpaque = true // Another model or account wrote them, before a fallback.
	default:
		return false
	}
	return true
}
