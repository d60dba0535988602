package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakeslack"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// heldHalfway streams half of a text, and the rest once finish is closed.
func heldHalfway(call fakemodel.Call, text string, finish <-chan struct{}) fakemodel.Reply {
	return fakemodel.Reply{Text: text, Pace: func(sent, total int) {
		if sent == total/2 {
			select {
			case <-finish:
			case <-call.Context.Done():
			}
		}
	}}
}

func (r *chatRoom) awaitReply(response func() chattest.Response) string {
	r.t.Helper()
	r.Until("a private reply", func() bool { return len(response().Replies) > 0 && response().Acknowledged })
	return strings.Join(response().Replies, "\n")
}

func TestLiveWorkOnAPlatform(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.AllSetups, func(t *testing.T, c *rig.Community) {
		finish, answer := make(chan struct{}), "First words @everyone "+strings.Repeat("and more words ", 600)+"and the last."
		r := newChatRoom(t, c, func(call fakemodel.Call) fakemodel.Reply {
			if len(call.Results()) == 0 {
				return fakemodel.Use(fakemodel.Tool("escalate", map[string]any{"reason": "Which colour?", "options": []string{"Red", "Blue"}}))
			}
			return heldHalfway(call, answer, finish)
		}, rig.Live, "replyIn: thread").serve()
		c.Write(c.Channel, c.Address("builder")+" paint it")
		question := c.AwaitPost("Which colour?")
		r.wantIn(r.awaitReply(c.Click(c.AddPerson("Bob").ID, question, "Red")), "not waiting for your answer")
		c.Click(c.Ann.ID, question, "Blue")
		c.AwaitPost("Ann chose “Blue”.")

		status, preview := c.AwaitPost("is thinking"), c.AwaitPost("First words")
		r.wantIn(r.awaitReply(c.Click(c.Ann.ID, status, "Details")), "paint it", "Blue")
		c.Until("the slash command", func() bool { return c.Discord == nil || c.Discord.HasCommand(c.Bots["planner"]) })
		if c.Matrix == nil {
			r.wantIn(r.awaitReply(c.Command(c.Ann.ID, c.Bots["planner"], c.Channel, "status")), "Ann's request")
		}
		if c.Discord != nil && !c.Setup.Personas && c.Discord.HasCommand(c.Bots["builder"]) {
			t.Error("two bots have registered the slash command")
		}

		close(finish)
		c.AwaitPost("Done ·")
		c.AwaitPost("the last.")
		r.gateway.Stop()
		var parts []string
		for _, post := range c.Posts()[1:] {
			if _, live := post.Button("Stop"); live || len(post.Pings) > 0 || post.Name != "Builder" || post.Location != question.Location {
				t.Errorf("a post is %+v", post)
			} else if post.ID != status.ID {
				parts = append(parts, post.Text)
			}
		}
		text := strings.Join(parts, " ")
		if strings.Count(text, "and more words") < 595 || strings.Count(text, "words") != 601 || strings.Contains(text, "…") || c.AwaitPost("First words").ID != preview.ID {
			t.Errorf("the answer reads %q", text)
		}
		if len(c.Posts()[0].Buttons) > 0 || c.EditsRefused() > 0 {
			t.Errorf("the question has the buttons %v, and %d edits were refused", c.Posts()[0].Buttons, c.EditsRefused())
		}
	})
}

func TestFiftyThreadsStreamThroughOneBot(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.SeparateBots, func(t *testing.T, c *rig.Community) {
		const threads, answer = 50, "one two three four five six seven eight and the end."
		model := fakemodel.New(t, func(fakemodel.Call) fakemodel.Reply {
			return fakemodel.Reply{Text: answer, Pace: func(int, int) { time.Sleep(600 * time.Millisecond) }}
		})
		g := rig.NewSite(t, strings.Replace(c.YAML(model, rig.Live, "replyIn: thread"), "model: fake", "model: fake, concurrency: 64", 1)).Serve()
		for i := range threads {
			c.Say(chattest.Input{From: c.AddPerson(fmt.Sprint("person", i)).ID, Location: c.Channel, Text: c.Address("planner") + " count"})
		}
		count := func(text string) int {
			return len(slices.DeleteFunc(c.Posts(), func(p chattest.Post) bool { return !strings.HasSuffix(p.Text, text) }))
		}
		c.Until("a preview", func() bool { return count(" …") > 0 })
		g.AwaitLog("engagement closed", threads)
		c.Until("the answers", func() bool { return count(answer) == threads })
		if count(" …") > 0 || c.EditsRefused() > 0 {
			t.Errorf("%d previews are left, and %d edits were refused", count(" …"), c.EditsRefused())
		}
	})
}

func TestASlackAppFromBeforeButtonsWorksWithout(t *testing.T) {
	t.Parallel()
	c := rig.NewCommunity(t, rig.SlackPersonas)
	c.Bots["planner"] = c.Slack.AddApp("Planner", slices.DeleteFunc(fakeslack.Scopes(), func(scope string) bool { return scope == "commands" })...)
	r := newChatRoom(t, c, fakemodel.InOrder(
		fakemodel.Use(fakemodel.Tool("escalate", map[string]any{"reason": "Which colour?", "options": []string{"Red", "Blue"}})), fakemodel.Say(rig.Answer))).serve()
	if question := r.exchange(c.Channel, "@planner paint it", "Planner: "); len(question.Buttons) > 0 || !strings.Contains(question.Text, "Red / Blue") {
		t.Errorf("the question is %+v", question)
	}
	r.exchange(c.Channel, "@planner Blue", "Planner: "+rig.Answer)
	r.finish(2)
	r.wantIn(r.site.Run("doctor").Stdout, "create the slash command /greenroom")
}
