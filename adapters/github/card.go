package github

import (
	"context"
	"fmt"
	"strings"

	"github.com/greenroom/greenroom/adapters"
)

const (
	cardQuery = `query Card($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issueOrPullRequest(number: $number) {
    ... on Issue { projectItems(first: 100, includeArchived: false) { ...cards } }
    ... on PullRequest { projectItems(first: 100, includeArchived: false) { ...cards } }
  } }
}
fragment cards on ProjectV2ItemConnection { nodes {
  id
  status: fieldValueByName(name: "Status") { ... on ProjectV2ItemFieldSingleSelectValue { name } }
  project {
    id number
    owner { ... on RepositoryOwner { login } }
    field(name: "Status") { ... on ProjectV2SingleSelectField { id options { id name } } }
  }
} }`

	moveMutation = `mutation Move($board: ID!, $item: ID!, $field: ID!, $option: String!) {
  updateProjectV2ItemFieldValue(input: {projectId: $board, itemId: $item, fieldId: $field, value: {singleSelectOptionId: $option}}) {
    projectV2Item { id }
  }
}`
)

// columns are those that work passes through.
var columns = []adapters.Column{adapters.ColumnReady, adapters.ColumnInProgress, adapters.ColumnInReview}

// card is an issue's item on a project board, with the ids needed to move it.
type card struct {
	ID      string
	Status  struct{ Name string }
	Project struct {
		ID     string
		Number int
		Owner  struct{ Login string }
		Field  struct {
			ID      string
			Options []struct{ ID, Name string }
		}
	}
}

// cardOf returns the zero card for an issue that is not on the board.
func (t *tracker) cardOf(ctx context.Context, issue adapters.Issue, project int) (card, error) {
	at, err := locationOf(issue.Repo, issue.Number)
	if err != nil {
		return card{}, err
	}
	data, err := graphQL[struct {
		Repository struct {
			IssueOrPullRequest struct{ ProjectItems struct{ Nodes []card } }
		}
	}](ctx, t, "find the card of "+at.String(), cardQuery, variables{Owner: at.owner, Name: at.name, Number: at.number})
	for _, c := range data.Repository.IssueOrPullRequest.ProjectItems.Nodes {
		if c.Project.Number == project && strings.EqualFold(c.Project.Owner.Login, at.owner) {
			return c, nil // An error can only be about another board, which the token may not read.
		}
	}
	return card{}, err
}

// Column ignores letter case, as does Move: GitHub's own templates have "In progress".
func (t *tracker) Column(ctx context.Context, issue adapters.Issue, project int) (adapters.Column, error) {
	c, err := t.cardOf(ctx, issue, project)
	for _, column := range columns {
		if strings.EqualFold(c.Status.Name, string(column)) {
			return column, nil
		}
	}
	return "", err
}

func (t *tracker) Move(ctx context.Context, issue adapters.Issue, project int, to adapters.Column) error {
	c, err := t.cardOf(ctx, issue, project)
	if c.ID == "" {
		return err
	}
	for _, option := range c.Project.Field.Options {
		if strings.EqualFold(option.Name, string(to)) {
			vars := variables{Board: c.Project.ID, Item: c.ID, Field: c.Project.Field.ID, Option: option.ID}
			_, err := graphQL[struct{}](ctx, t, fmt.Sprintf("move %s#%d to %s", issue.Repo, issue.Number, to), moveMutation, vars)
			return err
		}
	}
	return &adapters.PermanentError{Cause: fmt.Sprintf("project %d has no column %q", project, to), Fix: "add it to the field Status"}
}
