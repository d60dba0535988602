package turn

import (
	"testing"
	"time"

	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

func TestEachTurnKnowsItsTimeChatAndBudget(t *testing.T) {
	s := newScene(t)
	s.Setting.TimeZone, s.Setting.VenueLabel = "Pacific/Honolulu", `Product "room"/>`
	s.Open("Plan it")
	const first = `<turn time="Sunday 2026-03-01 23:00 Pacific/Honolulu (UTC-10:00)" platform="sandbox" channel="Product \"room\"/&gt;" ` +
		`budget="model calls: 32, tokens: 200000, side effects: 16, seconds: 600"/>`
	wantIn(t, flatten(s.prompt(scenario.Planner)), first)

	s.Calls(scenario.Planner, scenario.Escalate("When?"))
	s.Wait(2 * time.Hour)
	s.Answer("Now")
	s.Calls(scenario.Planner, scenario.Ask(scenario.Builder, "Build"))
	wantIn(t, flatten(s.prompt(scenario.Builder)), `time="Monday 2026-03-02 01:00 `, "model calls: 23, tokens: 149812, side effects: 12, seconds: 480")
	s.Replies(scenario.Builder, "Built.")
	s.Crash(time.Hour)
	wantIn(t, flatten(s.prompt(scenario.Planner)), first)
}

func TestATurnKnowsWhenItIsInNoChannel(t *testing.T) {
	for want, set := range map[string]func(*event.Opened){
		`09:00 UTC" platform="sandbox" chat="direct" budget`: func(o *event.Opened) { o.Private = true },
		`platform="a2a" budget`:                              func(o *event.Opened) { o.External = true },
		`platform="github" budget`:                           func(o *event.Opened) { o.External, o.Assignment = true, &event.Assignment{} },
	} {
		s := newScene(t)
		set(&s.Setting)
		s.Open("Plan it")
		wantIn(t, flatten(s.prompt(scenario.Planner)), want)
	}
}
