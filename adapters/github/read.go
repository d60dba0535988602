package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

var _ adapters.ReadableTracker = (*tracker)(nil)

func (t *tracker) Labelled(ctx context.Context, repo adapters.Repo, label string) ([]adapters.IssueDetails, error) {
	return t.latest(ctx, repo, url.Values{"labels": {label}}, time.Time{})
}

func (t *tracker) Open(ctx context.Context, repo adapters.Repo) ([]adapters.IssueDetails, error) {
	return t.latest(ctx, repo, url.Values{"state": {"open"}}, time.Now().Add(time.Hour)) // No page follows the first.
}

func (t *tracker) Updated(ctx context.Context, repo adapters.Repo, since time.Time) ([]adapters.IssueDetails, error) {
	return t.latest(ctx, repo, url.Values{"state": {"all"}}, since)
}

// latest lists issues from the most recently changed, back to a time. A new or changed issue always
// appears on the first page, so that page's ETag covers the whole list. The time is kept out of the
// query, because a new URL for each poll would defeat the ETag.
func (t *tracker) latest(ctx context.Context, repo adapters.Repo, query url.Values, since time.Time) ([]adapters.IssueDetails, error) {
	at, err := locationOf(repo, 0)
	if err != nil {
		return nil, err
	}
	path := at.repoPath() + "/issues?"
	first := path + "per_page=100&sort=updated&direction=desc&" + query.Encode()
	found, err := poll(ctx, t, first, func(issues []issueJSON, next string) (found []adapters.IssueDetails, err error) {
		for ; err == nil; issues, next, err = page[issueJSON](ctx, t.api, path+next) {
			for _, issue := range issues {
				found = append(found, detailsOf(repo, issue))
			}
			if next == "" || len(found) > 0 && found[len(found)-1].UpdatedAt.Before(since) {
				break
			}
		}
		return found, err
	})
	return found, t.explain("list the issues of "+string(repo), err)
}

func (t *tracker) Details(ctx context.Context, issue adapters.Issue) (adapters.IssueDetails, error) {
	at, err := locationOf(issue.Repo, issue.Number)
	if err != nil {
		return adapters.IssueDetails{}, err
	}
	details, err := poll(ctx, t, at.issuePath(), func(current issueJSON, _ string) (adapters.IssueDetails, error) {
		details := detailsOf(issue.Repo, current)
		details.Number = issue.Number // After a transfer, only the old number goes with the old repository.
		return details, nil
	})
	if statusOf(err) == http.StatusGone {
		return details, fmt.Errorf("%s: %w", at, adapters.ErrIssueGone)
	}
	return details, t.explain("read "+at.String(), err)
}

func detailsOf(repo adapters.Repo, issue issueJSON) adapters.IssueDetails {
	details := adapters.IssueDetails{
		Issue: issueIn(repo, issue), Author: issue.User.author(), Title: issue.Title, Body: issue.Body,
		Closed: issue.State == "closed", PullRequest: issue.PullRequest != nil,
		Comments: issue.Comments, UpdatedAt: issue.UpdatedAt,
	}
	for _, label := range issue.Labels {
		details.Labels = append(details.Labels, strings.ToLower(label.Name))
	}
	return details
}

func (u userJSON) author() adapters.Author { return adapters.Author{Login: u.Login, Bot: u.isBot()} }

func (t *tracker) Comments(ctx context.Context, issue adapters.Issue) (comments []adapters.Comment, err error) {
	err = t.onIssue(ctx, issue, "list the comments of %s", func(at location) error {
		comments = nil
		for c, err := range list[commentJSON](ctx, t.api, at.issuePath()+"/comments", nil) {
			if err != nil {
				return err
			}
			comments = append(comments, adapters.Comment{ID: c.ID, Author: c.User.author(), Body: c.Body})
		}
		return nil
	})
	return comments, err
}

// MayWrite asks for the account's permission, because author_association does not show write access.
func (t *tracker) MayWrite(ctx context.Context, repo adapters.Repo, login string) (bool, error) {
	at, err := locationOf(repo, 0)
	if err != nil || login == "" {
		return false, err
	}
	level, _, err := call[struct {
		Permission string `json:"permission"`
	}](ctx, t.api, http.MethodGet, at.repoPath()+"/collaborators/"+url.PathEscape(login)+"/permission", nil)
	if statusOf(err) == http.StatusNotFound { // There is no such user.
		return false, nil
	}
	may := level.Permission == "admin" || level.Permission == "write"
	return may, t.explain(fmt.Sprintf("read what %s may do in %s", login, repo), err)
}
