package guard_test

import (
	"testing"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/guard"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

// The action breaks every rule, and is fixed one rule at a time.
func TestTheFirstFailingRuleWins(t *testing.T) {
	hop := guard.Hop{From: "planner", To: "builder", Text: "Again"}
	mail := &guard.Mail{Hop: hop, Deadlocks: true, Depth: 1, Recent: []guard.Hop{hop}}
	action := guard.Action{
		By: "planner", Mail: mail, Earlier: &guard.Earlier{ID: "m2", Owner: "reviewer"},
		Use: &guard.Use{Tool: "read_file", Path: "a"}, Cost: ledger.Amount{ModelCalls: 1},
	}
	var limits guard.Limits
	for _, tt := range []struct {
		rule   guard.Rule
		isLoop bool
		fix    func()
	}{
		{"unknown_agent", false, func() {
			mail.Receiver = &agents.Agent{Collaboration: agents.Collaboration{AcceptsFrom: []agents.Name{}}}
		}},
		{"contact_not_allowed", false, func() { mail.Contacts = []agents.Name{"builder"} }},
		{"not_accepted", false, func() { mail.Receiver.Collaboration.AcceptsFrom = nil }},
		{"not_owner", false, func() { action.Earlier.Owner = "planner" }},
		{"authority", false, func() { action.Use.Authority.Tools = []string{"read_file"} }},
		{"authority", false, func() { action.Use.Authority.Files = []string{"."} }},
		{"wait_cycle", false, func() { mail.Deadlocks = false }},
		{"budget", false, func() { action.Funds = action.Cost }},
		{"depth", true, func() { limits.MaxDepth = 1 }},
		{"fanout", true, func() { limits.MaxFanout = 2 }},
		{"pair_round_trips", true, func() { limits.MaxPairRoundTrips = 2 }},
		{"duplicate", true, func() { mail.Text = "Something new"; limits.MaxDuplicates = 1 }},
	} {
		if got := guard.Check(action, limits); got == nil || got.Rule != tt.rule || got.Rule.IsLoop() != tt.isLoop {
			t.Fatalf("got %+v, want %s (a loop rule: %t)", got, tt.rule, tt.isLoop)
		}
		tt.fix()
	}
	if got := guard.Check(action, limits); got != nil {
		t.Fatalf("got %+v, want no refusal", got)
	}
}
