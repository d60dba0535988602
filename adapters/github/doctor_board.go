package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
)

const boardQuery = `query Board($owner: String!, $project: Int!) {
  repositoryOwner(login: $owner) { __typename ... on ProjectV2Owner { projectV2(number: $project) {
    viewerCanUpdate
    fields(first: 100) { nodes {
      ... on ProjectV2FieldCommon { name dataType }
      ... on ProjectV2SingleSelectField { options { name } }
    } }
  } } }
}`

type boardData struct {
	RepositoryOwner struct {
		Type      string `json:"__typename"`
		ProjectV2 *struct {
			ViewerCanUpdate bool
			Fields          struct{ Nodes []boardField }
		}
	}
}

type boardField struct {
	Name, DataType string
	Options        []struct{ Name string }
}

// checkBoard finds out whether cards can be read and moved.
func (t *tracker) checkBoard(ctx context.Context) adapters.Finding {
	at, err := locationOf(t.board.Repo, 0)
	subject := fmt.Sprintf("project %d of %s", t.board.Project, at.owner)
	if err != nil {
		return adapters.Finding{Subject: subject, Err: err}
	}
	failure := func(cause, fix string) adapters.Finding {
		return adapters.Finding{Subject: subject, Err: &adapters.PermanentError{Cause: cause, Fix: fix}}
	}
	// If this fails, the repository's own finding says why.
	if _, answer, err := call[unused](ctx, t.api, http.MethodGet, at.repoPath(), nil); err == nil {
		if scopes, classic := scopesOf(answer.Header); classic && !slices.Contains(scopes, "project") {
			return failure("the token's scopes do not let it move cards", "give it the scope project")
		}
	}

	data, err := graphQL[boardData](ctx, t, "read it", boardQuery, variables{Owner: at.owner, Project: t.board.Project})
	board := data.RepositoryOwner.ProjectV2
	switch {
	case data.RepositoryOwner.Type == "User" && t.isFineGrained(): // It may read a public one, but never write.
		return failure("a fine-grained token cannot reach a project that a user owns", fixUserProject)
	case err != nil || board == nil:
		return adapters.Finding{Subject: subject, Err: cmp.Or[error](err, &adapters.PermanentError{Cause: "GitHub does not show it", Fix: fixProject})}
	}
	if missing := missingColumns(board.Fields.Nodes); len(missing) > 0 {
		return failure("its field Status lacks "+strings.Join(missing, ", "), "add each as an option of the field Status")
	}
	if !board.ViewerCanUpdate {
		finding := failure("the token may not change it, so no card can be claimed", "give the token, and its account, write access to the project")
		finding.Minor = t.transport.app != nil // An installation has no role, so GitHub's answer may understate what it can do.
		return finding
	}
	if !slices.ContainsFunc(board.Fields.Nodes, func(f boardField) bool { return strings.EqualFold(f.Name, "Build order") && f.DataType == "NUMBER" }) {
		return adapters.Finding{Subject: subject, Detail: "cards are taken in the board's order, as it has no number field Build order"}
	}
	return adapters.Finding{Subject: subject, Detail: "cards are taken by Build order"}
}

func missingColumns(fields []boardField) (missing []string) {
	present := map[string]bool{}
	for _, field := range fields {
		if strings.EqualFold(field.Name, "Status") {
			for _, option := range field.Options {
				present[strings.ToLower(option.Name)] = true
			}
		}
	}
	for _, column := range columns {
		if !present[strings.ToLower(string(column))] {
			missing = append(missing, fmt.Sprintf("%q", column))
		}
	}
	return missing
}
