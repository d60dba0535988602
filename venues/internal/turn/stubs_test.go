package turn

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

func TestOldResultsShrinkInStepsBeforeAnythingIsCut(t *testing.T) {
	for _, tc := range []struct{ context, most int64 }{{0, 102_000}, {80_000, 55_000}} {
		s := newLongScene(t)
		s.Models = map[string]Model{"default": {ContextTokens: tc.context, MaxOutputTokens: 8192}}
		s.Policy.PromptTokens[scenario.Builder] = PromptTokens(s.Policy.Agents[scenario.Builder], s.Policy.Agents)
		s.Setting.History = event.HistoryOf(event.HistoryLine{Person: "Ada", Text: "chatter"})
		s.Open("Build it")
		review := strings.Repeat("finding ", 500)
		s.Calls(scenario.Builder, scenario.Ask(scenario.Reviewer, "Review"))
		s.Replies(scenario.Reviewer, review)

		const reads = 40
		last, changes := s.prompt(scenario.Builder), 0
		for i := range reads {
			s.Usage.Input = requestTokens(last) // As a provider would count.
			s.read(scenario.Builder, fmt.Sprintf("start %d. %s end %[1]d.", i, strings.Repeat("word ", 4000)))
			next := s.prompt(scenario.Builder)
			if !reflect.DeepEqual(next.Messages[:len(last.Messages)], last.Messages) {
				changes++
			}
			wantIn(t, flatten(next), "chatter", review, "start 0.", fmt.Sprintf("end %d.", max(i-2, 0)), fmt.Sprintf("end %d.", i))
			wantOut(t, flatten(next), trimNotice)
			checkWhole(t, next.Messages)
			// The core does not know which model will answer, so for a small context it has an upper bound.
			sent, reserved := requestTokens(next), s.Member(scenario.Builder).Turn.ModelCall.InputTokens
			if sent > tc.most || reserved < sent*98/100 || tc.context == 0 && reserved > sent*102/100 {
				t.Fatalf("context %d, call %d: %d tokens were sent, and %d reserved", tc.context, i, sent, reserved)
			}
			last = next
		}
		wantIn(t, flatten(last), "This old result had 20016 bytes")
		wantOut(t, flatten(last), "end 0.")
		if t.Logf("context %d: %d changes", tc.context, changes); changes > reads/5 {
			t.Errorf("context %d: earlier messages changed in %d of %d calls", tc.context, changes, reads)
		}
	}
}
