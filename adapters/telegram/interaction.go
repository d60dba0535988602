package telegram

import (
	"context"
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/internal/markdown"
)

// alertLimit is the most characters that the answer to a click can show.
const alertLimit = 200

var (
	commandShape = regexp.MustCompile(`(?s)^/(\w+)(?:@(\w+))?(\s.*)?$`)
	htmlTag      = regexp.MustCompile(`<[^>]*>`)
)

// RegisterCommand makes a command of each word, since a tap in Telegram's menu sends one at once.
// In groups they are ephemeral: only the person and the bot see them.
func (c *chat) RegisterCommand(ctx context.Context, subcommands []adapters.Subcommand) error {
	for _, scope := range []gotgbot.BotCommandScope{gotgbot.BotCommandScopeAllPrivateChats{}, gotgbot.BotCommandScopeAllGroupChats{}} {
		var commands []gotgbot.BotCommand
		for _, s := range subcommands {
			commands = append(commands, gotgbot.BotCommand{Command: s.Name, Description: s.Description, IsEphemeral: scope == gotgbot.BotCommandScopeAllGroupChats{}})
		}
		if _, err := c.bot.SetMyCommandsWithContext(ctx, commands, &gotgbot.SetMyCommandsOpts{Scope: scope}); err != nil {
			return c.translateError(ctx, err)
		}
	}
	return nil
}

// commandOf returns one of our commands without its "/". The Start button of a direct chat asks for help.
func (s *session) commandOf(m *gotgbot.Message) (string, bool) {
	match := commandShape.FindStringSubmatch(m.Text)
	if match == nil {
		return "", false
	}
	name := strings.ToLower(match[1])
	if match[2] != "" && !s.isOwnBot(match[2]) {
		return "", false
	} else if name == "start" {
		return "help", true
	}
	return name + match[3], m.EphemeralMessageId != 0 || slices.ContainsFunc(s.served().Commands, func(c adapters.Subcommand) bool { return c.Name == name })
}

func (c *chat) isOwnBot(username string) bool {
	_, own := ownBots.Load(botKey{c.apiURL, strings.ToLower(username)})
	return own
}

// interact passes on a click or an ephemeral command, and shows the reply to that person alone.
func (s *session) interact(ctx context.Context, u gotgbot.Update) {
	to, listens := s.to.(adapters.InteractionListener)
	if !listens {
		return
	}
	var err error
	if u.CallbackQuery != nil {
		err = s.click(ctx, to, u.CallbackQuery)
	} else if command, ok := s.commandOf(u.Message); ok && u.Message.From != nil {
		m := u.Message
		i := s.interactionIn(m, *m.From, "command-"+decimal(s.bot.Id)+"-"+decimal(u.UpdateId))
		i.Command = command
		err = s.reply(ctx, m.Chat.Id, s.Render(to.Interact(ctx, i)), gotgbot.SendMessageOpts{
			MessageThreadId: topicOf(i.Location), ReplyParameters: &gotgbot.ReplyParameters{EphemeralMessageId: m.EphemeralMessageId},
			EphemeralMessageParameters: &gotgbot.EphemeralMessageParameters{ReceiverUserId: m.From.Id},
		})
	}
	if err != nil && ctx.Err() == nil {
		s.log.Warn("could not reply to a click or a command", "error", s.translateError(ctx, err))
	}
}

func (s *session) interactionIn(m *gotgbot.Message, by gotgbot.User, id string) adapters.Interaction {
	return adapters.Interaction{ID: adapters.MessageID(id), Location: s.locationOf(m), Private: m.Chat.Type == gotgbot.ChatTypePrivate, Author: personOf(by)}
}

// click acknowledges last, since the acknowledgement is what shows a short reply.
func (s *session) click(ctx context.Context, to adapters.InteractionListener, q *gotgbot.CallbackQuery) error {
	var alert string
	if q.Message != nil && q.Data != "" {
		m, accessible := q.Message.(gotgbot.Message)
		if !accessible {
			m.Chat = q.Message.GetChat()
		}
		i := s.interactionIn(&m, q.From, "click-"+q.Id)
		i.Button = q.Data
		texts := s.Render(to.Interact(ctx, i))
		alert = html.UnescapeString(htmlTag.ReplaceAllString(strings.Join(texts, "\n"), ""))
		if short := markdown.Shorten(alert, alertLimit); short != alert {
			opts := gotgbot.SendMessageOpts{MessageThreadId: topicOf(i.Location)}
			if !i.Private {
				opts.EphemeralMessageParameters = &gotgbot.EphemeralMessageParameters{ReceiverUserId: q.From.Id, CallbackQueryId: q.Id}
			}
			if alert = ""; s.reply(ctx, m.Chat.Id, texts, opts) != nil {
				alert = short
			}
		}
	}
	_, err := s.bot.AnswerCallbackQueryWithContext(ctx, q.Id, &gotgbot.AnswerCallbackQueryOpts{Text: alert, ShowAlert: alert != ""})
	return err
}

func (c *chat) reply(ctx context.Context, chatID int64, texts []string, opts gotgbot.SendMessageOpts) error {
	opts.ParseMode, opts.LinkPreviewOptions = gotgbot.ParseModeHTML, noPreview
	for _, text := range texts {
		if _, err := c.bot.SendMessageWithContext(ctx, chatID, text, &opts); err != nil {
			return err
		}
	}
	return nil
}
