package engagement

import (
	"cmp"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// The names that stand for a model's in a Cost.
const (
	// ScriptModel is the journal's name for a script that stands in for a model.
	ScriptModel = "script"
	// RemoteModel is a remote agent's, whose own operator pays.
	RemoteModel = "remote"
	// UnmeteredModel is that of a coding agent whose calls we do not see.
	UnmeteredModel = "unmetered"
)

// Cost is what one attempt at a call was charged. An engagement's costs add up to the settled part of State.Charged.
type Cost struct {
	// Seq is that of the event that settled it.
	Seq   int
	Day   string
	Agent agents.Name
	// Model is the provider's id for it, or the name of a tool that a provider bills. It may be empty in a journal of format v1.
	Model   string
	Usage   event.Usage
	Charged event.Charge
	// Assumed is set if no usage came, so that Charged is the most that the attempt can have cost.
	Assumed bool
	// Unpriced is set if there is Usage, and the model's price was unknown.
	Unpriced bool
}

// Money returns what the calls that brought a usage have cost.
func (s *State) Money() event.Money { return s.MoneyBy("") }

// MoneyBy is Money for one agent's own calls or, with no agent, for all.
func (s *State) MoneyBy(agent agents.Name) (sum event.Money) {
	for _, c := range s.Costs {
		if !c.Assumed && (agent == "" || c.Agent == agent) {
			sum = sum.Plus(event.Money{MicroUSD: c.Charged.MicroUSD, Unpriced: c.Unpriced})
		}
	}
	return sum
}

// Assumed returns what the attempts that brought no usage were charged.
func (s *State) Assumed() (sum event.Charge) {
	for _, c := range s.Costs {
		if c.Assumed {
			sum = sum.Plus(c.Charged)
		}
	}
	return sum
}

// addCost notes a cost of the turn's call, on the day when that was reserved unless it has a Day.
func (s *State) addCost(turn *Turn, c Cost) {
	c.Seq, c.Day, c.Agent = len(s.Journal), cmp.Or(c.Day, turn.reservedOn), turn.Agent
	if call := turn.ModelCall; call != nil {
		c.Model = cmp.Or(c.Model, call.ModelID)
		c.Unpriced = c.Unpriced && c.Model != ScriptModel
	}
	if c.Charged != (event.Charge{}) || !c.Assumed {
		s.Costs = append(s.Costs, c)
	}
}

// toolCost is the cost of a tool's run. A tool's price is not stored, so one that cost no dollars counts as unpriced.
func toolCost(turn *Turn, tool string, charged *event.Charge) Cost {
	if charged == nil {
		return Cost{Model: tool, Charged: turn.reserved, Assumed: true}
	}
	return Cost{Model: tool, Charged: *charged, Usage: event.Usage{Output: charged.Tokens}, Unpriced: charged.MicroUSD == 0}
}
