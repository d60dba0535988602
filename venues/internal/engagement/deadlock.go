package engagement

import (
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// deadlocks reports whether mail could never be answered, because its receiver's mailbox is held
// by a turn that waits, through any chain, for what would now wait for this mail.
//
// An unfinished mail waits for its open asks and delegations, and for the turn that holds its
// agent's mailbox; a turn waits for its open asks. A new turn waits for nothing, so only new mail
// can close a cycle, and checking here is enough.
func (s *State) deadlocks(m event.MailSent) bool {
	if !m.Kind.Returns() {
		return false
	}
	w := waits{State: s, turns: map[agents.Name]bool{}, mail: map[event.MailID]bool{}}
	w.visitTurn(m.To)
	return w.mail[m.CausedBy] || m.Kind.Suspends() && w.turns[m.From]
}

// waits collects the turns and the mail that something waits for.
type waits struct {
	*State
	turns map[agents.Name]bool
	mail  map[event.MailID]bool
}

func (w waits) visitTurn(agent agents.Name) {
	member := w.Member(agent)
	if w.turns[agent] || member == nil || member.Turn == nil {
		return
	}
	w.turns[agent] = true
	for child := range w.Children(member.Turn.Mail) {
		if child.Kind.Suspends() {
			w.visitMail(child)
		}
	}
}

func (w waits) visitMail(m *Mail) {
	if w.mail[m.ID] || m.Result != nil {
		return
	}
	w.mail[m.ID] = true
	w.visitTurn(m.To)
	for child := range w.Children(m.ID) {
		if child.Kind.Returns() {
			w.visitMail(child)
		}
	}
}
