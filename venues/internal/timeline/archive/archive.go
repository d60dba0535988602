// Package archive looks engagements up in a database, for the command line and the HTTP routes.
package archive

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/timeline"
)

// The errors that Match wraps when a prefix does not name one engagement.
var (
	ErrNoMatch   = errors.New("no engagement")
	ErrAmbiguous = errors.New("more than one engagement")
)

var idPrefix = regexp.MustCompile(`^[a-z0-9]{1,64}$`)

// Find loads the engagement that prefix matches.
func Find(ctx context.Context, db *store.Reader, prefix string) (timeline.Subject, error) {
	row, err := Match(ctx, db, prefix)
	if err != nil {
		return timeline.Subject{}, err
	}
	return Load(ctx, db, row)
}

// Match returns the row of the engagement whose id begins with prefix, in any letter case.
func Match(ctx context.Context, db *store.Reader, prefix string) (store.Engagement, error) {
	const maxListed = 5
	var matches []store.Engagement
	if lower := strings.ToLower(prefix); idPrefix.MatchString(lower) {
		var err error
		if matches, err = db.Engagements(ctx, store.Filter{IDPrefix: lower, Limit: maxListed}); err != nil {
			return store.Engagement{}, err
		}
	}
	switch len(matches) {
	case 0:
		return store.Engagement{}, fmt.Errorf("%w has an id that begins with %.64q", ErrNoMatch, prefix)
	case 1:
		return matches[0], nil
	default:
		ids := make([]string, len(matches))
		for i, m := range matches {
			ids[i] = string(m.ID)
		}
		return store.Engagement{}, fmt.Errorf("%w has an id that begins with %q: %s", ErrAmbiguous, prefix, strings.Join(ids, ", "))
	}
}

// Load replays an engagement. For a damaged journal it returns what can be read, with the error in Parked.
func Load(ctx context.Context, db *store.Reader, row store.Engagement) (timeline.Subject, error) {
	ratings, err := db.Ratings(ctx, row.ID)
	if err != nil {
		return timeline.Subject{}, err
	}
	feedback := ratings[row.ID].Count()
	subject := timeline.Subject{IssueURL: row.Issue.URL, Parked: row.Parked, Up: feedback.Up, Down: feedback.Down}
	journal, err := db.Journal(ctx, row.ID)
	if _, unreadable := errors.AsType[*store.UnreadableError](err); err != nil && !unreadable {
		return subject, err
	}
	state, replayErr := engagement.Replay(row.ID, journal)
	if replayErr != nil {
		state = engagement.New(row.ID)
	}
	if damage := errors.Join(err, replayErr); damage != nil && subject.Parked == "" {
		subject.Parked = damage.Error()
	}
	subject.State = state
	return subject, nil
}
