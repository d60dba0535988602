package github

import (
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

// clockSlack is how much further back than asked a search goes, for clocks that disagree.
const clockSlack = 5 * time.Minute

func (t *tracker) FindIssue(ctx context.Context, repo adapters.Repo, marker string, since time.Time) (adapters.Issue, bool, error) {
	at, err := locationOf(repo, 0)
	if err != nil {
		return adapters.Issue{}, false, err
	}
	found, err := findOurs(ctx, t, at.repoPath()+"/issues", url.Values{"state": {"all"}}, since, func(issue issueJSON) bool {
		return issue.PullRequest == nil && endsWith(issue.Body, marker)
	})
	if found == nil {
		return adapters.Issue{}, false, t.explain("list the issues of "+string(repo), err)
	}
	return issueIn(repo, *found), true, nil
}

func (t *tracker) FindComment(ctx context.Context, issue adapters.Issue, marker string, since time.Time) (bool, error) {
	var found *commentJSON
	err := t.onIssue(ctx, issue, "list the comments of %s", func(at location) (err error) {
		found, err = findOurs(ctx, t, at.issuePath()+"/comments", url.Values{}, since, func(comment commentJSON) bool {
			return endsWith(comment.Body, marker)
		})
		return err
	})
	return found != nil, err
}

type authored interface {
	author() userJSON
}

// findOurs returns the first item of a list that matches and that we wrote, or nil.
func findOurs[T authored](ctx context.Context, t *tracker, path string, query url.Values, since time.Time, matches func(T) bool) (*T, error) {
	search := func(lag time.Duration) (*T, error) {
		if !since.IsZero() {
			query.Set("since", since.Add(-lag-clockSlack).UTC().Format(time.RFC3339))
		}
		for item, err := range list[T](ctx, t.api, path, query) {
			if err != nil {
				return nil, err
			}
			if !matches(item) {
				continue
			}
			ours, err := t.isOurs(ctx, item.author())
			if err != nil {
				return nil, err
			}
			if ours {
				return &item, nil
			}
		}
		return nil, nil
	}
	lag := max(t.transport.clockLag(), 0)
	found, err := search(lag)
	if now := t.transport.clockLag(); found == nil && err == nil && now > lag+clockSlack/2 {
		// The search itself showed that GitHub's clock is further behind than we knew.
		return search(now)
	}
	return found, err
}

// endsWith reports whether marker is the last line of body. An edit in a browser leaves CRLF.
func endsWith(body, marker string) bool {
	body = strings.TrimSpace(body)
	return body != "" && body[strings.LastIndexByte(body, '\n')+1:] == marker
}
