package engagement

import (
	"cmp"
	"fmt"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

// minWindow is the least of a transcript that makes a last call worth its cost.
const minWindow = 1024

// iterationLimit is an agent's own limit on the model calls of one turn.
const iterationLimit event.Limit = "max_iterations"

// isLastIteration reports whether the turn's next call is the last that max_iterations allows.
// A call that brought no response, and is made again, does not count.
func (d *decision) isLastIteration(member *Member) bool {
	agent := d.policy.Agents[member.Agent]
	return agent != nil && agent.MaxIterations > 0 && member.Turn.iterations+1 >= agent.MaxIterations
}

// answersInOneIteration reports whether an agent with a max_iterations of 1 has given its answer.
// It never has a second call, so nothing was cut short.
func answersInOneIteration(turn *Turn, call event.ModelCalled) bool {
	return call.Limit == iterationLimit && turn.iterations == 1 && turn.lastText != ""
}

// trimOrEnd handles a turn that cannot afford its next call. If tool results put the prompt
// over its budget, it is trimmed for one last call.
func (d *decision) trimOrEnd(member *Member) {
	under := member.Turn.Mail
	end := event.TurnEnded{Status: event.LimitReached, Limit: event.TokenLimit}
	switch window := d.affordableWindow(member); {
	case d.timeLeft(under) <= 0:
		end.Limit = event.TimeLimit
	case d.budgetOwner(under).Account.Left().ModelCalls < 1:
		end.Limit = event.CallLimit
	case window >= minWindow && d.policy.outsideKind(member.Agent) == "" && len(member.Transcript[len(member.Transcript)-1].Results) > 0:
		d.emit(event.Trimmed{Agent: member.Agent, Window: window, ForLastCall: true})
		return
	}
	d.endTurn(member, end)
}

// affordableWindow is how much of its transcript an agent's tokens pay for. It keeps back room for
// an answer, a quarter for error, and as much again as the provider has counted above the estimate.
func (d *decision) affordableWindow(member *Member) int64 {
	under := member.Turn.Mail
	fixed := d.fixedTokens(member.Agent, d.OfferedTools(d.policy, under))
	room := ledger.Fraction(d.budgetOwner(under).Account.Left().Tokens-answerTokens, 3, 4)
	if estimated, corrected := fixed+member.shownTokens(), d.nextInput(member, under); corrected > estimated {
		room = int64(float64(room) * float64(estimated) / float64(corrected))
	}
	return room - fixed
}

// cutOffBy tells which cap an answer reached. The usage may be an estimate, so near enough counts.
func cutOffBy(call event.ModelCalled, usage event.Usage) event.Limit {
	if usage.Output >= ledger.Fraction(call.MaxOutputTokens, 9, 10) {
		return cmp.Or(call.OutputLimit, event.TokenLimit)
	}
	return event.OutputLimit
}

// WasCutOff reports whether the mail stopped at its model's output limit, and not at its budget.
func (m *Mail) WasCutOff() bool {
	return m.Result.Status == event.LimitReached && m.LastTurn.Limit == event.OutputLimit
}

var limitNouns = map[event.Limit]string{event.CallLimit: "model calls", event.TokenLimit: "tokens", event.TimeLimit: "time"}

// limitReason says what a mail ran out of, and so which setting would have to be raised.
func (d *decision) limitReason(m *Mail) string {
	limit := m.LastTurn.Limit
	switch owner := d.budgetBehind(m, limit); {
	case limit == "":
		return fmt.Sprintf("%s reached the end of its budget", m.To)
	case limit.OfVenue():
		return d.policy.spendLimitReason(limit)
	case m.WasCutOff():
		return fmt.Sprintf("the answer of %s was cut off at the model's output limit (%s)", m.To, limit)
	case limit == iterationLimit:
		return fmt.Sprintf("%s ran out of model calls for one turn (%s in its agent.json)", m.To, limit)
	case owner == m.To:
		return fmt.Sprintf("%s ran out of %s (%s in its budget)", m.To, limitNouns[limit], limit)
	default:
		return fmt.Sprintf("%s ran out of %s (its share of %s in the budget of %s)", m.To, limitNouns[limit], limit, owner)
	}
}

// budgetBehind returns the agent whose own budget set a mail's limit: the nearest above it that
// was granted all that it may have, or else the lead.
func (d *decision) budgetBehind(m *Mail, limit event.Limit) agents.Name {
	for above := range d.lineage(m.ID) {
		switch own := d.policy.terms(above.To).Budget; {
		case limit == event.CallLimit && above.Grant.ModelCalls >= own.ModelCalls,
			limit == event.TokenLimit && above.Grant.Tokens >= own.Tokens,
			limit == event.TimeLimit && int64(above.allowance) >= own.WallMs:
			return above.To
		}
	}
	return d.Lead
}
