package chatcmd

import (
	"fmt"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

const (
	// statusBytes is the size past which !status only counts the engagements that remain.
	statusBytes = 3000
	// statusListBytes bounds each list of one engagement.
	statusListBytes = 900
)

// DescribeStatus answers !status for a thread's open engagements: who is working on what,
// the open questions, the board's todos and the budget left. Of a hidden one, it says only who is working.
func DescribeStatus(open []*engagement.State, hidden func(*engagement.State) bool) string {
	if len(open) == 0 {
		return "Nothing is going on here right now."
	}
	var status string
	for i, s := range open {
		if len(status) > statusBytes {
			return paragraphs(status, "… and "+wording.Count(int64(len(open)-i), "more open request")+".")
		}
		if hidden(s) {
			status = paragraphs(status, list(title(s), activities(s, false), statusListBytes))
			continue
		}
		status = paragraphs(status,
			list(introduce(title(s), s.Root().Text, 100), activities(s, true), statusListBytes),
			list("Waiting for a person:", questions(s), statusListBytes),
			list("To do:", todos(s), statusListBytes),
			budgetLeft(s),
		)
	}
	return status
}

func title(s *engagement.State) string {
	return fmt.Sprintf("%s (%s)", bold(wording.Person(s.Principal)+"'s request"), wording.Code(s.ID.Short()))
}

func activities(s *engagement.State, withText bool) []string {
	var lines []string
	for m := range s.OpenMail() {
		line := bold(string(m.To)) + " " + wording.Plain(wording.Activity(s, m))
		if withText && m != s.Root() {
			line = introduce(line+" · from "+wording.Plain(wording.Party(s, m.From)), m.Text, 80)
		}
		lines = append(lines, line)
	}
	return lines
}

func questions(s *engagement.State) []string {
	var lines []string
	for _, q := range s.Questions {
		line := asking(q.QuestionOpened, 200)
		switch {
		case q.PutAt.IsZero():
			line += " (not asked yet)"
		case q.Kind == event.Approval:
			line += fmt.Sprintf(" (`!approve %s` or `!deny %[1]s`)", q.ID)
		}
		lines = append(lines, line)
	}
	return lines
}

// asking words a question. It leaves an approval's arguments out, so that nobody approves on an excerpt.
func asking(q event.QuestionOpened, maxRunes int) string {
	switch {
	case q.Kind == event.Approval:
		return bold(string(q.Agent)) + " needs approval for " + wording.Code(q.Tool)
	case q.Rule != "":
		return "The work pauses, because " + wording.Refusal(q.Rule)
	default:
		return introduce(bold(string(q.Agent))+" asks", q.Text, maxRunes)
	}
}

func todos(s *engagement.State) []string {
	var lines []string
	for _, e := range s.Board {
		if e.Kind == event.Todo {
			lines = append(lines, boardEntry(e, wording.Todo(e.Status), 80))
		}
	}
	return lines
}

func boardEntry(e event.BoardEntry, remark string, maxRunes int) string {
	return introduce(fmt.Sprintf("%s (%s)", wording.Code(wording.Excerpt(e.Key, 40)), wording.Plain(remark)), e.Content, maxRunes)
}

// budgetLeft counts what agents hold for their mail as left, since it returns unless they spend it.
func budgetLeft(s *engagement.State) string {
	root := s.Root()
	var spent string
	if money := s.Money(); money.MicroUSD > 0 && !money.Unpriced {
		spent = "Cost so far: " + wording.Spent(s) + ". "
	}
	return spent + fmt.Sprintf("Budget left: %s, %s.", wording.Usage(root.Account.Granted.Above(s.Spent)), wording.Duration((root.Deadline-s.Clock).Duration()))
}
