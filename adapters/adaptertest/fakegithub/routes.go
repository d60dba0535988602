package fakegithub

import (
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
)

func (s *Server) addRoutes() {
	s.handle("/", func(*call) reply { return notFound })
	s.handle("GET /user", s.getUser)
	s.handle("POST /graphql", s.graphQL)
	s.handle("GET /users/{owner}/projectsV2/{project}/items", s.listItems)
	s.handle("GET /orgs/{owner}/projectsV2/{project}/items", s.listItems)
	s.serve("POST /app/installations/{id}/access_tokens", s.createToken)
	for _, root := range []string{" /repos/{owner}/{repo}", " /repositories/{id}"} {
		inRepo := func(method, path string, h handler) { s.handle(method+root+path, s.inRepo(h)) }
		onIssue := func(method, path string, h handler) { inRepo(method, "/issues/{number}"+path, s.onIssue(path, h)) }

		s.addPullRoutes(inRepo)
		inRepo("GET", "", s.getRepo)
		inRepo("GET", "/collaborators/{login}/permission", s.getPermission)
		inRepo("GET", "/labels", s.listLabels)
		inRepo("POST", "/labels", s.createLabel)
		inRepo("GET", "/issues", s.listIssues)
		inRepo("POST", "/issues", s.creating(s.createIssue))
		inRepo("DELETE", "/issues/comments/{comment}", s.deleteComment)
		onIssue("GET", "", s.getIssue)
		onIssue("PATCH", "", s.updateIssue)
		onIssue("GET", "/comments", s.listComments)
		onIssue("POST", "/comments", s.creating(s.createComment))
		onIssue("POST", "/labels", s.addLabels)
		onIssue("DELETE", "/labels/{name}", s.removeLabel)
	}
}

func (s *Server) authenticated(h handler) handler {
	return func(c *call) reply {
		token, ok := strings.CutPrefix(c.Header.Get("Authorization"), "Bearer ")
		i := slices.IndexFunc(s.users, func(a *account) bool { return a.Token == token })
		switch {
		case c.UserAgent() == "":
			return refusal(http.StatusForbidden, "Please make sure your request has a User-Agent header")
		case !ok || token == "" || i < 0 || !s.users[i].expires.IsZero() && s.now().After(s.users[i].expires):
			return refusal(http.StatusUnauthorized, "Bad credentials")
		}
		c.user = s.users[i]
		answer := h(c)
		if c.user.Scopes != nil && answer.status == http.StatusOK {
			header := http.Header{"X-Oauth-Scopes": {strings.Join(c.user.Scopes, ", ")}}
			maps.Copy(header, answer.header)
			answer.header = header
		}
		return answer
	}
}

func (s *Server) inRepo(h handler) handler {
	return func(c *call) reply {
		name := c.PathValue("owner") + "/" + c.PathValue("repo")
		c.repo = s.repos[strings.ToLower(name)]
		byName := c.repo != nil
		for _, repo := range s.repos {
			if strconv.FormatInt(repo.id, 10) == c.PathValue("id") {
				c.repo = repo
			}
		}
		switch {
		case c.repo == nil || !c.canRead():
			return notFound
		case byName && !strings.EqualFold(name, c.repo.Name):
			status := http.StatusMovedPermanently
			if c.Method != http.MethodGet {
				status = http.StatusTemporaryRedirect
			}
			return redirect(status, s.idURL(c.repo)+strings.TrimPrefix(c.URL.RequestURI(), "/repos/"+name))
		}
		return h(c)
	}
}

func (s *Server) onIssue(subpath string, h handler) handler {
	return func(c *call) reply {
		number, err := strconv.Atoi(c.PathValue("number"))
		if err != nil || number < 1 || number > len(c.repo.issues) {
			return notFound
		}
		c.issue = c.repo.issues[number-1]
		switch moved := c.issue.movedTo; {
		case c.repo.IssuesDisabled && !c.issue.PullRequest:
			return issuesDisabled
		case c.issue.deleted:
			return refusal(http.StatusGone, "This issue was deleted")
		case moved != nil && subpath != "":
			return notFound
		case moved != nil:
			return redirect(http.StatusMovedPermanently, fmt.Sprintf("%s/issues/%d", s.idURL(moved.repo), moved.Number))
		}
		return h(c)
	}
}

// reaches reports whether the token is valid for an owner's resources.
func (c *call) reaches(owner string) bool {
	return c.user.ResourceOwner == "" || strings.EqualFold(c.user.ResourceOwner, owner)
}

func (c *call) canWrite() bool {
	return c.reaches(path.Dir(c.repo.Name)) && slices.Contains(c.repo.Writers, c.user.Login)
}

func (c *call) canRead() bool {
	return c.repo.Public || c.canWrite() || c.reaches(path.Dir(c.repo.Name)) && slices.Contains(c.repo.Readers, c.user.Login)
}

func (s *Server) getUser(c *call) reply {
	if c.user.App {
		return refusal(http.StatusForbidden, "Resource not accessible by integration")
	}
	return ok(s.userJSON(c.user.Login))
}

func (s *Server) getRepo(c *call) reply { return ok(c.repo.json()) }

func (s *Server) idURL(repo *repository) string {
	return fmt.Sprintf("%s/repositories/%d", s.URL, repo.id)
}
