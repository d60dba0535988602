package telegram

import (
	"context"
	"fmt"
	"strings"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/greenroom/greenroom/adapters"
)

// supergroupBase is above every supergroup's id, and below every basic group's.
const supergroupBase = -1_000_000_000_000

func isBasicGroup(chatID int64) bool { return supergroupBase < chatID && chatID < 0 }

// directScene names the bot too: Telegram gives a person's chats with all bots one id, but numbers their messages apart.
func (c *chat) directScene(person int64) adapters.SceneID {
	return adapters.SceneID(fmt.Sprintf("%d@%d", person, c.bot.Id))
}

// OpenDirectChat makes no call. Send is refused if the person has never started the bot.
func (c *chat) OpenDirectChat(_ context.Context, with adapters.UserID) (adapters.SceneID, error) {
	if number(with) <= 0 {
		return "", &adapters.PermanentError{Cause: string(with) + " is no person's id on Telegram", Fix: "give the number of their account"}
	}
	return c.directScene(number(with)), nil
}

// chatIn returns the chat that a scene's id names.
func chatIn(scene adapters.SceneID) int64 {
	id, _, _ := strings.Cut(string(scene), "@")
	return number(id)
}

// inChat calls request with a scene's chat, and again if that turns out to have become a supergroup.
func (c *chat) inChat(scene adapters.SceneID, request func(chatID int64) error) error {
	named := chatIn(scene)
	if id, moved := c.supergroups.Load(named); moved {
		return request(id.(int64))
	}
	err := request(named)
	if id := supergroupIn(err); id != 0 {
		c.noteSupergroup(named, id)
		return request(id)
	}
	return err
}

func (c *chat) noteSupergroup(group, supergroup int64) {
	if _, known := c.supergroups.LoadOrStore(group, supergroup); !known {
		c.log.Info("a group has become a supergroup; a venue with the old id follows it", "old", group, "new", supergroup)
	}
}

// findSupergroup returns what a basic group has become, or 0. Only a request that writes is told.
func (c *chat) findSupergroup(ctx context.Context, group int64) (int64, error) {
	_, err := c.bot.SendChatActionWithContext(ctx, group, gotgbot.ChatActionTyping, nil)
	if id := supergroupIn(err); id != 0 {
		c.noteSupergroup(group, id)
		return id, nil
	}
	return 0, c.translateError(ctx, err)
}

// idIn returns the id of a message or a topic. A supergroup numbers them from 1 again, so in a
// scene that has its group's id they also name their chat.
func idIn(scene adapters.SceneID, chatID, id int64) string {
	if chatIn(scene) != chatID {
		return fmt.Sprintf("%d:%d", chatID, id)
	}
	return decimal(id)
}

// parseID reverses idIn.
func parseID[T ~string](scene adapters.SceneID, id T) (chatID, n int64) {
	if before, after, moved := strings.Cut(string(id), ":"); moved {
		return number(before), number(after)
	}
	return chatIn(scene), number(id)
}

func topicOf(in adapters.Location) int64 {
	_, topic := parseID(in.Scene, in.Thread)
	return topic
}

// Link returns "" outside supergroups, where messages have no address.
func (c *chat) Link(_ context.Context, in adapters.Location, id adapters.MessageID) string {
	if chatID, n := parseID(in.Scene, id); chatID < supergroupBase {
		return fmt.Sprintf("https://t.me/c/%d/%d", supergroupBase-chatID, n)
	}
	return ""
}
