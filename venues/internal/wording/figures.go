// Package wording holds the phrases that traces, chat commands and posts share, and makes
// people's and models' text safe to show among them. Only Plain, Code and Fence return Markdown;
// every other phrase is bare text.
package wording

import (
	"fmt"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

// Cost words an amount, as "5 model calls, 6,120 tokens". It names side effects only if there are any.
func Cost(spent ledger.Amount) string {
	cost := Count(spent.ModelCalls, "model call") + ", " + Count(spent.Tokens, "token")
	if spent.SideEffects != 0 {
		cost += ", " + Count(spent.SideEffects, "side effect")
	}
	return cost
}

// Count words n of a noun whose plural adds an s.
func Count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Number writes n with its thousands apart.
func Number(n int64) string {
	return message.NewPrinter(language.English).Sprintf("%d", n)
}

// Duration words d as precisely as a reader cares: "40ms", "1.2s", "3m 5s", "24h".
func Duration(d time.Duration) string {
	tenths, seconds, minutes := d.Round(100*time.Millisecond), d.Round(time.Second), d.Round(time.Minute)
	switch {
	case d < time.Second:
		return max(d, 0).Round(time.Millisecond).String()
	case tenths < time.Minute:
		return tenths.String()
	case seconds < time.Hour:
		return sixties(seconds/time.Second, "m", "s")
	default:
		return sixties(minutes/time.Minute, "h", "m")
	}
}

func sixties(n time.Duration, large, small string) string {
	if n%60 == 0 {
		return fmt.Sprintf("%d%s", n/60, large)
	}
	return fmt.Sprintf("%d%s %d%s", n/60, large, n%60, small)
}
