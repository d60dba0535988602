package e2e

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
	"github.com/greenroom/greenroom/migrations/testdata/dbtest"
)

// onEachServer runs a test on PostgreSQL and MySQL side by side. They mostly wait, so they share one of -parallel's places.
func onEachServer(t *testing.T, test func(t *testing.T, database string)) {
	var both sync.WaitGroup
	for _, kind := range []string{"postgres", "mysql"} {
		both.Go(func() { t.Run(kind, func(t *testing.T) { test(t, dbtest.New(t, kind)) }) })
	}
	both.Wait()
}

func wantSuccess(t *testing.T, g *rig.Gateway, id string) rig.Engagement {
	t.Helper()
	e := g.AwaitIdle(id)
	if e.Outcome != "Success" {
		t.Errorf("engagement %s is %s %s %s", id, e.State, e.Outcome, e.Parked)
	}
	return e
}

func wantStandardPosts(t *testing.T, posts []chattest.Post) {
	t.Helper()
	want := []string{"Please draft it.", rig.Draft, "Please review it.", rig.Review, rig.Answer}
	if !slices.EqualFunc(posts, want, func(post chattest.Post, text string) bool { return strings.HasSuffix(post.Text, text) }) {
		t.Errorf("the room saw %+v", posts)
	}
}

// awaitCalls waits until a model has got so many calls.
func awaitCalls(t *testing.T, model *fakemodel.Server, calls int) {
	t.Helper()
	for deadline, tick := time.Now().Add(rig.Timeout), time.Tick(5*time.Millisecond); model.Count() < calls; <-tick {
		if time.Now().After(deadline) {
			t.Fatalf("the model got %d calls, want %d", model.Count(), calls)
		}
	}
}

// survivesOutage checks a gateway whose database takes no writes between begin and end. Meanwhile a
// model call finishes, and people write in the sandbox and on a platform.
func survivesOutage(t *testing.T, database string, setup rig.Setup, begin, end func(*rig.Gateway)) {
	play, release := holdBack("reviewer")
	model, c := fakemodel.New(t, play), rig.NewCommunity(t, setup)
	yaml := endpointsApart(c, c.EndpointsYAML()) + rig.SandboxYAML(model) + endpointsApart(c, c.VenueYAML("platform", c.Channel.Scene, "visibility: backstage"))
	g := rig.NewSiteOn(t, database, yaml).Serve()
	id := g.Say("ann", "Plan it")
	awaitCalls(t, model, 4)

	begin(g)
	release()
	c.Write(c.Channel, "Plan another")
	g.AwaitLog("could not be stored", 1)
	status, answer := g.Request(http.MethodPost, "/api/venues/room/messages", `{"user": "bob", "text": "Plan more", "id": "again"}`)
	if status != http.StatusServiceUnavailable || !strings.Contains(answer, "database") {
		t.Errorf("a message was answered with %d %s", status, answer)
	}
	if answer := g.AwaitStatus("/readyz", http.StatusServiceUnavailable); !strings.Contains(answer, "database") {
		t.Errorf("/readyz says %s", answer)
	}
	g.AwaitStatus("/healthz", http.StatusOK)

	end(g)
	g.AwaitStatus("/readyz", http.StatusOK)
	wantSuccess(t, g, id)
	wantSuccess(t, g, g.Send(rig.Room, rig.Input{User: "bob", Text: "Plan more", ID: "again"}).Engagements[0])
	c.AwaitPost(rig.Answer)
	g.Stop()
	if model.Count() != 15 || len(c.Posts()) != 1 {
		t.Errorf("three engagements took %d calls, and the platform got %+v", model.Count(), c.Posts())
	}
}

func TestADatabaseRestartLosesNothing(t *testing.T) {
	t.Parallel()
	onEachServer(t, func(t *testing.T, database string) {
		address, err := url.Parse(database)
		if err != nil {
			t.Fatal(err)
		}
		proxy := rig.NewProxy(t, address.Host)
		address.Host = proxy.Addr
		survivesOutage(t, address.String(), rig.SlackPersonas, func(*rig.Gateway) { proxy.Cut() }, func(*rig.Gateway) { proxy.Restore() })
	})
}
