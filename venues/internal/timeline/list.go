package timeline

import (
	"io"
	"slices"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// Row is an engagement in a list.
type Row struct {
	ID event.EngagementID
	// State is an engagement.Phase.
	Venue, State string
	Outcome      event.Outcome
	Principal    string
	Lead         agents.Name
	Title        string
	OpenedAt     time.Time
	Spent        ledger.Amount
	Money        event.Money
	Parked       bool
}

// List writes a table with a line for each row, in the order given. Each line starts with its short id.
func List(w io.Writer, rows []Row, style Style) error {
	p := &printer{Style: style}
	if len(rows) == 0 {
		p.line("", "No engagements yet.")
		return p.writeTo(w)
	}
	var header spans
	for _, title := range []string{"ID", "OPENED UTC", "VENUE", "STATE", "CALLS", "TOKENS", "COST", "WHO", "REQUEST"} {
		header = append(header, span{faint, title})
	}
	table := []spans{header}
	for _, r := range rows {
		state := StatusOf(engagement.Phase(r.State), r.Outcome, r.Parked).spans()[1]
		table = append(table, spans{
			{bold, r.ID.Short()},
			plain(r.OpenedAt.UTC().Format("Jan 02 15:04")),
			plain(r.Venue),
			state,
			plain(wording.Number(r.Spent.ModelCalls)),
			plain(wording.Number(r.Spent.Tokens)),
			plain(wording.Money(r.Money)),
			plain(wording.Excerpt(r.Principal, 12) + " → " + string(r.Lead)),
			plain(r.Title),
		})
	}
	if !slices.ContainsFunc(rows, func(r Row) bool { return r.Money.MicroUSD > 0 }) { // The request can use the room.
		cost := slices.Index(header, span{faint, "COST"})
		for i := range table {
			table[i] = slices.Delete(table[i], cost, cost+1)
		}
	}
	p.table("", table, func(column int) bool {
		return slices.Contains([]string{"CALLS", "TOKENS", "COST"}, table[0][column].text)
	})
	return p.writeTo(w)
}

// Table writes a title, a table and notes. The first row is the header, and every column but the first is aligned right.
func Table(w io.Writer, title string, rows [][]string, notes []string, style Style) error {
	p := &printer{Style: style}
	p.spans("", "", spans{{bold, title}})
	p.gap()
	table := make([]spans, len(rows))
	for i, row := range rows {
		for _, cell := range row {
			if table[i] = append(table[i], plain(cell)); i == 0 {
				table[i][len(table[i])-1].color = faint
			}
		}
	}
	p.table("", table, func(column int) bool { return column > 0 })
	for i, note := range notes {
		if i == 0 {
			p.gap()
		}
		p.spans("", "  ", spans{plain(note)})
	}
	return p.writeTo(w)
}
