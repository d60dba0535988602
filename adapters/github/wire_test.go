package github_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/github"
)

// unusedFields returns the fields of the library's types that the adapter has no use for.
func unusedFields() (names []string) {
	used := map[string]bool{}
	for name := range strings.FieldsSeq(`private archived has_issues permissions id login type number repository_url
		html_url user title body labels state comments pull_request updated_at name permission message errors field code`) {
		used[name] = true
	}
	for _, value := range []any{gh.Repository{}, gh.Issue{}, gh.IssueComment{}, gh.User{}, gh.Label{}, gh.PullRequestLinks{}, gh.ErrorResponse{}} {
		for field := range reflect.TypeOf(value).Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !used[name] {
				names = append(names, name)
			}
		}
	}
	return names
}

// spoil gives every object in a JSON value the named fields, in a shape that none of the library's has.
func spoil(value any, fields []string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			spoil(item, fields)
		}
	case map[string]any:
		for _, item := range value {
			spoil(item, fields)
		}
		for _, name := range fields {
			value[name] = [][]bool{{true}}
		}
	}
}

func TestNoUnusedFieldStopsACall(t *testing.T) {
	w, fields := newWorld(t), unusedFields()
	target, err := url.Parse(w.URL)
	must(t, err)
	address := serve(t, func(out http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(answer, r)
		var body any
		_ = json.Unmarshal(answer.Body.Bytes(), &body) // A 304 has none.

		// GraphQL sends only the fields that are asked for.
		if r.URL.Path != "/graphql" {
			spoil(body, fields)
		}
		maps.Copy(out.Header(), answer.Header())
		out.Header().Del("Content-Length")
		out.WriteHeader(answer.Code)
		_ = json.NewEncoder(out).Encode(body)
	})
	tracker := connect(t, github.Options{APIURL: address})
	issue := keepRecord(t, tracker)
	wantFound(t, connect(t, github.Options{APIURL: address}), issue, time.Now(), true)
	exerciseReads(t, w, tracker.(adapters.ReadableTracker))
	for _, f := range tracker.(adapters.Diagnoser).Diagnose(t.Context(), adapters.Requirements{Repos: []adapters.RepoRequirement{{Repo: repo}}}) {
		if f.Err != nil && !f.Minor {
			t.Errorf("%s: %v", f.Subject, f.Err)
		}
	}
}

func TestAnUnusedFieldHidesNoRateLimit(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, `{"message":"You have exceeded a secondary rate limit","block":[]}`)
	})
	_, err := connect(t, github.Options{APIURL: address}).OpenIssue(t.Context(), repo, draft)
	wantLimit(t, err, time.Minute)
}

func TestAnIssueMayHaveBareLabelsAndNoAuthor(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"number":1,"user":null,"body":null,"labels":["Bug",{"name":"ui"}]}`)
	})
	details, err := connect(t, github.Options{APIURL: address}).(adapters.ReadableTracker).Details(t.Context(), first)
	if err != nil || strings.Join(details.Labels, " ") != "bug ui" {
		t.Errorf("got %+v, %v", details, err)
	}
}
