// Package status words an engagement's status message, in Markdown that fits one message on every platform.
package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// Parked is the text for an engagement that was set aside after an internal error.
const Parked = "Paused because of an internal error."

// NoWorker is added for work that only a worker can do, while there is none.
const NoWorker = "No worker is running. This goes on as soon as one starts."

const maxAgents, maxTodos, todoRunes = 6, 10, 70

// Text returns the message as of a time. It is empty for work that ended with nothing to say.
func Text(s *engagement.State, now time.Time) string {
	took, backstage := max(s.ClockAt(now).Truncate(time.Second), time.Second), s.Visibility == event.Backstage
	figures := " · " + wording.Duration(took) + " · " + wording.Spent(s)
	switch {
	case s.Ending != nil && s.Ending.Outcome == event.NoOp:
		return ""
	case s.Ending != nil && backstage:
		return ending(*s.Ending) + "."
	case s.Ending != nil:
		return ending(*s.Ending) + figures
	case backstage:
		return heading(s) + "…"
	default:
		return "**" + heading(s) + "**" + figures + Progress(s)
	}
}

func heading(s *engagement.State) string {
	switch q := s.Asking(); {
	case q == nil:
		return "Working"
	case q.Kind == event.Approval:
		return "Waiting for approval"
	default:
		return "Waiting for an answer"
	}
}

func ending(end event.Closed) string {
	switch {
	case end.Outcome == event.Success || end.Unchanged:
		return "Done"
	case end.Cause == event.CauseStopped:
		return wording.Plain(wording.Excerpt(end.Reason, 100))
	case end.Cause == event.CauseReview || end.Cause == event.CauseOpenPullRequest:
		return "Ready for review"
	default:
		return "Not finished"
	}
}

// Progress is the part of Text that changes only with the journal: who is doing what, and the todos.
func Progress(s *engagement.State) string {
	if s.Visibility == event.Backstage {
		return ""
	}
	var agents, todos []string
	for m := range s.OpenMail() {
		if line := fmt.Sprintf("**%s** %s", wording.Plain(string(m.To)), wording.Plain(wording.Activity(s, m))); !slices.Contains(agents, line) {
			agents = append(agents, line)
		}
	}
	for _, e := range s.Board {
		doneEarlier := e.Status == event.Done && slices.Contains(s.InitialBoard, e)
		if e.Kind == event.Todo && !doneEarlier {
			todos = append(todos, todoMarks[e.Status]+" "+wording.Plain(wording.Excerpt(e.Content, todoRunes)))
		}
	}
	for _, member := range s.Members {
		if member.Turn == nil {
			continue
		}
		for _, step := range member.Turn.Outside.Progress.Plan {
			todos = append(todos, cmp.Or(planMarks[step.Status], "☐")+" "+wording.Plain(wording.Excerpt(step.Text, todoRunes)))
		}
	}
	return paragraph(agents, maxAgents) + paragraph(todos, maxTodos)
}

var todoMarks = map[event.TodoStatus]string{event.Pending: "☐", event.InProgress: "▸", event.Done: "✓"}

var planMarks = map[string]string{"in_progress": "▸", "completed": "✓"}

func paragraph(lines []string, most int) string {
	if len(lines) == 0 {
		return ""
	}
	if len(lines) > most {
		lines = append(lines[:most-1], fmt.Sprintf("… and %d more", len(lines)-most+1))
	}
	return "\n\n" + strings.Join(lines, "\n")
}
