package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/greenroom/greenroom/adapters"
)

var _ adapters.PullRequestTracker = (*tracker)(nil)

const fixPullAccess = "give the token permission to write pull requests and contents, and to read checks and commit statuses"

type pullJSON struct {
	Number         int       `json:"number"`
	HTMLURL        string    `json:"html_url"`
	State          string    `json:"state"`
	Merged         bool      `json:"merged"`
	Comments       int       `json:"comments"`
	ReviewComments int       `json:"review_comments"`
	UpdatedAt      time.Time `json:"updated_at"`
	Head           struct {
		Ref string `json:"ref"`
		SHA string `json:"sha"`
	} `json:"head"`
}

// feedbackJSON is a comment, a review, or a comment on a line.
type feedbackJSON struct {
	commentJSON
	State        string `json:"state"`
	Path         string `json:"path"`
	Line         int    `json:"line"`
	OriginalLine int    `json:"original_line"`
}

func (l location) pullPath() string { return fmt.Sprintf("%s/pulls/%d", l.repoPath(), l.number) }

// explainPull is explain with the permissions that pull requests need.
func (t *tracker) explainPull(action string, err error) error {
	err = t.explain(action, err)
	if refusal, ok := errors.AsType[*adapters.PermanentError](err); ok && refusal.Fix == fixAccess {
		refusal.Fix = fixPullAccess
	}
	return err
}

func (t *tracker) Token(ctx context.Context) (string, error) {
	if t.transport.app != nil {
		refusal, err := t.transport.renew(ctx)
		if refusal != nil {
			defer refusal.Body.Close()
			err = cmp.Or(gh.CheckResponse(refusal), errEmptyResponse)
		}
		if err != nil {
			return "", t.explain("get the app's token", err)
		}
	}
	return *t.transport.token.Load(), nil
}

// SavePullRequest needs no marker, since GitHub allows a branch only one open pull request to a base.
func (t *tracker) SavePullRequest(ctx context.Context, repo adapters.Repo, draft adapters.PullRequestDraft) (adapters.Issue, error) {
	at, err := locationOf(repo, 0)
	if err != nil {
		return adapters.Issue{}, err
	}
	open, _, err := page[pullJSON](ctx, t.api, at.repoPath()+"/pulls?"+url.Values{"head": {at.owner + ":" + draft.Branch}}.Encode())
	var saved pullJSON
	// GitHub ignores a filter that it cannot use, and then lists other people's.
	if i := slices.IndexFunc(open, func(p pullJSON) bool { return p.Head.Ref == draft.Branch }); i >= 0 {
		at.number = open[i].Number
		saved, _, err = call[pullJSON](ctx, t.api, http.MethodPatch, at.pullPath(), &gh.NewPullRequest{Title: &draft.Title, Body: &draft.Body})
	} else if err == nil {
		request := &gh.NewPullRequest{Title: &draft.Title, Body: &draft.Body, Head: &draft.Branch, Base: &draft.Base}
		saved, _, err = call[pullJSON](ctx, t.api, http.MethodPost, at.repoPath()+"/pulls", request)
	}
	if refusal, ok := errors.AsType[*gh.ErrorResponse](err); ok && strings.Contains(describe(refusal), "already exists") {
		err = errors.New("the branch has one that GitHub does not list yet")
	} else if err == nil && saved.Number == 0 {
		err = errEmptyResponse
	}
	return adapters.Issue{Repo: repo, Number: saved.Number, URL: saved.HTMLURL}, t.explainPull("open a pull request in "+string(repo), err)
}

func (t *tracker) PullRequest(ctx context.Context, pull adapters.Issue) (adapters.PullRequestState, error) {
	at, err := locationOf(pull.Repo, pull.Number)
	if err != nil {
		return adapters.PullRequestState{}, err
	}
	state, err := poll(ctx, t, at.pullPath(), func(p pullJSON, _ string) (adapters.PullRequestState, error) {
		return adapters.PullRequestState{
			Closed: p.State == "closed", Merged: p.Merged, Head: p.Head.SHA, UpdatedAt: p.UpdatedAt, Comments: p.Comments + p.ReviewComments,
		}, nil
	})
	return state, t.explainPull("read "+at.String(), err)
}

// checksJSON is a commit's check runs, or its statuses.
type checksJSON struct {
	CheckRuns []struct{ Name, Conclusion string } `json:"check_runs"`
	Statuses  []struct{ Context, State string }   `json:"statuses"`
}

func (c checksJSON) failed() (names []string) {
	for _, run := range c.CheckRuns {
		if run.Conclusion == "failure" || run.Conclusion == "timed_out" {
			names = append(names, run.Name)
		}
	}
	for _, status := range c.Statuses {
		if status.State == "failure" || status.State == "error" {
			names = append(names, status.Context)
		}
	}
	return names
}

func (t *tracker) FailedChecks(ctx context.Context, repo adapters.Repo, commit string) (names []string, err error) {
	at, err := locationOf(repo, 0)
	if err != nil {
		return nil, err
	}
	for _, kind := range []string{"check-runs", "status"} {
		address := fmt.Sprintf("%s/commits/%s/%s?per_page=100", at.repoPath(), url.PathEscape(commit), kind)
		failed, pollErr := poll(ctx, t, address, func(c checksJSON, _ string) ([]string, error) { return c.failed(), nil })
		names, err = append(names, failed...), cmp.Or(err, pollErr)
	}
	return names, t.explainPull("read the checks of a commit in "+string(repo), err)
}

func (t *tracker) Feedback(ctx context.Context, pull adapters.Issue) (all []adapters.Feedback, err error) {
	at, err := locationOf(pull.Repo, pull.Number)
	if err != nil {
		return nil, err
	}
	// A review comes before its comments on lines, so that one which is submitted meanwhile is not read without them.
	for _, source := range [][2]string{{"comment", at.issuePath() + "/comments"}, {"review", at.pullPath() + "/reviews"}, {"line", at.pullPath() + "/comments"}} {
		for f, err := range list[feedbackJSON](ctx, t.api, source[1], nil) {
			if err != nil {
				return nil, t.explainPull("list the comments of "+at.String(), err)
			}
			next := adapters.Feedback{
				Key: fmt.Sprint(source[0], "-", f.ID), Author: f.User.author(), Body: f.Body, Line: f.Path, RequestsChanges: f.State == "CHANGES_REQUESTED",
			}
			if line := cmp.Or(f.Line, f.OriginalLine); line > 0 {
				next.Line += fmt.Sprint(":", line)
			}
			if f.State == "" || f.State == "COMMENTED" || next.RequestsChanges {
				all = append(all, next)
			}
		}
	}
	return all, nil
}
