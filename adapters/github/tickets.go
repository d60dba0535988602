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

func (t *tracker) Updated(ctx context.Context, repo adapters.Repo, since time.Time) ([]adapters.IssueDetails, error) {
	return t.latest(ctx, repo, url.Values{"state": {"all"}}, since)
}

// latest lists issues from the most recently changed, back to a time. Whatever joins such a list
// comes in on its first page, so that page's ETag speaks for all of them. The time stays out of the
// query, where it would make every request a new one.
func (t *tracker) latest(ctx context.Context, repo adapters.Repo, query url.Values, since time.Time) ([]adapters.IssueDetails, error) {
	at, err := placeOf(repo, 0)
	if err != nil {
		return nil, err
	}
	path := at.repoPath() + "/issues?"
	first := path + "per_page=100&sort=updated&direction=desc&" + query.Encode()
	tickets, err := poll(ctx, t, first, func(issues []issueJSON, next string) (tickets []adapters.IssueDetails, err error) {
		for ; err == nil; issues, next, err = page[issueJSON](ctx, t.api, path+next) {
			for _, issue := range issues {
				tickets = append(tickets, ticketOf(repo, issue))
			}
			if next == "" || len(tickets) > 0 && tickets[len(tickets)-1].UpdatedAt.Before(since) {
				break
			}
		}
		return tickets, err
	})
	return tickets, t.explain("list the issues of "+string(repo), err)
}

func (t *tracker) Details(ctx context.Context, issue adapters.Issue) (adapters.IssueDetails, error) {
	at, err := placeOf(issue.Repo, issue.Number)
	if err != nil {
		return adapters.IssueDetails{}, err
	}
	ticket, err := poll(ctx, t, at.issuePath(), func(found issueJSON, _ string) (adapters.IssueDetails, error) {
		ticket := ticketOf(issue.Repo, found)
		ticket.Number = issue.Number // After a transfer, only the old number goes with the old repository.
		return ticket, nil
	})
	if statusOf(err) == http.StatusGone {
		return ticket, fmt.Errorf("%s: %w", at, adapters.ErrIssueGone)
	}
	return ticket, t.explain("read "+at.String(), err)
}

func ticketOf(repo adapters.Repo, issue issueJSON) adapters.IssueDetails {
	ticket := adapters.IssueDetails{
		Issue: issueIn(repo, issue), Author: authorOf(issue.User), Title: issue.Title, Body: issue.Body,
		Closed: issue.State == "closed", PullRequest: issue.PullRequest != nil,
		Comments: issue.Comments, UpdatedAt: issue.UpdatedAt,
	}
	for _, label := range issue.Labels {
		ticket.Labels = append(ticket.Labels, strings.ToLower(label.Name))
	}
	return ticket
}

func authorOf(user userJSON) adapters.Author {
	return adapters.Author{Login: user.Login, Bot: user.isBot()}
}

func (t *tracker) Comments(ctx context.Context, issue adapters.Issue) (comments []adapters.Comment, err error) {
	at, err := placeOf(issue.Repo, issue.Number)
	if err != nil {
		return nil, err
	}
	err = t.following(ctx, at, func(at place) error {
		comments = nil
		for c, err := range list[commentJSON](ctx, t.api, at.issuePath()+"/comments", nil) {
			if err != nil {
				return err
			}
			comments = append(comments, adapters.Comment{ID: c.ID, Author: authorOf(c.User), Body: c.Body})
		}
		return nil
	})
	return comments, t.explain("list the comments of "+at.String(), err)
}

// MayWrite goes by the real permission: a post's author_association says little about it.
func (t *tracker) MayWrite(ctx context.Context, repo adapters.Repo, login string) (bool, error) {
	at, err := placeOf(repo, 0)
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
