package venues

import (
	"context"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/greenroom/greenroom/venues/internal/eval"
	"github.com/greenroom/greenroom/venues/internal/github/record"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/timeline"
	"github.com/greenroom/greenroom/venues/internal/timeline/archive"
	"github.com/greenroom/greenroom/venues/internal/usage"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// Archive shows what a database holds. It only reads, so it works beside a running gateway.
type Archive struct {
	// Color and Width suit the views to a terminal. A zero Width is 100 columns.
	Color bool
	Width int

	// db is nil if no gateway has made the database yet.
	db *store.Reader
}

// View is a way to show an engagement.
type View int

// The views.
const (
	// ViewGraph is the collaboration as a tree.
	ViewGraph View = iota
	// ViewDetails adds the hops' whole text, the board, the guard's blocks and the budget.
	ViewDetails
	ViewJSON
	ViewMermaid
	// ViewGitHub is the issue that records the engagement, or that would.
	ViewGitHub
	// ViewCase is a case for an Evaluation.
	ViewCase
)

var errEmpty = errors.New("there are no engagements yet")

// OpenArchive opens the database that a Config names. One that does not exist yet is empty.
func OpenArchive(ctx context.Context, database string) (*Archive, error) {
	db, err := store.OpenReader(ctx, database)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	return &Archive{db: db}, nil
}

// Close closes the database.
func (a *Archive) Close() error {
	if a.db == nil {
		return nil
	}
	return a.db.Close()
}

// Show writes the engagement whose id begins with prefix or, with no prefix, the latest.
func (a *Archive) Show(ctx context.Context, w io.Writer, prefix string, view View) error {
	subject, err := a.find(ctx, prefix)
	if err != nil {
		return err
	}
	switch view {
	case ViewGraph:
		return timeline.Graph(w, subject, a.style())
	case ViewJSON:
		return timeline.WriteJSON(w, subject)
	case ViewMermaid:
		return timeline.Mermaid(w, subject)
	case ViewGitHub, ViewCase:
		if len(subject.State.Mail) == 0 {
			return fmt.Errorf("the journal cannot be read: %s", subject.Parked)
		}
		if view == ViewCase {
			return eval.WriteCase(ctx, w, a.db, subject.State)
		}
		_, err := io.WriteString(w, wording.Printable(record.Preview(subject.State)))
		return err
	default:
		return timeline.Text(w, subject, a.style())
	}
}

func (a *Archive) find(ctx context.Context, prefix string) (timeline.Subject, error) {
	if a.db == nil {
		return timeline.Subject{}, errEmpty
	}
	if prefix != "" {
		return archive.Find(ctx, a.db, prefix)
	}
	latest, err := a.db.Engagements(ctx, store.Filter{Limit: 1})
	if err != nil || len(latest) == 0 {
		return timeline.Subject{}, errors.Join(err, errEmpty)
	}
	return archive.Load(ctx, a.db, latest[0])
}

// ListOptions choose engagements. An empty Venue or Since chooses all.
type ListOptions struct {
	Limit int
	Venue string
	// Since is a day, a month or a time ago, such as 7d.
	Since string
	JSON  bool
}

// List writes the latest engagements.
func (a *Archive) List(ctx context.Context, w io.Writer, o ListOptions) (err error) {
	filter := store.Filter{Limit: o.Limit, Venue: o.Venue}
	if o.Since != "" {
		if filter.Since, _, err = usage.ParsePeriod("since", o.Since, time.Now()); err != nil {
			return QueryError(err.Error())
		}
	}
	if o.JSON {
		page, err := archive.List(ctx, a.db, filter)
		if err != nil {
			return err
		}
		return timeline.PrintJSON(w, page)
	}
	var rows []timeline.Row
	if a.db != nil {
		lines, err := a.db.Engagements(ctx, filter)
		if err != nil {
			return err
		}
		for _, e := range lines {
			rows = append(rows, timeline.Row{
				ID: e.ID, Venue: e.Venue, State: e.State, Outcome: e.Outcome, Principal: wording.Person(e.Principal),
				Lead: e.Lead, Title: e.Title, OpenedAt: e.OpenedAt, Spent: e.Spent, Money: e.Money(), Parked: e.Parked != "",
			})
		}
	}
	if len(rows) == 0 && o.Venue+o.Since != "" {
		_, err := fmt.Fprintln(w, "No engagement matches.")
		return err
	}
	return timeline.List(w, rows, a.style())
}

// ListOutbox writes a table of the posts and records that wait, or were given up.
func (a *Archive) ListOutbox(ctx context.Context, w io.Writer) (err error) {
	var items []store.OutboxItem
	if a.db != nil {
		if items, err = a.db.OutboxItems(ctx); err != nil {
			return err
		}
	}
	if len(items) == 0 {
		_, err := fmt.Fprintln(w, "Nothing is waiting to be sent.")
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "STATE\tTO\tLINE\tENGAGEMENT\tAGE\tATTEMPTS\tLAST FAULT")
	for _, p := range items {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%d\t%s\n", p.State, p.Destination, wording.Line(p.Queue), p.Engagement.Short(),
			time.Since(p.CreatedAt).Round(time.Second), p.Attempts, wording.Line(p.LastError))
	}
	return table.Flush()
}

func (a *Archive) style() timeline.Style { return timeline.Style{Color: a.Color, Width: a.Width} }

// RetryOutbox takes up all that was given up in a database that no gateway is serving, and returns
// how many items that is. The next gateway sends them. A running one has a route for this.
func RetryOutbox(ctx context.Context, database string) (int64, error) {
	db, err := store.Open(ctx, database, store.WithoutStandby())
	if err != nil {
		return 0, err
	}
	retried, err := retryItems(ctx, db)
	return retried, errors.Join(err, db.Close())
}
