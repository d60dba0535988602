package engagement

import (
	"reflect"
	"testing"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Equal compares all of two states but whether they have been cloned.
func Equal(a, b *State) bool {
	x, y := *a, *b
	x.cloned, y.cloned = nil, nil
	return reflect.DeepEqual(x, y)
}

// The engine decides again from the same state after a failed commit.
func TestDecisionsFromOneStateLeaveEachOtherAlone(t *testing.T) {
	lead := &agents.Agent{ID: "lead", Collaboration: agents.Collaboration{Budget: agents.Budget{ModelCalls: 100, Tokens: 1 << 30, WallMs: 1000}}}
	p, now := Policy{Agents: map[agents.Name]*agents.Agent{"lead": lead}}, time.Now()
	s := Decide(New("e"), p, now, Open{Opened: event.Opened{Lead: "lead"}, Request: Say{Text: "Go"}})
	for attempt := range event.AttemptID(20) {
		s = Decide(s, p, now, Start{Agent: "lead"})
		respond := func(tool string, tokens int64) *State {
			return Decide(s, p, now, Respond{Attempt: attempt + 1, Calls: []event.ToolCall{{Name: tool}}, Usage: event.Usage{Output: tokens}})
		}
		first := respond("one", 1)
		want, err := Replay("e", first.Journal)
		second := respond("other", 2)
		if err != nil || !Equal(first, want) || Equal(first, second) {
			t.Fatalf("at call %d, a second decision changed the first, or did not differ: %v", attempt+1, err)
		}
		s = first
	}
}
