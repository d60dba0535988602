package wording

import "github.com/greenroom/greenroom/venues/internal/engagement/event"

// Money formats a cost for an operator: to the cent from a dollar up, and else to a hundredth of one.
func Money(m event.Money) string {
	step := int64(100)
	if m.MicroUSD >= 1e6 {
		step = 10_000
	}
	known := Dollars((m.MicroUSD + step/2) / step * step)
	switch {
	case m.Unpriced && m.MicroUSD == 0:
		return "unknown"
	case m.Unpriced:
		return known + " + unknown"
	case m.MicroUSD > 0 && m.MicroUSD < step/2:
		return Dollars(m.MicroUSD)
	default:
		return known
	}
}

// Price is Money as a note beside tokens. It is empty for work that cost nothing.
func Price(m event.Money) string {
	switch m {
	case event.Money{}:
		return ""
	case event.Money{Unpriced: true}:
		return "price unknown"
	default:
		return Money(m)
	}
}
