package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

const a2aWorkspace = "  tools: {workspace: {root: work}}\n"

func TestTwoGatewaysRunTheStandardEngagement(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		killNear, killFar bool
		// A model call that a crash cuts off is paid for too.
		calls int64
	}{"undisturbed": {calls: 5}, "the caller is killed": {killNear: true, calls: 5}, "the remote is killed": {killFar: true, calls: 6}, "both are": {true, true, 6}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			building, release := make(chan struct{}, 2), make(chan struct{})
			pair := newA2APair(t, func(call fakemodel.Call) fakemodel.Reply {
				if rig.AgentOf(call) == "builder" {
					building <- struct{}{}
					select {
					case <-release:
					case <-call.Context.Done():
					}
				}
				reply := rig.Standard(call)
				reply.Usage = agents.Usage{InputTokens: 100, OutputTokens: 11}
				return reply
			}, "")
			near, far := pair.serve()
			id := near.Say("ann", "Plan a login page.")
			a2aAwait(t, "the builder's call", building)
			a2aAwait(t, "the task to be journaled", pair.door.subscribed)
			if c.killFar {
				pair.door.target.Store(nil)
				far.Kill()
			}
			if c.killNear {
				near.Kill()
				near = pair.near.Serve()
			}
			if c.killFar {
				far = pair.door.leadTo(pair.far.Serve())
			}
			close(release)

			a2aSays(t, a2aAnswer(t, near, id, "Success").Text, rig.Answer)
			if drafts := slices.DeleteFunc(near.Posts(rig.Room, 0), func(m rig.Message) bool { return m.Agent != "builder" }); len(drafts) != 1 {
				t.Errorf("the builder posted %+v, want its draft once", drafts)
			}
			tasks := a2aEngagements(far)
			if len(tasks) != 1 || tasks[0].Principal != "shop" || pair.door.letters.Load() != 1 {
				t.Fatalf("%d letters opened %+v, want one of each, for shop", pair.door.letters.Load(), tasks)
			}
			if spent := near.Engagement(id).Budget.Spent; spent.ModelCalls != c.calls || spent.Tokens != 4*111+tasks[0].Budget.Spent.Tokens {
				t.Errorf("the caller spent %+v and the remote %+v, want %d calls in all", spent, tasks[0].Budget.Spent, c.calls)
			}
		})
	}
}

func TestARemoteAsksAttachesAndIsStopped(t *testing.T) {
	t.Parallel()
	pair := newA2APair(t, a2aRelay, a2aWorkspace)
	pair.far.Write("work/plan.txt", "the plan")
	near, far := pair.serve()

	id := near.Say("ann", "ask me")
	if e := near.AwaitIdle(id); len(e.Questions) != 1 || e.Questions[0].Agent != "builder" || e.Questions[0].Text != "Which colour?" {
		t.Fatalf("the questions are %+v", e.Questions)
	}
	near.Say("ann", "Blue.")
	a2aSays(t, a2aAnswer(t, near, id, "Success").Text, "answered: Blue.")

	id = near.Say("ann", "ask me")
	near.AwaitIdle(id)
	asking := a2aEngagements(far)[0].ID
	near.Send(rig.Room, rig.Input{User: "ann", Attachments: []rig.Upload{{Name: "colour.txt", Data: []byte("blue")}}})
	a2aAnswer(t, near, id, "Success")
	if task := far.AwaitIdle(asking); task.Outcome != "Success" {
		t.Errorf("after an answer that was only a file, the remote task is %s as %q", task.State, task.Outcome)
	}

	files := a2aAnswer(t, near, near.Say("ann", "attach plan.txt"), "Success").Attachments
	if len(files) != 1 || files[0].Name != "plan.txt" {
		t.Fatalf("the answer's files are %+v", files)
	}
	if _, body := near.Request(http.MethodGet, files[0].URL, ""); body != "the plan" {
		t.Errorf("the file holds %q", body)
	}

	select {
	case <-pair.door.subscribed:
	default:
	}
	near.Say("ann", "hold")
	a2aAwait(t, "the task to be journaled", pair.door.subscribed)
	near.Send(rig.Room, rig.Input{User: "ann", Text: "!stop"})
	if task := far.AwaitIdle(a2aEngagements(far)[0].ID); task.Outcome != "Blocked" {
		t.Errorf("the remote task ended as %q", task.Outcome)
	}
}

func TestAFollowUpHasItsContextAndADelegationItsBounds(t *testing.T) {
	t.Parallel()
	planner := fakemodel.InOrder(
		fakemodel.Use(fakemodel.Tool("delegate", map[string]any{
			"agent": "builder", "brief": "tools", "tools": []string{"read_*", "write_file"}, "budget": map[string]int{"modelCalls": 3},
		})),
		fakemodel.Say("It is on its way."),
		fakemodel.Use(fakemodel.Tool("follow_up", map[string]string{"mailId": "m2", "message": "And then?"})),
		fakemodel.Say(rig.Answer),
	)
	pair := newA2APair(t, func(call fakemodel.Call) fakemodel.Reply {
		if rig.AgentOf(call) == "builder" {
			return a2aBuilder(call)
		}
		return planner(call)
	}, a2aWorkspace)
	near, far := pair.serve()
	a2aAnswer(t, near, near.Say("ann", "Go."), "Success")

	calls := slices.DeleteFunc(pair.model.Calls(), func(c fakemodel.Call) bool { return rig.AgentOf(c) != "builder" })
	if len(calls) != 2 || !calls[1].Mentions("builder (you): ") {
		t.Fatalf("the follow-up does not have the first answer: %+v", calls)
	}
	for _, call := range calls {
		if !call.Offers("read_file") || call.Offers("list_files") || call.Offers("write_file") {
			t.Errorf("the builder has %q, want read_file, and neither what was not passed on nor what needs approval", call.Tools)
		}
	}
	if granted := a2aEngagements(far)[1].Budget.Granted; granted.ModelCalls != 3 {
		t.Errorf("the delegation was granted %+v", granted)
	}
}

func TestADelegationIsCancelledAndATellIsNotPosted(t *testing.T) {
	t.Parallel()
	holding := make(chan struct{})
	planner := fakemodel.InOrder(
		fakemodel.Use(fakemodel.Tool("delegate", map[string]string{"agent": "builder", "brief": "hold"})),
		fakemodel.Say("It is on its way."),
		fakemodel.Use(fakemodel.Tool("cancel_delegation", map[string]string{"mailId": "m2"}),
			fakemodel.Tool("tell", map[string]string{"agent": "builder", "message": "sorry"})),
		fakemodel.Say(rig.Answer),
	)
	pair := newA2APair(t, func(call fakemodel.Call) fakemodel.Reply {
		if rig.AgentOf(call) != "builder" {
			return planner(call)
		}
		if rig.MailOf(call) == "hold" {
			close(holding)
		}
		return a2aBuilder(call)
	}, "")
	near, far := pair.serve()
	id := near.Say("ann", "Go.")
	a2aAwait(t, "the builder's call", holding)
	near.Say("ann", "Never mind.")
	a2aAnswer(t, near, id, "Success")

	tasks := a2aEngagements(far)
	if len(tasks) != 2 || tasks[0].Outcome != "Success" || far.AwaitIdle(tasks[1].ID).Outcome != "Blocked" {
		t.Errorf("the remote has %+v, want the tell answered and the delegation stopped", tasks)
	}
	if posts := near.Posts(rig.Room, 0); slices.ContainsFunc(posts, func(m rig.Message) bool { return m.Agent == "builder" }) {
		t.Errorf("the builder spoke in %+v", posts)
	}
}

func TestARemoteLeadHasTheThreadAndItsFiles(t *testing.T) {
	t.Parallel()
	pair := newA2APair(t, func(fakemodel.Call) fakemodel.Reply { return fakemodel.Say(rig.Draft) }, "")
	near, _ := pair.serve()
	a2aAnswer(t, near, near.Say("ann", "@builder the door is red"), "Success")
	stored := near.Send(rig.Room, rig.Input{User: "ann", Text: "@builder and this?", Attachments: []rig.Upload{{Name: "a.txt", MediaType: "text/plain", Data: []byte("hinges")}}})
	if post := a2aAnswer(t, near, stored.Engagements[0], "Success"); post.Agent != "builder" || post.Text != rig.Draft {
		t.Errorf("the answer is %+v", post)
	}
	a2aSays(t, pair.model.Calls()[1].Last().Text, "the door is red", rig.Draft, "and this?", "hinges")
}

func TestALoopBetweenGatewaysFreezesForThePersonWhoBeganIt(t *testing.T) {
	t.Parallel()
	model := fakemodel.New(t, func(call fakemodel.Call) fakemodel.Reply {
		if results := call.Results(); len(results) > 0 {
			return fakemodel.Say("Enough.")
		}
		return fakemodel.Use(rig.Ask(map[string]string{"planner": "builder", "builder": "planner"}[rig.AgentOf(call)], "Yours."))
	})
	toNear, toFar := newA2AClient(t), newA2AClient(t)
	expose := func(agent string) string {
		return fmt.Sprintf("    expose: [{agent: %s, token: %s}]\n", agent, a2aToken)
	}
	far := toFar.leadTo(rig.NewSite(t, rig.ModelsYAML(model)+a2aMailbox+expose("builder")+a2aRemotes("planner", toNear.URL+"/a2a/planner")).Serve())
	near := toNear.leadTo(rig.NewSite(t, rig.SandboxYAML(model)+a2aMailbox+expose("planner")+a2aRemotes("builder", toFar.URL+"/a2a/builder")).Serve())

	id := near.Say("ann", "Go.")
	e := near.AwaitIdle(id)
	if len(e.Questions) != 1 || e.Budget.Spent.ModelCalls != 5 || model.Count() != 5 {
		t.Fatalf("after %d calls it is %s, has spent %+v and asks %+v", model.Count(), e.State, e.Budget.Spent, e.Questions)
	}
	a2aSays(t, e.Questions[0].Text, "handed on 5 times")

	near.Say("ann", "Stop there.")
	a2aAnswer(t, near, id, "Success")
	if spent := near.Engagement(id).Budget.Spent; spent.ModelCalls != int64(model.Count()) {
		t.Errorf("it was charged %+v for %d calls", spent, model.Count())
	}
	for _, task := range append(a2aEngagements(near), a2aEngagements(far)...) {
		if task.State != "closed" {
			t.Errorf("%s is still %s", task.ID, task.State)
		}
	}
}

func TestABadRemoteGivesItsSenderAFailedResult(t *testing.T) {
	t.Parallel()
	for says, answer := range map[string]http.HandlerFunc{
		"connection to it broke": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"not accept our token":   func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
		"not valid A2A":          func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>", a2aToken) },
		"over the limit":         func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "99000000") },
		"did not answer within": func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, strings.Repeat(" ", 8<<10))
			<-r.Context().Done()
		},
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			var budget string
			if says == "did not answer within" {
				budget = "budget: {wallMs: 300}"
			}
			model := fakemodel.New(t, a2aRelay)
			g := rig.NewSite(t, rig.SandboxYAML(model)+a2aMailbox+a2aRemotes("builder", a2aStranger(t, answer), budget)).Serve()
			a2aAnswer(t, g, g.Say("ann", "hello"), "Blocked")
			result := model.Calls()[1].Last().Text
			a2aSays(t, result, `"status":"failed"`, says)
			if strings.Contains(result+g.Log(), a2aToken) {
				t.Errorf("the token is in %s\n%s", result, g.Log())
			}
		})
	}
}

func TestARemoteCannotFloodTheRoomOrTieUpTheGateway(t *testing.T) {
	t.Parallel()
	for says, part := range map[string]string{
		"is over the limit of 8 KiB": `{"filename": "a", "url": "https://example.com/` + strings.Repeat("a", 1<<20) + `"}`,
		"Cut here":                   `{"text": "` + strings.Repeat("``", 4<<20) + `<"}`,
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			remote := a2aStranger(t, func(w http.ResponseWriter, _ *http.Request) {
				fmt.Fprintf(w, `{"result": {"message": {"parts": [%s]}}}`, part)
			})
			g := rig.NewSite(t, rig.SandboxYAML(fakemodel.New(t, a2aRelay))+a2aMailbox+a2aRemotes("builder", remote)).Serve()
			post := a2aAnswer(t, g, g.Say("ann", "@builder hello"), "Success")
			a2aSays(t, post.Text, says)
			if len(post.Attachments) > 0 || len(post.Text) > 257<<10 {
				t.Errorf("the post has %d files and %d bytes of text", len(post.Attachments), len(post.Text))
			}
		})
	}
}

func TestARemoteThatIsDownAtStartIsUsedOnceItIsUp(t *testing.T) {
	t.Parallel()
	pair := newA2APair(t, a2aRelay, "")
	near := pair.near.Serve()
	a2aAnswer(t, near, near.Say("ann", "hello"), "Blocked")
	a2aSays(t, pair.model.Calls()[1].Last().Text, `"status":"failed"`, "502")

	pair.door.leadTo(pair.far.Serve())
	a2aSays(t, a2aAnswer(t, near, near.Say("ann", "again"), "Success").Text, "Heard: again")
}

func TestDoctorTriesEachRemote(t *testing.T) {
	t.Parallel()
	far := newA2APair(t, a2aBuilder, "").far.Serve()
	model := fakemodel.New(t, callsPing)
	site := rig.NewSite(t, rig.SandboxYAML(model)+a2aMailbox+fmt.Sprintf(
		"    remotes: [{agent: builder, url: %q, token: %s}, {agent: reviewer, url: %[1]q, token: stale-token}]\n", far.URL+"/a2a/builder", a2aToken))
	r := runDoctorOn(t, site, a2aToken, "stale-token")
	a2aSays(t, r.Stdout, "Remote builder\n  ok    card: \"builder\"", "ok    calls: accepted; it keeps to budget",
		"Remote reviewer\n  FAIL  card: it does not accept our token (401)\n        → set its token")
	if opened := a2aEngagements(far); r.Exit != 1 || len(opened) > 0 {
		t.Errorf("doctor exited with %d, and opened %+v", r.Exit, opened)
	}
}
