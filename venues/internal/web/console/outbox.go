package console

import (
	"context"
	"slices"

	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
)

const failuresShown = 20

// failure is the outbox items that one cause holds back, for one engagement and destination.
type failure struct {
	failureKey
	Items int64
}

type failureKey struct {
	Engagement  event.EngagementID
	Destination store.Destination
	IsGivenUp   bool
	Cause       string
}

// failures are in the order of their items, those that were given up first.
type failures []failure

// failures returns those of an engagement or, with no id, all.
func (c *Console) failures(ctx context.Context, id event.EngagementID) (failures, error) {
	items, err := c.Store.FailedItems(ctx, id)
	var all failures
	index := map[failureKey]int{}
	for _, givenUp := range []bool{true, false} {
		for _, item := range items {
			key := failureKey{item.Engagement, item.Destination, item.State == store.GivenUp, item.LastError}
			if key.IsGivenUp != givenUp {
				continue
			}
			if _, seen := index[key]; !seen {
				index[key], all = len(all), append(all, failure{failureKey: key})
			}
			all[index[key]].Items++
		}
	}
	return all, err
}

// Shown are the first few, and Hidden counts the rest.
func (f failures) Shown() failures { return f[:min(len(f), failuresShown)] }
func (f failures) Hidden() int     { return len(f) - len(f.Shown()) }

// AnyGivenUp reports whether there is something to retry.
func (f failures) AnyGivenUp() bool { return len(f) > 0 && f[0].IsGivenUp }

// Warning says in a few words what an engagement's failures mean. It is empty if there are none.
func (f failures) Warning(id event.EngagementID) string {
	switch i := slices.IndexFunc(f, func(one failure) bool { return one.Engagement == id }); {
	case i < 0:
		return ""
	case f[i].Destination == store.GitHub && f[i].IsGivenUp:
		return "Record incomplete"
	case f[i].Destination == store.GitHub:
		return "Record delayed"
	case f[i].IsGivenUp:
		return "Not posted"
	default:
		return "Posts delayed"
	}
}

// OnGitHub reports whether any is a write to GitHub.
func (f failures) OnGitHub() bool {
	return slices.ContainsFunc(f, func(one failure) bool { return one.Destination == store.GitHub })
}
