package intake_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/enginetest"
	"github.com/greenroom/greenroom/venues/internal/intake/chatcmd"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording/wordingtest"
)

const smallRoom = `
ai:
  models: {default: {api: openai, baseUrl: "http://model.invalid", model: m}}
  venues:
    - id: room
      conversation: {platform: sandbox, sceneId: room%s}
      members: [{agent: planner}, {agent: builder}]
      access: {admins: [admin]}
      limits: {messagesPerMinute: 3, tokensPerDay: 100000}
`

// troubled fails, panics, asks or spends, as its mail says.
func troubled(_ context.Context, req agents.Request) (agents.Response, error) {
	switch last := req.Messages[len(req.Messages)-1]; {
	case last.Mail == nil:
	case strings.HasSuffix(last.Mail.Text, "fail"):
		return agents.Response{}, fmt.Errorf("%w (HTTP 429)", agents.ErrOutOfCredit)
	case strings.HasSuffix(last.Mail.Text, "panic"):
		panic("a bug")
	case strings.HasSuffix(last.Mail.Text, "ask"):
		return enginetest.Call("escalate", `{"reason":"Which?"}`), nil
	case strings.HasSuffix(last.Mail.Text, "spend"):
		return agents.Response{Text: "Done.", Usage: agents.Usage{InputTokens: 100_000, OutputTokens: 1}}, nil
	}
	return agents.Response{Text: "Done."}, nil
}

func TestNoticesAreInPlainWords(t *testing.T) {
	t.Parallel()
	enginetest.Run(t, enginetest.Options{YAML: fmt.Sprintf(smallRoom, ""), Model: troubled}, func(g *enginetest.Gateway) {
		everyCommand := func(user string) {
			for _, c := range chatcmd.All {
				if c.Name != chatcmd.New {
					g.Say(user, "!"+string(c.Name))
				}
			}
		}
		everyCommand("nobody")
		for _, text := range []string{"hello", "@builder fail", "@planner ask"} {
			g.Say("ann", text)
			everyCommand("ann")
		}
		g.Say("ann", "!new")
		g.Say("eve", "@planner panic")
		for range 4 {
			g.Say("bob", "@planner hello")
		}
		g.Say("bob", "!why")
		files := g.Message("cat", "@planner read these")
		files.Files = slices.Repeat([]adapters.File{{Name: "big.txt", Size: agents.MaxAttachmentBytes + 1}}, 11)
		g.Receive(files)
		for _, text := range []string{"@planner spend", "@planner hello", "!why"} {
			g.Say("dan", text)
		}

		var texts []string
		for _, post := range g.Posts("room") {
			if texts = append(texts, post.Text); wordingtest.Jargon(post.Text) != nil {
				g.Errorf("the room reads %q in:\n%s", wordingtest.Jargon(post.Text), post.Text)
			}
		}
		all := strings.Join(texts, "\n")
		for _, want := range []string{
			"**Commands**", "Budget left", "went to builder", "out of credit. Ask an admin", "ann stopped this request", "internal error",
			"sending too fast", "11 files", "I cannot read big.txt", "80%", "limit of 100,000 tokens a day, which lifts at midnight UTC. Ask again then.",
		} {
			if !strings.Contains(all, want) {
				g.Errorf("no post has %q:\n%s", want, all)
			}
		}
	})
}

func TestAdminsGetTheDetailsOnceAnHour(t *testing.T) {
	t.Parallel()
	enginetest.Run(t, enginetest.Options{YAML: fmt.Sprintf(smallRoom, ", sceneType: private"), Model: troubled}, func(g *enginetest.Gateway) {
		for hour := range 2 {
			for i := range 4 {
				g.Say("ann", "@planner fail")
				if time.Sleep(time.Minute); i == 1 {
					g.Crash()
				}
			}
			told := slices.DeleteFunc(g.Posts("room"), func(m store.Message) bool { return !strings.Contains(m.Text, "HTTP 429") })
			if len(told) != hour+1 || told[hour].Location.Scene != "@room/admin" || !strings.Contains(told[hour].Text, "greenroom trace") {
				g.Fatalf("in hour %d, the error is named in %v", hour, told)
			}
			time.Sleep(time.Hour)
		}
	})
}
