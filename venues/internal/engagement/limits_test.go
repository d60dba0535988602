package engagement_test

import (
	"strings"
	"testing"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

func TestAnExhaustedEndingNamesWhatToRaise(t *testing.T) {
	for want, tt := range map[string]struct {
		agent agents.Name
		limit func(*agents.Budget)
	}{
		"model calls (modelCalls in its budget)":                         {builder, func(b *agents.Budget) { b.ModelCalls = 1 }},
		"tokens (tokens in its budget)":                                  {builder, func(b *agents.Budget) { b.Tokens = 1000 }},
		"time (wallMs in its budget)":                                    {builder, func(b *agents.Budget) { b.WallMs = 1000 }},
		"model calls (its share of modelCalls in the budget of planner)": {planner, func(b *agents.Budget) { b.ModelCalls = 20 }},
		"time (its share of wallMs in the budget of planner)":            {planner, func(b *agents.Budget) { b.WallMs = 1000 }},
	} {
		p := beginAsked(t, func(p *scenario.Play) { tt.limit(&p.Terms(tt.agent).Budget) })
		if strings.HasPrefix(want, "time") {
			p.Fails(builder, event.OutOfTime, "")
		} else {
			for !callInFlight(p, builder).Last {
				p.Calls(builder, lookUp)
			}
			p.Replies(builder, "Half.")
		}
		p.Replies(planner, "Half of it.")
		ended(t, p, event.Exhausted, event.CauseBudget, "builder ran out of "+want)
	}
}

func TestALargeToolResultIsTrimmedForALastCall(t *testing.T) {
	p := beginAsked(t, func(p *scenario.Play) { p.Terms(builder).Budget.Tokens = 20_000 })
	p.Calls(builder, readFile("a"))
	scenario.One[event.Trimmed](t, p.Reports(builder, engagement.Report{Text: strings.Repeat("word", 50_000)}).Added)
	if call := callInFlight(p, builder); !call.Last || call.InputTokens < 5000 || call.MaxOutputTokens < 512 {
		t.Fatalf("the call is %+v", call)
	}
	says(t, resultFor(t, planner, p.Replies(builder, "It is long.")).Text, `"status":"exhausted","reply":"It is long."`)
	equal(t, "window after the turn", p.Member(builder).Window, 0)
}
