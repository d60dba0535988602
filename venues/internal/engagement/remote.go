package engagement

import (
	"slices"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

// startRemote reserves all the tokens that the agent is allowed, unless it must wait for calls in flight to settle.
func (d *decision) startRemote(member *Member, run event.OutsideStarted) {
	run.Reserved.Tokens = d.policy.affordableOutput(Rate{}, 0, d.budgetOwner(member.Turn.Mail).Account.Left().Tokens)
	if d.policy.canReserve(run.Reserved) {
		d.emit(run)
	}
}

// BoundsOf returns the grant, authority and depth that travel with a remote agent's run.
func (s *State) BoundsOf(p Policy, agent agents.Name) agents.Bounds {
	turn := s.Member(agent).Turn
	left := s.budgetOwner(turn.Mail).Account.Left()
	patterns := narrowed(narrowed(s.MailByID(turn.Mail).Patterns, p.Allowed), s.narrowedBy...)
	for m := range s.lineage(turn.Mail) {
		if ceiling := p.terms(m.To).Authority.Tools; ceiling != nil {
			patterns = narrowed(patterns, ceiling)
		}
	}
	return agents.Bounds{
		Budget: agents.Budget{
			ModelCalls: left.ModelCalls + 1, // The call that was reserved is the agent's to make.
			Tokens:     min(left.Tokens, turn.Outside.Run.Reserved.Tokens), SideEffects: left.SideEffects,
			WallMs: int64(ledger.Fraction(turn.Outside.Run.Timeout, 9, 10)), // Leave time for its answer and usage to arrive.
		},
		Tools: patterns,
		Files: append([]string{}, s.AuthorityNow(p, turn.Mail).Files...),
		Depth: s.depthOf(turn.Mail),
	}
}

// narrowed adds lists of patterns to those that a tool must match, skipping any that narrow nothing more.
func narrowed(lists [][]string, more ...[]string) [][]string {
	for _, list := range more {
		if !slices.Contains(list, "*") && !slices.ContainsFunc(lists, func(l []string) bool { return slices.Equal(l, list) }) {
			lists = append(slices.Clip(lists), append([]string{}, list...))
		}
	}
	return lists
}

// reported returns what a remote agent's report adds to the cost. Only tokens can overrun, whatever it says.
func (d *decision) reported(turn *Turn, spent agents.Budget) ledger.Amount {
	most := d.budgetOwner(turn.Mail).Account.Left()
	most.Tokens = maxReportedTokens
	return amountOf(spent).Above(turn.Outside.charged).CappedBy(most)
}

// asOutsideWork returns the event that stands today for one with which release 1 stored a remote
// agent's work as a model call. Any other event is returned as it is. s is the state before it.
func (s *State) asOutsideWork(stored event.Event) event.Event {
	switch e := stored.(type) {
	case event.ModelCalled:
		if e.Remote {
			run := event.OutsideStarted{Agent: e.Agent, Attempt: e.Attempt, Kind: event.RemoteAgent, Timeout: e.Timeout, Reserved: e.Reserved}
			if !e.Resumed {
				run.Cost.ModelCalls = 1
			}
			return run
		}
	case event.ModelAnswered:
		if r := e.Remote; r != nil {
			return event.OutsideEnded{
				Agent: e.Agent, Attempt: e.Attempt, Text: e.Text, Attachments: r.Attachments, Context: r.Context,
				Reported: r.Extra.Plus(ledger.Amount{Tokens: e.Usage.Total()}),
			}
		}
	case event.ModelFailed:
		if s.memberOutside(e.Attempt) != nil {
			return event.OutsideEnded{Agent: e.Agent, Attempt: e.Attempt, Failure: e.Failure, Error: e.Error}
		}
	}
	return stored
}
