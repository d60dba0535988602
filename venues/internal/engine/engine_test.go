package engine_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/enginetest"
	"github.com/greenroom/greenroom/venues/internal/store"
)

const oneAtATime = `
ai:
  models: {default: {api: script, concurrency: 1}}
  venues: [{id: room, conversation: {platform: sandbox, sceneId: room}, members: [{agent: planner}]}]
`

// heldModel answers a call only when it is given a text.
type heldModel struct {
	calls   atomic.Int64
	replies chan string
}

func run(t *testing.T, test func(*enginetest.Gateway, *heldModel)) {
	t.Parallel()
	m := new(heldModel)
	model := func(ctx context.Context, _ agents.Request) (agents.Response, error) {
		m.calls.Add(1)
		select {
		case text := <-m.replies:
			switch text {
			case "panic":
				panic("a bug")
			case "ask":
				return enginetest.Call("escalate", `{"reason":"Which?"}`), nil
			}
			return agents.Response{Text: text}, nil
		case <-ctx.Done():
			return agents.Response{}, ctx.Err()
		}
	}
	enginetest.Run(t, enginetest.Options{YAML: oneAtATime, Model: model}, func(g *enginetest.Gateway) {
		m.replies = make(chan string)
		test(g, m)
	})
}

func (m *heldModel) wantCalls(g *enginetest.Gateway, want int64) {
	g.Helper()
	if synctest.Wait(); m.calls.Load() != want {
		g.Fatalf("%d calls, want %d", m.calls.Load(), want)
	}
}

func TestACallWaitsForASlotBeforeItIsReserved(t *testing.T) {
	run(t, func(g *enginetest.Gateway, m *heldModel) {
		g.Say("ann", "one")
		waiting := g.Say("bob", "two")
		if m.wantCalls(g, 1); g.State(waiting).Spent.ModelCalls != 0 {
			g.Error("a call with no slot was reserved")
		}
		m.replies <- "first"
		m.replies <- "second"
		g.WantLastPost("second")
	})
}

func TestStoppingCancelsTheCallAndFreesItsSlot(t *testing.T) {
	run(t, func(g *enginetest.Gateway, m *heldModel) {
		stopped := g.Say("ann", "one")
		g.Say("bob", "two")
		g.Must(g.Engine.Send(engagement.Stop{}, stopped))
		if m.wantCalls(g, 2); g.Engine.State(stopped) != nil || g.State(stopped).Ending == nil {
			g.Error("it is still open")
		}
	})
}

func TestACallThatACrashCutOffIsMadeAgain(t *testing.T) {
	run(t, func(g *enginetest.Gateway, m *heldModel) {
		g.Say("ann", "one")
		g.Crash()
		m.replies <- "done"
		g.WantLastPost("done")
		g.Crash()
		m.wantCalls(g, 2)
	})
}

func TestAPanicParksOnlyItsEngagement(t *testing.T) {
	run(t, func(g *enginetest.Gateway, m *heldModel) {
		parked := g.Say("ann", "one")
		m.replies <- "panic"
		if g.WantLastPost("I paused this request because of an internal error"); g.Posts("room")[0].Engagement != parked {
			g.Error("the notice is not that of the parked engagement")
		}
		g.Say("bob", "two")
		m.replies <- "for bob"
		g.WantLastPost("for bob")
		g.Crash()
		m.replies <- "for ann"
		g.WantLastPost("for ann")
	})
}

func TestAQuestionExpiresAcrossARestart(t *testing.T) {
	run(t, func(g *enginetest.Gateway, m *heldModel) {
		id := g.Say("ann", "one")
		m.replies <- "ask"
		expires := g.State(id).Asking().ExpiresAt()
		g.Crash()
		if time.Sleep(time.Until(expires) - time.Second); g.State(id).Ending != nil {
			g.Fatal("it closed early")
		}
		if time.Sleep(time.Second); g.State(id).Ending == nil {
			g.Fatal("it is still open")
		}
	})
}

func TestAChangeThatFailsLeavesNothing(t *testing.T) {
	run(t, func(g *enginetest.Gateway, m *heldModel) {
		id := g.Say("ann", "one")
		change, refused := g.Engine.Begin(time.Now()), errors.New("refused")
		change.Lock(id)
		g.Must(change.Apply(id, engagement.Stop{}))
		if err := change.Commit(g.Context(), func(*store.Tx) error { return refused }); !errors.Is(err, refused) {
			g.Fatalf("got %v", err)
		}
		change.Release()
		m.replies <- "done"
		g.WantLastPost("done")
	})
}
