package engagement

import (
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// DeletedText stands where a deleted message's words were.
const DeletedText = "[deleted]"

// shortestQuotation keeps a "yes please" from being taken for a quotation wherever it occurs.
const shortestQuotation = 16

// Rewording replaces or erases the words and files of a person's message.
type Rewording struct {
	Message adapters.MessageID
	// Old is its text until now.
	Old         string
	Text        string
	Attachments []event.Attachment
	// Deleted erases it. Text and Attachments are then ignored.
	Deleted bool
}

// Placeholder stands where we quoted the old words. The new ones would let a person write in our posts.
func (r Rewording) Placeholder() string {
	if r.Deleted {
		return DeletedText
	}
	return "[edited]"
}

// OnlyAdds reports whether the old words all stay, as when a link gets its preview.
func (r Rewording) OnlyAdds() bool { return !r.Deleted && strings.Contains(r.Text, r.Old) }

// ChangesWords reports whether an edit does more than change spacing, or add or remove a link's preview.
func (r Rewording) ChangesWords() bool {
	shorter, longer := r.Old, r.Text
	if len(shorter) > len(longer) {
		shorter, longer = longer, shorter
	}
	rest, extends := strings.CutPrefix(longer, shorter)
	onlyQuotes := extends && strings.HasPrefix(rest, "\n>") && strings.Count(rest, "\n") == strings.Count(rest, "\n>")
	return !r.Deleted && !onlyQuotes && !slices.Equal(strings.Fields(r.Old), strings.Fields(r.Text))
}

// Unquote takes whole quotations of the old words, with or without the addresses that open them, out of a text.
func (r Rewording) Unquote(text string) string {
	words := strings.TrimSpace(r.Old)
	for strings.HasPrefix(words, "@") {
		_, words, _ = strings.Cut(words, " ")
	}
	if words = strings.TrimSpace(words); len(words) < shortestQuotation || !r.Deleted && strings.Contains(r.Text, words) {
		return text
	}
	inJSON := toJSON(words)
	return strings.NewReplacer(words, r.Placeholder(), inJSON[1:len(inJSON)-1], r.Placeholder()).Replace(text)
}

// Stops reports whether the rewording deletes the request of an engagement.
func (r Rewording) Stops(s *State) bool { return r.Deleted && s.Origin.Request == r.Message }

// Apply returns the state that the journal gives with the new words. Applying it again changes nothing.
//
// While the work goes on, tool calls and their results stay as they are: a person may be approving one,
// and an agent may write back what it read.
func (r Rewording) Apply(s *State) (*State, error) {
	ended := s.Ending != nil || r.Stops(s)
	if r.Deleted {
		r.Text, r.Attachments = DeletedText, nil
	}
	// Journals of format v1 do not name their messages.
	holds := func(id adapters.MessageID, text string) bool { return id == r.Message || id == "" && text == r.Old }
	answers := map[event.CallID]string{}
	journal := slices.Clone(s.Journal)
	for i, record := range journal {
		switch e := record.Event.(type) {
		case event.MailSent:
			if e.Kind == event.Human && holds(e.Message, e.Text) {
				e.Text, e.Attachments = r.Text, r.Attachments
			} else if e.Kind != event.Human {
				e.Text, e.Deliverable = r.Unquote(e.Text), r.Unquote(e.Deliverable)
			}
			journal[i].Event = e
		case event.Corrected:
			if e.Message == r.Message {
				if e.Text, e.Withdrawn = r.Text, r.Deleted; !e.Edited { // The files are shown where the message first came.
					e.Attachments = r.Attachments
				}
			}
			journal[i].Event = e
		case event.QuestionAnswered:
			if q := s.Asked(e.ID); (q.Kind == event.Question || e.Text != "") && holds(e.Message, e.Text) {
				answers[q.Call], e.Text = e.Text, r.Text
			}
			journal[i].Event = e
		case event.ToolAnswered:
			if old, isAnswer := answers[e.Call]; isAnswer {
				e.Text = strings.TrimSuffix(e.Text, old) + r.Text
			} else if ended {
				e.Text = r.Unquote(e.Text)
			}
			journal[i].Event = e
		default:
			journal[i].Event = r.unquoteIn(e, ended)
		}
	}
	return Replay(s.ID, journal)
}

func (r Rewording) unquoteIn(e event.Event, ended bool) event.Event {
	switch e := e.(type) {
	case event.TurnEnded:
		e.Reply = r.Unquote(e.Reply)
		return e
	case event.MailFinished:
		e.Text = r.Unquote(e.Text)
		return e
	case event.BoardWritten:
		e.Entry.Content = r.Unquote(e.Entry.Content)
		return e
	case event.QuestionOpened:
		// A preview may quote the request itself, as a pull request's does. The approval then no longer holds.
		if e.Preview != nil && (ended || r.Unquote(e.Text) == e.Text) {
			preview := *e.Preview
			if plain := strings.ReplaceAll(preview.Summary, "\u200b", ""); r.Unquote(plain) != plain { // Quoting for GitHub adds those.
				preview.Summary, e.Preview = r.Unquote(plain), &preview
			}
		}
		if ended || e.Kind == event.Question {
			e.Text = r.Unquote(e.Text)
		}
		return e
	case event.ModelAnswered:
		if ended { // What a provider wants back is of no more use, and may hold the words in any form.
			e.Text, e.Opaque, e.Calls = r.Unquote(e.Text), event.Opaque{}, slices.Clone(e.Calls)
			for i, call := range e.Calls {
				e.Calls[i].Arguments, e.Calls[i].Opaque = r.Unquote(call.Arguments), event.Opaque{}
			}
		}
		return e
	default:
		return e
	}
}

// Retract ends an engagement whose request was deleted.
type Retract struct{}

func (Retract) decide(d *decision) {
	d.closeEarly(event.Closed{Outcome: event.Blocked, Cause: event.CauseDeleted, Reason: "its request was deleted"})
}
