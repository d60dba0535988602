package telegram

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/internal/markdown"
)

// A message has at most 4,096 characters. A text, seven names and one more line stay below that.
const (
	textLimit = 3200
	nameLimit = 40
)

// filesOnlyText is the text of a part that has only files, so that every receipt names a text that can be edited.
const filesOnlyText = "Attached:"

// typingInterval is below the five seconds for which the indicator shows.
const typingInterval = 4 * time.Second

var noPreview = &gotgbot.LinkPreviewOptions{IsDisabled: true}

// progress is how much of a part is posted.
type progress struct {
	receipt adapters.Receipt
	files   int
}

func (c *chat) Render(source string) []string { return markdown.Telegram(source, textLimit) }

// Send posts the text, and then each file. If a file fails, the next Send of the part goes on from there.
func (c *chat) Send(ctx context.Context, part adapters.Part) (adapters.Receipt, error) {
	done, resumed := c.unfinished.Get(part.Key)
	if !resumed {
		var err error
		if done.receipt, err = c.sendText(ctx, part); err != nil {
			return adapters.Receipt{}, err
		}
	}
	for ; done.files < len(part.Uploads); done.files++ {
		file := part.Uploads[done.files]
		err := c.sendFile(ctx, part.Location, file)
		if adapters.IsPermanent(err) {
			c.log.Warn("a file could not be attached", "error", err)
			_, err = c.sendText(ctx, adapters.Part{Location: part.Location, Text: "Could not attach: " + escapeName(file.Name)})
		}
		if err != nil {
			c.unfinished.Add(part.Key, done)
			return adapters.Receipt{}, err
		}
	}
	c.unfinished.Remove(part.Key)
	return done.receipt, nil
}

func (c *chat) sendText(ctx context.Context, part adapters.Part) (adapters.Receipt, error) {
	r := adapters.Receipt{Location: part.Location}
	if err := c.sent.take(part.Location.Scene); err != nil {
		return r, err
	}
	opts := &gotgbot.SendMessageOpts{MessageThreadId: topicOf(part.Location), ParseMode: gotgbot.ParseModeHTML, LinkPreviewOptions: noPreview}
	if len(part.Buttons) > 0 {
		opts.ReplyMarkup = keyboard(part.Buttons)
	}
	err := c.inChat(part.Location.Scene, func(chatID int64) error {
		m, err := c.bot.SendMessageWithContext(ctx, chatID, c.compose(ctx, chatID, part), opts)
		if err == nil {
			r.ID = adapters.MessageID(idIn(part.Location.Scene, chatID, m.MessageId))
		}
		return err
	})
	return r, c.translateError(ctx, err)
}

// sendFile makes its own request, since the library's sends a thumbnail of "null".
func (c *chat) sendFile(ctx context.Context, in adapters.Location, file adapters.Upload) error {
	if err := c.sent.take(in.Scene); err != nil {
		return err
	}
	return c.translateError(ctx, c.inChat(in.Scene, func(chatID int64) error {
		params := map[string]any{"chat_id": chatID, "document": gotgbot.InputFileByReader(file.Name, bytes.NewReader(file.Data))}
		if in.Thread != "" {
			params["message_thread_id"] = topicOf(in)
		}
		_, err := c.bot.RequestWithContext(ctx, "sendDocument", params, &gotgbot.RequestOpts{Timeout: transferTimeout})
		return err
	}))
}

// Edit makes its own request, since the library's sends a keyboard without its required field to remove buttons.
func (c *chat) Edit(ctx context.Context, posted adapters.Receipt, part adapters.Part) error {
	chatID, id := parseID(posted.Location.Scene, posted.ID)
	params := map[string]any{
		"chat_id": chatID, "message_id": id, "text": c.compose(ctx, chatID, part), "parse_mode": gotgbot.ParseModeHTML, "link_preview_options": noPreview,
	}
	if len(part.Buttons) > 0 {
		params["reply_markup"] = keyboard(part.Buttons)
	}
	c.sent.count(posted.Location.Scene)
	_, err := c.bot.RequestWithContext(ctx, "editMessageText", params, nil)
	if says(err, "message is not modified") || isGone(err) {
		return nil
	}
	return c.translateError(ctx, err)
}

func (c *chat) Delete(ctx context.Context, posted adapters.Receipt, _ adapters.Part) error {
	chatID, id := parseID(posted.Location.Scene, posted.ID)
	_, err := c.bot.DeleteMessageWithContext(ctx, chatID, id, nil)
	if isGone(err) {
		return nil
	}
	return c.translateError(ctx, err)
}

// isGone includes a message of a group that has since become a supergroup.
func isGone(err error) bool {
	return says(err, "message to edit not found") || says(err, "message to delete not found") || supergroupIn(err) != 0
}

// compose returns a part's message as HTML.
func (c *chat) compose(ctx context.Context, chatID int64, part adapters.Part) string {
	var head []string
	for _, name := range []string{part.Persona.Name, part.Label} {
		if name != "" {
			head = append(head, "<b>"+escapeName(name)+":</b>")
		}
	}
	for _, ping := range part.Pings() {
		if id := number(ping.ID); id > 0 {
			head = append(head, fmt.Sprintf(`<a href="tg://user?id=%d">%s</a>`, id, escapeName(c.nameOf(ctx, chatID, id))))
		}
	}
	return strings.TrimPrefix(strings.Join(head, " ")+"\n", "\n") + cmp.Or(part.Text, filesOnlyText)
}

// nameOf falls back on the id, which pings as well.
func (c *chat) nameOf(ctx context.Context, chatID, person int64) string {
	user, known := c.people.Get(person)
	if !known {
		if member, err := c.bot.GetChatMemberWithContext(ctx, chatID, person, nil); err == nil {
			user = member.GetUser()
			c.people.Add(person, user)
		}
	}
	return cmp.Or(personOf(user).Name, decimal(person))
}

func escapeName(name string) string {
	return markdown.EscapeTelegram(markdown.Shorten(name, nameLimit))
}

// keyboard gives each button a row, since a phone cuts the labels of buttons that share one.
func keyboard(buttons []adapters.Button) (k gotgbot.InlineKeyboardMarkup) {
	for _, b := range buttons {
		k.InlineKeyboard = append(k.InlineKeyboard, []gotgbot.InlineKeyboardButton{{Text: b.Label, CallbackData: b.Value, Style: string(b.Style)}})
	}
	return k
}

// ShowTyping cannot remove the indicator. It goes with the next post, or after five seconds.
func (c *chat) ShowTyping(ctx context.Context, in adapters.Location, _ adapters.MessageID) {
	for ctx.Err() == nil {
		err := c.inChat(in.Scene, func(chatID int64) error {
			_, err := c.bot.SendChatActionWithContext(ctx, chatID, gotgbot.ChatActionTyping, &gotgbot.SendChatActionOpts{MessageThreadId: topicOf(in)})
			return err
		})
		next := time.After(typingInterval)
		if err != nil {
			next = time.After(time.Minute)
		}
		select {
		case <-next:
		case <-ctx.Done():
		}
	}
}
