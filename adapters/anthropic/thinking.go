package anthropic

import (
	sdk "github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/greenroom/greenroom/agents"
)

// minThinkingTokens is the smallest budget that the API takes.
const minThinkingTokens = 1024

// thinkingMode is one way to ask for an amount of reasoning. Each model takes only some.
type thinkingMode struct {
	config sdk.ThinkingConfigParamUnion
	effort sdk.OutputConfigEffort
	// budgetQuarters, if set, asks for that many quarters of the output limit, as older models need.
	budgetQuarters int64
}

// thinkingChoices lists the ways to ask for a level, the nearest first.
func thinkingChoices(level agents.Reasoning) []thinkingMode {
	switch level {
	case "":
		return nil
	case agents.ReasoningNone:
		return []thinkingMode{
			{config: sdk.ThinkingConfigParamUnion{OfDisabled: new(sdk.NewThinkingConfigDisabledParam())}},
			{config: sdk.ThinkingConfigParamUnion{OfBetweenTools: new(sdk.NewThinkingConfigBetweenToolsParam())}},
			{effort: sdk.OutputConfigEffortLow},
		}
	default:
		return []thinkingMode{
			{config: sdk.ThinkingConfigParamUnion{OfAdaptive: &sdk.ThinkingConfigAdaptiveParam{}}, effort: sdk.OutputConfigEffort(level)},
			{budgetQuarters: map[agents.Reasoning]int64{agents.ReasoningLow: 1, agents.ReasoningMedium: 2, agents.ReasoningHigh: 3}[level]},
		}
	}
}

// setThinking asks in the first way that the model has not refused. With a budget, the API demands
// the thinking of earlier calls, and room for the answer.
func setThinking(r *sdk.MessageNewParams, c *call) {
	if len(c.Settings.thinking) == 0 {
		return
	}
	t := c.Settings.thinking[0]
	r.Thinking, r.OutputConfig.Effort = t.config, t.effort
	if budget := r.MaxTokens * t.budgetQuarters / 4; budget >= minThinkingTokens && !c.WithoutOpaque {
		r.Thinking = sdk.ThinkingConfigParamOfEnabled(budget)
	}
}
