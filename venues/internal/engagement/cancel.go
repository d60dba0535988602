package engagement

import (
	"fmt"
	"slices"

	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

type cancelArguments struct {
	MailID string `json:"mailId"`
}

func (d *decision) cancelDelegation(c toolCall, a cancelArguments) error {
	m, err := d.ownMail(c, a.MailID, func(k event.MailKind) bool { return k == event.Delegate })
	switch {
	case m == nil:
	case m.Result != nil:
		d.answer(c.by, c.ID, fmt.Sprintf("%s had already finished, so nothing changed.", m.ID))
	default:
		// The answer comes first: the caller's own turn may lie below what it withdraws.
		d.answer(c.by, c.ID, fmt.Sprintf("%s is cancelled. No result will follow.", m.ID))
		d.emit(event.MailCancelled{Mail: m.ID})
		d.withdraw(func(id event.MailID) bool { return d.descends(id, m.ID) })
	}
	return err
}

// withdraw ends the chosen mail, newest first, with all that is open under it.
func (d *decision) withdraw(chosen func(event.MailID) bool) {
	for _, m := range slices.Backward(d.Mail) {
		if m.Result != nil || !chosen(m.ID) {
			continue
		}
		if member := d.Member(m.To); member.Turn != nil && member.Turn.Mail == m.ID {
			d.abortTurn(member)
		}
		d.emit(event.MailFinished{Mail: m.ID, Status: event.Cancelled})
	}
}

// abortTurn answers every open tool call, so that the transcript stays valid for a later turn.
func (d *decision) abortTurn(member *Member) {
	if call := member.Turn.ModelCall; call != nil {
		d.emit(event.ModelFailed{Agent: member.Agent, Attempt: call.Attempt, Failure: event.Aborted})
	}
	if run := member.Turn.Outside.Run; run != nil {
		d.emit(event.OutsideEnded{Agent: member.Agent, Attempt: run.Attempt, Failure: event.Aborted})
	}
	for _, q := range slices.Clone(d.Questions) {
		if q.Agent == member.Agent {
			d.emit(event.QuestionDropped{ID: q.ID})
		}
	}
	for _, call := range slices.Clone(member.Turn.Calls) {
		switch call.stage {
		case answered:
		case running:
			d.fail(member.Agent, call.ID, "The work was cancelled while this ran, so its outcome is unknown.")
		default:
			d.fail(member.Agent, call.ID, "The work was cancelled.")
		}
	}
	d.endTurn(member, event.TurnEnded{Status: event.Cancelled})
}
