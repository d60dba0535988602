package github

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/greenroom/greenroom/adapters"
)

// location is a repository, or an issue in it.
type location struct {
	owner, name string
	number      int
}

var (
	repoPattern   = regexp.MustCompile(`^([\w-]+)/(\.*[\w-][\w.-]*)$`)
	repoOfAnIssue = regexp.MustCompile(`/repos/([\w-]+)/([\w.-]+)$`)
)

func locationOf(repo adapters.Repo, number int) (location, error) {
	match := repoPattern.FindStringSubmatch(string(repo))
	if match == nil {
		return location{}, &adapters.PermanentError{Cause: fmt.Sprintf("%q is not a repository", repo), Fix: "write it as owner/name"}
	}
	return location{owner: match[1], name: match[2], number: number}, nil
}

func (l location) repoPath() string { return "repos/" + l.owner + "/" + l.name }

func (l location) issuePath() string { return fmt.Sprintf("%s/issues/%d", l.repoPath(), l.number) }

func (l location) String() string { return fmt.Sprintf("%s/%s#%d", l.owner, l.name, l.number) }

// locate reads an issue, and returns where it is after any transfer or rename.
func (t *tracker) locate(ctx context.Context, at location) (issueJSON, location, error) {
	issue, _, err := call[issueJSON](ctx, t.api, http.MethodGet, at.issuePath(), nil)
	if match := repoOfAnIssue.FindStringSubmatch(issue.RepositoryURL); match != nil {
		at = location{owner: match[1], name: match[2], number: issue.Number}
	}
	return issue, at, err
}

// onIssue runs request on an issue, and explains its error. action completes "could not …", with %s
// for the issue. If the issue was transferred, request runs again at the new location: GitHub
// redirects only the issue's own path, not the paths below it.
func (t *tracker) onIssue(ctx context.Context, issue adapters.Issue, action string, request func(location) error) error {
	at, err := locationOf(issue.Repo, issue.Number)
	if err != nil {
		return err
	}
	err = request(at)
	if status := statusOf(err); status == http.StatusNotFound || isRedirect(status) {
		if _, moved, locateErr := t.locate(ctx, at); locateErr != nil {
			err = locateErr
		} else if moved != at {
			err = request(moved)
		}
	}
	return t.explain(strings.Replace(action, "%s", at.String(), 1), err)
}
