package discord_test

import (
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

func TestPostsGoToTheThreadIDThatDiscordReturns(t *testing.T) {
	r := newFixture(t)
	r.SeparateThreadIDs()
	first := r.newThreadPart("first", noPersona)
	got := r.post(first).Thread
	equal(r, "thread", got, r.StartThread(r.room.Scene, adapters.MessageID(first.Thread.ID)))
	equal(r, "its id is the message's", got == first.Thread, false)
	next := func(text string) adapters.Thread {
		part := r.part(text, persona)
		part.Thread, part.ThreadTitle = first.Thread, first.ThreadTitle
		return r.post(part).Thread
	}

	r.LimitNewThreads(time.Hour)
	equal(r, "the next part's", next("second"), got)
	r.LimitNewThreads(0)
	r.chat = newChat(t, r.Server, r.bot)
	equal(r, "after a restart", next("third"), got)
}

func TestAPostAtTheTopLevelIsFoundOnceItsThreadExists(t *testing.T) {
	r := newFixture(t)
	r.LimitNewThreads(time.Hour)
	part := r.newThreadPart("hello", persona)
	posted := r.post(part)
	r.StartThread(r.room.Scene, adapters.MessageID(part.Thread.ID))
	equal(r, "found", r.find(part, time.Now()), adapters.Receipt{ID: posted.ID, Thread: r.room})
}
