package e2e

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues"
)

func wantParked(t *testing.T, g *rig.Gateway, id, why string, posts int) {
	t.Helper()
	told := slices.ContainsFunc(g.Posts(rig.Room, posts), func(m rig.Message) bool {
		return m.Engagement == id && strings.Contains(m.Text, "I paused this request")
	})
	if e := g.Engagement(id); !strings.Contains(e.Parked, why) || !told {
		t.Errorf("the engagement is parked for %q, want %q; the room was told: %v", e.Parked, why, told)
	}
}

func TestAnUnreadableEventParksOneEngagement(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t, rig.SandboxYAML(fakemodel.New(t, askThePerson)))
	g := site.Serve()
	broken, sound := g.AwaitIdle(g.Say("ann", "Plan it")).ID, g.AwaitIdle(g.Say("bob", "Plan it")).ID
	g.Stop()
	setVersion := func(version int) {
		site.Exec(fmt.Sprintf("UPDATE engagement_events SET version = %d WHERE engagement_id = '%s' AND type = 'question_put'", version, broken))
	}

	setVersion(99)
	g = site.Serve()
	wantParked(t, g, broken, "version 99", 3)
	wantSuccess(t, g, g.Say("bob", "@planner Blue"))
	wantSuccess(t, g, sound)
	g.Stop()

	setVersion(1) // As if a release that can read it had started.
	g = site.Serve()
	g.Say("ann", "@planner Blue")
	if e := wantSuccess(t, g, broken); e.Parked != "" {
		t.Errorf("it is still parked for %q", e.Parked)
	}
}

// panicky is a model and a tool. Each panics if the request names it.
type panicky struct{}

func (panicky) Complete(_ context.Context, r agents.Request) (agents.Response, error) {
	switch r.Messages[len(r.Messages)-1].Mail.Text {
	case "model":
		panic("the model broke")
	case "tool":
		return agents.Response{ToolCalls: []agents.ToolCall{{Name: "panicky", Arguments: "{}"}}}, nil
	default:
		return agents.Response{Text: rig.Answer}, nil
	}
}

func (panicky) Spec() agents.ToolSpec {
	return agents.ToolSpec{Name: "panicky", Parameters: []byte(`{"type": "object", "properties": {}}`)}
}

func (panicky) Run(context.Context, agents.Invocation) (agents.Result, error) {
	panic("the tool broke")
}

func TestAPanicParksOneEngagement(t *testing.T) {
	t.Parallel()
	// With room for one call, a panic that kept its place would stop all later work.
	yaml := strings.Replace(rig.SandboxYAML(fakemodel.New(t, rig.Standard)), "model: fake", "model: fake, concurrency: 1", 1)
	cfg, err := config.Load(filepath.Join(rig.NewSite(t, yaml).Dir, "venues.yaml"), config.Options{})
	if err != nil {
		t.Fatal(err)
	}
	gateway, err := venues.New(venues.Options{
		Config: cfg, Models: map[string]agents.Model{"default": panicky{}}, Tools: []agents.Toolbox{agents.Tools{panicky{}}},
		Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	stopped := make(chan error, 1)
	go func() { stopped <- gateway.Run(t.Context(), listener) }()
	t.Cleanup(func() {
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})

	g := rig.Attach(t, "http://"+listener.Addr().String())
	g.AwaitStatus("/readyz", http.StatusOK)
	for i, part := range []string{"model", "tool"} {
		wantParked(t, g, g.Say("ann", part), "the "+part+" broke", i+1)
	}
	wantSuccess(t, g, g.Say("ann", "Plan it"))
}
