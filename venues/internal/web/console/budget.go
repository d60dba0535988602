package console

import (
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// bar is one measure of the root grant, and how much of it is spent.
type bar struct {
	Label, Spent, Granted string
	Overrun               bool
	Shares                []share
}

// share is one agent's part of a bar.
type share struct {
	Hue      int
	X, Width percent
}

// spender is an agent, and the cost of its own calls.
type spender struct {
	avatar
	ledger.Amount
}

// Spenders are in order of appearance, and add up to the whole cost.
func (p engagementPage) Spenders() []spender {
	spenders := make([]spender, len(p.Members))
	for i, member := range p.Members {
		spenders[i] = spender{p.Avatar(member.Agent), p.SpentBy(member.Agent)}
	}
	return spenders
}

// Bars shows the budget. Agents work at the same time, so the time bar is not split by agent.
func (p engagementPage) Bars() []bar {
	root := p.Root()
	measure := func(label string, of func(ledger.Amount) int64) bar {
		spent, granted := of(p.Spent), of(root.Account.Granted)
		b := bar{Label: label, Spent: wording.Number(spent), Granted: wording.Number(granted), Overrun: spent > granted}
		var x percent
		for _, s := range p.Spenders() {
			width := shareOf(of(s.Amount), max(spent, granted))
			b.Shares, x = append(b.Shares, share{s.Hue, x, width}), x+width
		}
		return b
	}
	return []bar{
		measure("Model calls", func(a ledger.Amount) int64 { return a.ModelCalls }),
		measure("Tokens", func(a ledger.Amount) int64 { return a.Tokens }),
		measure("Side effects", func(a ledger.Amount) int64 { return a.SideEffects }),
		{
			Label: "Time", Spent: wording.Duration(p.Clock.Duration()), Granted: wording.Duration(root.Deadline.Duration()), Overrun: p.Clock > root.Deadline,
			Shares: []share{{Hue: hues, Width: shareOf(int64(p.Clock), int64(max(p.Clock, root.Deadline)))}},
		},
	}
}

func shareOf(part, whole int64) percent { return 100 * percent(part) / percent(max(whole, 1)) }
