package telegram

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/greenroom/greenroom/adapters"
)

func (c *chat) Diagnose(ctx context.Context, required adapters.Requirements) []adapters.Finding {
	me, err := c.getMe(ctx)
	if err != nil {
		return []adapters.Finding{{Subject: "token", Err: err}}
	}
	webhook, err := c.bot.GetWebhookInfoWithContext(ctx, nil)
	if err = c.translateError(ctx, err); err == nil && webhook.Url != "" {
		err = &adapters.PermanentError{Cause: "Telegram sends the bot's messages to a webhook", Fix: fixWebhook}
	}
	findings := []adapters.Finding{{Subject: "token", Detail: "signs in as @" + me.Username}, {Subject: "polling", Detail: "the bot has no webhook", Err: err}}
	for _, need := range required.Scenes {
		if need.Location.Scene != "" {
			findings = append(findings, c.checkScene(ctx, me, need))
		}
	}
	// A running gateway leaves no update waiting, so it is not disturbed.
	if err == nil && webhook.PendingUpdateCount > 0 {
		findings = append(findings, c.listChats(ctx)...)
	}
	return findings
}

func (c *chat) checkScene(ctx context.Context, me *gotgbot.User, need adapters.SceneRequirement) adapters.Finding {
	id := chatIn(need.Location.Scene)
	f := adapters.Finding{Subject: "chat " + string(need.Location.Scene), Detail: "the bot is in it, and may read and post"}
	wrong := func(cause, fix string) adapters.Finding {
		f.Err = &adapters.PermanentError{Cause: cause, Fix: fix}
		return f
	}
	switch {
	case id == 0:
		return wrong("this is no chat's id", "stop the gateway, mention @"+me.Username+" in the chat, and run doctor again: it lists the id")
	case id > 0 && need.Location.Scene != c.directScene(id):
		return wrong("a direct chat's id also names the bot", "set sceneId to "+string(c.directScene(id))+"; a group's id starts with a minus")
	case isBasicGroup(id):
		if moved, _ := c.findSupergroup(ctx, id); moved != 0 { // The next call meets any other error too.
			id, f.Detail = moved, fmt.Sprintf("it is now the supergroup %d, which the bot follows", moved)
		}
	}
	info, err := c.bot.GetChatWithContext(ctx, id, nil)
	if f.Err = c.translateError(ctx, err); err != nil {
		return f
	} else if id > 0 {
		f.Detail = "the person has started the bot"
		return f
	}
	f.Subject += fmt.Sprintf(" (%s)", info.Title)
	got, err := c.bot.GetChatMemberWithContext(ctx, id, me.Id, nil)
	if f.Err = c.translateError(ctx, err); err != nil {
		return f
	}
	member := got.MergeChatMember()
	switch admin := member.Status == "administrator"; {
	case info.Type == gotgbot.ChatTypeChannel:
		return wrong("it is a channel, where people cannot write", "use a group")
	case member.Status == "left" || member.Status == "kicked":
		return wrong("the bot is not in it", "add the bot to the group")
	case member.Status == "restricted" && !member.CanSendMessages, !admin && info.Permissions != nil && !info.Permissions.CanSendMessages:
		return wrong("the bot may not post", "let it send messages, in the group's permissions")
	case !admin && !me.CanReadAllGroupMessages:
		return wrong("privacy mode hides most messages from the bot",
			"make it an administrator; or send /setprivacy to @BotFather, choose Disable, and remove the bot from the group and add it again")
	case isBasicGroup(id) && need.SeveralBots:
		return wrong("several bots cannot share a basic group", fixBasicGroup)
	case need.Location.Thread != "" && !info.IsForum:
		return wrong("it has no topics", "turn on Topics in its settings, or remove threadId")
	}
	return f
}

// listChats gives the ids in the waiting updates. It sends no offset, so Telegram keeps them all.
func (c *chat) listChats(ctx context.Context) (findings []adapters.Finding) {
	updates, err := c.getUpdates(ctx, nil)
	if err != nil {
		return []adapters.Finding{{Subject: "waiting messages", Err: c.translateError(ctx, err), Minor: true}}
	}
	add := func(name, detail string) {
		if f := (adapters.Finding{Subject: fmt.Sprintf("seen %q", name), Detail: detail}); !slices.Contains(findings, f) {
			findings = append(findings, f)
		}
	}
	for _, u := range updates {
		m := u.Message
		if u.MyChatMember != nil {
			m = &gotgbot.Message{Chat: u.MyChatMember.Chat, From: &u.MyChatMember.From}
		}
		if m == nil || m.From == nil || m.MigrateToChatId != 0 {
			continue
		}
		switch {
		case m.Chat.Type == gotgbot.ChatTypePrivate:
			add(strings.TrimSpace(m.Chat.FirstName+" "+m.Chat.LastName), "a direct chat, sceneId "+string(c.directScene(m.Chat.Id)))
		case m.IsTopicMessage:
			add(m.Chat.Title, fmt.Sprintf("a topic, sceneId %d and threadId %d", m.Chat.Id, m.MessageThreadId))
		default:
			add(m.Chat.Title, "a group, sceneId "+decimal(m.Chat.Id))
		}
		if !m.From.IsBot {
			add(personOf(*m.From).Name, "a person, id "+decimal(m.From.Id))
		}
	}
	return findings
}
