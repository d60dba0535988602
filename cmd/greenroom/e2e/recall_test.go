package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

type searchHits struct {
	Hits []struct{ ID, ThreadID, Text, Link string }
}

func search(g *rig.Gateway, venue, query string) (found searchHits) {
	g.Get("/api/venues/"+venue+"/search?"+query, &found)
	return found
}

func TestSearchOnAPlatformLinksAndKeepsToTheAudience(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, rig.SeparateBots, func(t *testing.T, c *rig.Community) {
		model := fakemodel.New(t, func(call fakemodel.Call) fakemodel.Reply {
			if len(call.Results()) == 0 {
				return useTool("search_history", "query", "walrus")
			}
			return fakemodel.Say("Found: " + strings.ReplaceAll(call.Last().Text, "\n", " "))
		})
		g := rig.NewSite(t, c.YAML(model, "unaddressed: ignore")).Serve()
		thread := c.StartThread(c.Channel.Scene, c.Write(c.Channel, "a topic"))
		id := c.Write(thread, "the walrus is public")
		if c.Discord != nil {
			private := c.Discord.StartPrivateThread(c.Channel.Scene)
			c.Write(private, c.Address("planner")+" the walrus is private")
			c.AwaitPost("the walrus is public")
			c.Write(private, c.Address("planner")+" again")
			c.AwaitPost("the walrus is private")
		}
		var found searchHits
		c.Until("the message is found", func() bool { found = search(g, rig.Room, "q=walrus"); return len(found.Hits) > 0 })
		if hit := found.Hits[0]; hit.ID != string(id) || hit.ThreadID != string(thread.Thread) || !strings.HasPrefix(hit.Link, "http") ||
			!strings.Contains(hit.Link, strings.ReplaceAll(hit.ID, ".", "")) || strings.Contains(fmt.Sprint(found), "private") || strings.Contains(fmt.Sprint(found), "Found") {
			t.Errorf("the hits are %+v", found)
		}
	})
}

func TestForgetErasesTheDatabaseTheFolderAndGitHub(t *testing.T) {
	t.Parallel()
	for _, serving := range []bool{true, false} {
		t.Run(fmt.Sprint("serving=", serving), func(t *testing.T) {
			t.Parallel()
			const words = "my ZEBRA is a private matter"
			hub := rig.NewGitHub(t)
			model := fakemodel.New(t, func(call fakemodel.Call) fakemodel.Reply {
				switch mail := rig.MailOf(call); {
				case len(call.Results()) > 0 || rig.AgentOf(call) != "planner":
					return fakemodel.Say("Done with: " + words)
				case strings.Contains(mail, "remind"):
					return useTool("schedule", "prompt", "feed the ZEBRA", "at", "48h")
				case strings.Contains(mail, "ask me"):
					return useTool("escalate", "reason", "Which ZEBRA?")
				default:
					return fakemodel.Use(rig.Ask("builder", "Look at: "+words))
				}
			})
			site := rig.NewSite(t, rig.SandboxYAML(model, openWorkspace)+
				"    - {id: direct, conversation: {platform: sandbox, sceneType: private, sceneId: \"*\"}, members: [{agent: planner}], github: {record: \"off\"}}\n"+
				"  tools: {workspace: {root: work, approval: never}}\n"+rig.GitHubYAML(hub.URL))
			mine, theirs := "work-direct/sandbox-bob-"+strings.Repeat("a", 24), "work-direct/sandbox-bob-b-"+strings.Repeat("a", 24)
			site.Write(mine+"/diary.txt", words)
			site.Write(theirs+"/diary.txt", "kept")
			g := site.Serve()
			g.AwaitIdle(g.Say("bob", "@planner "+words))
			hub.AwaitClosed(1)
			g.AwaitIdle(g.Say("bob", "@planner ask me"))
			hub.AwaitIssue(2, labelledOnly(envelope.LabelBlocked))
			g.AwaitIdle(g.Say("ann", "@planner what of bob's animal?"))
			hub.AwaitIssue(3, func(i fakegithub.Issue) bool { return i.Closed && strings.Contains(i.Body, "Outcome: Success") })
			g.AwaitIdle(g.Send("direct", rig.Input{User: "bob", Text: "remind me"}).Engagements[0])
			if len(search(g, "direct", "q=remind&user=bob").Hits) == 0 || len(search(g, "direct", "q=remind").Hits)+len(search(g, "direct", "q=remind&user=ann").Hits) > 0 {
				t.Error("only bob's own chat should find his message")
			}
			for path, want := range map[string]int{"direct/search": 400, "direct/search?q=a&limit=x": 400, "none/search?q=a": 404} {
				if status, answer := g.Request(http.MethodGet, "/api/venues/"+path, ""); status != want {
					t.Errorf("%s gives %d: %s", path, status, answer)
				}
			}

			command := []string{"forget", "bob", "--url", g.URL}
			if !serving {
				g.Stop()
				command = command[:2]
			}
			wantRun(t, site.Run(append(command, "--platform", "irc")...), 1, "is not one of")
			wantRun(t, site.Run(command...), 0, "their 3 messages, 3 requests, 1 schedule and 2 direct-chat folders", "2 issues", "edit history")
			if strings.Contains(site.Stored(), "ZEBRA") {
				t.Error("the database still has the words")
			}
			if _, err := os.Stat(filepath.Join(site.Dir, mine)); err == nil || site.Read(theirs+"/diary.txt") != "kept" {
				t.Error("the wrong folders are left")
			}
			if !serving {
				g = site.Serve()
			}
			for number := 1; number <= 3; number++ {
				issue := hub.AwaitIssue(number, func(i fakegithub.Issue) bool {
					return i.Closed && !strings.Contains(i.Title+strings.Join(bodiesOfIssue(i), ""), "ZEBRA") && (number == 3 || i.Title == "An erased request")
				})
				if err := envelope.Check(issue.Body); err != nil || number < 3 && len(issue.Comments) > 0 || number == 3 && !strings.Contains(issue.Body, "animal") {
					t.Errorf("issue %d is %+v: %v", number, issue, err)
				}
			}
			g.Stop()
		})
	}
}
