package discord_test

import (
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

func TestFindUsesDiscordsClock(t *testing.T) {
	for _, ahead := range []time.Duration{-3 * time.Hour, 0, 3 * time.Hour} {
		t.Run(ahead.String(), func(t *testing.T) {
			r := newFixture(t)
			r.SetClock(ahead)
			part := r.part("hello", noPersona)
			id := r.post(part).ID
			equal(r, "sent a minute later, by a clock since corrected", r.find(part, time.Now().Add(time.Minute)).ID, id)
			equal(r, "first sent an hour later", r.find(part, time.Now().Add(time.Hour)).ID, "")
		})
	}
}

func TestFindMatchesTextAsDiscordStoresIt(t *testing.T) {
	r := newFixture(t)
	r.post(r.part("  spaced, and not UTF-8: \xff\xfe \n", noPersona))
	id := r.Say(chattest.Input{From: r.bot.ID, Location: r.room, Text: "reversed :tada:"})
	equal(r, "found", r.find(r.part("\u202ereversed <:tada:12>", noPersona), time.Now()).ID, id)
}

func TestFindIgnoresSimilarPosts(t *testing.T) {
	r := newFixture(t)
	r.SayByWebhook(persona.Name, r.message("hello"))
	r.SayByWebhook(persona.Name, chattest.Input{From: r.AddBot("other").ID, Location: r.room, Text: "hello"})
	r.post(r.part("hello", adapters.Persona{Name: "Builder"}))
	r.post(r.part("hello", persona, adapters.Upload{Name: "a.txt", Data: []byte("a")}))
	equal(r, "as a persona", r.find(r.part("hello", persona), time.Now()).ID, "")
	equal(r, "as the bot", r.find(r.part("hello", noPersona), time.Now()).ID, "")
}
