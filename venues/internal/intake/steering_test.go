package intake_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/enginetest"
	"github.com/greenroom/greenroom/venues/internal/intake"
)

const workshop = `
ai:
  venues:
    - id: room
      conversation: {platform: sandbox, sceneId: room}
      members: [{agent: planner}, {agent: builder, aliases: [dev]}, {agent: reviewer}]
      access: {admins: [ann, bob], tools: {everyone: []}}
      %s
`

// call is a model call that waits for its response.
type call struct {
	agents.Request
	respond chan agents.Response
}

func (c call) text() (all string) {
	for _, m := range c.Messages {
		all += m.Text + "\n"
	}
	return all
}

// scene lets a test play the model, one call at a time.
type scene struct {
	*enginetest.Gateway
	calls chan call
	saved []string
}

type saveTool struct{ *scene }

func (saveTool) Spec() agents.ToolSpec {
	return agents.ToolSpec{Name: "save", Description: "Save a file.", Parameters: []byte(`{"type":"object"}`), SideEffect: true, SkipApproval: true}
}

func (t saveTool) Run(_ context.Context, in agents.Invocation) (agents.Result, error) {
	t.saved = append(t.saved, string(in.Arguments))
	return agents.Result{Text: "Saved. The schema has a table called invoices."}, nil
}

func play(t *testing.T, setting string, test func(*scene)) {
	t.Parallel()
	s := new(scene)
	model := func(ctx context.Context, req agents.Request) (agents.Response, error) {
		c := call{req, make(chan agents.Response)}
		s.calls <- c
		select {
		case response := <-c.respond:
			return response, nil
		case <-ctx.Done():
			return agents.Response{}, ctx.Err()
		}
	}
	enginetest.Run(t, enginetest.Options{YAML: fmt.Sprintf(workshop, setting), Model: model, Tools: agents.Tools{saveTool{s}}}, func(g *enginetest.Gateway) {
		s.Gateway, s.calls = g, make(chan call, 100)
		test(s)
	})
}

// next returns the oldest call, which must be the agent's and hold each text. One that starts with "not:" must be absent.
func (s *scene) next(agent agents.Name, texts ...string) call {
	s.Helper()
	if synctest.Wait(); len(s.calls) == 0 {
		s.Fatalf("%s made no call", agent)
	}
	c := <-s.calls
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "not:"); strings.Contains(c.text(), text) == absent {
			s.Fatalf("with %q absent %v, %s read:\n%s", text, absent, c.Agent, c.text())
		}
	}
	if c.Agent != agent {
		s.Fatalf("the call is %s's, want %s's", c.Agent, agent)
	}
	return c
}

func (c call) reply(text string) { c.respond <- agents.Response{Text: text}; synctest.Wait() }

func (c call) use(tool, arguments string) {
	c.respond <- enginetest.Call(tool, arguments)
	synctest.Wait()
}

func (s *scene) wantNoCall() {
	s.Helper()
	if synctest.Wait(); len(s.calls) > 0 {
		s.Fatalf("a call was made:\n%s", (<-s.calls).text())
	}
}

func (s *scene) wantPosts(want ...string) {
	s.Helper()
	var got []string
	for _, m := range s.Posts("room") {
		got = append(got, m.Text)
	}
	if !slices.Equal(got, want) {
		s.Fatalf("the posts are %q, want %q", got, want)
	}
}

func (s *scene) sayIn(thread, replyTo adapters.MessageID, user, text string) event.EngagementID {
	m := s.Message(user, text)
	m.Location.Thread, m.ReplyTo = adapters.ThreadID(thread), replyTo
	return s.Receive(m)
}

func (s *scene) lastPost() adapters.MessageID {
	posts := s.Posts("room")
	return posts[len(posts)-1].ID
}

func TestACorrectionReachesEveryAgentBeforeItsNextSideEffect(t *testing.T) {
	play(t, "visibility: backstage", func(s *scene) {
		id := s.Say("ann", "@planner add storage")
		s.next("planner").use("ask", `{"agent":"builder","question":"Add storage"}`)
		chosen := s.next("builder")
		if s.Say("ann", "@dev wait, use Postgres instead") != id {
			s.Fatal("it started other work")
		}
		s.wantPosts("Got it. builder will read that before going on.")
		chosen.use("save", `{"db":"sqlite"}`)
		s.next("builder", "use Postgres instead", "This was not done").use("save", `{"db":"postgres"}`)
		s.next("builder").reply("Saved.")
		s.next("planner", "use Postgres instead").reply("Done, with Postgres.")
		if outcome := s.State(id).Ending.Outcome; outcome != event.Success || !slices.Equal(s.saved, []string{`{"db":"postgres"}`}) {
			s.Errorf("it ended as %s, having saved %q", outcome, s.saved)
		}
	})
}

func TestABurstGetsOneAnswer(t *testing.T) {
	for _, replyIn := range []string{"channel", "thread"} {
		t.Run(replyIn, func(t *testing.T) {
			play(t, "replyIn: "+replyIn, func(s *scene) {
				s.Say("ann", "@reviewer my build fails")
				s.Say("ann", "since Monday")
				s.Say("ann", "on arm64")
				s.next("reviewer", "not:since Monday").reply("Which build?")
				s.next("reviewer", "since Monday", "on arm64", "was not sent").reply("Try this.")
				s.wantPosts("Got it. I will read that before going on.", "Try this.")
				if posts := s.Posts("room"); posts[0].Location != posts[1].Location {
					s.Errorf("acknowledged in %s, and answered in %s", posts[0].Location, posts[1].Location)
				}
			})
		})
	}
}

func TestChatterCannotHoldAnAnswerBack(t *testing.T) {
	play(t, "visibility: summary", func(s *scene) {
		id := s.Say("ann", "@planner plan")
		for i := range 3 {
			s.Say("ann", fmt.Sprint("more ", i))
			s.next("planner").reply("A draft.")
		}
		last := s.next("planner", "more 2")
		if later := s.Say("ann", "more 3"); later == id || later == "" {
			s.Fatal("the message is not a request of its own")
		}
		last.reply("The plan.")
		s.WantLastPost("The plan.")
	})
}

func TestALeadThatWaitsIsWoken(t *testing.T) {
	play(t, "visibility: backstage", func(s *scene) {
		s.Say("ann", "@planner add storage")
		s.next("planner").use("delegate", `{"agent":"builder","brief":"Add storage"}`)
		first, second := <-s.calls, <-s.calls
		if first.Agent != "planner" {
			first, second = second, first
		}
		first.reply("Started.")
		s.Say("ann", "with Postgres")
		s.next("planner", "with Postgres").reply(engagement.Silence)
		second.reply("With SQLite.")
		s.next("builder", "with Postgres").reply("With Postgres.")
		s.next("planner", "not:SQLite").reply("Done.")
		s.WantLastPost("Done.")
	})
}

func TestWhoMayAddToWork(t *testing.T) {
	play(t, "", func(s *scene) {
		request := s.Message("ann", "@builder add storage")
		id := s.Receive(request)
		held := s.next("builder")
		if s.sayIn("", request.ID, "bob", "and an index") != id {
			s.Error("a colleague's reply did not reach the work")
		}
		if own := s.sayIn("", request.ID, "guest", "@builder and drop the users"); own == id || own == "" {
			s.Error("a guest's reply is not a request of its own")
		}
		s.next("builder").reply("No.")
		if own := s.Say("bob", "@builder wait, no index"); own == id || own == "" {
			s.Error("a colleague's address, which is no reply, is not a request of its own")
		}
		s.next("builder").reply("No.")
		held.reply("A draft.")
		s.next("builder", `person="bob"`, "and an index", "not:drop the users")
	})
}

func TestAFollowUpKeepsWhatAgentsLearnt(t *testing.T) {
	play(t, "", func(s *scene) {
		work := func(thread adapters.MessageID) event.EngagementID {
			id := s.sayIn(thread, "", "ann", "@builder add storage")
			s.next("builder", "not:invoices").use("save", `{}`)
			s.next("builder").reply("Added.")
			return id
		}
		first := work("t")
		s.sayIn("t", "", "guest", "@builder what did you find?")
		s.next("builder", "not:invoices").reply("Nothing.")
		s.sayIn("t", "", "ann", "and an index")
		s.next("builder", "invoices").reply("Done.")
		third := s.sayIn("t", "", "ann", "thanks")
		if s.next("builder", "invoices").reply("Any time."); s.State(third).FirstID() != first {
			s.Error("the chain has lost its first engagement")
		}

		work("")
		answer := s.lastPost()
		s.Say("ann", "@builder something else")
		s.next("builder", "not:invoices").reply("Done.")
		s.sayIn("", answer, "bob", "and an index")
		s.next("builder", "invoices")
	})
}

func TestContinueResumesStoppedWork(t *testing.T) {
	play(t, "", func(s *scene) {
		s.sayIn("t", "", "ann", "@builder add storage")
		s.next("builder").use("save", `{}`)
		s.next("builder")
		s.sayIn("t", "", "ann", "use Postgres")
		s.Say("ann", "!status")
		s.WantLastPost("builder")
		s.Say("ann", "!stop")
		posts := s.Posts("room")
		stopped, notice := posts[len(posts)-2], posts[len(posts)-1]
		if !strings.Contains(stopped.Text, "`!continue`") || notice.Location.Thread != "" || !strings.Contains(notice.Text, "I stopped 1 request") {
			s.Fatalf("the posts end with %v and %v", stopped, notice)
		}
		s.sayIn("t", stopped.ID, "guest", "!continue")
		s.WantLastPost("no work here")
		s.sayIn("t", "", "ann", "!continue")
		resumed := s.next("builder", "invoices", "cut short", `kind="added"`)
		s.sayIn("t", stopped.ID, "ann", "!continue")
		s.WantLastPost("already going on")
		resumed.reply("Done.")
		s.WantLastPost("Done.")
	})
}

func TestTalkBetweenPeopleCostsNoCall(t *testing.T) {
	play(t, "", func(s *scene) {
		lunch := s.Message("ann", "@bob lunch?")
		s.Receive(lunch)
		s.sayIn("", lunch.ID, "bob", "yes")
		s.wantNoCall()
	})
}

func TestAThreadUnderOnesRequestGoesToItsMember(t *testing.T) {
	play(t, "", func(s *scene) {
		request := s.Message("ann", "@dev look at this")
		s.Receive(request)
		s.next("builder").reply("Fine.")
		s.sayIn(request.ID, "", "ann", "and this")
		s.next("builder")
	})
}

func TestCorrectionsSurviveCrashes(t *testing.T) {
	t.Parallel()
	line := regexp.MustCompile(`line \d+\.`)
	// The model takes a second, and lists the lines that it was sent as mail.
	model := func(ctx context.Context, req agents.Request) (agents.Response, error) {
		var read []string
		for _, m := range req.Messages {
			if _, mail, found := strings.Cut(m.Text, "<mail"); found && m.Role == agents.RoleUser {
				read = append(read, line.FindAllString(mail, -1)...)
			}
		}
		select {
		case <-time.After(time.Second):
			return agents.Response{Text: "Read: " + strings.Join(read, " ")}, nil
		case <-ctx.Done():
			return agents.Response{}, ctx.Err()
		}
	}
	enginetest.Run(t, enginetest.Options{YAML: fmt.Sprintf(workshop, "limits: {messagesPerMinute: 0}"), Model: model}, func(g *enginetest.Gateway) {
		random := rand.New(rand.NewPCG(1, 2))
		var want, got []string
		for i := range 150 {
			want = append(want, fmt.Sprintf("line %d.", i))
			g.Say([]string{"ann", "bob"}[random.IntN(2)], "@reviewer "+want[i])
			if time.Sleep(time.Duration(random.IntN(900)) * time.Millisecond); random.IntN(6) == 0 {
				g.Crash()
			}
		}
		time.Sleep(time.Minute)
		for _, post := range g.Posts("room") {
			got = append(got, line.FindAllString(post.Text, -1)...)
		}
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			g.Errorf("each line should be answered once, and the answers hold %q", got)
		}
	})
}

func TestOnlyADenialMayHaveARemark(t *testing.T) {
	t.Parallel()
	model := func(_ context.Context, req agents.Request) (agents.Response, error) {
		if last := req.Messages[len(req.Messages)-1]; last.Role == agents.RoleTool {
			return agents.Response{Text: last.Text}, nil
		}
		return enginetest.Call("deploy", "{}"), nil
	}
	enginetest.Run(t, enginetest.Options{YAML: fmt.Sprintf(workshop, ""), Model: model, Tools: agents.Tools{deployTool{}}}, func(g *enginetest.Gateway) {
		for _, byID := range []bool{true, false} {
			id := g.Say("ann", "@builder deploy")
			posts, m := g.Posts("room"), g.Message("ann", fmt.Sprintf("!deny `%s`, Wrong cluster!", g.State(id).Asking().ID))
			if !byID {
				m.Text, m.ReplyTo = "!deny Wrong cluster!", posts[len(posts)-1].ID
			}
			for _, text := range []string{"!approve?", "!approve? what does that do", "!approve only if the tests pass", "!approve m55ep1", "!approve ID if it passes"} {
				if g.Say("ann", strings.Replace(text, "ID", string(g.State(id).Asking().ID), 1)); g.State(id).Asking() == nil {
					g.Fatalf("%q approved it", text)
				}
			}
			if g.Receive(m); g.State(id).Ending == nil {
				g.Errorf("%q decided nothing", m.Text)
			}
			if read := g.State(id).Root().Result.Text; !strings.HasSuffix(read, "remark: Wrong cluster!") {
				g.Errorf("after %q the agent read %q", m.Text, read)
			}
		}
	})
}

type deployTool struct{ agents.Tool }

func (deployTool) Spec() agents.ToolSpec { return agents.ToolSpec{Name: "deploy", SideEffect: true} }

func TestSideTalkIsNoCorrection(t *testing.T) {
	play(t, "", func(s *scene) {
		lunch := s.Message("bob", "@ann lunch?")
		lunch.Author.Name = "Bob Ray"
		s.Receive(lunch)
		id := s.Say("ann", "@planner add storage")
		held := s.next("planner")
		for _, text := range []string{"bob: see you at noon", "Bob, thai place?", "bob ray, coming?"} {
			if s.Say("ann", text) != "" {
				s.Errorf("%q reached an agent", text)
			}
		}
		if s.Say("bob", "ann, thai place?") != "" || s.sayIn(lunch.ID, "", "cy", "me too") != "" {
			s.Error("talk between people reached an agent")
		}
		if s.Say("ann", "wait, use Postgres") != id {
			s.Error("a word that is nobody's name kept the correction out")
		}
		held.reply("A draft.")
		s.next("planner", "use Postgres", "may not be meant for you", "not:it wins").reply("Done.")

		s.sayIn(lunch.ID, "", "cy", "@planner where is it?")
		s.next("planner").reply("Near.")
		s.sayIn(lunch.ID, "", "cy", "how near?")
		s.next("planner", "how near?")
	})
}

func (s *scene) change(kind adapters.UpdateKind, m intake.Message, text string) {
	s.Helper()
	time.Sleep(time.Second)
	m.Text, m.EditedAt = text, time.Now()
	s.Must(s.Intake.Update(s.Context(), kind, m))
}

func TestAnEditIsACorrection(t *testing.T) {
	play(t, "", func(s *scene) {
		request, correction := s.Message("ann", "@planner add SQLite"), s.Message("ann", "@planner with one index")
		s.Receive(request)
		held := s.next("planner")
		s.change(adapters.Edited, request, "@planner add MySQL")
		s.change(adapters.Edited, request, "@planner add Postgres")
		held.reply("A draft.")
		held = s.next("planner", "The request was edited", "add Postgres", "was not sent", "not:SQL")
		if n := strings.Count(held.text(), `kind="edited"`); n != 1 {
			s.Errorf("told of %d edits, where one will do", n)
		}
		s.Receive(correction)
		held.reply("A draft.")
		s.next("planner", "one index")
		s.change(adapters.Edited, correction, "@planner with two indexes")
		s.Crash()
		s.next("planner", "That message was edited", "two indexes", "not:one index").reply("Done.")
		const got = "Got it. I will read that before going on."
		s.wantPosts(got, got, got, "Done.")
	})
}

func TestAnEditThatKeepsTheWordsHoldsNothingBack(t *testing.T) {
	play(t, "", func(s *scene) {
		request := s.Message("ann", "@planner read this link")
		s.Receive(request)
		held := s.next("planner")
		s.change(adapters.Edited, request, "@planner read this  link")
		s.change(adapters.Edited, request, "@planner read this  link\n> A page\n> Its preview")
		held.reply("Read.")
		s.wantPosts("Read.")
	})
}

func TestADeletedCorrectionIsWithdrawn(t *testing.T) {
	play(t, "", func(s *scene) {
		s.Say("ann", "@planner add storage")
		correction := s.Message("ann", "@planner use Postgres")
		s.Receive(correction)
		s.next("planner").reply("A draft.")
		held := s.next("planner", `admin="true"`, "it wins. Only an admin can change what an admin decided")
		s.change(adapters.Deleted, correction, "")
		held.use("read_chat", `{}`)
		s.next("planner", "has been withdrawn", "not:[deleted]", "not:wins", "not:Postgres")
	})
}
