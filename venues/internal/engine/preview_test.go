package engine_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/enginetest"
)

// previewedTool hangs in its first preview, fails its second, and runs by repeating what was approved.
type previewedTool struct{ previews atomic.Int32 }

func (*previewedTool) Spec() agents.ToolSpec {
	return agents.ToolSpec{Name: "deploy", SideEffect: true}
}

func (*previewedTool) Run(_ context.Context, call agents.Invocation) (agents.Result, error) {
	return agents.Result{Text: "ran " + call.Approved}, nil
}

func (p *previewedTool) Preview(ctx context.Context, _ agents.Invocation) (agents.Preview, error) {
	switch p.previews.Add(1) {
	case 1:
		<-ctx.Done()
		return agents.Preview{}, ctx.Err()
	case 2:
		return agents.Preview{}, errors.New("not ready")
	}
	return agents.Preview{Summary: "Deploy", Diff: "+ghp_" + strings.Repeat("aB3", 12), Fingerprint: "v7"}, nil
}

func TestAnApprovalHasItsPreviewAndHandsBackItsFingerprint(t *testing.T) {
	const yaml = "ai: {venues: [{id: room, conversation: {platform: sandbox, sceneId: room}, members: [{agent: builder}], access: {admins: [ann]}}]}"
	model := func(_ context.Context, req agents.Request) (agents.Response, error) {
		if last := req.Messages[len(req.Messages)-1]; last.Role == agents.RoleTool && !last.IsError {
			return agents.Response{Text: last.Text}, nil
		}
		return enginetest.Call("deploy", "{}"), nil
	}
	enginetest.Run(t, enginetest.Options{YAML: yaml, Model: model, Tools: agents.Tools{new(previewedTool)}}, func(g *enginetest.Gateway) {
		id := g.Say("ann", "Deploy it")
		g.Crash()
		g.Crash()
		q := g.State(id).Asking()
		if q == nil || q.Preview == nil || q.Preview.Summary != "Deploy" || !strings.HasPrefix(q.Preview.Diff, "+[secret:") {
			g.Fatalf("the approval is %+v", q)
		}
		g.Say("ann", "!approve "+string(q.ID))
		g.WantLastPost("ran v7")
		if s := g.State(id); s.Spent.SideEffects != 1 || s.Ending.Outcome != "Success" {
			g.Errorf("it spent %+v, and ended as %+v", s.Spent, s.Ending)
		}
	})
}
