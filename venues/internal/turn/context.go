package turn

import (
	"cmp"
	"math"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
)

// smallestWindow is shown even to a model whose context seems to have no room for it.
const smallestWindow = 256

// ContextTokens returns the largest context among a model and its fallbacks, or zero if any is unknown.
func (r *Runner) ContextTokens(name string) (most int64) {
	for ; name != ""; name = r.Models[name].Fallback {
		if r.Models[name].ContextTokens == 0 {
			return 0
		}
		most = max(most, r.Models[name].ContextTokens)
	}
	return most
}

// transcriptRoom returns how many estimated tokens of transcript fit the model's context beside
// the request's system prompt, its tools and an answer. It is zero if the context's size is unknown.
// A quarter is kept back, since the estimate runs low for code and for many languages.
func transcriptRoom(model Model, req agents.Request) int64 {
	if model.ContextTokens == 0 {
		return 0
	}
	return max((model.ContextTokens-answerReserve(model))*3/4-requestTokens(req), smallestWindow)
}

// outputRoom returns the longest answer that fits the context. Some servers refuse a higher limit.
func outputRoom(model Model, req agents.Request) int64 {
	if model.ContextTokens == 0 {
		return math.MaxInt64
	}
	return max(model.ContextTokens-requestTokens(req)*4/3, answerReserve(model))
}

func answerReserve(model Model) int64 {
	return min(cmp.Or(model.MaxOutputTokens, math.MaxInt64), model.ContextTokens/4)
}

// requestTokens estimates the texts of a request.
func requestTokens(req agents.Request) int64 {
	tokens := engagement.EstimateTokens(req.System)
	for _, tool := range req.Tools {
		tokens += engagement.EstimateTokens(tool.Name, tool.Description, string(tool.Parameters))
	}
	for _, m := range req.Messages {
		tokens += engagement.EstimateTokens(m.Text)
		for _, call := range m.ToolCalls {
			tokens += engagement.EstimateTokens(call.Name, call.Arguments)
		}
	}
	return tokens
}
