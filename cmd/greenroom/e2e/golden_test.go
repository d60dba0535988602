package e2e

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakeacp"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
	"github.com/greenroom/greenroom/migrations/testdata/dbtest"
)

var goldenWrite = flag.String("golden.write", "", "the folder of testdata/golden that TestGolden first makes afresh; never that of a released format")

const (
	goldenRoot     = "testdata/golden"
	goldenDatabase = "greenroom.sqlite"
	goldenFile     = "These notes were attached."
)

// goldenWorld is the set-up under which a golden database is made, and resumed. The fake Slack
// gives out the same ids each time.
type goldenWorld struct {
	*rig.Site
	hub   *rig.GitHub
	slack *rig.Community
}

func newGoldenWorld(t *testing.T, database string, play func(fakemodel.Call) fakemodel.Reply) goldenWorld {
	hub, c := rig.NewGitHub(t), rig.NewCommunity(t, rig.SlackPersonas)
	site := rig.NewSiteOn(t, database, rig.GitHubYAML(hub.URL)+endpointsApart(c, c.EndpointsYAML())+
		rig.SandboxYAML(fakemodel.New(t, play), "historyTokens: 0", `github: {record: "off"}`, openWorkspace)+
		endpointsApart(c, c.VenueYAML("slack", c.Channel.Scene, openWorkspace))+"  tools: {workspace: {root: work, approval: never}}\n")
	site.Write("work/notes.md", "notes")
	return goldenWorld{site, hub, c}
}

// TestGolden opens the database of each stored format, on each kind of database, as an upgrade would.
func TestGolden(t *testing.T) {
	t.Parallel()
	if *goldenWrite != "" {
		writeGolden(t, filepath.Join(goldenRoot, *goldenWrite))
	}
	formats, err := os.ReadDir(goldenRoot)
	if err != nil || len(formats) == 0 {
		t.Fatal("there is no golden database: ", err)
	}
	for _, format := range formats {
		t.Run(format.Name(), func(t *testing.T) {
			dbtest.Each(t, func(t *testing.T, database string) {
				resumeGolden(t, filepath.Join(goldenRoot, format.Name()), database)
			})
		})
	}
}

func resumeGolden(t *testing.T, dir, database string) {
	read := func(name string) []byte {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return content
	}
	onServer := !strings.HasPrefix(database, "sqlite:")
	if !onServer {
		database = ""
	}
	w := newGoldenWorld(t, database, func(call fakemodel.Call) fakemodel.Reply {
		if call.Mentions("frozen") {
			return askThePerson(call)
		}
		return rig.Standard(call)
	})
	w.Write("greenroom.db", string(read(goldenDatabase)))
	file := "sqlite:" + filepath.Join(w.Dir, "greenroom.db")
	transcript := dbtest.Rows(t, dbtest.Connect(t, file), `SELECT id, CAST(data AS TEXT) ->> 'text' FROM messages
		WHERE venue = 'room' AND CAST(data AS TEXT) ->> 'status' IS NULL ORDER BY seq`)
	if onServer {
		dbtest.Copy(t, file, database)
	}
	stored := map[string]rig.Engagement{}
	var openedAt time.Time
	for _, name := range []string{"tour", "stopped", "frozen", "running", "unsent"} {
		var e struct {
			rig.Engagement
			OpenedAt time.Time
		}
		if err := json.Unmarshal(read(name+".json"), &e); err != nil {
			t.Fatal(err)
		}
		stored[name], openedAt = e.Engagement, e.OpenedAt
	}

	// A question lasts a day, and retention a month, so the stored times are moved up to now.
	age := time.Since(openedAt).Milliseconds()
	w.Exec(fmt.Sprintf("UPDATE engagement_events SET at = at + %d", age))
	w.Exec(fmt.Sprintf("UPDATE outbox SET attempted_at = attempted_at + %d WHERE attempted_at > 0", age))
	w.Exec(fmt.Sprint("UPDATE outbox SET created_at = ", time.Now().Add(time.Hour).UnixMilli())) // However slow the test, no comments are merged.
	w.Configure(w.Read("venues.yaml") + "retention: 36500d\n")
	g := w.Serve()

	for name, was := range stored {
		is := g.Engagement(was.ID)
		if name == "running" {
			is = wantSuccess(t, g, was.ID)
			if calls := is.Budget.Spent.ModelCalls; calls != was.Budget.Spent.ModelCalls+4 {
				t.Errorf("the running engagement went from %d calls to %d, want four more", was.Budget.Spent.ModelCalls, calls)
			}
		} else if is.Issue = ""; replayed(t, is) != replayed(t, was) {
			t.Errorf("%s replays as\n%s, want\n%s", name, replayed(t, is), replayed(t, was))
		}
	}
	g.Say("frozen", "@planner Blue")
	wantSuccess(t, g, stored["frozen"].ID)

	var page struct{ Messages []rig.Message }
	g.Get("/api/venues/room/messages", &page)
	for i, was := range transcript {
		if is := page.Messages[i]; is.ID != was[0] || is.Text != was[1] {
			t.Errorf("message %d is %+v, want %q", i, is, was)
		}
	}
	if file := g.AwaitStatus(page.Messages[0].Attachments[0].URL, http.StatusOK); file != goldenFile {
		t.Errorf("the attachment reads %q", file)
	}
	wantRecord(t, w.hub.AwaitClosed(1), envelope.LabelDone, standardRecord...)
	w.slack.AwaitPost(rig.Answer)
	g.Stop()
	wantStandardPosts(t, w.slack.Posts())
}

// replayed is what an engagement's events add up to, and their data.
func replayed(t *testing.T, e rig.Engagement) string {
	t.Helper()
	e.Events = slices.Clone(e.Events)
	data := make([]any, len(e.Events))
	for i := range e.Events {
		if err := json.Unmarshal(e.Events[i].Data, &data[i]); err != nil {
			t.Fatalf("event %d of %s: %v", e.Events[i].Seq, e.ID, err)
		}
		e.Events[i].Data = nil
	}
	return fmt.Sprintf("%+v\n%v", e, data)
}

// goldenTour is a planner's responses that bring about every event which the other scenes do not.
func goldenTour() func(fakemodel.Call) fakemodel.Reply {
	type args = map[string]string
	return fakemodel.InOrder(
		fakemodel.Reply{Status: http.StatusInternalServerError},
		fakemodel.Reply{Status: http.StatusBadRequest, Text: "This model's maximum context length is 8192 tokens."},
		fakemodel.Use(
			rig.Ask("nobody", "Hello?"),
			fakemodel.Tool("board_write", args{"key": "plan", "kind": "todo", "status": "done", "content": "Plan 🎭"}),
			fakemodel.Tool("attach_file", args{"path": "notes.md"}),
			fakemodel.Tool("delegate", args{"agent": "builder", "brief": "This one hangs."}),
		),
		fakemodel.Use(fakemodel.Tool("cancel_delegation", args{"mailId": "m2"})),
		fakemodel.Use(fakemodel.Tool("escalate", args{"reason": "Which colour?"})),
		fakemodel.Say(strings.Repeat("This answer is long enough to be stored only once. ", 4)),
	)
}

// writeGolden has the binary make a database, kills it, and keeps that with each engagement's journal.
func writeGolden(t *testing.T, dir string) {
	tour, hanging := goldenTour(), make(chan struct{}, 1)
	w := newGoldenWorld(t, "", func(call fakemodel.Call) fakemodel.Reply {
		switch isBuilder := rig.AgentOf(call) == "builder"; {
		case call.Mentions("frozen"), call.Mentions("stopped"):
			return askThePerson(call)
		case call.Mentions("tour") && !isBuilder:
			return tour(call)
		case call.Mentions("running") && isBuilder:
			hanging <- struct{}{}
			<-call.Context.Done()
		case call.Mentions("tour"):
			<-call.Context.Done()
		}
		return rig.Standard(call)
	})
	w.hub.SetFailures(gitHubIsDown)
	w.slack.OnPost(func(chattest.Post) chattest.Failure { return chattest.Failure{Unavailable: true} })
	g := w.Serve()

	notes := rig.Upload{Name: "notes.txt", MediaType: "text/plain", Data: []byte(goldenFile)}
	ids := map[string]string{"tour": g.Send(rig.Room, rig.Input{User: "tour", Text: "The tour", Attachments: []rig.Upload{notes}}).Engagements[0]}
	g.AwaitIdle(ids["tour"])
	wantSuccess(t, g, g.Say("tour", "Blue"))
	for _, name := range []string{"stopped", "frozen"} {
		ids[name] = g.AwaitIdle(g.Say(name, "The "+name+" one")).ID
	}
	g.Send(rig.Room, rig.Input{User: "stopped", Text: "!stop"})
	for range 3 { // They are its history.
		w.slack.Write(w.slack.Channel, "<@U0SOMEONE> Lunch?")
	}
	w.slack.Write(w.slack.Channel, "The unsent one")
	g.AwaitLog("engagement closed", 3)
	var list struct{ Engagements []struct{ ID string } }
	g.Get("/api/engagements?venue=slack", &list)
	ids["unsent"], ids["running"] = list.Engagements[0].ID, g.Say("running", "The running one")
	<-hanging
	g.AwaitLive(rig.Room, "Working")
	g.Say("running", "@planner and keep it short")
	g.Kill()
	g = w.Serve()
	<-hanging
	g.Kill()

	path, err := filepath.Abs(filepath.Join(dir, goldenDatabase))
	err = errors.Join(err, os.RemoveAll(dir), os.MkdirAll(dir, 0o750))
	for name, id := range ids {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name+".json"), []byte(w.Run("trace", id, "--json").Stdout), 0o600))
	}
	for name, journal := range outsideJournals(t) {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name+".json"), []byte(journal), 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	w.Exec("VACUUM INTO '" + strings.ReplaceAll(path, "'", "''") + "'")
}

// outsideJournals are of work with a remote agent, for a caller, from an issue, and with an approval. Other databases hold them.
func outsideJournals(t *testing.T) map[string]string {
	latest := func(site *rig.Site) string { return site.Run("trace", "--engagements", "--json").Stdout }
	pair := newA2APair(t, rig.Standard, "")
	near, _ := pair.serve()
	wantSuccess(t, near, near.Say("ann", "The remote one"))

	hub := newGitHubSite(t)
	inbox := hub.site(fakemodel.New(t, inboxResolving("done", "done")))
	inbox.Serve()
	hub.AwaitClosed(hub.offer("The one from an issue"))

	shop := newWorkshop(t, toolPlan{"planner": {writeDraft}}, guardedWorkspace, "access: {admins: [root]}")
	g := shop.Serve()
	awaitApproval(t, g, g.Say("ann", "The previewed one"))

	play, held, release := heldAt(2, fakemodel.Use(fakemodel.Tool(fakeacp.Plan, map[string]any{"steps": []string{"Ask"}})), fakemodel.Use(rig.Ask("reviewer", "Sound?")), fakemodel.Say(rig.Draft))
	coding := newCodingSite(t, codingOptions{}, play)
	g = coding.Serve()
	id := g.Say("root", "@builder The coding one")
	awaitOrEnd(t, g, id, held)
	awaitEvent(t, g, id, "outside_progressed")
	close(release)
	wantSuccess(t, g, id)
	return map[string]string{"coding": latest(coding.Site), "previewed": latest(shop.Site), "remote": latest(pair.near), "exposed": latest(pair.far), "issue": latest(inbox)}
}
