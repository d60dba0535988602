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
	got := r.post(first).Location
	equal(r, "thread", got, r.StartThread(r.room.Scene, adapters.MessageID(first.Location.Thread)))
	equal(r, "its id is the message's", got == first.Location, false)
	next := func(text string) adapters.Location {
		part := r.part(text, persona)
		part.Location, part.ThreadTitle = first.Location, first.ThreadTitle
		return r.post(part).Location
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
	r.StartThread(r.room.Scene, adapters.MessageID(part.Location.Thread))
	equal(r, "found", r.find(part, time.Now()), adapters.Receipt{ID: posted.ID, Location: r.room})
}
