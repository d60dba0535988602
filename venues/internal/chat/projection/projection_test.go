package projection_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/venues/internal/chat/projection"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

const planner, builder, reviewer = scenario.Planner, scenario.Builder, scenario.Reviewer

// account is the end of a summary. A call on the stage costs 250 tokens or, if it fails, its input.
func account(ending, cost string, lines ...string) string {
	if ending != "" {
		ending += "\n\n"
	}
	return "- " + strings.Join(lines, "\n- ") + "\n\n" + ending + "Cost: " + cost + "."
}

// In every scene the reviewer is the entry and the planner leads, so that the two can be told apart.
var scenes = map[string]struct {
	play                        func(*scenario.Play)
	visible, summary, backstage []string
}{
	"an answer alone": {
		play:      func(p *scenario.Play) { p.Replies(planner, "Yes.") },
		visible:   []string{"planner: Yes."},
		summary:   []string{"planner: Yes."},
		backstage: []string{"planner: Yes."},
	},
	"silence": {
		play: func(p *scenario.Play) { p.Replies(planner, "NO_REPLY") },
	},
	"every kind of mail": {
		play: func(p *scenario.Play) {
			p.Calls(planner, scenario.Ask(builder, "How long?"))
			p.Replies(builder, "Two days.")
			p.Calls(planner, scenario.FollowUp(2, "Sure?"))
			p.Replies(builder, "- quite")
			p.Calls(planner, scenario.Tell(reviewer, "Soon."))
			p.Replies(reviewer, "Noted.")
			p.Calls(planner, scenario.Call(engagement.ToolDelegate, scenario.Args{"agent": builder, "brief": "Build.", "deliverable": "A page."}))
			p.Replies(planner, "NO_REPLY")
			p.Replies(builder, "Built.")
			p.Replies(planner, "Done.")
		},
		visible: []string{
			"planner: **Asks builder:** How long?", "builder: **To planner:** Two days.",
			"planner: **Follows up with builder:** Sure?", "builder: **To planner:**\n\n- quite",
			"planner: **Tells reviewer:** Soon.",
			"planner: **Delegates to builder:** Build.\n\n**Deliverable:** A page.", "builder: **To planner:** Built.",
			"planner: Done.",
		},
		summary: []string{"reviewer: Done.\n\n" + account("", "10 model calls, 2,500 tokens",
			"**builder:** Built.", "**reviewer** took note.")},
		backstage: []string{"planner: Done."},
	},
	"interim replies": {
		play: func(p *scenario.Play) {
			p.Calls(planner, scenario.Delegate(builder, "One."), scenario.Delegate(builder, "Two."))
			p.Replies(planner, "On it.")
			p.Replies(builder, "First.")
			p.Replies(planner, "Half way.")
			p.Replies(builder, "Second.")
			p.Replies(planner, "Done.")
		},
		visible: []string{
			"planner: **Delegates to builder:** One.", "planner: **Delegates to builder:** Two.", "planner: On it.",
			"builder: **To planner:** First.", "planner: Half way.", "builder: **To planner:** Second.", "planner: Done.",
		},
		summary: []string{"reviewer: Done.\n\n" + account("", "6 model calls, 1,500 tokens",
			"**builder:** Second.")},
		backstage: []string{"planner: On it.", "planner: Done."},
	},
	"an interim reply that stays the last is posted once": {
		play: func(p *scenario.Play) {
			p.Calls(planner, scenario.Delegate(builder, "One."), scenario.Delegate(builder, "Two."))
			p.Replies(planner, "NO_REPLY")
			p.Replies(builder, "First.")
			p.Replies(planner, "Enough.")
			p.Replies(builder, "Second.")
			p.Replies(planner, "NO_REPLY")
		},
		visible: []string{
			"planner: **Delegates to builder:** One.", "planner: **Delegates to builder:** Two.",
			"builder: **To planner:** First.", "planner: Enough.", "builder: **To planner:** Second.",
		},
		summary: []string{"reviewer: Enough.\n\nFrom builder:\nSecond.\n\n" + account("", "6 model calls, 1,500 tokens",
			"**builder:** Second.")},
		backstage: []string{"planner: Enough."},
	},
	"each of a person's mails has its reply": {
		play: func(p *scenario.Play) {
			p.Say("In blue.")
			p.Replies(planner, "A page.")
			p.Replies(planner, "A blue page.")
		},
		visible:   []string{"planner: A page.", "planner: A blue page."},
		summary:   []string{"planner: A page.\n\nA blue page."},
		backstage: []string{"planner: A page.", "planner: A blue page."},
	},
	"a question, and a stop": {
		play: func(p *scenario.Play) {
			p.Calls(planner, scenario.Ask(builder, "Build."))
			p.Calls(builder, scenario.Escalate("Which colour?"))
			p.Stop()
		},
		visible: []string{
			"planner: **Asks builder:** Build.", "builder asks: **Question:** Which colour?\n\nTo answer, reply to this or address `@builder`.", "planner: Ada stopped this request. Say `!continue` to go on.",
		},
		summary: []string{
			"reviewer asks: **Question from builder:** Which colour?\n\nTo answer, reply to this or address `@planner`.",
			"reviewer: " + account("Ada stopped this request. Say `!continue` to go on.", "2 model calls, 500 tokens", "**builder** was stopped."),
		},
		backstage: []string{"planner asks: **Question from builder:** Which colour?\n\nTo answer, reply to this or address `@planner`.", "planner: Ada stopped this request. Say `!continue` to go on."},
	},
	"an approval that nobody gives": {
		play: func(p *scenario.Play) {
			p.Calls(planner, scenario.Ask(builder, "Build."))
			p.Calls(builder, scenario.Call(scenario.WriteFile, scenario.Args{"path": "a"}))
			p.Wait(24 * time.Hour)
		},
		visible: []string{"planner: **Asks builder:** Build.", "builder asks: " + approval, "builder: " + unapproved},
		summary: []string{
			"reviewer asks: " + approval,
			"reviewer: " + account(unapproved, "2 model calls, 500 tokens", "**builder** was stopped."),
		},
		backstage: []string{"planner asks: " + approval, "planner: " + unapproved},
	},
	"a failure, whose error stays out": {
		play: func(p *scenario.Play) {
			p.Calls(planner, scenario.Ask(builder, "Build."))
			p.Fails(builder, event.ProviderError, "no *key*")
			p.Replies(planner, "All is well.")
		},
		visible: []string{
			"planner: **Asks builder:** Build.", `builder: **To planner:** I could not answer, because something went wrong.`,
			"planner: All is well.", "builder: " + failed,
		},
		summary:   []string{"reviewer: All is well.\n\n" + account(failed, "3 model calls, 618 tokens", "**builder** could not answer.")},
		backstage: []string{"planner: All is well.", "planner: " + failed},
	},
	"an answer that is cut off inside a code block": {
		play: func(p *scenario.Play) {
			p.Responds(planner, engagement.Respond{Text: "```\na\n```\n````go\n```", Truncated: true})
		},
		visible:   []string{"planner: ```\na\n```\n````go\n```", "planner: " + cutOff},
		summary:   []string{"planner: ```\na\n```\n````go\n```\n````\n\n" + cutOff},
		backstage: []string{"planner: ```\na\n```\n````go\n```", "planner: " + cutOff},
	},
	"a removed venue": {
		play:      func(p *scenario.Play) { p.Do(engagement.Abandon{}) },
		visible:   []string{"planner: " + removed},
		summary:   []string{"planner: " + removed},
		backstage: []string{"planner: " + removed},
	},
}

const (
	approval = "**Approval needed:** builder wants to use `write_file` for Ada.\n\n- `path`: `a`\n\n" +
		"Answer `!approve 0a1b2-1` or `!deny 0a1b2-1`."
	unapproved = "I stopped because nobody approved write_file within 24 hours. Ask again if you still want it."
	failed     = "builder could not answer, because something went wrong. Try again, and tell an admin if it keeps happening."
	cutOff     = "The answer of planner was cut off, because it is too long. Say `!continue` to go on."
	removed    = "I stopped because this team no longer works here. Ask an admin where to send your request."
)

func TestWhatTheRoomSees(t *testing.T) {
	for name, scene := range scenes {
		for visibility, want := range map[event.Visibility][]string{
			event.Visible: scene.visible, event.Summary: scene.summary, event.Backstage: scene.backstage,
		} {
			t.Run(name+"/"+string(visibility), func(t *testing.T) {
				p := scenario.New(t)
				p.Setting.Visibility, p.Setting.Entry = visibility, reviewer
				p.Open("Plan a page")
				scene.play(p)
				if p.Ending == nil {
					t.Fatalf("the scene does not end:\n%s", scenario.Describe(p.Journal))
				}
				expectRoom(t, p, want...)
			})
		}
	}
}

func TestAContactThatIsNoMemberNeverPosts(t *testing.T) {
	p := scenario.New(t)
	delete(p.Setting.Endpoints, builder)
	p.Open("Plan a page")
	p.Calls(planner, scenario.Ask(builder, "Build."))
	p.Calls(builder, scenario.Ask(reviewer, "May I?"))
	p.Replies(reviewer, "Do.")
	p.Calls(builder, scenario.Escalate("Which colour?"))
	p.Answer("Blue.")
	p.Fails(builder, event.ProviderError, "no *key*")
	p.Replies(planner, "Sorry.")
	expectRoom(t, p, "planner: **Asks builder:** Build.", "reviewer: **To builder:** Do.",
		"planner asks: **Question from builder:** Which colour?\n\nTo answer, reply to this or address `@planner`.", "planner: Sorry.", "planner: "+failed)
}

func TestALoopPausesAndStalls(t *testing.T) {
	p := scenario.New(t)
	p.Setting.Visibility, p.Policy.Limits.MaxDepth = event.Backstage, 1
	p.Open("Plan a page")
	p.Calls(planner, scenario.Ask(builder, "Build."))
	p.Calls(builder, scenario.Ask(reviewer, "May I?"))
	p.Wait(24 * time.Hour)
	expectRoom(t, p, "planner asks: I paused because this looks like a loop: the work has been handed on too many times in a row. Reply to say how to go on, or say `!stop`.",
		"planner: I stopped because this looked like a loop, and nobody said how to go on within 24 hours. Ask again, with more detail.")
}

func TestQuestionsArePostedOneAtATime(t *testing.T) {
	p := scenario.New(t)
	p.Setting.Visibility = event.Backstage
	p.Open("Plan a page")
	p.Calls(planner, scenario.Ask(builder, "Build."), scenario.Ask(reviewer, "Review."))
	p.Calls(builder, scenario.Escalate("Colour?"))
	p.Calls(reviewer, scenario.Escalate("Size?"))
	first := "planner asks: **Question from builder:** Colour?\n\nTo answer, reply to this or address `@planner`."
	expectRoom(t, p, first)
	p.Answer("Blue.")
	expectRoom(t, p, first, "planner asks: **Question from reviewer:** Size?\n\nTo answer, reply to this or address `@planner`.")
}

func TestAResultAtTheEndOfItsBudgetSaysSo(t *testing.T) {
	p := scenario.New(t)
	p.Terms(builder).Budget.ModelCalls = 1
	p.Open("Plan a page")
	p.Calls(planner, scenario.Ask(builder, "Build."))
	p.Replies(builder, "Half.")
	p.Calls(planner, scenario.Ask(builder, "More."))
	p.Fails(builder, event.OutOfTime, "")
	expectRoom(t, p, "planner: **Asks builder:** Build.", "builder: **To planner, at the end of my budget:** Half.",
		"planner: **Asks builder:** More.", "builder: **To planner:** My budget ran out before I could answer.")
}

func TestTheSummaryHasTheChecksAndTheRecordOnlyIfAgentsCollaborated(t *testing.T) {
	summary := func(play func(*scenario.Play)) string {
		p := scenario.New(t)
		p.Setting.Visibility, p.Setting.Lead = event.Summary, builder
		p.Setting.Recording.Repo = "acme/shop"
		p.Open("Test it")
		p.Calls(builder, scenario.Call(scenario.RunTests, scenario.Args{}))
		p.Reports(builder, scenario.Exited(0))
		play(p)
		p.Replies(builder, "Green.")
		post := projection.Posts(p.State, 0)[0]
		if post.LinksIssue != p.Collaborated() {
			t.Errorf("LinksIssue is %v", post.LinksIssue)
		}
		return post.Text
	}
	if got := summary(func(*scenario.Play) {}); got != "Green." {
		t.Errorf("alone: %q", got)
	}
	got := summary(func(p *scenario.Play) {
		p.Calls(builder, scenario.Ask(reviewer, "Look."))
		p.Replies(reviewer, "Fine.")
	})
	want := "Green.\n\n" + account("", "4 model calls, 1,000 tokens",
		"**reviewer:** Fine.", "**Checks:** `run_tests` passed.")
	if got != want {
		t.Errorf("together:\n%q, want\n%q", got, want)
	}
}

func TestTheSummaryHasEachDecisionOnAnApproval(t *testing.T) {
	p := scenario.New(t)
	p.Setting.Visibility, p.Setting.Lead = event.Summary, builder
	p.Policy.AdminsApprove = true
	p.Open("Write it")
	p.Calls(builder, scenario.Call(scenario.WriteFile, scenario.Args{"path": "a"}))
	p.Deny(scenario.Grace)
	p.Calls(builder, scenario.Call(scenario.WriteFile, scenario.Args{"path": "b"}))
	p.Approve(scenario.Grace)
	p.Reports(builder, engagement.Report{Text: "Written."})
	p.Replies(builder, "Done.")

	posts := projection.Posts(p.State, 0)
	if want := strings.Replace(approval, "Answer", "An admin can answer", 1); posts[0].Text != want {
		t.Errorf("the approval is\n%q, want\n%q", posts[0].Text, want)
	}
	want := "Done.\n\n" + account(`Not everything was done: write_file for "a" did not run, as Grace denied it. Ask again if you still want it, or say what to do instead.`, "3 model calls, 750 tokens",
		"Grace denied `write_file`.", "Grace approved `write_file`.")
	if posts[2].Text != want {
		t.Errorf("the summary is\n%q, want\n%q", posts[2].Text, want)
	}
}

func TestFilesReachTheRoomOnceWithTheAnswer(t *testing.T) {
	var files []event.Attachment
	for i := range event.MaxAttachments + 1 {
		files = append(files, scenario.File(fmt.Sprint("f", i)))
	}
	for _, visibility := range []event.Visibility{event.Visible, event.Summary, event.Backstage} {
		p := scenario.New(t)
		p.Setting.Visibility = visibility
		p.Open("Draw")
		p.Calls(planner, scenario.Ask(builder, "Draw."))
		p.Calls(builder, scenario.Call(scenario.GenerateImage, scenario.Args{}))
		p.Reports(builder, engagement.Report{Text: "Drawn.", Attachments: files})
		p.Replies(builder, "Here.")
		p.Replies(planner, "Look.")

		posts := projection.Posts(p.State, 0)
		posts = slices.DeleteFunc(posts, func(post projection.Post) bool { return len(post.Attachments) == 0 })
		if len(posts) != 1 || !slices.Equal(posts[0].Attachments, files[:event.MaxAttachments]) ||
			!strings.HasPrefix(posts[0].Text, "Look.\n\nLeft out, as a reply takes at most 8 files: f8.") {
			t.Errorf("%s: the posts with files are %+v", visibility, posts)
		}
	}
}

// expectRoom projects each step as a gateway would, and checks that no event has two posts.
func expectRoom(t *testing.T, p *scenario.Play, want ...string) {
	t.Helper()
	var got []string
	seq := 0
	for _, step := range p.Steps {
		for _, post := range projection.Posts(step.After, len(step.Before.Journal)) {
			if post.Seq <= seq {
				t.Errorf("a post for event %d follows one for %d", post.Seq, seq)
			}
			seq = post.Seq
			speaker := string(post.Agent)
			if post.Question != "" {
				speaker += " asks"
			}
			got = append(got, speaker+": "+post.Text)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("the room saw\n%q, want\n%q", got, want)
	}
}

func TestAPeersSilenceAndACutOffResultAreWorded(t *testing.T) {
	p := scenario.New(t)
	p.Open("Plan a page")
	p.Calls(planner, scenario.Ask(builder, "Build."), scenario.Ask(reviewer, "Review."))
	p.Replies(reviewer, engagement.Silence)
	p.Responds(builder, engagement.Respond{Text: "Half", Truncated: true})
	expectRoom(t, p, "planner: **Asks builder:** Build.", "planner: **Asks reviewer:** Review.",
		"reviewer: **To planner:** I have nothing to add.", "builder: **To planner, cut off because it is too long:** Half")
}

func TestTheSummaryShowsResultsThatTheLeadMetWithSilence(t *testing.T) {
	p := scenario.New(t)
	p.Setting.Visibility = event.Summary
	p.Open("Plan a page")
	p.Calls(planner, scenario.Delegate(builder, "Build."))
	p.Replies(planner, engagement.Silence)
	p.Replies(builder, "Built.")
	p.Replies(planner, engagement.Silence)
	expectRoom(t, p, "planner: From builder:\nBuilt.\n\n"+
		account("", "4 model calls, 1,000 tokens", "**builder:** Built."))
}

func TestTheSummaryHasWhatEachAgentFoundAndWhatIsLeft(t *testing.T) {
	p := scenario.New(t)
	p.Setting.Visibility = event.Summary
	p.Open("Plan a page")
	p.Calls(planner, scenario.BoardWrite("docs", event.Todo, "Write the *docs*."), scenario.Ask(builder, "Build."), scenario.Ask(reviewer, "Review."))
	p.Replies(builder, "## Result\n```go\ncode\n```\n- **Fixed** `a.go`: 2**3, see [this](http://x.invalid).")
	p.Replies(reviewer, strings.Repeat("This sentence has thirty runes. ", 20))
	p.Replies(planner, "Done.")
	expectRoom(t, p, "planner: Done.\n\n"+account("", "4 model calls, 1,000 tokens",
		`**builder:** Result Fixed a.go: 2\*\*3, see \[this\](http://x.invalid).`,
		"**reviewer:** "+strings.Repeat("This sentence has thirty runes. ", 6)+"…", `**Left to do:** Write the \*docs\*.`))
}

func TestTheSummaryHasTheCostInDollarsOnlyIfEveryCallHasAPrice(t *testing.T) {
	priced := event.CallDetails{Price: &event.Price{Input: 30, Output: 150}}
	for want, builders := range map[string]event.CallDetails{"750 tokens, about $0.04.": priced, "750 tokens.": {}} {
		p := scenario.New(t)
		p.Setting.Visibility = event.Summary
		p.Open("Plan a page")
		p.Responds(planner, engagement.Respond{Calls: []event.ToolCall{scenario.Ask(builder, "Build.")}, Usage: p.Usage, CallDetails: priced})
		p.Responds(builder, engagement.Respond{Text: "Built.", Usage: p.Usage, CallDetails: builders})
		p.Responds(planner, engagement.Respond{Text: "Done.", Usage: p.Usage, CallDetails: priced})
		if got := projection.Posts(p.State, 0)[0].Text; !strings.HasSuffix(got, want) {
			t.Errorf("the summary does not end with %q:\n%s", want, got)
		}
	}
}

func TestThePullRequestIsLinkedHoweverTheWorkEnds(t *testing.T) {
	const url = "https://github.com/acme/shop/pull/2"
	for want, end := range map[string]func(*scenario.Play){
		"The pull request is ready for your review: " + url:         func(p *scenario.Play) { p.Replies(builder, "Fixed.") },
		"Say `!continue` to go on. The pull request so far: " + url: func(p *scenario.Play) { p.Stop() },
	} {
		p := scenario.New(t)
		p.Setting.Lead = builder
		p.Open("Fix it")
		p.Calls(builder, scenario.Call(scenario.GenerateImage, scenario.Args{}))
		p.Reports(builder, engagement.Report{PullRequest: &event.PullRequest{Repo: "acme/shop", Number: 2, URL: url}})
		end(p)
		if posts := projection.Posts(p.State, 0); !strings.HasSuffix(posts[len(posts)-1].Text, want) {
			t.Errorf("the room reads %q, want %q", posts[len(posts)-1].Text, want)
		}
	}
}

func TestTheSummarySaysThatACheckIsOutOfDate(t *testing.T) {
	p := scenario.New(t)
	p.Setting.Visibility, p.Setting.Lead = event.Summary, builder
	p.Open("Fix it")
	p.Calls(builder, scenario.Call(scenario.RunTests, scenario.Args{}), scenario.Ask(reviewer, "Look."))
	p.Reports(builder, engagement.Report{Check: &event.Check{Tool: scenario.RunTests, Evidence: "L1", Content: "before"}, Content: "after"})
	p.Replies(reviewer, "Fine.")
	p.Replies(builder, "Green.")
	if got := projection.Posts(p.State, 0)[0].Text; !strings.Contains(got, "`run_tests` passed, but has not run since the last change.") {
		t.Errorf("the summary is %q", got)
	}
}

func TestEveryRoomIsToldOfAnOutdatedCheck(t *testing.T) {
	for _, visibility := range []event.Visibility{event.Visible, event.Summary, event.Backstage} {
		for exitCode, want := range []string{"passed", "failed"} {
			p := scenario.New(t)
			p.Setting.Visibility, p.Setting.Lead = visibility, builder
			p.Open("Fix it")
			p.Calls(builder, scenario.Call(scenario.RunTests, scenario.Args{}))
			p.Reports(builder, engagement.Report{Check: &event.Check{Tool: scenario.RunTests, Evidence: "L1", ExitCode: exitCode, Content: "before"}, Content: "after"})
			p.Replies(builder, "Changed.")
			posts := projection.Posts(p.State, 0)
			if got := posts[len(posts)-1].Text; !strings.Contains(got, "`run_tests` "+want+" before the last change, and did not run again.") {
				t.Errorf("%s: the room reads %q", visibility, got)
			}
		}
	}
}

func TestWorkThatRanOutWhileACheckFailedCanBeContinued(t *testing.T) {
	p := scenario.New(t)
	p.Open("Fix it")
	p.Calls(planner, scenario.Ask(builder, "Fix it."))
	p.Calls(builder, scenario.Call(scenario.RunTests, scenario.Args{}))
	p.Reports(builder, scenario.Exited(1))
	p.Fails(builder, event.OutOfTime, "")
	p.Replies(planner, "It is not fixed.")
	posts := projection.Posts(p.State, 0)
	if got := posts[len(posts)-1].Text; !p.CanResume() || !strings.HasSuffix(got, "changed nothing. The work also reached its limit. Say `!continue` to go on.") {
		t.Errorf("the room reads %q", got)
	}
}
