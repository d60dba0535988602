package intake_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/enginetest"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// stored returns the bytes of the database's files.
func stored(g *enginetest.Gateway) (all string) {
	files, err := filepath.Glob(strings.TrimPrefix(g.Engine.Settings().Database, "sqlite:") + "*")
	g.Must(err)
	for _, file := range files {
		data, err := os.ReadFile(file)
		g.Must(err)
		all += string(data)
	}
	return all
}

func (c *office) wantNowhere(marks ...string) {
	c.Helper()
	all := stored(c.Gateway)
	for _, mark := range marks {
		if i := strings.Index(all, mark); i >= 0 {
			c.Errorf("%q is still stored, in %q", mark, all[max(i-200, 0):i+50])
		}
	}
}

func TestAForgottenPersonIsNowhere(t *testing.T) {
	inOffice(t, func(c *office) {
		const remark, long = `my "ZEBRA" salary is too low`, "The first half of this line is about nothing, and the second names my ZEBRA illness"
		say := func(text string) agents.Response { return agents.Response{Text: text} }
		c.write("room/talk", "cy", "the walrus stays")
		said := c.write("room/talk", "bob", remark)
		c.write("room/talk", "bob", long)
		c.write("@bob", "bob", "ZEBRA direct", enginetest.Call("remember", `{"text":"ZEBRA note"}`), say("Noted, ZEBRA."))
		c.write("@bob", "bob", "!memory")

		withFile := c.Message("bob", "@planner read ZEBRA")
		withFile.Location.Thread, withFile.Files = "own", []adapters.File{{Name: "ZEBRA.txt", MediaType: "text/plain", Fetch: func(context.Context, int64) ([]byte, error) {
			return []byte("ZEBRA file"), nil
		}}}
		c.responses = []agents.Response{enginetest.Call("board_write", `{"key":"k","kind":"note","content":"a retold ZEBRA"}`), say("ZEBRA read.")}
		c.Receive(withFile)
		followUp := c.Message("ann", "@planner go on")
		followUp.Location.Thread, followUp.ReplyTo = "own", withFile.ID
		if c.State(c.Receive(followUp)).Follows == nil {
			c.Fatal("ann's request is no follow-up")
		}
		c.write("room/open", "bob", "@planner ZEBRA open", enginetest.Call("escalate", `{"reason":"Which ZEBRA?"}`))

		// Ann's work quotes him in every way, and is still open.
		c.write("room/quotes", "ann", "@planner what did bob say?",
			enginetest.Call("search_history", `{"query":"salary"}`),
			enginetest.Call("ask", `{"agent":"builder","question":"He wrote: my \"ZEBRA\" salary is too low"}`), say("…and the second names my ZEBRA illness"),
			agents.Response{Text: "He said: " + remark, Opaque: agents.Opaque{API: "x", Data: []byte(`"thinking of ZEBRA"`)}})
		open := c.Message("ann", "@planner and then?")
		open.Location.Thread, c.responses = "quotes", []agents.Response{enginetest.Call("escalate", `{"reason":"Is it so that `+long+`?"}`)}
		asking := c.Receive(open)
		c.write("room/talk", "cy", "> "+long+"\nget well")
		forward := c.Message("cy", "@planner see this")
		forward.Location, forward.Forwards = enginetest.Location("other"), []adapters.Forward{
			{Author: said.Author, At: said.At, Text: "ZEBRA\nshort"}, {Author: said.Author, At: said.At, Text: "ZEBRA", Quoted: true},
		}
		c.Receive(forward)
		usage, err := c.Store.MonthUsage(c.Context(), time.Now())
		c.Must(err)

		c.Say("bob", "!forget me")
		c.WantLastPost("To confirm")
		time.Sleep(11 * time.Minute)
		c.Say("cy", "!forget me")
		c.Say("bob", "!forget me")
		c.WantLastPost("To confirm")
		c.wantIn(stored(c.Gateway), "ZEBRA")
		c.Say("bob", "!Forget me.")
		c.WantLastPost("I erased your 9 messages, 1 file, 3 requests and 1 note.")
		c.WantLastPost("GitHub's edit history")
		c.wantNowhere("ZEBRA")

		if after, _ := c.Store.MonthUsage(c.Context(), time.Now()); len(after) != len(usage) || c.Engine.OpenCount() != 1 {
			c.Errorf("the usage is %v, was %v, and %d are open", after, usage, c.Engine.OpenCount())
		}
		if c.Receive(said) != "" || c.Receive(withFile) != "" {
			c.Error("a repeated message was answered again")
		}
		said.ID, said.Text = "missed", "@planner ZEBRA from before"
		c.Crash()
		if c.Receive(said) != "" {
			c.Error("a message from before was answered")
		}
		c.write("room/quotes", "ann", "@planner yes", enginetest.Call("search_history", `{"query":"salary walrus well"}`))
		c.wantIn(c.read, "the walrus stays", "get well", "-ZEBRA")
		if end := c.State(asking).Ending; end == nil || end.Outcome != event.Success {
			c.Errorf("ann's work ended as %+v", end)
		}
		c.wantNowhere("ZEBRA")
		c.write("room/later", "bob", "@planner I am back")
		c.wantIn(c.read, "I am back")
	})
}

func TestForgettingReachesWhatAPersonAddedToOthersWork(t *testing.T) {
	inOffice(t, func(c *office) {
		request := c.Message("bob", "@planner choose")
		c.responses = []agents.Response{enginetest.Call("escalate", `{"reason":"Which?","to":"admins"}`)}
		id := c.Receive(request)
		correction := c.Message("ann", "ZEBRA 1")
		correction.ReplyTo = request.ID
		c.Receive(correction)
		c.Say("ann", "@planner ZEBRA 2")
		c.Say("ann", "!forget me")
		c.Say("ann", "!forget me")
		c.wantNowhere("ZEBRA")
		if s := c.State(id); s.Root().Text != "@planner choose" || s.Ending == nil {
			c.Errorf("bob's request is %q, and ended as %v", s.Root().Text, s.Ending)
		}
	})
}

func TestTheNextStartFinishesForgettingAndReachesInlineHistory(t *testing.T) {
	inOffice(t, func(c *office) {
		c.write("room/t", "bob", "ZEBRA")
		m := c.write("room/t", "ann", "@planner look")
		row, err := c.Store.Message(c.Context(), m.Location, m.ID)
		c.Must(err)
		s := c.State(row.Engagements[0])
		inline, opened := append([]event.Record{}, s.Journal...), s.Opened
		opened.History = event.HistoryOf(event.HistoryLine{Text: "ZEBRA title"}, event.HistoryLine{Person: "bob", Text: "ZEBRA"}, event.HistoryLine{Person: "cy", Text: "stays"})
		inline[0].Event = opened
		c.Must(c.Store.Write(c.Context(), func(tx *store.Tx) error { return tx.RewriteJournal(s.ID, s.Journal, inline) }))
		c.WhileDown(func() {
			c.Must(c.Store.Write(c.Context(), func(tx *store.Tx) error {
				return tx.SaveForgotten(store.Forgotten{Person: "bob", At: time.Now(), Pending: true})
			}))
			<-c.Store.ForgetWork()
		})
		c.wantNowhere("ZEBRA")
		if history := c.State(s.ID).History.Lines(); history[1].Text != engagement.DeletedText || history[2].Text != "stays" {
			c.Errorf("the history is %v", history)
		}
	})
}

func TestAFetchDoesNotBringBackWhatWasForgotten(t *testing.T) {
	inChat(t, "", func(c *chat) {
		unheard := c.Message("bob", "ZEBRA from before the gateway")
		c.written = append(c.written, unheard.Message, c.Message("cy", "the walrus stays").Message)
		c.Say("bob", "!forget me")
		c.Say("bob", "!forget me")
		c.responses = []agents.Response{enginetest.Call("read_chat", `{}`)}
		c.Say("ann", "@planner what was said?")
		if all := stored(c.Gateway); strings.Contains(all, "ZEBRA") || !strings.Contains(all, "the walrus stays") {
			c.Error("the fetch stored his words, or did not store hers")
		}
	})
}
