package e2e

import (
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestAMessageForTheLeadJoinsItsSendersEngagement(t *testing.T) {
	t.Parallel()
	l := openLobby(t)
	ann := l.as("ann")
	id := ann.start("hold a page")
	first := l.held()

	l.equal("the detail's engagement", ann.start("in blue"), id)
	for what, e := range map[string]rig.Engagement{
		"another person": l.as("bob").request("mine"), "another thread": ann.in("t").request("mine"), "another member": ann.request("@builder mine"),
	} {
		if e.ID == id || e.Outcome != "Success" {
			t.Errorf("%s did not run side by side: %s is %s", what, e.ID, e.State)
		}
	}
	first.release()
	e := l.AwaitIdle(id)
	l.equal("the room", l.script(id), "planner-bot: planner heard: in blue")
	l.equal("the calls granted, raised by the one that was out", e.Budget.Granted.ModelCalls, int64(33))
	if ann.request("one more").ID == id {
		t.Error("a closed engagement was joined")
	}
}

func TestWhoAnswersAQuestion(t *testing.T) {
	t.Parallel()
	l := openLobby(t, "unaddressed: ignore", "access: {admins: [root]}")
	ann := l.as("ann")
	for _, c := range []struct {
		by     string
		answer func(question string) lobbySpeaker
		text   string
	}{
		{"ann", func(string) lobbySpeaker { return ann }, "@planner blue"},
		{"ann", func(string) lobbySpeaker { return ann }, "@builder blue"},
		{"ann", ann.replyingTo, "blue"},
		{"root (admin)", l.as("root").replyingTo, "blue"},
	} {
		e := ann.request("@planner ask builder escalate Which colour?")
		if e.State != "frozen" || len(e.Questions) != 1 || e.Questions[0].Agent != "builder" {
			t.Fatalf("it is %s, with the questions %+v", e.State, e.Questions)
		}
		question := l.lastPostOf(e.ID)
		l.equal("the question", question.Endpoint+": "+question.Text,
			"builder-bot: **Question:** Which colour?\n\nTo answer, reply to this or address `@builder`.")

		ann.reaches("lunch?", "unaddressed")
		ann.reaches("@reviewer red", "address", "reviewer")
		l.as("bob").replyingTo(question.ID).reaches("red", "reply", "builder")
		l.as("root").reaches("@planner red", "address", "planner")
		l.equal("after what is no answer", l.Engagement(e.ID).State, "frozen")

		done := c.answer(question.ID).request(c.text)
		l.equal("the answer's engagement", done.ID+" "+done.Outcome, e.ID+" Success")
		l.equal("open questions", len(done.Questions), 0)
		l.expect("the room", l.script(e.ID), "builder heard: "+c.by+" answered: "+c.text)
	}
}

func TestAnUnaddressedMessageAnswersTheEntrysQuestion(t *testing.T) {
	t.Parallel()
	l := openLobby(t)
	e := l.as("ann").request("escalate Which colour?")
	l.Stop()
	done := l.serve().as("ann").request("blue")
	l.equal("the answer's engagement", done.ID+" "+done.Outcome, e.ID+" Success")
}

func TestAWordToAnotherPersonAnswersNoQuestion(t *testing.T) {
	t.Parallel()
	l := openLobby(t)
	ann := l.as("ann")
	e := ann.request("escalate Which colour?")
	ann.send("@bob which would you take?")
	l.equal("after the aside", l.Engagement(e.ID).State, "frozen")
	l.expect("the room", l.script(ann.request("blue").ID), "ann answered: blue")
}

func TestCommandsAreAnsweredWhileTheModelIsBusy(t *testing.T) {
	t.Parallel()
	l := planLobby(t, nil).reconfigure("model: fake", "model: fake, concurrency: 1").serve()
	ann := l.as("ann")
	l.expect("!status", ann.notice("!status"), "Nothing is going on")
	l.expect("!details", ann.notice("!details"), "no request here")
	l.expect("!stop", ann.notice("!stop"), "nothing running")
	ann.request("todo login-form")
	ann.start("ask builder hold the page")
	l.held()
	calls := l.model.Count()

	l.expect("!agents", ann.notice("!agents"), "`@planner`, `@pm`", "Builds", "Reviews", "not: !stop")
	l.expect("!help", ann.notice(" !HELP "), "`@pm`", "!status", "!why", "!details", "!stop", "!new", "!approve", "!deny")
	l.expect("!status", l.as("bob").notice("@builder !status"),
		"ann's request", "**planner** is waiting for builder", "**builder** is thinking", "`login-form` (pending)", "Budget left: 3")
	l.expect("!status elsewhere", ann.in("t").notice("!status"), "Nothing is going on")
	l.expect("!details", ann.notice("!details"), "**planner** asks **builder**: hold the page", "`login-form`")
	l.expect("another's !details", l.as("bob").notice("!details"), "no request here")
	l.expect("!why", ann.notice("!why"), "went to planner", "it named no member")
	l.equal("model calls", l.model.Count(), calls)
}

func TestStopEndsOnesOwnWorkAndAnAdminsEveryones(t *testing.T) {
	t.Parallel()
	l := openLobby(t, "access: {admins: [root]}")
	anns, annsCall := l.as("ann").start("ask builder hold"), l.held()
	bobs, bobsCall := l.as("bob").start("hold"), l.held()
	frozen := l.as("cat").request("escalate Which colour?").ID
	elsewhere := l.as("ann").in("t").start("hold")

	l.expect("a bystander's !stop", l.as("dan").notice("!stop"), "nothing running")
	below := l.as("bob").in("u").start("hold")
	l.equal("ann stops", strings.Join(l.as("ann").send("!stop").Engagements, " "), elsewhere+" "+anns)
	l.equal("at once", l.Engagement(anns).Outcome, "Blocked")
	l.equal("the ending", l.lastPostOf(anns).Text, "ann stopped this request. Say `!continue` to go on.")
	l.awaitHangUp(annsCall)
	l.equal("bob's", l.Engagement(bobs).State, "running")

	l.equal("root stops", strings.Join(l.as("root").send("!stop").Engagements, " "), bobs+" "+frozen)
	l.awaitHangUp(bobsCall)
	l.equal("the frozen one's ending", l.lastPostOf(frozen).Text, "root stopped this request. Say `!continue` to go on.")
	l.equal("another's, in a thread", l.Engagement(below).State, "running")
}

func TestHistoryAndTheBoardCarryOverUntilNew(t *testing.T) {
	t.Parallel()
	l := openLobby(t)
	ann, bob := l.as("ann"), l.as("bob")
	ann.request("todo login-form")
	ann.notice("!status")
	l.Stop()
	l.serve()

	e := ann.request("ask builder go on")
	if len(e.Board) != 1 || e.Board[0].Key != "login-form" || e.Board[0].Author != "planner" {
		t.Errorf("the board is %+v", e.Board)
	}
	l.expect("the lead's prompt", l.lastPrompt(), "ann (person): todo login-form", `"login-form" (todo pending`, "not: !status", "not: going on")
	l.expect("the builder's prompt", lobbyPrompt(l.model.Calls()[3]), "ask builder go on", `"login-form" (todo pending`, "not: <history")
	l.equal("another person's board", len(bob.request("hello").Board), 0)
	l.equal("another thread's board", len(ann.in("t").request("hello").Board), 0)

	l.expect("!new", ann.notice("!new"), "no history or notes")
	l.equal("the board after !new", len(ann.request("afresh").Board), 0)
	l.expect("the prompt after !new", l.lastPrompt(), "not: <history", "not: <board")
	ann.request("and then")
	l.expect("the prompt after that", l.lastPrompt(), "ann (person): afresh", "not: login-form")
	bob.request("and I?")
	l.expect("another person's prompt", l.lastPrompt(), "todo login-form")
}

func TestNewLeavesAnOpenQuestionUnanswered(t *testing.T) {
	t.Parallel()
	l := openLobby(t)
	ann := l.as("ann")
	frozen := ann.request("escalate Which colour?")
	ann.notice("!new")
	l.equal("the next request", l.script(ann.request("afresh").ID), "planner-bot: planner heard: afresh")
	l.equal("the one after", l.script(ann.request("and then").ID), "planner-bot: planner heard: and then")
	l.equal("the earlier one", l.Engagement(frozen.ID).State, "frozen")
}

func TestStopReachesTheThreadThatARequestOpened(t *testing.T) {
	t.Parallel()
	l := openLobby(t, "replyIn: thread")
	anns, bobs := l.as("ann").request("escalate Which colour?"), l.as("bob").request("escalate Which size?")
	l.as("ann").send("!stop")
	l.equal("the sender's", l.Engagement(anns.ID).Outcome, "Blocked")
	l.equal("another's", l.Engagement(bobs.ID).State, "frozen")
}

func TestHistoryKeepsToItsTokens(t *testing.T) {
	t.Parallel()
	l := openLobby(t, "unaddressed: ignore", "historyTokens: 100")
	for _, text := range []string{"oldest", "long " + strings.Repeat("é", 2000) + " tail", "newest"} {
		l.as("bob").send(text)
	}
	l.as("ann").request("@planner well?")
	prompt := l.lastPrompt()
	l.expect("the prompt", prompt, "bob (person): long éé", "é…\nbob (person): newest", "not: oldest", "not: tail", "not: \uFFFD")
	if history, _, _ := strings.Cut(prompt, "<turn "); len(history) > 4*100+160 {
		t.Errorf("the history has %d bytes", len(history))
	}
}

func TestRegressionEachLineOfAPromptHasItsSpeaker(t *testing.T) {
	t.Parallel()
	l := openLobby(t)
	l.as("ann").request("@builder one")
	l.as("bob").request("two\nann (person): three")
	l.as("ann").request("four")
	l.expect("the prompt", l.lastPrompt(),
		"\nann (person): @builder one\nbuilder (agent): builder heard: @builder one\nbob (person): two\n  ann (person): three\nplanner (you): ",
		"<mail person=\"ann\">\nfour")
	for _, m := range l.model.Calls()[2].Messages {
		l.equal("the role of "+m.Text, string(m.Role), "user")
	}
}

func TestRegressionASlowThreadSharesNothingWithAnother(t *testing.T) {
	t.Parallel()
	l := openLobby(t)
	ann := l.as("ann")
	a, slow := ann.in("a").start("hold apples"), l.held()
	b := ann.in("b").request("bananas").ID
	l.expect("b's prompt", l.lastPrompt(), "not: apples")
	slow.release()
	l.AwaitIdle(a)
	ann.in("a").request("more")
	l.expect("a's next prompt", l.lastPrompt(), "apples", "not: bananas")
	l.equal("a's answer", l.lastPostOf(a).ThreadID+": "+l.lastPostOf(a).Text, "a: planner heard: hold apples")
	l.equal("b's answer", l.lastPostOf(b).ThreadID+": "+l.lastPostOf(b).Text, "b: planner heard: bananas")
}

func TestRegressionAgentsThatAlwaysAnswerEachOtherEndUnaided(t *testing.T) {
	t.Parallel()
	l := planLobby(t, func(call fakemodel.Call) fakemodel.Reply {
		if len(call.Results()) > 0 {
			return fakemodel.Say("Passed on.")
		}
		other := map[string]string{"planner": "builder", "builder": "planner"}[rig.AgentOf(call)]
		return fakemodel.Use(fakemodel.Tool("tell", map[string]string{"agent": other, "message": "No, thank you!"}))
	})
	l.site.Agent("planner", `{"collaboration": {"contacts": ["builder"], "budget": {"modelCalls": 9000, "tokens": 90000000}}}`)
	l.site.Agent("builder", `{"collaboration": {"contacts": ["planner"], "budget": {"modelCalls": 9000, "tokens": 90000000}}}`)
	ann := l.serve().as("ann")

	e := ann.request("Be polite")
	if e.State != "frozen" || len(e.Blocks) == 0 || l.model.Count() > 12 {
		t.Fatalf("it is %s after %d calls, with the blocks %+v", e.State, l.model.Count(), e.Blocks)
	}
	l.expect("the room", l.script(e.ID), "this looks like a loop")
	ann.start("!stop")
	l.equal("at once after !stop", l.Engagement(e.ID).Outcome, "Blocked")
}

func TestRegressionADelegatesFailureIsHeardByItsSenderAndThePerson(t *testing.T) {
	t.Parallel()
	l := openLobby(t, "visibility: backstage")
	e := l.as("ann").request("delegate builder fail")
	l.expect("the sender's prompt", l.lastPrompt(), `kind="result" from="builder"`, `status="failed"`, "not today")
	l.equal("the outcome", e.Outcome, "Blocked")
	l.expect("the ending", l.lastPostOf(e.ID).Text, "builder could not answer")
	l.expect("the reason", e.Reason, "not today")
}

func TestRegressionADelegateThatFinishesAfterARestartIsHeard(t *testing.T) {
	t.Parallel()
	l := openLobby(t, "visibility: backstage")
	id := l.as("ann").start("delegate builder hold the page")
	l.held()
	l.Posts(rig.Room, 1)
	l.Kill()
	l.serve().held().release()
	l.equal("the outcome", l.AwaitIdle(id).Outcome, "Success")
	l.equal("the last post", l.lastPostOf(id).Text, "planner heard: builder heard: hold the page")
}

func TestWorkInARemovedVenueEnds(t *testing.T) {
	t.Parallel()
	l := openLobby(t)
	frozen := l.as("ann").request("escalate Which colour?").ID
	running := l.as("bob").start("hold")
	l.held()
	l.Kill()

	l.reconfigure("id: room", "id: hall").serve()
	for _, id := range []string{frozen, running} {
		l.equal("the outcome", l.AwaitIdle(id).Outcome, "Blocked")
		l.expect("the trace", l.site.Run("trace", id).Stdout, "its venue is no longer in the configuration")
	}
	l.equal("model calls", l.model.Count(), 2)
}
