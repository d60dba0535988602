package console

import (
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/usage"
	"github.com/greenroom/greenroom/venues/internal/web/api"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

type usagePage struct {
	usage.Report
	Venue    string
	Venues   []venueChoice
	Charts   []chart
	Limits   []limitUse
	Versions []promptVersion
}

func (c *Console) usage(r *http.Request) (view, error) {
	q, err := api.UsageQueryOf(r)
	if err != nil {
		return view{}, pageError{http.StatusBadRequest, "That filter cannot be used", err.Error()}
	}
	ctx, cfg, db := r.Context(), c.Engine.Settings(), &c.Store.Reader
	page := usagePage{Venue: q.Venue, Venues: venueChoices(cfg, nil)}
	if page.Report, err = usage.Read(ctx, db, q); err != nil {
		return view{}, err
	}
	for i := 0; q.By == usage.ByVenue && i < len(page.Rows); i++ {
		page.Rows[i].Name = venueName(cfg, page.Rows[i].Key)
	}
	q.By = usage.ByDay
	days, err := usage.Read(ctx, db, q)
	if err != nil {
		return view{}, err
	}
	charged, err := db.MonthUsage(ctx, time.Now())
	if err != nil {
		return view{}, err
	}
	versions, err := db.PromptVersions(ctx, q.Venue)
	for _, v := range versions {
		page.Versions = append(page.Versions, promptVersion{v})
	}
	var shown []config.Venue
	for _, v := range cfg.AI.Venues {
		if q.Venue == "" || q.Venue == string(v.ID) {
			shown = append(shown, v)
		}
	}
	page.Charts, page.Limits = chartsOf(days, shown), limitsOf(shown, charged, time.Now())
	return view{template: "usage", Title: "Usage", Section: "usage", Body: page}, err
}

// Link returns the address of a path with the page's query, and one more value.
func (p usagePage) Link(path, name, value string) string {
	query := url.Values{"since": {p.Since}, "until": {p.Until}, "venue": {p.Venue}, "by": {string(p.By)}}
	query.Set(name, value)
	return link(path, query)
}

// Tabs choose what the table has a row for.
func (p usagePage) Tabs() (tabs []tab) {
	for _, by := range usage.Groupings {
		tabs = append(tabs, tab{strings.ToUpper(string(by[:1])) + string(by[1:]), p.Link("/usage", "by", string(by)), by == p.By})
	}
	return tabs
}

// limitUse is how much of a venue's limit is used now.
type limitUse struct {
	Venue, Period, Used, Most, Width string
	Level                            string
}

func limitsOf(venues []config.Venue, charged []store.Usage, now time.Time) (uses []limitUse) {
	for _, v := range venues {
		var today, month event.Charge
		for _, u := range charged {
			if u.Venue != string(v.ID) {
				continue
			}
			if month = month.Plus(u.Charge); u.Day == now.UTC().Format(time.DateOnly) {
				today = today.Plus(u.Charge)
			}
		}
		add := func(period string, used, most int64, format func(int64) string) {
			if most <= 0 {
				return
			}
			share, level := float64(used)/float64(most), "good"
			if share >= 0.8 {
				level = "warning"
			}
			uses = append(uses, limitUse{v.DisplayName(), period, format(used), format(most), cssShare(min(share, 1)), level})
		}
		add("this month", month.MicroUSD, microOf(v.Limits.USDPerMonth), dollars)
		add("today", today.MicroUSD, microOf(v.Limits.USDPerDay), dollars)
		add("tokens today", today.Tokens, v.Limits.TokensPerDay, wording.Number)
	}
	return uses
}

func microOf(usd float64) int64 { return int64(math.Round(usd * 1e6)) }

func dollars(micro int64) string { return wording.Money(event.Money{MicroUSD: micro}) }

func cssShare(share float64) string { return fmt.Sprintf("%.3f%%", 100*share) }

type promptVersion struct{ store.PromptVersion }

// Success is the share of its engagements that ended in Success or No-op.
func (v promptVersion) Success() string {
	return fmt.Sprintf("%.0f%%", 100*float64(v.Succeeded)/float64(v.Engagements))
}

// MeanTokens is for one engagement.
func (v promptVersion) MeanTokens() int64 { return v.Tokens / v.Engagements }

// MeanMoney is for one engagement.
func (v promptVersion) MeanMoney() event.Money {
	return event.Money{MicroUSD: v.MicroUSD / v.Engagements, Unpriced: v.Unpriced > 0}
}

// Link lists its engagements, or those with a rating.
func (v promptVersion) Link(venue, rating string) string {
	return link("/workrooms", url.Values{"venue": {venue}, "prompt": {v.Hash}, "feedback": {rating}})
}
