package github

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
)

func (t *tracker) Diagnose(ctx context.Context, requirements adapters.Requirements) (findings []adapters.Finding) {
	for _, required := range requirements.Repos {
		findings = append(findings, t.checkRepo(ctx, required)...)
	}
	if failure := t.checkOwners(requirements.Repos); failure != nil {
		findings = append(findings, adapters.Finding{Subject: "token", Err: failure})
	}
	if t.board != (Board{}) {
		findings = append(findings, t.checkBoard(ctx))
	}
	return findings
}

func (t *tracker) isFineGrained() bool {
	return strings.HasPrefix(*t.transport.token.Load(), "github_pat_")
}

// checkOwners decides by the kind of token. GitHub cannot be asked: any token reads a public
// repository, and the role in the answer is the account's, not the token's.
func (t *tracker) checkOwners(repos []adapters.RepoRequirement) error {
	var owners []string
	for _, required := range repos {
		if owner := strings.ToLower(path.Dir(string(required.Repo))); !slices.Contains(owners, owner) {
			owners = append(owners, owner)
		}
	}
	credential := "a fine-grained token"
	if t.transport.app != nil {
		credential = "an app's installation"
	}
	if len(owners) < 2 || t.transport.app == nil && !t.isFineGrained() {
		return nil
	}
	return &adapters.PermanentError{
		Cause: fmt.Sprintf("%s writes to one owner's repositories, and these belong to %s", credential, strings.Join(owners, " and ")),
		Fix:   "use a classic token with the scope repo, or name only one owner's repositories",
	}
}

func (t *tracker) checkRepo(ctx context.Context, required adapters.RepoRequirement) []adapters.Finding {
	name := string(required.Repo)
	at, err := locationOf(required.Repo, 0)
	if err != nil {
		return []adapters.Finding{{Subject: name, Err: err}}
	}
	repo, answer, err := call[repoJSON](ctx, t.api, http.MethodGet, at.repoPath(), nil)
	if err != nil {
		return []adapters.Finding{{Subject: name, Err: t.explain("read it", err)}}
	}

	visibility := adapters.Finding{Subject: name, Detail: "private"}
	if !repo.Private {
		visibility.Detail = "public: anyone can read the record"
		if required.Private {
			visibility.Err = &adapters.PermanentError{
				Cause: "it is public, so it gets only decisions",
				Fix:   "use a private repository, or set github.content: decisions, or set github.allowPublic to publish all that is said",
			}
		}
	}
	access := checkAccess(repo, answer.Header)
	access.Subject = name + " access"
	return []adapters.Finding{visibility, {Subject: name + " issues", Detail: "on", Err: t.checkIssues(ctx, at, repo)}, access}
}

func (t *tracker) checkIssues(ctx context.Context, at location, repo repoJSON) error {
	switch {
	case repo.Archived:
		return &adapters.PermanentError{Cause: "the repository is archived", Fix: fixFor(http.StatusForbidden, "archived")}
	case !repo.HasIssues:
		return &adapters.PermanentError{Cause: "off", Fix: fixFor(http.StatusGone, "disabled")}
	}
	// A fine-grained token may see a repository and not its issues.
	_, _, err := call[unused](ctx, t.api, http.MethodGet, at.repoPath()+"/issues?per_page=1", nil)
	return t.explain("list them", err)
}

// scopesOf reads a token's scopes from a response. Only a classic token has any.
func scopesOf(header http.Header) (scopes []string, classic bool) {
	listed := header.Values("X-OAuth-Scopes")
	return strings.Fields(strings.ReplaceAll(strings.Join(listed, ","), ",", " ")), len(listed) > 0
}

// checkAccess checks the account's role and, for a classic token, its scopes.
func checkAccess(repo repoJSON, header http.Header) adapters.Finding {
	scopes, classic := scopesOf(header)
	mayWrite := slices.Contains(scopes, "repo") || !repo.Private && slices.Contains(scopes, "public_repo")
	switch role := repo.Permissions; {
	case classic && !mayWrite:
		return adapters.Finding{Err: &adapters.PermanentError{Cause: "the token's scopes do not let it write issues", Fix: "give it the scope repo"}}
	case role.Push:
		return adapters.Finding{Detail: "the token's account may push, which labels need"}
	case role.Pull:
		return adapters.Finding{Err: &adapters.PermanentError{Cause: "the token's account may not push, so GitHub drops its labels", Fix: fixAccess}}
	default: // An app's installation has no role.
		return adapters.Finding{Minor: true, Err: &adapters.PermanentError{
			Cause: "GitHub does not say what this token may write", Fix: "make sure that it has the permission to write issues",
		}}
	}
}
