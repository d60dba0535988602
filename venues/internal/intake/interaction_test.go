package intake_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/enginetest"
	"github.com/greenroom/greenroom/venues/internal/store"
)

const buttonTeam = `
ai:
  venues:
    - id: room
      conversation: {platform: sandbox, sceneId: room}
      visibility: summary
      members: [{agent: planner}]
      access: {admins: [admin], deny: [mallory], tools: {everyone: ["*"]}}
`

// slowEffect takes a minute.
type slowEffect agents.ToolSpec

func (e slowEffect) Spec() agents.ToolSpec { return agents.ToolSpec(e) }

func (slowEffect) Run(ctx context.Context, _ agents.Invocation) (agents.Result, error) {
	select {
	case <-time.After(time.Minute):
	case <-ctx.Done():
	}
	return agents.Result{Text: "done"}, nil
}

// withButtons runs a planner that calls the tool which its request names, over and over.
func withButtons(t *testing.T, test func(*enginetest.Gateway)) {
	t.Parallel()
	effect := func(name string, publishes bool) agents.Tool {
		return slowEffect{Name: name, SideEffect: true, Publishes: publishes, Parameters: agents.SchemaOf[struct{}]()}
	}
	enginetest.Run(t, enginetest.Options{
		YAML: buttonTeam, Tools: agents.Tools{effect("deploy", false), effect("publish", true)},
		Agents: map[string]string{"planner": `{"tools": ["*"]}`},
		Model: func(_ context.Context, req agents.Request) (agents.Response, error) {
			i := slices.IndexFunc(req.Messages, func(m agents.Message) bool { return m.Mail != nil })
			return enginetest.Call(strings.TrimPrefix(req.Messages[i].Mail.Text, "@planner "), "{}"), nil
		},
	}, test)
}

func lastPost(g *enginetest.Gateway) store.Message {
	posts := g.Posts("room")
	return posts[len(posts)-1]
}

func approvals(g *enginetest.Gateway) []store.Message {
	return slices.DeleteFunc(g.Posts("room"), func(m store.Message) bool { return m.Question == "" })
}

func wantReply(g *enginetest.Gateway, reply, want string) {
	g.Helper()
	if !strings.Contains(reply, want) || want == "" && reply != "" {
		g.Errorf("the reply is %q, want %q", reply, want)
	}
}

func TestAClickIsCheckedAndCountsOnce(t *testing.T) {
	withButtons(t, func(g *enginetest.Gateway) {
		id := g.Say("ann", "@planner deploy")
		post := lastPost(g)
		wantReply(g, g.Click("mallory", post, "Approve"), "may not use")
		wantReply(g, g.Click("ann", post, "Approve"), "Only an admin")
		wantReply(g, g.Click("admin", post, "Approve"), "")
		time.Sleep(time.Minute)
		wantReply(g, g.Click("admin", post, "Deny"), "no longer waiting")

		posts := g.Posts("room")
		if len(posts) != 2 || posts[0].Decision != "Approved by admin." || len(posts[0].Buttons) > 0 || g.State(id).Asking().ID != posts[1].Question {
			g.Fatalf("the posts are %+v", posts)
		}
		g.Say("ann", "!stop")
		if second := approvals(g)[1]; len(second.Buttons) > 0 || !strings.Contains(second.Decision, "no longer") {
			g.Errorf("after the stop, the approval is %+v", second)
		}
	})
}

func TestAnAllowanceLastsUntilSomeoneElseJoins(t *testing.T) {
	withButtons(t, func(g *enginetest.Gateway) {
		id := g.Say("ann", "@planner deploy")
		g.Click("admin", lastPost(g), "Allow for this task")
		time.Sleep(90 * time.Second)
		g.Crash()
		g.Say("ann", "@planner quickly")
		time.Sleep(90 * time.Second)
		if asked, ran := approvals(g), g.State(id).Spent.SideEffects; len(asked) != 1 || ran < 4 || asked[0].Decision != "Allowed for this task by admin." {
			g.Fatalf("after %d runs, the approvals are %+v", ran, asked)
		}
		joins := g.Message("bob", "to production")
		joins.ReplyTo = "1"
		g.Receive(joins)
		if time.Sleep(time.Minute); len(approvals(g)) != 2 {
			g.Errorf("Bob has joined, and the posts are %+v", g.Posts("room"))
		}
	})
}

func TestWhatIsPublishedCannotBeAllowed(t *testing.T) {
	withButtons(t, func(g *enginetest.Gateway) {
		g.Say("ann", "@planner publish")
		post := lastPost(g)
		if len(post.Buttons) != 2 {
			g.Fatalf("the buttons are %+v", post.Buttons)
		}
		post.Buttons[0].Value = strings.Replace(post.Buttons[0].Value, "approve", "allow", 1)
		g.Click("admin", post, "Approve")
		if time.Sleep(time.Minute); len(approvals(g)) != 2 {
			g.Errorf("the posts are %+v", g.Posts("room"))
		}
	})
}

func TestABareApproveTakesOnlyWhatItsSenderCanHaveRead(t *testing.T) {
	withButtons(t, func(g *enginetest.Gateway) {
		early := g.Message("admin", "!approve")
		g.Say("ann", "@planner deploy")
		g.Receive(early)
		g.WantLastPost("Say which")
		g.Say("admin", "!approve")
		if got := approvals(g)[0].Decision; got != "Approved by admin." {
			g.Fatalf("the decision is %q", got)
		}
		time.Sleep(time.Minute)
		g.Say("bob", "@planner deploy")
		g.Say("admin", "!approve")
		g.WantLastPost("Say which")
	})
}

func TestContinueWorksOnce(t *testing.T) {
	withButtons(t, func(g *enginetest.Gateway) {
		g.Say("ann", "@planner deploy")
		g.Say("ann", "!stop")
		ending := lastPost(g)
		wantReply(g, g.Click("ann", ending, "Continue"), "")
		if posts := g.Posts("room"); posts[1].Decision != "Continued by ann." || len(posts[1].Buttons) > 0 || len(approvals(g)) != 2 {
			g.Fatalf("the posts are %+v", posts)
		}
		g.Say("ann", "!stop")
		wantReply(g, g.Click("ann", ending, "Continue"), "continued already")
	})
}

func TestSlashCommandsAndDetailsAreAnsweredInPrivate(t *testing.T) {
	withButtons(t, func(g *enginetest.Gateway) {
		id := g.Say("ann", "@planner deploy")
		slash := func(user, text string) string {
			m := g.Message(user, "")
			reply, err := g.Intake.Interact(g.Context(), "", adapters.Interaction{ID: m.ID, Location: m.Location, Author: m.Author, Command: text})
			g.Must(err)
			return reply
		}
		for text, want := range map[string]string{
			"status": "ann's request", "WHY": "went to planner", "details": "The exchange", "agents": "The team", "help": "Commands", "": "Commands", "approve": "Commands",
		} {
			wantReply(g, slash("ann", text), want)
		}
		details := lastPost(g)
		details.Buttons = []adapters.Button{{Label: "Details", Value: "details:" + string(id) + "::0"}}
		wantReply(g, g.Click("bob", details, "Details"), "Only the person who asked")
		wantReply(g, g.Click("admin", details, "Details"), "The exchange")
		wantReply(g, slash("bob", "stop"), "nothing running")
		if len(g.Posts("room")) != 1 {
			g.Errorf("the room saw %+v", g.Posts("room"))
		}
		if wantReply(g, slash("ann", "stop"), "Stopped"); g.State(id).Ending == nil {
			g.Error("the work goes on")
		}
	})
}
