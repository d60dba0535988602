package engagement

import (
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/guard"
)

// Policy is the configuration as it stands now, for one requester (the principal) in one venue.
type Policy struct {
	Agents map[agents.Name]*agents.Agent
	// PromptTokens estimates the part of each agent's prompt that never changes.
	PromptTokens map[agents.Name]int64
	// ContextTokens has the most that an agent's models take, where that is known.
	ContextTokens map[agents.Name]int64
	Limits        guard.Limits
	// Coding holds the agents that are coding agents.
	Coding map[agents.Name]CodingTerms
	// IsAdmin is set if the principal is an admin, and IsNamed if allow or admins names everyone who has had a say.
	IsAdmin, IsNamed bool
	// SpendLimits are the venue's limits that are set. The rates say what counts against them.
	SpendLimits []SpendLimit
	ModelRates  map[agents.Name]Rate
	ToolRates   map[string]Rate
	// Tools are the declared tools, and Allowed holds the patterns of those that the principal may use.
	Tools   []agents.ToolSpec
	Allowed []string
	// Admins are those to whom a question can be put here.
	Admins []adapters.UserID
	// AdminsApprove is set if approvals are not the principal's to give, and NobodyApproves if they are nobody's.
	AdminsApprove, NobodyApproves bool
}

// Command is something that happened to an engagement: a person's message, or the start or end of slow work.
type Command interface {
	decide(d *decision)
}

// Decide returns the state that follows from a command; the end of its Journal is the new events.
// A command that no longer applies, such as a late result, adds none.
func Decide(s *State, p Policy, now time.Time, c Command) *State {
	if s.Ending != nil {
		return s
	}
	d := &decision{State: s.clone(), policy: p, now: time.UnixMilli(now.UnixMilli()).UTC()}
	c.decide(d)
	d.advance()
	return d.State
}

// decision builds the next state. It changes only by emit, so replay agrees with it.
type decision struct {
	*State
	policy Policy
	now    time.Time
}

func (d *decision) emit(e event.Event) {
	d.Apply(event.Record{Seq: len(d.Journal) + 1, At: d.now, Event: event.AsStored(e)})
}

// advance takes every step that needs no model, tool or person. The order is a priority:
// results and unspent grants come back before anything is judged unaffordable.
func (d *decision) advance() {
	steps := []func() bool{
		d.wakeLead,
		d.finishMail,
		d.settleGrant,
		d.decideToolCall,
		d.putQuestion,
		d.startTurn,
		d.endUnaffordableTurn,
		d.admitCodingAgent,
		d.closeIfDone,
	}
	for d.Ending == nil && slices.ContainsFunc(steps, func(step func() bool) bool { return step() }) {
		continue
	}
}

// clock reads the engagement's clock at the time of the command, which Apply moves only with an event.
func (d *decision) clock() event.Millis {
	return d.clockAt(d.now)
}

func (s *State) clockAt(now time.Time) event.Millis {
	if !s.busy() {
		return s.Clock
	}
	return s.Clock + event.Millis(max(now.Sub(s.Journal[len(s.Journal)-1].At).Milliseconds(), 0))
}
