package e2e

import (
	"net/http"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestThumbsAreKeptWithTheEngagement(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.OneBot, func(t *testing.T, c *rig.Community) {
		bob, cat, denied := c.AddPerson("Bob"), c.AddPerson("Cat"), c.AddPerson("Dan")
		model := fakemodel.New(t, rig.Standard)
		g := rig.NewSite(t, c.YAML(model, "replyIn: thread", "access: {deny: ['"+string(denied.ID)+"']}")).Serve()
		request := c.Write(c.Channel, "Plan a login page")
		answer := c.AwaitPost(rig.Answer)
		c.Write(answer.Location, "!status") // Its answer follows the storing of the post.
		c.AwaitPost("Nothing is going on")
		react := func(by adapters.Person, emoji string, add bool) {
			c.React(by.ID, c.Channel.Scene, answer.ID, emoji, add)
		}
		react(c.Ann, "👍", true)
		react(c.Ann, "👎", true)
		react(c.Ann, "👍", false)
		react(bob, "👍", true)
		react(bob, "🎉", true)
		react(cat, "👎", true)
		react(cat, "👎", false)
		react(denied, "👎", true)
		c.React(cat.ID, c.Channel.Scene, request, "👍", true)
		c.Write(answer.Location, "!help")
		c.AwaitPost("!stop")

		var list struct{ Engagements []struct{ ID string } }
		if g.Get("/api/engagements?feedback=down", &list); len(list.Engagements) != 1 {
			t.Fatalf("the list has %+v", list)
		}
		_, body := g.Request(http.MethodGet, "/api/engagements/"+list.Engagements[0].ID, "")
		wantEach(t, body, `"feedback":{"up":1,"down":1}`)
	})
}
