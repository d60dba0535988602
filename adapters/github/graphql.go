package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

const (
	fixUserProject = "a user's project needs a classic token with the scopes repo and project"
	fixProject     = "check github.inbox.project, and give the token permission to read and write the organization's projects; " + fixUserProject
)

// variables are those of every query here. Each query declares the ones that it is given.
type variables struct {
	Owner   string `json:"owner,omitempty"`
	Name    string `json:"name,omitempty"`
	Number  int    `json:"number,omitzero"`
	Project int    `json:"project,omitzero"`
	Filter  string `json:"filter,omitempty"`
	After   string `json:"after,omitempty"`
	Board   string `json:"board,omitempty"`
	Item    string `json:"item,omitempty"`
	Field   string `json:"field,omitempty"`
	Option  string `json:"option,omitempty"`
}

// graphQL runs a query, and explains its failure. The action completes "could not …".
func graphQL[Data any](ctx context.Context, t *tracker, action, query string, vars variables) (Data, error) {
	type result struct {
		Data   Data
		Errors []struct{ Type, Message string }
	}
	address := "graphql"
	if strings.HasSuffix(t.api.BaseURL.Path, "/api/v3/") { // Enterprise Server has it beside the REST root.
		address = "../graphql"
	}
	answer, _, err := call[result](ctx, t.api, http.MethodPost, address, struct {
		Query     string    `json:"query"`
		Variables variables `json:"variables"`
	}{query, vars})
	if err != nil || len(answer.Errors) == 0 {
		return answer.Data, t.explain(action, err)
	}
	first := answer.Errors[0]
	failure := fmt.Errorf("could not %s: GitHub answered %.300q", action, t.transport.redact(first.Message))
	switch first.Type {
	case "RATE_LIMITED", "RATE_LIMIT":
		return answer.Data, &adapters.RateLimitError{RetryAfter: t.limitBackoff.next(time.Now())}
	case "NOT_FOUND", "FORBIDDEN", "INSUFFICIENT_SCOPES":
		return answer.Data, &adapters.PermanentError{Cause: failure.Error(), Fix: fixProject}
	default:
		return answer.Data, failure
	}
}
