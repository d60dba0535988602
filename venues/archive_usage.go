package venues

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/greenroom/greenroom/venues/internal/timeline"
	"github.com/greenroom/greenroom/venues/internal/usage"
)

// QueryError is a mistake in an option. It begins with the option's name.
type QueryError string

func (e QueryError) Error() string { return string(e) }

// UsageOptions say what to report. The zero value is a table of this month, by person.
type UsageOptions struct {
	// Since and Until are each a day, a month or a time ago, such as 7d. Both are included.
	Since, Until string
	// By is person, venue, agent, model or day.
	By, Venue string
	JSON, CSV bool
}

// Usage writes what was used.
func (a *Archive) Usage(ctx context.Context, w io.Writer, o UsageOptions) error {
	q, err := usage.ParseQuery(o.Since, o.Until, o.By, o.Venue, time.Now())
	if err != nil {
		return QueryError(err.Error())
	}
	switch report, err := usage.Read(ctx, a.db, q); {
	case err != nil:
		return err
	case o.JSON:
		return timeline.PrintJSON(w, report)
	case o.CSV:
		return report.WriteCSV(w)
	case len(report.Rows) == 0 && o.Venue != "":
		return a.noUsageIn(ctx, w, q)
	default:
		return report.WriteText(w, a.style())
	}
}

// noUsageIn names the venues that do have usage, so that a misspelt id is not taken for a venue that cost nothing.
func (a *Archive) noUsageIn(ctx context.Context, w io.Writer, q usage.Query) error {
	text := fmt.Sprintf("No venue %q has usage from %s to %s.", q.Venue, q.Since, q.Until)
	q.Venue, q.By = "", usage.ByVenue
	others, err := usage.Read(ctx, a.db, q)
	if err != nil {
		return err
	}
	var ids []string
	for _, row := range others.Rows {
		ids = append(ids, row.Key)
	}
	if ids != nil {
		text += " These have: " + strings.Join(ids, ", ") + "."
	}
	_, err = fmt.Fprintln(w, text)
	return err
}
