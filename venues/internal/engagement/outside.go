package engagement

import (
	"cmp"
	"strings"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

// OutsideTurn is the progress of a turn that the agent drives itself, in one run or several.
type OutsideTurn struct {
	// Run is the run in flight, if any.
	Run *event.OutsideStarted
	// Task is empty until a remote agent has taken the turn's first message.
	Task string
	// Taken is set while the agent has the latest message, and owes an answer.
	Taken bool
	// Answer is a person's answer to a remote agent's question, for the next message.
	Answer string
	// Interrupted is set from a run that was cut off until the agent has been told.
	Interrupted bool
	Progress    event.OutsideProgressed

	// prepaid is set if a restart cut the latest run off, so that the next is not paid for again.
	prepaid bool
	// charged is what the runs have cost so far, which a remote agent's reports include.
	charged ledger.Amount
	// approved is a permission that was approved after its run had ended. It is granted when asked for again.
	approved string
}

func (p Policy) isRemote(agent agents.Name) bool { return p.outsideKind(agent) == event.RemoteAgent }

// outsideKind is empty for an agent whose model we call ourselves.
func (p Policy) outsideKind(agent agents.Name) event.OutsideKind {
	switch _, coding := p.Coding[agent]; {
	case coding:
		return event.CodingAgent
	case p.Agents[agent] != nil && p.Agents[agent].Remote:
		return event.RemoteAgent
	default:
		return ""
	}
}

func (d *decision) isPrepaid(member *Member) bool {
	return member.Turn.Outside.prepaid && d.policy.outsideKind(member.Agent) != "" && !d.policy.Coding[member.Agent].Metered
}

func (d *decision) startOutside(member *Member) {
	run := event.OutsideStarted{
		Agent: member.Agent, Attempt: d.nextAttempt(), Kind: d.policy.outsideKind(member.Agent), Timeout: d.timeLeft(member.Turn.Mail),
		Metered: d.policy.Coding[member.Agent].Metered,
	}
	if !run.Metered && !d.isPrepaid(member) {
		run.Cost.ModelCalls = 1
	}
	if run.Kind == event.RemoteAgent {
		d.startRemote(member, run)
	} else {
		d.startCodingAgent(member, run)
	}
}

func (s *State) memberOutside(attempt event.AttemptID) *Member {
	for member := range s.turns() {
		if run := member.Turn.Outside.Run; run != nil && run.Attempt == attempt {
			return member
		}
	}
	return nil
}

// Accept says that the agent has the message of a run in flight. The core fills in its Agent.
type Accept event.OutsideAccepted

func (c Accept) decide(d *decision) {
	if member := d.memberOutside(c.Attempt); member != nil {
		c.Agent = member.Agent
		d.emit(event.OutsideAccepted(c))
	}
}

// Return ends a run of outside work. With TaskWorking, a coding agent was paused, and another run follows.
type Return struct {
	Attempt event.AttemptID
	State   agents.TaskState
	Context string
	// Text is the answer, the question, or why it failed.
	Text        string
	Attachments []event.Attachment
	// Spent is nil unless a remote agent reported it.
	Spent *agents.Budget
	// Limit goes with TaskExhausted, if it is known.
	Limit event.Limit
	// Content and Unanswered are as in event.OutsideEnded.
	Content    string
	Unanswered bool
	// Unreached goes with TaskFailed if the failure is not the remote agent's own word, so that its task may still be open.
	Unreached bool
}

func (c Return) decide(d *decision) {
	member := d.memberOutside(c.Attempt)
	if member == nil {
		return
	}
	turn, text := member.Turn, strings.TrimSpace(c.Text)
	if call := turn.ModelCall; call != nil {
		d.emit(event.ModelFailed{Agent: member.Agent, Attempt: call.Attempt, Failure: event.Aborted})
	}
	ended := event.OutsideEnded{Agent: member.Agent, Attempt: c.Attempt, Context: c.Context, Attachments: c.Attachments, Content: c.Content, Unanswered: c.Unanswered}
	if c.Spent != nil {
		ended.Reported = d.reported(turn, *c.Spent)
	}

	end := event.TurnEnded{Status: event.Answered}
	switch c.State {
	case agents.TaskWorking:
		d.emit(ended)
		return
	case agents.TaskAsking:
		ended.Text = cmp.Or(strings.ToValidUTF8(text[:min(len(text), maxTextBytes)], ""), "It needs more information, but did not say what.")
		d.emit(ended)
		d.openQuestion(toolCall{by: member.Agent}, event.QuestionOpened{Kind: event.Question, Text: ended.Text})
		return
	case agents.TaskAnswered:
		ended.Text, ended.Superseded = cmp.Or(text, "(It finished with no reply.)"), d.supersedesReply(member, event.ModelCalled{})
	case agents.TaskExhausted:
		ended.Text, end.Status, end.Limit = text, event.LimitReached, c.Limit
	default:
		end = event.TurnEnded{Status: event.Failed, Error: cmp.Or(text, "its task ended as "+string(c.State))}
		if c.Unreached || turn.Outside.Run.Kind == event.CodingAgent {
			ended.Failure, ended.Error = event.ProviderError, end.Error
		}
	}
	silent := IsSilence(ended.Text) && d.MailByID(turn.Mail).Kind == event.Human
	if !silent && (member.Agent != d.Lead || !d.behind(d.Lead)) {
		end.Reply = ended.Text
	}
	// A call that is still open keeps the turn open. The next run brings its result.
	if d.emit(ended); !ended.Superseded && len(turn.Calls) == 0 {
		d.endTurn(member, end)
	}
}

func (s *State) outsideStarted(e event.OutsideStarted, at time.Time) {
	member := s.Member(e.Agent)
	turn := member.Turn
	turn.Outside.Run, turn.Outside.prepaid, turn.Outside.charged = &e, false, turn.Outside.charged.Plus(e.Cost)
	s.attempts++
	if s.spend(turn.Mail, e.Cost); e.Write {
		s.effects++
	}
	if e.Kind == event.RemoteAgent {
		s.reserve(turn, at, e.Reserved)
		return
	}
	if s.showCorrections(member); !e.Metered {
		s.addCost(turn, Cost{Day: Day(at), Model: UnmeteredModel, Unpriced: true})
	}
}

func (member *Member) outsideAccepted(e event.OutsideAccepted) {
	outside := &member.Turn.Outside
	outside.Task, outside.Taken, outside.Interrupted = e.Task, true, false
	member.OutsideContext, member.Delivered = cmp.Or(e.Context, member.OutsideContext), len(member.Transcript)
}

func (s *State) outsideEnded(e event.OutsideEnded) {
	member := s.Member(e.Agent)
	turn, m, outside := member.Turn, s.MailByID(member.Turn.Mail), &member.Turn.Outside
	s.spend(m.ID, e.Reported)
	if outside.Run.Kind == event.RemoteAgent { // Whatever it reports, it was allowed no more.
		s.settle(turn, Cost{
			Model: RemoteModel, Usage: event.Usage{Output: e.Reported.Tokens}, Assumed: e.Failure != "",
			Charged: event.Charge{Tokens: min(e.Reported.Tokens, turn.reserved.Tokens)},
		})
	}
	if outside.Run.Write {
		s.content = e.Content
	}
	outside.Run, outside.charged, outside.Progress.Activity = nil, outside.charged.Plus(e.Reported), ""
	outside.prepaid = e.Failure == event.Interrupted
	if e.Failure == "" {
		outside.Taken = false
	} else {
		outside.Interrupted = outside.Taken
	}
	member.OutsideContext = cmp.Or(e.Context, member.OutsideContext)
	s.addFiles(m.ID, event.Files{Attached: e.Attachments})
	if e.Unanswered && len(turn.Calls) == 0 {
		member.Delivered = max(member.Delivered-1, 0)
	}
	if e.Superseded {
		member.superseded++
	}
	if e.Text != "" {
		member.record(Entry{Response: &event.ModelAnswered{Agent: e.Agent, Text: e.Text, Superseded: e.Superseded}, Tokens: EstimateTokens(e.Text)})
	}
}
