package engine

import (
	"context"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/authority"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/roster"
	"github.com/greenroom/greenroom/venues/internal/spend"
)

// decide gives a step a command. No other step in the venue can reserve between its reading of the
// limits and its own reservation. The totals change at once, and discard undoes that.
func (c *Change) decide(st *step, at time.Time, command engagement.Command) {
	c.engine.meter.With(st.payer.Venue, later(at, time.Now()), func(account *spend.Account) {
		v, before := c.settings.ByID[st.payer.Venue], st.after
		var limits []spend.Limit
		if v != nil {
			limits = account.Limits(v, st.payer.Person)
		}
		st.policy.SpendLimits = spend.ForPolicy(limits, st.forGuest)
		st.after = engagement.Decide(before, st.policy, at, command)
		changes := st.after.ChargedSince(before)
		if account.Add(st.payer.Person, changes...); v == nil || len(changes) == 0 {
			return
		}
		for i, limit := range account.Limits(v, st.payer.Person) {
			if limit.NearlyReached() && !limits[i].NearlyReached() {
				st.nearlyReached = append(st.nearlyReached, limit)
			}
		}
	})
}

// addCharges changes the totals outside a decision.
func (e *Engine) addCharges(payer spend.Payer, changes []engagement.DayCharge) {
	if len(changes) > 0 {
		e.meter.With(payer.Venue, time.Now(), func(account *spend.Account) { account.Add(payer.Person, changes...) })
		e.meter.Settled.Notify(payer.Venue)
	}
}

func payerOf(o event.Opened) spend.Payer { return spend.Payer{Venue: o.Venue, Person: o.Principal.ID} }

// reservations returns what an engagement's calls in flight have reserved, leaving the totals as they are.
func reservations(s *engagement.State) (reserved []engagement.DayCharge) {
	for _, c := range s.Charged {
		if c.Reserved != (event.Charge{}) {
			reserved = append(reserved, engagement.DayCharge{Day: c.Day, Reserved: c.Reserved})
		}
	}
	return reserved
}

func negated(changes []engagement.DayCharge) []engagement.DayCharge {
	for i, c := range changes {
		changes[i].Total, changes[i].Reserved = event.Charge{}.Minus(c.Total), event.Charge{}.Minus(c.Reserved)
	}
	return changes
}

func (e *Engine) loadUsage(ctx context.Context) error {
	rows, err := e.Store.MonthUsage(ctx, time.Now())
	for _, u := range rows {
		e.addCharges(spend.Payer{Venue: u.Venue, Person: u.UserID}, []engagement.DayCharge{{Day: u.Day, Total: u.Charge}})
	}
	return err
}

// LimitReached returns the limit, if any, that leaves a person too little for an agent's shortest call.
func (e *Engine) LimitReached(v *roster.Venue, person adapters.UserID, agent agents.Name, forGuest bool) *engagement.SpendLimit {
	s := e.settings.Load()
	p := engagement.Policy{ModelRates: s.modelRates}
	e.meter.With(string(v.ID), time.Now(), func(account *spend.Account) { p.SpendLimits = spend.ForPolicy(account.Limits(v, person), forGuest) })
	tokens := s.promptTokens[agent]
	if a := s.Agents[agent]; a != nil {
		for _, tool := range s.runner.Specs() {
			if authority.Matches(a.Tools, tool.Name) && authority.Matches(v.Access.Tools.Everyone, tool.Name) {
				tokens += engagement.EstimateTokens(tool.Name, tool.Description, string(tool.Parameters))
			}
		}
	}
	return p.LimitStopping(agent, tokens)
}
