package engagement

import (
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// SpendLimit is one of the venue's limits, as it stands for the principal. Its amounts are in the limit's own unit.
type SpendLimit struct {
	Name event.Limit
	// Left does not count what calls in flight have reserved. Reserved is that.
	Left, Reserved int64
	// Reason is a clause that says that the limit is reached, and when it lifts.
	Reason string
}

// Rate bounds what a call to a model costs, whichever of its fallbacks answers.
type Rate struct {
	// ModelID is the provider's id for the model that is asked first.
	ModelID         string
	Price           event.Price
	MaxOutputTokens int64
}

// most is the most that a call can be charged.
func (r Rate) most(input, output int64) event.Charge {
	p := r.Price
	return event.Usage{Input: input, Output: output}.Charge(&event.Price{Input: max(p.Input, p.CacheRead, p.CacheWrite), Output: p.Output})
}

// DayCharge is what an engagement has been charged on one UTC day.
type DayCharge struct {
	Day string
	// Total includes Reserved, which calls in flight have yet to settle.
	Total, Reserved event.Charge
}

// Day names the UTC day of t.
func Day(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// ChargedSince returns how the charges differ from those of an earlier state.
func (s *State) ChargedSince(earlier *State) (changes []DayCharge) {
	for i, c := range s.Charged {
		if i < len(earlier.Charged) {
			c.Total, c.Reserved = c.Total.Minus(earlier.Charged[i].Total), c.Reserved.Minus(earlier.Charged[i].Reserved)
		}
		if c != (DayCharge{Day: c.Day}) {
			changes = append(changes, c)
		}
	}
	return changes
}

func (s *State) charge(day string, total, reserved event.Charge) {
	s.Charged = slices.Clone(s.Charged)
	i := slices.IndexFunc(s.Charged, func(c DayCharge) bool { return c.Day == day })
	if i < 0 {
		i, s.Charged = len(s.Charged), append(s.Charged, DayCharge{Day: day})
	}
	s.Charged[i].Total, s.Charged[i].Reserved = s.Charged[i].Total.Plus(total), s.Charged[i].Reserved.Plus(reserved)
}

// reserve sets aside the most that a turn's call can cost.
func (s *State) reserve(turn *Turn, at time.Time, most event.Charge) {
	turn.reserved, turn.reservedOn = most, Day(at)
	s.charge(turn.reservedOn, most, most)
}

// settle replaces a turn's reservation with what the call cost, on the day when it was reserved.
func (s *State) settle(turn *Turn, cost Cost) {
	s.addCost(turn, cost)
	s.charge(turn.reservedOn, cost.Charged.Minus(turn.reserved), event.Charge{}.Minus(turn.reserved))
	turn.reserved = event.Charge{}
}

// failedCharge is what an attempt that brought no usage may have been billed.
func (t *Turn) failedCharge(billed agents.Billing, price *event.Price) event.Charge {
	switch billed {
	case agents.BilledNothing:
		return event.Charge{}
	case agents.BilledInput:
		return event.Usage{Input: t.ModelCall.InputTokens}.Charge(price)
	default:
		return t.reserved
	}
}

// limitExceededBy returns the first limit that cannot pay a charge, even once the calls in flight have settled.
func (p Policy) limitExceededBy(c event.Charge) *SpendLimit {
	for i, limit := range p.SpendLimits {
		if cost := limit.Name.Of(c); cost > 0 && cost > limit.Left {
			return &p.SpendLimits[i]
		}
	}
	return nil
}

// canReserve reports whether every limit can pay a charge beside the calls in flight.
func (p Policy) canReserve(c event.Charge) bool {
	return !slices.ContainsFunc(p.SpendLimits, func(l SpendLimit) bool { return l.Name.Of(c) > max(l.Left-l.Reserved, 0) })
}

// affordableOutput lowers a call's output until the limits can pay for the call.
func (p Policy) affordableOutput(rate Rate, input, output int64) int64 {
	return int64(sort.Search(int(output), func(n int) bool { return p.limitExceededBy(rate.most(input, int64(n)+1)) != nil }))
}

// LimitStopping returns the limit, if any, that cannot pay for a call with that input and a short answer.
func (p Policy) LimitStopping(agent agents.Name, input int64) *SpendLimit {
	return p.limitExceededBy(p.ModelRates[agent].most(input, minOutputTokens))
}

func (p Policy) spendLimitReason(name event.Limit) string {
	if i := slices.IndexFunc(p.SpendLimits, func(l SpendLimit) bool { return l.Name == name }); i >= 0 {
		return p.SpendLimits[i].Reason
	}
	return fmt.Sprintf("the work reached a limit (%s), which has since been lifted", name)
}

// Retry asks to repeat an attempt that may have been billed. If that cannot be paid for, the turn fails.
// If only other calls' reservations are in the way, the call ends, and the turn waits to make another.
type Retry struct {
	Attempt event.AttemptID
	Billed  agents.Billing
	Price   *event.Price
	ModelID string
	// Error says why the attempt failed.
	Error string
}

func (c Retry) decide(d *decision) {
	member := d.memberMaking(c.Attempt)
	if member == nil || member.Turn.ModelCall == nil {
		return
	}
	turn := member.Turn
	charge := turn.failedCharge(c.Billed, c.Price)
	budgetPays := d.budgetOwner(turn.Mail).Account.Left().Tokens >= turn.ModelCall.InputTokens
	limitsPay := d.policy.limitExceededBy(charge.Plus(turn.reserved)) == nil
	if budgetPays && d.policy.canReserve(charge) {
		d.emit(event.ModelRetried{Agent: member.Agent, Attempt: c.Attempt, ModelID: c.ModelID, Charged: charge, Error: c.Error})
		return
	}
	d.emit(event.ModelFailed{
		Agent: member.Agent, Attempt: c.Attempt, Failure: event.RetryUnaffordable, Error: c.Error, Billed: c.Billed,
		CallDetails: event.CallDetails{ModelID: c.ModelID, Price: c.Price},
	})
	if !budgetPays || !limitsPay {
		d.endTurn(member, event.TurnEnded{Status: event.Failed, Error: c.Error + ", and too little is left to pay for another attempt"})
	}
}
