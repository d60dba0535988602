package timeline

import (
	"io"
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
	for _, title := range []string{"ID", "OPENED UTC", "VENUE", "STATE", "CALLS", "TOKENS", "WHO", "REQUEST"} {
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
			plain(wording.Excerpt(r.Principal, 12) + " → " + string(r.Lead)),
			plain(r.Title),
		})
	}
	p.table("", table, func(column int) bool { return header[column].text == "CALLS" || header[column].text == "TOKENS" })
	return p.writeTo(w)
}
