package github

import (
	"context"
	"fmt"
	"net/http"
	"regexp"

	"github.com/greenroom/greenroom/adapters"
)

// place is a repository, or an issue in it.
type place struct {
	owner, name string
	number      int
}

var (
	repoPattern   = regexp.MustCompile(`^([\w-]+)/(\.*[\w-][\w.-]*)$`)
	repoOfAnIssue = regexp.MustCompile(`/repos/([\w-]+)/([\w.-]+)$`)
)

func placeOf(repo adapters.Repo, number int) (place, error) {
	match := repoPattern.FindStringSubmatch(string(repo))
	if match == nil {
		return place{}, &adapters.PermanentError{Cause: fmt.Sprintf("%q is not a repository", repo), Fix: "write it as owner/name"}
	}
	return place{owner: match[1], name: match[2], number: number}, nil
}

func (p place) repoPath() string { return "repos/" + p.owner + "/" + p.name }

func (p place) issuePath() string { return fmt.Sprintf("%s/issues/%d", p.repoPath(), p.number) }

func (p place) String() string { return fmt.Sprintf("%s/%s#%d", p.owner, p.name, p.number) }

// locate reads an issue, and returns where it is after any transfer or rename.
func (t *tracker) locate(ctx context.Context, at place) (issueJSON, place, error) {
	issue, _, err := call[issueJSON](ctx, t.api, http.MethodGet, at.issuePath(), nil)
	if match := repoOfAnIssue.FindStringSubmatch(issue.RepositoryURL); match != nil {
		at = place{owner: match[1], name: match[2], number: issue.Number}
	}
	return issue, at, err
}

// following runs request on an issue and, if it turns out to have been transferred, again at its new
// place: only the issue's own path redirects there, not the paths below it.
func (t *tracker) following(ctx context.Context, at place, request func(place) error) error {
	refusal := request(at)
	if status := statusOf(refusal); status != http.StatusNotFound && !isRedirect(status) {
		return refusal
	}
	_, moved, err := t.locate(ctx, at)
	switch {
	case err != nil:
		return err
	case moved == at:
		return refusal
	}
	return request(moved)
}
