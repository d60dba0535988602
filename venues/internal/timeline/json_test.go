package timeline

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/timeline/timelinetest"
)

func TestJSONKeys(t *testing.T) {
	e := JSON(Subject{State: timelinetest.Play(t, "busy").State, IssueURL: "https://github.com/acme/shop/issues/12"})
	e.Questions = JSON(Subject{State: timelinetest.Play(t, "frozen").State}).Questions
	e.Mail, e.Events = slices.Delete(e.Mail[:4], 2, 3), e.Events[len(e.Events)-1:]
	data, err := json.MarshalIndent(e, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	timelinetest.Golden(t, "keys.json", string(data)+"\n")
}

func TestJSONHasOnlyTheResultsThatReturned(t *testing.T) {
	for example, want := range map[string][]string{
		"busy": {
			"m1 human human>planner ", "m2 delegate planner>builder m1", "m3 delegate planner>reviewer m1", "m2.result result builder>planner m2",
			"m4 follow_up planner>builder m1", "m4.result result builder>planner m4", "m5 tell planner>reviewer m1", "m1.result result planner>human m1",
		},
		"failed":  {"m1 human human>planner ", "m2 ask planner>builder m1", "m2.result result builder>planner m2", "m1.result result planner>human m1"},
		"stopped": {"m1 human human>planner ", "m2 ask planner>builder m1"},
		"silent":  {"m1 human human>planner "},
	} {
		var got []string
		for _, m := range JSON(Subject{State: timelinetest.Play(t, example).State}).Mail {
			got = append(got, fmt.Sprintf("%s %s %s>%s %s", m.ID, m.Kind, m.From, m.To, m.CausedBy))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q", example, got)
		}
	}
}

func TestWrittenJSONLosesNothing(t *testing.T) {
	p := timelinetest.Play(t, "busy")
	reason := strings.ToValidUTF8(timelinetest.Hostile, "")
	var got Engagement
	if err := json.Unmarshal([]byte(show(t, unstyled(WriteJSON), Subject{State: p.State, Parked: reason}, Style{})), &got); err != nil {
		t.Fatal(err)
	}
	if got.Parked != reason || len(got.Events) != len(p.Journal) {
		t.Fatalf("got %q and %d events", got.Parked, len(got.Events))
	}
	for i, stored := range got.Events {
		e, err := event.Decode(stored.Type, event.Version, stored.Data)
		if r := (event.Record{Seq: stored.Seq, At: stored.At, Event: e}); err != nil || !reflect.DeepEqual(r, p.Journal[i]) {
			t.Errorf("got %+v (%v), want %+v", r, err, p.Journal[i])
		}
	}
}
