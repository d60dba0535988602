package e2e

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
	"github.com/greenroom/greenroom/migrations/testdata/dbtest"
)

func callsPing(fakemodel.Call) fakemodel.Reply {
	return fakemodel.Use(fakemodel.Tool("ping", map[string]string{"word": "hello"}))
}

// runDoctorOn runs doctor, which must change no file and show no secret.
func runDoctorOn(t *testing.T, site *rig.Site, secrets ...string) rig.Result {
	t.Helper()
	before := treeOf(t, site.Dir)
	r := site.Run("doctor")
	if after := treeOf(t, site.Dir); !maps.Equal(before, after) {
		t.Errorf("doctor changed the folder, which now has %q", slices.Sorted(maps.Keys(after)))
	}
	for _, secret := range append(secrets, fakemodel.Key) {
		if secret != "" && strings.Contains(r.Stdout+r.Stderr, secret) {
			t.Errorf("doctor showed the secret %q:\n%s%s", secret, r.Stdout, r.Stderr)
		}
	}
	return r
}

// misconfiguration is one thing to break in a healthy setup, and what doctor then says.
type misconfiguration[Setup any] struct {
	cause func(Setup)
	exit  int
	says  []string
}

const plainRoom = "  venues: [{id: room, conversation: {platform: sandbox, sceneId: room}, members: [{agent: planner}], access: {admins: [ann]}}]\n"

func TestDoctorTriesEachModel(t *testing.T) {
	t.Parallel()
	// The first model in the report is the last to answer, so the calls must be made side by side.
	lastAsked := make(chan struct{})
	model := fakemodel.New(t, func(call fakemodel.Call) fakemodel.Reply {
		switch call.Model {
		case "patient":
			select {
			case <-lastAsked:
			case <-call.Context.Done():
			}
		case "chatty":
			close(lastAsked)
			return fakemodel.Say("hello")
		case "locked":
			return fakemodel.Reply{Status: http.StatusUnauthorized, Text: "wrong key " + fakemodel.Key}
		case "down":
			return fakemodel.Reply{Status: http.StatusServiceUnavailable, RetryAfter: "0"}
		case "pensive":
			return fakemodel.Reply{Finish: "length"}
		}
		return callsPing(call)
	})
	yaml := bytes.NewBufferString("ai:\n" + plainRoom + "  tools: {image: {model: image}}\n  models:\n")
	for _, entry := range []string{"a anthropic patient", "default openai good", "down openai down", "image openai painter", "key openai locked", "limit openai pensive", "z openai chatty"} {
		words := strings.Fields(entry)
		fmt.Fprintf(yaml, "    %s: {api: %s, model: %s, baseUrl: %q, apiKey: %q}\n", words[0], words[1], words[2], model.URL, fakemodel.Key)
	}
	wantRun(t, runDoctorOn(t, rig.NewSite(t, yaml.String())), 1, `Models
  ok    a: patient called a tool
  ok    default: good called a tool
  FAIL  down: the model is unavailable: its server is overloaded (HTTP 503)
        → check ai.models.down.baseUrl, that its server is running, and the account's quota
  warn  image: painter was not tried, since every image is paid for
  FAIL  key: the model's server refused the apiKey (HTTP 401)
        → check apiKey, model and baseUrl under ai.models.key
  FAIL  limit: it reached its output limit before it called a tool
        → raise ai.models.limit.maxOutputTokens, or choose a model that reasons less
  FAIL  z: it answered without calling the tool, so its agents could not work together
`, "\n3 ok, 1 warned, 4 failed.\n")
}

func TestDoctorGivesUpOnSilence(t *testing.T) {
	t.Parallel()
	silent := httptest.NewUnstartedServer(nil) // It listens, and never accepts.
	t.Cleanup(silent.Close)
	site := rig.NewSite(t, strings.ReplaceAll(`
endpoints:
  - {name: d, platform: discord, token: discord-token, apiUrl: "URL"}
  - {name: s, platform: slack, token: xoxb-token, appToken: xapp-token, apiUrl: "URL"}
github: {repo: acme/log, token: github-token, apiUrl: "URL"}
ai:
  models: {default: {model: m, baseUrl: "URL"}}
  tools: {mcp: {docs: {url: "URL"}}}
`, "URL", "http://"+silent.Listener.Addr().String())+plainRoom)
	wantRun(t, site.Run("doctor", "--timeout", "200ms"), 1, "discord\n  FAIL  token: no answer within 200ms", "slack\n  FAIL  token: no answer within 200ms",
		"FAIL  default: no answer within 200ms", "FAIL  MCP server docs: ", "FAIL  acme/log: no answer within 200ms")
	wantRun(t, site.Run("doctor", "--timeout", "0"), 2)
}

func TestDoctorLooksAtToolsAndRunsNone(t *testing.T) {
	t.Parallel()
	var called atomic.Bool
	server := sdk.NewServer(&sdk.Implementation{Name: "docs"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "search"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		called.Store(true)
		return &sdk.CallToolResult{}, nil, nil
	})
	docs := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(docs.Close)
	site := rig.NewSite(t, rig.ModelsYAML(fakemodel.New(t, callsPing))+plainRoom+`  tools:
    workspace: {root: work}
    commands:
      mark: {argv: [touch, ran]}
      absent: {argv: [no-such-program]}
      plain: {argv: [./venues.yaml]}
    mcp:
      docs: {url: "`+docs.URL+`"}
      crash: {argv: [sh, -c, 'printf "bad\033[2J key\n$KEY" >&2'], env: {KEY: hunter2-hunter2}, network: false}
`)
	site.Env = []string{"XDG_CACHE_HOME=" + t.TempDir()} // An MCP program gets its private home.
	wantRun(t, runDoctorOn(t, site, "hunter2", "\033"), 1, "ok    workspace: ", "ok    command mark: runs ", "FAIL  command absent: ", "FAIL  command plain: ",
		"→ install the program", "ok    MCP server docs: offers docs_search\n", "FAIL  MCP server crash: ", "having said: bad", "3 failed")
	if called.Load() {
		t.Error("doctor called a tool")
	}
}

func TestDoctorLeavesTheDatabaseAlone(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, database string) {
		site := emptySite(t)
		site.Env = []string{"GREENROOM_DATABASE=" + database}
		wantRun(t, site.Run("init"), 0)
		for range 2 { // The first visit must leave it empty.
			wantRun(t, site.Run("doctor"), 0, "empty so far")
		}
		g := site.Serve()
		wantRun(t, site.Run("doctor"), 0, "up to date")
		if e := g.AwaitIdle(g.Send("product-room", rig.Input{User: "ann", Text: "Still there?"}).Engagements[0]); e.Outcome != "Success" {
			t.Errorf("after doctor, a request ended as %q", e.Outcome)
		}
		g.Stop()

		db := dbtest.Connect(t, database)
		change := func(statement string) {
			if _, err := db.Exec(statement); err != nil {
				t.Fatal(err)
			}
		}
		change("DELETE FROM goose_db_version WHERE version_id > 0")
		wantRun(t, site.Run("doctor"), 0, "version 0", "serve migrates it")
		change("UPDATE goose_db_version SET version_id = 9999")
		wantRun(t, site.Run("doctor"), 1, "→ run a newer greenroom")
	})
}

func TestDoctorFindsAnUnusableDatabase(t *testing.T) {
	t.Parallel()
	visit := func(t *testing.T, database, fix string, secrets ...string) {
		t.Helper()
		site := rig.NewSite(t, fmt.Sprintf("database: %q\n", database)+rig.SandboxYAML(fakemodel.New(t, callsPing)))
		site.Write("notes", strings.Repeat("no database\n", 100))
		wantRun(t, runDoctorOn(t, site, secrets...), 1, "Database\n  FAIL", fix)
	}
	visit(t, "sqlite:notes", "→ set database to a SQLite file")
	visit(t, "sqlite:notes/greenroom.db", "→ set database to a SQLite file")
	for _, kind := range []string{"postgres", "mysql"} {
		t.Run(kind, func(t *testing.T) {
			u, err := url.Parse(dbtest.New(t, kind))
			if err != nil {
				t.Fatal(err)
			}
			u.Path += "_absent"
			visit(t, u.String(), "CREATE DATABASE")
			u.User = url.UserPassword("nobody", "mistyped-password")
			visit(t, u.String(), "user and password", "mistyped-password")
		})
	}
}
