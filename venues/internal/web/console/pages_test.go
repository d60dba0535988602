package console

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/connection"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/timeline"
	"github.com/greenroom/greenroom/venues/internal/timeline/timelinetest"
)

func (s site) room(path string) room {
	s.tb.Helper()
	r, err := roomOf(s.Engine.Roster(), httptest.NewRequest(http.MethodGet, path, nil))
	if err != nil {
		s.tb.Fatal(err)
	}
	return r
}

func TestBadAddressesAreExplained(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.fill(2, func(tx *store.Tx, i int) error {
		return tx.AddEngagement(listed(i, exampleRoom, engagement.Closed), nil)
	})
	for path, want := range map[string]int{
		"/?venue=none": 404, "/?thread=none": 404, "/workrooms/": 301, "/?thread=%00": 400, "/?as=%ff": 400, "/console/older?before=x": 400, "/console/live/chat": 400,
		"/workrooms?state=busy": 400, "/workrooms?before=-1": 400, "/console/live/workrooms?state=busy": 400,
		"/workrooms/none": 404, "/workrooms/%00": 404, "/workrooms/e0": 409, "/console/live/workrooms/none": 404,
	} {
		if got := s.request(path); got.Code != want {
			t.Errorf("%s answered %d, want %d", path, got.Code, want)
		}
	}
	s.Engine.Settings().AI.Venues[0].Conversation.Platform = config.Slack
	wantText(t, s.get("/"), "There is no sandbox venue")

	s.Store.Close()
	if got := s.request("/workrooms"); got.Code != http.StatusServiceUnavailable {
		t.Errorf("without its database, the list answered %d", got.Code)
	}
}

func TestThreadsKeepTheirMessages(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.post(said("a", "", "First"), said("a1", "a", "Below"), said("b", "b", "Opens a thread"), said("b1", "b", "Below"), said("c1", "named", "By a script"))
	const ids = `data-id="(.*?)"`
	wantAll(t, s.get("/"), ids, "a")
	wantAll(t, s.get("/?thread=a"), ids, "a", "a1")
	wantAll(t, s.get("/?thread=b"), ids, "b", "b1")
	wantAll(t, s.get("/?thread=named"), ids, "c1")
	wantAll(t, s.get("/"), `</svg><span>(.*?)</span></a>`, "named", "Opens a thread", "First")

	venue := &s.Engine.Settings().AI.Venues[0]
	venue.ReplyIn = config.InThread
	wantAll(t, s.get("/"), ids, "a", "b")
	venue.Conversation.ThreadID = "named"
	wantAll(t, s.get("/?thread=a"), ids, "c1")
	wantAll(t, s.get("/"), `(data-open-thread)`)
}

func TestTypingIndicatorsFollowTheVisibility(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for visibility, want := range map[event.Visibility][]string{
		event.Visible: {"Builder", "Reviewer"}, event.Summary: {"Planner"}, event.Backstage: {"Planner"},
	} {
		p := scenario.New(t)
		p.Setting.Visibility, p.Setting.Origin.Thread = visibility, "t"
		p.Open("Is it ready?")
		if got := s.room("/?thread=t").activity([]*engagement.State{p.State}); got.Typing != nil {
			t.Errorf("%s: %v type before the lead has chosen to act", visibility, got.Typing)
		}
		p.Calls(scenario.Planner, scenario.Ask(scenario.Builder, "Does it build?"), scenario.Ask(scenario.Reviewer, "Do the tests pass?"))
		open := []*engagement.State{p.State, p.State}
		if got := s.room("/?thread=t").activity(open); !slices.Equal(got.Typing, want) {
			t.Errorf("%s: %v type, want %v", visibility, got.Typing, want)
		}
		if top, other := s.room("/").activity(open), s.room("/?thread=u").activity(open); top.Typing != nil || top.BusyThread == "" || other.Typing != nil || other.BusyThread != "" {
			t.Errorf("%s: the room shows %+v, and another thread %+v", visibility, top, other)
		}
	}
}

func TestPagingKeepsTheFilterAndMissesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var want []string
	s.fill(8*rowsPerPage, func(tx *store.Tx, i int) error {
		return tx.AddEngagement(listed(i, []string{"a b", "other"}[i%2], []engagement.Phase{engagement.Frozen, engagement.Closed}[i/2%2]), nil)
	})
	for i := 8*rowsPerPage - 4; i >= 0; i -= 4 {
		want = append(want, fmt.Sprint("Request ", i))
	}
	var pages string
	for next := []string{"/workrooms?venue=a+b&state=frozen"}; len(next) > 0; {
		page := s.get(next[0])
		pages, next = pages+page, all(page, `rel="next" href="(.*?)"`)
	}
	wantAll(t, pages, `dir="auto">(.*?)</a>`, want...)
	wantAll(t, pages, `(No engagement matches)`)
}

func TestTheOverviewShowsTrouble(t *testing.T) {
	t.Parallel()
	s := newSite(t,
		connection.Status{Endpoint: "ops-bot", Platform: config.Slack, Up: true},
		connection.Status{Endpoint: "planner-bot", Platform: config.Discord, Stopped: true, Problem: "the token is wrong"})
	s.write(func(tx *store.Tx) error {
		item := store.OutboxItem{Destination: store.Chat, CreatedAt: time.Now(), Data: []byte("{}")}
		givenUp := item
		givenUp.Seq, givenUp.State, givenUp.Attempts, givenUp.LastError = 1, store.GivenUp, 1, "the channel is gone"
		return errors.Join(tx.Enqueue(item, item, item), tx.UpdateItem(givenUp))
	})
	page := s.get("/workrooms")
	wantAll(t, page, `class="badge \w+">(\w+)`, "Given", "Up", "Stopped")
	wantText(t, page, "the token is wrong", `<h2>Outbox</h2><b class="warning">2</b>`, "the channel is gone", ">Given up<", `id="retry"`)
}

func TestEveryKindOfEngagementIsShown(t *testing.T) {
	t.Parallel()
	says := map[string][]string{
		"scripted":  {">Success<", "A script stood in for the model", "what an issue would say", "<li>A rate limit.</li>"},
		"busy":      {"delegates to", "may not write to designer", "needs approval for write_file", "approves", "exit 1", "cancels its mail to", "login.go", "Five attempts a minute"},
		"running":   {">Running<", "is running run_tests", "writes again to"},
		"frozen":    {">Frozen<", "Builder is waiting for approval to run write_file"},
		"stalled":   {">Stalled<", "guard: ", "is paused by the guard, which asks"},
		"failed":    {"server answered 503"},
		"exhausted": {`<b class="bad">`},
		"stopped":   {"denies it", "is stopped"},
		"silent":    {">No-op<", "stays silent", "No issue:"},
	}
	timelinetest.Each(t, func(t *testing.T, example string, p *scenario.Play) {
		s := newSite(t)
		s.keep(p.State)
		page := s.get("/workrooms/" + p.ID.Short())
		wantText(t, page, says[example]...)
		wantAll(t, page, `<a href="#([\w-]+)" tabindex="-1"`, all(page, `<li id="(.*?)" class="step`)...)

		engagementView := engagementPageOf(s.Engine.Settings(), timeline.Subject{State: p.State})
		var total ledger.Amount
		for _, spender := range engagementView.Spenders() {
			total = total.Plus(spender.Amount)
		}
		if total != p.Spent {
			t.Errorf("the agents spent %+v, and the engagement %+v", total, p.Spent)
		}
		d := engagementView.Diagram()
		for _, activation := range d.Activations {
			if activation.Top < headHeight || activation.Height <= 0 || activation.Top+activation.Height > d.Height {
				t.Errorf("%+v lies outside a diagram of height %d", activation, d.Height)
			}
		}
	})
}

func TestTheTimelineShowsTrimsAndInterruptedCalls(t *testing.T) {
	t.Parallel()
	for example, want := range map[string]string{
		"failed": `Builder</bdi> <span class="verb">overflows its model&#39;s context, and has its transcript trimmed`,
		"busy":   `Reviewer</bdi> <span class="verb">loses a model call to a restart`,
	} {
		s, p := newSite(t), timelinetest.Play(t, example)
		s.keep(p.State)
		wantText(t, s.get("/workrooms/"+p.ID.Short()), want)
	}
}

func TestTheTimelineShowsTheVerdictOnAnIssue(t *testing.T) {
	t.Parallel()
	s, p := newSite(t), scenario.New(t)
	p.Setting.Assignment = &event.Assignment{Repo: "acme/shop", Number: 7}
	p.Open("Fix the login page")
	p.Calls(scenario.Planner, scenario.Call(engagement.ToolResolveIssue, scenario.Args{"status": "accepted", "issue": "ready", "nextStep": "Run the tests."}))
	s.keep(p.State)
	wantText(t, s.get("/workrooms/"+p.ID.Short()), `<span class="verb">marks the issue ready for someone else, with status accepted`, "Run the tests.")
}

func TestAJournalThatCannotBeReadHasAPage(t *testing.T) {
	t.Parallel()
	s, line := newSite(t), listed(1, exampleRoom, engagement.Running)
	s.write(func(tx *store.Tx) error {
		return errors.Join(tx.AddEngagement(line, nil), tx.Append(line.ID, []event.Record{{Seq: 1, Event: event.Settled{Mail: 9}}}))
	})
	wantText(t, s.get("/workrooms/"+string(line.ID)), ">Parked<", "has parked this engagement")
}
