package e2e

import (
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

func crashMarksIn(text string) (marks []crashMark) {
	for _, match := range crashMarkPattern.FindAllStringSubmatch(text, -1) {
		var n [3]int
		for i := range n {
			n[i], _ = strconv.Atoi(match[i+1])
		}
		marks = append(marks, crashMark{n[0], n[1], n[2]})
	}
	return marks
}

const crashQuestion = "Which colour"

// crashStep is a place in an engagement's script.
type crashStep struct {
	request int
	agent   string
	n       int
}

// crashCall is a call that the model got.
type crashCall struct {
	crashStep
	life int
	// buildsOn holds the calls whose responses were in its prompt.
	buildsOn []int
	// says is what the room should see of its response, and writes what the board should.
	says   []crashMark
	writes map[string]string
	usage  agents.Usage
}

// crashTeam is the model of a crash trial.
type crashTeam struct {
	failure func(isRetry bool) (reply fakemodel.Reply, failed bool)
	// wantsPreview slows every long answer, and not just half of them.
	wantsPreview atomic.Bool

	mu    sync.Mutex
	calls []*crashCall
}

func (team *crashTeam) play(in fakemodel.Call) fakemodel.Reply {
	call := &crashCall{crashStep: crashStep{agent: rig.AgentOf(in)}, writes: map[string]string{}}
	call.life, _ = strconv.Atoi(in.Model)
	for _, m := range in.Messages {
		if m.Role == agents.RoleAssistant {
			call.n++
			call.buildsOn = append(call.buildsOn, crashMarksIn(fmt.Sprint(m.Text, m.ToolCalls))[0].call)
		}
	}
	_, mail, _ := strings.Cut(in.Messages[0].Text, "<mail") // The history before it is of other requests.
	call.request = crashMarksIn(mail)[0].request

	team.mu.Lock()
	isRetry := slices.ContainsFunc(team.calls, func(c *crashCall) bool { return c.crashStep == call.crashStep && c.life == call.life })
	reply := call.respond(crashMark{request: call.request, call: len(team.calls)})
	team.calls = append(team.calls, call)
	team.mu.Unlock()

	if failure, failed := team.failure(isRetry); failed {
		return failure
	}
	if len(reply.Text) > 1000 && (call.request%2 == 0 || team.wantsPreview.Load()) { // Slow enough for a status message and a preview.
		reply.Pace = func(int, int) { time.Sleep(220 * time.Millisecond) }
	}
	return reply
}

func (team *crashTeam) received() []*crashCall {
	team.mu.Lock()
	defer team.mu.Unlock()
	return slices.Clone(team.calls)
}

// respond plays the script: the planner asks the builder, puts a question before or after that,
// delegates to the reviewer, says so, and answers at length. It and the builder write to the board.
func (c *crashCall) respond(mark crashMark) (reply fakemodel.Reply) {
	say := func(words string, paragraph int) string {
		mark.paragraph = paragraph
		c.says = append(c.says, mark)
		return words + " " + mark.String()
	}
	write := func(key string) fakemodel.ToolCall {
		c.writes[key] = mark.String()
		return fakemodel.Tool("board_write", map[string]string{"key": key, "kind": "note", "content": mark.String()})
	}
	switch {
	case c.agent == "builder" && c.n == 0:
		reply = fakemodel.Use(write("draft"))
	case c.agent != "planner":
		reply = fakemodel.Say(say("Done", 0))
	case c.n == c.request%2:
		reply = fakemodel.Use(fakemodel.Tool("escalate", map[string]any{"reason": say(crashQuestion, 0), "options": []string{"Red", "Blue"}}))
	case c.n < 2:
		reply = fakemodel.Use(write("plan"), rig.Ask("builder", say("Please draft", 0)))
	case c.n == 2:
		reply = fakemodel.Use(write("plan"), fakemodel.Tool("delegate", map[string]string{"agent": "reviewer", "brief": say("Please review", 0)}))
	case c.n == 3:
		reply = fakemodel.Say(say("The reviewer is at it", 0))
	default:
		// Each paragraph fills a Discord message. Two are alike, so that their text cannot tell them apart.
		for _, paragraph := range []int{0, 1, 1, 2} {
			reply.Text += say(strings.Repeat("word ", 300), paragraph) + "\n\n"
		}
	}
	c.usage = agents.Usage{InputTokens: 100, OutputTokens: int64(1 + mark.call)}
	reply.Usage = c.usage
	return reply
}
