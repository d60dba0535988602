package discord_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakediscord"
)

func TestOneWebhookServesAChannelAndItsThreads(t *testing.T) {
	r := newFixture(t)
	r.SayByWebhook("someone else's", r.message("hello"))
	var wg sync.WaitGroup
	for i := range 8 {
		part := r.newThreadPart("hello", adapters.Persona{Name: fmt.Sprint("Agent ", i)})
		wg.Go(func() {
			if err := r.try(part); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	r.chat = newChat(t, r.Server, r.bot)
	p := r.post(r.part("after a restart", persona))
	equal(r, "bot", p.Bot, r.bot.ID)
	equal(r, "webhooks", len(r.Webhooks(r.bot, r.room.Scene)), 1)
}

func TestADeletedWebhookIsReplaced(t *testing.T) {
	r := newFixture(t)
	first := r.part("first", persona)
	id := r.post(first).ID
	r.DeleteWebhooks(r.bot, r.room.Scene)
	equal(r, "name", r.post(r.part("second", persona)).Name, persona.Name)
	equal(r, "the old webhook's post", r.find(first, time.Now()).ID, id)
}

func TestAnUnavailablePersonaBecomesANamePrefix(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(*fixture)
		as      adapters.Persona
	}{
		"a direct chat":      {func(r *fixture) { r.room.Scene = r.DirectChat(r.alice.ID, r.bot) }, persona},
		"no Manage Webhooks": {func(r *fixture) { r.Deny(r.bot, r.room.Scene, fakediscord.ManageWebhooks) }, persona},
		"a reserved name":    {func(*fixture) {}, adapters.Persona{Name: "Discord Expert"}},
		"a bad avatar":       {func(*fixture) {}, adapters.Persona{Name: "Reviewer", AvatarURL: "reviewer.png"}},
		"too many webhooks": {func(r *fixture) {
			for range 15 {
				r.SayByWebhook("feed", r.message("news"))
			}
		}, persona},
	} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t)
			c.prepare(r)
			p := r.post(r.part("hello", c.as))
			equal(r, "name", p.Name, r.bot.Name)
			equal(r, "text", p.Text, "**"+c.as.Name+"**\nhello")
		})
	}
}

func TestALongPersonaNameIsCut(t *testing.T) {
	r := newFixture(t)
	equal(r, "name", r.post(r.part("hello", adapters.Persona{Name: strings.Repeat("é", 81)})).Name, strings.Repeat("é", 79)+"…")
}

func TestAWebhooksTokenStaysSecret(t *testing.T) {
	r := newFixture(t)
	r.failPosts(chattest.Failure{LoseAnswer: true})
	r.wantTransient(r.try(r.part("hello", persona)), "webhooks")
	r.OnPost(nil)

	// A proxy may echo what it was sent. The persona's refusal is logged, and the bot's returned.
	r.Intercept(func(w http.ResponseWriter, req *http.Request) bool {
		echo := fmt.Sprintf(`{"code":50001,"message":"%s %s"}`, req.URL.Path, req.Header.Get("Authorization"))
		return respondWith(http.StatusForbidden, echo, "")(w, req)
	})
	r.wantPermanent(r.try(r.part("hello", persona)), "View Channel")
}
