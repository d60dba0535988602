package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/enginetest"
)

// stubTool fails for the path "bad", and never returns for "slow".
type stubTool struct {
	spec  agents.ToolSpec
	check *agents.Check
}

func (t stubTool) Spec() agents.ToolSpec { return t.spec }

func (t stubTool) Run(ctx context.Context, call agents.Invocation) (agents.Result, error) {
	switch arguments := string(call.Arguments); {
	case strings.Contains(arguments, "bad"):
		return agents.Result{}, errors.New("the disk is full")
	case strings.Contains(arguments, "slow"):
		<-ctx.Done()
		return agents.Result{}, ctx.Err()
	default:
		return agents.Result{Text: "ok", Check: t.check}, nil
	}
}

func TestTheOutcomeNamesWhatWasNotDone(t *testing.T) {
	const venue = `ai: {venues: [{id: room, conversation: {platform: sandbox, sceneId: room}, members: [{agent: builder}], access: {admins: [ann]}}]}`
	tools := agents.Tools{
		stubTool{spec: agents.ToolSpec{Name: "save", SideEffect: true, SkipApproval: true, PathArgument: "path"}},
		stubTool{spec: agents.ToolSpec{Name: "deploy", SideEffect: true}},
		stubTool{spec: agents.ToolSpec{Name: "passes", SideEffect: true, SkipApproval: true}, check: &agents.Check{Evidence: "L1"}},
		stubTool{spec: agents.ToolSpec{Name: "fails", SideEffect: true, SkipApproval: true}, check: &agents.Check{Evidence: "L1", ExitCode: 1}},
		stubTool{spec: agents.ToolSpec{Name: "absent", SideEffect: true, SkipApproval: true}, check: &agents.Check{Evidence: "L1", ExitCode: -1, NotStarted: true}},
	}
	for calls, want := range map[string]string{
		"save:a":              "Success: Done.",
		"save:bad":            `Blocked: Not everything was done: save for "bad" failed.` + askAgain,
		"save:bad save:a":     `Blocked: Not everything was done: save for "bad" failed.` + askAgain,
		"save:../a":           `Blocked: Not everything was done: save for "../a" was refused, and did not run.` + askAgain,
		"save:../a save:a":    "Success: Done.",
		"save:../a save:b":    `Blocked: Not everything was done: save for "../a" was refused, and did not run.` + askAgain,
		"deploy:":             "Blocked: Not everything was done: deploy did not run, as ann denied it." + askAgain,
		"passes:slow":         "Blocked: Not everything was done: passes was cut off by a restart, and did not run again." + askAgain,
		"passes:slow passes:": "Success: Done.",
		"passes: fails:":      "Blocked: The check `fails` fails. The agents only ran checks, and changed nothing. Ask for a fix if you want one.",
		"save:a absent:":      "Blocked: `absent` could not start. Ask an admin to fix that, then ask for another run before you rely on this work.",
		"absent: fails:":      "Blocked: The check `fails` fails. `absent` could not start. Ask for a fix before you rely on this work.",
		"save:a fails:":       "Blocked: The check `fails` fails. Ask for a fix before you rely on this work.",
		"save:bad fails:":     "Blocked: The check `fails` fails. Also, save for \"bad\" failed. Ask for a fix before you rely on this work.",
	} {
		t.Run(calls, func(t *testing.T) {
			t.Parallel()
			steps := strings.Fields(calls)
			model := func(context.Context, agents.Request) (agents.Response, error) {
				if len(steps) == 0 {
					return agents.Response{Text: "Done."}, nil
				}
				tool, path, _ := strings.Cut(steps[0], ":")
				steps = steps[1:]
				return enginetest.Call(tool, fmt.Sprintf(`{"path":%q}`, path)), nil
			}
			enginetest.Run(t, enginetest.Options{YAML: venue, Model: model, Tools: tools}, func(g *enginetest.Gateway) {
				id := g.Say("ann", "@builder do it")
				if q := g.State(id).Asking(); q != nil {
					g.Say("ann", "!deny "+string(q.ID))
				}
				g.Crash()
				posts := g.Posts("room")
				if got := fmt.Sprint(g.State(id).Ending.Outcome, ": ", posts[len(posts)-1].Text); got != want {
					g.Errorf("got  %s\nwant %s", got, want)
				}
			})
		})
	}
}

const askAgain = " Ask again if you still want it, or say what to do instead."
