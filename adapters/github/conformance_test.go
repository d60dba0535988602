package github_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	gh "github.com/google/go-github/v62/github"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/validator"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/adaptertest/npmtest"
	"github.com/greenroom/greenroom/adapters/adaptertest/spectest"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/adapters/github"
)

func TestRequestsMatchTheSpecification(t *testing.T) {
	spec, err := openapi3.NewLoader().LoadFromFile(spectest.Path(t, "github/rest-subset.openapi.json"))
	must(t, err)
	const issue = "/repos/{owner}/{repo}/issues/{issue_number}"
	paths := []string{
		"/user", "/repos/{owner}/{repo}", "/repos/{owner}/{repo}/issues",
		issue, issue + "/comments", issue + "/labels", issue + "/labels/{name}",
		"/repos/{owner}/{repo}/labels", "/repos/{owner}/{repo}/collaborators/{username}/permission", "/app/installations/{installation_id}/access_tokens",
		"/orgs/{org}/projectsV2/{project_number}/items", "/users/{username}/projectsV2/{project_number}/items",
	}
	mux, used := http.NewServeMux(), map[string]bool{}
	mux.HandleFunc("/", func(_ http.ResponseWriter, r *http.Request) { t.Errorf("unknown path %s", r.URL) })
	operations := map[string]bool{}
	mux.HandleFunc("POST /graphql", checkGraphQL(t, operations))
	for _, path := range paths {
		mux.HandleFunc(path, func(_ http.ResponseWriter, r *http.Request) {
			used[path] = true
			item := spec.Paths.Value(path)
			input := &openapi3filter.RequestValidationInput{
				Request: r, PathParams: map[string]string{},
				Route: &routers.Route{Spec: spec, PathItem: item, Operation: item.GetOperation(r.Method)},
			}
			for _, name := range []string{"owner", "repo", "issue_number", "name", "username", "org", "project_number", "installation_id"} {
				input.PathParams[name] = r.PathValue(name)
			}
			for name := range r.URL.Query() {
				if input.Route.Operation.Parameters.GetByInAndName("query", name) == nil {
					t.Errorf("%s %s: unknown parameter %s", r.Method, r.URL, name)
				}
			}
			if err := openapi3filter.ValidateRequest(t.Context(), input); err != nil {
				t.Errorf("%s %s: %v", r.Method, r.URL, err)
			}
		})
	}

	w := newWorld(t)
	keepRecord(t, w)
	w.restart()
	wantFound(t, w, first, time.Now(), true)
	exerciseReads(t, w, w.reader())
	w.AddOrganization("acme")
	app := w.asApp(func(o *github.Options) { o.Board = github.Board{Repo: repo, Project: fakegithub.Project} })
	exerciseReads(t, w, app)
	app.(adapters.Diagnoser).Diagnose(t.Context(), adapters.Requirements{Repos: []adapters.RepoRequirement{{Repo: repo}}})
	for _, sent := range w.Requests() {
		r := httptest.NewRequest(sent.Method, sent.Path+"?"+sent.Query.Encode(), strings.NewReader(sent.Body))
		r.Header = sent.Header
		mux.ServeHTTP(httptest.NewRecorder(), r)
	}
	if len(used) != len(paths) || len(operations) != 4 {
		t.Errorf("only %v and %v were used", used, operations)
	}
}

// checkGraphQL holds each query and its variables to the schema, and notes its name.
func checkGraphQL(t *testing.T, seen map[string]bool) http.HandlerFunc {
	text, err := os.ReadFile(spectest.Path(t, "github/schema.graphql"))
	must(t, err)
	schema, err := gqlparser.LoadSchema(&ast.Source{Input: string(text)})
	must(t, err)
	return func(_ http.ResponseWriter, r *http.Request) {
		var sent struct {
			Query     string
			Variables map[string]any
		}
		must(t, json.NewDecoder(r.Body).Decode(&sent))
		document, failures := gqlparser.LoadQueryWithRules(schema, sent.Query, nil)
		if len(failures) > 0 {
			t.Fatalf("%v\n%s", failures, sent.Query)
		}
		operation := document.Operations[0]
		seen[operation.Name] = true
		if declared, err := validator.VariableValues(schema, operation, sent.Variables); err != nil || len(declared) != len(sent.Variables) {
			t.Errorf("%s is sent %v, and declares %v: %v", operation.Name, sent.Variables, declared, err)
		}
	}
}

const emulateSeed = `
tokens:
  ` + token + `: {login: acme, scopes: [repo, user]}
github:
  users: [{login: acme}]
  repos: [{owner: acme, name: shop, private: true}]
`

func TestARecordIsKeptOnEmulate(t *testing.T) {
	seed := filepath.Join(t.TempDir(), "seed.yaml")
	must(t, os.WriteFile(seed, []byte(emulateSeed), 0o600))
	address := npmtest.Serve(t, "emulate", "start", "--host", "127.0.0.1", "--port", npmtest.Port, "--service", "github", "--seed", seed)
	issue := keepRecord(t, connect(t, github.Options{APIURL: address}))
	wantFound(t, connect(t, github.Options{APIURL: address}), issue, time.Now(), true)

	reader := gh.NewClient(nil).WithAuthToken(token)
	root, err := reader.BaseURL.Parse(address + "/")
	must(t, err)
	reader.BaseURL = root
	got, _, err := reader.Issues.Get(t.Context(), "acme", "shop", issue.Number)
	must(t, err)
	if got.GetStateReason() != "not_planned" || got.GetComments() != 1 || len(got.Labels) != 1 || got.Labels[0].GetName() != envelope.LabelDone {
		t.Errorf("emulate holds %v", got)
	}
}
