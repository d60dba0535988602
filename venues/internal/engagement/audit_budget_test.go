package engagement_test

import (
	"cmp"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

// books are the audit's accounts. They borrow the ledger's structs, and none of its rules.
type books struct {
	accounts map[event.MailID]*ledger.Account
	// reserved is the estimated input of each agent's latest model call.
	reserved map[agents.Name]int64
	// cutOff is set for an agent whose latest call a restart cut off.
	cutOff   map[agents.Name]bool
	total    ledger.Amount
	settled  int
	deadline event.Millis
	// overspent is set once a call has used more tokens than it was allowed.
	overspent bool
}

// balance is what is left or, where it is negative, overrun.
func balance(account *ledger.Account) ledger.Amount {
	return account.Granted.Minus(account.Spent).Minus(account.Held)
}

func (a *audit) accountOf(id event.MailID) *ledger.Account {
	if a.mail[id].Kind == event.Human {
		id = 1
	}
	return a.accounts[id]
}

func (a *audit) charge(agent agents.Name, cost ledger.Amount) {
	account := a.accountOf(a.turns[agent])
	account.Spent, a.total = account.Spent.Plus(cost), a.total.Plus(cost)
}

func (a *audit) checkBudget(e event.Event) {
	a.book(e)
	for id, want := range a.accounts {
		got := a.replayed.MailByID(id).Account
		left, overrun := got.Left(), got.Overrun()
		a.require(got == *want, "an account differs from its events")
		a.require(want.Granted.Plus(overrun) == want.Spent.Plus(want.Held).Plus(left), "granted + overrun is not spent + held + left")
		a.require(min(left.ModelCalls, left.Tokens, left.SideEffects, overrun.Tokens) >= 0, "an amount is negative")
		a.require(overrun == ledger.Amount{Tokens: overrun.Tokens}, "something other than tokens overran")
		a.require(overrun.Tokens == 0 || a.overspent && left.Tokens == 0, "tokens overran, and no call explains it")
	}
	a.require(a.replayed.Spent == a.total, "the total differs from the calls")
}

func (a *audit) book(e event.Event) {
	switch e := e.(type) {
	case event.Granted:
		a.accounts[1].Granted = a.accounts[1].Granted.Plus(e.Amount)
		a.deadline += e.Wall
	case event.MailSent:
		a.accounts[e.ID] = &ledger.Account{Granted: e.Grant}
		if e.Kind == event.Human {
			a.settled++ // It has no grant of its own.
			return
		}
		parent, most := a.accountOf(e.CausedBy), a.play.Terms(e.To).Budget
		parent.Held = parent.Held.Plus(e.Grant)
		a.require(balance(parent).ModelCalls >= 1 && balance(parent).Tokens > 0, "a grant left its sender no answer")
		a.require(e.Grant.ModelCalls <= most.ModelCalls && e.Grant.Tokens <= most.Tokens && e.Grant.SideEffects <= most.SideEffects,
			"a grant is above its receiver's budget")
		sendersDeadline := cmp.Or(a.mail[e.CausedBy].Deadline, a.deadline)
		a.require(e.Deadline < sendersDeadline, "a deadline leaves its sender no time")
	case event.Settled:
		child, parent := a.accounts[e.Mail], a.accountOf(a.mail[e.Mail].CausedBy)
		a.require(a.finished[e.Mail] && child.Held == ledger.Amount{}, "a grant settled before its work or its children")
		parent.Held, parent.Spent = parent.Held.Minus(child.Granted), parent.Spent.Plus(child.Spent)
		a.settled++
	case event.ModelCalled:
		a.charge(e.Agent, ledger.Amount{ModelCalls: 1, Tokens: e.InputTokens})
		a.reserved[e.Agent] = e.InputTokens
		a.require(e.MaxOutputTokens > 0 && e.MaxOutputTokens <= balance(a.accountOf(a.turns[e.Agent])).Tokens, "a call may write more than is left")
		a.require(e.Timeout > 0, "a call started with no time")
	case event.OutsideStarted:
		a.require((e.Cost.ModelCalls == 0) == (e.Metered || a.cutOff[e.Agent]), "a run is paid for twice, or not at all")
		a.require(e.Timeout > 0, "a run started with no time")
		a.charge(e.Agent, e.Cost)
	case event.OutsideEnded:
		a.cutOff[e.Agent] = e.Failure == event.Interrupted
		a.charge(e.Agent, e.Reported)
		a.overspent = a.overspent || balance(a.accountOf(a.turns[e.Agent])).Tokens < 0
	case event.TurnEnded:
		a.cutOff[e.Agent] = false
	case event.ModelAnswered:
		a.charge(e.Agent, ledger.Amount{Tokens: e.Usage.Input + e.Usage.Output - a.reserved[e.Agent]})
		a.overspent = a.overspent || balance(a.accountOf(a.turns[e.Agent])).Tokens < 0
	case event.ToolStarted:
		if e.Tool != scenario.ReadFile {
			a.charge(e.Agent, ledger.Amount{SideEffects: 1})
		}
	case event.Closed:
		root := a.accounts[1]
		a.require(a.settled == len(a.mail) && root.Held == ledger.Amount{} && root.Spent == a.total, "it closed with a grant unsettled")
	}
}
