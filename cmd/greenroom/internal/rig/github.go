package rig

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/envelope"
)

// The repository that holds a test's record, and the account that writes it.
const (
	Repo        = "acme/shop"
	GitHubLogin = "acme"
	GitHubToken = "ghp_0123456789abcdefghij"
)

// GitHub is a fake with the private repository Repo.
type GitHub struct {
	*fakegithub.Server
	tb testing.TB
}

// NewGitHub starts a fake. At its end, the test fails if anything that the gateway wrote to Repo breaks the protocol.
func NewGitHub(tb testing.TB) *GitHub {
	h := &GitHub{fakegithub.New(tb), tb}
	h.AddUser(fakegithub.User{Login: GitHubLogin, Token: GitHubToken})
	h.AddRepo(fakegithub.Repo{Name: Repo, Writers: []string{GitHubLogin}})
	tb.Cleanup(func() {
		for _, issue := range h.Issues(Repo) {
			for _, c := range append(issue.Comments, fakegithub.Comment{Author: issue.Author, Body: issue.Body}) {
				if err := envelope.Check(c.Body); err != nil && c.Author == GitHubLogin {
					tb.Errorf("issue %d: %v\n%s", issue.Number, err, c.Body)
				}
			}
		}
	})
	return h
}

// GitHubYAML is the github key of a venues file. Each setting is a further one of its own, such as "record: all".
func GitHubYAML(apiURL string, settings ...string) string {
	return fmt.Sprintf("github: {repo: %s, token: %s, apiUrl: %q, writeInterval: 1ms, %s}\n", Repo, GitHubToken, apiURL, strings.Join(settings, ", "))
}

// AwaitIssue returns an issue of Repo once it is as wanted.
func (h *GitHub) AwaitIssue(number int, wanted func(fakegithub.Issue) bool) (issue fakegithub.Issue) {
	h.tb.Helper()
	ctx, cancel := context.WithTimeout(h.tb.Context(), Timeout)
	defer cancel()
	if h.Await(ctx, func() bool {
		for _, issue = range h.Issues(Repo) {
			if issue.Number == number {
				return wanted(issue)
			}
		}
		return false
	}) != nil {
		h.tb.Fatalf("issue %d never became as wanted: %+v", number, issue)
	}
	return issue
}

// AwaitClosed returns an issue of Repo once it is closed.
func (h *GitHub) AwaitClosed(number int) fakegithub.Issue {
	h.tb.Helper()
	return h.AwaitIssue(number, func(issue fakegithub.Issue) bool { return issue.Closed })
}
