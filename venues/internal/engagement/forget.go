package engagement

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Forgetting takes one person's words out of someone else's engagement.
type Forgetting struct {
	// Is reports whether someone is the person, and IsName whether a name has been theirs.
	Is     func(event.Person) bool
	IsName func(string) bool
	// Message returns the words and files that a message of the engagement's chat is left with, if those change.
	Message func(adapters.MessageID) (text string, files []event.Attachment, changes bool)
	// Unquote takes their words out of a text that an agent or a tool wrote at a time, and UnquoteJSON out of a call's arguments.
	Unquote, UnquoteJSON func(text string, at time.Time) string
	// Inherits is set if the engagement follows up one of theirs. Titled is set if they began its thread.
	Inherits, Titled bool
}

// Apply returns the state without the person's words, which is s itself if it has none.
//
// While the work goes on, a file that a tool has read stays as it is, and so does a call that has yet to run:
// an agent may write back what it read, and a person may be approving the call. kept reports whether those have any.
func (f Forgetting) Apply(s *State) (_ *State, kept bool, _ error) {
	e := &erasing{Forgetting: f, State: s, answers: map[event.CallID][2]string{}, toRun: map[event.CallID]bool{}}
	for _, member := range s.Members {
		if member.Turn != nil && s.Ending == nil {
			for _, call := range member.Turn.Calls {
				e.toRun[call.ID] = call.stage != answered && call.stage != suspended
			}
		}
	}
	journal := slices.Clone(s.Journal)
	for i, r := range journal {
		e.at = r.At
		journal[i].Event = e.event(r.Event)
	}
	if !e.changed {
		return s, e.kept, nil
	}
	for i, r := range journal { // What a provider wants back may hold the words in any form.
		if response, ok := r.Event.(event.ModelAnswered); ok {
			response.Opaque = event.Opaque{}
			for j := range response.Calls {
				response.Calls[j].Opaque = event.Opaque{}
			}
			journal[i].Event = response
		}
	}
	after, err := Replay(s.ID, journal)
	return after, e.kept, err
}

// erasing is one call of Forgetting.Apply.
type erasing struct {
	Forgetting
	*State
	at time.Time
	// answers holds the old and the new words of each answer that has changed.
	answers       map[event.CallID][2]string
	toRun         map[event.CallID]bool
	changed, kept bool
}

// set replaces a text, unless it has to stay.
func (e *erasing) set(text *string, erased string, stays bool) {
	if *text != erased && stays {
		e.kept = true
	} else if *text != erased {
		*text, e.changed = erased, true
	}
}

func (e *erasing) unquote(texts ...*string) {
	for _, text := range texts {
		e.set(text, e.Unquote(*text, e.at), false)
	}
}

// words replaces those of a person's message.
func (e *erasing) words(by event.Person, id adapters.MessageID, text *string, files *[]event.Attachment) {
	if now, left, changes := e.Message(id); changes || e.Is(by) {
		if !changes {
			now = DeletedText
		}
		e.set(text, now, false)
		e.changed, *files = e.changed || len(left) < len(*files), left
	}
}

func (e *erasing) event(old event.Event) event.Event {
	switch ev := old.(type) {
	case event.Opened:
		return e.opened(ev)
	case event.MailSent:
		if ev.Kind != event.Human {
			e.unquote(&ev.Text, &ev.Deliverable)
		} else if e.words(event.Person{}, ev.Message, &ev.Text, &ev.Attachments); ev.Message == "" && ev.ID > 1 { // Format v1 does not say whose it is.
			e.unquote(&ev.Text)
		}
		return ev
	case event.Corrected:
		e.words(ev.By, ev.Message, &ev.Text, &ev.Attachments)
		ev.Withdrawn = ev.Withdrawn || e.Is(ev.By)
		return ev
	case event.QuestionAnswered:
		if was := ev.Text; was != "" {
			if e.words(ev.By, ev.Message, &ev.Text, new([]event.Attachment)); ev.Text != was {
				e.answers[e.Asked(ev.ID).Call] = [2]string{was, ev.Text}
			}
		}
		return ev
	case event.ToolAnswered:
		if answer, changed := e.answers[ev.Call]; changed {
			ev.Text = strings.Replace(ev.Text, ": "+answer[0], ": "+answer[1], 1)
		}
		e.set(&ev.Text, e.Unquote(ev.Text, e.at), ev.File != nil && e.Ending == nil)
		return ev
	case event.ModelAnswered:
		e.unquote(&ev.Text)
		ev.Calls = slices.Clone(ev.Calls)
		for i, call := range ev.Calls {
			e.set(&ev.Calls[i].Arguments, e.UnquoteJSON(call.Arguments, e.at), e.toRun[call.ID])
			e.unquote(&ev.Calls[i].Opaque.Data)
		}
		e.unquote(&ev.Opaque.Data)
		return ev
	case event.QuestionOpened:
		return e.question(ev)
	default:
		return e.account(old)
	}
}

// account erases in the events that only tell of the work.
func (e *erasing) account(old event.Event) event.Event {
	switch ev := old.(type) {
	case event.TurnEnded:
		e.unquote(&ev.Reply, &ev.Error)
		return ev
	case event.MailFinished:
		e.unquote(&ev.Text, &ev.Error)
		return ev
	case event.BoardWritten:
		e.unquote(&ev.Entry.Content)
		return ev
	case event.Refused:
		e.unquote(&ev.Reason)
		return ev
	case event.ModelFailed:
		e.unquote(&ev.Error)
		return ev
	case event.ModelRetried:
		e.unquote(&ev.Error)
		return ev
	case event.Resolved:
		e.unquote(&ev.NextStep)
		return ev
	case event.Closed:
		e.unquote(&ev.Reason)
		return ev
	default:
		return old
	}
}

func (e *erasing) question(q event.QuestionOpened) event.QuestionOpened {
	if q.Kind == event.Question {
		e.unquote(&q.Text)
		return q
	}
	e.set(&q.Text, e.UnquoteJSON(q.Text, e.at), e.toRun[q.Call])
	if q.Preview != nil && !e.toRun[q.Call] {
		preview := *q.Preview
		preview.Argv, q.Preview = slices.Clone(preview.Argv), &preview
		e.unquote(&preview.Summary, &preview.Diff)
		for i := range preview.Argv {
			e.unquote(&preview.Argv[i])
		}
	}
	return q
}

func (e *erasing) opened(o event.Opened) event.Opened {
	lines := o.History.Lines()
	for i := range lines {
		switch line := &lines[i]; {
		case line.Text == "" || line.Note:
		case line.Person != "" && e.IsName(line.Person), line.Person == "" && line.Agent == "" && e.Titled:
			e.set(&line.Text, DeletedText, false)
		case line.Person == "":
			e.unquote(&line.Text)
		}
	}
	o.History, o.InitialBoard = event.HistoryOf(lines...), slices.Clone(o.InitialBoard)
	for i := range o.InitialBoard {
		e.unquote(&o.InitialBoard[i].Content)
	}
	if o.Follows == nil {
		return o
	}
	follows := *o.Follows
	if o.Follows, follows.Memory = &follows, maps.Clone(follows.Memory); e.Inherits {
		e.changed = e.changed || len(follows.Memory)+len(o.InitialBoard) > 0
		follows.Memory, o.InitialBoard = nil, nil
	}
	for agent, steps := range follows.Memory {
		follows.Memory[agent] = slices.Clone(steps)
		for i := range steps {
			e.unquote(&follows.Memory[agent][i])
		}
	}
	return o
}
