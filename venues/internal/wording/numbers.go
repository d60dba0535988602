// Package wording holds the wording that traces, chat commands and posts share, and makes
// people's and models' text safe to show among them. Only Plain, Code and Fence return Markdown;
// everything else is unescaped text.
package wording

import (
	"fmt"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

// Cost formats an amount, as "5 model calls, 6,120 tokens". It names side effects only if there are any.
func Cost(spent ledger.Amount) string {
	cost := Count(spent.ModelCalls, "model call") + ", " + Count(spent.Tokens, "token")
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
