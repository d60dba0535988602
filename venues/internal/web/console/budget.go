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
	face
	ledger.Amount
}

// Spenders are in order of appearance, and add up to the whole cost.
func (t *story) Spenders() []spender {
	spenders := make([]spender, len(t.Members))
	for i, seat := range t.Members {
		spenders[i] = spender{t.Face(seat.Agent), t.spentBy[seat.Agent]}
	}
	return spenders
}

// Bars shows the budget. Time is shared by all who work at once, so its bar is nobody's.
func (t *story) Bars() []bar {
	root := t.Root()
	measure := func(label string, of func(ledger.Amount) int64) bar {
		spent, granted := of(t.Spent), of(root.Account.Granted)
		b := bar{Label: label, Spent: wording.Number(spent), Granted: wording.Number(granted), Overrun: spent > granted}
		var x percent
		for _, s := range t.Spenders() {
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
			Label: "Time", Spent: wording.Duration(t.Clock.Duration()), Granted: wording.Duration(root.Deadline.Duration()), Overrun: t.Clock > root.Deadline,
			Shares: []share{{Hue: hues, Width: shareOf(int64(t.Clock), int64(max(t.Clock, root.Deadline)))}},
		},
	}
}

func shareOf(part, whole int64) percent { return 100 * percent(part) / percent(max(whole, 1)) }
