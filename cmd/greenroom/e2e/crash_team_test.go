package e2e

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// crashMark is a word that traces a text to its request, to the model call that wrote it, and to
// its paragraph. No two calls answer alike, so a call that was made again shows wherever it is quoted.
type crashMark struct{ request, call, paragraph int }

func (m crashMark) String() string { return fmt.Sprintf("r%dc%dp%d", m.request, m.call, m.paragraph) }

var crashMarkPattern = regexp.MustCompile(`r(\d+)c(\d+)p(\d+)`)

// crashFiller begins each paragraph of the long answer.
var crashFiller = strings.Repeat("word ", 300)

func crashMarksIn(text string) (marks []crashMark) {
	for _, match := range crashMarkPattern.FindAllStringSubmatch(strings.ReplaceAll(text, crashFiller, ""), -1) {
		var n [3]int
		for i := range n {
			n[i], _ = strconv.Atoi(match[i+1])
		}
		marks = append(marks, crashMark{n[0], n[1], n[2]})
	}
	return marks
}

// crashKind is the words that open an engagement's request. All but the first get one short answer.
type crashKind string

const (
	kindRequest crashKind = "Please handle"
	// kindCorrection opens an engagement only if it comes after its work has ended.
	kindCorrection crashKind = "Also mind"
	kindReminder   crashKind = "Remind them of"
	// kindReport is a schedule of the venues file. Its mark has the number of its room, and not of a request.
	kindReport crashKind = "Report on"
)

// crashJob is what an engagement is for.
type crashJob struct {
	kind    crashKind
	request int
}

func crashJobOf(text string) (job crashJob, ok bool) {
	for _, kind := range []crashKind{kindRequest, kindCorrection, kindReminder, kindReport} {
		if _, rest, found := strings.Cut(text, string(kind)); found {
			if marks := crashMarksIn(rest); len(marks) > 0 {
				return crashJob{kind, marks[0].request}, true
			}
		}
	}
	return job, false
}

// The words by which people know a post.
const (
	crashQuestion   = "Which colour"
	crashApproval   = "Approval needed"
	crashDelegation = "Please review"
)

// crashStory is what one request adds to the script.
type crashStory struct {
	// deploys has the builder call a tool that needs approval, which an admin gives unless it is denied.
	deploys, denied bool
	// reminds has the builder schedule a reminder.
	reminds bool
	// corrected has the person write again as a model call arrives, at some point after their answer.
	corrected bool
	// stoppedAt is the post after which the person stops the work. That work never ends by itself.
	stoppedAt string
	// inRepo has the builder work in a repository, where it deploys with a command.
	inRepo bool
}

var crashStories = []crashStory{
	{},
	{corrected: true},
	{corrected: true},
	{deploys: true},
	{deploys: true},
	{deploys: true, corrected: true},
	{deploys: true, denied: true},
	{reminds: true},
	{reminds: true, corrected: true},
	{stoppedAt: crashQuestion},
	{deploys: true, stoppedAt: crashApproval},
	{stoppedAt: crashDelegation},
	{stoppedAt: crashDelegation},
}

// crashReminderWait is how long after its call a reminder is due.
const crashReminderWait = 300 * time.Millisecond

// crashStep is a place in an engagement's script.
type crashStep struct {
	crashJob
	agent string
	n     int
}

// crashCall is a call that the model got.
type crashCall struct {
	crashStep
	life int
	// buildsOn holds the calls whose responses were in its prompt.
	buildsOn []int
	// stage counts the earlier responses whose tool calls were made.
	stage int
	// hasResult is set once the reviewer's result is in its prompt, and corrections counts those that are.
	hasResult   bool
	corrections int

	// says is what the room should see of its response, and writes what the board should.
	says   []crashMark
	writes map[string]string
	usage  agents.Usage
}

// crashTeam is the model of a crash trial.
type crashTeam struct {
	// arriving may delay a call, or choose its failure.
	arriving func(call *crashCall, isRetry bool) (reply fakemodel.Reply, failed bool)
	// wantsPreview slows every long answer, and not just half of them.
	wantsPreview atomic.Bool

	mu      sync.Mutex
	stories []crashStory
	calls   []*crashCall
}

func (team *crashTeam) play(in fakemodel.Call) fakemodel.Reply {
	call := readCrashCall(in)
	story := team.storyOf(call)
	team.mu.Lock()
	isRetry := slices.ContainsFunc(team.calls, func(c *crashCall) bool { return c.life == call.life && c.crashStep == call.crashStep })
	reply := call.respond(story, crashMark{request: call.request, call: len(team.calls)})
	team.calls = append(team.calls, call)
	team.mu.Unlock()

	if failure, failed := team.arriving(call, isRetry); failed {
		return failure
	}
	if len(reply.Text) > 1000 && (call.request%2 == 0 || team.wantsPreview.Load()) { // Slow enough for a status message and a preview.
		reply.Pace = func(int, int) { pauseUnlessDone(in.Context, 220*time.Millisecond) }
	}
	return reply
}

func pauseUnlessDone(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func readCrashCall(in fakemodel.Call) *crashCall {
	call := &crashCall{crashStep: crashStep{agent: rig.AgentOf(in)}, writes: map[string]string{}}
	call.life, _ = strconv.Atoi(in.Model)
	_, mails, _ := strings.Cut(in.Messages[0].Text, "<mail") // The history before it is of other requests.
	if call.crashJob = (crashJob{kindRequest, crashMarksIn(mails)[0].request}); call.agent == "planner" {
		mail, _, _ := strings.Cut(mails, "</mail>")
		call.crashJob, _ = crashJobOf(mail)
	}
	for _, m := range in.Messages {
		switch {
		case m.Role == agents.RoleAssistant:
			words := m.Text
			if call.n++; len(m.ToolCalls) > 0 {
				call.stage, words = call.stage+1, m.ToolCalls[0].Arguments
			}
			call.buildsOn = append(call.buildsOn, crashMarksIn(words)[0].call)
		case m.Role == agents.RoleUser:
			call.hasResult = call.hasResult || call.n > 0 && strings.Contains(m.Text, "Reviewed")
			for _, added := range strings.Split(m.Text, `<mail kind="added"`)[1:] {
				call.corrections += strings.Count(added, fmt.Sprint(kindCorrection, " ", crashMark{request: call.request}))
			}
		case strings.Contains(m.Text, "came after you chose it"):
			call.stage--
		}
	}
	return call
}

// cast gives the next request its story.
func (team *crashTeam) cast(story crashStory) {
	team.mu.Lock()
	defer team.mu.Unlock()
	team.stories = append(team.stories, story)
}

func (team *crashTeam) storyOf(call *crashCall) (story crashStory) {
	team.mu.Lock()
	defer team.mu.Unlock()
	if call.kind == kindRequest {
		story = team.stories[call.request]
	}
	return story
}

func (team *crashTeam) received() []*crashCall {
	team.mu.Lock()
	defer team.mu.Unlock()
	return slices.Clone(team.calls)
}

// followsAnswer reports whether a call can come only after the person has answered the question.
func (c *crashCall) followsAnswer() bool {
	asksFirst := c.request%2 == 0
	return c.kind == kindRequest && (c.agent == "reviewer" || c.agent == "builder" && asksFirst || c.agent == "planner" && c.stage > c.request%2)
}

// respond plays the script: the planner asks the builder, puts a question before or after that,
// delegates to the reviewer, says so, and answers at length. It and the builder write to the board.
func (c *crashCall) respond(story crashStory, mark crashMark) (reply fakemodel.Reply) {
	say := func(words string, paragraph int) string {
		mark.paragraph = paragraph
		c.says = append(c.says, mark)
		return words + " " + mark.String()
	}
	write := func(key string) fakemodel.ToolCall {
		c.writes[key] = mark.String()
		return fakemodel.Tool("board_write", map[string]string{"key": key, "kind": "note", "content": mark.String()})
	}
	storyStage := 2 * countIf(story.inRepo)
	switch {
	case c.kind != kindRequest:
		reply = fakemodel.Say(say("Noted", 0))
	case c.agent == "builder" && story.inRepo && c.stage != storyStage && c.stage <= crashRepoCalls:
		reply = fakemodel.Use(write("draft"), crashFileTool(c.stage, mark))
	case c.agent == "builder" && c.stage == storyStage && story.deploys && story.inRepo:
		reply = fakemodel.Use(write("draft"), crashCommand(say("release", 0)))
	case c.agent == "builder" && c.stage == storyStage && story.deploys:
		reply = fakemodel.Use(write("draft"), fakemodel.Tool(crashDeployTool, map[string]string{"what": say("release", 0)}))
	case c.agent == "builder" && c.stage == storyStage && story.reminds:
		reply = fakemodel.Use(write("draft"), fakemodel.Tool("schedule", map[string]string{"prompt": fmt.Sprint(kindReminder, " ", mark), "at": crashReminderWait.String()}))
	case c.agent == "builder" && c.stage == storyStage:
		reply = fakemodel.Use(write("draft"))
	case c.agent == "builder":
		reply = fakemodel.Say(say("Drafted", 0))
	case c.agent == "reviewer":
		reply = fakemodel.Say(say("Reviewed", 0))
	case c.stage == c.request%2:
		reply = fakemodel.Use(fakemodel.Tool("escalate", map[string]any{"reason": say(crashQuestion, 0), "options": []string{"Red", "Blue"}}))
	case c.stage < 2:
		reply = fakemodel.Use(write("plan"), rig.Ask("builder", say("Please draft", 0)))
	case c.stage == 2:
		reply = fakemodel.Use(write("plan"), fakemodel.Tool("delegate", map[string]string{"agent": "reviewer", "brief": say(crashDelegation, 0)}))
	case !c.hasResult:
		reply = fakemodel.Say(say("The reviewer is at it", 0))
	default:
		// Each paragraph fills a Discord message. Two are alike, so that their text cannot tell them apart.
		for _, paragraph := range []int{0, 1, 1, 2} {
			reply.Text += say(crashFiller, paragraph) + "\n\n"
		}
		reply.Stall = story.stoppedAt != ""
	}
	c.usage = agents.Usage{InputTokens: 100, OutputTokens: int64(1 + mark.call)}
	reply.Usage = c.usage
	return reply
}
