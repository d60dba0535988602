package engagement

import (
	"cmp"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

// RemoteModel is what the journal calls the model of an agent in another process.
const RemoteModel = "remote"

// RemoteTurn is the progress of a remote agent's turn. Each message to it is one
// model call, and a question of its own is a call of escalate.
type RemoteTurn struct {
	// Task is empty until the agent has taken the turn's first message.
	Task string
	// Taken is set while it has the latest message, and owes an answer.
	Taken bool
	// Answer is a person's answer to its question, for the next message.
	Answer string

	// prepaid is set if a restart cut the call off. The agent works on, so it is not paid for again.
	prepaid bool
	// charged is what the task has cost so far, which its reports include.
	charged ledger.Amount
}

func (p Policy) isRemote(agent agents.Name) bool {
	return p.Agents[agent] != nil && p.Agents[agent].Remote
}

// callRemote reserves all the tokens that the agent is allowed, unless it must wait for calls in flight to settle.
func (d *decision) callRemote(member *Member) {
	under := member.Turn.Mail
	reserved := event.Charge{Tokens: d.policy.affordableOutput(Rate{}, 0, d.budgetOwner(under).Account.Left().Tokens)}
	if d.policy.canReserve(reserved) {
		d.emit(event.ModelCalled{
			Agent: member.Agent, Attempt: d.nextAttempt(), Timeout: d.timeLeft(under), Reserved: reserved, Remote: true, Resumed: member.Turn.Remote.prepaid,
		})
	}
}

// BoundsOf returns the grant, authority and depth that travel with the remote call in flight.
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
			Tokens:     min(left.Tokens, turn.ModelCall.Reserved.Tokens), SideEffects: left.SideEffects,
			WallMs: int64(ledger.Fraction(turn.ModelCall.Timeout, 9, 10)), // Leave time for its answer and usage to arrive.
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

// Accept says that a remote agent has taken the message of a call in flight. The core fills in its Agent.
type Accept event.RemoteAccepted

func (c Accept) decide(d *decision) {
	if member := d.memberCallingRemote(c.Attempt); member != nil {
		c.Agent = member.Agent
		d.emit(event.RemoteAccepted(c))
	}
}

func (s *State) memberCallingRemote(attempt event.AttemptID) *Member {
	if member := s.memberMaking(attempt); member != nil && member.Turn.ModelCall != nil && member.Turn.ModelCall.Remote {
		return member
	}
	return nil
}

// Return brings a remote agent's task, once that has stopped working.
type Return struct {
	Attempt     event.AttemptID
	State       agents.TaskState
	Context     string
	Text        string
	Attachments []event.Attachment
	// Spent is nil unless the agent reported it.
	Spent *agents.Budget
}

func (c Return) decide(d *decision) {
	member := d.memberCallingRemote(c.Attempt)
	if member == nil {
		return
	}
	text := strings.TrimSpace(c.Text)
	answer := event.ModelAnswered{
		Agent: member.Agent, Attempt: c.Attempt, Model: RemoteModel, Remote: &event.RemoteWork{Context: c.Context, Attachments: c.Attachments},
	}
	if c.Spent != nil {
		// Only tokens can overrun, whatever the agent says.
		extra := amountOf(*c.Spent).Above(member.Turn.Remote.charged)
		most := d.budgetOwner(member.Turn.Mail).Account.Left()
		answer.Usage.Output, most.Tokens = min(extra.Tokens, maxReportedTokens), 0
		answer.Remote.Extra = extra.CappedBy(most)
	}

	end := event.TurnEnded{Status: event.Answered}
	switch c.State {
	case agents.TaskAsking:
		question := strings.ToValidUTF8(text[:min(len(text), maxTextBytes)], "")
		arguments := toJSON(escalateArguments{Reason: cmp.Or(question, "It needs more information, but did not say what.")})
		answer.Calls = []event.ToolCall{{ID: d.callID(0), Name: ToolEscalate, Arguments: arguments}}
		d.emit(answer)
		return
	case agents.TaskAnswered:
		answer.Text = cmp.Or(text, "(It finished with no reply.)")
	case agents.TaskExhausted:
		answer.Text, end.Status = text, event.LimitReached
	default:
		end = event.TurnEnded{Status: event.Failed, Error: cmp.Or(text, "its task ended as "+string(c.State))}
	}
	end.Reply = answer.Text
	d.emit(answer)
	d.endTurn(member, end)
}

// remoteAnswered applies the part of an answer that only a remote agent's has.
func (s *State) remoteAnswered(member *Member, e event.ModelAnswered) {
	turn, m := member.Turn, s.MailByID(member.Turn.Mail)
	s.spend(m.ID, e.Remote.Extra)
	turn.Remote.charged = turn.Remote.charged.Plus(e.Remote.Extra).Plus(ledger.Amount{Tokens: e.Usage.Total()})
	turn.Remote.Taken = false
	member.RemoteContext = cmp.Or(e.Remote.Context, member.RemoteContext)
	m.Files = m.Files.With(event.Files{Attached: e.Remote.Attachments})
}
