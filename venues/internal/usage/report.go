package usage

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// Report is the answer to a query. Scripts rely on its keys: add, but change none.
type Report struct {
	Since string   `json:"since"`
	Until string   `json:"until"`
	By    Grouping `json:"by"`
	// Rows are by day or else the costliest first. They are never null.
	Rows  []Row `json:"rows"`
	Total Row   `json:"total"`
}

// Row is what one person, venue, agent, model or day used.
type Row struct {
	// Name differs from Key only for a person.
	Key, Name string
	store.Counts
}

// Read makes a report. db is nil if there is no database yet.
func Read(ctx context.Context, db *store.Reader, q Query) (Report, error) {
	report := Report{Since: q.Since, Until: q.Until, By: q.By, Rows: []Row{}, Total: Row{Key: "total", Name: "Total"}}
	if db == nil {
		return report, nil
	}
	position := map[string]int{}
	err := db.EachTotal(ctx, q.TotalsFilter, func(t store.Total) {
		key, name := keyOf(t, q.By)
		if _, known := position[key]; !known {
			position[key], report.Rows = len(report.Rows), append(report.Rows, Row{})
		}
		row := &report.Rows[position[key]]
		*row, report.Total.Counts = Row{key, cmp.Or(name, key), row.Plus(t.Counts)}, report.Total.Plus(t.Counts)
	})
	if q.By != ByDay {
		slices.SortFunc(report.Rows, func(a, b Row) int {
			return cmp.Or(cmp.Compare(b.MicroUSD, a.MicroUSD), cmp.Compare(b.Tokens, a.Tokens), cmp.Compare(a.Key, b.Key))
		})
	}
	return report, err
}

func keyOf(t store.Total, by Grouping) (key, name string) {
	switch by {
	case ByPerson:
		return string(t.UserID), t.Name
	case ByVenue:
		return t.Venue, ""
	case ByAgent:
		return string(t.Agent), ""
	case ByModel:
		return t.Model, ""
	default:
		return t.Day, ""
	}
}

// Money is what the calls cost.
func (r Row) Money() event.Money {
	return event.Money{MicroUSD: r.MicroUSD, Unpriced: r.UnpricedCalls > 0}
}

// AssumedMoney is what the attempts that brought no usage were charged. Their price is not stored, so it is
// taken as known if they cost something, or other calls had one.
func (r Row) AssumedMoney() event.Money {
	return event.Money{MicroUSD: r.AssumedMicroUSD, Unpriced: r.AssumedCalls > 0 && (r.UnpricedCalls > 0 || r.Calls == 0 && r.AssumedMicroUSD == 0)}
}

// CacheShare is the part of the input that was read from the provider's cache, from 0 to 1.
func (r Row) CacheShare() float64 { return float64(r.CacheRead*10_000/max(r.InputTokens, 1)) / 10_000 }

// CachePercent is CacheShare for people.
func (r Row) CachePercent() string { return fmt.Sprintf("%.0f%%", 100*r.CacheShare()) }

// Notes are sentences about what the numbers leave out.
func (r Row) Notes() (notes []string) {
	if r.UnpricedCalls > 0 {
		notes = append(notes, fmt.Sprintf("The price of %s is unknown. Set the model's price in ai.models.", wording.Count(r.UnpricedCalls, "call")))
	}
	if r.EstimatedTokens > 0 {
		notes = append(notes, fmt.Sprintf("%s of the tokens are estimates, because a script or a server reported none.", wording.Number(r.EstimatedTokens)))
	}
	if r.AssumedCalls > 0 {
		most := wording.Count(r.AssumedTokens, "token")
		if price := wording.Price(r.AssumedMoney()); price != "" {
			most += " (" + price + ")"
		}
		notes = append(notes, fmt.Sprintf("Not counted above: %s that failed or were cut off. The limits assume that they used %s.",
			wording.Count(r.AssumedCalls, "attempt"), most))
	}
	return notes
}

// field is a key of a row's JSON, and a column of its CSV.
type field struct {
	name  string
	value any
}

func (r Row) fields() []field {
	return []field{
		{"key", r.Key},
		{"name", r.Name},
		{"calls", r.Calls},
		{"tokens", r.Tokens},
		{"inputTokens", r.InputTokens},
		{"outputTokens", r.OutputTokens},
		{"cacheReadTokens", r.CacheRead},
		{"cacheWriteTokens", r.CacheWrite},
		{"reasoningTokens", r.Reasoning},
		{"estimatedTokens", r.EstimatedTokens},
		{"cacheShare", new(r.CacheShare())},
		{"usd", r.Money().USD()},
		{"knownUsd", event.Money{MicroUSD: r.MicroUSD}.USD()},
		{"unpricedCalls", r.UnpricedCalls},
		{"assumedCalls", r.AssumedCalls},
		{"assumedTokens", r.AssumedTokens},
		{"assumedUsd", r.AssumedMoney().USD()},
	}
}

// MarshalJSON gives null for dollars that are not all known.
func (r Row) MarshalJSON() ([]byte, error) {
	var object []byte
	for _, f := range r.fields() {
		value, err := json.Marshal(f.value)
		if err != nil {
			return nil, err
		}
		object = fmt.Appendf(object, ",%q:%s", f.name, value)
	}
	return fmt.Appendf(nil, "{%s}", object[1:]), nil
}
