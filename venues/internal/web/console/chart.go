package console

import (
	"time"

	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/usage"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// maxChartDays is how many of a period's last days a chart shows.
const maxChartDays = 366

// chart has a bar for each day. Its positions are percentages.
type chart struct {
	Title, Note, Top, First, Last string
	Bars                          []chartBar
	// Limit is empty if there is none. LimitY is empty if it lies far above the bars.
	Limit, LimitY string
}

// chartBar has what was reported below, and what was assumed above.
type chartBar struct {
	Label, X, Width, Y, Height, AssumedY, AssumedHeight string
}

// measure is what a chart shows of a day.
type measure struct {
	format func(int64) string
	of     func(usage.Row) (reported, assumed int64)
	limit  func(config.Limits) int64
}

// chartsOf draws dollars, if any are known, and tokens as the limits count them.
func chartsOf(days usage.Report, venues []config.Venue) (charts []chart) {
	if len(days.Rows) == 0 {
		return nil
	}
	if days.Total.MicroUSD+days.Total.AssumedMicroUSD > 0 {
		c := measure{
			dollars,
			func(r usage.Row) (int64, int64) { return r.MicroUSD, r.AssumedMicroUSD },
			func(l config.Limits) int64 { return microOf(l.USDPerDay) },
		}.draw(days, venues)
		if c.Title = "Cost by day"; days.Total.UnpricedCalls > 0 {
			c.Note = "without the calls of unknown price"
		}
		charts = append(charts, c)
	}
	c := measure{
		wording.Number,
		func(r usage.Row) (int64, int64) {
			return event.Usage{Input: r.InputTokens, Output: r.OutputTokens, CacheRead: r.CacheRead}.Charge(nil).Tokens, r.AssumedTokens
		},
		func(l config.Limits) int64 { return l.TokensPerDay },
	}.draw(days, venues)
	c.Title, c.Note = "Tokens by day", "a cached token counts a tenth, as for the limit"
	return append(charts, c)
}

// limitOf adds up the venues' limits. It is zero if one of them has none.
func (m measure) limitOf(venues []config.Venue) (sum int64) {
	for _, v := range venues {
		if m.limit(v.Limits) == 0 {
			return 0
		}
		sum += m.limit(v.Limits)
	}
	return sum
}

func (m measure) draw(days usage.Report, venues []config.Venue) (c chart) {
	first, _ := time.Parse(time.DateOnly, days.Since)
	last, _ := time.Parse(time.DateOnly, days.Until)
	if earliest := last.AddDate(0, 0, 1-maxChartDays); first.Before(earliest) {
		first = earliest
	}
	top, limit := int64(1), m.limitOf(venues)
	for _, row := range days.Rows {
		reported, assumed := m.of(row)
		top = max(top, reported+assumed)
	}
	if limit > 0 {
		if c.Limit = m.format(limit); limit/10 <= top { // Any higher, and the bars would be too flat to compare.
			top = max(top, limit)
			c.LimitY = cssShare(1 - float64(limit)/float64(top))
		}
	}
	c.Top, c.First, c.Last = m.format(top), first.Format("Jan 2"), last.Format("Jan 2")
	slot := 1 / (last.Sub(first).Hours()/24 + 1)
	for _, row := range days.Rows {
		day, _ := time.Parse(time.DateOnly, row.Key)
		if day.Before(first) {
			continue
		}
		reported, assumed := m.of(row)
		below, above := float64(reported)/float64(top), float64(assumed)/float64(top)
		bar := chartBar{
			Label: day.Format("Jan 2") + ": " + m.format(reported), X: cssShare((day.Sub(first).Hours()/24 + 0.12) * slot), Width: cssShare(0.76 * slot),
			Y: cssShare(1 - below), Height: cssShare(below), AssumedY: cssShare(1 - below - above), AssumedHeight: cssShare(above),
		}
		if assumed > 0 {
			bar.Label += ", and " + m.format(assumed) + " assumed of failed attempts"
		}
		c.Bars = append(c.Bars, bar)
	}
	return c
}
