package store

import (
	"context"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Counts are what some calls used.
type Counts struct {
	// Calls brought a usage. InputTokens includes the cache's, and OutputTokens includes Reasoning.
	Calls, Tokens, InputTokens, OutputTokens, CacheRead, CacheWrite, Reasoning int64
	// EstimatedTokens is the part of Tokens that we counted, because the provider did not.
	EstimatedTokens int64
	// MicroUSD leaves out the UnpricedCalls.
	MicroUSD, UnpricedCalls int64
	// AssumedCalls are the other attempts, which were charged the most that they can have cost.
	AssumedCalls, AssumedTokens, AssumedMicroUSD int64
}

var countColumns = []string{
	"calls", "tokens", "input_tokens", "output_tokens", "cache_read", "cache_write", "reasoning", "estimated_tokens",
	"micro_usd", "unpriced_calls", "assumed_calls", "assumed_tokens", "assumed_micro_usd",
}

// fields are in the order of countColumns.
func (c *Counts) fields() []*int64 {
	return []*int64{
		&c.Calls, &c.Tokens, &c.InputTokens, &c.OutputTokens, &c.CacheRead, &c.CacheWrite, &c.Reasoning, &c.EstimatedTokens,
		&c.MicroUSD, &c.UnpricedCalls, &c.AssumedCalls, &c.AssumedTokens, &c.AssumedMicroUSD,
	}
}

// Plus returns c + d.
func (c Counts) Plus(d Counts) Counts {
	more := d.fields()
	for i, n := range c.fields() {
		*n += *more[i]
	}
	return c
}

// Total is what one agent used of one model, for one person in one venue, on one UTC day.
type Total struct {
	Day, Venue string
	UserID     adapters.UserID
	// Name is the person's, as of the latest call.
	Name  string
	Agent agents.Name
	Model string
	Counts
}

var addTotal = upsertOf("usage_totals", countColumns, []string{"name"}, []string{"day", "venue", "user_id", "agent", "model"})

// AddTotal adds at least one call to a total.
func (tx *Tx) AddTotal(t Total) error {
	values := append(mapped(t.fields(), func(n *int64) any { return *n }), jsonColumn[string]{t.Name}, t.Day, t.Venue, t.UserID, t.Agent, keyText(t.Model))
	return tx.upsert(addTotal, values...)
}

// keyText makes a provider's text fit a key in every database.
func keyText(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), 200)], "\x00", ""), "")
}

// TotalsFilter chooses totals. Since and Until are days, and both are included. An empty Venue chooses all.
type TotalsFilter struct{ Since, Until, Venue string }

// EachTotal calls use with each total, oldest day first.
func (r *Reader) EachTotal(ctx context.Context, f TotalsFilter, use func(Total)) error {
	if r.outdated != nil {
		return r.outdated
	}
	query := r.db.WithContext(ctx).Table("usage_totals").Select(strings.Join(countColumns, ", ")+", name, day, venue, user_id, agent, model").
		Where("day >= ? AND day <= ?", f.Since, f.Until).Order("day")
	if f.Venue != "" {
		query = query.Where("venue = ?", f.Venue)
	}
	rows, err := query.Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	var t Total
	var name jsonColumn[string]
	into := append(mapped(t.fields(), func(n *int64) any { return n }), &name, &t.Day, &t.Venue, &t.UserID, &t.Agent, &t.Model)
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		t.Name = name.value
		use(t)
	}
	return rows.Err()
}

// UncountedJournal has events, up to LastSeq, that were stored before there were totals.
type UncountedJournal struct {
	EngagementID event.EngagementID
	LastSeq      int
}

// UncountedJournals returns up to limit of them.
func (r *Reader) UncountedJournals(ctx context.Context, limit int) (rows []UncountedJournal, err error) {
	err = r.db.WithContext(ctx).Table("uncounted_journals").Limit(limit).Find(&rows).Error
	return rows, err
}

// TakeUncounted takes a journal off that list, and reports whether it was there.
func (tx *Tx) TakeUncounted(id event.EngagementID) (bool, error) {
	return tx.remove("DELETE FROM uncounted_journals WHERE engagement_id = ?", id)
}
