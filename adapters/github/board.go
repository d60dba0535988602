package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

const readyQuery = `query Ready($owner: String!, $project: Int!, $filter: String!, $after: String) {
  repositoryOwner(login: $owner) { ... on ProjectV2Owner { projectV2(number: $project) {
    items(first: 100, after: $after, query: $filter) {
      pageInfo { hasNextPage endCursor }
      nodes {
        updatedAt
        order: fieldValueByName(name: "Build order") { ... on ProjectV2ItemFieldNumberValue { number } }
        content {
          ... on Issue { number updatedAt }
          ... on PullRequest { number updatedAt }
        }
      }
    }
  } } }
}`

type readyData struct {
	RepositoryOwner struct {
		ProjectV2 *struct {
			Items struct {
				PageInfo struct {
					HasNextPage bool
					EndCursor   string
				}
				Nodes []readyItem
			}
		}
	}
}

type readyItem struct {
	UpdatedAt time.Time
	Order     struct{ Number *float64 }
	Content   struct {
		Number    int
		UpdatedAt time.Time
	}
}

// rank puts an item with no build order last.
func (i readyItem) rank() float64 { return *cmp.Or(i.Order.Number, new(math.Inf(1))) }

// ReadyCards asks REST whether the column has changed, since GraphQL has no conditional requests.
// A card that joins a column of over 100 may be seen only once one of the first 100 has changed.
func (t *tracker) ReadyCards(ctx context.Context, repo adapters.Repo, project int) ([]adapters.Card, error) {
	at, err := locationOf(repo, 0)
	if err != nil {
		return nil, err
	}
	vars := variables{Owner: at.owner, Project: project, Filter: fmt.Sprintf("status:%s is:open repo:%s", adapters.ColumnReady, repo)}
	for _, owners := range []string{"orgs", "users"} {
		address := fmt.Sprintf("%s/%s/projectsV2/%d/items?per_page=100&q=%s", owners, at.owner, project, url.QueryEscape(vars.Filter))
		if _, absent := t.absent.Load(address); absent {
			continue
		}
		cards, err := poll(ctx, t, address, func(_ unused, _ string) ([]adapters.Card, error) {
			return t.readyCards(ctx, repo, vars)
		})
		if status := statusOf(err); status != http.StatusNotFound {
			err = t.explain("poll the Ready column", err)
			if refusal, ok := errors.AsType[*adapters.PermanentError](err); ok && status == http.StatusForbidden {
				refusal.Fix = fixProject
			}
			return cards, err
		}
		t.absent.Store(address, true)
	}
	return t.readyCards(ctx, repo, vars)
}

func (t *tracker) readyCards(ctx context.Context, repo adapters.Repo, vars variables) ([]adapters.Card, error) {
	action := fmt.Sprintf("read project %d of %s", vars.Project, vars.Owner)
	var items []readyItem
	for more := true; more; {
		data, err := graphQL[readyData](ctx, t, action, readyQuery, vars)
		board := data.RepositoryOwner.ProjectV2
		if err != nil || board == nil {
			return nil, cmp.Or[error](err, &adapters.PermanentError{Cause: "could not " + action, Fix: fixProject})
		}
		items = append(items, board.Items.Nodes...)
		more, vars.After = board.Items.PageInfo.HasNextPage, board.Items.PageInfo.EndCursor
	}
	slices.SortStableFunc(items, func(a, b readyItem) int { return cmp.Compare(a.rank(), b.rank()) })
	var cards []adapters.Card
	for _, item := range items {
		if item.Content.Number != 0 { // A draft item has no issue.
			updated := slices.MaxFunc([]time.Time{item.UpdatedAt, item.Content.UpdatedAt}, time.Time.Compare)
			cards = append(cards, adapters.Card{Issue: adapters.Issue{Repo: repo, Number: item.Content.Number}, UpdatedAt: updated})
		}
	}
	return cards, nil
}
