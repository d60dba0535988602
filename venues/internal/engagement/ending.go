package engagement

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Stop ends an engagement at a person's request.
type Stop struct {
	By event.Person
}

func (c Stop) decide(d *decision) {
	d.closeEarly(event.Closed{Outcome: event.Blocked, Cause: event.CauseStopped, Reason: c.By.Name + " stopped it"})
}

// Abandon ends an engagement whose venue is gone.
type Abandon struct{}

func (Abandon) decide(d *decision) {
	Recover{}.decide(d)
	d.closeEarly(event.Closed{Outcome: event.Blocked, Cause: event.CauseVenueRemoved, Reason: "its venue is no longer in the configuration"})
}

func (d *decision) closeEarly(end event.Closed) {
	d.withdraw(func(event.MailID) bool { return true })
	for d.settleGrant() {
		continue
	}
	end.Checks = d.allChecks()
	d.emit(end)
}

func (d *decision) closeIfDone() bool {
	if slices.ContainsFunc(d.Mail, func(m *Mail) bool { return m.Result == nil }) {
		return false
	}
	end := d.outcome()
	end.Checks = d.allChecks()
	d.emit(end)
	return true
}

// outcome is decided from the journal alone, whatever the lead says.
func (d *decision) outcome() event.Closed {
	if m := d.unrecovered(event.Failed); m != nil {
		return event.Closed{Outcome: event.Blocked, Cause: event.CauseError, Agent: m.To, Reason: fmt.Sprintf("%s failed: %s", m.To, m.Result.Error)}
	}
	for _, c := range d.allChecks() {
		if c.ExitCode != 0 {
			return d.failingCheck(c)
		}
	}
	if m := d.unrecovered(event.LimitReached); m != nil {
		end := event.Closed{Outcome: event.Exhausted, Cause: event.CauseBudget, Agent: m.To, Reason: d.limitReason(m)}
		if m.LastTurn.Limit.OfVenue() {
			end.Cause = event.CauseLimit
		}
		return end
	}
	for _, refusal := range d.unfunded {
		if d.isExcused(refusal.Mail) || refusal.Tool == ToolTell && d.leadAnswered() {
			continue
		}
		needed := cmp.Or(refusal.To, refusal.From) // A side effect has no receiver.
		if !slices.ContainsFunc(d.Mail[refusal.nextMail-1:], func(m *Mail) bool { return m.answeredBy(needed) }) {
			return event.Closed{Outcome: event.Exhausted, Cause: event.CauseBudget, Agent: refusal.From, Reason: refusal.Reason}
		}
	}
	if end := d.notDone(); end != nil {
		return *end
	}
	if pr := d.PullRequest; pr != nil {
		reason := fmt.Sprintf("pull request %d of %s is open, and awaits a person's review", pr.Number, pr.Repo)
		return event.Closed{Outcome: event.ApprovalRequired, Cause: event.CauseOpenPullRequest, Reason: reason}
	}
	if d.OwesVerdict() && d.Assignment.PullRequest {
		return event.Closed{Outcome: event.ApprovalRequired, Cause: event.CauseReview, Reason: "the pull request is open, and awaits a person's review"}
	}
	if d.awaitsReview() {
		return event.Closed{Outcome: event.ApprovalRequired, Cause: event.CauseReview, Reason: "the issue awaits a person's review"}
	}
	if !d.didAnything() {
		return event.Closed{Outcome: event.NoOp, Cause: event.CauseSilence}
	}
	return event.Closed{Outcome: event.Success, Cause: event.CauseAnswered}
}

// failingCheck returns the ending for a failed check. It says so if the work changed nothing, as in a diagnosis.
func (d *decision) failingCheck(c event.Check) event.Closed {
	end := event.Closed{Outcome: event.Blocked, Cause: event.CauseFailingCheck, Agent: d.lastToRun(c.Tool)}
	end.Reason = fmt.Sprintf("the last run of %s failed with exit code %d", c.Tool, c.ExitCode)
	if c.NotStarted {
		end.Reason = c.Tool + " could not start"
	} else if c.Stale {
		end.Reason += ", and it has not run since the last change"
	}
	if notDone := d.notDone(); notDone != nil {
		end.Reason += "; " + notDone.Reason
	} else if c.ExitCode > 0 && d.effects <= len(d.runs) {
		end.Unchanged, end.Reason = true, fmt.Sprintf("%s fails with exit code %d; the agents only ran checks, and nothing was changed", c.Tool, c.ExitCode)
	}
	return end
}

// unrecovered returns the first mail with that status that is not excused or recovered.
func (s *State) unrecovered(status event.Status) *Mail {
	for i, m := range s.Mail {
		if m.Result.Status == status && !s.isExcused(m.ID) && !slices.ContainsFunc(s.Mail[i+1:], m.recoveredBy) {
			return m
		}
	}
	return nil
}

// CutShort returns the mail whose failure or limit is the cause of the Ending, or nil.
func (s *State) CutShort() *Mail {
	switch s.Ending.Cause {
	case event.CauseError:
		return s.unrecovered(event.Failed)
	case event.CauseBudget, event.CauseLimit:
		return s.unrecovered(event.LimitReached)
	default:
		return nil
	}
}

// isExcused reports whether a failure under the mail leaves the outcome unchanged. That holds under
// a tell, which returns no result, as long as the lead answered the person.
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
	return slices.ContainsFunc(s.Mail, func(m *Mail) bool { return m.Kind == event.Human && m.answeredBy(s.Lead) })
}

// recoveredBy reports whether later mail to the same agent was answered after m failed.
// A failed answer to a person needs a later answer to a person.
func (m *Mail) recoveredBy(later *Mail) bool {
	return later.answeredBy(m.To) && later.finishedAt > m.finishedAt && (m.Kind != event.Human || later.Kind == event.Human)
}

// answeredBy reports whether the mail went to agent and was answered, with more than silence.
func (m *Mail) answeredBy(agent agents.Name) bool {
	return m.To == agent && m.Result.Status == event.Answered && m.Result.Text != ""
}

// didAnything reports whether the engagement did more than read.
func (s *State) didAnything() bool {
	spoke := slices.ContainsFunc(s.Mail, func(m *Mail) bool { return m.Result.Text != "" || !m.Files.IsZero() })
	return spoke || s.Collaborated() || s.effects > 0 || s.questionsOpened > 0 || s.Resolution != nil || s.boardEdits > len(s.InitialBoard)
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
