package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestInitGivesAHelpDeskThatAnswersFromItsDocuments(t *testing.T) {
	t.Parallel()
	site := emptySite(t)
	wantRun(t, site.Run("init", "--team", "sales"), 2, "--team must be product or support")
	wantRun(t, site.Run("init", "--team", "Support"), 0, `greenroom chat "@support How do I get help?"`)
	if r := site.Run("check"); r.Exit != 0 || r.Stderr != "" {
		t.Errorf("check objects: %+v", r)
	}
	wantRun(t, site.Run("chat", "@support How do I get help?"), 0, "it asks a moderator")
}

func TestTheHelpDeskHandsOverToModerators(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, []rig.Setup{rig.DiscordPersonas, rig.SlackPersonas}, func(t *testing.T, c *rig.Community) {
		model := fakemodel.New(t, func(call fakemodel.Call) fakemodel.Reply {
			if call.Offers("write_file") || call.Offers("ask") || call.Offers("board_read") || !call.Offers("read_file") {
				t.Errorf("the help desk has the tools %q", call.Tools)
			}
			if results := call.Results(); len(results) > 0 {
				return fakemodel.Say(results[0].Text)
			}
			return fakemodel.Use(fakemodel.Tool("escalate", map[string]string{"reason": "A refund?", "to": "admins"}))
		})
		site, bot, room := emptySite(t), c.Bots["planner"], string(c.Channel.Scene)
		mod, owner := c.AddPerson("Mod"), c.AddPerson("Owner")
		moderator := string(mod.ID)
		site.Env = []string{"SLACK_BOT_TOKEN=" + bot.Token, "SLACK_APP_TOKEN=" + bot.AppToken, "SLACK_CHANNEL=" + room}
		if c.Discord != nil {
			moderator, site.Env = c.Discord.AddRole("moderators", mod.ID), []string{"DISCORD_TOKEN=" + bot.Token, "DISCORD_CHANNEL=" + room}
		}
		site.Env = append(site.Env, "MODERATOR="+moderator, "OPENAI_API_KEY="+fakemodel.Key, "OPENAI_BASE_URL="+model.URL)
		wantRun(t, site.Run("init", "--team", "support", "--platform", c.Setup.Platform), 0, "MODERATOR")
		const endpoint = "  - name: support-bot\n"
		file := treeOf(t, site.Dir)["venues.yaml"]
		if !strings.Contains(file, endpoint) {
			t.Fatal("the endpoint cannot be pointed at the fake")
		}
		site.Configure(strings.NewReplacer(endpoint, endpoint+"    apiUrl: "+c.APIURL()+"\n", `"${MODERATOR}"`, `"${MODERATOR}", "`+string(owner.ID)+`"`).Replace(file))
		site.Serve()

		c.Write(c.Channel, "Nice weather")
		request := c.Write(c.Channel, "@support I want a refund")
		posts := c.AwaitPosts(1)
		if pings := posts[0].Pings; posts[0].Location.Thread != adapters.ThreadID(request) || len(pings) != 2 ||
			!slices.Contains(pings, moderator) || !slices.Contains(pings, string(owner.ID)) {
			t.Errorf("want a ping of both admins in the request's thread: %+v", posts[0])
		}
		c.Say(chattest.Input{From: mod.ID, Location: posts[0].Location, Text: "@support Granted"})
		if answer := c.AwaitPosts(2)[1].Text; !strings.Contains(answer, "Mod (admin) answered") || model.Count() != 2 {
			t.Errorf("after %d calls, the answer is %q", model.Count(), answer)
		}
	})
}
