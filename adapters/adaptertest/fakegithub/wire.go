package fakegithub

import (
	"fmt"
	"net/http"
	"time"
)

const docsURL = "https://docs.github.com/rest"

var (
	notFound       = refusal(http.StatusNotFound, "Not Found")
	badJSON        = refusal(http.StatusBadRequest, "Problems parsing JSON")
	noPushAccess   = refusal(http.StatusForbidden, "Must have admin rights to Repository.")
	issuesDisabled = refusal(http.StatusGone, "Issues are disabled for this repo")
)

func ok(body any) reply { return reply{status: http.StatusOK, body: body} }

func refusal(status int, message string) reply {
	return reply{status: status, body: problemJSON{Message: message, DocumentationURL: docsURL}}
}

func redirect(status int, location string) reply {
	answer := refusal(status, "Moved Permanently")
	answer.header = http.Header{"Location": {location}}
	return answer
}

func invalid(resource, field string) reply { return unprocessable(resource, field, "invalid") }

func unprocessable(resource, field, code string) reply {
	return reply{status: http.StatusUnprocessableEntity, body: problemJSON{
		Message: "Validation Failed", DocumentationURL: docsURL,
		Errors: []fieldErrorJSON{{Resource: resource, Field: field, Code: code}},
	}}
}

type problemJSON struct {
	Message          string           `json:"message"`
	DocumentationURL string           `json:"documentation_url"`
	Errors           []fieldErrorJSON `json:"errors,omitempty"`
}

type fieldErrorJSON struct {
	Resource string `json:"resource"`
	Field    string `json:"field"`
	Code     string `json:"code"`
}

type repoJSON struct {
	ID        int64  `json:"id"`
	FullName  string `json:"full_name"`
	Private   bool   `json:"private"`
	HasIssues bool   `json:"has_issues"`
	// CustomProperties holds a list for a multi-select property, and null for one that is not set.
	CustomProperties object `json:"custom_properties"`
}

func (r *repository) json() repoJSON {
	return repoJSON{
		ID: r.id, FullName: r.Name, Private: !r.Public, HasIssues: !r.IssuesDisabled,
		CustomProperties: object{"tier": "gold", "team": []string{"a"}, "region": nil},
	}
}

type userJSON struct {
	ID    int64  `json:"id"`
	Login string `json:"login"`
	Type  string `json:"type"`
}

func (s *Server) userJSON(login string) userJSON {
	a := s.account(login)
	if a.App {
		return userJSON{ID: a.id, Login: login, Type: "Bot"}
	}
	return userJSON{ID: a.id, Login: login, Type: "User"}
}

type labelJSON struct {
	Name string `json:"name"`
}

func labelsJSON(names []string) []labelJSON {
	labels := []labelJSON{}
	for _, name := range names {
		labels = append(labels, labelJSON{name})
	}
	return labels
}

type issueJSON struct {
	ID            int64       `json:"id"`
	Number        int         `json:"number"`
	RepositoryURL string      `json:"repository_url"`
	Repository    repoJSON    `json:"repository"`
	HTMLURL       string      `json:"html_url"`
	User          userJSON    `json:"user"`
	Title         string      `json:"title"`
	Body          *string     `json:"body"`
	Labels        []labelJSON `json:"labels"`
	State         string      `json:"state"`
	StateReason   *string     `json:"state_reason"`
	Locked        bool        `json:"locked"`
	Comments      int         `json:"comments"`
	PullRequest   *struct{}   `json:"pull_request,omitempty"`
	CreatedAt     time.Time   `json:"created_at"`
	UpdatedAt     time.Time   `json:"updated_at"`
}

func (s *Server) issueJSON(i *issue) issueJSON {
	out := issueJSON{
		ID: i.id, Number: i.Number,
		RepositoryURL: s.URL + "/repos/" + i.repo.Name, Repository: i.repo.json(),
		HTMLURL: fmt.Sprintf("%s/%s/issues/%d", s.URL, i.repo.Name, i.Number),
		User:    s.userJSON(i.Author), Title: i.Title, Body: orNull(i.Body), Labels: labelsJSON(i.Labels),
		State: i.state(), StateReason: orNull(i.StateReason), Locked: i.Locked, Comments: len(i.Comments),
		CreatedAt: i.created, UpdatedAt: i.updated,
	}
	if i.PullRequest {
		out.PullRequest = &struct{}{}
	}
	return out
}

func (i *issue) state() string {
	if i.Closed {
		return "closed"
	}
	return "open"
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

type commentJSON struct {
	ID        int64     `json:"id"`
	User      userJSON  `json:"user"`
	Body      string    `json:"body"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

func (s *Server) commentJSON(c Comment) commentJSON {
	return commentJSON{ID: c.id, User: s.userJSON(c.Author), Body: c.Body, CreatedAt: c.created, UpdatedAt: c.created}
}
