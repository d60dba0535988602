package engagement

import (
	"slices"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/authority"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

// Open is the first command of an engagement.
type Open struct {
	Opened  event.Opened
	Request Say
	// Corrections are those of the engagement that this one resumes.
	Corrections []event.Corrected
}

func (c Open) decide(d *decision) {
	if len(d.Journal) > 0 {
		return
	}
	d.emit(c.Opened)
	c.Request.decide(d)
	for _, correction := range c.Corrections {
		d.emit(correction)
	}
}

// Say is mail from the principal to the lead.
type Say struct {
	Text        string
	Attachments []event.Attachment
	// Message and Refs are as in event.MailSent.
	Message adapters.MessageID
	Refs    []event.HistoryLine
	// Budget, if set, caps what the mail grants.
	Budget *agents.Budget
}

func (c Say) decide(d *decision) {
	m := event.MailSent{ID: d.nextMailID(), Kind: event.Human, From: agents.Human, To: d.Lead, Text: c.Text, Attachments: c.Attachments, Message: c.Message, Refs: c.Refs}
	m.Authority, m.Patterns = d.rootAuthority()
	d.emit(m)
	d.topUp(c.Budget)
}

// rootAuthority is fixed by the request: later mail cannot widen it.
func (d *decision) rootAuthority() (root authority.Authority, patterns [][]string) {
	if len(d.Mail) > 0 {
		return d.Root().Authority, d.Root().Patterns
	}
	var declared []string
	for _, tool := range d.policy.Tools {
		if !slices.Contains(d.Bounds.Withheld, tool.Name) {
			declared = append(declared, tool.Name)
		}
	}
	root = authority.Over(declared).Under(agents.Authority{Files: d.Bounds.Files})
	for _, list := range append([][]string{d.policy.Allowed}, d.Bounds.Tools...) {
		root, patterns = root.WithTools(list), narrowed(patterns, list)
	}
	return narrowTo(d.policy.terms(d.Lead).Authority, root, patterns)
}

// narrowTo narrows an authority to a ceiling, and records the patterns that did so.
func narrowTo(ceiling agents.Authority, a authority.Authority, patterns [][]string) (authority.Authority, [][]string) {
	if ceiling.Tools != nil {
		patterns = narrowed(patterns, ceiling.Tools)
	}
	return a.Under(ceiling), patterns
}

// topUp raises what the root grant has left back to the lead's budget, as far as a limit allows.
func (d *decision) topUp(limit *agents.Budget) {
	budget, account := d.policy.terms(d.Lead).Budget, d.Root().Account
	amount, wall := account.Shortfall(amountOf(budget)), budget.WallMs
	if limit != nil {
		// What mail below the root has yet to spend counts against the limit too.
		amount, wall = amount.CappedBy(amountOf(*limit).Above(account.Granted.Above(d.Spent))), min(wall, max(limit.WallMs, 0))
	}
	grant := event.Granted{Amount: amount, Wall: max(event.Millis(wall)-d.timeLeft(d.Root().ID), 0)}
	if grant != (event.Granted{}) {
		d.emit(grant)
	}
}

// terms returns an agent's terms of collaboration. One that is no longer configured has none.
func (p Policy) terms(agent agents.Name) agents.Collaboration {
	if a := p.Agents[agent]; a != nil {
		return a.Collaboration
	}
	return agents.Collaboration{}
}

func amountOf(b agents.Budget) ledger.Amount {
	return ledger.Amount{ModelCalls: b.ModelCalls, Tokens: b.Tokens, SideEffects: b.SideEffects}
}
