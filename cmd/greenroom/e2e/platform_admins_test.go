package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// guestsRoom serves the channel, and a guest's direct chats in the venue "second". Both have the same admins.
func guestsRoom(t *testing.T, c *rig.Community, scene adapters.SceneID, admins string) (*chatRoom, adapters.Location) {
	r := newChatRoom(t, c, toolPlan{"planner": {writeDraft}}.respond)
	access := "access: {admins: [" + admins + "]}"
	if c.Matrix != nil {
		access = fmt.Sprintf("access: {admins: [%q], allow: [%[1]q, %q]}", admins, c.Ann.ID)
	}
	r.site.Configure(c.YAML(r.model, access, "workspace: {root: team}") + c.VenueYAML("second", scene, access) + "  tools: {" + guardedWorkspace + "}\n")
	r.serve().Until("the bot connects", func() bool { return c.Connected(c.Bots["planner"]) })
	return r, adapters.Location{Scene: c.DirectChat(c.Ann.ID, c.Bots["planner"])}
}

var approveCommand = regexp.MustCompile(`!approve [\w-]+`)

func TestAnAdminIsToldOfAGuestsApprovalAndDecidesThere(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"every chat", "one chat"} {
		t.Run(name, func(t *testing.T) {
			rig.InCommunities(t, rig.SeparateBotsWithMatrix, func(t *testing.T, c *rig.Community) {
				root, scene := c.AddPerson("Root"), adapters.SceneID("*")
				if name == "one chat" {
					scene = c.DirectChat(c.Ann.ID, c.Bots["planner"])
				}
				r, guests := guestsRoom(t, c, scene, string(root.ID))
				r.Write(guests, "Write it")
				told := r.AwaitPost("for Ann, in a direct chat")
				if r.wantIn(told.Text, "write_file", "draft"); told.Location.Scene != c.DirectChat(root.ID, c.Bots["planner"]) {
					t.Errorf("the admin was told in %v", told.Location)
				}
				r.Say(chattest.Input{From: root.ID, Location: told.Location, Text: approveCommand.FindString(told.Text)})
				if r.AwaitPost("Approved `").Location != told.Location || r.AwaitPost("Done.").Location != guests {
					t.Errorf("the posts are %+v", r.Posts())
				}

				r.Write(guests, "!new")
				r.AwaitPost("Your next request")
				r.Write(guests, "Write it again")
				withButtons := func() []chattest.Post {
					return slices.DeleteFunc(r.Posts(), func(p chattest.Post) bool { return len(p.Buttons) == 0 })
				}
				r.Until("only the second approval's buttons", func() bool { return len(r.Posts()) == 7 && len(withButtons()) == 2 })
				for _, post := range withButtons() {
					if post.Location == told.Location {
						r.Click(root.ID, post, "Deny")
					}
				}
				r.AwaitPost("Denied by Root.")
				r.Until("no buttons", func() bool { return len(withButtons()) == 0 })
			})
		})
	}
}

func TestAnAdminWhoGetsNoDirectMessageIsPingedInTheirChannel(t *testing.T) {
	t.Parallel()
	c := rig.NewCommunity(t, rig.DiscordBots)
	root, closed := c.AddPerson("Root"), c.AddPerson("Closed")
	role := c.Discord.AddRole("admins", root.ID)
	c.Discord.RefuseDirectMessages(closed.ID)
	r, guests := guestsRoom(t, c, "*", role+", "+string(closed.ID))
	r.Write(guests, "Write it")
	for _, admin := range []string{role, string(closed.ID)} {
		told := r.AwaitPost(admin + ">")
		if r.wantNotIn(told.Text, "Ann", "draft"); told.Location != c.Channel || !slices.Equal(told.Pings, []string{admin}) {
			t.Errorf("%s was told %+v", admin, told)
		}
	}
	r.Say(chattest.Input{From: root.ID, Location: c.Channel, Text: approveCommand.FindString(r.AwaitPost(role + ">").Text)})
	r.AwaitPost("Done.")
}

func TestAdminsAreToldOfSpendingInTheirDirectChats(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.SeparateBotsWithMatrix, func(t *testing.T, c *rig.Community) {
		root := c.AddPerson("Root")
		costly := func(fakemodel.Call) fakemodel.Reply {
			return fakemodel.Reply{Text: "Done.", Usage: agents.Usage{InputTokens: 85_000, OutputTokens: 1}}
		}
		r := newChatRoom(t, c, costly, "limits: {tokensPerDay: 100000}", fmt.Sprintf("access: {admins: [%q]}", root.ID)).serve()
		r.Write(c.Channel, "Work")
		if told := r.AwaitPost("80%"); told.Location.Scene != c.DirectChat(root.ID, c.Bots["planner"]) {
			t.Errorf("the admin was told in %v", told.Location)
		}
	})
}
