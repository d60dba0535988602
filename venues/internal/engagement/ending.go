package engagement

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Stop ends an engagement at a person's word.
type Stop struct {
	By event.Person
}

func (c Stop) decide(d *decision) {
	d.cutShort(event.Closed{Outcome: event.Blocked, Cause: event.CauseStopped, Reason: c.By.Name + " stopped it"})
}

// Abandon ends an engagement whose venue is gone.
type Abandon struct{}

func (Abandon) decide(d *decision) {
	Recover{}.decide(d)
	d.cutShort(event.Closed{Outcome: event.Blocked, Cause: event.CauseVenueRemoved, Reason: "its venue is no longer in the configuration"})
}

func (d *decision) cutShort(end event.Closed) {
	d.withdraw(func(event.MailID) bool { return true })
	for d.settleGrant() {
		continue
	}
	end.Checks = d.allChecks()
	d.emit(end)
}

func (d *decision) closeIfDone() bool {
	if slices.ContainsFunc(d.Mail, func(m Mail) bool { return m.Result == nil }) {
		return false
	}
	end := d.verdict()
	end.Checks = d.allChecks()
	d.emit(end)
	return true
}

// verdict judges finished work by the journal alone, whatever the lead says of it.
func (d *decision) verdict() event.Closed {
	if m := d.lastingSetback(event.Failed); m != nil {
		return event.Closed{Outcome: event.Blocked, Cause: event.CauseError, Agent: m.To, Reason: fmt.Sprintf("%s failed: %s", m.To, m.Result.Error)}
	}
	for _, c := range d.allChecks() {
		if c.ExitCode != 0 {
			reason := fmt.Sprintf("the last run of %s failed with exit code %d", c.Tool, c.ExitCode)
			return event.Closed{Outcome: event.Blocked, Cause: event.CauseFailingCheck, Agent: d.lastToRun(c.Tool), Reason: reason}
		}
	}
	if m := d.lastingSetback(event.LimitReached); m != nil {
		return event.Closed{Outcome: event.Exhausted, Cause: event.CauseBudget, Agent: m.To, Reason: d.whyDry(m)}
	}
	for _, refusal := range d.starved {
		if d.isExcused(refusal.Mail) || refusal.Tool == ToolTell && d.leadAnswered() {
			continue
		}
		wanting := cmp.Or(refusal.To, refusal.From) // A side effect has no receiver.
		if !slices.ContainsFunc(d.Mail[refusal.nextMail-1:], func(m Mail) bool { return m.answeredBy(wanting) }) {
			return event.Closed{Outcome: event.Exhausted, Cause: event.CauseBudget, Agent: refusal.From, Reason: refusal.Reason}
		}
	}
	if d.awaitsReview() {
		return event.Closed{Outcome: event.ApprovalRequired, Cause: event.CauseReview, Reason: "the issue awaits a person's review"}
	}
	if !d.didAnything() {
		return event.Closed{Outcome: event.NoOp, Cause: event.CauseSilence}
	}
	return event.Closed{Outcome: event.Success, Cause: event.CauseAnswered}
}

// lastingSetback returns the first mail that ended so, is not excused, and that no later mail made up for.
func (s *State) lastingSetback(status event.Status) *Mail {
	for i := range s.Mail {
		if m := &s.Mail[i]; m.Result.Status == status && !s.isExcused(m.ID) && !slices.ContainsFunc(s.Mail[i+1:], m.madeUpBy) {
			return m
		}
	}
	return nil
}

// isExcused reports whether a setback under the mail leaves the outcome alone. Work under a tell owes
// nobody a result. But if the lead gave no answer, that work is all that the person got.
func (s *State) isExcused(id event.MailID) bool {
	for m := range s.lineage(id) {
		if m.Kind == event.Tell {
			return s.leadAnswered()
		}
	}
	return false
}

// leadAnswered reports whether the person got an answer, with more than silence.
func (s *State) leadAnswered() bool {
	return slices.ContainsFunc(s.Mail, func(m Mail) bool { return m.Kind == event.Human && m.answeredBy(s.Lead) })
}

// madeUpBy reports whether later mail to the same agent was answered after m's setback.
// Only an answer to a person makes up for failing one.
func (m *Mail) madeUpBy(later Mail) bool {
	return later.answeredBy(m.To) && later.finishedAt > m.finishedAt && (m.Kind != event.Human || later.Kind == event.Human)
}

// answeredBy reports whether the mail went to agent and was answered, with more than silence.
func (m *Mail) answeredBy(agent agents.Name) bool {
	return m.To == agent && m.Result.Status == event.Answered && m.Result.Text != ""
}

// didAnything reports whether the engagement left a trace beyond reading.
func (s *State) didAnything() bool {
	spoke := slices.ContainsFunc(s.Mail, func(m Mail) bool { return m.Result.Text != "" || !m.Files.IsZero() })
	return spoke || s.Collaborated() || s.Spent.SideEffects > 0 || s.askedFor > 0 || s.Resolution != nil || s.boardEdits > len(s.InitialBoard)
}

func (s *State) allChecks() []event.Check {
	return s.lastChecks(func(run) bool { return true })
}

// lastToRun returns the agent that ran a command last.
func (s *State) lastToRun(tool string) (agent agents.Name) {
	for _, r := range s.runs {
		if r.Tool == tool {
			agent = s.MailByID(r.mail).To
		}
	}
	return agent
}
