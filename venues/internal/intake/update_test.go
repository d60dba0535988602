package intake_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/enginetest"
	"github.com/greenroom/greenroom/venues/internal/intake"
	"github.com/greenroom/greenroom/venues/internal/store"
)

func TestOpenWorkFollowsEditsAndDeletionsOfWhatItRead(t *testing.T) {
	inChat(t, "unaddressed: ignore", func(c *chat) {
		port, oops := c.write("bob", "the port is 80"), c.write("bob", "my address", withFile("home.txt", "text/plain", "Elm Street"))
		c.responses = []agents.Response{enginetest.Call("escalate", `{"reason":"Which?"}`)}
		c.write("ann", "@planner see this", replyingTo(oops))
		c.want(c.prompt(), "port is 80", "my address", "Elm Street")
		row, err := c.Store.Message(c.Context(), oops.Location, oops.ID)
		c.Must(err)

		stale := c.edit(port, "the port is 90")
		c.edit(port, "the port is 443")
		c.update(adapters.Edited, stale)
		c.update(adapters.Deleted, oops)
		c.Receive(oops)
		c.write("ann", "@planner that one")
		c.want(c.prompt(), "bob (person, edited): the port is 443", "(It has been deleted.)", "not: port is 80", "not: my address", "not: Elm", "not: home.txt")
		if _, err := c.Store.Blob(c.Context(), row.Attachments[0].Blob); !errors.Is(err, store.ErrNotFound) {
			c.Errorf("the file is still stored: %v", err)
		}
	})
}

func TestADeletionThatComesFirstKeepsItsMessageOut(t *testing.T) {
	inChat(t, "", func(c *chat) {
		gone := c.unheard("bob", "@planner never mind")
		c.update(adapters.Deleted, gone)
		c.Receive(gone)
		c.write("ann", "hello") // Its fetch still finds the message.
		if c.want(c.stored(), "not: never mind"); len(c.requests) != 1 {
			c.Errorf("%d model calls", len(c.requests))
		}
	})
}

func TestADeletedRequestStopsAndLeavesNoWords(t *testing.T) {
	const words = "reset the password of Jo Bloggs"
	inChat(t, "replyIn: thread", func(c *chat) {
		c.responses = []agents.Response{enginetest.Call("ask", `{"agent":"builder","question":"Please `+words+`"}`), enginetest.Call("escalate", `{"reason":"Sure?"}`)}
		request := c.write("ann", "@planner "+words, withFile("jo.txt", "text/plain", "x"))
		id := c.engagementOf(request)
		c.write("ann", "!status")
		c.write("ann", "!details", under(request))
		c.want(c.stored(), "Asks builder", "Bloggs", "request", "Bloggs")

		c.update(adapters.Deleted, request)
		c.Crash()
		c.WantLastPost("its request was deleted")
		c.want(c.stored(id), "Please [deleted]", "not: Bloggs", "not: jo.txt", "not: !continue")
		if end := c.State(id).Ending; end == nil || end.Cause != event.CauseDeleted {
			c.Errorf("it ended with %+v", end)
		}
	})
}

func TestARequestAnAnswerAndACorrectionAreRewordedInEveryJournal(t *testing.T) {
	inChat(t, "", func(c *chat) {
		c.responses = []agents.Response{enginetest.Call("escalate", `{"reason":"Which?"}`)}
		request := c.write("ann", "paint it mauve")
		c.hold = make(chan struct{})
		answer, correction := c.write("ann", "the shed"), c.write("ann", "use gloss", withFile("tin.txt", "text/plain", "x"))
		first := c.engagementOf(request)
		c.write("ann", "!stop")
		second := c.engagementOf(c.write("ann", "!continue"))

		c.edit(request, "paint it green")
		c.update(adapters.Deleted, answer)
		correction.Files = nil
		c.edit(correction, "use matt")
		c.want(c.stored(first, second), "Title:paint it green", "ann answered: [deleted]", "not: mauve", "not: shed", "not: gloss", "not: tin.txt")

		c.responses = []agents.Response{enginetest.Call("read_chat", `{}`)}
		close(c.hold)
		synctest.Wait()
		c.want(c.prompt(), "<mail person=\"ann\">\npaint it green", "use matt", "not: mauve", "not: gloss")
	})
}

func TestAnEditThatAddsAnAddressCountsOnce(t *testing.T) {
	for _, setting := range []string{"unaddressed: ignore", "unaddressed: ignore; replyIn: thread", "unaddressed: entry"} {
		t.Run(setting, func(t *testing.T) {
			inChat(t, setting, func(c *chat) {
				m := c.write("ann", "why is it red?", withFile("log.txt", "text/plain", "exit 1"))
				c.edit(m, "why is the build red?")
				before := len(c.requests)
				edited := c.edit(m, "@builder why is the build red?")
				c.want(c.prompt(), "@builder why", "exit 1", "not: ann (person")
				c.Crash()
				c.update(adapters.Edited, edited)
				c.edit(m, "why is the build red?")
				c.edit(m, "@planner why is the build red?")
				c.edit(c.write("ann", "!status"), "@planner hello")
				if got := c.requests[before:]; len(got) != 1 || got[0].Agent != "builder" {
					c.Errorf("the edits made %d calls", len(got))
				}
			})
		})
	}
}

func TestWhatChangedWhileNobodyListenedIsFoundBeforeItIsShown(t *testing.T) {
	inChat(t, "unaddressed: ignore", func(c *chat) {
		c.write("bob", "the port is 80")
		c.write("bob", "my address")
		c.write("bob", "unchanged")
		_, err := c.Intake.Request(c.Context(), intake.ExternalRequest{Venue: "room", ID: "x", From: event.Person{ID: "outsider"}, Text: "from elsewhere"})
		c.Must(err)
		time.Sleep(time.Second)
		c.written[0].Text, c.written[0].EditedAt = "the port is 443", time.Now()
		c.written = slices.Delete(c.written, 1, 2)
		c.Crash()

		c.beforeFetch = func(context.Context) error { return errors.New("it is down") }
		c.write("ann", "@planner hello")
		c.want(c.prompt(), "port is 80", "my address", "unchanged")
		c.beforeFetch = nil
		time.Sleep(time.Minute)
		c.write("ann", "@planner and now?")
		c.want(c.prompt(), "(person, edited): the port is 443", "unchanged", "not: port is 80", "not: my address")
		c.want(c.stored(), "from elsewhere", "not: my address")

		fetches := c.fetches.Load()
		if c.write("ann", "@planner again"); c.fetches.Load() != fetches {
			c.Error("it compared again")
		}
		c.written = slices.Delete(c.written, 1, 2)
		time.Sleep(time.Second)
		c.Intake.Connected(c.bot(c.Gateway))
		c.write("ann", "@planner after a lost connection")
		c.want(c.prompt(), "not: unchanged")
	})
}
