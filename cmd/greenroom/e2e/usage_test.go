package e2e

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
	"github.com/greenroom/greenroom/migrations/testdata/dbtest"
)

type usageRow struct {
	Key, Name                                     string
	Calls, Tokens, CacheReadTokens, UnpricedCalls int64
	AssumedCalls, AssumedTokens                   int64
	CacheShare                                    float64
	USD                                           *float64
}

type usageReport struct {
	Rows  []usageRow
	Total usageRow
}

func runJSON[T any](t *testing.T, site *rig.Site, args ...string) (value T) {
	t.Helper()
	result := site.Run(append(args, "--json")...)
	if err := json.Unmarshal([]byte(result.Stdout), &value); err != nil {
		t.Fatalf("%s: %v\n%+v", args, err, result)
	}
	return value
}

func wantEach(t *testing.T, text string, want ...string) {
	t.Helper()
	for _, part := range want {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// pricedTeam plays the standard engagement, at $0.0019 a call.
func pricedTeam(call fakemodel.Call) fakemodel.Reply {
	reply := rig.Standard(call)
	reply.Usage = agents.Usage{InputTokens: 1000, CacheReadTokens: 500, OutputTokens: 100}
	return reply
}

func withPrice(yaml string) string {
	return strings.Replace(yaml, "model: fake", "model: fake, price: {input: 2, output: 8, cacheRead: 0.2}", 1)
}

func TestUsage(t *testing.T) {
	t.Parallel()
	var failed atomic.Bool
	model := fakemodel.New(t, func(call fakemodel.Call) fakemodel.Reply {
		if !failed.Swap(true) {
			return fakemodel.Reply{Status: http.StatusServiceUnavailable, RetryAfter: "0"}
		}
		return pricedTeam(call)
	})
	site := rig.NewSite(t, withPrice(rig.SandboxYAML(model, "limits: {usdPerDay: 5}")))
	wantEach(t, site.Run("usage").Stdout, "Nothing was used")
	g := site.Serve()
	const formula = "=1+1"
	first := g.AwaitIdle(g.Say("ann", "Plan a login page")).ID
	g.AwaitIdle(g.Say(formula, "@builder Draft it"))

	report := runJSON[usageReport](t, site, "usage")
	if ann := report.Rows[0]; len(report.Rows) != 2 || ann.Key != "ann" || ann.Calls != 5 || ann.Tokens != 5500 || ann.CacheShare != 0.5 || *ann.USD != 0.0095 || ann.AssumedCalls != 1 {
		t.Errorf("by person: %+v", report)
	}
	for by, want := range map[string]int{"venue": 1, "agent": 3, "model": 1} {
		var routed usageReport
		if g.Get("/api/usage?since=2d&by="+by, &routed); len(routed.Rows) != want || routed.Total.Tokens != 6600 || *routed.Total.USD != 0.0114 {
			t.Errorf("by %s: %+v", by, routed)
		}
	}
	wantEach(t, site.Run("usage").Stdout, "50%", "$0.0114", "1 attempt")
	wantEach(t, site.Run("usage", "--venue", "rom").Stdout, `No venue "rom" has usage`, "These have: room.")
	wantEach(t, site.Run("usage", "--csv").Stdout, "key,name,calls,tokens,", "\n'=1+1,'=1+1,1,1100,")
	wantEach(t, site.Run("trace", first).Stdout, "$0.0095", "$0.0057", "may have cost up to")
	_, metrics := g.Request(http.MethodGet, "/metrics", "")
	wantEach(t, metrics, `greenroom_usd_total{agent="reviewer",basis="reported",venue="room"} 0.0019`, `basis="assumed"`)
	for _, args := range [][]string{{"usage", "--by", "colour"}, {"usage", "--since", "soon"}, {"trace", "--list", "--since", "soon"}} {
		if result := site.Run(args...); result.Exit != 2 {
			t.Errorf("%s: %+v", args, result)
		}
	}
	type list struct{ Engagements []struct{ USD float64 } }
	if got := runJSON[list](t, site, "trace", "--engagements", "--list", "--venue", "room", "--since", "1h").Engagements; len(got) != 2 || got[1].USD != 0.0095 {
		t.Errorf("the list is %+v", got)
	}
	wantEach(t, site.Run("trace", "--list").Stdout, "COST", "$0.0095")
	wantEach(t, site.Run("trace", "--list", "--venue", "other").Stdout, "No engagement matches")

	if status, body := g.Request(http.MethodPost, "/api/engagements/"+first+"/feedback", `{"user": "ann", "rating": "down"}`); status != http.StatusOK {
		t.Errorf("feedback: %d %s", status, body)
	}
	_, page := g.Request(http.MethodGet, "/workrooms?feedback=down", "")
	if wantEach(t, page, "Plan a login page", "Thumbs down"); strings.Contains(page, "Draft it") {
		t.Error("the filter keeps an engagement with no feedback")
	}
	_, page = g.Request(http.MethodGet, "/usage", "")
	wantEach(t, page, `id="cost">$0.0114<`, "Cost by day", "limit $5.00 a day", "/workrooms?feedback=down&amp;prompt=")
	g.Stop()

	// The totals are made again from the journals, as after an upgrade, and then outlast them.
	db := dbtest.Connect(t, site.Database())
	for _, statement := range []string{
		"DELETE FROM usage_totals", "DELETE FROM engagement_prompts",
		"INSERT INTO uncounted_journals SELECT engagement_id, MAX(seq) FROM engagement_events GROUP BY engagement_id",
	} {
		if _, err := db.Exec(statement); err != nil {
			t.Fatal(err)
		}
	}
	site.Configure(rig.SandboxYAML(model) + "retention: 1ms\n")
	g = site.Serve()
	g.AwaitLog("retention removed", 1)
	same := func(a, b usageRow) bool {
		return a.Key == b.Key && a.Tokens == b.Tokens && *a.USD == *b.USD && a.AssumedTokens == b.AssumedTokens
	}
	if after := runJSON[usageReport](t, site, "usage", "--since", "2d"); !slices.EqualFunc(after.Rows, report.Rows, same) {
		t.Errorf("after retention: %+v, want %+v", after, report)
	}

	g.Say("cat", "@builder Draft it") // Its model now has no price.
	g.AwaitLog("engagement closed", 1)
	if total := runJSON[usageReport](t, site, "usage", "--since", "2d").Total; total.USD != nil || total.UnpricedCalls != 1 {
		t.Errorf("with an unknown price: %+v", total)
	}
	wantEach(t, site.Run("usage", "--since", "2d").Stdout, "$0.0114 + unknown")
}

func TestStatusSaysTheCostSoFar(t *testing.T) {
	t.Parallel()
	question := fakemodel.Use(fakemodel.Tool("escalate", map[string]string{"reason": "Which colour?"}))
	question.Usage = agents.Usage{InputTokens: 10_000, OutputTokens: 1000}
	g := rig.NewSite(t, withPrice(rig.SandboxYAML(fakemodel.New(t, fakemodel.InOrder(question))))).Serve()
	g.AwaitIdle(g.Say("ann", "Paint it"))
	g.Send(rig.Room, rig.Input{User: "ann", Text: "!status"})
	wantEach(t, g.Posts(rig.Room, 2)[1].Text, "Cost so far: 1 model call, 11,000 tokens, about $0.03.")
}
