package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/greenroom/greenroom/adapters"
)

// errEmptyResponse is a 2xx response without the created object. The write may or may not have happened.
var errEmptyResponse = errors.New("the answer does not describe what was written")

func (t *tracker) IsPrivate(ctx context.Context, repo adapters.Repo) (bool, error) {
	at, err := locationOf(repo, 0)
	if err != nil {
		return false, err
	}
	found, _, err := call[repoJSON](ctx, t.api, http.MethodGet, at.repoPath(), nil)
	return found.Private, t.explain("read "+string(repo), err)
}

func (t *tracker) OpenIssue(ctx context.Context, repo adapters.Repo, draft adapters.Draft) (adapters.Issue, error) {
	at, err := locationOf(repo, 0)
	if err != nil {
		return adapters.Issue{}, err
	}
	request := &gh.IssueRequest{Title: &draft.Title, Body: &draft.Body}
	if len(draft.Labels) > 0 {
		request.Labels = &draft.Labels
	}
	opened, _, err := call[issueJSON](ctx, t.api, http.MethodPost, at.repoPath()+"/issues", request)
	if err == nil && opened.Number == 0 {
		err = errEmptyResponse
	}
	if err != nil {
		return adapters.Issue{}, t.explain("open an issue in "+string(repo), err)
	}
	t.learnAccount(opened.User)
	dropped := slices.DeleteFunc(slices.Clone(draft.Labels), func(name string) bool { return hasLabel(opened.Labels, name) })
	if len(dropped) > 0 {
		t.log.WarnContext(ctx, "GitHub dropped the labels of a new issue",
			"issue", opened.HTMLURL, "labels", dropped, "fix", fixAccess)
	}
	return issueIn(repo, opened), nil
}

func (t *tracker) EditIssue(ctx context.Context, issue adapters.Issue, draft adapters.Draft) error {
	request := &gh.IssueRequest{Body: &draft.Body}
	if draft.Title != "" {
		request.Title = &draft.Title
	}
	err := t.onIssue(ctx, issue, "edit %s", func(at location) error {
		_, _, err := call[issueJSON](ctx, t.api, http.MethodPatch, at.issuePath(), request)
		return err
	})
	if errors.Is(err, adapters.ErrIssueGone) {
		return nil
	}
	return err
}

func (t *tracker) Comment(ctx context.Context, issue adapters.Issue, body string) error {
	return t.onIssue(ctx, issue, "comment on %s", func(at location) error {
		written, _, err := call[commentJSON](ctx, t.api, http.MethodPost, at.issuePath()+"/comments", &gh.IssueComment{Body: &body})
		if err == nil && written.ID == 0 {
			return errEmptyResponse
		}
		t.learnAccount(written.User)
		return err
	})
}

func issueIn(repo adapters.Repo, issue issueJSON) adapters.Issue {
	return adapters.Issue{Repo: repo, Number: issue.Number, URL: issue.HTMLURL}
}

func (t *tracker) DeleteComment(ctx context.Context, issue adapters.Issue, matches func(body string) bool) (deleted bool, _ error) {
	err := t.onIssue(ctx, issue, "delete a comment on %s", func(at location) error {
		found, err := findOurs(ctx, t, at.issuePath()+"/comments", url.Values{}, time.Time{}, func(c commentJSON) bool { return matches(c.Body) })
		if deleted = found != nil; !deleted {
			return err
		}
		_, _, err = call[struct{}](ctx, t.api, http.MethodDelete, fmt.Sprintf("%s/issues/comments/%d", at.repoPath(), found.ID), nil)
		if statusOf(err) == http.StatusNotFound { // A list can lag behind a deletion. The next attempt waits, and lists again.
			return errors.New("a comment that is gone is still listed")
		}
		return err
	})
	if errors.Is(err, adapters.ErrIssueGone) {
		return false, nil
	}
	return deleted, err
}
