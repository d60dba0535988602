// Package buttons chooses the buttons below a post, and reads what a click on one means.
package buttons

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// Kind is what a button does. Platforms keep it in old posts, so its values never change.
type Kind string

// The kinds of button.
const (
	Approve  Kind = "approve"
	Allow    Kind = "allow"
	Deny     Kind = "deny"
	Option   Kind = "option"
	Stop     Kind = "stop"
	Continue Kind = "continue"
	Details  Kind = "details"
)

// Click is what a button stands for.
type Click struct {
	Kind       Kind
	Engagement event.EngagementID
	Question   event.QuestionID
	// Option is an index into the question's options.
	Option int
}

func (c Click) button(label string, style adapters.ButtonStyle) adapters.Button {
	return adapters.Button{Label: label, Style: style, Value: fmt.Sprintf("%s:%s:%s:%d", c.Kind, c.Engagement, c.Question, c.Option)}
}

// Parse reads a button's value.
func Parse(value string) (c Click, ok bool) {
	fields := strings.Split(value, ":")
	if len(fields) != 4 || fields[1] == "" || strings.Trim(fields[1]+fields[2], "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return c, false
	}
	option, err := strconv.Atoi(fields[3])
	c = Click{Kind(fields[0]), event.EngagementID(fields[1]), event.QuestionID(fields[2]), option}
	switch c.Kind {
	case Approve, Allow, Deny, Option:
		return c, err == nil && option >= 0 && c.Question != ""
	case Stop, Continue, Details:
		return c, err == nil
	default:
		return c, false
	}
}

// Offered reports whether a question's post has buttons while it waits.
func Offered(q event.QuestionOpened) bool { return q.Kind == event.Approval || len(q.Options) > 0 }

// ForQuestion returns the buttons of a question that waits or, for one that no longer does, a line
// of Markdown that says who decided.
func ForQuestion(s *engagement.State, id event.QuestionID) (buttons []adapters.Button, decision string) {
	q := s.Asked(id)
	add := func(kind Kind, label string, style adapters.ButtonStyle) {
		buttons = append(buttons, Click{Kind: kind, Engagement: s.ID, Question: id}.button(label, style))
	}
	switch {
	case !Offered(q):
	case s.Asking() == nil || s.Asking().ID != id:
		return nil, decisionOn(s, q)
	case q.Kind == event.Approval:
		add(Approve, "Approve", adapters.Primary)
		if q.MayAllow {
			add(Allow, "Allow for this task", "")
		}
		add(Deny, "Deny", adapters.Danger)
	default:
		for i, option := range q.Options {
			buttons = append(buttons, Click{Option, s.ID, id, i}.button(wording.Excerpt(option, adapters.MaxButtonLabel), ""))
		}
	}
	return buttons, ""
}

func decisionOn(s *engagement.State, q event.QuestionOpened) string {
	for _, r := range slices.Backward(s.Journal) {
		a, ok := r.Event.(event.QuestionAnswered)
		switch {
		case !ok || a.ID != q.ID:
		case slices.Contains(q.Options, a.Text):
			return wording.Plain(fmt.Sprintf("%s chose “%s”.", wording.Person(a.By), wording.Excerpt(a.Text, 40)))
		case q.Kind == event.Question:
			return DecidedBy("Answered", a.By)
		case a.ForTask:
			return DecidedBy("Allowed for this task", a.By)
		case a.Approved:
			return DecidedBy("Approved", a.By)
		default:
			return DecidedBy("Denied", a.By)
		}
	}
	return "This no longer needs an answer."
}

// DecidedBy is the line that takes the place of a post's buttons.
func DecidedBy(verb string, p event.Person) string {
	return wording.Plain(fmt.Sprintf("%s by %s.", verb, wording.Person(p)))
}

// ForStatus returns the buttons of a status message.
func ForStatus(s *engagement.State) (buttons []adapters.Button) {
	if s.Ending == nil {
		buttons = append(buttons, Click{Kind: Stop, Engagement: s.ID}.button("Stop", adapters.Danger))
	}
	if s.Visibility != event.Backstage && !summaryHasDetails(s) {
		buttons = append(buttons, details(s))
	}
	return buttons
}

// ForEnding returns the buttons of an engagement's last post.
func ForEnding(s *engagement.State, continued bool) (buttons []adapters.Button) {
	if s.CanResume() && !continued {
		buttons = append(buttons, Click{Kind: Continue, Engagement: s.ID}.button("Continue", adapters.Primary))
	}
	if summaryHasDetails(s) {
		buttons = append(buttons, details(s))
	}
	return buttons
}

func summaryHasDetails(s *engagement.State) bool {
	return s.Ending != nil && s.Visibility == event.Summary && s.Collaborated()
}

func details(s *engagement.State) adapters.Button {
	return Click{Kind: Details, Engagement: s.ID}.button(adapters.DetailsLabel, "")
}
