package schedule_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/enginetest"
	"github.com/greenroom/greenroom/venues/internal/intake"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// The fake clock starts at 2000-01-01 00:00 UTC, a Saturday.
const day = 24 * time.Hour

type gateway struct{ *enginetest.Gateway }

// play does what its mail says: JSON is a call of schedule.
func play(ctx context.Context, req agents.Request) (agents.Response, error) {
	last := req.Messages[len(req.Messages)-1]
	if last.Mail == nil {
		return agents.Response{Text: last.Text}, nil
	}
	switch text := last.Mail.Text; {
	case strings.HasPrefix(text, "{"):
		return enginetest.Call("schedule", text), nil
	case text == "fail":
		return agents.Response{}, errors.New("the model is down")
	case text == "quiet":
		return agents.Response{Text: engagement.Silence}, nil
	case text == "tools":
		offered := func(name string) bool {
			return slices.ContainsFunc(req.Tools, func(t agents.ToolSpec) bool { return t.Name == name })
		}
		return agents.Response{Text: fmt.Sprint("deploy ", offered("deploy"), ", schedule ", offered("schedule"))}, nil
	case text == "slow":
		select {
		case <-time.After(150 * time.Second):
		case <-ctx.Done():
			return agents.Response{}, ctx.Err()
		}
	}
	return agents.Response{Text: "Done: " + last.Text}, nil
}

type deploy struct{}

func (deploy) Spec() agents.ToolSpec { return agents.ToolSpec{Name: "deploy"} }

func (deploy) Run(context.Context, agents.Invocation) (agents.Result, error) {
	return agents.Result{}, nil
}

func yaml(settings string) string {
	return "ai: {venues: [{id: room, conversation: {platform: sandbox, sceneId: room}, members: [{agent: builder}], " + settings + "}]}"
}

func run(t *testing.T, settings string, test func(gateway)) {
	t.Helper()
	options := enginetest.Options{YAML: yaml(settings), Model: play, Tools: agents.Tools{deploy{}}, Schedules: true}
	enginetest.Run(t, options, func(g *enginetest.Gateway) { test(gateway{g}) })
}

func (g gateway) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// runs returns the scheduled runs, oldest first.
func (g gateway) runs() (runs []*engagement.State) {
	synctest.Wait()
	all, err := g.Store.Engagements(g.Context(), store.Filter{Limit: 1000})
	g.Must(err)
	for _, e := range all {
		if s := g.State(e.ID); s.Schedule != nil {
			runs = append(runs, s)
		}
	}
	slices.SortFunc(runs, func(a, b *engagement.State) int { return a.Schedule.Due.Compare(b.Schedule.Due) })
	return runs
}

// wantRuns checks the time, in UTC, that each run was for.
func (g gateway) wantRuns(want ...string) {
	g.Helper()
	var got []string
	for _, s := range g.runs() {
		got = append(got, s.Schedule.Due.Format("01-02 15:04")+map[bool]string{true: " late"}[s.Schedule.Late])
	}
	if !slices.Equal(got, want) {
		g.Fatalf("the runs are %q, want %q", got, want)
	}
}

func (g gateway) postsWith(text string) []store.Message {
	return slices.DeleteFunc(g.Posts("room"), func(m store.Message) bool { return !strings.Contains(m.Text, text) })
}

func (g gateway) wantPosts(n int, text string) {
	g.Helper()
	if got := len(g.postsWith(text)); got != n {
		g.Fatalf("%d posts have %q, want %d: %+v", got, text, n, g.Posts("room"))
	}
}

// newest returns the id in the last confirmation.
func (g gateway) newest() string {
	posts := g.postsWith("**Scheduled**")
	return regexp.MustCompile(`!unschedule (\w+)`).FindStringSubmatch(posts[len(posts)-1].Text)[1]
}

func (g gateway) approve(by string, request agents.EngagementID) {
	g.Say(by, "!approve "+string(g.State(request).Asking().ID))
}

func TestAScheduleOfTheFileRunsInTheVenuesZoneAndMayStaySilent(t *testing.T) {
	run(t, `timeZone: Asia/Tokyo, schedules: [{id: standup, cron: "0 9 * * 1-5", prompt: quiet}]`, func(g gateway) {
		g.wait(4*day - time.Hour)
		g.wantRuns("01-03 00:00", "01-04 00:00")
		if stored, err := g.Store.Transcript(g.Context(), "room", 0, 10); err != nil || len(stored) > 0 {
			g.Errorf("the chat has %+v, %v", stored, err)
		}
		g.Say("ann", "!schedules")
		g.WantLastPost("next on Wednesday 2000-01-05 09:00 (Asia/Tokyo)")
		g.Say("ann", "!unschedule standup")
		g.WantLastPost("Only whoever runs me")

		g.Restart(0, strings.NewReplacer("0 9", "0 10"))
		g.wait(3 * time.Hour)
		g.Restart(0, strings.NewReplacer(`{id: standup, cron: "0 10 * * 1-5", prompt: quiet}`, ""))
		g.wait(7 * day)
		g.wantRuns("01-03 00:00", "01-04 00:00", "01-05 01:00")
	})
}

func TestEachTimeRunsOnceThroughCrashes(t *testing.T) {
	run(t, `schedules: [{id: s, cron: "*/10 * * * *", prompt: slow}]`, func(g gateway) {
		for range 35 { // Crashes fall before each time, on it, and during its run.
			time.Sleep(time.Minute)
			if time.Now().Minute()%10 < 2 || time.Now().Minute()%10 == 9 {
				g.Crash()
			}
		}
		g.wantRuns("01-01 00:10", "01-01 00:20", "01-01 00:30")
		g.wantPosts(3, "Done")
	})
}

func TestEachTimeRunsOnceThroughBothClockChanges(t *testing.T) {
	for _, c := range []struct {
		from time.Time
		want []string
	}{
		{time.Date(2000, 3, 25, 0, 0, 0, 0, time.UTC), []string{"03-25 01:30", "03-26 01:30", "03-27 00:30"}},
		{time.Date(2000, 10, 28, 0, 0, 0, 0, time.UTC), []string{"10-28 00:30", "10-29 00:30", "10-30 01:30"}},
	} {
		run(t, "timeZone: Europe/Berlin", func(g gateway) {
			g.Restart(time.Until(c.from), strings.NewReplacer("timeZone", `schedules: [{id: s, cron: "30 2 * * *", prompt: go}], timeZone`))
			g.wait(day + 70*time.Minute)
			g.Crash() // In the hour that the change made.
			g.wait(day + time.Hour)
			g.wantRuns(c.want...)
		})
	}
}

func TestOfTwoWhoReadOneTimeOnlyOneRunsIt(t *testing.T) {
	run(t, `schedules: [{id: s, cron: "0 9 * * *", prompt: go}]`, func(g gateway) {
		stale, err := g.Store.Schedule(g.Context(), "room", "s")
		g.Must(err)
		g.wait(10 * time.Hour)
		err = g.Intake.RunScheduled(g.Context(), intake.ScheduledRun{Schedule: stale, Due: stale.Next, Save: func(tx *store.Tx, _ agents.EngagementID) error {
			return tx.UpdateSchedule(stale)
		}})
		if !errors.Is(err, store.ErrScheduleChanged) {
			g.Errorf("the second got %v", err)
		}
		g.wantRuns("01-01 09:00")
		g.wantPosts(0, "is late")
	})
}

func TestAfterDowntimeOnlyTheLatestRunIsMadeAndSaysThatItIsLate(t *testing.T) {
	run(t, `schedules: [{id: s, cron: "0 9 * * *", prompt: go}]`, func(g gateway) {
		g.Restart(3*day, nil)
		g.wantPosts(1, "is late: it was due on Monday 2000-01-03 09:00 (UTC)")
		g.WantLastPost(`late="true"`)
		g.wait(day)
		g.wantRuns("01-03 09:00 late", "01-04 09:00")
	})
}

func TestRunsDoNotOverlap(t *testing.T) {
	run(t, `schedules: [{id: s, cron: "* * * * *", prompt: slow}]`, func(g gateway) {
		g.wait(7 * time.Minute)
		g.wantRuns("01-01 00:01", "01-01 00:03", "01-01 00:06")
		runs := g.runs()
		for i, s := range runs[1:] {
			if before := runs[i].Journal; s.Journal[0].At.Before(before[len(before)-1].At) {
				g.Errorf("run %d began before the last one ended", i+1)
			}
		}
	})
}

func TestOneThatKeepsFailingPausesAndTellsTheAdmins(t *testing.T) {
	run(t, `access: {admins: [ann]}, schedules: [{id: s, cron: "0 9 * * *", prompt: fail}]`, func(g gateway) {
		for range 5 {
			g.wait(day)
			g.Crash()
		}
		g.wantRuns("01-01 09:00", "01-02 09:00", "01-03 09:00")
		g.wantPosts(1, "I paused the schedule `s`")
		g.Say("bob", "!schedules resume s")
		g.WantLastPost("Only an admin")
		g.Say("ann", "!schedules resume s")
		g.WantLastPost("runs next on Thursday 2000-01-06 09:00")
		g.wait(5 * day)
		g.wantPosts(2, "I paused")
		g.Restart(0, strings.NewReplacer("fail", "go"))
		g.wait(day)
		g.wantPosts(1, "Done")
	})
}

func TestAReminderNeedsNoApprovalAndRunsOnce(t *testing.T) {
	run(t, "timeZone: America/New_York", func(g gateway) {
		g.Say("bob", `{"prompt": "Call *Bea*", "at": "2000-01-07 15:00", "cron": ""}`)
		g.wantPosts(1, `**Scheduled** once, on Friday 2000-01-07 15:00 (America/New_York): Call \*Bea\*`)
		g.Say("bob", `{"prompt": "fail", "at": "90m"}`)
		g.wait(2 * time.Hour)
		g.WantLastPost("This was the schedule `" + g.newest() + "`: fail")
		g.Crash()
		g.wait(30 * day)
		g.wantRuns("01-01 01:30", "01-07 20:00")
		usage, err := g.Store.MonthUsage(g.Context(), g.runs()[1].Schedule.Due)
		if g.Must(err); len(usage) == 0 || slices.ContainsFunc(usage, func(u store.Usage) bool { return u.UserID != "bob" }) {
			g.Errorf("the usage is %+v, want all of it bob's", usage)
		}
		g.Say("bob", "!schedules")
		g.WantLastPost("Nothing is scheduled")
	})
}

func TestARecurringOneNeedsAnApproval(t *testing.T) {
	const weekly = `{"prompt": "go", "CRON": "0 9 * * mon"}`
	run(t, "access: {admins: [ann]}", func(g gateway) {
		request := g.Say("bob", weekly)
		if q := g.State(request).Asking(); !strings.Contains(q.Preview.Summary, "Monday 2000-01-17 09:00") {
			g.Errorf("the approval shows %q", q.Preview.Summary)
		}
		g.approve("bob", request)
		g.wantPosts(0, "**Scheduled**")
		g.approve("ann", request)
		g.wait(14 * day)
		g.Say("eve", "!unschedule "+g.newest())
		g.WantLastPost("Only the person who made")
		g.Say("bob", "!unschedule `"+strings.ToUpper(g.newest())+"`")
		g.wait(14 * day)
		g.wantRuns("01-03 09:00", "01-10 09:00")
	})
	run(t, "", func(g gateway) {
		g.Say("bob", weekly)
		g.wantPosts(1, "names admins for this room")
		g.wait(14 * day)
		g.wantRuns()
	})
}

func TestARunHasTheAuthorityOfThatTimeAndCannotSchedule(t *testing.T) {
	const access = `access: {admins: [ann], deny: [eve], tools: {everyone: [schedule]}}`
	run(t, access+`, schedules: [{id: s, cron: "0 1 1 1 *", prompt: tools}]`, func(g gateway) {
		g.approve("ann", g.Say("ann", `{"prompt": "tools", "cron": "0 9 * * *"}`))
		g.wait(2 * time.Hour)
		g.WantLastPost("deploy false, schedule false")
		g.wait(day)
		g.WantLastPost("deploy true, schedule false")
		g.Restart(0, strings.NewReplacer("[ann]", "[bob]"))
		g.wait(day)
		g.WantLastPost("deploy false, schedule false")
		g.Restart(0, strings.NewReplacer("eve]", "ann]"))
		g.wait(5 * day)
		g.WantLastPost("its creator can no longer make requests")
		g.wantRuns("01-01 01:00", "01-01 09:00", "01-02 09:00")

		g.Say("bob", `{"prompt": "{\"prompt\": \"go\", \"at\": \"1h\"}", "at": "1h"}`)
		g.wait(day)
		g.WantLastPost(`no tool called "schedule"`)
	})
}

func TestARunStopsAtItsCreatorsLimit(t *testing.T) {
	run(t, "limits: {tokensPerPersonPerDay: 1000000}", func(g gateway) {
		g.Say("bob", `{"prompt": "go", "at": "1h"}`)
		g.Restart(0, strings.NewReplacer("1000000", "10"))
		g.wait(2 * time.Hour)
		if s := g.runs()[0]; s.Ending.Outcome != "Exhausted" || s.Spent.ModelCalls != 0 {
			g.Errorf("it ended as %+v, and spent %+v", s.Ending, s.Spent)
		}
	})
}

type roleChat struct {
	adapters.Chat
	roles *atomic.Pointer[[]string]
}

func (c roleChat) Roles(context.Context, adapters.SceneID, adapters.UserID) ([]string, error) {
	return *c.roles.Load(), nil
}

func TestARoleCountsOnlyWhileItsHolderHasIt(t *testing.T) {
	var roles atomic.Pointer[[]string]
	roles.Store(&[]string{"staff"})
	chats := map[config.EndpointName]adapters.Chat{"builder-bot": roleChat{roles: &roles}}
	options := enginetest.Options{
		YAML: yaml("access: {admins: [staff], tools: {everyone: [schedule]}}"), Model: play, Tools: agents.Tools{deploy{}}, Chats: chats, Schedules: true,
	}
	enginetest.Run(t, options, func(g *enginetest.Gateway) {
		for _, at := range []string{"1h", "3h"} {
			m := g.Message("ann", `{"prompt": "tools", "at": "`+at+`"}`)
			m.Author.Roles = *roles.Load()
			g.Receive(m)
		}
		gateway{g}.wait(2 * time.Hour)
		g.WantLastPost("deploy true")
		roles.Store(new([]string))
		gateway{g}.wait(2 * time.Hour)
		g.WantLastPost("deploy false")
	})
}

func TestBadCallsAreExplainedAndAPersonHasTen(t *testing.T) {
	run(t, "access: {admins: [bob]}, limits: {messagesPerMinute: 0}", func(g gateway) {
		for _, c := range [][2]string{
			{`{"prompt": "go"}`, "either at or cron"},
			{`{"at": "1h"}`, "prompt is required"},
			{`{"prompt": "go", "at": "Friday"}`, "YYYY-MM-DD"},
			{`{"prompt": "go", "at": "1999-12-31 09:00"}`, "has passed"},
			{`{"prompt": "go", "at": 5}`, "are strings"},
			{`{"prompt": "go", "cron": "0 0 30 2 *"}`, "never comes"},
		} {
			g.Say("bob", c[0])
			g.wantPosts(1, c[1])
		}
		for _, person := range append(slices.Repeat([]string{"bob"}, 11), "eve") {
			g.Say(person, `{"prompt": "go", "at": "1h"}`)
		}
		g.wantPosts(1, "which is the most")
		g.wantPosts(11, "**Scheduled**")
	})
}

func TestAPromptIsListedOnlyWhereItCouldBeRead(t *testing.T) {
	const direct = `ai: {venues: [{id: room, conversation: {platform: sandbox, sceneType: private, sceneId: "*"}, members: [{agent: builder}]}]}`
	for file, locate := range map[string]func(string) adapters.Location{
		direct: func(user string) adapters.Location { return enginetest.Location(adapters.SceneID("@room/" + user)) },
		yaml(""): func(user string) adapters.Location {
			return adapters.Location{Platform: "sandbox", Scene: "room", Thread: adapters.ThreadID(user)}
		},
	} {
		enginetest.Run(t, enginetest.Options{YAML: file, Model: play, Schedules: true}, func(g *enginetest.Gateway) {
			say := func(user, text string) {
				m := g.Message(user, text)
				if m.Location, m.Private = locate(user), file == direct; m.Private {
					m.Bot = g.Engine.Roster().ByID["room"].Bots[0]
				}
				g.Receive(m)
			}
			say("ann", `{"prompt": "marked", "at": "1h"}`)
			say("bob", "!schedules")
			g.WantLastPost("Nothing is scheduled")
			say("ann", "!schedules")
			g.WantLastPost("marked")
			gateway{g}.wait(day)
			g.WantLastPost("Done")
			for _, post := range (gateway{g}).postsWith("marked") {
				if post.Location != locate("ann") {
					g.Errorf("%v got %q", post.Location, post.Text)
				}
			}
			if private := (gateway{g}).runs()[0].Private; private != (file == direct) {
				g.Errorf("the run's Private is %v", private)
			}
		})
	}
}

func TestAMessageDoesNotJoinItsAuthorsRun(t *testing.T) {
	run(t, "", func(g gateway) {
		g.Say("bob", `{"prompt": "slow", "at": "1h"}`)
		g.wait(time.Hour + time.Second)
		if id := g.Say("bob", "tools"); g.State(id).Schedule != nil {
			g.Error("it joined the run")
		}
		g.WantLastPost("schedule true")
	})
}

// A row that is added behind the scheduler's back would be found by any poll.
func TestNothingPollsWhileIdle(t *testing.T) {
	for _, settings := range []string{"", `schedules: [{id: yearly, cron: "0 0 31 12 *", prompt: go}]`} {
		run(t, settings, func(g gateway) {
			unseen := store.Schedule{Venue: "room", ID: "unseen", Prompt: "go", Next: time.Now()}
			g.Must(g.Store.Write(g.Context(), func(tx *store.Tx) error { return tx.AddSchedule(unseen) }))
			g.wait(300 * day)
			g.wantRuns()
			g.Engine.Scheduled.Notify(struct{}{})
			g.wantRuns("01-01 00:00 late")
		})
	}
}
