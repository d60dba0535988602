package wording

import (
	"cmp"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Person is a person's name, or their id if they have none.
func Person(p event.Person) string {
	return cmp.Or(Excerpt(p.Name, 40), Excerpt(string(p.ID), 40), "someone")
}

// Party names a mail's sender or receiver: an agent, or the principal.
func Party(s *engagement.State, name agents.Name) string {
	if name == agents.Human {
		return Person(s.Principal)
	}
	return string(name)
}

// Sends is the verb between a mail's sender and its receiver.
func Sends(m event.MailSent) string {
	switch {
	case m.Kind == event.Delegate:
		return "delegates to"
	case m.Kind == event.Tell:
		return "tells"
	case m.Kind == event.FollowUp:
		return "follows up with"
	case m.Kind == event.Human && m.ID > 1:
		return "writes again to"
	default:
		return "asks"
	}
}

// Finishes says how a mail's receiver ended its work. It follows the receiver's name.
func Finishes(m *engagement.Mail) string {
	switch result := m.Result; {
	case result.Status == event.Failed:
		return "fails"
	case m.WasCutOff():
		return "is cut off at its model's output limit"
	case result.Status == event.LimitReached:
		return "runs out of budget"
	case result.Status == event.Cancelled:
		return "is stopped"
	case m.Kind == event.Tell:
		return "takes note"
	case result.Text == "" && result.Files.IsZero():
		return "stays silent"
	case m.Kind == event.Delegate:
		return "delivers"
	default:
		return "answers"
	}
}

// Finished is Finishes in the past tense.
func Finished(m *engagement.Mail) string {
	switch result := m.Result; {
	case result.Status == event.Failed:
		return "failed"
	case m.WasCutOff():
		return "was cut off"
	case result.Status == event.LimitReached:
		return "ran out of budget"
	case result.Status == event.Cancelled:
		return "was stopped"
	case m.Kind == event.Tell:
		return "took note"
	case (result.Text == "" || engagement.IsSilence(result.Text)) && result.Files.IsZero():
		return "had nothing to add"
	default:
		return "answered"
	}
}

// Activity says what the receiver of an unfinished mail is doing about it. It follows the receiver's name.
func Activity(s *engagement.State, m *engagement.Mail) string {
	turn := s.Member(m.To).Turn
	if turn != nil && turn.Mail == m.ID {
		asked := slices.IndexFunc(s.Questions, func(q engagement.Question) bool { return q.Agent == m.To })
		switch run := turn.Outside.Run; {
		case run != nil && run.Kind == event.RemoteAgent:
			return "is working remotely"
		case turn.ModelCall != nil:
			return "is thinking"
		case turn.RunningCall() != nil && slices.Contains(s.AwaitingWorker, turn.RunningCall().Run.Attempt):
			return "is waiting for a free worker to run " + toolInUse(turn.RunningCall().Name)
		case turn.RunningCall() != nil:
			return "is running " + toolInUse(turn.RunningCall().Name)
		case run != nil && slices.Contains(s.AwaitingWorker, run.Attempt):
			return "is waiting for a free worker"
		case asked >= 0 && s.Questions[asked].Kind == event.Approval:
			return "is waiting for approval"
		case asked >= 0:
			return "is waiting for an answer"
		case run != nil && len(turn.Calls) == 0 && turn.Outside.Progress.Activity != "":
			return "is working: " + turn.Outside.Progress.Activity
		case run != nil && len(turn.Calls) == 0:
			return "is working"
		}
	}
	var awaited []string
	for child := range s.Children(m.ID) {
		if child.Kind.Returns() && child.Result == nil && !slices.Contains(awaited, string(child.To)) {
			awaited = append(awaited, string(child.To))
		}
	}
	switch {
	case len(awaited) > 0:
		return "is waiting for " + Series(awaited)
	case s.Phase() == engagement.Frozen:
		return "is paused"
	case turn != nil && turn.Mail != m.ID:
		return "has this in its queue"
	default:
		return "is waiting for its turn to start"
	}
}

func toolInUse(name string) string {
	if name == config.RunTool {
		return "a command"
	}
	return name
}

// Series joins names, as "a, b and c".
func Series(names []string) string {
	last := len(names) - 1
	if last < 1 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
}

// Todo describes a todo's progress.
func Todo(status event.TodoStatus) string { return strings.ReplaceAll(string(status), "_", " ") }

// Entry says what a board entry is: "note", "artifact" or "todo, in progress".
func Entry(e event.BoardEntry) string {
	if e.Status == "" {
		return string(e.Kind)
	}
	return string(e.Kind) + ", " + Todo(e.Status)
}

// Scripted is a sentence that names the agents whose model was a script. It is empty if there are none.
func Scripted(s *engagement.State) string {
	var scripted []string
	everywhere := true
	for _, r := range s.Journal {
		switch e, ok := r.Event.(event.ModelAnswered); {
		case !ok:
		case e.Model != engagement.ScriptModel:
			everywhere = false
		case !slices.Contains(scripted, string(e.Agent)):
			scripted = append(scripted, string(e.Agent))
		}
	}
	switch {
	case len(scripted) == 0:
		return ""
	case everywhere:
		return "A script stood in for the model: no AI wrote these words."
	default:
		return "A script stood in for the model of " + Series(scripted) + "."
	}
}
