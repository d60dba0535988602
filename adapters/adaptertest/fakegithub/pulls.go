package fakegithub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cgi"
	"os/exec"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// Review is a review of a pull request. One with a Path is a comment on a line, and has no State.
type Review struct {
	Author, Body string
	// State is APPROVED, CHANGES_REQUESTED, COMMENTED or PENDING.
	State string
	Path  string
	Line  int

	id int64
}

// AddReview stores a review, free of any check.
func (s *Server) AddReview(repo string, number int, review Review) {
	s.edit(repo, number, func(i *issue) {
		review.id = s.nextID()
		i.reviews = append(i.reviews, review)
	})
}

// SetCheck gives a commit a check run with a conclusion, such as "failure".
func (s *Server) SetCheck(repo, commit, name, conclusion string) {
	s.change(func() {
		r := s.mustRepo(repo)
		r.checks = append(r.checks, object{"head_sha": commit, "name": name, "status": "completed", "conclusion": conclusion})
	})
}

func (s *Server) addPullRoutes(inRepo func(method, path string, h handler)) {
	onPull := func(method, path string, h handler) {
		inRepo(method, "/pulls/{number}"+path, s.onIssue(path, func(c *call) reply {
			if !c.issue.PullRequest {
				return notFound
			}
			return h(c)
		}))
	}
	inRepo("GET", "/pulls", s.listPulls)
	inRepo("POST", "/pulls", s.creating(s.createPull))
	onPull("GET", "", func(c *call) reply { return ok(s.pullJSON(c.issue)) })
	onPull("PATCH", "", s.updatePull)
	onPull("GET", "/reviews", func(c *call) reply { return s.listReviews(c, "/reviews", false) })
	onPull("GET", "/comments", func(c *call) reply { return s.listReviews(c, "/comments", true) })
	inRepo("GET", "/commits/{ref}/status", func(*call) reply { return ok(object{"state": "pending", "statuses": []object{}}) })
	inRepo("GET", "/commits/{ref}/check-runs", func(c *call) reply {
		runs := slices.DeleteFunc(append([]object{}, c.repo.checks...), func(run object) bool { return run["head_sha"] != c.PathValue("ref") })
		return ok(object{"total_count": len(runs), "check_runs": runs})
	})
}

// serveGit is git's own server, for writers who give their token as GitHub takes it.
func (s *Server) serveGit(w http.ResponseWriter, r *http.Request, name, rest string) {
	_, token, _ := r.BasicAuth()
	s.mu.Lock()
	var dir string
	if repo := s.repos[strings.ToLower(name)]; repo != nil &&
		slices.ContainsFunc(s.users, func(a *account) bool {
			return token != "" && a.Token == token && slices.Contains(repo.Writers, a.Login)
		}) {
		dir = repo.GitDir
	}
	s.mu.Unlock()
	git, err := exec.LookPath("git")
	if dir == "" || err != nil {
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
		return
	}
	r.URL.Path = "/" + rest
	env := []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=writer"}
	(&cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: env}).ServeHTTP(w, r)
}

// commitOf returns a branch's commit, or "".
func (r *repository) commitOf(branch string) string {
	out, _ := exec.Command("git", "--git-dir", r.GitDir, "rev-parse", "--quiet", "--verify", "refs/heads/"+branch).Output()
	return strings.TrimSpace(string(out))
}

func (s *Server) pullJSON(i *issue) object {
	onLines := len(slices.DeleteFunc(slices.Clone(i.reviews), func(r Review) bool { return r.Path == "" }))
	return object{
		"number": i.Number, "html_url": fmt.Sprintf("%s/%s/pull/%d", s.URL, i.repo.Name, i.Number), "state": i.state(), "merged": i.Merged,
		"title": i.Title, "body": orNull(i.Body), "comments": len(i.Comments), "review_comments": onLines, "updated_at": i.updated,
		"head": object{"ref": i.Head, "sha": i.repo.commitOf(i.Head)}, "base": object{"ref": i.Base},
	}
}

func (s *Server) listPulls(c *call) reply {
	owner, head, filtered := strings.Cut(c.URL.Query().Get("head"), ":")
	state := cmp.Or(c.URL.Query().Get("state"), "open")
	var pulls []object
	for _, i := range slices.Backward(c.repo.present()) {
		if i.PullRequest && (state == "all" || state == i.state()) && (!filtered || owner == path.Dir(c.repo.Name) && head == i.Head) {
			pulls = append(pulls, s.pullJSON(i))
		}
	}
	return page(c, s.idURL(c.repo)+"/pulls", pulls)
}

func custom(message string) reply {
	return reply{status: http.StatusUnprocessableEntity, body: object{
		"message": "Validation Failed", "errors": []object{{"resource": "PullRequest", "code": "custom", "message": message}},
	}}
}

func (s *Server) createPull(c *call) reply {
	var in struct{ Title, Body, Head, Base string }
	switch err := json.Unmarshal(c.body, &in); {
	case err != nil:
		return badJSON
	case !c.canWrite():
		return refusal(http.StatusForbidden, "Resource not accessible by personal access token")
	case !fits(in.Title, maxTitle):
		return invalid("PullRequest", "title")
	case utf8.RuneCountInString(in.Body) > maxBody:
		return invalid("PullRequest", "body")
	case c.repo.commitOf(in.Head) == "":
		return invalid("PullRequest", "head")
	case c.repo.commitOf(in.Base) == "":
		return invalid("PullRequest", "base")
	case c.repo.commitOf(in.Base) == c.repo.commitOf(in.Head):
		return custom("No commits between " + in.Base + " and " + in.Head)
	case slices.ContainsFunc(c.repo.present(), func(i *issue) bool { return !i.Closed && i.Head == in.Head && i.Base == in.Base }):
		return custom("A pull request already exists for " + path.Dir(c.repo.Name) + ":" + in.Head + ".")
	}
	i := s.open(c.repo, Issue{Author: c.user.Login, Title: in.Title, Body: in.Body, PullRequest: true, Head: in.Head, Base: in.Base})
	return reply{status: http.StatusCreated, body: s.pullJSON(i)}
}

func (s *Server) updatePull(c *call) reply {
	in := struct{ Title, Body string }{c.issue.Title, c.issue.Body}
	switch err := json.Unmarshal(c.body, &in); {
	case err != nil:
		return badJSON
	case !c.canWrite():
		return noPushAccess
	case !fits(in.Title, maxTitle) || utf8.RuneCountInString(in.Body) > maxBody:
		return invalid("PullRequest", "body")
	}
	c.issue.Title, c.issue.Body = in.Title, in.Body
	s.touch(c.issue)
	return ok(s.pullJSON(c.issue))
}

func (s *Server) listReviews(c *call, subpath string, onLines bool) reply {
	var all []object
	for _, r := range c.issue.reviews {
		switch next := (object{"id": r.id, "user": s.userJSON(r.Author), "body": r.Body}); {
		case onLines && r.Path != "":
			next["path"], next["line"] = r.Path, r.Line
			all = append(all, next)
		case !onLines && r.Path == "":
			next["state"] = r.State
			all = append(all, next)
		}
	}
	return page(c, s.idURL(c.repo)+"/pulls/"+c.PathValue("number")+subpath, all)
}
