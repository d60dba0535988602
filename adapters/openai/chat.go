package openai

import (
	"context"
	"net/http"
	"regexp"

	"github.com/greenroom/greenroom/adapters/internal/provider"
	"github.com/greenroom/greenroom/agents"
)

// chatOpaqueAPI marks the opaque fields of chat completions. It is stored.
const chatOpaqueAPI = "openai"

// chatAPI is chat completions, as vLLM, llama.cpp, OpenRouter, Gemini, DeepSeek and others serve it.
type chatAPI struct{ server }

type chatCall = provider.Request[chatSettings]

// chatSettings are what a server has been found to need.
type chatSettings struct {
	effort agents.Reasoning
	// effortForced is set if the model takes tools here only when it does not reason.
	effortForced bool
	// newLimitName sends max_completion_tokens. It is not the default, as some servers ignore it.
	newLimitName bool
	// noStreamOptions and noStream are for servers that refuse those fields.
	noStreamOptions, noStream bool
	// fillSignatures and fillReasoning give placeholders to the steps that another model made.
	fillSignatures, fillReasoning bool
}

func (a chatAPI) Send(ctx context.Context, call *chatCall, onText func(string)) (agents.Response, error) {
	resp, err := a.client.Post(ctx, "chat/completions", newChatRequest(a.model, call))
	if err != nil {
		return agents.Response{}, err
	}
	defer resp.Body.Close()
	if provider.IsEventStream(resp) {
		return readChatStream(resp.Body, onText)
	}
	return readChatAnswer(resp.Body, onText)
}

var (
	wantsNewLimitName = regexp.MustCompile(`(?i)(unsupported|not supported).*max_completion_tokens`)
	limitTooLarge     = regexp.MustCompile(`(?i)max_(completion_|output_)?tokens.*(too large|less than or equal|valid range)|` +
		`requested.*\d+ (in the completion|in the output|output tokens)`)
	wantsNoReasoning   = regexp.MustCompile(`reasoning_effort to .none`)
	aboutEffort        = regexp.MustCompile(`(?i)reasoning[_. ]?effort`)
	aboutStreamOptions = regexp.MustCompile(`(?i)stream_options|include_usage`)
	aboutStream        = regexp.MustCompile(`(?i)(cannot|not support|unsupported|must be verified).*\bstream|\bstream(ing)?\b.*(not support|unsupported|must be false)`)
	wantsSignature     = regexp.MustCompile(`(?i)missing.*thought.signature`)
	wantsReasoning     = regexp.MustCompile(`(?i)(missing|requires?d?|must (have|include|contain|carry))\b.*reasoning_content|` +
		`reasoning_content.*(missing|required|must be)`)
	aboutOpaque = regexp.MustCompile(`(?i)extra_content|reasoning_(content|details)|(invalid|corrupt).*signature`)
)

func (chatAPI) Repair(call *chatCall, f *provider.Failure) bool {
	switch s := &call.Settings; {
	case !s.newLimitName && f.Rejects(wantsNewLimitName):
		s.newLimitName = true
	case !s.effortForced && f.Rejects(wantsNoReasoning):
		s.effort, s.effortForced = agents.ReasoningNone, true
	case !s.effortForced && s.effort != "" && f.Rejects(aboutEffort):
		s.effort = nearestEffort(s.effort)
	case call.MaxOutputTokens > 0 && f.Rejects(limitTooLarge):
		call.MaxOutputTokens = 0 // The server's own limit is the lower, so the budget holds.
	case !s.noStreamOptions && f.Rejects(aboutStreamOptions):
		s.noStreamOptions = true
	case !s.noStream && (f.Rejects(aboutStream) || f.Status == http.StatusInternalServerError && f.Says(aboutStream)):
		s.noStream = true
	case !s.fillSignatures && f.Rejects(wantsSignature):
		s.fillSignatures = true
	case !s.fillReasoning && f.Rejects(wantsReasoning):
		s.fillReasoning = true
	case !call.WithoutOpaque && f.Rejects(aboutOpaque) && !f.Rejects(wantsReasoning):
		call.WithoutOpaque = true // They came from another server, before a fallback.
	default:
		return false
	}
	return true
}
