package engagement

import (
	"iter"
	"slices"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Work is a slow call that an agent is ready to make: a run of Tool or, with none, a model call or outside work.
type Work struct {
	Agent agents.Name
	Tool  string
}

// Pending lists the work that is ready, at most one for each agent. Each begins with a Start.
func (s *State) Pending() []Work {
	if s.Phase() != Running {
		return nil
	}
	var ready []Work
	for member := range s.turns() {
		if member.Turn.needsModel() {
			ready = append(ready, Work{Agent: member.Agent})
		} else if call := member.Turn.callAt(cleared); call != nil {
			ready = append(ready, Work{Agent: member.Agent, Tool: call.Name})
		}
	}
	return ready
}

// InFlight reports whether the result of an attempt is still wanted.
func (s *State) InFlight(attempt event.AttemptID) bool {
	return s.memberMaking(attempt) != nil || s.memberOutside(attempt) != nil
}

// Start begins pending work. It adds a ModelCalled, an OutsideStarted or a ToolStarted, unless the work is no longer
// ready or affordable, or must wait until other calls have settled what they reserved.
type Start Work

func (c Start) decide(d *decision) {
	d.advance()
	switch {
	case !slices.Contains(d.Pending(), Work(c)):
	case d.policy.outsideKind(c.Agent) != "" && c.Tool == "":
		d.startOutside(d.Member(c.Agent))
	case c.Tool == "":
		d.callModel(d.Member(c.Agent))
	default:
		d.runTool(d.Member(c.Agent))
	}
}

const (
	checkFirst      = "It was not run again. Check whether it took effect before you repeat it."
	interruptedText = "The gateway restarted while this ran, so its outcome is unknown. " + checkFirst
	lostText        = "The worker that ran this was lost, so its outcome is unknown. The working copy is as it was last stored. " + checkFirst
)

// Recover follows a restart. A model call that was cut off is made again, and so is a tool that
// only reads. A side effect is not, unless it is repeatable.
type Recover struct {
	// OnWorkers are the runs of tools that workers still have. They stay in flight.
	OnWorkers []event.AttemptID
}

func (c Recover) decide(d *decision) {
	if !slices.ContainsFunc(slices.Collect(d.turns()), func(m *Member) bool { return m.Turn.attempt() != 0 || m.Turn.Outside.Run != nil }) {
		return
	}
	d.emit(event.Recovered{})
	for member := range d.turns() {
		d.interruptRun(member)
		if call := member.Turn.callAt(running); call != nil && !slices.Contains(c.OnWorkers, call.Run.Attempt) {
			d.interruptTool(member, call, interruptedText)
		}
	}
}

// LoseWorker ends a run whose worker is gone, as a restart would.
type LoseWorker struct{ Attempt event.AttemptID }

func (c LoseWorker) decide(d *decision) {
	if member := d.memberOutside(c.Attempt); member != nil {
		d.interruptRun(member)
	} else if member := d.memberMaking(c.Attempt); member != nil && member.Turn.RunningCall() != nil {
		d.interruptTool(member, member.Turn.RunningCall(), lostText)
	}
}

// interruptRun ends a member's outside work and its model call, if it has them.
func (d *decision) interruptRun(member *Member) {
	if run := member.Turn.Outside.Run; run != nil {
		d.emit(event.OutsideEnded{Agent: member.Agent, Attempt: run.Attempt, Failure: event.Interrupted})
	}
	if call := member.Turn.ModelCall; call != nil {
		d.emit(event.ModelFailed{Agent: member.Agent, Attempt: call.Attempt, Failure: event.Interrupted})
	}
}

func (d *decision) interruptTool(member *Member, call *Call, unknown string) {
	if call.Run.SideEffect && !call.Run.Repeatable {
		d.emit(event.ToolAnswered{Agent: member.Agent, Call: call.ID, IsError: true, Check: d.interruptedCheck(call.Name), Text: unknown})
	} else {
		d.emit(event.ToolCleared{Agent: member.Agent, Call: call.ID})
	}
}

// interruptedCheck marks a command as killed, so that its earlier run does not count for this one.
func (s *State) interruptedCheck(tool string) *event.Check {
	for _, earlier := range s.lastChecks(func(r run) bool { return r.Tool == tool }) {
		earlier.ExitCode, earlier.Stale, earlier.NotStarted = -1, false, false
		return &earlier
	}
	return nil
}

// turns yields the members that are in a turn.
func (s *State) turns() iter.Seq[*Member] {
	return func(yield func(*Member) bool) {
		for i := range s.Members {
			if s.Members[i].Turn != nil && !yield(&s.Members[i]) {
				return
			}
		}
	}
}

// busy reports whether any call is in flight. A coding agent that waits for a call's result, or for a person, does not count.
func (s *State) busy() bool {
	for member := range s.turns() {
		t := member.Turn
		if run := t.Outside.Run; t.attempt() != 0 || run != nil && (run.Kind == event.RemoteAgent || len(t.Calls)+len(s.Questions) == 0) {
			return true
		}
	}
	return false
}

func (s *State) memberMaking(attempt event.AttemptID) *Member {
	for member := range s.turns() {
		if attempt != 0 && member.Turn.attempt() == attempt {
			return member
		}
	}
	return nil
}

func (s *State) nextAttempt() event.AttemptID { return event.AttemptID(s.attempts + 1) }

// attempt returns the turn's call in flight, or zero.
func (t *Turn) attempt() event.AttemptID {
	if t.ModelCall != nil {
		return t.ModelCall.Attempt
	}
	if call := t.callAt(running); call != nil {
		return call.Run.Attempt
	}
	return 0
}

func (t *Turn) needsModel() bool {
	return t.ModelCall == nil && len(t.Calls) == 0 && t.Outside.Run == nil
}

func (t *Turn) callAt(stage stage) *Call {
	if i := slices.IndexFunc(t.Calls, func(c Call) bool { return c.stage == stage }); i >= 0 {
		return &t.Calls[i]
	}
	return nil
}

// RunningCall returns the call of a declared tool that is in flight, or nil.
func (t *Turn) RunningCall() *Call { return t.callAt(running) }
