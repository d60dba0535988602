package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestTheMainJobOnEachPlatform(t *testing.T) {
	t.Parallel()
	for visibility, want := range map[string][]string{
		"visible": {
			"Planner: Asks builder: Please draft it.", "Builder: To planner: " + rig.Draft,
			"Planner: Asks reviewer: Please review it.", "Reviewer: To planner: " + rig.Review,
			"Planner: " + rig.Answer,
		},
		"summary":   {"Planner: " + rig.Answer + "\n\n"},
		"backstage": {"Planner: " + rig.Answer},
	} {
		t.Run(visibility, func(t *testing.T) {
			t.Parallel()
			rig.InCommunities(t, rig.AllSetupsWithTelegram, func(t *testing.T, c *rig.Community) {
				r := newChatRoom(t, c, rig.Standard, "visibility: "+visibility).serve()
				r.Write(r.Channel, r.Address("planner")+" plan a login page")
				for _, line := range want {
					post := r.expect(r.Channel, line)
					avatar := ""
					if c.Setup.Personas && c.ShowsPersonas() && post.Name != "Planner" {
						avatar = rig.AvatarOf(post.Name)
					}
					if post.Bot != c.Bots[strings.ToLower(post.Name)].ID || post.AvatarURL != avatar || len(post.Pings) > 0 {
						t.Errorf("the wrong bot or avatar, or a ping: %+v", post)
					}
				}
				r.finish(5)
			})
		})
	}
}

func TestReplyInThreadOpensOneThreadForTheWholeTeam(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.AllSetups, func(t *testing.T, c *rig.Community) {
		r := newChatRoom(t, c, rig.Standard, "replyIn: thread").serve()
		thread := adapters.Location{Scene: r.Channel.Scene, Thread: adapters.ThreadID(r.Write(r.Channel, "Plan a login page"))}
		for _, name := range []string{"Planner", "Builder", "Planner", "Reviewer", "Planner"} {
			r.expect(thread, name)
		}
		if c.Discord != nil {
			r.wantIn(c.Discord.ThreadName(thread), "Plan a login page")
		}
		r.exchange(thread, r.Address("builder")+" topicNext", "Builder: "+rig.Draft)
		r.wantIn(r.promptOn("topicNext"), "Plan a login page")
		r.finish(6)
	})
}

func TestEveryDirectChatIsServedByItsOwnBot(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.SeparateBotsWithMatrix, func(t *testing.T, c *rig.Community) {
		bob := c.AddPerson("Bob")
		r := newChatRoom(t, c, nameTheTopic).withVenue("*", c.Allow(c.Ann, bob)...).serve()
		anns := adapters.Location{Scene: c.DirectChat(c.Ann.ID, c.Bots["builder"])}
		r.exchange(anns, "topicSecret", "Builder: builder on topicSecret")
		r.exchange(anns, "reviewer: topicOther", "Builder: reviewer") // The reviewer's bot is not in this chat.

		bobs := adapters.Location{Scene: c.DirectChat(bob.ID, c.Bots["planner"])}
		c.Say(chattest.Input{From: bob.ID, Location: bobs, Text: "topicBob"})
		r.expect(bobs, "Planner: planner on topicBob")
		r.wantNotIn(r.promptOn("topicBob"), "topicSecret")

		r.gateway.Stop()
		r.Write(anns, "builder: topicAway")
		r.serve().expect(anns, "Builder: builder on topicAway")
		r.finish(4)
	})
}

func TestVenuesShareOneConnectionForEachToken(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.AllSetupsWithTelegram, func(t *testing.T, c *rig.Community) {
		second, unbound := adapters.Location{Scene: c.AddChannel("second")}, adapters.Location{Scene: c.AddChannel("unbound")}
		r := newChatRoom(t, c, nameTheTopic).withVenue(second.Scene, "entry: reviewer").serve()
		r.Write(unbound, r.Address("planner")+" topicNowhere")
		r.exchange(r.Channel, "topicA", "Planner: planner on topicA")
		r.exchange(second, "topicB", "Reviewer: reviewer on topicB")
		for agent, bot := range c.Bots {
			if c.Discord != nil && c.Discord.Identifies(bot) != 1 || c.Slack != nil && c.Slack.Connections(bot) != 1 {
				t.Errorf("the bot of %s has not exactly one connection", agent)
			}
		}
		r.finish(2)
	})
}

func TestAQuestionPingsItsPersonAndAReplyAnswersIt(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.AllSetupsWithTelegram, func(t *testing.T, c *rig.Community) {
		bob := c.AddPerson("Bob")
		loud := fmt.Sprintf("@everyone @here @room <!channel> <!here> %s", c.Mention(bob.ID))
		r := newChatRoom(t, c, func(call fakemodel.Call) fakemodel.Reply {
			if results := call.Results(); len(results) > 0 {
				return fakemodel.Say("Going with " + chatTopic.FindString(results[0].Text) + " " + loud)
			}
			return fakemodel.Use(fakemodel.Tool("escalate", map[string]string{"reason": "Which colour? " + loud}))
		}, "unaddressed: ignore").serve()

		question := r.exchange(r.Channel, r.Address("builder")+" paint it", "Builder: ")
		r.wantIn(question.Text, "Which colour?")
		if !slices.Equal(question.Pings, []string{string(c.Ann.ID)}) {
			t.Errorf("the question pings %q, want only Ann", question.Pings)
		}
		r.replyTo(question, c.Ann, "topicBlue")
		if answer := r.expect(r.Channel, "Builder: Going with topicBlue"); len(answer.Pings) > 0 {
			t.Errorf("the answer pings %q", answer.Pings)
		}
		r.finish(2)
	})
}

func TestTheTypingIndicatorShowsWhileTheModelThinks(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.AllSetupsWithTelegram, func(t *testing.T, c *rig.Community) {
		r := newChatRoom(t, c, func(call fakemodel.Call) fakemodel.Reply {
			if err := c.Await(call.Context, func() bool { return c.Working(c.Channel) }); err != nil {
				return fakemodel.Say("No sign showed.")
			}
			return nameTheTopic(call)
		}).serve()
		request := r.Write(r.Channel, r.Address("builder")+" topicSlow")
		r.expect(r.Channel, "Builder: builder on topicSlow")
		if c.Slack != nil {
			c.Until("the sign to go", func() bool { return len(c.Slack.Reactions(r.Channel.Scene, request)) == 0 })
		}
		r.finish(1)
	})
}

func TestCodeArrivesAsWritten(t *testing.T) {
	t.Parallel()
	lines := []string{"if a < b && b > c", "| a | b |", "|---|---|", "| 1 | 2 |"}
	for i := len(lines); i < 300; i++ {
		lines = append(lines, fmt.Sprintf("total += price[%d] * count[%[1]d]", i))
	}
	rig.InCommunities(t, rig.AllSetups, func(t *testing.T, c *rig.Community) {
		answer := fakemodel.Say("<think>hush</think>```go\n" + strings.Join(lines, "\n") + "\n```")
		r := newChatRoom(t, c, fakemodel.InOrder(answer)).serve()
		r.Write(r.Channel, r.Address("builder")+" write it")
		var got []string
		for len(got) < len(lines) {
			text := r.next().Text
			if c.Slack != nil {
				text = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(text)
			}
			part := strings.Split(text, "\n")
			if !strings.HasPrefix(part[0], "```") || part[len(part)-1] != "```" {
				t.Fatalf("a part is not fenced: %q", text)
			}
			got = append(got, part[1:len(part)-1]...)
		}
		if !slices.Equal(got, lines) {
			t.Errorf("the code arrived as %q", got)
		}
		r.finish(1)
	})
}
