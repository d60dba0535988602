package github

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	gh "github.com/google/go-github/v62/github"
)

// Responses are decoded into the types below, which have only the fields that we use. The library's own
// types fail a whole response over any field whose shape GitHub has changed, such as custom_properties.

type repoJSON struct {
	Private     bool `json:"private"`
	Archived    bool `json:"archived"`
	HasIssues   bool `json:"has_issues"`
	Permissions struct {
		Pull bool `json:"pull"`
		Push bool `json:"push"`
	} `json:"permissions"`
}

type userJSON struct {
	ID    int64  `json:"id"`
	Login string `json:"login"`
	Type  string `json:"type"`
}

func (u userJSON) isBot() bool { return u.Type == "Bot" }

// issueJSON is an issue or a pull request.
type issueJSON struct {
	Number        int         `json:"number"`
	RepositoryURL string      `json:"repository_url"`
	HTMLURL       string      `json:"html_url"`
	User          userJSON    `json:"user"`
	Title         string      `json:"title"`
	Body          string      `json:"body"`
	Labels        []labelJSON `json:"labels"`
	State         string      `json:"state"`
	Comments      int         `json:"comments"`
	PullRequest   *struct{}   `json:"pull_request"`
	UpdatedAt     time.Time   `json:"updated_at"`
}

func (i issueJSON) author() userJSON { return i.User }

type commentJSON struct {
	ID   int64    `json:"id"`
	User userJSON `json:"user"`
	Body string   `json:"body"`
}

func (c commentJSON) author() userJSON { return c.User }

type labelJSON struct {
	Name string `json:"name"`
}

// UnmarshalJSON also takes a bare name, which GitHub's specification allows in an issue.
func (l *labelJSON) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &l.Name)
	}
	type object labelJSON
	return json.Unmarshal(data, (*object)(l))
}

// unused is a response body that the caller does not need.
type unused = json.RawMessage

// call makes a request, with a JSON body unless that is nil.
func call[Body any](ctx context.Context, api *gh.Client, method, address string, body any) (answer Body, resp *gh.Response, err error) {
	req, err := api.NewRequest(method, address, body)
	if err != nil {
		return answer, nil, err
	}
	return do[Body](ctx, api, req)
}

// do returns the zero Body with any error.
func do[Body any](ctx context.Context, api *gh.Client, req *http.Request) (Body, *gh.Response, error) {
	var answer, none Body
	resp, err := api.Do(ctx, req, &answer)
	if err == nil {
		return answer, resp, nil
	}
	if refusal, ok := errors.AsType[*gh.ErrorResponse](err); ok && refusal.Message == "" && len(refusal.Errors) == 0 && refusal.Response.Body != nil {
		restoreErrorMessage(refusal)
	}
	return none, resp, err
}

// restoreErrorMessage restores the message that go-github drops when another field has an unexpected shape.
// Only the message tells some rate limits from a lack of permission.
func restoreErrorMessage(refusal *gh.ErrorResponse) {
	var problem struct {
		Message string
		Errors  []struct{ Message, Field, Code string }
	}
	_ = json.NewDecoder(refusal.Response.Body).Decode(&problem) // It fills in what it can.
	refusal.Message = problem.Message
	for _, e := range problem.Errors {
		refusal.Errors = append(refusal.Errors, gh.Error{Message: e.Message, Field: e.Field, Code: e.Code})
	}
}
