package discord

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
)

// messageContentFlags are an application's flags for the intent, with Discord's review and without.
const messageContentFlags = 1<<18 | 1<<19

const categoryChannel = 4

// Diagnose opens no gateway session, so it does not count towards the daily login limit.
func (c *chat) Diagnose(ctx context.Context, required adapters.Requirements) []adapters.Finding {
	self, err := c.Identify(ctx)
	if err != nil {
		return []adapters.Finding{{Subject: "token", Err: err}}
	}
	appID, intent := c.checkIntent(ctx)
	findings := []adapters.Finding{{Subject: "token", Detail: "signs in as " + self.Name}, intent}

	if required.SlashCommand && appID != 0 {
		findings = append(findings, c.checkCommand(ctx, appID))
	}

	personas := slices.ContainsFunc(required.Scenes, func(d adapters.SceneRequirement) bool { return d.Personas })
	invite := inviteLink(cmp.Or(appID, c.self.Load().ID), personas) // The two ids differ only for very old bots.
	for _, need := range required.Scenes {
		findings = append(findings, c.checkScene(ctx, need, invite)...)
	}
	return findings
}

func (c *chat) checkIntent(ctx context.Context) (appID snowflake, f adapters.Finding) {
	var app struct {
		ID    snowflake `json:"id"`
		Flags uint64    `json:"flags"`
	}
	f = adapters.Finding{Subject: "Message Content Intent", Detail: "on"}
	if f.Err = c.api.read(ctx, "applications/@me", nil, &app); f.Err == nil && app.Flags&messageContentFlags == 0 {
		f.Err = &adapters.PermanentError{
			Cause: "off, so Discord will refuse the bot's connection",
			Fix:   fmt.Sprintf("turn it on, and save, at https://discord.com/developers/applications/%s/bot", app.ID),
		}
	}
	return app.ID, f
}

func (c *chat) checkScene(ctx context.Context, need adapters.SceneRequirement, invite string) []adapters.Finding {
	if need.Location.Scene == "" {
		return []adapters.Finding{{Subject: "direct chats", Detail: "open to those who share a server with the bot; its invite link is " + invite}}
	}
	scene, err := c.findScene(ctx, need.Location)
	if isRefused(err, codeMissingAccess, codeUnknownChannel) {
		err = &adapters.PermanentError{
			Cause: "the bot cannot see it",
			Fix:   "check the id, give the bot View Channel there and, if it is not in the server yet, invite it: " + invite,
		}
	}
	subject := "channel " + string(need.Location.Scene)
	if scene.Name != "" {
		subject = "#" + scene.Name
	}
	if need.Location.Thread != "" {
		subject += ", thread " + string(need.Location.Thread)
	}
	if err != nil || scene.GuildID == 0 {
		return []adapters.Finding{{Subject: subject, Detail: "a direct chat with the bot", Err: err}}
	}

	granted, err := c.permissionsIn(ctx, scene)
	findings := []adapters.Finding{{Subject: subject, Detail: "the bot may read and post", Err: err}}
	if err != nil {
		return findings
	}
	missingError := func(missing permissions) error {
		return &adapters.PermanentError{
			Cause: "the bot lacks " + strings.Join(missing.names(), ", "),
			Fix:   "allow that in the channel's permissions, or invite the bot again: " + invite,
		}
	}
	if missing := requiredPermissions(need, scene.channel) &^ granted; missing != 0 {
		findings[0].Err = missingError(missing)
	}
	if missing := (attachFiles | embedLinks) &^ granted; missing != 0 {
		findings = append(findings, adapters.Finding{Subject: subject, Err: missingError(missing), Minor: true})
	}
	return findings
}

// findScene reads a venue's channel, and refuses ids that no message would ever match.
func (c *chat) findScene(ctx context.Context, t adapters.Location) (scene channelWithOverwrites, err error) {
	where, err := locationOf(t)
	if err != nil {
		return scene, err
	}
	if err := c.api.read(ctx, fmt.Sprintf("channels/%s", where.scene), nil, &scene); err != nil {
		return scene, err
	}
	switch at := scene.location(); {
	case at.thread != 0:
		return scene, &adapters.PermanentError{Cause: "it is a thread", Fix: fmt.Sprintf("set sceneId to %s, and threadId to %s", at.scene, at.thread)}
	case scene.Type == categoryChannel:
		return scene, &adapters.PermanentError{Cause: "it is a category", Fix: "set sceneId to the id of a channel in it"}
	case where.thread == 0:
		return scene, nil
	}
	thread, err := c.channel(ctx, where.thread)
	if isRefused(err) || err == nil && thread.location() != where {
		err = &adapters.PermanentError{Cause: "the bot sees no such thread there", Fix: "check threadId, and add the bot to the thread if it is private"}
	}
	return scene, err
}
