// Package wording holds the wording that traces, chat commands and posts share, and makes
// people's and models' text safe to show among them. Only Plain, Code, Fence and Ending return Markdown;
// everything else is unescaped text.
package wording

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

// Usage formats an amount for a room, as "5 model calls, 6,120 tokens".
func Usage(a ledger.Amount) string {
	return Count(a.ModelCalls, "model call") + ", " + Count(a.Tokens, "token")
}

// Spent is an engagement's Usage and, if all its models have a price, its cost in dollars.
func Spent(s *engagement.State) string {
	micro := s.Money().MicroUSD
	if slices.ContainsFunc(s.Costs, func(c engagement.Cost) bool { return c.Model == engagement.UnmeteredModel }) {
		return Usage(s.Spent) + ", and a coding agent's unknown cost"
	}
	if micro <= 0 || s.Money().Unpriced {
		return Usage(s.Spent)
	}
	const cent = 10_000
	if micro < cent {
		return Usage(s.Spent) + ", under $0.01"
	}
	return Usage(s.Spent) + ", about " + Dollars((micro+cent/2)/cent*cent)
}

// Cost is Usage for an operator. It adds the side effects, if there are any.
func Cost(spent ledger.Amount) string {
	cost := Usage(spent)
	if spent.SideEffects != 0 {
		cost += ", " + Count(spent.SideEffects, "side effect")
	}
	return cost
}

// Count formats n of a noun whose plural adds an s.
func Count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Number writes n with thousands separators.
func Number(n int64) string {
	return message.NewPrinter(language.English).Sprintf("%d", n)
}

// Dollars formats millionths of a US dollar, as "$5.00". Below a cent it has the digits that it needs.
func Dollars(micro int64) string {
	digits := strings.TrimRight(fmt.Sprintf("%06d", micro%1e6), "0")
	return "$" + Number(micro/1e6) + "." + digits + "00"[min(len(digits), 2):]
}

// Duration formats d, with less precision the longer it is: "40ms", "1.2s", "3m 5s", "24h".
func Duration(d time.Duration) string {
	tenths, seconds, minutes := d.Round(100*time.Millisecond), d.Round(time.Second), d.Round(time.Minute)
	switch {
	case d < time.Second:
		return max(d, 0).Round(time.Millisecond).String()
	case tenths < time.Minute:
		return tenths.String()
	case seconds < time.Hour:
		return twoUnits(seconds/time.Second, "m", "s")
	default:
		return twoUnits(minutes/time.Minute, "h", "m")
	}
}

func twoUnits(n time.Duration, large, small string) string {
	if n%60 == 0 {
		return fmt.Sprintf("%d%s", n/60, large)
	}
	return fmt.Sprintf("%d%s %d%s", n/60, large, n%60, small)
}
