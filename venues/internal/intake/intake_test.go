package intake_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/enginetest"
	"github.com/greenroom/greenroom/venues/internal/intake"
)

const team = `
ai:
  venues:
    - id: room
      conversation: {platform: sandbox, sceneId: room}
      members: [{agent: planner}, {agent: reviewer}]
      access: {admins: [admin], deny: [mallory]}
      limits: {messagesPerMinute: 3}
`

// echo asks a question if its mail is "ask", and otherwise replies with the last message that it read.
func echo(_ context.Context, req agents.Request) (agents.Response, error) {
	last := req.Messages[len(req.Messages)-1]
	if last.Mail != nil && last.Mail.Text == "ask" {
		return enginetest.Call("escalate", `{"reason":"Which?","options":["Blue"," ","!stop @reviewer"]}`), nil
	}
	return agents.Response{Text: fmt.Sprintf("%s read: %s", req.Agent, last.Text)}, nil
}

func run(t *testing.T, test func(*enginetest.Gateway)) {
	t.Parallel()
	enginetest.Run(t, enginetest.Options{YAML: team, Model: echo}, test)
}

func TestARepeatedMessageGetsTheFirstResult(t *testing.T) {
	run(t, func(g *enginetest.Gateway) {
		m := g.Message("ann", "@reviewer look")
		first := g.Receive(m)
		g.WantLastPost("reviewer read")
		if again := g.Receive(m); again != first || len(g.Posts("room")) != 1 {
			g.Errorf("got %s, then %s, and the posts %v", first, again, g.Posts("room"))
		}
	})
}

func TestADeniedPersonStartsNothing(t *testing.T) {
	run(t, func(g *enginetest.Gateway) {
		if id := g.Say("mallory", "@planner hello"); id != "" || len(g.Posts("room")) != 0 {
			g.Errorf("got %q and %v", id, g.Posts("room"))
		}
	})
}

func TestAnOptionIsAnAnswerAndNoCommand(t *testing.T) {
	run(t, func(g *enginetest.Gateway) {
		g.Say("ann", "ask")
		question := g.Posts("room")[0]
		if reply := g.Click("bob", question, "!stop @reviewer"); !strings.Contains(reply, "not waiting for your answer") {
			g.Errorf("Bob was told %q", reply)
		}
		g.Click("ann", question, "!stop @reviewer")
		g.WantLastPost("planner read: ann answered: !stop @reviewer")
		if now := g.Posts("room")[0]; len(now.Buttons) > 0 || now.Decision != "ann chose “!stop @reviewer”." {
			g.Errorf("the question is now %+v", now)
		}
	})
}

func TestAnExternalRequestIsNoAddressAndNoCommand(t *testing.T) {
	run(t, func(g *enginetest.Gateway) {
		request := intake.ExternalRequest{Venue: "room", ID: "x1", From: event.Person{ID: "github:ann"}, Text: "@reviewer !help", Rule: intake.FromIssue}
		id, err := g.Intake.Request(g.Context(), request)
		g.Must(err)
		g.WantLastPost("planner read")

		request.ID, request.Into = "x2", id
		if _, err := g.Intake.Request(g.Context(), request); !errors.Is(err, intake.ErrEnded) {
			g.Errorf("into an ended engagement: %v", err)
		}
		request.Venue = "gone"
		if _, err := g.Intake.Request(g.Context(), request); !errors.Is(err, intake.ErrNoVenue) {
			g.Errorf("in no venue: %v", err)
		}
	})
}

func TestOnlyTheAskerOrAnAdminStops(t *testing.T) {
	run(t, func(g *enginetest.Gateway) {
		id := g.Say("ann", "ask")
		g.Say("bob", "!stop")
		g.WantLastPost("nothing running")
		if stopped := g.Say("admin", "!stop"); stopped != id || g.State(id).Ending == nil {
			g.Error("the admin did not stop it")
		}
	})
}

func TestAFloodIsWarnedOnce(t *testing.T) {
	run(t, func(g *enginetest.Gateway) {
		for range 10 {
			g.Say("ann", "@planner hello")
		}
		if g.WantLastPost("sending too fast"); len(g.Posts("room")) != 4 {
			g.Errorf("got %v", g.Posts("room"))
		}
		time.Sleep(time.Minute)
		g.Say("ann", "@planner again")
		g.WantLastPost("again")
	})
}

func TestWhatAnswersAQuestion(t *testing.T) {
	for name, c := range map[string]struct {
		bobWrites     bool
		text, replyTo string
		answers       bool
	}{
		"the next message":                {text: "yes", answers: true},
		"a plain message after another's": {bobWrites: true, text: "yes"},
		"a reply to another person":       {bobWrites: true, text: "yes", replyTo: "bob"},
		"a reply to the question":         {bobWrites: true, text: "yes", replyTo: "question", answers: true},
		"an address":                      {bobWrites: true, text: "@planner yes", answers: true},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(g *enginetest.Gateway) {
				id, lunch := g.Say("ann", "ask"), g.Message("bob", "lunch?")
				ids := map[string]adapters.MessageID{"question": g.Posts("room")[0].ID, "bob": lunch.ID}
				if c.bobWrites {
					g.Receive(lunch)
				}
				m := g.Message("ann", c.text)
				m.ReplyTo = ids[c.replyTo]
				g.Receive(m)
				if s := g.State(id); (s.Asking() == nil) != c.answers || len(s.Mail) != 1 {
					g.Errorf("the question is %v, and there is %d mail", s.Asking(), len(s.Mail))
				}
			})
		})
	}
}

func TestTheRateLimitRefusesNoAnswer(t *testing.T) {
	run(t, func(g *enginetest.Gateway) {
		id := g.Say("ann", "ask")
		for range 5 {
			g.Say("ann", "@reviewer hello")
		}
		if g.Say("ann", "@planner blue") != id {
			g.Error("the answer was refused")
		}
	})
}

func TestThousandsOfFilesGetOneRefusal(t *testing.T) {
	run(t, func(g *enginetest.Gateway) {
		m := g.Message("ann", "@planner read these")
		m.Files = slices.Repeat([]adapters.File{{Name: "a.txt", Fetch: func(context.Context, int64) ([]byte, error) { return []byte("a"), nil }}}, 5000)
		id := g.Receive(m)
		if posts := g.Posts("room"); len(posts) != 2 || !strings.Contains(posts[0].Text, "5,000 files") || len(g.State(id).Root().Attachments) != 10 {
			g.Errorf("got %d posts, the first being %q", len(posts), posts[0].Text)
		}
	})
}
