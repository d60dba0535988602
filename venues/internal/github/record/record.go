// Package record renders an engagement's journal as a GitHub issue: its body has the request and the current
// state, and each later decision is a numbered comment. It does no I/O.
package record

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Since returns the messages for the events with Seq > after, in order. If those events are the first
// to require a record, it returns every message, starting with the body.
func Since(s *engagement.State, after int) []Message {
	added := s.Journal[min(after, len(s.Journal)):]
	if !slices.ContainsFunc(added, func(r event.Record) bool { return isDecision(s, r.Event) }) {
		return nil
	}
	switch start := startOf(s); {
	case start == 0:
		return nil
	case start > after:
		return messages(s, 0)
	default:
		return messages(s, after)
	}
}

// AwaitedCommentKey returns the key of the comment that is waiting for a person's reply: the open question,
// or an ending that left the issue to a person. An approval or a question for admins has none, since no comment decides it.
func AwaitedCommentKey(s *engagement.State) string {
	if q := s.Asking(); !takesComments(s) || s.Ending == nil && (q == nil || q.Kind != event.Question || q.ForAdmins) {
		return ""
	}
	for _, m := range slices.Backward(messages(s, 0)) {
		if m.Role == Question || m.Role == Ending {
			if m.State.Label == envelope.LabelBlocked {
				return m.Key
			}
			break
		}
	}
	return ""
}

// takesComments is false for a request that was made in a direct chat: only that chat may steer it.
func takesComments(s *engagement.State) bool { return !s.IsPrivate() || s.OwesVerdict() }

// startOf returns the Seq of the first event that requires a record, or 0.
func startOf(s *engagement.State) int {
	for _, r := range s.Journal {
		switch e := r.Event.(type) {
		case event.MailSent:
			if s.Recording.Always || s.Assignment != nil || e.Kind != event.Human {
				return r.Seq
			}
		case event.Refused, event.QuestionPut:
			return r.Seq
		}
	}
	return 0
}

// isDecision reports whether an event has a message of its own.
func isDecision(s *engagement.State, e event.Event) bool {
	switch e := e.(type) {
	case event.MailSent, event.Corrected, event.MailCancelled, event.Refused, event.QuestionPut, event.QuestionAnswered, event.Closed:
		return true
	case event.TurnEnded:
		return e.Status == event.Failed
	case event.MailFinished:
		// The lead's result is in the ending. A failure or a cancellation already has a message.
		return s.MailByID(e.Mail).Kind.Returns() && (e.Status == event.Answered || e.Status == event.LimitReached)
	default:
		return false
	}
}

// messages renders each decision as of the time when it was made, whatever has happened since.
func messages(s *engagement.State, after int) (all []Message) {
	for d := range decisionsOf(s) {
		if d.Seq <= after {
			continue
		}
		if m := d.message(); m.Role != Silent || m.State.Label != "" {
			all = append(all, m)
		}
	}
	return all
}

func decisionsOf(s *engagement.State) iter.Seq[decision] {
	return func(yield func(decision) bool) {
		d := decision{s: s}
		for _, d.Record = range s.Journal {
			switch e := d.Event.(type) {
			case event.QuestionPut:
				d.asking = e.ID
			case event.QuestionAnswered:
				d.asking = ""
			case event.QuestionDropped:
				if e.ID == d.asking {
					d.asking = ""
				}
			}
			if !isDecision(s, d.Event) {
				continue
			}
			if !yield(d) {
				return
			}
			d.number++
		}
	}
}

// decision is an event that has a message, with its position in the record.
type decision struct {
	s *engagement.State
	event.Record
	// number is 0 for the request.
	number int
	// asking is the question that is open, if any.
	asking event.QuestionID
}

func (d decision) message() Message {
	m, bare := d.write(false)
	m.Number, m.Bare = d.number, bare
	if !d.s.Recording.DecisionsOnly {
		_, m.Full = d.write(true)
	}
	if m.State.Close != "" {
		m.Key = cmp.Or(m.Key, closingKey(d.s.ID))
	}
	m.Key = cmp.Or(m.Key, keyOf(d.s.ID, d.number))
	return m
}

func keyOf(id event.EngagementID, number int) string { return fmt.Sprintf("%s-%d", id, number) }

// write returns one wording, and the parts of the message that both wordings share.
func (d decision) write(full bool) (Message, Wording) {
	p := &renderer{decision: d, full: full}
	render := p.render
	if d.s.OwesVerdict() {
		render = p.renderAssigned
	}
	m := render()
	return m, p.wording()
}

// render renders a decision for an issue that Greenroom opened.
func (p *renderer) render() (m Message) {
	switch e := p.Event.(type) {
	case event.MailSent:
		m = p.mail(e)
	case event.Corrected:
		m = p.correction(e)
	case event.MailFinished:
		m = p.result(e)
	case event.MailCancelled:
		m = p.cancellation(e)
	case event.Refused:
		m = p.refusal(e)
	case event.TurnEnded:
		m = p.failure(e)
	case event.QuestionPut:
		m = p.question(p.s.Asked(e.ID))
	case event.QuestionAnswered:
		m = p.answer(e)
	case event.Closed:
		m = p.ending(e)
	}
	return m
}

// following returns the events that came after the decision.
func (d decision) following() []event.Record { return d.s.Journal[d.Seq:] }
