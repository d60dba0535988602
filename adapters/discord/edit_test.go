package discord_test

import (
	"errors"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakediscord"
)

func TestAPersonaThatTheBotPostedIsEditedByTheBot(t *testing.T) {
	r := newFixture(t)
	// Discord refuses this avatar, so the bot posts, although it has a webhook.
	part := adapters.Part{Location: r.room, Text: "first", Persona: adapters.Persona{Name: "Reviewer", AvatarURL: "no address"}}
	posted, err := r.chat.Send(r.ctx, part)
	r.must(err)
	part.Text = "second"
	r.must(r.chat.Edit(r.ctx, posted, part))
	equal(r, "text", r.Posts()[0].Text, "**Reviewer**\nsecond")

	r.Deny(r.bot, r.room.Scene, fakediscord.ManageWebhooks)
	r.must(newChat(t, r.Server, r.bot).Delete(r.ctx, posted, part))
	equal(r, "posts", len(r.Posts()), 0)
}

func TestAnEditIsRefusedOnceItsWebhookIsDeleted(t *testing.T) {
	r := newFixture(t)
	part := adapters.Part{Location: r.room, Text: "first", Persona: persona}
	posted, err := r.chat.Send(r.ctx, part)
	r.must(err)
	r.DeleteWebhooks(r.bot, r.room.Scene)
	_, refused := errors.AsType[*adapters.PermanentError](r.chat.Edit(r.ctx, posted, part))
	equal(r, "refused", refused, true)
}
